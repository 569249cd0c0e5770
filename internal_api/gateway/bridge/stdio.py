"""MCP on standard input and output."""

import signal
import sys
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse

LAST_REPLIES_SECONDS = 30


async def run_on_stdio(server: Server[Any]) -> None:
    """The SDK drops the replies still due when its input ends, so it hears of the end later."""
    # The thread that reads the input cannot be interrupted, and there is nothing to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    due: set[str] = set()
    to_server, inbox = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outbox, from_server = anyio.create_memory_object_stream[SessionMessage]()

    async with stdio_server() as (read, write), anyio.create_task_group() as tasks:

        async def pass_requests() -> None:
            async with read, to_server:
                async for item in read:
                    match getattr(item, "message", None):
                        case JSONRPCRequest(id=request_id):
                            due.add(str(request_id))
                        case JSONRPCNotification(params={"requestId": cancelled}):
                            due.discard(str(cancelled))
                    await to_server.send(item)
                with anyio.move_on_after(LAST_REPLIES_SECONDS):
                    while due:  # noqa: ASYNC110
                        await anyio.sleep(0.01)

        async def pass_replies() -> None:
            async with write, from_server:
                async for item in from_server:
                    await write.send(item)
                    if isinstance(item.message, JSONRPCResponse | JSONRPCError):
                        due.discard(str(item.message.id))

        tasks.start_soon(pass_requests)
        tasks.start_soon(pass_replies)
        await server.run(inbox, outbox, server.create_initialization_options())
        sys.stdout.flush()  # what an app printed, while it still goes to standard error
