"""What glob and read_file do, and how any file tool's reply is capped."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from agent.tools.globs import Glob, alternatives
from agent.tools.sandbox import Sandbox, decode_part, open_text, walk
from agent.tracing.redact_tables import hide_columns, names_a_secret
from govlab_common.cli import printable
from govlab_common.environment import typed_text
from govlab_common.known_secrets import MASK
from govlab_common.textfiles import decode

SECONDS = 10.0
MAX_RESULTS = 100
MAX_READ_LINES = 400
MAX_LINE_BYTES = 2000
MAX_REPLY_CHARS = 20_000


def first_lines(lines: Iterable[str], limit: int) -> tuple[list[str], bool]:
    """The lines that fit in a reply, and whether any was left out."""
    kept: list[str] = []
    size = 0
    for line in lines:
        size += len(line) + 1
        if len(kept) == limit or size > MAX_REPLY_CHARS:
            return kept, True
        kept.append(printable(line))
    return kept, False


def search_reply(lines: Iterable[str], *, late_after: float | None, more: bool = False) -> str:
    kept, cut = first_lines(lines, MAX_RESULTS)
    if late_after is not None:
        kept.append(f"[truncated: stopped after {late_after:g} s. Narrow the search.]")
    elif cut or more:
        kept.append(f"[truncated: only the first {len(kept)} results. Narrow the search.]")
    return "\n".join(kept) or "No matches."


def shown(path: str) -> str:
    """A path on one line, with its accents in any locale."""
    return typed_text(path).replace("\n", "\\n")


def row_hider(path: Path) -> Callable[[str], str]:
    """A table's row may be shown without its header, by which redaction knows a secret column."""
    header = ""
    if path.suffix.lower() in (".csv", ".tsv"):
        with open_text(path) as file:
            header = decode(file.readline(1 << 16)).rstrip("\r\n")
    if not any(map(names_a_secret, re.findall(r"\w+(?:[ .-]\w+)*", header))):
        return lambda row: row

    def hidden(row: str) -> str:
        if row.startswith("…"):  # from the middle of a long row, where no column can be told
            return MASK
        return row if row == header else hide_columns(f"{header}\n{row}").partition("\n")[2]

    return hidden


def find_files(sandbox: Sandbox, pattern: str, seconds: float = SECONDS) -> str:
    if not pattern.strip():
        raise ValueError('The pattern is empty. Try "**/*.md".')
    deadline = time.monotonic() + seconds
    modified: dict[str, float] = {}
    for alternative in alternatives(pattern, sandbox.root):
        for path in _matching(sandbox, alternative, deadline):
            try:
                modified[path] = (sandbox.root / path).stat().st_mtime
            except OSError:
                continue  # deleted meanwhile
    late = time.monotonic() > deadline
    newest = sorted(modified, key=lambda path: (-modified[path], path))
    visible = (shown(path) for path in newest if not sandbox.hides(path))
    return search_reply(visible, late_after=seconds if late else None)


def _matching(sandbox: Sandbox, pattern: str, deadline: float) -> Iterator[str]:
    folder = pattern[: re.split(r"[*?[]", pattern)[0].rfind("/") + 1]
    rest = pattern[len(folder) :] or "**"
    if ".." in rest.split("/"):
        raise ValueError(f"{pattern!r} may lead outside the workspace. Write it without '..'.")
    start, glob = sandbox.locate(folder), Glob([rest])
    skip = 0 if start == "." else len(start) + 1
    any_depth = "**" in rest or rest.endswith("/")

    def enter(path: str) -> bool:
        in_reach = any_depth or path[skip:].count("/") < rest.count("/")
        return in_reach and time.monotonic() <= deadline

    for path in walk(sandbox.root, start, enter):
        if time.monotonic() > deadline:
            return
        if glob.matches(path[skip:]):
            yield path


def read_lines(sandbox: Sandbox, path: str, start: int = 1, end: int | None = None) -> str:
    if end is not None and end < start:
        raise ValueError("end_line comes before start_line.")
    real = sandbox.root / sandbox.existing(path)
    if real.is_dir():
        raise ValueError(f"{path!r} is a folder. List it with glob.")
    with open_text(real) as file:
        lines, cut = first_lines(_numbered(file, start, end, row_hider(real)), MAX_READ_LINES)
    if cut:
        lines.append(f"[truncated: go on with start_line={start + len(lines)}.]")
    return "\n".join(lines) or "The file is empty."


def _numbered(
    file: BinaryIO, start: int, end: int | None, hide: Callable[[str], str]
) -> Iterator[str]:
    deadline = time.monotonic() + SECONDS

    def read(size: int) -> bytes:
        if time.monotonic() > deadline:
            raise ValueError(f"The file is too large to reach that line in {SECONDS:g} s.")
        return file.readline(size)

    number = 0
    while number != end and (line := read(MAX_LINE_BYTES)):
        number += 1
        tail, left_out = line, 0
        while not tail.endswith(b"\n") and (tail := read(1 << 20)):
            left_out += len(tail.rstrip(b"\r\n"))
        if number < start:
            continue
        if left_out:
            yield f"{number}:{hide(decode_part(line))}… [truncated: {left_out} more bytes]"
        else:
            yield f"{number}:" + hide(decode(line.rstrip(b"\r\n")))
    if 0 < number < start:
        raise ValueError(f"The file has only {number} lines.")
