"""The frame of every SIDRA export: a title, the figures, and a source line before the notes."""

import re
from collections.abc import Iterator

from internal_api.sources import cells
from internal_api.sources.official.files.tables import Cells, Table

_TITLE = re.compile(r"tabela ([0-9]+)\b")


def table_number(table: Table) -> int | None:
    titles = (_TITLE.match(_start(row)) for row in table.head)
    return next((int(title[1]) for title in titles if title), None)


def blocks(rows: list[Cells]) -> Iterator[list[tuple[int, Cells]]]:
    """The numbered rows of each variable's table, without the notes and the legend."""
    block: list[tuple[int, Cells]] | None = []
    for number, row in enumerate(rows, 1):
        start = _start(row)
        if _TITLE.match(start):
            if block and any(_TITLE.match(_start(earlier)) for _, earlier in block[:1]):
                yield block
            block = [(number, row)]
        elif block is not None and start.startswith("fonte ibge"):
            yield block
            block = None
        elif block is not None and start:
            block.append((number, row))
    if block:
        yield block


def fill_across(grid: list[Cells]) -> list[list[str]]:
    """The headings over each column, top down."""
    columns: list[list[str]] = [[] for _ in range(max(map(len, grid), default=0))]
    for row in grid:
        heading = ""
        for at, column in enumerate(columns):
            heading = row[at] if at < len(row) and row[at] else heading
            column.append(heading)
    return columns


def check_ending(table: Table, rows: list[Cells], stops_partway: bool = False) -> None:
    """Every table of IBGE's ends in its source, but people remove that line."""
    marks = [s for s in map(_start, rows) if s.startswith("fonte ibge") or _TITLE.match(s)]
    if not table.text or (marks and marks[-1].startswith("fonte")):
        return
    if stops_partway or not table.ends_whole():
        raise table.refuse(
            "it looks truncated: it stops short, with no 'Fonte: IBGE' after its figures",
            "Download it again. If you removed the notes yourself, put that line back.",
        )
    table.warnings.append("no 'Fonte: IBGE' line ends it: if it was cut, later rows are missing")


def _start(row: Cells) -> str:
    first = next((cell for cell in row if cell.strip()), "")
    return first if first.isdecimal() else cells.label(first[:40]) or first
