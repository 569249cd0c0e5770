"""Answers from the store. Reads take microseconds and never wait, so they run on the event loop."""

import sqlite3
import time
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from internal_api.domain.directory import Directory
from internal_api.domain.figures import (
    Column,
    Filing,
    History,
    Population,
    PriceIndex,
    Provenance,
    Residents,
)
from internal_api.domain.functions import TOTAL
from internal_api.domain.money import STAGES, Amounts, Stage
from internal_api.domain.places import Municipality, uf_of
from internal_api.sources.official import preview
from internal_api.sources.official.database import open_for_reading, transaction, unusable
from internal_api.sources.official.prices import chain
from internal_api.sources.official.reports import notes_on
from internal_api.sources.protocol import SourceKind, SourceUnavailable

_YEARS_OF_FILERS = 30  # 0.3 MB each
_YEARS_OF_RESIDENTS = 4  # 0.8 MB each
_HISTORIES_KEPT = 500  # 2 KB each
_FEW = 500  # municipalities that are quicker to look up than the whole country is to read
_CITATION = "'official', publisher, dataset, reference, sha256, retrieved_at"
_WITH_SOURCE = "JOIN sources ON sources.id = source_id"
_FILING = f"""
    SELECT lines, remarks, {_CITATION} FROM filings {_WITH_SOURCE} WHERE ibge_code = ? AND year = ?
"""
_POPULATIONS = f"""
    SELECT year, people, {preview.BASIS}, {_CITATION} FROM populations {_WITH_SOURCE}
    WHERE ibge_code = ?
"""
# SQLite takes the other columns from the row that holds the maximum.
_POPULATION_COLUMN = f"""
    SELECT ibge_code, year, people, {preview.BASIS}, source_id, max(year * 2 + (basis = 'census'))
    FROM populations {_WITH_SOURCE} WHERE year <= ? {{}} GROUP BY ibge_code
"""
# Two JSON arrays reach Python several times faster than 5,570 rows do.
_COLUMN = {
    stage: f"""
        SELECT json_group_array(ibge_code), json_group_array({stage}) FROM amounts
        WHERE year = ? AND account = ? AND {stage} IS NOT NULL
    """
    for stage in STAGES
}
_AMONG = "IN (SELECT value FROM json_each(?))"
_HISTORY = f"""
    SELECT ibge_code, account, year, empenhado, liquidado, pago FROM amounts
    WHERE ibge_code {_AMONG} AND account {_AMONG} AND year {_AMONG}
"""

_as_amounts = partial(tuple.__new__, Amounts)  # a third of the time that Amounts._make takes


