"""The files of a folder or an archive. Nothing is extracted, and no link is followed."""

import gzip
import io
import os
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from agent.lab.grading.finding import UnreadableError
from agent.tools.sandbox import BULK_FOLDERS, walk
from govlab_common.environment import typed_text

MB = 1024 * 1024
MAX_FILES = 10_000
MAX_TOTAL_BYTES = 300 * MB
MAX_ZIP_INDEX_BYTES = 16 * MB

ARCHIVE = re.compile(r"\.(?:zip|tgz|tar|gz|xz|bz2|rar|7z)$", re.IGNORECASE)
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)

_NOT_THE_WORK = BULK_FOLDERS | {"__MACOSX", "site-packages", ".next", ".pnpm-store"}
_TAR = re.compile(r"\.(?:tgz|tar|tar\.gz)$", re.IGNORECASE)


@dataclass(frozen=True)
class Stored:
    path: str
    size: int
    open: Callable[[], IO[bytes]]


def too_large() -> UnreadableError:
    return UnreadableError("submission.too_large", files=MAX_FILES, mb=MAX_TOTAL_BYTES // MB)


def on_disk(path: Path, name: str) -> Stored:
    return Stored(typed_text(name), path.stat().st_size, lambda: path.open("rb"))


def in_folder(root: Path) -> Iterator[Stored]:
    for path in walk(root, ".", lambda folder: folder.rpartition("/")[2] not in _NOT_THE_WORK):
        yield on_disk(root / path, path)


def in_archive(name: str, stream: IO[bytes]) -> Iterator[Stored]:
    """Raises UnreadableError."""
    try:
        if _TAR.search(name):
            yield from _in_tar(_unzipped(stream) if name[-1] in "zZ" else stream)
        elif name.lower().endswith(".gz"):
            content = _unzipped(stream).getvalue()
            yield Stored(name[:-3].rpartition("/")[2], len(content), partial(io.BytesIO, content))
        else:
            yield from _in_zip(stream)
    except (*DAMAGE, tarfile.TarError):
        raise UnreadableError("submission.not_zip") from None


def _unzipped(stream: IO[bytes]) -> io.BytesIO:
    content = gzip.GzipFile(fileobj=stream).read(MAX_TOTAL_BYTES + 1)
    if len(content) > MAX_TOTAL_BYTES:
        raise too_large()
    return io.BytesIO(content)


def _in_tar(stream: IO[bytes]) -> Iterator[Stored]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for entry in archive:
            if entry.isfile() and not entry.issparse() and (path := _of_the_work(entry.name)):
                yield Stored(path, entry.size, partial(_slice, stream, entry))


def _slice(stream: IO[bytes], entry: tarfile.TarInfo) -> IO[bytes]:
    stream.seek(entry.offset_data)
    return io.BytesIO(stream.read(entry.size))


def _in_zip(stream: IO[bytes]) -> Iterator[Stored]:
    if _index_size(stream) > MAX_ZIP_INDEX_BYTES:
        raise too_large()
    archive = zipfile.ZipFile(stream)
    for entry in archive.infolist():
        is_file = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG)
        if not is_file or not (path := _of_the_work(entry.filename)):
            continue
        # Only deflate unpacks in bounded steps; the first flag means a password.
        is_usual = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if not is_usual or entry.flag_bits & 1:
            raise UnreadableError("submission.not_zip")
        yield Stored(path, entry.file_size, partial(archive.open, entry))


def _of_the_work(name: str) -> str | None:
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    is_left_out = name[-1:] in "/\\" or _NOT_THE_WORK.intersection(parts[:-1])
    return None if is_left_out else "/".join(parts)


def _index_size(stream: IO[bytes]) -> int:
    """`zipfile` would load a zip's whole index before its entries could be counted."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - 66_000))
    tail = stream.read()
    sizes = [
        struct.unpack(layout, record[1])[0]
        for pattern, layout in ((rb"PK\x05\x06.{8}(.{4})", "<I"), (rb"PK\x06\x06.{36}(.{8})", "<Q"))
        for record in list(re.finditer(pattern, tail, re.DOTALL))[-1:]
    ]
    return max((size for size in sizes if size != 0xFFFFFFFF), default=0)
