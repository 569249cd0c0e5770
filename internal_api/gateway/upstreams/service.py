"""A running service, reached directly. No redirect is followed, and no cookie is kept."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2

from govlab_common.errors import GovlabError
from internal_api.gateway.openapi.model import READ_METHODS, Operation, Request
from internal_api.gateway.problems import Problem
from internal_api.gateway.upstreams.connection import Connection
from internal_api.gateway.upstreams.protocol import (
    UNSURE_WRITE,
    Headers,
    Reply,
    all_headers,
)
from internal_api.gateway.upstreams.routing import DescribedRoutes

MAX_CONNECTIONS = 64
CONNECT_SECONDS = 10
PROBE_SECONDS = 3
IDLE_SECONDS = 4  # a firewall may forget an idle connection, and tell neither end


class ServiceUpstream:
    def __init__(self, url: str, headers: Headers, routes: DescribedRoutes) -> None:
        parsed = httpx2.URL(url)
        self._tls = httpx2.create_ssl_context() if parsed.scheme == "https" else None
        self._address = parsed.raw_host.decode(), parsed.port or (443 if self._tls else 80)
        self._base_path = parsed.raw_path.rstrip(b"/")
        self._headers = {b"host": parsed.netloc, b"accept-encoding": b"identity"} | headers
        self._routes = routes
        self._places = asyncio.Semaphore(MAX_CONNECTIONS)
        self._idle: list[Connection] = []

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for connection in self._idle:
                connection.close()

    def check_route(self, operation: Operation, request: Request) -> None:
        self._routes.check(operation, request)

    async def send(self, request: Request, request_id: str) -> Reply:
        target = self._base_path + request.target.encode()
        headers = map(b": ".join, all_headers(self._headers, request, request_id))
        first_line = b"%s %s HTTP/1.1" % (request.method.encode(), target)
        message = b"\r\n".join([first_line, *headers, b"", request.body])
        try:
            async with self._places:
                return await self._exchange(message, request.method)
        except OSError as error:
            detail = f"The API's reply failed: {error}."
            if request.method not in READ_METHODS:
                detail += f" {UNSURE_WRITE}"
            raise Problem(502, "upstream_failed", "Bad Gateway", detail) from None

    async def check(self) -> None:
        """Whether it takes connections. No route is known to be cheap and harmless."""
        try:
            (await self._connect(PROBE_SECONDS)).close()
        except Problem as problem:
            raise GovlabError(str(problem), "Check that it runs.") from None

    async def _exchange(self, message: bytes, method: str) -> Reply:
        """A server may close an idle connection just as we use it. Then a read is sent again.

        A write cannot be, so it always has a new connection.
        """
        if method in READ_METHODS and (connection := self._take_idle()):
            try:
                return await self._exchange_on(connection, message, method)
            except OSError:
                if connection.bytes_read:
                    raise
        return await self._exchange_on(await self._connect(CONNECT_SECONDS), message, method)

    async def _exchange_on(self, connection: Connection, message: bytes, method: str) -> Reply:
        reply = await connection.exchange(message, expects_body=method != "HEAD")
        if connection.idle_since is not None and method in READ_METHODS:
            self._idle.append(connection)
        else:
            connection.close()
        return reply

    def _take_idle(self) -> Connection | None:
        while self._idle:
            connection = self._idle.pop()
            if connection.idle_since and time.monotonic() - connection.idle_since < IDLE_SECONDS:
                return connection
            connection.close()
        return None

    async def _connect(self, seconds: float) -> Connection:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(seconds):
                return (await loop.create_connection(Connection, *self._address, ssl=self._tls))[1]
        except OSError as error:
            cause = str(error).rstrip(".") or f"no connection within {seconds} s"
            detail = f"The API cannot be reached ({cause}), so nothing was sent."
            raise Problem(502, "upstream_unreachable", "Bad Gateway", detail) from None
