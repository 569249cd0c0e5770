"""Turns a file into tables of text, whether it is a zip, a workbook or a CSV in any dialect."""

import csv
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

from govlab_common.errors import GovlabError
from govlab_common.textfiles import encoding_of
from internal_api.sources.official.files import workbooks

MB = 1024 * 1024
MAX_BYTES = 1024 * MB  # of a file, and of all that a zip holds
MAX_MEMBERS = 50
MAX_UNPACKING = 100  # times its own size, past a megabyte. A FINBRA export takes about 15.
HEAD_BYTES = 120 * 1024  # holds the whole IPCA as JSON, and is under csv's limit for a cell
HEAD_ROWS = 100
MAX_LINES = 5_000_000  # three times a nationwide year
MAX_ROWS = 1_048_576  # of a small file, as of a sheet
AGAIN = "Download it again, and import it as it comes."
_UNPACK = "Unpack it, and import the files that you need."
# Excel's CSV for Windows, DOS and Mac, each with its bytes for the accents of Portuguese.
_CODE_PAGES = {page: "áãçéíóõÁÃÇÉÍÓÕ".encode(page) for page in ("cp1252", "cp850", "mac_roman")}

Cells = list[str]
Progress = Callable[[float], None]  # is told the fraction done
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class FileRefused(GovlabError):
    """A file that cannot be imported."""


@dataclass
class Table:
    name: str  # for messages
    edition: str  # the date that the file states for itself, or ""
    size: int
    rows: Callable[[Progress], Iterator[Cells]]  # reads from the start
    text: str = ""  # the start of a text file; a sheet has none
    ends_whole: Callable[[], bool] = lambda: True  # a cut workbook does not open at all
    cells_held: int = 0  # in memory, as a sheet's are
    head: list[Cells] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        size = 0
        for row in islice(self.rows(ignore_progress), HEAD_ROWS):
            size += len(row) + sum(map(len, row))
            if size > MB:
                break
            self.head.append(row)

    def refuse(self, cause: object, remedy: str = AGAIN, row: int | None = None) -> FileRefused:
        where = f", {'line' if self.text else 'row'} {row}" if row else ""
        return FileRefused(f"{self.name}{where}: {cause}.", remedy)

    def all_rows(self) -> list[Cells]:
        """For the small files. Cells are stripped, and empty rows stay, to keep the numbering."""
        remedy = "Export fewer periods at a time."
        if self.size > workbooks.MAX_BYTES:
            limit = f"it is over the limit of {workbooks.MAX_BYTES // MB} MB for its kind"
            raise self.refuse(limit, remedy)
        rows: list[Cells] = []
        width = 0
        for number, row in enumerate(self.rows(ignore_progress), 1):
            width = max(width, len(row))
            if number > MAX_ROWS or number * width > workbooks.MAX_CELLS:
                limit = (
                    f"it is over the limit of {MAX_ROWS:,} rows or {workbooks.MAX_CELLS:,} cells"
                )
                raise self.refuse(limit, remedy)
            rows.append([cell.strip() for cell in row])
        return rows


def ignore_progress(fraction: float) -> None:
    pass


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def open_tables(path: Path) -> Iterable[list[Table]]:
    """The tables of each document in a file: a zip may hold several, and a workbook has sheets."""
    size = path.stat().st_size
    if path.is_dir():
        raise FileRefused(f"{path} is a folder.", f"Name its files, or all of them: {path / '*'}")
    if not path.is_file():
        raise FileRefused(f"{path} is not a regular file.", "Name the files to import.")
    _check_size(str(path), size)
    with path.open("rb") as file:
        zipped = file.read(2) == b"PK"
    if zipped:
        with _unzipping(str(path)), zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        if not workbooks.is_workbook(members):
            return _members(path, members)
    return [_tables(str(path), lambda: path.open("rb"), size, "")]


