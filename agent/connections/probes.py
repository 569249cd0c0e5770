"""Looks at a server on this machine, without waiting for the SDK's imports."""

import asyncio
import socket
from contextlib import suppress
from urllib.parse import urlsplit

POLL_SECONDS = 0.02
_PROBE_SECONDS = 2
_ACCEPT_SECONDS = 0.25


async def is_listening(url: str) -> bool:
    return await asyncio.to_thread(accepts_connections, url)


def accepts_connections(url: str) -> bool:
    """A listener on this machine accepts at once, while Windows takes 2 s to refuse."""
    parts = urlsplit(url)
    for host in ("127.0.0.1", "::1") if parts.hostname == "localhost" else (parts.hostname,):
        with suppress(OSError), socket.create_connection((host, parts.port or 80), _ACCEPT_SECONDS):
            return True
    return False


async def fetch(url: str) -> bytes | None:
    """The start of the reply to a GET, headers included, if its status is 200."""
    parts = urlsplit(url)
    with suppress(OSError):
        async with asyncio.timeout(_PROBE_SECONDS):
            reader, writer = await _connect(url)
            try:
                writer.write(
                    f"GET {parts.path or '/'} HTTP/1.0\r\nHost: {parts.netloc}\r\n\r\n".encode()
                )
                reply = await reader.readexactly(4096)
            except asyncio.IncompleteReadError as whole:
                reply = whole.partial
            finally:
                writer.close()
        return reply if reply.split(b" ")[1:2] == [b"200"] else None
    return None


async def _connect(url: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    parts = urlsplit(url)
    host, port = parts.hostname, parts.port or 80
    if host == "localhost":
        with suppress(OSError):
            async with asyncio.timeout(_ACCEPT_SECONDS):
                return await asyncio.open_connection("127.0.0.1", port)
        host = "::1"
    return await asyncio.open_connection(host, port)
