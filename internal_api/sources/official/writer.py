"""Every change to the store, from an import or from an API."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json, to_json

from internal_api.sources.official import preview
from internal_api.sources.official.database import transaction
from internal_api.sources.official.reports import Settled

POPULATION_DATASETS = {
    "estimate": "Estimativas da População",
    "census": "Censo Demográfico",
    "preview": preview.DATASET,
}
_FIGURES_BY_SOURCE = """
    SELECT source_id, count(*) FROM filings GROUP BY year, source_id
    UNION ALL SELECT source_id, count(*) FROM populations GROUP BY source_id
    UNION ALL SELECT source_id, count(*) FROM prices GROUP BY source_id
"""


class Origin(NamedTuple):
    """A file or a reply, as a figure cites it."""

    publisher: str
    dataset: str
    reference: str
    sha256: str
    edition: str = ""
    fetched: bool = False


class HeldFiling(NamedTuple):
    source_id: int
    lines: dict[str, list[int | None]]


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@contextmanager
def writing(path: Path, patience: float) -> Iterator["Writer"]:
    with transaction(path, patience) as db:
        preview.mend(db)
        writer = Writer(db)
        yield writer
        writer.finish()


class Writer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def source_id(self, origin: Origin) -> int:
        """A file that is already held keeps its first name and date."""
        held = self.db.execute(
            "SELECT id FROM sources WHERE sha256 = ? AND dataset = ? AND fetched = ?"
            " AND (NOT fetched OR reference = ?)",
            (origin.sha256, origin.dataset, origin.fetched, origin.reference),
        ).fetchone()
        if held is None:
            added = self.db.execute(
                "INSERT INTO sources (publisher, dataset, reference, sha256, edition, fetched,"
                " retrieved_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*origin, now()),
            )
            held = (added.lastrowid,)
        return int(held[0])

    def yields_to_api(self, source_id: int) -> bool:
        """What was imported stays, unless it is the Census's preview."""
        sql = "SELECT fetched OR edition = ? FROM sources WHERE id = ?"
        return bool(self.db.execute(sql, (preview.EDITION, source_id)).fetchone()[0])

    def put_names(self, names: Mapping[int, str], named_in: str) -> None:
        changed = self.db.executemany(
            "INSERT INTO municipalities VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
            " SET name = excluded.name, named_in = excluded.named_in"
            " WHERE (excluded.named_in, excluded.name) > (named_in, name)",
            [(code, name, named_in) for code, name in names.items()],
        )
        if changed.rowcount > 0:
            self.db.execute("UPDATE state SET names_version = names_version + 1")

    def filing(self, code: int, year: int) -> HeldFiling | None:
        row = self.db.execute(
            "SELECT source_id, lines FROM filings WHERE ibge_code = ? AND year = ?", (code, year)
        ).fetchone()
        return HeldFiling(row[0], from_json(row[1])) if row else None

    def put_filing(self, code: int, year: int, report: Settled, source_id: int) -> None:
        self.drop_filing(code, year)
        lines = to_json(report.lines).decode()
        self.db.execute(
            "INSERT INTO filings VALUES (?, ?, ?, ?, ?)",
            (code, year, source_id, report.remarks, lines),
        )
        self.db.executemany(
            "INSERT INTO amounts VALUES (?, ?, ?, ?, ?, ?)",
            [(year, account, code, *amounts) for account, amounts in report.lines.items()],
        )

    def drop_filing(self, code: int, year: int) -> None:
        if held := self.filing(code, year):
            self.db.execute("DELETE FROM filings WHERE ibge_code = ? AND year = ?", (code, year))
            self.db.executemany(
                "DELETE FROM amounts WHERE year = ? AND account = ? AND ibge_code = ?",
                [(year, account, code) for account in held.lines],
            )

    def population(self, code: int, year: int, basis: str) -> tuple[int, int] | None:
        """The source's id and the number of people."""
        row: tuple[int, int] | None = self.db.execute(
            "SELECT source_id, people FROM populations"
            " WHERE ibge_code = ? AND year = ? AND basis = ?",
            (code, year, basis),
        ).fetchone()
        return row

    def put_population(self, code: int, year: int, basis: str, people: int, source_id: int) -> None:
        self.db.execute(
            "REPLACE INTO populations VALUES (?, ?, ?, ?, ?)",
            (code, year, basis, people, source_id),
        )

    def price(self, measure: str, month: int) -> tuple[int, str] | None:
        """The source's id and the value."""
        row: tuple[int, str] | None = self.db.execute(
            "SELECT source_id, value FROM prices WHERE measure = ? AND month = ?", (measure, month)
        ).fetchone()
        return row

    def put_price(self, measure: str, month: int, value: str, source_id: int) -> None:
        self.db.execute(
            "REPLACE INTO prices VALUES (?, ?, ?, ?)", (measure, month, value, source_id)
        )

    def finish(self) -> None:
        """Forget the sources that no figure cites, and hash the rest."""
        if not self.db.total_changes:
            return
        cited = self.db.execute(_FIGURES_BY_SOURCE).fetchall()
        hashes = dict(self.db.execute("SELECT id, sha256 FROM sources"))
        unused = hashes.keys() - {source_id for source_id, _ in cited}
        self.db.executemany("DELETE FROM sources WHERE id = ?", [(each,) for each in unused])
        summary = repr(sorted((hashes[source_id], count) for source_id, count in cited))
        fingerprint = hashlib.sha256(summary.encode()).hexdigest()
        self.db.execute("UPDATE state SET fingerprint = ?", (fingerprint,))