class LocalSource:
    """Amounts are read for each request. Who exists, who filed and how many live there are
    indexed in memory until the store changes."""

    kind: SourceKind = "local"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fingerprint = ""
        self.empty = True
        self._checked: tuple[int, ...] = ()
        self._db: sqlite3.Connection | None = None
        self._inode = self._data_version = self._names_version = -1
        self._directory = Directory(())
        self._filers: dict[int, tuple[dict[int, Provenance], dict[int, str]]] = {}
        self._residents: dict[int, Residents] = {}
        self._years: list[int] = []
        # Every budget asks for one, and it costs more than the budget.
        self._one_history = lru_cache(_HISTORIES_KEPT)(self._history)

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = None
        self._inode = self._data_version = self._names_version = -1

    def refresh(self) -> Directory:
        """Notice what was stored since the last call, even in a store that was made anew."""
        try:
            stat = self.path.stat()
            inode, modified = stat.st_ino, stat.st_mtime_ns
        except FileNotFoundError:
            inode = modified = -1
        # Asking SQLite costs as much as reading a budget. A writer changes the file's time, and
        # the clock covers one that was killed just after its commit.
        moment = (inode, modified, int(time.monotonic()))
        if moment == self._checked and self._db is not None:
            return self._directory
        if inode != self._inode or self._db is None:
            self.close()
            self._directory, self.fingerprint, self.empty = Directory(()), "", True
            try:
                self._db = open_for_reading(self.path)
                if self._db and preview.mislabelled(self._db):
                    with transaction(self.path, patience=2) as db:
                        preview.mend(db)
            except sqlite3.Error as error:
                raise unusable(self.path, error) from error
            self._inode = inode
        self._follow_changes()
        self._checked = moment
        return self._directory

    def query(self, sql: str, *parameters: object) -> list[Any]:
        if self._db is None:
            return []
        try:
            return self._db.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            self.close()
            raise unusable(self.path, error) from error

    async def directory(self) -> Directory:
        directory = self.refresh()
        if self.empty:
            raise SourceUnavailable(
                "GOVLAB_DATA is local, and no municipality has been imported.",
                "Run `govlab-api import FILE…` on a FINBRA export and an IBGE sheet.",
            )
        return directory

    async def filing(self, code: int, year: int, account: str | None = None) -> Filing | None:
        for text, remarks, *citation in self.query(_FILING, code, year):
            if account is None:
                amounts = {name: _as_amounts(line) for name, line in from_json(text).items()}
            else:
                amounts = _some_lines(text, account, TOTAL)
            notes = notes_on(remarks, account) if remarks else ()
            return Filing(amounts, Provenance(*citation), notes)
        return None

    async def filed_years(self, code: int | None = None) -> Sequence[int]:
        if code is not None:
            rows = self.query("SELECT year FROM filings WHERE ibge_code = ? ORDER BY year", code)
            return [year for (year,) in rows]
        if not self._years:
            self._years = sorted(
                year for (year,) in self.query("SELECT DISTINCT year FROM filings")
            )
        return self._years

    async def populations(self, code: int, years: Collection[int] = ()) -> Sequence[Population]:
        return [
            Population(year, people, basis, Provenance(*citation))
            for year, people, basis, *citation in self.query(_POPULATIONS, code)
        ]

    async def column(self, year: int, account: str, stage: Stage, codes: Collection[int]) -> Column:
        # One transaction, so that an import cannot land between the amounts and their sources.
        self.query("BEGIN")
        try:
            self._follow_changes()
            filed, remarks = self.filers(year)
            if 0 < len(codes) <= _FEW:
                sql = f"{_COLUMN[stage]} AND ibge_code {_AMONG}"
                rows = self.query(sql, year, account, _json(codes))
            else:
                rows = self.query(_COLUMN[stage], year, account)
        finally:
            self._end_transaction()
        centavos = dict(zip(*map(from_json, rows[0]), strict=True)) if rows else {}
        gaps = {
            code: by_stage[stage]
            for code, text in remarks.items()
            if code in codes and stage in (by_stage := from_json(text)["gaps"])
        }
        return Column(centavos, filed, gaps=gaps)

    async def history(
        self, codes: Collection[int], accounts: Collection[str], years: Collection[int]
    ) -> History:
        read = self._one_history if len(codes) == len(accounts) == 1 else self._history
        return read(tuple(codes), tuple(accounts), tuple(years))

    async def population_column(
        self, year: int, codes: Collection[int]
    ) -> Mapping[int, Population]:
        if year not in self._residents:
            if 0 < len(codes) <= _FEW:
                return self._read_residents(f"AND ibge_code {_AMONG}", year, _json(codes))
            _make_room(self._residents, _YEARS_OF_RESIDENTS)
            self._residents[year] = self._read_residents("", year)
        return self._residents[year]

    async def price_index(self) -> PriceIndex:
        rows = self.query(f"SELECT measure, month, value, {_CITATION} FROM prices {_WITH_SOURCE}")
        index = {row[1]: Decimal(row[2]) for row in rows if row[0] == "index"}
        rates = {row[1]: Decimal(row[2]) for row in rows if row[0] == "rate"}
        used = {row[3:] for row in rows if row[0] == "index" or row[1] not in index}
        sources = [Provenance(*citation) for citation in sorted(used)]
        return PriceIndex.from_months(chain(index, rates), sources)

    def filers(self, year: int) -> tuple[dict[int, Provenance], dict[int, str]]:
        """The source of each report of a year, and the remarks on those that have any."""
        if year not in self._filers:
            rows, sources = self._with_sources(
                "SELECT ibge_code, source_id, remarks FROM filings WHERE year = ?", year
            )
            _make_room(self._filers, _YEARS_OF_FILERS)
            self._filers[year] = (
                {self._shared(code): sources[source_id] for code, source_id, _ in rows},
                {code: remarks for code, _, remarks in rows if remarks},
            )
        return self._filers[year]

    def _history(self, *filters: Collection[object]) -> History:
        found: dict[tuple[int, str], dict[int, Amounts]] = {}
        for row in self.query(_HISTORY, *map(_json, filters)):
            found.setdefault(row[:2], {})[row[2]] = _as_amounts(row[3:])
        return found

    def _read_residents(self, condition: str, *parameters: object) -> Residents:
        rows, sources = self._with_sources(_POPULATION_COLUMN.format(condition), *parameters)
        return Residents(
            (self._shared(code), Population(year, people, basis, sources[source_id]))
            for code, year, people, basis, source_id, _ in rows
        )

    def _shared(self, code: int) -> int:
        """The directory's own object: it takes no more memory, and is found by identity."""
        town = self._directory.towns.get(code)
        return town.ibge_code if town else code

    def _with_sources(
        self, sql: str, *parameters: object
    ) -> tuple[list[Any], dict[int, Provenance]]:
        self.query("SAVEPOINT together")
        rows = self.query(sql, *parameters)
        sources = self.query(f"SELECT id, {_CITATION} FROM sources")
        self.query("RELEASE together")
        return rows, {source_id: Provenance(*citation) for source_id, *citation in sources}

    def _end_transaction(self) -> None:
        if self._db is not None and self._db.in_transaction:
            self.query("COMMIT")

    def _follow_changes(self) -> None:
        for (version,) in self.query("PRAGMA data_version"):
            if version != self._data_version:
                self._reload()
                self._data_version = version

    def _reload(self) -> None:
        self._filers.clear()
        self._residents.clear()
        self._years = []
        self._one_history.cache_clear()
        [(self.fingerprint, names_version)] = self.query("SELECT * FROM state")
        if names_version != self._names_version:
            self._directory = Directory(
                Municipality(code, name, uf_of(code))
                for code, name in self.query("SELECT ibge_code, name FROM municipalities")
            )
            self._names_version = names_version
            self.empty = not names_version


def _some_lines(text: str, *accounts: str) -> dict[str, Amounts]:
    """Cuts lines out of the compact JSON, since parsing all seventy costs more than the query."""
    return {
        name: _as_amounts(from_json(text[text.index("[", at) : text.index("]", at) + 1]))
        for name in accounts
        if (at := text.find(f'"{name}":[')) >= 0
    }


def _json(values: Collection[object]) -> str:
    return to_json(list(values)).decode()


def _make_room(by_year: dict[int, Any], kept: int) -> None:
    if len(by_year) >= kept:
        del by_year[next(iter(by_year))]
