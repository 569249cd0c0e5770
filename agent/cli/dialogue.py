"""The loop of `govlab chat`: read a line, answer it or obey it."""

import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from agent.cli.keyboard import line_reader, typed_lines
from agent.cli.running import show
from agent.conversations import Conversations, new_conversation_id, open_conversations
from agent.harness import Harness, open_harness
from agent.settings import Settings
from govlab_common.cli import printable
from govlab_common.errors import GovlabError

HELP = "/reload reads skills, configuration and tools again; /new starts afresh; /exit leaves."


async def list_conversations(settings: Settings) -> None:
    async with open_conversations(settings.home) as conversations:
        for conversation in await conversations.latest_first():
            print(printable(f"{conversation}  {await conversations.first_question(conversation)}"))


async def converse(settings: Settings, tenant: str | None, resume: str | None) -> None:
    with line_reader() as read_line:
        await _converse(settings, tenant, resume, typed_lines(read_line))


async def _converse(
    settings: Settings, tenant: str | None, resume: str | None, lines: AsyncIterator[str]
) -> None:
    async with open_conversations(settings.home) as conversations, AsyncExitStack() as running:
        conversation = await conversations.find(resume) if resume else new_conversation_id()
        harness: Harness | None = await running.enter_async_context(
            open_harness(settings, conversations.checkpointer)
        )
        _note(f"conversation: {conversation} (govlab chat --resume {conversation})\n{HELP}")
        async for line in lines:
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
