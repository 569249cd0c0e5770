"""Reads the sheets of an Excel or OpenDocument workbook as text.

A few hundred bytes can describe gigabytes of cells, which the library allocates whole and cannot
refuse. So it reads in a process of its own, which runs this file and is ended at the limits.
"""

import io
import json
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

MAX_BYTES = 64 * 1024 * 1024  # unpacked, and of all the cells' text
MAX_CELLS = 5_000_000
MAX_MEMORY = 600 * 1024 * 1024
MAX_SECONDS = 120
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOO_LARGE = f"is over the limit of {MAX_BYTES >> 20} MB for an unpacked workbook"
_TOO_HUNGRY = f"takes more than the limit of {MAX_MEMORY >> 20} MB of memory to read"

Workbook = tuple[list[list[list[str]]], str]  # the sheets, and when it was last saved


def is_workbook(members: Iterable[zipfile.ZipInfo]) -> bool:
    return any(member.filename in ("[Content_Types].xml", "content.xml") for member in members)


def read_workbook(content: bytes) -> Workbook:
    """A ValueError completes "The file …"."""
    _check_size(content)
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as found:
        given.write(content)
        given.seek(0)
        _run_reader(given, found)
        found.seek(0)
        reply = json.load(found)
    if "refusal" in reply:
        raise ValueError(reply["refusal"])
    return reply["sheets"], reply["saved"]


def _check_size(content: bytes) -> None:
    if len(content) > MAX_BYTES:
        raise ValueError(_TOO_LARGE)
    if not content.startswith(b"PK"):
        return
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if not is_workbook(members):
                raise ValueError("holds another zip")
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise ValueError(_TOO_LARGE)
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"is truncated or damaged ({error})") from None


def _run_reader(given: IO[bytes], found: IO[bytes]) -> None:
    import psutil

    deadline = time.monotonic() + MAX_SECONDS
    command = [sys.executable, "-P", __file__]
    with psutil.Popen(command, stdin=given, stdout=found, stderr=subprocess.DEVNULL) as reader:
        try:
            while reader.poll() is None:
                with suppress(psutil.Error):
                    # On Windows, an environment's Python starts the real one as its child.
                    family = [reader, *reader.children()] if sys.platform == "win32" else [reader]
                    if sum(each.memory_info().rss for each in family) > MAX_MEMORY:
                        raise ValueError(_TOO_HUNGRY)
                if time.monotonic() > deadline:
                    raise ValueError(f"takes more than the limit of {MAX_SECONDS} s to read")
                time.sleep(0.01)
        finally:
            with suppress(psutil.Error):
                reader.kill()
    if reader.returncode:  # the library aborts when it is denied memory
        raise ValueError(f"{_TOO_HUNGRY}, or is damaged")


def _read(content: bytes) -> Workbook:
    from python_calamine import CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
            saved = book.workbook_properties.modified
    except BaseException as error:  # a panic in the library's Rust is no Exception
        faults = "truncated, damaged or locked with a password"
        raise ValueError(
            f"is {faults}, or over the limit of {MAX_CELLS:,} cells ({error})"
        ) from None
    cells = sum((sheet.end[0] + 1) * (sheet.end[1] + 1) for sheet in sheets if sheet.end)
    if cells > MAX_CELLS:
        raise ValueError(f"spans {cells:,} cells, over the limit of {MAX_CELLS:,}")
    text = [[list(map(_text, row)) for row in sheet.to_python(False)] for sheet in sheets]
    if sum(sum(map(len, row)) for sheet in text for row in sheet) > MAX_BYTES:
        raise ValueError(_TOO_LARGE)
    return text, saved.isoformat() if saved else ""


def _text(cell: object) -> str:
    # Excel keeps 15 digits, and what lies beyond them is the noise of binary fractions.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _reply(content: bytes) -> dict[str, object]:
    try:
        sheets, saved = _read(content)
    except ValueError as refusal:
        return {"refusal": str(refusal)}
    return {"sheets": sheets, "saved": saved}


if __name__ == "__main__":
    print(json.dumps(_reply(sys.stdin.buffer.read())))
