"""Stands in for ripgrep where there is none, and prints what it would print.

It runs as a process of its own, so that a deadline can end it. Its patterns go through pydantic's
engine, the Rust library that ripgrep uses: linear time and, unlike RE2, accents count as letters.
"""

import json
import os
import sys
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from pydantic_core import SchemaError, SchemaValidator, core_schema

from agent.tools.globs import Glob
from agent.tools.sandbox import is_text, open_text, walk
from govlab_common.textfiles import decode

WINDOW = 300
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

    def covers(self, path: str) -> bool:
        return not self.globs or path == self.start or self._glob.matches(path) != self.exclude

    @cached_property
    def _glob(self) -> Glob:
        return Glob(self.globs)


def _lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        while block := file.readlines(1 << 16):
            text = unicodedata.normalize("NFC", decode(b"".join(block)))
            yield from text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def _around_match(line: str, matches: Matcher) -> str:
    """The engine says only whether text matches, so close in on the match from both sides."""
    if len(line) <= WINDOW:
        return line
    end = bisect_left(range(len(line)), True, key=lambda end: matches(line[:end]))
    start = bisect_left(range(end), True, key=lambda start: not matches(line[start:end]))
    start = max(0, start - WINDOW // 3)
    before, after = "…" if start else "", "…" if start + WINDOW < len(line) else ""
    return before + line[start : start + WINDOW] + after


def _report(search: Search, path: Path, matches: Matcher) -> Iterator[str]:
    numbered = ((number, line) for number, line in enumerate(_lines(path), 1) if matches(line))
    found = islice(numbered, search.per_file)
    if not search.count:
        yield from (f"{number}:1:0:{_around_match(line, matches)}" for number, line in found)
    elif count := sum(1 for _ in found):
        yield str(count)


def main(search: Search) -> None:
    try:
        matches = SchemaValidator(core_schema.str_schema(pattern=search.pattern)).isinstance_python
    except SchemaError as error:
        sys.exit(str(error).rpartition("SchemaError: ")[2])
    root = Path(search.root)
    paths = [search.start] if (root / search.start).is_file() else walk(root, search.start)
    for path in filter(search.covers, paths):
        try:
            for line in _report(search, root / path, matches) if is_text(root / path) else ():
                sys.stdout.buffer.write(b"./%s\0%s\n" % (os.fsencode(path), line.encode()))
        except BrokenPipeError:
            return
        except OSError:
            continue
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(Search(**json.loads(sys.argv[1])))
