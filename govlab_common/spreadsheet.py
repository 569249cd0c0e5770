"""CSV that opens correctly in a Brazilian Excel, and in which text stays text."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import IO

Cell = str | int | float | Decimal | None

# Excel runs the first kind as a formula, and turns the second ("10.301", "1-2") into a number.
_NOT_TAKEN_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]|\s*\d[\d\s.,:/%eE+-]*\Z")


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """UTF-8 with a BOM, semicolons and decimal commas. Pass numbers as numbers."""
    text = io.StringIO()
    _write(text, header, rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> int:
    """The same as a file, for any number of rows, which it returns. A failure leaves no part."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        return _write_file(path, header, rows)
    target = path.resolve()
    draft = target.parent.resolve(strict=True) / f"{target.name}.{os.getpid()}.part"
    try:
        count = _write_file(draft, header, rows)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return count


def _write_file(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> int:
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        return _write(file, header, rows)


def _write(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> int:
    writer = csv.writer(file, delimiter=";")
    writer.writerow(map(_written, header))
    count = 0
    for row in rows:
        writer.writerow(map(_written, row))
        count += 1
    return count


def _written(cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, str):
        return f"'{cell}" if _NOT_TAKEN_AS_TEXT.match(cell) else cell
    if isinstance(cell, int):
        return str(cell)
    return format(Decimal(str(cell)), "f").replace(".", ",")
