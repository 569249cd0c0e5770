"""Stands between the SDK and the network: adds the token, and names every bad reply.

Left to itself the SDK hangs on an HTTP error over SSE, and drops the status over Streamable HTTP.
"""

import asyncio
import json
from collections.abc import Callable

import httpx2

from agent.connections.addresses import shown
from agent.connections.config import ServerConfig
from agent.connections.faults import (
    SEE_ITS_LOG,
    Fault,
    Retry,
    content_fault,
    is_html,
    status_fault,
)
from agent.connections.half_characters import with_whole_characters
from agent.connections.network import Network, challenge_of, is_event_stream, json_object
from agent.connections.oauth.tokens import Tokens
from agent.connections.secrets import Secrets

GOODBYE_SECONDS = 1


class McpHttp(httpx2.AsyncBaseTransport):
    """The HTTP requests of one session. `on_broken` hears of faults that end the session."""

    def __init__(
        self,
        server: ServerConfig,
        network: Network,
        tokens: Tokens | None,
        secrets: Secrets,
        on_broken: Callable[[Fault], None],
    ) -> None:
        self._legacy = server.transport == "sse"
        self._network = network
        self._tokens = tokens
        self._secrets = secrets
        self._on_broken = on_broken

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self._legacy and request.method != "POST":
            # Streamable HTTP's listening GET and closing DELETE are optional on both sides.
            async with asyncio.timeout(GOODBYE_SECONDS if request.method == "DELETE" else None):
                return await self._send(request)
        await request.aread()  # a redirected request comes with its body as a stream
        try:
            response = await self._send(request)
            self._check(request, response)
        except Fault as fault:
            if _message(request).get("method") == "notifications/initialized":
                self._on_broken(fault)  # nobody waits for a notification, so nobody would hear
            raise
        return with_whole_characters(response)

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        if self._tokens is None:
            return await self._network.send(request, streams=True)
        token = None
        for _ in range(2):
            token = await self._tokens.get(rejected=token)
            request.headers["Authorization"] = f"Bearer {token}"
            response = await self._network.send(request, streams=True)
            if response.status_code != 401:
                break
        return response

    def _check(self, request: httpx2.Request, response: httpx2.Response) -> None:
        status, url = response.status_code, request.url
        if response.is_success:
            self._check_content(request, response)
        elif status in (401, 403):
            raise self._refusal(url, response)
        elif self._session_is_gone(request, response):
            cause = f"{shown(url)} answered HTTP {status}: it no longer knows our session."
            fault = Fault(cause, SEE_ITS_LOG, Retry.ALWAYS, status=status)
            self._on_broken(fault)
            raise fault
        elif not self._sdk_handles(request, response):
            detail = self._secrets.quote(json_object(response).get("detail") or "")
            raise status_fault(url, response, detail)

    def _check_content(self, request: httpx2.Request, response: httpx2.Response) -> None:
        if is_event_stream(response):
            return
        if request.method == "GET":
            raise content_fault(request.url, response, "an event stream")
        has_reply = response.status_code != 202 and not self._legacy and "id" in _message(request)
        if is_html(response) or (has_reply and "jsonrpc" not in json_object(response)):
            raise content_fault(request.url, response, "JSON-RPC")

    def _session_is_gone(self, request: httpx2.Request, response: httpx2.Response) -> bool:
        in_session = (
            request.method == "POST" if self._legacy else "mcp-session-id" in request.headers
        )
        # The specification says 404, and many servers say 400.
        said_so = response.status_code == 400 and b"session" in response.content.lower()
        return in_session and (response.status_code in (404, 410) or said_so)

    def _sdk_handles(self, request: httpx2.Request, response: httpx2.Response) -> bool:
        if response.has_redirect_location:
            target = request.url.join(response.headers["location"])
            same_origin = (target.scheme, target.netloc) == (request.url.scheme, request.url.netloc)
            return same_origin and (request.method == "GET" or response.status_code in (307, 308))
        if self._legacy or response.status_code not in (400, 404, 405):
            return False
        # An older server may turn down `server/discover` in any words; `initialize` follows.
        probing = _message(request).get("method") == "server/discover"
        return probing or {"jsonrpc", "error"} <= json_object(response).keys()

    def _refusal(self, url: httpx2.URL, response: httpx2.Response) -> Fault:
        status = response.status_code
        said = json_object(response) | challenge_of(response)
        words = [str(said[key]) for key in ("error", "error_description") if said.get(key)]
        detail = f"HTTP {status}" + (f", {self._secrets.quote(': '.join(words))}" if words else "")
        if status == 403:
            needed = (
                f" It asks for {self._secrets.quote(said['scope'])}." if "scope" in said else ""
            )
            cause = f"{shown(url)} forbids this request ({detail})."
            remedy = f"Check oauth.scope in mcp.yaml, and what this client may do.{needed}"
        elif self._tokens:
            cause = f"{shown(url)} rejected our token, and a new one too ({detail})."
            remedy = "Check that the token comes from the issuer that this server trusts."
        else:
            cause = f"{shown(url)} wants authorization ({detail})."
            remedy = "Give its entry in mcp.yaml an oauth section, or the right headers."
        return Fault(cause, remedy, status=status)


def _message(request: httpx2.Request) -> dict[str, object]:
    return dict(json.loads(request.content)) if request.method == "POST" else {}
