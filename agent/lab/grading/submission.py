"""A folder or a zip as a list of files. Nothing is extracted, and no link is followed."""

import os
import posixpath
import re
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from agent.lab.grading.finding import UnreadableError
from agent.tools.sandbox import BULK_FOLDERS, walk
from govlab_common.environment import typed_text
from govlab_common.errors import ConfigError
from govlab_common.textfiles import decode_text

MB = 1024 * 1024
MAX_FILES = 10_000
MAX_FILE_BYTES = 20 * MB
MAX_TOTAL_BYTES = 200 * MB
MAX_ZIP_INDEX_BYTES = 16 * MB

_NOT_THE_WORK = BULK_FOLDERS | {"__MACOSX", "site-packages"}
# Files in these folders may leak a secret, but they do not stand in for a step of the lab.
_ASIDE = re.compile(r"(^|/)(tests?|testes|fixtures|benchmarks|examples|exemplos)/", re.IGNORECASE)
_SIGNS_OF_A_PROJECT = {"skills", "config", "pyproject.toml", "extensions_config.json", "mcp.yaml"}
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class File:
    path: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2].lower()

    @property
    def is_aside(self) -> bool:
        return bool(_ASIDE.search(self.path))

    def read(self, size: int) -> bytes:
        try:
            with self.open() as file:
                return file.read(min(size, self.size))
        except _DAMAGE:
            raise ConfigError(f"{self.path} is damaged or cannot be opened.") from None

    def text(self) -> str:
        """Raises ConfigError, with the cause."""
        if self.size > MAX_FILE_BYTES:
            raise ConfigError(f"{self.path} is over the limit of {MAX_FILE_BYTES // MB} MB.")
        return decode_text(self.read(MAX_FILE_BYTES), self.path)


@dataclass(frozen=True)
class Submission:
    files: list[File]  # those nearest the top come first

    def work(self, name: str) -> list[File]:
        """The files, outside tests and examples, whose lower-case name fits a pattern."""
        fits = re.compile(name).fullmatch
        return [file for file in self.files if fits(file.name) and not file.is_aside]


@contextmanager
def open_submission(path: Path) -> Iterator[Submission]:
    """Raises UnreadableError."""
    with ExitStack() as stack:
        if path.is_dir():
            files = _limited(_in_folder(path))
            zips = [file for file in files if file.name.endswith(".zip")]
            # Course platforms give each learner a folder, with the uploaded zip inside.
            if len(zips) == 1 and not any(file.name.endswith(".py") for file in files):
                files.remove(zips[0])
                files += _unwrapped(_limited(_in_zip(stack.enter_context(zips[0].open()))))
        elif path.is_file():
            files = _limited(_in_zip(stack.enter_context(path.open("rb"))))
        else:
            raise UnreadableError("submission.absent")
        if not files:
            raise UnreadableError("submission.empty")
        ordered = sorted(_unwrapped(files), key=lambda file: (file.path.count("/"), file.path))
        if _holds_several(ordered):
            raise UnreadableError("submission.several")
        yield Submission(ordered)


def submissions_in(path: Path) -> list[Path]:
    """The path itself, unless it is a class's folder: graded as one, it would mix their work."""
    if not path.is_dir() or _SIGNS_OF_A_PROJECT & _names_in(path):
        return [path]
    children = [
        child
        for child in sorted(path.iterdir())
        if not child.is_symlink() and not child.name.startswith((".", "__"))
        if child.is_dir() or child.suffix.lower() in (".zip", ".rar", ".7z", ".gz", ".tgz")
    ]
    return children if sum(map(_looks_handed_in, children)) > 1 else [path]


def _holds_several(files: list[File]) -> bool:
    """As a whole class in one zip does."""
    tops = {file.path.partition("/")[0] for file in files}
    with_a_skill = {file.path.partition("/")[0] for file in files if file.name == "skill.md"}
    has_code = any(file.name.endswith(".py") for file in files)
    zips = [file for file in files if file.name.endswith(".zip") and not has_code]
    return not tops & _SIGNS_OF_A_PROJECT and len(with_a_skill) + len(zips) > 1


def _looks_handed_in(path: Path, levels: int = 2) -> bool:
    if not path.is_dir() or path.is_symlink():
        return path.suffix.lower() == ".zip"
    names = _names_in(path)
    if "skills" in names:
        return True
    return levels > 1 and any(_looks_handed_in(path / name, levels - 1) for name in names)


def _names_in(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in folder.iterdir()}
    except OSError:
        return set()


def _in_folder(root: Path) -> Iterator[File]:
    for path in walk(root, ".", lambda folder: folder.rpartition("/")[2] not in _NOT_THE_WORK):
        yield File(typed_text(path), (root / path).lstat().st_size, partial(_open, root / path))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _in_zip(stream: IO[bytes]) -> Iterator[File]:
    try:
        if _index_size(stream) > MAX_ZIP_INDEX_BYTES:
            raise UnreadableError("submission.too_large", files=MAX_FILES, mb=MAX_TOTAL_BYTES // MB)
        archive = zipfile.ZipFile(stream)
    except _DAMAGE:
        raise UnreadableError("submission.not_zip") from None
    for entry in archive.infolist():
        parts = [part for part in re.split(r"[/\\]", entry.filename) if part not in ("", ".")]
        is_file = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG)
        if not is_file or entry.filename[-1:] in "/\\" or _NOT_THE_WORK.intersection(parts[:-1]):
            continue
        # Only deflate unpacks in bounded steps; the first flag means a password.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or (
            entry.flag_bits & 1
        ):
            raise UnreadableError("submission.not_zip")
        yield File("/".join(parts), entry.file_size, partial(archive.open, entry))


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


def _limited(files: Iterator[File]) -> list[File]:
    kept: list[File] = []
    total = 0
    for file in files:
        kept.append(file)
        total += min(file.size, MAX_FILE_BYTES)
        if len(kept) > MAX_FILES or total > MAX_TOTAL_BYTES:
            raise UnreadableError("submission.too_large", files=MAX_FILES, mb=MAX_TOTAL_BYTES // MB)
    return [file for file in kept if not file.name.startswith(("._", ".ds_store"))]


def _unwrapped(files: list[File]) -> list[File]:
    """Without the one folder that holds everything, as zips usually have."""
    shared = posixpath.commonpath([posixpath.dirname(file.path) for file in files] or [""])
    return [replace(file, path=file.path.removeprefix(f"{shared}/")) for file in files]
