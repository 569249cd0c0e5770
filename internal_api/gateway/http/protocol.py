"""uvicorn's HTTP/1.1, with bounds on a request's head. By itself it would buffer one for ever."""

import asyncio
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from internal_api.gateway.problems import refusal

MAX_HEAD_BYTES = 32 * 1024
HEAD_SECONDS = 10

_PIECE = 4096


class BoundedHttp(HttpToolsProtocol):
    _head_size: int | None = None  # None unless a head is being read
    _head_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_if_it_stays_idle()

    def data_received(self, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            if self.transport.is_closing():
                return
            piece = data[start : start + _PIECE]
            super().data_received(piece)
            if self._head_size is not None:
                self._head_size += len(piece)
                if self._head_size >= MAX_HEAD_BYTES:
                    detail = f"The URL and headers have at most {MAX_HEAD_BYTES:,} bytes."
                    self._refuse(431, "head_too_large", detail)
        if self._head_size is None:
            self._close_if_it_stays_idle()
        elif self._head_timer is None:
            detail = f"The headers did not arrive within {HEAD_SECONDS} s."
            self._head_timer = self.loop.call_later(
                HEAD_SECONDS, self._refuse, 408, "slow_head", detail
            )

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_size = 0

    def on_headers_complete(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
        self._head_size = self._head_timer = None
        super().on_headers_complete()

    def _close_if_it_stays_idle(self) -> None:
        """uvicorn starts this clock only after a reply, and stops it at any byte."""
        if not self.timeout_keep_alive_task and (not self.cycle or self.cycle.response_complete):
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def _refuse(self, status: int, code: str, detail: str) -> None:
        if self.transport.is_closing():
            return
        response = refusal(status, code, detail, {"Connection": "close"})
        first_line = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()
        headers = map(b": ".join, response.raw_headers)
        self.transport.write(b"\r\n".join([first_line, *headers, b"", response.body]))
        self.transport.close()
