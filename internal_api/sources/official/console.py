"""What `govlab-api import`, `status` and `export` print."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from govlab_common.cli import printable
from govlab_common.environment import typed_text
from govlab_common.errors import ConfigError, GovlabError
from internal_api.domain.places import find_uf
from internal_api.sources.official import export
from internal_api.sources.official.database import store_path
from internal_api.sources.official.editions import Outcome
from internal_api.sources.official.files.tables import MAX_ROWS, FileRefused
from internal_api.sources.official.importer import import_files

QUIET_SECONDS = 0.5
_SHOWN = 10  # lines of changes, and of warnings, for each file


def run_import(paths: list[Path], force: bool) -> None:
    try:
        with closing(_ProgressLine()) as progress:
            outcomes = import_files(store_path(), paths, force, progress.show)
    except FileRefused as refusal:
        raise FileRefused(refusal.cause, f"{refusal.remedy}\nNothing was imported.") from None
    for outcome in outcomes:
        for line in _summary(outcome):
            print(printable(typed_text(line)))
    if not any(outcome.counts["new"] or outcome.counts["changed"] for outcome in outcomes):
        print("No figure changed.")
    if os.environ.get("GOVLAB_DATA", "demo").lower() in ("", "demo"):
        print("Questions get the demo's figures until you set GOVLAB_DATA=local, here or in .env.")


def show_status() -> None:
    from internal_api.sources.official.status import describe_store

    for line in describe_store(store_path()):
        print(printable(line))


def run_export(output: Path, table: export.Table, years: list[int], state: str) -> None:
    if output.suffix.lower() in (".xlsx", ".xls", ".ods"):
        remedy = "Give -o a name that ends in .csv. Excel opens it as it is."
        raise ConfigError(f"Cannot write {output}: an export is a CSV, not a workbook.", remedy)
    uf = find_uf(state) or ""
    if state and not uf:
        raise GovlabError(f"{state!r} is not a Brazilian state.", "Give its two letters.")
    count = export.export(store_path(), output, table, years, uf)
    print(printable(typed_text(f"{output}: {count:,} rows of {table}.")), file=sys.stderr)
    if count >= MAX_ROWS:
        print("That is more than a spreadsheet opens: narrow it with --year.", file=sys.stderr)


def _summary(outcome: Outcome) -> Iterator[str]:
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(outcome.counts.items()))
    total = outcome.counts.total()
    yield f"{outcome.document.name}: {outcome.subject}, {total:,} {outcome.unit} ({counts})"
    for kind, lines in (("changed", outcome.changes), ("warning", outcome.warnings)):
        yield from (f"  {kind}: {line}" for line in lines[:_SHOWN])
        if len(lines) > _SHOWN:
            yield f"  {kind}: and {len(lines) - _SHOWN:,} more"
    if outcome.newer:
        yield (
            f"  outdated: a newer edition was kept, {', '.join(sorted(outcome.newer)[:3])}. "
            "To prefer this file, import it alone with --force."
        )


class _ProgressLine:
    """Silent at first. A terminal gets one line, and a log a line a second."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + QUIET_SECONDS

    def show(self, name: str, fraction: float) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + (0.1 if self._terminal else 1)
            line = printable(f"importing {Path(name).name[-50:]}: {fraction:.0%}")
            sys.stderr.write(f"\r{line}\x1b[K" if self._terminal else f"{line}\n")
            sys.stderr.flush()

    def close(self) -> None:
        if self._terminal:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
