"""Calls a server's tools as fast as it answers, and starts fastmcp to compare it with."""

import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from subprocess import Popen

from benchmarks.ratios import Comparison, Row
from benchmarks.wire import Json, Session
from tests.support.processes import REPO, free_port, running, wait_until
from tests.support.programs import install

CLIENTS = 16
ROUNDS = 31
ROUND_SECONDS = 0.25
LIMIT_SET_HIGH = 1_000_000
START_SECONDS = 900


@dataclass(frozen=True)
class Question:
    tool: str
    arguments: Json
    is_answered_by: Callable[[Json], bool]


def rate_row(name: str, found: Comparison, target: float | None) -> Row:
    detail = f"{found.ours:,.0f} against {found.baseline:,.0f} a second"
    return Row(name, found.ratio, at_least=target, detail=detail)


@contextmanager
def calling(
    port: int,
    transport: str,
    questions: Sequence[Question],
    token: str | None = None,
    clients: int = CLIENTS,
    path: str = "/mcp",
) -> Iterator[Callable[[], float]]:
    """Gives a measurement: right answers a second, with one call in flight for each client."""
    upcoming = cycle(questions)

    def ask(session: Session) -> tuple[Session, Question]:
        question = next(upcoming)
        session.start("tools/call", {"name": question.tool, "arguments": question.arguments})
        return session, question

    def calls_a_second() -> float:
        started, answered = time.perf_counter(), 0
        waiting = [ask(session) for session in sessions]
        while waiting:
            session, question = waiting.pop(0)
            result = session.result()
            if result.get("isError") or not question.is_answered_by(result["structuredContent"]):
                raise RuntimeError(f"A wrong reply to {question.arguments}: {result}")
            answered += 1
            if time.perf_counter() - started < ROUND_SECONDS:
                waiting.append(ask(session))
        return answered / (time.perf_counter() - started)

    with ExitStack() as stack:
        opened = (Session(port, path, transport, token) for _ in range(clients))
        sessions = [stack.enter_context(closing(session)) for session in opened]
        yield calls_a_second


@contextmanager
def listening(command: Sequence[object], port: int, log: Path) -> Iterator[Popen[bytes]]:
    def listens() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"{command} did not start:\n{log.read_text(encoding='utf-8')}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running(command, log) as process:
        wait_until(listens, str(command), START_SECONDS)
        yield process


@contextmanager
def fastmcp(folder: Path, *arguments: object) -> Iterator[tuple[int, Popen[bytes]]]:
    """Its port and process. `fastmcp_peer.py` has the arguments."""
    port = free_port()
    command = [install("fastmcp-python"), "-P", REPO / "benchmarks/fastmcp_peer.py", port]
    with listening([*command, *arguments], port, folder / "fastmcp.log") as process:
        yield port, process
