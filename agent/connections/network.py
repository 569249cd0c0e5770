"""HTTP for every connection: proxies, TLS, a limit on replies, and failures as `Fault`s."""

import ssl
import urllib.request
from contextlib import aclosing
from typing import Any

import httpx2
from mcp.client.oauth import Challenge

from agent.connections.addresses import is_loopback, shown
from agent.connections.faults import Fault, network_fault
from govlab_common.bodies import read_at_most

MAX_REPLY_BYTES = 32 * 1024 * 1024
HEADERS = {"User-Agent": "govlab", "Accept-Encoding": "identity"}
# Servers commonly drop an idle connection after 5 s; a request sent just then would be lost.
_LIMITS = httpx2.Limits(max_connections=200, max_keepalive_connections=20, keepalive_expiry=4)


class Network:
    """One pool of connections for each host. Callers set the deadlines."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str, str], httpx2.AsyncHTTPTransport] = {}

    async def send(self, request: httpx2.Request, streams: bool = False) -> httpx2.Response:
        """The reply, read whole, unless it is an event stream and `streams` allows one."""
        try:
            response = await self._reach(request)
            if streams and response.is_success and is_event_stream(response):
                return response
            return await _read_whole(request.url, response)
        except httpx2.RequestError as error:
            raise network_fault(request.url, error) from None

    async def request(
        self, method: str, url: str, headers: dict[str, str] | None = None, **body: Any
    ) -> httpx2.Response:
        headers = HEADERS | {"Accept": "application/json"} | (headers or {})
        try:
            return await self.send(httpx2.Request(method, url, headers=headers, **body))
        except httpx2.InvalidURL:
            raise Fault(f"{shown(url)} is not a valid URL.", "Correct it.") from None

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    async def _reach(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        if (url.scheme, url.host) not in self._pools:
            self._pools[url.scheme, url.host] = _new_pool(url)
        pool = self._pools[url.scheme, url.host]
        if (url.scheme, url.host) != ("http", "localhost"):
            return await pool.handle_async_request(request)
        # Resolvers often put ::1 first, where a local server seldom is and another program may be.
        try:
            return await pool.handle_async_request(_sent_to("127.0.0.1", request))
        except httpx2.ConnectError:
            return await pool.handle_async_request(_sent_to("::1", request))


def too_large(sender: str) -> Fault:
    cause = f"{sender} sent a reply over the limit of {MAX_REPLY_BYTES:,} bytes."
    return Fault(cause, "Ask for less at a time.")


def is_event_stream(response: httpx2.Response) -> bool:
    return str(response.headers.get("content-type", "")).lower().startswith("text/event-stream")


def challenge_of(response: httpx2.Response) -> dict[str, str]:
    """The parameters of `WWW-Authenticate`."""
    challenge = Challenge.from_response(response, server_url="")
    return challenge.params if challenge else {}


def json_object(response: httpx2.Response) -> dict[str, Any]:
    """The body if it is a JSON object, else an empty one."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def _sent_to(address: str, request: httpx2.Request) -> httpx2.Request:
    url = request.url.copy_with(host=address)
    return httpx2.Request(request.method, url, headers=request.headers, stream=request.stream)


def _new_pool(url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
    # Loading the system's certificates is slow, and plain HTTP has no use for them.
    verify = url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx2.AsyncHTTPTransport(verify=verify, proxy=_proxy_for(url), limits=_LIMITS)
    except (ValueError, ImportError, OSError, httpx2.InvalidURL):
        raise Fault(
            f"The proxy or certificate settings for {shown(url)} cannot be used.",
            "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY (an http:// address) and SSL_CERT_FILE.",
        ) from None


def _proxy_for(url: httpx2.URL) -> str | None:
    if is_loopback(url.host) or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _read_whole(url: httpx2.URL, response: httpx2.Response) -> httpx2.Response:
    async with aclosing(response):
        body = await read_at_most(response.aiter_bytes(), MAX_REPLY_BYTES)
    if body is None:
        raise too_large(shown(url))
    response.headers.pop("content-encoding", None)
    return httpx2.Response(response.status_code, headers=response.headers, content=body)
