"""The lines that a user types or pipes into `govlab chat`."""

import asyncio
import io
import locale
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec

from agent.threads import on_daemon_thread
from govlab_common.environment import typed_text

_MAX_LINE_BYTES = 64 * 1024


async def typed_lines(read_line: Callable[[], str]) -> AsyncIterator[str]:
    while raw := await _in_background(read_line):
        if line := typed_text(raw).lstrip("\ufeff").strip():
            yield line


@contextmanager
def line_reader() -> Iterator[Callable[[], str]]:
    """What reads a line: with arrow keys and history, where the terminal allows."""
    is_terminal = os.isatty(0) and os.isatty(1) and locale.getencoding().upper() == "UTF-8"
    if not is_terminal or not find_spec("readline"):
        yield _plain_line
        return
    import readline  # noqa: F401 - importing it is what makes `input` edit
    import termios

    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")
    modes = termios.tcgetattr(0)
    try:
        yield _edited_line
    finally:
        with suppress(termios.error):  # Ctrl-C leaves readline no time to turn the echo back on
            termios.tcsetattr(0, termios.TCSANOW, modes)


def _edited_line() -> str:
    print()
    try:
        return input("> ") + "\n"
    except EOFError:
        return ""


def _plain_line() -> str:
    if os.isatty(0):
        print("\n> ", end="", file=sys.stderr, flush=True)
    line = b""
    with suppress(OSError), os.fdopen(0, "rb", buffering=0, closefd=False) as keyboard:
        line = rest = keyboard.readline(_MAX_LINE_BYTES)
        while rest and not rest.endswith(b"\n"):
            rest = keyboard.readline(_MAX_LINE_BYTES)
    return line.decode(errors="surrogateescape")


async def _in_background(read_line: Callable[[], str]) -> str:
    """Read in a thread, so connections stay served; a daemon, so Ctrl-C need not wait for it."""
    try:
        return await asyncio.wrap_future(on_daemon_thread(read_line))
    except (OSError, ValueError):  # the terminal has gone
        return ""
