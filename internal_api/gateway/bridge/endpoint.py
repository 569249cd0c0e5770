"""One URL for every HTTP transport: legacy SSE, and Streamable HTTP of any revision."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from internal_api.gateway.bridge.exchange import answer_tool_call
from internal_api.gateway.bridge.server import ToolServer
from internal_api.gateway.bridge.streams import SseEndpoint, Streams
from internal_api.gateway.requests import HEADERS, ROUTE


@asynccontextmanager
async def open_endpoint(tools: ToolServer, path: str, streams: Streams) -> AsyncIterator[ASGIApp]:
    """An app for `path` and for `path/messages`, where SSE clients post."""
    # Stateless, so that any worker or replica can answer any request.
    streamable = StreamableHTTPSessionManager(tools.sdk, stateless=True, json_response=True)
    sse = SseEndpoint(tools, f"{path}/messages", streams)

    async def endpoint(scope: Scope, receive: Receive, send: Send) -> None:
        if scope[ROUTE].startswith("/messages", len(path)):
            await sse.post(scope, receive, send)
        elif _opens_a_legacy_stream(scope):
            await sse.stream(scope, receive, send)
        elif reply := await answer_tool_call(tools, scope):
            await Response(reply, media_type="application/json")(scope, receive, send)
        else:
            await streamable.handle_request(scope, receive, send)

    async with streamable.run():
        yield endpoint


def _opens_a_legacy_stream(scope: Scope) -> bool:
    """Streamable HTTP clients send a GET too, but only once they know the revision."""
    streamable_headers = {b"mcp-session-id", b"mcp-protocol-version"}
    return scope["method"] == "GET" and streamable_headers.isdisjoint(scope[HEADERS])
