"""Describes what the store holds."""

import asyncio
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from internal_api.sources.official import preview
from internal_api.sources.official.database import FORMAT_VERSION
from internal_api.sources.official.reader import LocalSource


def describe_store(path: Path) -> Iterator[str]:
    with closing(LocalSource(path)) as store:
        directory = store.refresh()
        if store.empty and not store.query("SELECT 1 FROM sources"):
            yield f"The store is empty ({path})."
            yield "Fill it with `govlab-api import FILE…`, or serve with GOVLAB_DATA=live."
            return
        yield f"Store: {path} (format {FORMAT_VERSION}, {path.stat().st_size / 2**20:,.1f} MB)"
        partial = "" if directory.complete else " (import an IBGE sheet to have them all)"
        yield f"Municipalities: {len(directory.towns):,}{partial}"
        yield from _section("Spending (Anexo I-E)", _spending(store), "a FINBRA export")
        yield from _section("Population", _population(store), "an IBGE sheet")
        yield from _section("IPCA", _prices(store), "SIDRA's table 1737 for real terms")
        yield from _section("Sources", _sources(store), "a file")


def _section(title: str, lines: Iterator[str], wanted: str) -> Iterator[str]:
    yield f"\n{title}"
    yield from [f"  {line}" for line in lines] or [f"  none: import {wanted}"]


def _spending(store: LocalSource) -> Iterator[str]:
    rows = store.query("SELECT year, count(*), sum(remarks != '') FROM filings GROUP BY year")
    for year, count, remarked in rows:
        remark = f", {remarked:,} of them with a warning" if remarked else ""
        yield f"{year}  {count:>5,} reports{remark}"


def _population(store: LocalSource) -> Iterator[str]:
    rows = store.query(
        f"SELECT year, {preview.BASIS}, count(*) FROM populations"
        " JOIN sources ON sources.id = source_id GROUP BY 1, 2"
    )
    for year, basis, count in rows:
        yield f"{year}  {count:>5,} municipalities, {basis}"


def _prices(store: LocalSource) -> Iterator[str]:
    [(months,)] = store.query("SELECT count(DISTINCT month) FROM prices")
    if months:
        years = sorted(asyncio.run(store.price_index()).means)
        whole = f"{len(years)} whole years, {years[0]} to {years[-1]}" if years else "no whole year"
        yield f"{months} months: {whole}"


def _sources(store: LocalSource) -> Iterator[str]:
    files = store.query(
        "SELECT reference, publisher, dataset, sha256, retrieved_at FROM sources"
        " WHERE NOT fetched ORDER BY dataset, reference"
    )
    for name, publisher, dataset, sha256, date in files:
        yield f"{name}: {publisher}, {dataset}"
        yield f"    imported {date}, sha256 {sha256}"
    replies = store.query(
        "SELECT publisher, count(*), min(retrieved_at), max(retrieved_at) FROM sources"
        " WHERE fetched GROUP BY publisher"
    )
    for publisher, count, first, last in replies:
        yield f"API of {publisher}: {count:,} replies, fetched from {first} to {last}"
