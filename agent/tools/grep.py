"""Runs ripgrep, or `python_grep` where there is none, and caps what it finds."""

import asyncio
import contextlib
import json
import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from agent.tools.files import MAX_RESULTS, SECONDS, row_hider, search_reply, shown
from agent.tools.globs import alternatives
from agent.tools.python_grep import WINDOW, Search
from agent.tools.sandbox import BULK_FOLDERS, Sandbox, composed, decode_part, open_text
from govlab_common.environment import program_in
from govlab_common.textfiles import decode

MAX_PATTERN_CHARS = 2000
MAX_UNSORTED_LINES = 5000

Found = tuple[str, bytes]  # a path, and what was printed after it

_ESCAPE_CLASS_OR_ACCENT = re.compile(r"\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*\]|([\xa0-\xff])")


def find_ripgrep() -> str | None:
    """Beside the interpreter, where `make` puts it, or else on PATH."""
    return program_in([Path(sys.executable).parent, *map(Path, os.get_exec_path())], "rg")


async def grep(
    sandbox: Sandbox,
    pattern: str,
    path: str = ".",
    glob: str | None = None,
    output_mode: str = "content",
    *,
    ripgrep: str | None,
    seconds: float = SECONDS,
) -> str:
    if not 0 < len(pattern) <= MAX_PATTERN_CHARS or re.search(r"[\0\n]", pattern):
        raise ValueError(f"The pattern must be one line of 1 to {MAX_PATTERN_CHARS} characters.")
    start = sandbox.existing(path)
    search = Search(
        root=str(sandbox.root),
        start=start,
        pattern=unicodedata.normalize("NFC", pattern),
        globs=_rooted_globs(glob, sandbox.root, start) if glob else [],
        exclude=bool(glob and glob.startswith("!")),
        count=output_mode != "content",
        per_file={"content": MAX_RESULTS + 1, "files_with_matches": 1}.get(output_mode),
    )
    deadline = time.monotonic() + seconds
    command = _ripgrep_command(ripgrep, search) if ripgrep else _python_command(search)
    folder = sandbox.root if ripgrep else Path(__file__).parents[2]
    lines, late = await _output(command, folder, search, MAX_UNSORTED_LINES, deadline)
    more = len(lines) == MAX_UNSORTED_LINES
    if ripgrep and more:
        # Threads finish in any order. One thread gives the same first results every time.
        in_order = [ripgrep, "--sort=path", "--line-buffered", *command[1:]]
        lines, late = await _output(in_order, folder, search, 3 * MAX_RESULTS, deadline)
    results = _results(sandbox, lines, output_mode)
    return search_reply(results, late_after=seconds if late else None, more=more)


def _rooted_globs(glob: str, root: Path, start: str) -> list[str]:
    """A glob with no folder in it applies at any depth; another, from the root or from `start`."""
    rooted = []
    for text in alternatives(glob.removeprefix("!"), root):
        if Path(text).anchor or ".." in text.split("/"):
            raise ValueError(f"The glob {glob!r} may lead outside the workspace.")
        rooted += [text, f"{composed(start)}/{text}"] if "/" in text else [f"**/{text}"]
    # To leave a folder out is to leave out all that it holds.
    return [*rooted, *(f"{text}/**" for text in rooted)] if glob.startswith("!") else rooted


def _ripgrep_command(ripgrep: str, search: Search) -> list[str]:
    columns = ["--line-number", "--column", "--byte-offset", f"--max-columns={WINDOW}"]
    return [
        ripgrep,
        *("--no-config", "--no-ignore", "--hidden", "--no-messages", "--crlf"),
        *("--null", "--with-filename", "--no-heading", "--color=never", "--path-separator=/"),
        *(["--count"] if search.count else columns),
        *([f"--max-count={search.per_file}"] if search.per_file else []),
        *(f"--glob={glob}" for glob in _shortcuts(search)),
        *(f"--glob=!{folder}/" for folder in BULK_FOLDERS),
        f"--regexp={_ESCAPE_CLASS_OR_ACCENT.sub(_however_saved, search.pattern)}",
        "./" if search.start == "." else f"./{search.start}",
    ]


def _shortcuts(search: Search) -> list[str]:
    """`Search.covers` decides. These plain globs only spare ripgrep files that it would refuse."""
    if search.exclude:
        return [f"!/{glob}" for glob in search.globs if "[" not in glob and "{" not in glob]
    return ["*" + re.split(r"[^a-z.]", glob)[-1] for glob in search.globs]


def _however_saved(found: re.Match[str]) -> str:
    """An accented letter also matches decomposed, and in the Windows-1252 of official tables."""
    if not (letter := found[1]):
        return found[0]
    return rf"(?:{letter}|{unicodedata.normalize('NFD', letter)}|(?-u:\x{ord(letter):X}))"


def _python_command(search: Search) -> list[str]:
    return [sys.executable, "-m", "agent.tools.python_grep", json.dumps(asdict(search))]


async def _output(
    command: list[str], folder: Path, search: Search, max_lines: int, deadline: float
) -> tuple[list[Found], bool]:
    """What a search printed of the files that it covers, and whether its time ran out."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
    )
    assert process.stdout
    found: list[Found] = []
    whole = False
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic()):
                while len(found) < max_lines and not whole:
                    whole = not (line := await process.stdout.readline())
                    name, separator, rest = line.partition(b"\0")
                    path = os.fsdecode(name[2:])
                    # A line with no name is a remark on a binary file.
                    if separator and name.startswith(b"./") and search.covers(path):
                        found.append((path, rest.rstrip(b"\r\n")))
    finally:
        if not whole:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        _, complaint = await process.communicate()
    # With --no-messages, an unreadable file sets the status but prints nothing.
    if whole and process.returncode and complaint:
        reason = " ".join(decode(complaint).partition("Consider enabling")[0].split())
        raise ValueError(
            f"Cannot search for that: {reason[-300:]}. The pattern is a regular expression: "
            "put \\ before ( [ { * + ? to mean the character itself."
        )
    if whole and (process.returncode or 0) < 0:
        raise ValueError("The search was killed before its end. Narrow it and try again.")
    return found, not whole and len(found) < max_lines


def _results(sandbox: Sandbox, found: list[Found], output_mode: str) -> Iterator[str]:
    in_order = sorted(found, key=lambda line: line[0].split("/"))
    for path, lines in groupby(in_order, key=lambda line: line[0]):
        if sandbox.hides(path):
            continue
        if output_mode != "content":
            for _, rest in lines:
                yield f"{shown(path)}:{int(rest)}" if output_mode == "count" else shown(path)
            continue
        hide = row_hider(sandbox.root / path)
        for _, rest in lines:
            number, column, offset, line = rest.split(b":", 3)
            if line.startswith(b"[Omitted long"):
                text = _window(sandbox.root / sandbox.locate(path), int(offset), int(column) - 1)
            else:
                text = decode(line)
            yield f"{shown(path)}:{int(number)}:{hide(text)}"


def _window(path: Path, line_start: int, match_start: int) -> str:
    skipped = max(0, match_start - WINDOW // 3)
    with open_text(path) as file:
        file.seek(line_start + skipped, os.SEEK_CUR)
        part = file.readline(WINDOW)
        goes_on = not part.endswith(b"\n") and bool(file.readline(2).rstrip(b"\r\n"))
    text = decode_part(part if goes_on else part + b"\n").rstrip("\r\n")
    return ("…" if skipped else "") + text + ("…" if goes_on else "")
