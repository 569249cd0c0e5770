"""The refresh_token grant: a login in the browser with PKCE, its renewal and its end."""

import asyncio
import base64
import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from secrets import token_urlsafe

import httpx2

from agent.connections.config import ServerConfig
from agent.connections.faults import Fault
from agent.connections.oauth.callback import listening
from agent.connections.oauth.discovery import Endpoints
from agent.connections.oauth.issuer import Issuer, Refusal
from agent.connections.oauth.tokens import Token
from agent.connections.oauth.vault import SavedLogin, Vault
from agent.connections.secrets import Secrets

LOGIN_SECONDS = 300
_ANY_PORT = "http://127.0.0.1/callback"


class Login:
    def __init__(
        self, name: str, server: ServerConfig, issuer: Issuer, home: Path, secrets: Secrets
    ) -> None:
        self._name = name
        self._issuer = issuer
        self._oauth = issuer.oauth
        self._secrets = secrets
        self._log_in = f"Run `govlab login {name}`."
        # Another address, client or scope is another login: a token never follows a name.
        identity = [server.url, self._oauth.token_url, self._oauth.client_id, self._oauth.scope]
        if self._oauth.audience or self._oauth.chosen_resource is not None:
            identity += [self._oauth.audience, self._oauth.chosen_resource]
        given = self._oauth.refresh_token
        self._given = given.get_secret_value() if given else None
        identity += [self._given] if self._given else []
        self.vault = Vault(home, repr(identity), self._log_in)

    async def renew(self, stale: str | None) -> Token:
        """The saved token if another process has just renewed it, else a new one."""
        if self._given:
            await self._adopt(self._given)
        old = (await self._saved()).token
        is_usable = old.access != stale and old.is_fresh(skew=0)
        if is_usable and old.is_fresh(self._oauth.refresh_skew_seconds):
            return old
        try:
            return await self._replace(old)
        except Fault:
            if is_usable:  # with a full disk, a silent issuer or no refresh token, it serves on
                return old
            raise

    async def log_in(self, show: Callable[[str], object], seconds: float = LOGIN_SECONDS) -> None:
        """`show` gets the address that the user must open."""
        endpoints = await self._endpoints()
        state, verifier = token_urlsafe(32), token_urlsafe(64)
        async with listening(self._oauth.redirect_uri or _ANY_PORT, state) as (redirect_uri, reply):
            show(self._authorization_url(endpoints, redirect_uri, state, verifier))
            try:
                answer = await asyncio.wait_for(reply, seconds)
            except TimeoutError:
                cause = f"The browser did not come back in {seconds:g} s."
                raise Fault(cause, self._log_in) from None
        form = {
            "grant_type": "authorization_code",
            "code": self._code_in(answer, endpoints),
            "code_verifier": verifier,
            "redirect_uri": redirect_uri,
            "resource": endpoints.resource,
        }
        token = await self._issuer.token(endpoints, form)
        async with self.vault.locked():
            await self.vault.create(SavedLogin(endpoints, token))

    async def log_out(self) -> str:
        """Forget the login whatever the server says, and tell what happened."""
        async with self.vault.locked():
            try:
                saved = await self.vault.read()
                if saved is None:
                    return f"You were not logged in to {self._name}."
                await self._revoke(saved)
            except Fault as fault:
                return f"Logged out of {self._name} here, but not at the server. {fault.cause}"
            finally:
                await self.vault.delete()
        return f"Logged out of {self._name}."

    async def _adopt(self, refresh_token: str) -> None:
        """The file's token is good once where the issuer rotates them, so it too is kept here."""
        async with self.vault.locked():
            if await self.vault.read() is None:
                resource = self._oauth.chosen_resource or ""
                endpoints = replace(await self._issuer.endpoints(), resource=resource)
                await self.vault.create(SavedLogin(endpoints, Token("", 0, 0, refresh_token)))

    async def _saved(self) -> SavedLogin:
        saved = await self.vault.read()
        if saved is None:
            raise Fault(f"You are not logged in to {self._name!r}.", self._log_in)
        self._secrets.add(saved.token.access)
        self._secrets.add(saved.token.refresh)
        return saved

    async def _replace(self, old: Token) -> Token:
        async with self.vault.locked():
            saved = await self._saved()
            if saved.token != old and saved.token.is_fresh(skew=0):
                return saved.token
            if not saved.token.refresh:
                cause = f"The login to {self._name!r} has ended, and came with no refresh token."
                raise Fault(cause, f"{self._log_in} offline_access in oauth.scope may give one.")
            self.vault.reserve_space()  # before the old token is spent
            rotation = asyncio.create_task(self._rotate(saved))
            try:
                return await asyncio.shield(rotation)
            finally:
                # Even on Ctrl-C: the old token is spent, and its successor must reach the disk.
                await asyncio.wait([rotation])

    async def _rotate(self, saved: SavedLogin) -> Token:
        form = {
            "grant_type": "refresh_token",
            "refresh_token": saved.token.refresh or "",
            "resource": saved.endpoints.resource,
        }
        try:
            new = await self._issuer.token(saved.endpoints, form)
        except Refusal as refusal:
            if refusal.code != "invalid_grant":
                raise
            cause = f"The login to {self._name!r} has expired or was revoked. {refusal.cause}"
            raise Fault(cause, self._log_in) from None
        new = replace(new, refresh=new.refresh or saved.token.refresh)
        self.vault.update(SavedLogin(saved.endpoints, new))
        return new

    async def _revoke(self, saved: SavedLogin) -> None:
        token, kind = saved.token.refresh, "refresh_token"
        if not token:
            token, kind = saved.token.access, "access_token"
        self._secrets.add(token)
        if not saved.endpoints.revocation_url:
            raise Fault("It offers no way to revoke a token.", "")
        form = {"token": token, "token_type_hint": kind}
        await self._issuer.post(saved.endpoints, saved.endpoints.revocation_url, form)

    async def _endpoints(self) -> Endpoints:
        token_url, authorization_url = self._oauth.token_url, self._oauth.authorization_url
        if token_url and authorization_url:
            found = await self._issuer.endpoints()
        else:
            found = await self._issuer.discover(to_log_in=True)
        return replace(
            found,
            token_url=token_url or found.token_url,
            authorization_url=authorization_url or found.authorization_url,
        )

    def _authorization_url(
        self, endpoints: Endpoints, redirect_uri: str, state: str, verifier: str
    ) -> str:
        if not endpoints.authorization_url:
            raise Fault(
                f"The authorization server of {self._name!r} offers no login.",
                "Use grant_type: client_credentials, or set oauth.authorization_url.",
            )
        scopes = self._oauth.scope.split() or [*endpoints.scopes]
        # On its own, offline_access would take the place of the server's default scopes.
        if scopes and endpoints.offline_access and "offline_access" not in scopes:
            scopes.append("offline_access")
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        query = {
            "response_type": "code",
            "client_id": self._oauth.client_id,
            "redirect_uri": redirect_uri,
            "scope": " ".join(scopes),
            "prompt": "consent" if "offline_access" in scopes else "",  # OpenID's rule
            "state": state,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
            "resource": endpoints.resource,
            "audience": self._oauth.audience,
        }
        given = {name: value for name, value in query.items() if value}
        return str(httpx2.URL(endpoints.authorization_url).copy_merge_params(given))

    def _code_in(self, answer: dict[str, str], endpoints: Endpoints) -> str:
        named = answer.get("iss", None if endpoints.names_itself else endpoints.issuer)
        if endpoints.issuer and named != endpoints.issuer:
            cause = f"The login's reply does not come from the issuer {endpoints.issuer}."
            raise Fault(cause, "Check the url in mcp.yaml.")
        if "code" not in answer:
            said = f"{answer.get('error', 'no code')}: {answer.get('error_description', '')}"
            cause = f"The login was refused ({self._secrets.quote(said).rstrip(':.')})."
            raise Fault(cause, f"Check client_id and scope in mcp.yaml. {self._log_in}")
        self._secrets.add(answer["code"])
        return answer["code"]
