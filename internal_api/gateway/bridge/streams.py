"""Legacy HTTP+SSE: replies come down a stream, which lives in one process."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.runner import serve_loop
from mcp.server.sse import SseServerTransport
from prometheus_client import Gauge
from sse_starlette.sse import AppStatus
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from internal_api.gateway.problems import refusal

STALLED_SECONDS = 10


@dataclass
class Streams:
    """The open streams of one process, over all its endpoints."""

    limit: int
    workers: int
    gauge: Gauge
    count: int = 0

    def __post_init__(self) -> None:
        # Left to itself, the SDK's SSE library ends streams on SIGTERM with replies still due.
        AppStatus.enable_automatic_graceful_drain = False

    def refuse_another(self) -> Response | None:
        remedy = "Use Streamable HTTP at the same URL (`transport: http` in mcp.yaml)"
        if self.workers > 1:
            detail = (
                f"Legacy SSE cannot work across {self.workers} workers: a message would miss "
                f"the one that holds its stream. {remedy}, or serve without --workers."
            )
            return refusal(405, "sse_needs_one_worker", detail, {"Allow": "POST"})
        if self.count >= self.limit:
            detail = f"The limit of {self.limit} open streams is reached. {remedy}, or try later."
            return refusal(503, "too_many_streams", detail, {"Retry-After": "5"})
        return None

    def add(self, change: int) -> None:
        self.count += change
        self.gauge.set(self.count)

    def end_all(self) -> None:
        AppStatus.should_exit = True


class SseEndpoint:
    def __init__(self, server: Server[Any], messages_path: str, streams: Streams) -> None:
        self._server = server
        self._streams = streams
        self._transport = SseServerTransport(messages_path)

    async def stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refused := self._streams.refuse_another():
            await refused(scope, receive, send)
            return

        async def send_in_time(message: Message) -> None:
            # Replies would pile up for a client that goes on calling and never reads.
            async with asyncio.timeout(STALLED_SECONDS):
                await send(message)

        self._streams.add(1)
        try:
            async with self._transport.connect_sse(scope, receive, send_in_time) as (read, write):
                # SSE belongs to the revisions that have a handshake. Server.run would also
                # watch for the later ones, through a relay that every message pays for.
                await serve_loop(self._server, read, write, lifespan_state={})
        except* TimeoutError:
            pass
        finally:
            self._streams.add(-1)

    async def post(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The stream can end between the 202 and the handing over of the message.
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            await self._transport.handle_post_message(scope, receive, send)
