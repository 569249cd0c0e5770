"""Puts together the token checks, the authorization server and the rate limit."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass

from fastapi import Depends, params
from starlette.routing import Route
from starlette.types import ASGIApp

from govlab_common.environment import home_dir, read_settings
from internal_api.gateway.oauth.discovery import Discovery
from internal_api.gateway.oauth.grants import AuthorizationServer
from internal_api.gateway.oauth.guard import CallGuard, DataGuard, EndpointGuard
from internal_api.gateway.oauth.limiter import RateLimiter
from internal_api.gateway.oauth.settings import OAuthSettings, Scopes
from internal_api.gateway.oauth.state import LocalState, State
from internal_api.gateway.oauth.tokens import OwnTokens, Verifier
from internal_api.gateway.settings import ServerSettings


@dataclass(frozen=True)
class Security:
    routes: list[Route]
    data_dependencies: list[params.Depends]
    calls: CallGuard
    _verifier: Verifier
    _discovery: Discovery
    state: State

    def protect(self, app: ASGIApp, path: str) -> ASGIApp:
        """Ask a token of every request to the MCP endpoint `app`, which is served at `path`."""
        self._discovery.add_resource(path)
        return EndpointGuard(app, path, self._verifier, self._discovery)


@asynccontextmanager
async def open_security(
    server: ServerSettings, scopes: Scopes, workers: int = 1
) -> AsyncIterator[Security]:
    settings = read_settings(OAuthSettings)
    discovery = Discovery(server, settings, scopes)
    async with AsyncExitStack() as stack:
        state: State
        if server.redis_url:
            from internal_api.gateway.oauth.shared_state import open_shared_state

            state = await stack.enter_async_context(open_shared_state(server.redis_url))
        else:
            local = LocalState(home_dir(required=False) / "oauth.sqlite3", is_shared=workers > 1)
            state = stack.enter_context(closing(local))
        routes = discovery.routes()
        verifier: Verifier
        if settings.oauth_issuer:
            from internal_api.gateway.oauth.outside import OutsideTokens

            verifier = await stack.enter_async_context(
                OutsideTokens(settings.oauth_issuer, discovery.audiences)
            )
        else:
            verifier = OwnTokens(settings, discovery.audience, state)
            routes += AuthorizationServer(settings, verifier, state, discovery).routes()
        calls = CallGuard(RateLimiter(settings.rate_limit, state), scopes)
        guard = DataGuard(verifier, calls, discovery, token_optional=settings.lab_secret_in_use)
        yield Security(routes, [Depends(guard)], calls, verifier, discovery, state)
