"""What the programs that we start have in common."""

import asyncio
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import IO, Any

from agent.connections.probes import POLL_SECONDS, fetch
from govlab_common.environment import program_in
from govlab_common.errors import ConfigError, GovlabError


def find_program(command: str) -> str:
    """Look beside govlab first: its environment is seldom on the PATH."""
    own = [Path(sysconfig.get_path("scripts")), Path(sys.executable).parent]
    found = program_in(own, command) if Path(command).name == command else None
    return found or os.path.expanduser(command)  # noqa: PTH111


def output_file() -> IO[bytes]:
    """For what a child prints. On a full disk it runs all the same, and cannot be quoted."""
    try:
        return tempfile.TemporaryFile()
    except OSError:
        return Path(os.devnull).open("r+b")


async def until_healthy(
    server: "subprocess.Popen[bytes]", url: str, seconds: float, output: IO[Any], remedy: str
) -> None:
    deadline = time.monotonic() + seconds
    while await fetch(url) is None:
        if (status := server.poll()) is not None:
            kind = ConfigError if status == ConfigError.exit_status else GovlabError
            said = last_words(output) or f"it exited with status {status}."
            raise kind(f"The server did not start: {said}", remedy)
        if time.monotonic() > deadline:
            raise GovlabError(f"The server did not answer at {url} in {seconds:g} s.", remedy)
        await asyncio.sleep(POLL_SECONDS)


def last_words(output: IO[Any]) -> str:
    """The last lines that a program wrote to `output`, without the frames of a traceback."""
    with open(output.fileno(), "rb", closefd=False) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 8192))
        lines = file.read().decode(errors="replace").splitlines()
    said = [line for line in lines if line[:1].strip() and not line.startswith("Traceback (")]
    return " ".join(said[-2:]).removeprefix("error: ")
