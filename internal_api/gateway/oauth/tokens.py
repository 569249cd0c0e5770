"""Our own access tokens, authorization codes and refresh tokens: JWTs, each of its own type."""

import hmac
import json
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, Protocol

from joserfc import jws, jwt
from joserfc.errors import JoseError
from joserfc.jwk import OctKey
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken

from internal_api.gateway.oauth.errors import OAuthError, invalid_token
from internal_api.gateway.oauth.settings import OAuthSettings
from internal_api.gateway.oauth.state import State

TOKEN_VERSION = 1
REMEMBERED_TOKENS = 1024
# What joserfc raises for text that is not a well-formed JWT.
MALFORMED = (JoseError, ValueError, TypeError, KeyError, AttributeError, RecursionError)

Kind = Literal["at+jwt", "code+jwt", "refresh+jwt"]
Claims = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Bearer:
    """The bearer of a token whose signature and audience are good."""

    client_id: str
    scopes: list[str]
    expires: float
    login: str | None
    user: AuthenticatedUser  # the MCP SDK ties an SSE session to it

    @classmethod
    def of(
        cls, client_id: str, scopes: list[str], claims: Claims, login: str | None = None
    ) -> "Bearer":
        token = AccessToken(token="", client_id=client_id, scopes=scopes, subject=claims.get("sub"))
        return cls(client_id, scopes, claims["exp"], login, AuthenticatedUser(token))


class Verifier(Protocol):
    async def verify(self, token: bytes) -> Bearer:
        """Raises OAuthError. The guard checks expiry and scope."""


class OwnTokens:
    def __init__(self, settings: OAuthSettings, audience: str, state: State) -> None:
        self._clients = settings.clients
        self._audience = audience
        self._state = state
        # The same bytes under the same key always verify alike. Failures are not remembered.
        self._caller: Callable[[bytes, bytes], Bearer] = lru_cache(REMEMBERED_TOKENS)(
            lambda token, _key: self._read_access_token(token)
        )

    async def verify(self, token: bytes) -> Bearer:
        caller = self._caller(token, self._state.signing_key)
        if caller.login and not await self._state.is_active(caller.login):
            raise invalid_token("The token's login was revoked. Log in again.")
        return caller

    def sign(self, kind: Kind, client_id: str, seconds: float, **claims: object) -> str:
        now = time.time()
        claims |= {
            "ver": TOKEN_VERSION,
            "aud": self._audience,
            "sub": client_id,
            "client_id": client_id,
            "iat": int(now),
            "exp": round(now + seconds, 3),
            "jti": secrets.token_urlsafe(12),
        }
        header = {"alg": "HS256", "typ": kind, "kid": client_id}
        return jwt.encode(header, claims, self._key_of(client_id))

    def read(self, kind: Kind, token: str | bytes) -> Claims:
        """The claims of a token that we signed, expired or not. Raises OAuthError."""
        try:
            raw = token.encode() if isinstance(token, str) else token
            header = jws.extract_compact(raw).headers()
            claims = jwt.decode(raw, self._key_of(header["kid"]), algorithms=["HS256"]).claims
        except MALFORMED:
            raise invalid_token("This server did not issue the token. Get a new one.") from None
        if claims["ver"] != TOKEN_VERSION:
            raise invalid_token("A newer govlab issued the token. Upgrade this server.")
        if header["typ"] != kind:
            raise invalid_token("The token is of another kind than this request takes.")
        if claims["aud"] != self._audience:
            raise invalid_token("The token is for another audience. Get one from this server.")
        return claims

    def read_or_none(self, kind: Kind, token: str) -> Claims | None:
        try:
            return self.read(kind, token)
        except OAuthError:
            return None

    def _read_access_token(self, token: bytes) -> Bearer:
        claims = self.read("at+jwt", token)
        return Bearer.of(claims["client_id"], claims["scope"].split(), claims, claims.get("sid"))

    def _key_of(self, client_id: str) -> OctKey:
        """Changing a client's secret, or removing the client, ends all its tokens."""
        client = json.dumps([client_id, self._clients[client_id]]).encode()
        return OctKey.import_key(hmac.digest(self._state.signing_key, client, "sha256").hex())
