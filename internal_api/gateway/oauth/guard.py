"""The checks on every request: its token, its scope and its rate."""

import time

from fastapi import Request
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase
from starlette.types import ASGIApp, Receive, Scope, Send

from internal_api.gateway.oauth.discovery import RESOURCE_METADATA, Discovery
from internal_api.gateway.oauth.errors import OAuthError, invalid_token
from internal_api.gateway.oauth.limiter import RateLimiter
from internal_api.gateway.oauth.settings import Scopes
from internal_api.gateway.oauth.tokens import Bearer, Verifier
from internal_api.gateway.problems import Problem
from internal_api.gateway.requests import BEARER, CLIENT_ID

MAX_TOKEN_BYTES = 8192

_NO_TOKEN = "missing_token"
_TITLES = {401: "Not authenticated", 403: "Scope too narrow", 503: "Cannot check the token"}


class EndpointGuard:
    """Pure ASGI, since Starlette's HTTP middleware breaks SSE."""

    def __init__(self, app: ASGIApp, path: str, verifier: Verifier, discovery: Discovery) -> None:
        self._app = app
        self._path = path
        self._verifier = verifier
        self._discovery = discovery

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            caller = await _authorize(_bearer_token(scope), self._verifier, self._discovery.scopes)
        except OAuthError as error:
            _add_challenge(error, self._discovery, scope, self._path)
            return await error.response()(scope, receive, send)
        scope[CLIENT_ID] = caller.client_id
        scope[BEARER] = caller
        scope["user"] = caller.user
        return await self._app(scope, receive, send)


class CallGuard:
    """It refuses inside the tool's result, since stock SSE clients hang on an HTTP error."""

    def __init__(self, limiter: RateLimiter, scopes: Scopes) -> None:
        self._limiter = limiter
        self._scopes = scopes

    async def admit_call(self, bearer: Bearer | None, writes: bool) -> None:
        needed = self._scopes.write if writes else self._scopes.read
        if bearer is None or needed not in bearer.scopes:
            error = _lacks(needed)
            raise Problem(403, error.code, _TITLES[403], error.description, scope=needed)
        await self.count(bearer.client_id)

    async def count(self, client_id: str) -> None:
        if not await self._limiter.admits(client_id):
            # In a moving window of one second, a place is free within a second.
            raise Problem(
                429,
                "rate_limited",
                "Too many requests",
                f"The limit is {self._limiter.limit} requests a second for each client. "
                "Wait 1 s and try again.",
                headers={"Retry-After": "1"},
                retry_after=1,
            )


class DataGuard(SecurityBase):
    """The REST routes' dependency. As a SecurityBase it gives /docs an Authorize button."""

    def __init__(
        self, verifier: Verifier, calls: CallGuard, discovery: Discovery, token_optional: bool
    ) -> None:
        scope = discovery.scopes.read
        self.model = HTTPBearer(description=f"An access token with the scope {scope}.")
        self.scheme_name = "OAuth"
        self._verifier = verifier
        self._calls = calls
        self._discovery = discovery
        self._token_optional = token_optional

    async def __call__(self, request: Request) -> None:
        request.scope[CLIENT_ID] = await self._client_id(request.scope)
        await self._calls.count(request.scope[CLIENT_ID])

    async def _client_id(self, scope: Scope) -> str:
        token = _bearer_token(scope)
        if not token and self._token_optional:
            return "(anonymous)"
        try:
            return (await _authorize(token, self._verifier, self._discovery.scopes)).client_id
        except OAuthError as error:
            _add_challenge(error, self._discovery, scope, "")
            title = _TITLES[error.status]
            raise Problem(
                error.status, error.code, title, error.description, headers=error.headers
            ) from None


def _bearer_token(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"authorization" and value[:7].lower() == b"bearer ":
            return bytes(value[7:].strip())
    return b""


async def _authorize(token: bytes, verifier: Verifier, scopes: Scopes) -> Bearer:
    if not token:
        raise OAuthError(_NO_TOKEN, "Send an access token as Authorization: Bearer TOKEN.", 401)
    if len(token) > MAX_TOKEN_BYTES:
        raise invalid_token(f"The token is over the limit of {MAX_TOKEN_BYTES} bytes.")
    caller = await verifier.verify(token)
    if caller.expires <= time.time():
        raise invalid_token("The token has expired. Get a new one.")
    if scopes.read not in caller.scopes and scopes.write not in caller.scopes:
        raise _lacks(scopes.read)
    return caller


def _lacks(scope: str | None) -> OAuthError:
    description = f"The token lacks the scope {scope}. Get one with that scope."
    return OAuthError("insufficient_scope", description, 403)


def _add_challenge(error: OAuthError, discovery: Discovery, scope: Scope, path: str) -> None:
    if error.status in (401, 403):
        # RFC 6750: a request with no token at all gets no error code.
        fields = {} if error.code == _NO_TOKEN else error.fields()
        metadata = discovery.origin(scope) + RESOURCE_METADATA + path
        fields |= {"scope": discovery.scopes.read, "resource_metadata": metadata}
        listed = ", ".join(f'{name}="{value}"' for name, value in fields.items())
        error.headers["WWW-Authenticate"] = f"Bearer {listed}"
