"""The harness with a warehouse's server, skill and middleware, and nothing of the lab's."""

import json
import re
import subprocess
import sys

import pytest

from agent.domain import Neutral
from agent.graph import Middleware
from agent.grounding.results import ToolResult
from agent.harness import open_harness
from agent.settings import Settings
from tests.support.processes import REPO, run
from tests.support.scripted_model import activate, scripted_model

SKILL = """---
name: stock
description: Prices and stock.
allowed-tools:
  - warehouse_get_stock
---
Call the tool.
"""
STEPS = [activate("stock"), [("warehouse_get_stock", {"product": "A-100"})]]
QUESTION = "How is A-100 doing?"


@pytest.fixture
def project(tmp_path, monkeypatch):
    server = {"transport": "stdio", "command": sys.executable}
    server["args"] = [str(REPO / "tests/support/warehouse.py")]
    (tmp_path / "config").mkdir()
    (tmp_path / "config/mcp.yaml").write_text(json.dumps({"servers": {"warehouse": server}}))
    (tmp_path / "skills/stock").mkdir(parents=True)
    (tmp_path / "skills/stock/SKILL.md").write_text(SKILL)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def calculating(operation, *operands):
    return [("calculate", {"operation": operation, "operands": list(operands)})]


async def test_true_answers_are_shown_and_false_ones_withheld(project, monkeypatch):
    growth, stock_value = calculating("change", "1000", "1250"), calculating("sum", "1000", "1250")
    true = [
        ("It costs $19.99.",),
        ("The shelves are 64% full, and 42 people work there.",),
        ("There are 1,250 units. Order 900417 came to $2,498.75 in Recife in 2024.",),
        ("The rent is €3,400.50 per month.",),
        ("It is in stock. Anything else?",),
        (growth, "Stock rose 25%, or 250 units."),
        (stock_value, "The two months add up to 2,250 units."),
    ]
    false = [
        ("It costs $29.99.",),
        ("The shelves are 46% full.",),
        ("43 people work there.",),
        ("Stock rose 25%.",),
        (growth, "Stock fell 25%."),
        (calculating("ratio", "1250", "1000"), "Stock rose 125%."),
        (calculating("sum", "1250", "750"), "There will be 2,000 units."),
    ]
    steps = [step for case in true for step in (*STEPS, *case)]
    steps += [step for case in false for step in (*STEPS, *case, case[-1], case[-1])]
    with scripted_model(*steps) as script:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{script.url}/v1")
        async with open_harness(Settings(model="openai:m")) as harness:
            shown = [await harness.ask(QUESTION) for _ in true]
            withheld = [await harness.ask(QUESTION) for _ in false]
    assert [(a.status, a.text, a.figures) for a in shown] == [("answered", c[-1], []) for c in true]
    assert shown[-2].computed == [
        {
            "operation": "change",
            "value": "25.00",
            "unit": "%",
            "statement": "1,250 is 25.00% above 1,000.",
        }
    ]
    assert {(answer.exit_status, "withheld" in answer.text) for answer in withheld} == {(1, True)}


def test_the_trace_page_shows_none_of_the_labs_checks(project):
    with scripted_model(*STEPS, "It costs $19.99.") as script:
        model = {"GOVLAB_MODEL": "openai:m", "OPENAI_BASE_URL": f"{script.url}/v1"}
        asked = run("govlab", "ask", QUESTION, cwd=project, **model)
    assert (asked.returncode, asked.stdout) == (0, "It costs $19.99.\n")
    assert run("govlab", "trace", "html", "-o", "page.html", cwd=project).returncode == 0
    page = (project / "page.html").read_text(encoding="utf-8")
    assert "19.99" in page
    assert not re.search(r"(?i)budget|population|inhabitant", page)


def test_the_manuals_middleware_wraps_a_call_by_hand_with_no_edit_to_the_package(project):
    manual = (REPO / "docs/architecture.md").read_text(encoding="utf-8")
    section = manual[manual.index("## Write a middleware") :]
    for language, name in (("python", "mine.py"), ("yaml", "tools.yaml")):
        example = re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]
        (project / "config" / name).write_text(example, encoding="utf-8")
    arguments = json.dumps({"product": "A-100", "year": 2026})
    done = run("govlab", "tools", "call", "warehouse_get_stock", arguments, cwd=project)
    assert done.returncode == 1
    assert "2026 is not closed" in done.stdout + done.stderr


