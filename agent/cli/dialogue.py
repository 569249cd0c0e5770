"""The loop of `govlab chat`: read a line, answer it or obey it."""

import sys
from contextlib import AsyncExitStack

from agent.cli.approval import approver
from agent.cli.keyboard import typed_lines
from agent.cli.running import show
from agent.conversations import Conversations, new_conversation_id, open_conversations
from agent.harness import Harness, open_harness
from agent.settings import Settings
from govlab_common.cli import printable
from govlab_common.errors import GovlabError

HELP = "/reload reads skills, configuration and tools again; /new starts afresh; /exit leaves."


def list_conversations(settings: Settings) -> None:
    with open_conversations(settings.home) as conversations:
        for conversation in conversations.latest_first():
            print(printable(f"{conversation}  {conversations.first_question(conversation)}"))


def prune_conversations(settings: Settings, keep: int) -> None:
    with open_conversations(settings.home) as conversations:
        print(f"conversations deleted: {conversations.prune(keep)}")


async def converse(settings: Settings, tenant: str | None, resume: str | None, yes: bool) -> None:
    with open_conversations(settings.home) as conversations:
        await _converse(conversations, settings, tenant, resume, yes)


async def _converse(
    saved: Conversations, settings: Settings, tenant: str | None, resume: str | None, yes: bool
) -> None:
    conversation = saved.find(resume) if resume else new_conversation_id()
    async with AsyncExitStack() as running:

        async def booted() -> Harness:
            await running.aclose()
            opening = open_harness(settings, saved, approve=approver(yes))
            return await running.enter_async_context(opening)

        harness: Harness | None = await booted()
        _note(f"conversation: {conversation} (govlab chat --resume {conversation})\n{HELP}")
        async for line in typed_lines():
            try:
                if line in ("/exit", "/quit", "/sair"):
                    break
                if line == "/new":
                    conversation = new_conversation_id()
                    _note(f"conversation: {conversation}")
                elif line == "/reload":
                    harness = None
                    harness = await booted()
                    _note(f"reloaded: {len(harness.tools)} tools")
                elif line.startswith("/"):
                    _note(HELP)
                else:
                    harness = harness or await booted()
                    show(await harness.ask(line, tenant, conversation))
            except GovlabError as error:
                _note(f"error: {error}")


def _note(text: str) -> None:
    print(printable(text), file=sys.stderr)
