"""Asks the person at the terminal whether a tool that writes may run."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from govlab_common.cli import printable

if TYPE_CHECKING:
    from agent.middleware.writes import Approve

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Let tools write without asking.")]
_POLL_SECONDS = 0.05


def approver(yes: bool) -> "Approve | None":
    if yes:
        return _always
    return _ask if os.isatty(0) and os.isatty(2) else None


async def _always(tool: str, arguments: dict[str, Any]) -> bool:
    return True


async def _ask(tool: str, arguments: dict[str, Any]) -> bool:
    import asyncio

    call = printable(f"{tool} {json.dumps(arguments, ensure_ascii=False)}")
    print(f"{call}\nThis tool may change something. Run it? [y/N] ", end="", file=sys.stderr)
    sys.stderr.flush()
    # No thread: one that outlived the question's deadline would swallow the chat's next line.
    while not _has_typed():  # noqa: ASYNC110
        await asyncio.sleep(_POLL_SECONDS)
    return os.read(0, 1024).strip().lower() in (b"y", b"yes", b"s", b"sim")


def _has_typed() -> bool:
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.kbhit()
    import select

    return bool(select.select([0], [], [], 0)[0])
