"""The learner's server, run afresh on a free port: one that they left running may be stale."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import httpx2

from agent.connections.autostart import ServerProcess
from agent.connections.config import AutostartConfig
from agent.connections.network import Network
from agent.connections.probes import fetch
from agent.connections.secrets import Secrets
from agent.lab.starter.lesson import (
    PORT_VARIABLE,
    PROJECT,
    SERVER_FILE,
    STUCK_LIMIT,
    Missing,
    given_file,
)
from govlab_common.environment import program_in
from govlab_common.errors import GovlabError
from govlab_common.textfiles import decode

START_SECONDS = 45
REQUEST_SECONDS = 10
_LOG_BYTES = 64 * 1024
_TRACEBACK = "Traceback (most recent call last):\n"


@dataclass(frozen=True)
class Server:
    folder: Path
    process: ServerProcess
    network: Network

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.process.port}{path}"

    async def request(self, method: str, path: str, **body: Any) -> httpx2.Response:
        """Of an event stream, the status alone. A learner's rate limit is waited out."""
        request = httpx2.Request(method, self.url(path), **body)
        was_refused = False
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                while True:
                    reply = await self.network.send(request, streams=True)
                    await reply.aclose()
                    if reply.is_server_error:
                        # The traceback is logged after the reply, and before the next one.
                        await fetch(self.url("/healthz"))
                    if reply.status_code != 429:
                        return reply
                    was_refused = True
                    await asyncio.sleep(0.5)
        except TimeoutError:
            raise Missing(
                f"{method} {path} não foi atendido em {REQUEST_SECONDS} s.",
                STUCK_LIMIT if was_refused else "Procure um laço sem fim, ou uma espera.",
            ) from None
        except GovlabError:
            cause = f"A conexão caiu durante {method} {path}.\n{self.last_error()}"
            raise Missing(cause, "Veja o que faz o servidor parar.") from None

    def last_error(self) -> str:
        """The latest exception through the learner's own code, or else the latest of all."""
        tracebacks = "\n".join(self._log_lines()).split(_TRACEBACK)[1:]
        told = [self._summary(traceback.splitlines()) for traceback in reversed(tracebacks)]
        place, message = max(told, key=lambda summary: bool(summary[0]), default=([], []))
        shown = "\n".join(line.strip()[:300] for line in [*place, *message])
        return shown.replace(f"{self.folder}{os.sep}", "")

    def _summary(self, traceback: list[str]) -> tuple[list[str], list[str]]:
        """The learner's last frame, and the exception's message."""
        frames = list(takewhile(_is_indented, traceback))
        message = traceback[len(frames) :][:2]  # FastAPI gives its reason on a second line
        message[1:] = filter(_is_indented, message[1:])
        own = [
            at
            for at, line in enumerate(frames)
            if f'File "{self.folder / PROJECT}' in line and "site-packages" not in line
        ]
        return frames[own[-1] :][:2] if own else [], message

    def last_lines(self) -> str:
        return "\n".join(line[:300] for line in self._log_lines()[-3:])

    def _log_lines(self) -> list[str]:
        with open(self.process.output.fileno(), "rb", closefd=False) as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_BYTES))
            return decode(log.read()).splitlines()


@asynccontextmanager
async def running(folder: Path) -> AsyncIterator[Server]:
    """Raises `Missing` if it does not start."""
    # Without its __init__.py, Python would run govlab's own package of that name.
    given_file(folder, SERVER_FILE.with_name("__init__.py"))
    given_file(folder, SERVER_FILE)
    process = ServerProcess(_command(folder / PROJECT))
    async with aclosing(process), aclosing(Network()) as network:
        server = Server(folder, process, network)
        try:
            await process.until_healthy(Secrets(lambda _: None))
        except GovlabError:
            raise _why_not_started(server) from None
        yield server


def _is_indented(line: str) -> bool:
    return line.startswith(" ")


def _command(project: Path) -> AutostartConfig:
    return AutostartConfig(
        health_url="http://127.0.0.1/healthz",
        command=_python_of(project),
        args=["-m", "internal_api.mcp_server"],
        env={
            PORT_VARIABLE: "{port}",
            "PYTHONPATH": str(project),
            "PYTHONIOENCODING": "utf-8",
            "PYTHON_COLORS": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
        },
        timeout_seconds=START_SECONDS,
    )


def _why_not_started(server: Server) -> Missing:
    if server.process.running:
        return Missing(
            f"Em {START_SECONDS} s, o servidor não respondeu a GET /healthz.",
            f"Em {SERVER_FILE}, mantenha essa rota e a porta PORTA.",
        )
    return Missing(
        server.last_error() or server.last_lines() or "O programa terminou sem dizer nada.",
        f"Para ver o erro inteiro, rode em {PROJECT}: python -m internal_api.mcp_server",
    )


def _python_of(project: Path) -> str:
    """A learner who adds a library has an environment of their own."""
    places = [project / ".venv" / name for name in ("bin", "Scripts")]
    return program_in(places, "python") or sys.executable
