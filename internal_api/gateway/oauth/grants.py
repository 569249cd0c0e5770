"""The local authorization server: client_credentials, authorization code with PKCE, and refresh."""

import base64
import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from internal_api.gateway.oauth.discovery import Discovery
from internal_api.gateway.oauth.errors import NO_STORE, OAuthError
from internal_api.gateway.oauth.forms import Form, authenticate, read_form
from internal_api.gateway.oauth.settings import OFFLINE_SCOPE, OAuthSettings
from internal_api.gateway.oauth.state import LOGIN_SECONDS, REVOKED, State
from internal_api.gateway.oauth.tokens import Claims, Kind, OwnTokens

CODE_SECONDS = 120

# A program on the user's own machine, on any port (RFC 8252).
_REDIRECT_URI = re.compile(
    r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?(/[\w.~%/?&=:+-]{0,500})?", re.ASCII
)
_CHALLENGE = re.compile(r"[\w-]{43}", re.ASCII)
_VERIFIER = re.compile(r"[\w.~-]{43,128}", re.ASCII)

Endpoint = Callable[[Request], Awaitable[Response]]


class AuthorizationServer:
    def __init__(
        self, settings: OAuthSettings, tokens: OwnTokens, state: State, discovery: Discovery
    ) -> None:
        self._settings = settings
        self._tokens = tokens
        self._state = state
        self._discovery = discovery

    def routes(self) -> list[Route]:
        return [
            _route("GET", "/oauth/authorize", self._authorize),
            _route("POST", "/oauth/token", self._token),
            _route("POST", "/oauth/revoke", self._revoke),
        ]

    async def _authorize(self, request: Request) -> Response:
        """There are no users to ask: a code is worth nothing without its client's secret."""
        form = Form(request.scope["query_string"])
        # Until these two are known to be good, an error must not be redirected.
        if form["client_id"] not in self._settings.clients:
            raise OAuthError("invalid_client", "Unknown client. Check client_id.")
        if not _REDIRECT_URI.fullmatch(target := form["redirect_uri"]):
            description = "redirect_uri must be on loopback, like http://127.0.0.1:PORT/callback."
            raise OAuthError("invalid_request", description)
        try:
            reply = {"code": self._new_code(request, form)}
        except OAuthError as error:
            reply = error.fields()
        reply["iss"] = self._discovery.origin(request.scope)
        if "state" in form:
            reply["state"] = form["state"]
        separator = "&" if "?" in target else "?"
        return RedirectResponse(target + separator + urlencode(reply), 302, NO_STORE)

    def _new_code(self, request: Request, form: Form) -> str:
        if form["response_type"] != "code":
            raise OAuthError("unsupported_response_type", "Use response_type=code.")
        challenge = form.get("code_challenge", "")
        if form.get("code_challenge_method") != "S256" or not _CHALLENGE.fullmatch(challenge):
            description = "PKCE is required: send code_challenge and code_challenge_method=S256."
            raise OAuthError("invalid_request", description)
        self._check_resources(request, form)
        return self._tokens.sign(
            "code+jwt",
            form["client_id"],
            CODE_SECONDS,
            sid=secrets.token_urlsafe(16),
            link=0,
            scope=self._first_scope(form, form["client_id"]),
            redirect_uri=form["redirect_uri"],
            challenge=challenge,
        )

    async def _token(self, request: Request) -> Response:
        form = await read_form(request)
        client_id = authenticate(request, form, self._settings.clients)
        self._check_resources(request, form)
        match form["grant_type"]:
            case "client_credentials":
                return self._issue(request, client_id, self._first_scope(form, client_id))
            case "authorization_code":
                grant = self._read_grant("code+jwt", form["code"], client_id)
                _check_proof(form, grant)
            case "refresh_token":
                grant = self._read_grant("refresh+jwt", form["refresh_token"], client_id)
            case _:
                description = "Use client_credentials, authorization_code or refresh_token."
                raise OAuthError("unsupported_grant_type", description)
        # Everything else is checked first, so that a mistaken request does not spend the grant.
        scope = _granted_scope(form, grant["scope"].split(), grant["scope"])
        if not await self._state.advance(grant["sid"], grant["link"]):
            raise _invalid_grant("The grant was already used or revoked, and its login has ended.")
        return self._issue(request, client_id, scope, grant)

    async def _revoke(self, request: Request) -> Response:
        """RFC 7009. Any token of a login ends the whole login; an unknown one is no error."""
        form = await read_form(request)
        client_id = authenticate(request, form, self._settings.clients)
        read = self._tokens.read_or_none
        claims = read("refresh+jwt", form["token"]) or read("at+jwt", form["token"])
        if claims and claims["client_id"] == client_id:
            if "sid" not in claims:
                description = (
                    "A client_credentials token ends when it expires or the secret changes."
                )
                raise OAuthError("unsupported_token_type", description)
            await self._state.advance(claims["sid"], REVOKED)
        return JSONResponse({}, headers=NO_STORE)

    def _read_grant(self, kind: Kind, token: str, client_id: str) -> Claims:
        grant = self._tokens.read_or_none(kind, token)
        if grant is None or grant["client_id"] != client_id:
            raise _invalid_grant("This server did not issue that grant to this client.")
        if grant["exp"] <= time.time():
            raise _invalid_grant("The grant has expired.")
        return grant

    def _issue(
        self, request: Request, client_id: str, scope: str, spent: Claims | None = None
    ) -> Response:
        seconds, sign = self._settings.token_ttl, self._tokens.sign
        reply = {"token_type": "Bearer", "expires_in": seconds, "scope": scope}
        claims = {"iss": self._discovery.origin(request.scope), "scope": scope}
        if spent:
            claims["sid"] = spent["sid"]
            next_link = {"sid": spent["sid"], "link": spent["link"] + 1, "scope": spent["scope"]}
            reply["refresh_token"] = sign("refresh+jwt", client_id, LOGIN_SECONDS, **next_link)
        reply["access_token"] = sign("at+jwt", client_id, seconds, **claims)
        return JSONResponse(reply, headers=NO_STORE)

    def _first_scope(self, form: Form, client_id: str) -> str:
        scopes = self._discovery.scopes
        allowed = [scopes.read] if client_id in self._settings.readers else scopes.names
        return _granted_scope(form, [*allowed, OFFLINE_SCOPE], scopes.read)

    def _check_resources(self, request: Request, form: Form) -> None:
        if not all(self._discovery.is_resource(url, request.scope) for url in form.resources):
            description = "resource must be this server's MCP URL. Check GOVLAB_PUBLIC_URL."
            raise OAuthError("invalid_target", description)


def _route(method: str, path: str, endpoint: Endpoint) -> Route:
    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except OAuthError as error:
            return error.response()

    return Route(path, answer, methods=[method])


def _granted_scope(form: Form, allowed: Sequence[str], default: str) -> str:
    asked = form.get("scope", "").split() or default.split()
    if not set(asked) <= set(allowed):
        raise OAuthError("invalid_scope", f"The scopes on offer are: {' '.join(allowed)}.")
    return " ".join(dict.fromkeys(asked))


def _check_proof(form: Form, code: Claims) -> None:
    verifier = form.get("code_verifier", "")
    digest = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
    if not (
        _VERIFIER.fullmatch(verifier) and hmac.compare_digest(digest.decode(), code["challenge"])
    ):
        raise _invalid_grant("code_verifier does not match the code's challenge.")
    # OAuth 2.1 clients leave it out, since PKCE does its job.
    if form.get("redirect_uri", code["redirect_uri"]) != code["redirect_uri"]:
        raise _invalid_grant("redirect_uri is not the one that the code was sent to.")


def _invalid_grant(cause: str) -> OAuthError:
    return OAuthError("invalid_grant", f"{cause} Log in again.")
