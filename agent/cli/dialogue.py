"""The loop of `govlab chat`: read a line, answer it or obey it."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress

from agent.cli.running import show
from agent.conversations import Conversations, new_conversation_id, open_conversations
from agent.harness import Harness, open_harness
from agent.settings import Settings
from govlab_common.cli import printable
from govlab_common.environment import typed_text
from govlab_common.errors import GovlabError

HELP = "/reload reads skills, configuration and tools again; /new starts afresh; /exit leaves."
_MAX_LINE_BYTES = 64 * 1024


async def list_conversations(settings: Settings) -> None:
    async with open_conversations(settings.home) as conversations:
        for conversation in await conversations.latest_first():
            print(printable(f"{conversation}  {await conversations.first_question(conversation)}"))


async def converse(settings: Settings, tenant: str | None, resume: str | None) -> None:
    async with open_conversations(settings.home) as conversations, AsyncExitStack() as running:
        conversation = await conversations.find(resume) if resume else new_conversation_id()
        harness: Harness | None = await running.enter_async_context(
            open_harness(settings, conversations.checkpointer)
        )
        _note(f"conversation: {conversation} (govlab chat --resume {conversation})\n{HELP}")
        async for line in _typed_lines():
            try:
                if line in ("/exit", "/quit", "/sair"):
                    break
                if line == "/new":
                    conversation = new_conversation_id()
                    _note(f"conversation: {conversation}")
                elif line == "/reload":
                    harness = None
                    harness = await _reloaded(running, settings, conversations)
                elif line.startswith("/"):
                    _note(HELP)
                else:
                    harness = harness or await _reloaded(running, settings, conversations)
                    show(await harness.ask(line, tenant, conversation))
            except GovlabError as error:
                _note(f"error: {error}")


async def _reloaded(running: AsyncExitStack, settings: Settings, saved: Conversations) -> Harness:
    await running.aclose()
    harness = await running.enter_async_context(open_harness(settings, saved.checkpointer))
    _note(f"reloaded: {len(harness.tools)} tools")
    return harness


def _note(text: str) -> None:
    print(printable(text), file=sys.stderr)


async def _typed_lines() -> AsyncIterator[str]:
    while True:
        if os.isatty(0):
            print("\n> ", end="", file=sys.stderr, flush=True)
        raw = await _next_line()
        if not raw:
            return
        if line := typed_text(raw.decode(errors="surrogateescape")).lstrip("\ufeff").strip():
            yield line


async def _next_line() -> bytes:
    """Read in a thread, so connections stay served; a daemon, so Ctrl-C need not wait for it."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        line = b""
        with suppress(OSError), os.fdopen(0, "rb", buffering=0, closefd=False) as keyboard:
            line = rest = keyboard.readline(_MAX_LINE_BYTES)
            while rest and not rest.endswith(b"\n"):
                rest = keyboard.readline(_MAX_LINE_BYTES)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return await lines.get()
