"""Requests to the authorization server, as one entry of `mcp.yaml` makes them."""

import asyncio
import base64
import re
import time
from urllib.parse import quote

import httpx2

from agent.connections.addresses import shown
from agent.connections.config import ServerConfig
from agent.connections.faults import Fault, Retry, check_address, content_fault, status_fault
from agent.connections.network import Network, json_object
from agent.connections.oauth.discovery import Endpoints, discover
from agent.connections.oauth.tokens import Token
from agent.connections.secrets import Secrets

TOKEN_SECONDS = 15
_ASSUMED_LIFE = 3600
_UNTIL_REFUSED = 10**9
_REMEDIES = {
    "invalid_client": (
        "Check client_id and client_secret in mcp.yaml "
        "(the lab's are GOVLAB_CLIENT_ID and GOVLAB_CLIENT_SECRET, the same on both sides)."
    ),
    "invalid_scope": "Check oauth.scope in mcp.yaml.",
    "invalid_target": "In mcp.yaml, set oauth.resource to the name that it knows, or to false.",
}


class Refusal(Fault):
    """The authorization server said no, with one of OAuth's error codes."""

    def __init__(self, cause: str, code: str, status: int) -> None:
        remedy = _REMEDIES.get(code, "Check the oauth section in mcp.yaml.")
        super().__init__(cause, remedy, status=status)
        self.code = code


class Issuer:
    def __init__(self, server: ServerConfig, network: Network, secrets: Secrets) -> None:
        assert server.oauth
        self.oauth = server.oauth
        self._url = server.url
        self._resource = self.oauth.chosen_resource
        self._network = network
        self._secrets = secrets
        self._seconds = min(TOKEN_SECONDS, server.connect_timeout_seconds * 0.9)
        self._endpoints: Endpoints | None = None

    async def endpoints(self) -> Endpoints:
        """What the configuration gives; discovery only if it gives no `token_url`."""
        if self._endpoints is None:
            token_url = self.oauth.token_url
            resource = self._url if self._resource is None else self._resource
            self._endpoints = Endpoints(token_url, resource) if token_url else await self.discover()
        return self._endpoints

    async def discover(self, to_log_in: bool = False) -> Endpoints:
        try:
            async with asyncio.timeout(self._seconds):
                return await discover(self._url, self._network, self._resource, to_log_in)
        except TimeoutError:
            raise self._silence(self._url) from None

    async def client_credentials(self, _stale: str | None = None) -> Token:
        oauth = self.oauth
        form = {
            "grant_type": "client_credentials",
            "scope": oauth.scope,
            "audience": oauth.audience,
        }
        endpoints = await self.endpoints()
        try:
            return await self.token(endpoints, form | {"resource": endpoints.resource})
        except Refusal as refusal:
            # Behind a proxy, or to an issuer that knows no resources, our URL means nothing.
            if refusal.code != "invalid_target" or not oauth.token_url or self._resource:
                raise
            return await self.token(endpoints, form)

    async def token(self, endpoints: Endpoints, form: dict[str, str]) -> Token:
        asked_at = time.time()
        response = await self.post(
            endpoints, endpoints.token_url, form | self.oauth.extra_token_params
        )
        body = json_object(response)
        access, refresh = body.get(self.oauth.token_field), body.get("refresh_token")
        if not isinstance(access, str) or not re.fullmatch(r"[!-~]{1,16000}", access):
            raise content_fault(httpx2.URL(endpoints.token_url), response, "a token in JSON")
        refresh = refresh if isinstance(refresh, str) else None
        self._secrets.add(access)
        self._secrets.add(refresh)
        can_be_renewed = refresh or form["grant_type"] != "authorization_code"
        life = _life(
            body.get(self.oauth.expires_in_field),
            _ASSUMED_LIFE if can_be_renewed else _UNTIL_REFUSED,
        )
        return Token(access, asked_at, asked_at + life, refresh)

    async def post(self, endpoints: Endpoints, url: str, form: dict[str, str]) -> httpx2.Response:
        """Send a form with the client's credentials. Anything but a success raises."""
        headers, credentials = self._credentials(endpoints)
        data = {name: value for name, value in (form | credentials).items() if value}
        try:
            async with asyncio.timeout(self._seconds):
                response = await self._network.request("POST", url, headers, data=data)
        except TimeoutError:
            raise self._silence(url) from None
        if response.is_success:
            return response
        body = json_object(response)
        detail = self._secrets.quote(body.get("error_description") or body.get("detail") or "")
        fault = status_fault(httpx2.URL(url), response, detail)
        status, code = response.status_code, body.get("error")
        if fault.retry is not Retry.NEVER or status not in (400, 401, 403):
            raise fault
        if not isinstance(code, str):
            if status == 400:
                raise fault
            code = "invalid_client"
        said = f"{self._secrets.quote(code)}: {detail}".rstrip(":. ")
        cause = f"{shown(url)} refused the client {self.oauth.client_id!r} (HTTP {status}, {said})."
        raise Refusal(cause, code, status)

    def _credentials(self, endpoints: Endpoints) -> tuple[dict[str, str], dict[str, str]]:
        """Headers and form fields."""
        client_id = self.oauth.client_id
        secret = self.oauth.client_secret.get_secret_value() if self.oauth.client_secret else ""
        method = self.oauth.token_endpoint_auth_method or endpoints.auth_method
        if not secret or method == "client_secret_post":
            return {}, {"client_id": client_id, "client_secret": secret}
        pair = base64.b64encode(f"{quote(client_id, '')}:{quote(secret, '')}".encode()).decode()
        self._secrets.add(pair)
        return {"Authorization": f"Basic {pair}"}, {}

    def _silence(self, url: str) -> Fault:
        cause = f"Timed out: {shown(url)} gave no answer in {self._seconds:g} s."
        return Fault(cause, check_address(url))


def _life(said: object, assumed: float) -> float:
    """Seconds. When the issuer does not say, a 401 corrects our guess."""
    written = str(said)
    return float(written) if re.fullmatch(r"[0-9]{1,10}(\.[0-9]+)?", written) else assumed
