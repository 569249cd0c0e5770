"""Runs ripgrep, or `python_grep` where there is none, and caps what it finds."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from agent.tools.files import MAX_RESULTS, SECONDS, search_reply, shown
from agent.tools.globs import Glob, alternatives
from agent.tools.python_grep import Search
from agent.tools.sandbox import BULK_FOLDERS, Sandbox, decode_part, open_text
from govlab_common.textfiles import decode_line

MAX_PATTERN_CHARS = 2000
WINDOW_BYTES = 300
MAX_UNSORTED_LINES = 5000

_ESCAPE_CLASS_OR_ACCENT = re.compile(r"\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*\]|([\xa0-\xff])")


def find_ripgrep() -> str | None:
    """Beside the interpreter, where `make` puts it, or else on PATH."""
    # A relative entry of PATH would run a program out of the workspace.
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    return shutil.which("rg", path=os.pathsep.join(filter(os.path.isabs, folders)))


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
    search = Search(
        root=str(sandbox.root),
        start=sandbox.existing(path),
        pattern=pattern,
        globs=_rooted_globs(sandbox, glob.removeprefix("!")) if glob else [],
        exclude=bool(glob and glob.startswith("!")),
        count=output_mode != "content",
        per_file={"content": MAX_RESULTS + 1, "files_with_matches": 1}.get(output_mode),
        line_bytes=WINDOW_BYTES,
    )
    deadline = time.monotonic() + seconds
    command = _ripgrep_command(ripgrep, search) if ripgrep else _python_command(search)
    folder = sandbox.root if ripgrep else Path(__file__).parents[2]
    lines, whole = await _output(command, folder, MAX_UNSORTED_LINES, deadline)
    if ripgrep and not whole and time.monotonic() < deadline:
        # Threads finish in any order. One thread gives the same first results every time.
        in_order = [ripgrep, "--sort=path", "--line-buffered", *command[1:]]
        lines, _ = await _output(in_order, folder, 3 * MAX_RESULTS, deadline)
    late = not whole and time.monotonic() >= deadline
    results = _results(sandbox, lines, output_mode)
    return search_reply(results, late_after=seconds if late else None, more=not whole)


def _rooted_globs(sandbox: Sandbox, glob: str) -> list[str]:
    """As in ripgrep, a glob with no folder in it applies at any depth."""
    rooted = []
    for text in alternatives(glob):
        inside = text.removeprefix(f"{sandbox.root}/")
        if inside.startswith("/") or ".." in inside.split("/"):
            raise ValueError(f"The glob {glob!r} may lead outside the workspace.")
        rooted.append("/".join(Glob(inside if "/" in text else f"**/{inside}").parts))
    return rooted


def _ripgrep_command(ripgrep: str, search: Search) -> list[str]:
    columns = ["--line-number", "--column", "--byte-offset", f"--max-columns={search.line_bytes}"]
    return [
        ripgrep,
        *("--no-config", "--no-ignore", "--hidden", "--no-messages", "--crlf"),
        *("--null", "--with-filename", "--no-heading", "--color=never"),
        *(["--count"] if search.count else columns),
        *([f"--max-count={search.per_file}"] if search.per_file else []),
        *(f"--glob={'!' * search.exclude}/{glob}" for glob in search.globs),
        *(f"--glob=!{folder}/" for folder in BULK_FOLDERS),
        f"--regexp={_ESCAPE_CLASS_OR_ACCENT.sub(_in_both_encodings, search.pattern)}",
        "./" if search.start == "." else f"./{search.start}",
    ]


def _in_both_encodings(found: re.Match[str]) -> str:
    """An accented letter also matches in Windows-1252, in which official tables often come."""
    return rf"(?:{found[1]}|(?-u:\x{ord(found[1]):X}))" if found[1] else found[0]


def _python_command(search: Search) -> list[str]:
    return [sys.executable, "-m", "agent.tools.python_grep", json.dumps(asdict(search))]


async def _output(
    command: list[str], folder: Path, max_lines: int, deadline: float
) -> tuple[list[bytes], bool]:
    """The lines that a search printed, and whether it reached its end."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
    )
    assert process.stdout
    output, lines, whole = bytearray(), 0, False
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic()):
                while lines < max_lines and not whole:
                    output += (chunk := await process.stdout.read(1 << 16))
                    lines += chunk.count(b"\n")
                    whole = not chunk
    finally:
        if not whole:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        _, complaint = await process.communicate()
    # With --no-messages, an unreadable file sets the status but prints nothing.
    if whole and process.returncode and complaint:
        reason = " ".join(decode_line(complaint).partition("Consider enabling")[0].split())
        raise ValueError(
            f"Cannot search for that: {reason[-300:]}. The pattern is a regular expression: "
            "put \\ before ( [ { * + ? to mean the character itself."
        )
    if whole and (process.returncode or 0) < 0:
        raise ValueError("The search was killed before its end. Narrow it and try again.")
    return bytes(output).split(b"\n")[:-1], whole


def _results(sandbox: Sandbox, lines: list[bytes], output_mode: str) -> Iterator[str]:
    by_file: dict[bytes, list[bytes]] = {}
    for line in lines:
        name, separator, rest = line.partition(b"\0")
        if separator and name.startswith(b"./"):  # any other line is a remark on a binary file
            by_file.setdefault(name[2:], []).append(rest.removesuffix(b"\r"))
    for name in sorted(by_file, key=lambda name: name.split(b"/")):
        path = os.fsdecode(name)
        if sandbox.hides(path):
            continue
        for rest in by_file[name]:
            if output_mode == "content":
                number, column, offset, text = rest.split(b":", 3)
                if text.startswith(b"[Omitted long"):
                    yield f"{shown(path)}:{int(number)}:" + _window(
                        sandbox.root / sandbox.locate(path), int(offset), int(column) - 1
                    )
                else:
                    yield f"{shown(path)}:{int(number)}:{decode_line(text)}"
            else:
                yield f"{shown(path)}:{int(rest)}" if output_mode == "count" else shown(path)


def _window(path: Path, line_start: int, match_start: int) -> str:
    skipped = max(0, match_start - WINDOW_BYTES // 3)
    with open_text(path) as file:
        file.seek(line_start + skipped, os.SEEK_CUR)
        text = decode_part(part := file.readline(WINDOW_BYTES)).rstrip("\r\n")
        goes_on = not part.endswith(b"\n") and bool(file.readline(2).rstrip(b"\r\n"))
    return "…" * bool(skipped) + text + "…" * goes_on
