"""The SDK's three transports, set up from an entry of `mcp.yaml`."""

import os
import shutil
from collections.abc import AsyncIterator, Callable
from typing import IO, Any, Self

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client import Transport
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from agent.connections.children import find_program
from agent.connections.config import ServerConfig
from agent.connections.half_characters import MENDED_UTF8
from agent.connections.network import HEADERS, MAX_REPLY_BYTES


def over_stdio(server: ServerConfig, stderr: IO[Any]) -> Transport:
    own_path = server.env.get("PATH", "")
    program = StdioServerParameters(
        command=shutil.which(server.command, path=own_path) or find_program(server.command),
        args=list(server.args),
        env=dict(server.env),
        cwd=os.path.expanduser(server.cwd) or None,  # noqa: PTH111 - a Path cannot be empty
        encoding=MENDED_UTF8,
    )
    return stdio_client(program, stderr)  # type: ignore[arg-type]


def over_http(server: ServerConfig, requests: httpx2.AsyncBaseTransport) -> Transport:
    """With no timeouts of its own: the session has a deadline for each whole exchange."""
    client = httpx2.AsyncClient(transport=requests, headers=HEADERS | server.headers, timeout=None)
    size: dict[str, Any] = {"max_sse_event_size": MAX_REPLY_BYTES}
    if server.transport == "sse":
        return sse_client(server.url, httpx_client_factory=lambda *_, **__: client, **size)
    return streamable_http_client(server.url, http_client=client, **size)


class Watched:
    """A transport's incoming stream, which tells of what the SDK passes over in silence."""

    def __init__(
        self, stream: Any, on_junk: Callable[[Exception], None], on_end: Callable[[], None]
    ) -> None:
        self._stream = stream
        self._on_junk = on_junk
        self._on_end = on_end

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stream.aclose()

    async def __aiter__(self) -> AsyncIterator[object]:
        async for item in self._stream:
            if isinstance(item, Exception):
                self._on_junk(item)
            else:
                yield item
        self._on_end()
