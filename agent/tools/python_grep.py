"""Stands in for ripgrep where there is none, and prints what it would print.

It runs as a process of its own, so that a deadline can end it. Its patterns go through
pydantic's engine, which is the Rust library that ripgrep uses: the same syntax, in linear time.
"""

import json
import os
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic_core import SchemaError, SchemaValidator, core_schema

from agent.tools.globs import Glob
from agent.tools.sandbox import open_text, walk
from govlab_common.textfiles import decode_line

Matcher = Callable[[str], bool]


@dataclass(frozen=True)
class Search:
    root: str
    start: str
    pattern: str
    globs: list[str]
    exclude: bool  # the globs name what to leave out
    count: bool
    per_file: int | None
    line_bytes: int


def _files(search: Search) -> Iterator[str]:
    root, globs = Path(search.root), [Glob(glob) for glob in search.globs]

    def named(path: str) -> bool:
        return any(glob.matches(path) for glob in globs)

    if (root / search.start).is_file():
        yield search.start
    for path in walk(root, search.start, lambda folder: not (search.exclude and named(folder))):
        if not globs or named(path) != search.exclude:
            yield path


def _matching_lines(path: Path, matches: Matcher) -> Iterator[tuple[int, int, bytes]]:
    """Each one's number, offset and bytes."""
    with open_text(path) as file:
        head = file.read(1 << 16)
        if b"\0" in head:
            return
        file.seek(-len(head), os.SEEK_CUR)
        offset = 0
        for number, line in enumerate(file, 1):
            if matches(decode_line(line.removesuffix(b"\n").removesuffix(b"\r"))):
                yield number, offset, line
            offset += len(line)


def _column(line: bytes, matches: Matcher) -> int:
    """The engine says only whether text matches, so close in on the match from both sides."""

    def within(start: int, end: int) -> bool:
        return matches(decode_line(line[start:end]) if windows else _text(line[start:end]))

    windows = _text(line) != decode_line(line)
    end = bisect_left(range(len(line)), True, key=lambda end: within(0, end))
    return max(1, bisect_left(range(end), True, key=lambda start: not within(start, end)))


def _text(part: bytes) -> str:
    return part.decode(errors="ignore")


def _report(search: Search, path: str, matches: Matcher) -> Iterator[bytes]:
    found = islice(_matching_lines(Path(search.root, path), matches), search.per_file)
    if search.count:
        if count := sum(1 for _ in found):
            yield b"%d" % count
        return
    for number, offset, line in found:
        if len(line) > search.line_bytes:
            yield b"%d:%d:%d:[Omitted long line]" % (number, _column(line, matches), offset)
        else:
            yield b"%d:1:%d:%s" % (number, offset, line.removesuffix(b"\n"))


def main(search: Search) -> None:
    try:
        matches = SchemaValidator(core_schema.str_schema(pattern=search.pattern)).isinstance_python
    except SchemaError as error:
        sys.exit(str(error).rpartition("SchemaError: ")[2])
    for path in _files(search):
        try:
            for line in _report(search, path, matches):
                sys.stdout.buffer.write(b"./%s\0%s\n" % (os.fsencode(path), line))
        except BrokenPipeError:
            return
        except OSError:
            continue
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(Search(**json.loads(sys.argv[1])))
