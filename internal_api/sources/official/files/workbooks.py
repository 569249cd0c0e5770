"""Reads the sheets of an Excel or OpenDocument workbook as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable

MAX_BYTES = 64 * 1024 * 1024  # unpacked
MAX_CELLS = 5_000_000
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,9})"[^<>/]*>')


def is_workbook(members: Iterable[zipfile.ZipInfo]) -> bool:
    return any(member.filename in ("[Content_Types].xml", "content.xml") for member in members)


def read_workbook(content: bytes) -> tuple[list[list[list[str]]], str]:
    """The sheets, and when the workbook was last saved. A ValueError completes "The file …"."""
    from python_calamine import CalamineWorkbook

    _check_size(content)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheets = [book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names]
            saved = book.workbook_properties.modified
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in the library's Rust is no Exception
        raise ValueError(f"is truncated, damaged or locked with a password ({error})") from None
    text = [[[_text(cell) for cell in row] for row in sheet] for sheet in sheets]
    return text, saved.isoformat() if saved else ""


def _text(cell: object) -> str:
    # Excel keeps 15 digits, and what lies beyond them is the noise of binary fractions.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _check_size(content: bytes) -> None:
    too_large = ValueError(f"is over the limit of {MAX_BYTES >> 20} MB for an unpacked workbook")
    if len(content) > MAX_BYTES:
        raise too_large
    if not content.startswith(b"PK"):
        return
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if not is_workbook(members):
                raise ValueError("holds another zip")
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise too_large
            cells = sum(_area(archive.read(member)) for member in members)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"is truncated or damaged ({error})") from None
    if cells > MAX_CELLS:
        raise ValueError(f"spans {cells:,} cells, over the limit of {MAX_CELLS:,}")


def _area(sheet: bytes) -> int:
    """The library allocates the whole rectangle, so one far-off cell would take gigabytes."""
    rows, columns = 0, set()
    for cell in _FILLED_CELL.finditer(sheet):
        rows = max(rows, int(cell[2]))
        columns.add(cell[1])
    widths = (sum((c - 64) * 26**at for at, c in enumerate(name[::-1])) for name in columns)
    return rows * max(widths, default=0)
