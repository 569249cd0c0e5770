"""Who may call, and how often: the authorization server, token checks and the rate limit."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from fastapi import Depends, params
from starlette.routing import Route
from starlette.types import ASGIApp

from govlab_common.environment import read_settings
from internal_api.oauth.discovery import Discovery
from internal_api.oauth.grants import AuthorizationServer
from internal_api.oauth.guard import DataGuard, EndpointGuard
from internal_api.oauth.limiter import RateLimiter
from internal_api.oauth.settings import OAuthSettings, check_binding
from internal_api.oauth.state import State, open_state
from internal_api.oauth.tokens import OwnTokens, Verifier
from internal_api.settings import ServerSettings

__all__ = ["Security", "check_binding", "open_security"]


@dataclass(frozen=True)
class Security:
    routes: list[Route]
    data_dependencies: list[params.Depends]
    _verifier: Verifier
    _discovery: Discovery
    _state: State

    def protect(self, app: ASGIApp, path: str) -> ASGIApp:
        """Ask a token of every request to the MCP endpoint `app`, which is served at `path`."""
        self._discovery.add_resource(path)
        return EndpointGuard(app, path, self._verifier, self._discovery)

    async def ready(self) -> bool:
        return self._state.available


@asynccontextmanager
async def open_security(server: ServerSettings) -> AsyncIterator[Security]:
    settings = read_settings(OAuthSettings)
    discovery = Discovery(server, settings)
    async with AsyncExitStack() as stack:
        state = await stack.enter_async_context(open_state(server))
        routes = discovery.routes()
        verifier: Verifier
        if settings.oauth_issuer:
            from internal_api.oauth.outside import OutsideTokens

            verifier = await stack.enter_async_context(
                OutsideTokens(settings.oauth_issuer, discovery.audiences)
            )
        else:
            verifier = OwnTokens(settings, discovery.audience, state)
            routes += AuthorizationServer(settings, verifier, state, discovery).routes()
        limiter = RateLimiter(settings.rate_limit, state)
        guard = DataGuard(verifier, limiter, discovery, token_optional=settings.lab_secret_in_use)
        yield Security(routes, [Depends(guard)], verifier, discovery, state)
