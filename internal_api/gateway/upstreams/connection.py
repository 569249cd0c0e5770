"""One HTTP/1.1 connection to a service, on the parser that uvicorn uses.

httpx would cost twice as much as all the rest of a tool call.
"""

import asyncio
import time
from typing import Any

import httptools

from internal_api.gateway.upstreams.protocol import MAX_REPLY_BYTES, Reply

_MAX_HEAD_BYTES = 256 * 1024


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.idle_since: float | None = None  # None unless it can take another request
        self.bytes_read = 0  # of the present reply
        self._transport: Any
        self._waiter: asyncio.Future[Reply] | None = None

    async def exchange(self, request: bytes, expects_body: bool) -> Reply:
        """Raises OSError if the reply breaks off or is not HTTP."""
        self.idle_since, self.bytes_read = None, 0
        self._expects_body = expects_body
        self._parser = httptools.HttpResponseParser(self)
        self._reply, self._body = Reply(0), bytearray()
        self._waiter = asyncio.get_running_loop().create_future()
        try:
            if self._transport.is_closing():
                raise ConnectionError("it closed the connection")
            self._transport.write(request)
            return await self._waiter
        finally:
            if self.idle_since is None:
                self.close()

    def close(self) -> None:
        self.idle_since = None
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        if not self._is_waiting():
            self.close()  # these bytes must not pass for the next caller's reply
            return
        self.bytes_read += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail("it is not valid HTTP")
        if not self._reply.status and self.bytes_read > _MAX_HEAD_BYTES:
            self._fail("its headers are too long")

    def connection_lost(self, error: Exception | None) -> None:
        if self._is_waiting() and self._reply.status and error is None:
            headers = self._reply.headers
            if b"content-length" not in headers and b"transfer-encoding" not in headers:
                self._finish(reusable=False)  # such a body ends with its connection
        self._fail("it closed the connection")

    # The parser calls these.

    def on_message_begin(self) -> None:
        if not self._is_waiting():
            raise ConnectionError("a second reply to one request")

    def on_header(self, name: bytes, value: bytes) -> None:
        self._reply.add_header(name, value)

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) < 200:
            self._reply.headers.clear()  # an interim reply: the real one follows
            return
        self._reply.status = status
        if not self._expects_body:
            self._finish(reusable=False)

    def on_body(self, chunk: bytes) -> None:
        self._body += chunk
        if len(self._body) > MAX_REPLY_BYTES:
            self._reply.is_whole = False
            self._finish(reusable=False)

    def on_message_complete(self) -> None:
        if self._reply.status:
            self._finish(reusable=self._parser.should_keep_alive())

    def _is_waiting(self) -> bool:
        return self._waiter is not None and not self._waiter.done()

    def _finish(self, reusable: bool) -> None:
        if self._waiter and not self._waiter.done():
            self._reply.body, self._body = bytes(self._body), bytearray()
            self.idle_since = time.monotonic() if reusable else None
            self._waiter.set_result(self._reply)

    def _fail(self, cause: str) -> None:
        self.close()
        if self._waiter and not self._waiter.done():
            self._waiter.set_exception(ConnectionError(cause))
