"""What one learner handed in, as a list of files, and which of them are the learner's work."""

import io
import posixpath
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from agent.lab.grading import archives
from agent.lab.grading.archives import ARCHIVE, DAMAGE, MB, Stored
from agent.lab.grading.deerflow import came_with_the_clone
from agent.lab.grading.finding import UnreadableError
from govlab_common.errors import ConfigError, ParseError
from govlab_common.textfiles import decode_text

MAX_FILE_BYTES = 20 * MB
MAX_TRACE_BYTES = 128 * MB
CPU_SECONDS = 60

# Files in these folders may leak a secret, but their code stands in for no step of the lab.
ASIDE = re.compile(r"(^|/)(tests?|testes|benchmarks)/", re.IGNORECASE)


class Deadline:
    """Looked at between files and between traces, each of which has a limit of size."""

    def __init__(self) -> None:
        self._end = time.process_time() + CPU_SECONDS

    def check(self) -> None:
        if time.process_time() > self._end:
            raise UnreadableError("submission.too_slow", seconds=CPU_SECONDS)


@dataclass(frozen=True)
class File:
    stored: Stored
    deadline: Deadline
    is_deerflow_s: bool = False

    @property
    def path(self) -> str:
        return self.stored.path

    @property
    def size(self) -> int:
        return self.stored.size

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2].lower()

    @property
    def is_aside(self) -> bool:
        return bool(ASIDE.search(self.path))

    def read(self, size: int) -> bytes:
        self.deadline.check()
        try:
            with self.stored.open() as file:
                return file.read(min(size, self.size))
        except DAMAGE:
            raise ConfigError(f"{self.path} is damaged or cannot be opened.") from None

    def text(self, max_bytes: int = MAX_FILE_BYTES) -> str:
        """Raises ConfigError, with the cause."""
        if self.size > max_bytes:
            raise ParseError(f"{self.path} is over the limit of {max_bytes // MB} MB.", "", "limit")
        return decode_text(self.read(max_bytes), self.path)

    def text_if_any(self) -> str:
        try:
            return self.text()
        except ConfigError:
            return ""


@dataclass(frozen=True)
class Submission:
    files: list[File]  # those nearest the top come first
    deadline: Deadline

    def work(self, name: str, with_tests: bool = False) -> list[File]:
        """The learner's own files whose lower-case name fits a pattern."""
        fits = re.compile(name).fullmatch
        own = (file for file in self.files if not file.is_deerflow_s)
        return [file for file in own if fits(file.name) and (with_tests or not file.is_aside)]


@contextmanager
def open_submission(*paths: Path) -> Iterator[Submission]:
    """A course platform may give one learner several paths. Raises UnreadableError."""
    with ExitStack() as stack:
        deadline = Deadline()
        stored = _limited(file for path in paths for file in _files_at(path, len(paths) > 1))
        stored = _unwrapped(_limited(_with_archives_opened(stored, stack, deadline)))
        if not stored:
            raise UnreadableError("submission.empty", "fail")
        theirs = came_with_the_clone(stored)
        files = [File(one, deadline, one.path in theirs) for one in stored]
        files.sort(key=lambda file: (file.path.count("/"), file.path))
        yield Submission(files, deadline)


def _files_at(path: Path, is_one_of_several: bool) -> Iterator[Stored]:
    if path.is_dir():
        yield from archives.in_folder(path)
    elif not path.is_file():
        raise UnreadableError("submission.absent", "fail")
    elif is_one_of_several or ARCHIVE.search(path.name):
        yield archives.on_disk(path, path.name)
    else:
        yield archives.on_disk(path, f"{path.name}.zip")


def _with_archives_opened(
    files: Sequence[Stored], stack: ExitStack, deadline: Deadline, levels: int = 2
) -> Iterator[Stored]:
    """Beside code, an archive is a copy of it or a library, unless it holds only evidence."""
    has_code = any(file.path.endswith(".py") for file in files)
    packed = [file for file in files if ARCHIVE.search(file.path) and not ASIDE.search(file.path)]
    packed = packed[:50] if levels else []
    yield from (file for file in files if file not in packed)
    for archive in packed:
        deadline.check()
        try:
            inner = _unwrapped(_limited(_opened(archive, stack, is_on_disk=levels == 2)))
        except UnreadableError:
            if not has_code:
                raise
            yield archive
            continue
        if not (has_code and any(file.path.endswith(".py") for file in inner)):
            folder = f"{archive.path}/" if has_code or len(packed) > 1 else ""
            for file in _with_archives_opened(inner, stack, deadline, levels - 1):
                yield replace(file, path=folder + file.path)


def _opened(archive: Stored, stack: ExitStack, is_on_disk: bool) -> Iterator[Stored]:
    try:
        stream = stack.enter_context(archive.open())
        # Inside a zip, every step back would unpack it from the start.
        seekable = stream if is_on_disk else io.BytesIO(stream.read(archives.MAX_TOTAL_BYTES))
    except DAMAGE:
        raise UnreadableError("submission.not_zip") from None
    return archives.in_archive(archive.path, seekable)


def _limited(files: Iterable[Stored]) -> list[Stored]:
    kept: list[Stored] = []
    total = 0
    for file in files:
        kept.append(file)
        total += min(file.size, MAX_TRACE_BYTES)
        if len(kept) > archives.MAX_FILES or total > archives.MAX_TOTAL_BYTES:
            raise archives.too_large()
    return [file for file in kept if not re.search(r"(^|/)\.(_|DS_Store)", file.path)]


def _unwrapped(files: list[Stored]) -> list[Stored]:
    """Without the one folder that holds everything, as zips usually have."""
    shared = posixpath.commonpath([posixpath.dirname(file.path) for file in files] or [""])
    return [replace(file, path=file.path.removeprefix(f"{shared}/")) for file in files]
