"""The lines that a user types or pipes into `govlab chat`."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import suppress

from agent.threads import on_daemon_thread
from govlab_common.environment import typed_text

_MAX_LINE_BYTES = 64 * 1024


async def typed_lines() -> AsyncIterator[str]:
    is_terminal = os.isatty(0) and os.isatty(1)
    async for raw in _edited_lines() if is_terminal else _piped_lines():
        if line := typed_text(raw).lstrip("\ufeff").strip():
            yield line


async def _edited_lines() -> AsyncIterator[str]:
    from prompt_toolkit import PromptSession

    session: PromptSession[str] = PromptSession()
    with suppress(EOFError):
        while True:
            print()
            yield await session.prompt_async("> ", handle_sigint=False)


async def _piped_lines() -> AsyncIterator[str]:
    # In a thread, so that connections stay served; a daemon, so that Ctrl-C need not wait for it.
    while line := await asyncio.wrap_future(on_daemon_thread(_next_line)):
        yield line


def _next_line() -> str:
    line = b""
    with suppress(OSError), os.fdopen(0, "rb", buffering=0, closefd=False) as pipe:
        line = rest = pipe.readline(_MAX_LINE_BYTES)
        while rest and not rest.endswith(b"\n"):
            rest = pipe.readline(_MAX_LINE_BYTES)
    return line.decode(errors="surrogateescape")
