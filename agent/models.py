"""`rules`, or `provider:model` through LangChain's own packages, which load only when used."""

import os
from collections.abc import Callable
from importlib.metadata import entry_points
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from govlab_common.errors import ConfigError

RULES = "rules"
# Small local models can ramble until the deadline.
LOCAL_MAX_TOKENS = 2048
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def load_model(name: str) -> BaseChatModel:
    if name == RULES:
        planner: BaseChatModel = entry_points(group="govlab.models")[RULES].load()()
        return planner
    provider, _, model = name.partition(":")
    if provider not in _PROVIDERS or not model:
        raise ConfigError(
            f"The model {name!r} is not rules, nor PROVIDER:MODEL.",
            f"The providers are {', '.join(_PROVIDERS)}; for example, ollama:qwen3.5:4b. "
            "For an OpenAI-compatible server, use openai:MODEL and set OPENAI_BASE_URL.",
        )
    _keep_loopback_from_proxies()
    try:
        return _PROVIDERS[provider](model)
    except ImportError as error:
        raise ConfigError(
            f"The model {name} needs govlab's {provider} extra ({error.name} is missing).",
            f"In govlab's folder, run `make models`, `uv sync --extra {provider}` "
            f"or `pip install '.[{provider}]'`.",
        ) from None
    except ValueError as error:
        raise ConfigError(
            f"Cannot set up {name} ({type(error).__name__}).", "Check its base URL and its key."
        ) from None


def _openai(model: str) -> BaseChatModel:
    from langchain_openai import ChatOpenAI

    url = _base_url("OPENAI_BASE_URL", "OPENAI_API_BASE")
    options = _hosted_options("OPENAI_API_KEY", url)
    if url:
        options["use_responses_api"] = False
    if url and urlsplit(url).hostname in _LOOPBACK:
        # Ollama reads the cap only from here.
        options |= {"temperature": 0, "extra_body": {"max_tokens": LOCAL_MAX_TOKENS}}
    return ChatOpenAI.model_validate({"model": model, **options})


def _anthropic(model: str) -> BaseChatModel:
    from langchain_anthropic import ChatAnthropic

    options = _hosted_options("ANTHROPIC_API_KEY", _base_url("ANTHROPIC_BASE_URL"))
    return ChatAnthropic.model_validate({"model": model, "max_tokens": 4096, **options})


def _ollama(model: str) -> BaseChatModel:
    from langchain_ollama import ChatOllama

    return ChatOllama(model=model, temperature=0, num_predict=LOCAL_MAX_TOKENS, num_ctx=8192)


def _hosted_options(key_variable: str, url: str | None) -> dict[str, object]:
    key = os.environ.get(key_variable, "").strip()
    if not key and not url:
        raise ConfigError(
            f"{key_variable} is not set.",
            "Set it in the environment or in .env, or use --model rules, which needs no key.",
        )
    # Retries are the middleware's, so that they show in the trace. A local server wants no key.
    return {"api_key": key or "none", "max_retries": 0} | ({"base_url": url} if url else {})


def _base_url(*variables: str) -> str | None:
    return next(filter(None, map(os.environ.get, variables)), None)


def _keep_loopback_from_proxies() -> None:
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if exempt != "*":
        hosts = dict.fromkeys([*(exempt.split(",") if exempt else ()), *_LOOPBACK])
        os.environ["no_proxy"] = ",".join(hosts)


_PROVIDERS: dict[str, Callable[[str], BaseChatModel]] = {
    "openai": _openai,
    "anthropic": _anthropic,
    "ollama": _ollama,
}
