"""CSV that opens correctly in a Brazilian Excel, and in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

Cell = str | int | float | Decimal | None

# Excel runs the first kind as a formula, and turns the second ("10.301", "1-2") into a number.
_NOT_TAKEN_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]|\s*\d[\d\s.,:/%eE+-]*\Z")


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """UTF-8 with a BOM, semicolons and decimal commas. Pass numbers as numbers."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";")
    writer.writerows([_written(cell) for cell in row] for row in [header, *rows])
    return text.getvalue().encode("utf-8-sig", "replace")


def _written(cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, str):
        return f"'{cell}" if _NOT_TAKEN_AS_TEXT.match(cell) else cell
    return format(Decimal(str(cell)), "f").replace(".", ",")
