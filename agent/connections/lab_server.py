"""`python -m agent.connections.lab_server up|down`: the lab's server in the background.

The server inherits a lock on its pid file. While the lock is held the pid is that server's, so a
stale file can never make us signal another program.
"""

import asyncio
import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from agent.connections.children import find_program, until_healthy
from agent.connections.probes import POLL_SECONDS, fetch, is_listening
from govlab_common.cli import run
from govlab_common.environment import home_dir
from govlab_common.errors import ConfigError, GovlabError

START_SECONDS = 60
STOP_SECONDS = 15


class LabServer:
    def __init__(self, home: Path) -> None:
        port = os.environ.get("GOVLAB_PORT", "").strip() or "8765"
        if not (port.isascii() and port.isdigit() and 0 < int(port[:6]) < 65536):
            raise ConfigError("GOVLAB_PORT is not a port.", "Set it to a number from 1 to 65535.")
        host = os.environ.get("GOVLAB_HOST", "").strip()
        host = "localhost" if host in ("", "0.0.0.0", "::") else host
        self._port = int(port)
        self._url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self._log = home / "logs" / f"server-{port}.log"
        self._pid_file = home / f"server-{port}.pid"

    async def up(self) -> str:
        deadline = time.monotonic() + START_SECONDS
        with self._pid_file.open("a+", encoding="utf-8") as pid_file:
            # Another `up` may be starting it at this moment.
            while not await self._is_healthy():
                if _take_lock(pid_file):
                    return await self._start(pid_file)
                if time.monotonic() > deadline:
                    remedy = f"See {self._log}, then run `make down` and `make up`."
                    raise GovlabError(f"The server at {self._url} does not answer.", remedy)
                await asyncio.sleep(POLL_SECONDS)
        return f"The server is already up at {self._url}/mcp"

    async def down(self) -> str:
        with self._pid_file.open("a+", encoding="utf-8") as pid_file:
            await _until(lambda: _take_lock(pid_file) or bool(_pid_in(pid_file)), STOP_SECONDS)
            if _take_lock(pid_file):
                if await self._is_healthy():
                    return f"The server at {self._url} was not started by `make up`: it stays."
                return f"No server is up on port {self._port}."
            for stop in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError):
                    if pid := _pid_in(pid_file):
                        os.killpg(pid, stop)
                if await _until(lambda: _take_lock(pid_file), STOP_SECONDS):
                    pid_file.truncate(0)
                    return "The server is stopped."
        raise GovlabError("The server did not stop.", f"Its process id is in {self._pid_file}.")

    async def _start(self, pid_file: IO[str]) -> str:
        pid_file.truncate(0)
        if await is_listening(self._url):
            raise GovlabError(
                f"Port {self._port} is in use by another program.",
                "Stop that program, or set GOVLAB_PORT to a free port.",
            )
        self._log.parent.mkdir(mode=0o700, exist_ok=True)
        with self._log.open("w+b") as log:
            server = subprocess.Popen(  # noqa: ASYNC220 - asyncio would end it along with us
                [find_program("govlab-api"), "serve"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                pass_fds=[pid_file.fileno()],
            )
            try:
                print(server.pid, file=pid_file, flush=True)
                remedy = f"Its log is {self._log}."
                await until_healthy(server, f"{self._url}/healthz", START_SECONDS, log, remedy)
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(server.pid, signal.SIGKILL)
                raise
        return f"The server is up at {self._url}/mcp; its log is {self._log}"

    async def _is_healthy(self) -> bool:
        # Many programs answer 200 at /healthz; few list tools too.
        alive = await fetch(f"{self._url}/healthz") is not None
        return alive and b'"inputSchema"' in (await fetch(f"{self._url}/mcp/tools") or b"")


def _take_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _pid_in(file: IO[str]) -> int | None:
    file.seek(0)
    text = file.read().strip()
    return int(text) if text.isdigit() else None


async def _until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(POLL_SECONDS)
    return True


def main() -> None:
    if sys.argv[1:] not in (["up"], ["down"]):
        raise ConfigError(
            "Say what to do.", "Usage: python -m agent.connections.lab_server up|down"
        )
    server = LabServer(home_dir())
    print(asyncio.run(server.up() if sys.argv[1] == "up" else server.down()))


if __name__ == "__main__":
    run(main)
