"""A running service, over HTTP.

The transport is used without a client, so no redirect is followed, no request is sent again,
and no cookie passes from one caller's reply to another's request.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.request import getproxies, proxy_bypass

import httpx2

from govlab_common.errors import GovlabError
from internal_api.gateway.openapi.model import READ_METHODS, Operation, Request
from internal_api.gateway.problems import Problem
from internal_api.gateway.settings import LOOPBACK_HOSTS
from internal_api.gateway.upstreams.protocol import (
    MAX_REPLY_BYTES,
    UNSURE_WRITE,
    Headers,
    Reply,
    all_headers,
)
from internal_api.gateway.upstreams.routing import DescribedRoutes

MAX_CONNECTIONS = 64
CONNECT_SECONDS = 10
PROBE_SECONDS = 3
# Shorter than servers keep one, so that none closes just as a request is sent on it.
IDLE_SECONDS = 1.5


class ServiceUpstream:
    def __init__(self, url: str, headers: Headers, routes: DescribedRoutes) -> None:
        self._url = httpx2.URL(url)
        self._base_path = self._url.raw_path.rstrip(b"/")
        self._headers = {b"host": self._url.netloc, b"accept-encoding": b"gzip"} | headers
        self._routes = routes
        self._proxy = proxy_for(self._url)
        self._transport: httpx2.AsyncHTTPTransport

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        limits = httpx2.Limits(max_connections=MAX_CONNECTIONS, keepalive_expiry=IDLE_SECONDS)
        async with httpx2.AsyncHTTPTransport(limits=limits, proxy=self._proxy) as self._transport:
            yield

    def check_route(self, operation: Operation, request: Request) -> None:
        self._routes.check(operation, request)

    async def send(self, request: Request, request_id: str) -> Reply:
        outgoing = httpx2.Request(
            request.method,
            self._url.copy_with(raw_path=self._base_path + request.target.encode()),
            headers=all_headers(self._headers, request, request_id),
            stream=httpx2.ByteStream(request.body),
            extensions={"timeout": {"connect": CONNECT_SECONDS}},
        )
        try:
            return await _read(await self._transport.handle_async_request(outgoing))
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            detail = f"The API cannot be reached ({_cause(error)}), so nothing was sent."
            raise Problem(502, "upstream_unreachable", "Bad Gateway", detail) from None
        except httpx2.HTTPError as error:
            detail = f"The API's reply broke off or is not valid HTTP ({_cause(error)})."
            if request.method not in READ_METHODS:
                detail += f" {UNSURE_WRITE}"
            raise Problem(502, "upstream_failed", "Bad Gateway", detail) from None

    async def check(self) -> None:
        """Whether it takes connections. No route is known to be cheap and harmless."""
        url = httpx2.URL(self._proxy) if self._proxy else self._url
        port = url.port or (443 if url.scheme == "https" else 80)
        try:
            _, writer = await asyncio.wait_for(
                asyncio.open_connection(url.host, port), PROBE_SECONDS
            )
        except OSError:
            raise GovlabError("The upstream takes no connection.", "Check that it runs.") from None
        writer.close()


def proxy_for(url: httpx2.URL) -> str | None:
    """The environment's proxy, which cannot reach our loopback."""
    if url.host in LOOPBACK_HOSTS or proxy_bypass(url.host):
        return None
    proxy = getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _read(response: httpx2.Response) -> Reply:
    body = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                break
    finally:
        await response.aclose()
    headers = {name.lower(): value for name, value in response.headers.raw}
    return Reply(response.status_code, headers, bytes(body), len(body) <= MAX_REPLY_BYTES)


def _cause(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
