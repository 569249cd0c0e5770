"""Receives the browser's redirect on a loopback port (RFC 8252)."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import parse_qsl, urlsplit

from agent.connections.addresses import with_port
from govlab_common.errors import GovlabError

_REQUEST_SECONDS = 10
_HEAD = "Content-Type: text/plain; charset=utf-8\r\nCache-Control: no-store\r\n\r\n"
_RECEIVED = f"HTTP/1.0 200 OK\r\n{_HEAD}govlab has the reply. Go back to the terminal.\n"
_NOT_OURS = f"HTTP/1.0 404 Not Found\r\n{_HEAD}This is not the login that govlab waits for.\n"


@asynccontextmanager
async def listening(
    redirect_uri: str, state: str
) -> AsyncIterator[tuple[str, "asyncio.Future[dict[str, str]]"]]:
    """The URI with its real port, and the query of the first request that carries `state`."""
    reply: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()
    visits: set[asyncio.Task[None]] = set()

    async def respond(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, EOFError, IndexError, ValueError, asyncio.LimitOverrunError):
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _REQUEST_SECONDS)
                query = dict(parse_qsl(head.decode("latin-1").split(" ")[1].partition("?")[2]))
                ours = hmac.compare_digest(query.get("state", "").encode(), state.encode())
                writer.write((_RECEIVED if ours else _NOT_OURS).encode())
                if ours and not reply.done():
                    reply.set_result(query)
        finally:
            writer.close()

    address = urlsplit(redirect_uri)
    host = "127.0.0.1" if address.hostname == "localhost" else address.hostname
    try:
        server = await asyncio.start_server(
            lambda *streams: visits.add(asyncio.create_task(respond(*streams))),
            host,
            address.port or 0,
        )
    except OSError:
        raise GovlabError(
            f"Cannot listen on port {address.port} for the login's reply.",
            "Stop the program that has it, or change oauth.redirect_uri in mcp.yaml.",
        ) from None
    try:
        yield with_port(redirect_uri, server.sockets[0].getsockname()[1]), reply
    finally:
        server.close()
        for visit in visits:  # browsers open connections that they never use
            visit.cancel()
        await asyncio.gather(*visits, return_exceptions=True)
