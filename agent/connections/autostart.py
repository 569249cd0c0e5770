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
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from agent.connections.addresses import origin, with_port
from agent.connections.children import find_program, until_healthy
from agent.connections.config import AutostartConfig, ServerConfig
from agent.connections.probes import POLL_SECONDS, is_listening
from agent.connections.secrets import Secrets
from govlab_common.errors import GovlabError

_TETHER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py"))]
_EXIT_SECONDS = 10

log = logging.getLogger("govlab")
Servers = dict[str, ServerConfig]


@asynccontextmanager
async def autostarted(
    start: AutostartConfig | None, servers: Servers, secrets: Secrets
) -> AsyncIterator[tuple[Servers, dict[str, GovlabError]]]:
    """The entries to connect to, moved to the new server if there is one, and the failed ones."""
    served = [name for name, server in servers.items() if start and _is_served(start, server)]
    if not start or not served or await is_listening(start.health_url):
        yield servers, {}
        return
    secrets.add_named(start.env)
    log.info("no server on port %d; starting one for this run", origin(start.health_url)[2])
    failures: dict[str, GovlabError] = {}
    async with AsyncExitStack() as stack:
        try:
            port = await stack.enter_async_context(_running(start, secrets))
            servers = servers | {name: _moved(servers[name], port) for name in served}
        except GovlabError as error:
            failures = dict.fromkeys(served, error)
        yield {name: server for name, server in servers.items() if name not in failures}, failures


def _is_served(start: AutostartConfig, server: ServerConfig) -> bool:
    # A login belongs to the address at which it was made.
    logs_in = server.oauth and server.oauth.grant_type == "refresh_token"
    return not logs_in and origin(server.url) == origin(start.health_url)


def _moved(server: ServerConfig, port: int) -> ServerConfig:
    oauth = server.oauth
    if oauth and oauth.token_url and origin(oauth.token_url) == origin(server.url):
        oauth = oauth.model_copy(update={"token_url": with_port(oauth.token_url, port)})
    return server.model_copy(update={"url": with_port(server.url, port), "oauth": oauth})


@asynccontextmanager
async def _running(start: AutostartConfig, secrets: Secrets) -> AsyncIterator[int]:
    with socket.socket() as reserved, tempfile.TemporaryFile() as output:
        # On Linux, a port that stays bound is given to nobody else, yet the server can bind it.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port: int = reserved.getsockname()[1]
        if sys.platform != "linux":
            reserved.close()

        def filled(text: str) -> str:
            return text.replace("{port}", str(port))

        tether = subprocess.Popen(  # noqa: ASYNC220 - no await may come between this and `try`
            [*_TETHER, find_program(filled(start.command)), *map(filled, start.args)],
            env=os.environ | {name: filled(value) for name, value in start.env.items()},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        try:
            remedy = f"To see all of its output, run `{' '.join([start.command, *start.args])}`."
            health_url = with_port(start.health_url, port)
            try:
                await until_healthy(tether, health_url, start.timeout_seconds, output, remedy)
            except GovlabError as error:
                raise type(error)(secrets.hide(error.cause), secrets.hide(remedy)) from None
            yield port
        finally:
            assert tether.stdin
            tether.stdin.close()
            deadline = time.monotonic() + _EXIT_SECONDS
            while tether.poll() is None and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(POLL_SECONDS / 4)
