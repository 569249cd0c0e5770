"""An API, as the gateway takes one."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from fastapi import params
from starlette.types import ASGIApp

from internal_api.gateway.bridge.tools import Endpoint
from internal_api.gateway.oauth.settings import Scopes
from internal_api.gateway.secrets import Secrets
from internal_api.gateway.upstreams.protocol import Upstream


@dataclass(frozen=True)
class Api:
    upstream: Upstream
    endpoints: Mapping[str, Endpoint]  # by path
    call_seconds: float
    reply_characters: int
    check: Callable[[], Awaitable[object]] | None = None  # raises GovlabError while it is unwell
    data_version: Callable[[], str] | None = None
    # Routes to expose beside the tools, given the dependencies that must guard them.
    create_rest: Callable[[Sequence[params.Depends]], ASGIApp] | None = None


@dataclass(frozen=True)
class Plan:
    """What is known before the API is opened. Each worker gets a pickled copy."""

    open: Callable[[], AbstractAsyncContextManager[Api]]
    scopes: Scopes
    secrets: Secrets = field(default_factory=Secrets)
