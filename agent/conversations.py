"""Conversations, kept by LangGraph's SQLite checkpointer in `conversations.sqlite`."""

import secrets
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from govlab_common.errors import ConfigError, GovlabError

FORMAT_VERSION = 1


def new_conversation_id() -> str:
    return secrets.token_hex(4)


class Conversations:
    def __init__(self, checkpointer: AsyncSqliteSaver) -> None:
        self.checkpointer = checkpointer

    async def latest_first(self) -> list[str]:
        # Checkpoint ids sort by time. The saver's own listing would load every message.
        query = "SELECT thread_id FROM checkpoints GROUP BY 1 ORDER BY max(checkpoint_id) DESC"
        return [row[0] for row in await self.checkpointer.conn.execute_fetchall(query)]

    async def find(self, wanted: str) -> str:
        for conversation in await self.latest_first():
            if wanted in (conversation, "last"):
                return conversation
        raise ConfigError(f"There is no conversation {wanted!r}.", "See `govlab chat --list`.")

    async def first_question(self, conversation: str) -> str:
        saved = await self.checkpointer.aget({"configurable": {"thread_id": conversation}})
        messages = saved["channel_values"].get("messages") if saved else None
        return str(messages[0].text).partition("\n")[0] if messages else ""


@asynccontextmanager
async def open_conversations(home: Path) -> AsyncIterator[Conversations]:
    path = home / "conversations.sqlite"
    path.touch(mode=0o600)
    try:
        async with AsyncSqliteSaver.from_conn_string(str(path)) as saver:
            ((version,),) = await saver.conn.execute_fetchall("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise ConfigError(f"{path} is from a newer govlab.", "Upgrade govlab.")
            await saver.setup()
            await saver.conn.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield Conversations(saver)
    except sqlite3.Error as error:
        raise GovlabError(
            f"Cannot use {path}: {error}.", "If it is damaged, move it aside and start again."
        ) from None
