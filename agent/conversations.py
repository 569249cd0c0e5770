"""The chats of `govlab chat`, in `conversations.sqlite`: a row for each question, written once."""

import json
import logging
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import SQLITE_CANTOPEN, SQLITE_FULL, SQLITE_IOERR, SQLITE_READONLY

from langchain_core.messages import AnyMessage, messages_to_dict
from pydantic import TypeAdapter

from agent.graph import current_turn
from agent.middleware.history import MAX_SHORT_TURNS, MAX_WHOLE_TURNS
from govlab_common.errors import ConfigError, GovlabError

FORMAT_VERSION = 2  # 1 was LangGraph's checkpointer, which saved the whole chat at each question
_BUSY_SECONDS = 10
_NO_WRITING = (SQLITE_FULL, SQLITE_READONLY, SQLITE_CANTOPEN, SQLITE_IOERR)
log = logging.getLogger("govlab")


def new_conversation_id() -> str:
    return secrets.token_hex(4)


class Conversations:
    """Rows are ordered by their ids, which do not depend on the clock."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self._path = database, path
        self._unsaved: dict[str, list[AnyMessage]] = {}

    def latest_first(self) -> list[str]:
        query = "SELECT conversation FROM turns GROUP BY 1 ORDER BY max(id) DESC"
        return [conversation for (conversation,) in self._database.execute(query)]

    def find(self, wanted: str) -> str:
        for conversation in self.latest_first():
            if wanted in (conversation, "last"):
                self.recent_messages(conversation)  # so that damage is told at once
                return conversation
        raise ConfigError(f"There is no conversation {wanted!r}.", "See `govlab chat --list`.")

    def first_question(self, conversation: str) -> str:
        try:
            return self._read(conversation, "ASC", 1)[0].text.partition("\n")[0]
        except GovlabError:
            return "(damaged)"

    def count_questions(self, conversation: str) -> int:
        query = "SELECT count(*) FROM turns WHERE conversation = ?"
        return int(self._database.execute(query, [conversation]).fetchone()[0])

    def recent_messages(self, conversation: str) -> list[AnyMessage]:
        return self._unsaved.get(conversation) or self._read(
            conversation, "DESC", MAX_WHOLE_TURNS + MAX_SHORT_TURNS
        )

    def add(self, conversation: str, turn: Sequence[AnyMessage]) -> None:
        """A turn that cannot be saved stays in memory, or a follow-up would take an older one."""
        if conversation in self._unsaved:
            self._unsaved[conversation] += turn
        try:
            _insert(self._database, conversation, turn)
        except sqlite3.Error as error:
            log.warning("this question was not saved in %s: %s", self._path, error)
            if conversation not in self._unsaved:
                self._unsaved[conversation] = [*self.recent_messages(conversation), *turn]

    def prune(self, keep: int) -> int:
        gone = [[conversation] for conversation in self.latest_first()[keep:]]
        self._database.executemany("DELETE FROM turns WHERE conversation = ?", gone)
        self._database.execute("VACUUM")
        return len(gone)

    def _read(self, conversation: str, order: str, count: int) -> list[AnyMessage]:
        query = f"SELECT id, messages FROM turns WHERE conversation = ? ORDER BY id {order} LIMIT ?"
        try:
            rows = sorted(self._database.execute(query, [conversation, count]))
            saved = [message["data"] for _, turn in rows for message in json.loads(turn)]
            return TypeAdapter(list[AnyMessage]).validate_python(saved)
        except (ValueError, LookupError, TypeError, sqlite3.Error):
            raise GovlabError(
                f"The conversation {conversation} is damaged in {self._path}.",
                "Start another with `govlab chat`, or with /new.",
            ) from None


@contextmanager
def open_conversations(home: Path) -> Iterator[Conversations]:
    path = home / "conversations.sqlite"
    try:
        with closing(_open_or_do_without(path)) as database:
            yield Conversations(database, path)
    except sqlite3.Error as error:
        raise GovlabError(
            f"Cannot use {path}: {error}.",
            "Check that the disk has room. If the file is damaged, move it aside and start again.",
        ) from None


def _open_or_do_without(path: Path) -> sqlite3.Connection:
    """A disk that is full or read-only costs the saving, and not the chat."""
    try:
        if not path.exists():
            path.touch(mode=0o600)
        return _open(path)
    except (OSError, sqlite3.Error) as error:
        if isinstance(error, sqlite3.Error) and error.sqlite_errorcode & 0xFF not in _NO_WRITING:
            raise
        log.warning("cannot use %s (%s), so this conversation will not be saved", path, error)
        return _open(":memory:")


def _open(path: Path | str) -> sqlite3.Connection:
    with ExitStack() as on_failure:
        database = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        on_failure.callback(database.close)
        _bring_up_to_date(database, path)
        on_failure.pop_all()
    return database


def _bring_up_to_date(database: sqlite3.Connection, path: Path | str) -> None:
    def version() -> int:
        return int(database.execute("PRAGMA user_version").fetchone()[0])

    if version() > FORMAT_VERSION:
        raise ConfigError(f"{path} is from a newer govlab.", "Upgrade govlab.")
    if version() == FORMAT_VERSION:
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        if (found := version()) == FORMAT_VERSION:  # another process got here first
            return
        database.execute("CREATE TABLE turns (id INTEGER PRIMARY KEY, conversation, messages)")
        database.execute("CREATE INDEX turns_by_conversation ON turns (conversation)")
        if found == 1:
            _move_checkpoints(database)
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    with suppress(sqlite3.Error):  # it needs room for a copy, and only saves space
        database.execute("VACUUM")


def _move_checkpoints(database: sqlite3.Connection) -> None:
    """Each chat's last checkpoint holds all of it. A damaged one stays where it is."""
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

    last = "SELECT max(rowid) FROM checkpoints GROUP BY thread_id"
    query = f"SELECT thread_id, type, checkpoint FROM checkpoints WHERE rowid IN ({last})"
    for conversation, *saved in database.execute(f"{query} ORDER BY rowid").fetchall():
        turns: list[Sequence[AnyMessage]] = []
        try:
            checkpoint = JsonPlusSerializer().loads_typed((saved[0], saved[1]))
            messages = checkpoint["channel_values"].get("messages", [])
            while messages:
                turns.insert(0, current_turn(messages))
                messages = messages[: -len(turns[0])]
            for turn in turns:
                _insert(database, conversation, turn)
        except (ValueError, LookupError, TypeError, AttributeError, NotImplementedError):
            database.execute("INSERT INTO turns (conversation) VALUES (?)", [conversation])
            continue
        for table in ("checkpoints", "writes"):
            database.execute(f"DELETE FROM {table} WHERE thread_id = ?", [conversation])


def _insert(database: sqlite3.Connection, conversation: str, turn: Sequence[AnyMessage]) -> None:
    messages = json.dumps(messages_to_dict(turn), default=str, separators=(",", ":"))
    database.execute("INSERT INTO turns VALUES (NULL, ?, ?)", [conversation, messages])
