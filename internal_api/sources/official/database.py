"""The store's tables, and how it is opened. Money is in centavos."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from govlab_common.environment import store_path as store_path
from internal_api.sources.protocol import SourceUnavailable

FORMAT_VERSION = 1
CACHE_KB = 32_000  # of a writer
_SCHEMA = """
CREATE TABLE state (fingerprint TEXT NOT NULL, names_version INTEGER NOT NULL);
INSERT INTO state VALUES ('', 0);

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    publisher TEXT NOT NULL,
    dataset TEXT NOT NULL,
    reference TEXT NOT NULL,  -- a file's name, or a URL
    sha256 TEXT NOT NULL,
    retrieved_at TEXT NOT NULL,
    edition TEXT NOT NULL,  -- the date that the file itself states, or ''
    fetched INTEGER NOT NULL  -- 1 if it came from an API
);
CREATE INDEX sources_by_hash ON sources (sha256);

CREATE TABLE municipalities (
    ibge_code INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    named_in TEXT NOT NULL  -- the year of IBGE's list and its edition: the greatest wins
);

-- A whole report in one row, so that a budget takes one look-up.
CREATE TABLE filings (
    ibge_code INTEGER NOT NULL,
    year INTEGER NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources,
    remarks TEXT NOT NULL,  -- JSON, or '' for a report that adds up
    lines TEXT NOT NULL,  -- JSON: {account: [empenhado, liquidado, pago]}
    UNIQUE (ibge_code, year)
);
CREATE INDEX filings_by_year ON filings (year, source_id, ibge_code, remarks);

-- The same lines in the order that a ranking reads them.
CREATE TABLE amounts (
    year INTEGER NOT NULL,
    account TEXT NOT NULL,
    ibge_code INTEGER NOT NULL,
    empenhado INTEGER,
    liquidado INTEGER,
    pago INTEGER,
    PRIMARY KEY (year, account, ibge_code)
) WITHOUT ROWID;

CREATE TABLE populations (
    ibge_code INTEGER NOT NULL,
    year INTEGER NOT NULL,
    basis TEXT NOT NULL,  -- 'estimate' or 'census'
    people INTEGER NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources,
    PRIMARY KEY (ibge_code, year, basis)
) WITHOUT ROWID;

CREATE TABLE prices (
    measure TEXT NOT NULL,  -- 'index', or 'rate' for the month's change in percent
    month INTEGER NOT NULL,  -- YYYYMM
    value TEXT NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources,
    PRIMARY KEY (measure, month)
) WITHOUT ROWID;

-- What the APIs were asked and when, even if they had nothing.
CREATE TABLE fetches (
    subject TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    etag TEXT,
    checked_at REAL NOT NULL
)
"""


def open_for_reading(path: Path) -> sqlite3.Connection | None:
    """A connection, or None while nothing has been stored."""
    if not path.exists():
        return None
    db = sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=2, isolation_level=None)
    try:
        if _has_tables(db, path):
            return db
    except BaseException:
        db.close()
        raise
    db.close()
    return None


@contextmanager
def transaction(path: Path, patience: float) -> Iterator[sqlite3.Connection]:
    """Write all or nothing, after at most `patience` seconds of waiting for another writer."""
    path.parent.mkdir(exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=0.5, isolation_level=None)) as db:
            _begin(db, time.monotonic() + patience)
            if not _has_tables(db, path):
                # Not executescript, which would commit.
                for statement in _SCHEMA.split(";"):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield db
            db.execute("COMMIT")
            # With a server attached, the log of a large import would otherwise stay on disk.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            # Readers watch this time, which the system may round or the log may leave unchanged.
            with suppress(OSError):
                os.utime(path, ns=(time.time_ns(), time.time_ns()))
    except sqlite3.Error as error:
        raise unusable(path, error) from error


def unusable(path: Path, error: sqlite3.Error) -> SourceUnavailable:
    if _busy(error):
        cause = "The store is busy with another import."
        return SourceUnavailable(cause, "Try again when it has finished.", retry_after=5)
    if isinstance(error, sqlite3.OperationalError):
        remedy = "Check the free space and the permissions of its folder."
    else:
        remedy = "Delete its folder, and import the files again."
    return SourceUnavailable(f"Cannot use the store {path}: {error}.", remedy)


def _begin(db: sqlite3.Connection, deadline: float) -> None:
    """Waits in short steps, since Ctrl-C cannot interrupt SQLite's own wait."""
    while True:
        try:
            # A write-ahead log lets a server go on reading the old figures during an import.
            db.execute("PRAGMA journal_mode = WAL")
            db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            db.execute("BEGIN IMMEDIATE")
            return
        except sqlite3.OperationalError as error:
            if not _busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def _has_tables(db: sqlite3.Connection, path: Path) -> bool:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise SourceUnavailable(
            f"The store {path} has format {version}, and this govlab reads {FORMAT_VERSION}.",
            "Upgrade govlab, or set GOVLAB_HOME to another folder.",
        )
    return bool(version)
