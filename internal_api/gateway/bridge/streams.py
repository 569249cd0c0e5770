"""Legacy HTTP+SSE: replies come down a stream, which lives in one process."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import anyio
from mcp.server.auth.middleware.bearer_auth import AuthorizationContext, authorization_context
from mcp.server.runner import serve_loop
from mcp.server.sse import SseServerTransport
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCResponse
from mcp.types.version import LATEST_HANDSHAKE_VERSION
from prometheus_client import Gauge
from sse_starlette.sse import AppStatus
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from internal_api.gateway.bridge.exchange import is_tool_call, read_message, reply_to
from internal_api.gateway.bridge.server import ToolServer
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


@dataclass
class _Session:
    owner: AuthorizationContext
    reply: Callable[[SessionMessage], Awaitable[None]]
    is_ready: bool = False  # its handshake has ended


class SseEndpoint:
    def __init__(self, tools: ToolServer, messages_path: str, streams: Streams) -> None:
        self._tools = tools
        self._streams = streams
        self._transport = SseServerTransport(messages_path)
        self._sessions: dict[bytes, _Session] = {}

    async def stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refused := self._streams.refuse_another():
            await refused(scope, receive, send)
            return
        session_id = b""

        async def send_in_time(message: Message) -> None:
            nonlocal session_id
            if not session_id and (session_id := _session_id(message.get("body", b""))):
                self._sessions[session_id] = _Session(_owner(scope), write.send)
            # Replies would pile up for a client that goes on calling and never reads.
            async with asyncio.timeout(STALLED_SECONDS):
                await send(message)

        self._streams.add(1)
        try:
            async with self._transport.connect_sse(scope, receive, send_in_time) as (read, write):
                # SSE belongs to the revisions that have a handshake. Server.run would also
                # watch for the later ones, through a relay that every message pays for.
                await serve_loop(self._tools.sdk, read, write, lifespan_state={})
        except* TimeoutError:
            pass
        finally:
            self._sessions.pop(session_id, None)
            self._streams.add(-1)

    async def post(self, scope: Scope, receive: Receive, send: Send) -> None:
        session = self._sessions.get(_session_id(scope["query_string"]))
        # The stream can end between the 202 and the handing over of the message.
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            if session and session.owner == _owner(scope):
                message, revision = read_message(scope), LATEST_HANDSHAKE_VERSION
                if session.is_ready and is_tool_call(self._tools, message, revision):
                    await Response("Accepted", 202)(scope, receive, send)
                    reply = await reply_to(self._tools, message, scope, revision)
                    return await session.reply(SessionMessage(JSONRPCResponse(**reply)))
                session.is_ready |= message.get("method") == "notifications/initialized"
            return await self._transport.handle_post_message(scope, receive, send)


def _owner(scope: Scope) -> AuthorizationContext:
    return authorization_context(scope["user"])


def _session_id(text: bytes) -> bytes:
    """From the URL for a stream's messages, which is also its first event."""
    return text.partition(b"session_id=")[2].strip()
