"""What outlives a process: the signing key, and how far each login has got.

A login is a chain. Its authorization code is link 0 and its nth refresh token is link n. Only the
number of the next link is stored, never a token. Presenting any other link ends the login.
"""

import logging
import secrets
import sqlite3
import time
from pathlib import Path
from sqlite3 import SQLITE_CANTOPEN, SQLITE_FULL, SQLITE_IOERR, SQLITE_READONLY
from typing import Protocol

from govlab_common.errors import ConfigError
from internal_api.gateway.oauth.errors import UnavailableError

FORMAT_VERSION = 1
LOGIN_SECONDS = 30 * 24 * 3600
REVOKED = -1

_NO_WRITING = (SQLITE_FULL, SQLITE_READONLY, SQLITE_CANTOPEN, SQLITE_IOERR)

log = logging.getLogger("govlab")


class State(Protocol):
    signing_key: bytes
    available: bool

    async def advance(self, login: str, link: int) -> bool:
        """Spend a link, atomically. If it is not the next one, revoke the login and say no."""

    async def is_active(self, login: str) -> bool: ...

    async def count_request(self, caller: str, limit: int) -> bool | None:
        """Whether the caller is within a shared limit, or None if nothing is shared."""


class LocalState:
    """One small SQLite file. It is written once for each login or refresh, so no thread is used."""

    available = True

    def __init__(self, path: Path, is_shared: bool = False) -> None:
        """Workers share the file. A lone process can do without it."""
        try:
            path.touch(mode=0o600)
            self.signing_key = self._open(path)
        except (OSError, sqlite3.Error) as error:
            is_the_disk = isinstance(error, OSError) or error.sqlite_errorcode & 0xFF in _NO_WRITING
            if is_shared or not is_the_disk:
                raise ConfigError(
                    f"Cannot use {path}: {error}.",
                    "Check its permissions, or delete it, which ends every token and login.",
                ) from None
            # With a new key, no login that the file has revoked can come back.
            log.warning("Cannot write %s (%s), so tokens will end with this process.", path, error)
            self.signing_key = self._open(":memory:")

    def _open(self, path: Path | str) -> bytes:
        """Gives the signing key, which is made at the first start."""
        self._db = sqlite3.connect(path, timeout=2, isolation_level=None)
        if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise ConfigError(
                f"{path} was written by a newer govlab.",
                "Upgrade govlab, or delete the file, which ends every token and login.",
            )
        self._db.executescript(f"""
            BEGIN IMMEDIATE;
            CREATE TABLE IF NOT EXISTS signing_key (id INTEGER PRIMARY KEY, key BLOB NOT NULL);
            CREATE TABLE IF NOT EXISTS logins (id TEXT PRIMARY KEY, next_link INTEGER, expires);
            INSERT OR IGNORE INTO signing_key VALUES (1, x'{secrets.token_hex(32)}');
            DELETE FROM logins WHERE expires < {time.time()};
            PRAGMA user_version = {FORMAT_VERSION};
            COMMIT;
        """)
        return bytes(self._db.execute("SELECT key FROM signing_key").fetchone()[0])

    async def advance(self, login: str, link: int) -> bool:
        next_link = self._value(
            f"""INSERT INTO logins VALUES (?1, IIF(?2 = 0, 1, {REVOKED}), ?3)
                ON CONFLICT (id) DO UPDATE
                SET next_link = IIF(next_link = ?2 AND ?2 > 0, ?2 + 1, {REVOKED}), expires = ?3
                RETURNING next_link""",
            (login, link, time.time() + LOGIN_SECONDS),
        )
        return next_link != REVOKED

    async def is_active(self, login: str) -> bool:
        return self._value("SELECT next_link FROM logins WHERE id = ?", (login,)) != REVOKED

    async def count_request(self, caller: str, limit: int) -> None:
        return None

    def close(self) -> None:
        self._db.close()

    def _value(self, statement: str, parameters: tuple[object, ...]) -> int:
        try:
            rows = self._db.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise UnavailableError("The server cannot use its file of logins") from error
        return int(rows[0][0]) if rows else REVOKED