async def test_a_middleware_given_as_an_argument_runs_inside_the_trace_and_the_audit(project, home):
    class Closed(Middleware):
        async def wrap_tool_call(self, request, call):
            return request.error("Closed for stocktaking.", refused=True)

    async with open_harness(Settings(), middleware=[Closed()]) as harness:
        reply = await harness.call_tool("warehouse_get_stock", {"product": "A-100"})
    assert reply.text == "Closed for stocktaking."
    assert json.loads((home / "audit.jsonl").read_text())["outcome"] == "refused"
    (trace,) = home.glob("traces/**/*.jsonl")
    assert "Closed for stocktaking." in trace.read_text(encoding="utf-8")


async def test_a_users_own_tool_may_be_called_calculate(project):
    (project / "config/tools.yaml").write_text("tools: [{use: mine.py:calculate}]")
    (project / "config/mine.py").write_text(
        "from langchain_core.tools import tool\n"
        "@tool\ndef calculate(n: int) -> int:\n    'Doubles.'\n    return 2 * n\n"
    )
    async with open_harness(Settings()) as harness:
        assert (await harness.call_tool("calculate", {"n": 21})).text == "42"


@pytest.mark.parametrize("core", ["agent.harness", "internal_api.gateway.serving"])
def test_importing_a_core_loads_no_module_that_speaks_of_budgets(core):
    files = (
        f"import sys, {core}; [print(getattr(m, '__file__', '')) for m in [*sys.modules.values()]]"
    )
    loaded = subprocess.check_output([sys.executable, "-c", files], text=True, cwd=REPO)
    own = [REPO / line for line in loaded.splitlines() if line.startswith(str(REPO))]
    own = [path for path in own if ".venv" not in path.parts]
    subject = re.compile(r"(?i)budget|municip|liquidado|spending|ibge")
    assert len(own) > 10
    assert [path.name for path in own if subject.search(path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize(("read_only", "status"), [(False, "answered"), (True, "error")])
async def test_an_answer_may_quote_what_a_write_was_given(project, monkeypatch, read_only, status):
    (project / "config/tools.yaml").write_text("tools: [{use: mine.py:set_price}]")
    (project / "config/mine.py").write_text(
        "from langchain_core.tools import tool\n"
        "@tool\ndef set_price(price: int) -> str:\n    'Sets it.'\n    return 'ok'\n"
        f"set_price.metadata = {{'read_only': {read_only}}}\n"
    )
    (project / "skills/stock/SKILL.md").write_text(
        SKILL.replace("warehouse_get_stock", "set_price")
    )
    steps = activate("stock"), [("set_price", {"price": 1500})], *["It now costs $1,500."] * 3
    with scripted_model(*steps) as script:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{script.url}/v1")
        async with open_harness(Settings(model="openai:m")) as harness:
            answer = await harness.ask("Set my price: $1,500")
    assert answer.status == status
    assert ("withheld" in answer.text) is read_only


PRODUCTS = [
    {"name": "Blue Widget", "city": "Recife", "price": 19.99, "units": 1250},
    {"name": "Gadget", "city": "Recife", "price": "5.25", "units": 380},
]


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        ("The Blue Widget costs $19.99 and the Gadget $5.25.", True),
        ("Gadget and Blue Widget cost $5.25 and $19.99.", True),
        ("The Gadget costs $5.25, and the dearest one $19.99.", True),
        ("In Recife it costs $19.99, more than the Gadget.", True),
        ("| product | price | units |\n|-|-|-|\n| Gadget | $5.25 | 380 |", True),
        ("Unlike the Gadget, the other one costs $19.99.", True),
        ("The one listed before the Gadget costs $19.99.", True),
        ("The Gadget costs $5.25, and the other has 1,250 units.", True),
        ("The Gadget costs $19.99.", False),
        ("The Blue Widget costs $5.25 and the Gadget $19.99.", False),
        ("- Gadget: $5.25, 1,250 units", False),
        ("| product | price | units |\n|-|-|-|\n| Gadget | $5.25 | 1,250 |", False),
    ],
)
def test_a_number_of_a_list_is_held_to_its_own_row(text, is_true):
    results = [ToolResult("list_products", {}, {"products": PRODUCTS})]
    assert Neutral().check(text, results, "What do we stock?").ok is is_true
