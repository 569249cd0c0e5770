"""`rules`, or `provider:model` through LangChain's own packages, which load only when used."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from agent.settings import Settings
from govlab_common.errors import ConfigError

RULES = "rules"
# A model that thinks needs room, and a small local one can ramble until the deadline.
LOCAL_MAX_TOKENS = 8192
LOCAL_CONTEXT_TOKENS = 32_768
ANTHROPIC_MAX_TOKENS = 16_000
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Provider:
    make: Callable[[str, "Access", Settings], BaseChatModel]
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Access:
    url: str | None
    key: str  # a local server wants none, but the clients do


def load_model(settings: Settings) -> BaseChatModel:
    name = settings.model
    if name == RULES:
        planner: BaseChatModel = entry_points(group="govlab.models")[RULES].load()()
        return planner
    prefix, _, model = name.partition(":")
    if prefix not in PROVIDERS or not model:
        raise ConfigError(
            f"The model {name!r} is not rules, nor PROVIDER:MODEL.",
            f"The providers are {', '.join(PROVIDERS)}; for example, ollama:qwen3.5:4b. "
            "For an OpenAI-compatible server, use openai:MODEL and set OPENAI_BASE_URL.",
        )
    provider = PROVIDERS[prefix]
    url, key = _first_set(provider.url_variables), _first_set(provider.key_variables)
    if provider.key_variables and not key and not url:
        raise ConfigError(
            f"{provider.key_variables[0]} is not set.",
            "Set it in the environment or in .env, or use --model rules, which needs no key.",
        )
    _keep_loopback_from_proxies()
    try:
        return provider.make(model, Access(url, key or "none"), settings)
    except ImportError as error:
        raise ConfigError(
            f"The model {name} needs govlab's {prefix} extra ({error.name} is missing).",
            f"In govlab's folder, run `make models`, `uv sync --extra {prefix}` "
            f"or `pip install '.[{prefix}]'`.",
        ) from None
    except ValueError as error:
        raise ConfigError(
            f"Cannot set up {name} ({type(error).__name__}).", "Check its base URL and its key."
        ) from None


def _options(model: str, access: Access) -> dict[str, object]:
    # Retries are the middleware's, so that they show in the trace.
    options: dict[str, object] = {"model": model, "api_key": access.key, "max_retries": 0}
    return options | {"base_url": access.url} if access.url else options


def _openai(model: str, access: Access, settings: Settings) -> BaseChatModel:
    from langchain_openai import ChatOpenAI

    host = urlsplit(access.url).hostname if access.url else "api.openai.com"
    api = settings.openai_api or ("responses" if host == "api.openai.com" else "chat")
    if api == "chat":
        return _compatible(model, access, settings)
    # Its reasoning models take tools only on this API.
    options = {"use_responses_api": True, "max_tokens": settings.max_tokens}
    return ChatOpenAI.model_validate(_options(model, access) | options)


def _compatible(model: str, access: Access, settings: Settings) -> BaseChatModel:
    from agent.chat_completions import ChatCompletions

    options, cap = _options(model, access) | {"use_responses_api": False}, settings.max_tokens
    if urlsplit(access.url or "").hostname in _LOOPBACK:
        options["temperature"], cap = 0, cap or LOCAL_MAX_TOKENS
    if cap:
        options["extra_body"] = {"max_tokens": cap}  # Ollama and DeepSeek know only this name
    return ChatCompletions.model_validate(options)


def _deepseek(model: str, access: Access, settings: Settings) -> BaseChatModel:
    # langchain-deepseek does not send the reasoning back, which DeepSeek requires.
    own_host = Access(access.url or "https://api.deepseek.com", access.key)
    return _compatible(model, own_host, settings)


def _anthropic(model: str, access: Access, settings: Settings) -> BaseChatModel:
    from langchain_anthropic import ChatAnthropic

    options: dict[str, object] = {
        "max_tokens": settings.max_tokens or ANTHROPIC_MAX_TOKENS,
        "timeout": settings.question_timeout + 1,  # with none, the client refuses a high cap
    }
    if not access.url:
        options["model_kwargs"] = {"cache_control": {"type": "ephemeral"}}
    return ChatAnthropic.model_validate(_options(model, access) | options)


def _gemini(model: str, access: Access, settings: Settings) -> BaseChatModel:
    from langchain_google_genai import ChatGoogleGenerativeAI

    # This client counts attempts, and takes 0 for its default.
    options = {"max_retries": 1, "max_tokens": settings.max_tokens}
    return ChatGoogleGenerativeAI(**_options(model, access) | options)


def _ollama(model: str, access: Access, settings: Settings) -> BaseChatModel:
    from langchain_ollama import ChatOllama

    cap = settings.max_tokens or LOCAL_MAX_TOKENS
    return ChatOllama(model=model, temperature=0, num_predict=cap, num_ctx=LOCAL_CONTEXT_TOKENS)


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)


def _keep_loopback_from_proxies() -> None:
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if exempt != "*":
        hosts = dict.fromkeys([*(exempt.split(",") if exempt else ()), *_LOOPBACK])
        os.environ["no_proxy"] = ",".join(hosts)


PROVIDERS = {
    "openai": Provider(_openai, ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",)),
    "anthropic": Provider(_anthropic, ("ANTHROPIC_BASE_URL",), ("ANTHROPIC_API_KEY",)),
    "gemini": Provider(
        _gemini, ("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"), ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    ),
    "deepseek": Provider(
        _deepseek, ("DEEPSEEK_BASE_URL", "DEEPSEEK_API_BASE"), ("DEEPSEEK_API_KEY",)
    ),
    "ollama": Provider(_ollama, ("OLLAMA_HOST",)),
}
