"""Legacy HTTP+SSE: replies come down a stream, which lives in one process."""

from typing import Any

from mcp.server import Server
from mcp.server.sse import SseServerTransport
from starlette.types import Receive, Scope, Send

from internal_api.operation.replies import refusal


class Streams:
    """The open streams of one process, over all its endpoints."""

    def __init__(self, limit: int, workers: int = 1) -> None:
        self.limit = limit
        self.workers = workers
        self.open = 0


class SseEndpoint:
    def __init__(self, server: Server[Any], messages_path: str, streams: Streams) -> None:
        self._server = server
        self._streams = streams
        self._transport = SseServerTransport(messages_path)
        self.post = self._transport.handle_post_message

    async def stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        streams = self._streams
        if streams.workers > 1:
            detail = "Legacy SSE needs one worker. Use Streamable HTTP (transport: http)."
            await refusal(405, "sse_needs_one_worker", detail, {"Allow": "POST"})(
                scope, receive, send
            )
            return
        streams.open += 1
        try:
            async with self._transport.connect_sse(scope, receive, send) as (read, write):
                await self._server.run(read, write, self._server.create_initialization_options())
        finally:
            streams.open -= 1