def _members(path: Path, members: list[zipfile.ZipInfo]) -> Iterator[list[Table]]:
    # zipfile reads no more than the declared size, so a false one cannot get past the limit.
    unpacked = sum(member.file_size for member in members)
    _check_size(f"{path}, unpacked,", unpacked)
    if unpacked > max(MB, MAX_UNPACKING * path.stat().st_size):
        cause = f"{path} unpacks to {unpacked // MB:,} MB, over the limit of {MAX_UNPACKING}"
        raise FileRefused(f"{cause} times its size.", "No official file does: check it.")
    files = [
        member
        for member in members
        if not member.is_dir() and not re.search(r"(^|/)(__MACOSX|\.)", member.filename)
    ]
    if not 0 < len(files) <= MAX_MEMBERS:
        cause = f"{path} holds {len(files):,} files, and a zip may hold from 1 to {MAX_MEMBERS}."
        raise FileRefused(cause, _UNPACK)
    cells = 0
    for member in files:
        tables = _tables(
            f"{path} ({member.filename})" if len(files) > 1 else str(path),
            partial(_open_member, path, member),
            member.file_size,
            _edition("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*member.date_time)),
        )
        cells += sum(table.cells_held for table in tables)
        if cells > workbooks.MAX_CELLS:
            cause = f"The workbooks in {path} are over the limit of {workbooks.MAX_CELLS:,} cells."
            raise FileRefused(cause, _UNPACK)
        yield tables


@contextmanager
def _open_member(path: Path, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & 1:
        raise FileRefused(f"{path} needs a password.", _UNPACK)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        cause = f"{path} uses an unusual kind of compression."
        raise FileRefused(cause, _UNPACK)
    with _unzipping(str(path)), zipfile.ZipFile(path) as archive, archive.open(member) as file:
        yield file


@contextmanager
def _unzipping(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise FileRefused(f"{name} is truncated or damaged ({error}).", AGAIN) from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        cause = f"{name} has {size // MB:,} MB, over the limit of {MAX_BYTES // MB:,} MB."
        raise FileRefused(cause, "A nationwide year takes a quarter of that. Check the file.")


def _edition(stated: str) -> str:
    """Some programs date everything 1980, and some clocks are wrong."""
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    return f"{stated[:19]}Z" if "2000" < stated < tomorrow.isoformat() else ""


def _tables(name: str, opener: Opener, size: int, edition: str) -> list[Table]:
    with opener() as file:
        start = file.read(HEAD_BYTES)
        if start.startswith(workbooks.SIGNATURES):
            try:
                sheets, saved = workbooks.read_workbook(start + file.read(workbooks.MAX_BYTES))
            except ValueError as error:
                raise FileRefused(f"{name} {error}.", AGAIN) from None
            edition = _edition(saved) or edition
            return [_sheet(name, edition, size, rows) for rows in sheets]
    while size > HEAD_BYTES and not start[-1:].isascii():
        start = start[:-2]  # ends on a whole character, in UTF-16 too
    # The library is offered one code page: among three, it misreads titles in capitals.
    code_page = max(_CODE_PAGES, key=lambda page: sum(map(start.count, _CODE_PAGES[page])))
    encoding = encoding_of(start, [code_page]) or "utf_8"
    text = start.decode(encoding, "replace").lstrip("\ufeff")
    if not text.strip():
        raise FileRefused(f"{name} is empty.", AGAIN)
    if "\0" in text or text.startswith("%PDF"):
        remedy = "If it is compressed in another way, unpack it. Otherwise download it again."
        raise FileRefused(f"{name} is not a CSV, JSON, Excel or zip file.", remedy)
    if re.search("Ã[§£©³\xad]|ï¿½|\ufffd[a-z\ufffd]", text[:-4]):
        raise FileRefused(f"{name} has garbled accents: it was saved in a wrong encoding.", AGAIN)
    rows = partial(_text_rows, name, opener, size, encoding, _separator(text))
    return [Table(name, edition, size, rows, text, partial(_ends_whole, opener, size))]


def _ends_whole(opener: Opener, size: int) -> bool:
    """Whether a line break or a quote follows the last value, which so has all its digits."""
    with opener() as file:
        file.seek(max(0, size - 16))
        return file.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r", b'"'))


def _sheet(name: str, edition: str, size: int, rows: list[Cells]) -> Table:
    return Table(name, edition, size, lambda progress: iter(rows), cells_held=sum(map(len, rows)))


def _separator(text: str) -> str:
    """A comma comes last, since decimal commas split as many rows as the true separator does."""

    def rows_split(separator: str) -> int:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        return sum(len(row) > 1 for row in islice(rows, HEAD_ROWS))

    commas = rows_split(",")
    best = max(";\t|", key=rows_split)
    return best if rows_split(best) * 3 > commas else ","


def _text_rows(
    name: str, opener: Opener, size: int, encoding: str, separator: str, progress: Progress
) -> Iterator[Cells]:
    def chunks(file: IO[bytes]) -> Iterator[list[str]]:
        text = io.TextIOWrapper(file, encoding=encoding)
        while chunk := text.read(MB // 4):
            rest = text.readline(4 * MB)
            if len(rest) == 4 * MB:
                raise csv.Error("a line is over the limit of 4 MB")
            if reader.line_num > MAX_LINES:
                raise csv.Error(f"the file is over the limit of {MAX_LINES:,} lines")
            progress(file.tell() / size)
            yield (chunk + rest).lstrip("\ufeff").removesuffix("\x1a").splitlines(keepends=True)

    with opener() as file:
        lines = chain.from_iterable(chunks(file))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            yield from reader
        except csv.Error as error:
            raise FileRefused(f"{name}, line {reader.line_num}: {error}.", AGAIN) from None
        except UnicodeError:
            cause = f"{name} is truncated, or mixes {encoding} with another encoding."
            raise FileRefused(cause, AGAIN) from None
