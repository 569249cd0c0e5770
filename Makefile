.DEFAULT_GOAL := help
.PHONY: help install models query up down trace chat doctor test check eval grade bench load ollama windows \
	types-here types-on-windows up-docker query-docker down-docker

# The question reaches the program through the environment: neither make nor a shell reads it.
Q ?= qual o gasto de Florianópolis em saúde em 2024 por habitante?
export QUESTION := $(value Q)
unexport Q
MAKEOVERRIDES :=

export UV ?= $(shell command -v uv || echo .tools/bin/uv)
BIN := .venv/bin
INSTALLED := .venv/.installed
INSTALLED_FOR_DEVELOPMENT := .venv/.installed-for-development

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile

install: $(INSTALLED) ## Install into .venv (the other targets do it when they need to)

models: $(INSTALLED) ## Add the model providers' clients, and charts
	$(call sync,--no-dev --all-extras)

query: $(INSTALLED) ## Ask the lab's question, or yours with Q='...'
	@$(BIN)/govlab ask -- "$$QUESTION"

up: $(INSTALLED) ## Start the server in the background
	@$(BIN)/govlab-api up

down: $(INSTALLED) ## Stop it
	@$(BIN)/govlab-api down

trace: $(INSTALLED) ## Show the last trace
	@$(BIN)/govlab trace show

chat: $(INSTALLED) ## Hold a conversation
	@$(BIN)/govlab chat

doctor: $(INSTALLED) ## Find why a set-up fails
	@$(BIN)/govlab doctor

grade: $(INSTALLED) ## Check this repository against the lab's checklist
	@$(BIN)/python scripts/grade_lab.py $(ARGS)

test: $(INSTALLED_FOR_DEVELOPMENT) ## Run every test, installing the programs that they use
	$(BIN)/python -m tests.support.programs
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

check: $(INSTALLED_FOR_DEVELOPMENT) ## Run ruff, mypy (for Windows too) and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(MAKE) --no-print-directory -j 2 types-here types-on-windows
	$(BIN)/lint-imports --no-cache

# Apart, so that they run side by side: each takes a minute with no cache.
types-here:
	$(BIN)/mypy

types-on-windows:
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/windows

eval: $(INSTALLED) ## Score a model on the labelled questions
	@$(BIN)/python -m evals $(ARGS)

bench: $(INSTALLED_FOR_DEVELOPMENT) ## Measure speed and memory against baselines
	@$(BIN)/python -m benchmarks $(ARGS)

load: $(INSTALLED_FOR_DEVELOPMENT) ## Load replicas on loopback for five minutes
	@$(BIN)/python -m benchmarks.load $(ARGS)

ollama: $(INSTALLED_FOR_DEVELOPMENT) ## Run the agent on a real Ollama with SmolLM2
	$(BIN)/pytest -s tests/real_ollama.py

windows: $(INSTALLED_FOR_DEVELOPMENT) ## Run the commands on Windows' Python, under Wine
	$(BIN)/pytest --timeout 900 tests/real_windows.py $(ARGS)

up-docker: ## Start the server with Docker Compose
	@sh deploy/ensure-secret.sh
	docker compose up --build --wait server

query-docker: up-docker ## Ask through Docker Compose
	@docker compose run --rm --build agent ask -- "$$QUESTION"

down-docker: ## Stop the containers
	docker compose --profile "*" down

# --inexact keeps the extras that you added. Under an ASCII locale, Python 3.11 cannot start if
# a .pth file holds an accent: so uv runs under UTF-8, and the path that it wrote becomes relative.
define sync
@env LC_ALL=C.UTF-8 "$$UV" sync --quiet --frozen --inexact $(1)
@for file in .venv/lib/*/site-packages/*govlab.pth; do rm "$$file"; echo ../../../.. >"$$file"; done
endef

$(INSTALLED): pyproject.toml uv.lock
	@command -v "$$UV" >/dev/null || sh scripts/get-uv.sh .tools >&2
	@echo "Installing govlab into .venv" >&2
	$(call sync,--no-dev)
	@# uv compiles only the dependencies, and PYTHONDONTWRITEBYTECODE would leave ours to each start.
	@$(BIN)/python -m compileall -q agent internal_api govlab_common >&2 || true
	@sh scripts/get-ripgrep.sh $(BIN) >&2 || true
	@touch $@

$(INSTALLED_FOR_DEVELOPMENT): $(INSTALLED)
	$(call sync,--all-extras)
	@touch $@
