"""Checks the JWT access tokens of an outside issuer against the keys that it publishes."""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self
from urllib.parse import urlsplit

import httpx2
from joserfc import jwt
from joserfc.errors import BadSignatureError, ClaimError, ExpiredTokenError, InvalidKeyIdError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from govlab_common.bodies import read_at_most
from internal_api.gateway.oauth.errors import UnavailableError, invalid_token
from internal_api.gateway.oauth.settings import is_secure_url
from internal_api.gateway.oauth.tokens import MALFORMED, REMEMBERED_TOKENS, Bearer
from internal_api.gateway.settings import LOOPBACK_HOSTS

FETCH_SECONDS = 5
KEEP_KEYS_SECONDS = 300
PAUSE_SECONDS = 2  # between fetches, so that bad tokens cannot make us flood the issuer
CLOCK_SKEW_SECONDS = 30
MAX_DOCUMENT_BYTES = 1024 * 1024

# Public-key algorithms only: with HS256, a published key would be a signing secret.
_ALGORITHMS = [family + bits for family in ("RS", "PS", "ES") for bits in ("256", "384", "512")]
_REGISTRY = JWSRegistry(algorithms=[*_ALGORITHMS, "Ed25519", "EdDSA"], strict_check_header=False)

log = logging.getLogger("govlab")


class OutsideTokens:
    """The keys are fetched in the background, so the issuer may start after we do."""

    def __init__(self, issuer: str, audiences: Callable[[], list[str]]) -> None:
        self._issuer = issuer
        self._audiences = audiences
        self._keys: KeySet | None = None
        self._fetching = asyncio.Lock()
        self._last_fetch = -float("inf")
        self._last_fetch_failed = False
        self._caller = lru_cache(REMEMBERED_TOKENS)(self._read)

    async def __aenter__(self) -> Self:
        self._refresher = asyncio.create_task(self._keep_keys_fresh())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._refresher.cancel()
        await asyncio.wait([self._refresher], timeout=FETCH_SECONDS)

    async def verify(self, token: bytes) -> Bearer:
        if caller := self._caller(token):
            return caller
        # The issuer may have a new key.
        await self._refresh_keys(asked_at=time.monotonic())
        if caller := self._caller(token):
            return caller
        if self._last_fetch_failed:
            raise UnavailableError(f"The server cannot get the keys of {self._issuer}")
        raise invalid_token("The issuer did not sign the token. Get a new one.")

    def _read(self, token: bytes) -> Bearer | None:
        """None if no key that we hold signed it."""
        if self._keys is None:
            return None
        try:
            claims = jwt.decode(token, self._keys, registry=_REGISTRY).claims
            jwt.JWTClaimsRegistry(
                leeway=CLOCK_SKEW_SECONDS,
                iss={"essential": True, "values": _with_and_without_slash(self._issuer)},
                aud={"essential": True, "values": self._audiences()},
                exp={"essential": True},
            ).validate(claims)
            if "cnf" in claims:
                raise invalid_token("The token is bound to a key. Get a plain bearer token.")
            scopes = claims.get("scope") or claims.get("scp") or []
            client_id = claims.get("client_id") or claims.get("azp") or claims["sub"]
            return Bearer.of(
                client_id, scopes.split() if isinstance(scopes, str) else scopes, claims
            )
        except (InvalidKeyIdError, BadSignatureError):
            return None
        except ExpiredTokenError:
            raise invalid_token("The token has expired. Get a new one.") from None
        except ClaimError as error:
            if error.claim == "aud":
                raise invalid_token(
                    "The token is for another audience. Ask for this server as the resource, "
                    "or set GOVLAB_OAUTH_AUDIENCE."
                ) from None
            raise invalid_token(f"The token's {error.claim} claim is missing or wrong.") from None
        except MALFORMED:
            raise invalid_token("The token is not a JWT access token of the issuer.") from None

    async def _keep_keys_fresh(self) -> None:
        while True:
            await self._refresh_keys(asked_at=time.monotonic())
            await asyncio.sleep(KEEP_KEYS_SECONDS)

    async def _refresh_keys(self, asked_at: float) -> None:
        """One fetch serves all who wait for it. If it fails, the old keys stay."""
        async with self._fetching:
            if self._last_fetch > asked_at:
                return
            await asyncio.sleep(max(0, self._last_fetch + PAUSE_SECONDS - time.monotonic()))
            try:
                async with asyncio.timeout(FETCH_SECONDS):
                    self._keys = await _fetch_keys(self._issuer)
                self._last_fetch_failed = False
                self._caller.cache_clear()
            except (httpx2.HTTPError, httpx2.InvalidURL, OSError, *MALFORMED) as error:
                log.warning("Cannot get the keys of GOVLAB_OAUTH_ISSUER: %r", error)
                self._last_fetch_failed = True
            self._last_fetch = time.monotonic()


async def _fetch_keys(issuer: str) -> KeySet:
    url = urlsplit(issuer.removesuffix("/"))
    places = [
        f"{url.geturl()}/.well-known/openid-configuration",
        f"{url.scheme}://{url.netloc}/.well-known/oauth-authorization-server{url.path}",
    ]
    # A proxy from the environment cannot reach our loopback.
    async with httpx2.AsyncClient(trust_env=url.hostname not in LOOPBACK_HOSTS) as http:
        try:
            metadata = await _get_json(http, places[0])
        except httpx2.HTTPStatusError:
            metadata = await _get_json(http, places[1])
        if metadata["issuer"] not in _with_and_without_slash(issuer):
            raise ValueError(f"its metadata names another issuer, {metadata['issuer']:.200}")
        if not is_secure_url(metadata["jwks_uri"]):
            raise ValueError("its jwks_uri is not an https:// URL")
        return KeySet.import_key_set(await _get_json(http, metadata["jwks_uri"]))


async def _get_json(http: httpx2.AsyncClient, url: str) -> Any:
    async with http.stream("GET", url) as response:
        body = await read_at_most(response.raise_for_status().aiter_bytes(), MAX_DOCUMENT_BYTES)
    if body is None:
        raise ValueError(f"{url} is over the limit of {MAX_DOCUMENT_BYTES} bytes")
    return json.loads(body)


def _with_and_without_slash(url: str) -> list[str]:
    return [url.removesuffix("/"), url.removesuffix("/") + "/"]
