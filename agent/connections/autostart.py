"""Runs a server for one question, when none listens where `mcp.yaml` expects it.

It gets a free port of its own. So questions that run at once share nothing, none can stop
another's server, and the usual port stays free for `make up`.
"""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from agent.connections.addresses import origin, with_port
from agent.connections.children import find_program, output_file, until_healthy
from agent.connections.config import AutostartConfig, ServerConfig, load_mcp_config
from agent.connections.probes import POLL_SECONDS, accepts_connections, is_listening
from agent.connections.secrets import Secrets
from govlab_common.errors import GovlabError

_TETHER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py"))]
_EXIT_SECONDS = 10

log = logging.getLogger("govlab")
Servers = dict[str, ServerConfig]


class ServerProcess:
    """The server's process, on a free port. It ends when `let_go` is called, or with us."""

    def __init__(self, start: AutostartConfig) -> None:
        self.start = start
        self.output = output_file()
        # On Linux, a port that stays bound is given to nobody else, yet the server can bind it.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.port: int = self._reserved.getsockname()[1]
        if sys.platform != "linux":
            self._reserved.close()
        self._tether = subprocess.Popen(
            [*_TETHER, find_program(self._filled(start.command)), *map(self._filled, start.args)],
            env=os.environ | {name: self._filled(value) for name, value in start.env.items()},
            stdin=subprocess.PIPE,
            stdout=self.output,
            stderr=self.output,
            start_new_session=True,  # Ctrl-C is ours to handle
        )

    @property
    def running(self) -> bool:
        return self._tether.poll() is None

    async def until_healthy(self, secrets: Secrets) -> None:
        start = self.start
        remedy = f"To see all of its output, run `{' '.join([start.command, *start.args])}`."
        url = with_port(start.health_url, self.port)
        try:
            await until_healthy(self._tether, url, start.timeout_seconds, self.output, remedy)
        except GovlabError as error:
            raise type(error)(secrets.hide(error.cause), secrets.hide(remedy)) from None

    def let_go(self) -> None:
        assert self._tether.stdin
        self._tether.stdin.close()
        self._reserved.close()
        self.output.close()

    def stop(self) -> None:
        self.let_go()
        with suppress(subprocess.TimeoutExpired):
            self._tether.wait(_EXIT_SECONDS)

    async def aclose(self) -> None:
        self.let_go()
        deadline = time.monotonic() + _EXIT_SECONDS
        while self.running and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS / 4)

    def _filled(self, text: str) -> str:
        return text.replace("{port}", str(self.port))


_started_early: ContextVar[ServerProcess | None] = ContextVar("started_early", default=None)


@contextmanager
def started_early(config_dir: Path) -> Iterator[None]:
    """Lets the server boot while the block imports the agent. `autostarted` then takes it over."""
    process = None
    with suppress(GovlabError, OSError):  # the boot meets it again, and tells it
        config = load_mcp_config(config_dir / "mcp.yaml")
        start = config.autostart
        if start and _served(start, config.enabled_servers):
            process = None if accepts_connections(start.health_url) else ServerProcess(start)
    token = _started_early.set(process)
    try:
        yield
    finally:
        _started_early.reset(token)
        if process:
            process.stop()


@asynccontextmanager
async def autostarted(
    start: AutostartConfig | None, servers: Servers, secrets: Secrets
) -> AsyncIterator[tuple[Servers, dict[str, GovlabError]]]:
    """The entries to connect to, moved to the new server if there is one, and the failed ones."""
    served = _served(start, servers) if start else []
    early = _started_early.get()
    _started_early.set(None)
    early = early if early and early.start == start else None
    if not start or not served or (not early and await is_listening(start.health_url)):
        yield servers, {}
        return
    secrets.add_named(start.env)
    log.info("no server on port %d; starting one for this run", origin(start.health_url)[2])
    failures: dict[str, GovlabError] = {}
    async with aclosing(early or ServerProcess(start)) as process:
        try:
            await process.until_healthy(secrets)
            servers = servers | {name: _moved(servers[name], process.port) for name in served}
        except GovlabError as error:
            failures = dict.fromkeys(served, error)
        yield {name: server for name, server in servers.items() if name not in failures}, failures


def _served(start: AutostartConfig, servers: Servers) -> list[str]:
    return [name for name, server in servers.items() if _is_served(start, server)]


def _is_served(start: AutostartConfig, server: ServerConfig) -> bool:
    # A login belongs to the address at which it was made.
    logs_in = server.oauth and server.oauth.grant_type == "refresh_token"
    return not logs_in and origin(server.url) == origin(start.health_url)


def _moved(server: ServerConfig, port: int) -> ServerConfig:
    oauth = server.oauth
    if oauth and oauth.token_url and origin(oauth.token_url) == origin(server.url):
        oauth = oauth.model_copy(update={"token_url": with_port(oauth.token_url, port)})
    return server.model_copy(update={"url": with_port(server.url, port), "oauth": oauth})
