"""The server against `fastmcp.from_fastapi`, on a nationwide store, and its memory.

Ours runs as shipped, with its token check, rate limiter, log and metrics. The questions vary,
and each reply is checked. The first run builds the nationwide store, which takes minutes, and
keeps it in the user's cache folder; NATIONWIDE_HOME names another GOVLAB_HOME that holds one.
"""

import json
import os
import random
import socket
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from itertools import cycle
from pathlib import Path
from typing import Any

import psutil
from platformdirs import user_cache_path

from benchmarks.ratios import Comparison, Row, interleaved
from benchmarks.wire import LEGACY, MODERN, SSE, Http, Json, Session, fetch_token
from internal_api.sources.official.database import FORMAT_VERSION
from tests.support import nationwide
from tests.support.processes import REPO, free_port, running, running_server, wait_until
from tests.support.programs import install

CLIENTS = 16
ROUNDS = 31
ROUND_SECONDS = 0.25
YEARS = range(2015, 2025)
LIMIT_SET_HIGH = 1_000_000
TARGETS = {MODERN: 2.5, LEGACY: 1.8, SSE: 1.8}


@dataclass(frozen=True)
class Question:
    tool: str
    arguments: Json
    is_answered_by: Callable[[Json], bool]


def measure() -> Iterator[Row]:
    store = _nationwide_store()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "national").mkdir()
        (folder / "national/store").symlink_to(store)
        demo, national = (
            stack.enter_context(
                running_server(folder / name, GOVLAB_DATA=data, GOVLAB_RATE_LIMIT=LIMIT_SET_HIGH)
            )
            for name, data in [("demo", "demo"), ("national", "local")]
        )
        on_demo, on_national = _questions_on_capitals(demo.port)

        def rate(server: Any, transport: str, questions: Sequence[Question], **options: Any) -> Any:
            token = fetch_token(server.port)
            return stack.enter_context(_load(server.port, transport, questions, token, **options))

        for transport, target in TARGETS.items():
            with _fastmcp(folder, transport) as port, _load(port, transport, on_demo) as theirs:
                found = interleaved(rate(demo, transport, on_demo), theirs, ROUNDS)
            name = "SSE" if transport == SSE else f"Streamable HTTP {transport}"
            yield _rates(f"Tool calls on {name}, against fastmcp", found, target)

        usual = rate(demo, MODERN, on_demo)
        found = interleaved(rate(national, MODERN, on_national), usual, ROUNDS)
        yield _rates("The same calls on ten nationwide years, against demo data", found, 0.9)
        found = interleaved(rate(national, MODERN, _scattered_questions()), usual, ROUNDS)
        yield _rates("Calls scattered over all towns and years, against demo data", found, None)

        found = interleaved(
            rate(national, MODERN, on_national, clients=1),
            rate(national, MODERN, _rankings(), clients=1, path="/analysis/mcp"),
        )
        detail = f"{1000 / found.baseline:.1f} ms against {1000 / found.ours:.2f} ms"
        yield Row(
            "A national ranking, against one get_budget", found.ratio, at_most=20, detail=detail
        )

        for name, server in [("demo data", demo), ("ten nationwide years", national)]:
            resident = psutil.Process(server.process.pid).memory_info().rss / 1e6
            yield Row(
                f"Server's resident memory afterwards, on {name}", resident, "MB", at_most=120
            )


def _rates(name: str, found: Comparison, target: float | None) -> Row:
    detail = f"{found.ours:,.0f} against {found.baseline:,.0f} a second"
    return Row(name, found.ratio, at_least=target, detail=detail)


@contextmanager
def _load(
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


def _health_spending(town: Any, year: int, right: Decimal) -> Question:
    arguments = {"municipio": town.name, "uf": town.uf, "year": year, "function": "saúde"}
    return Question(
        "get_budget", arguments, lambda reply: Decimal(reply["functions"][0]["liquidado"]) == right
    )


def _questions_on_capitals(demo_port: int) -> tuple[list[Question], list[Question]]:
    """Five years of each, with the demo's answers (by REST) and with the nationwide store's."""
    on_demo, on_national = [], []
    with closing(Http(demo_port, {})) as http:
        for year in range(2020, 2025):
            for town in nationwide.towns(27):
                http.send("GET", f"/budget/{town.ibge_code}/{year}?function=10", {})
                status, body = http.reply()
                if status == 200:
                    right = Decimal(json.loads(body)["functions"][0]["liquidado"])
                    on_demo.append(_health_spending(town, year, right))
                    on_national.append(_health_spending(town, year, _health(town, year)))
    return on_demo, on_national


def _scattered_questions() -> list[Question]:
    """Every municipality once, each in some year, so that no cache of pages holds them all."""
    chance = random.Random(1)
    towns = chance.sample(nationwide.towns(), len(nationwide.towns()))
    asked = [(town, chance.choice(YEARS)) for town in towns]
    return [_health_spending(town, year, _health(town, year)) for town, year in asked]


def _rankings() -> list[Question]:
    def ranking(year: int) -> Question:
        first = max(
            nationwide.towns(),
            key=lambda town: _health(town, year) / nationwide.population(town, year),
        )
        return Question(
            "rank_municipalities",
            {"year": year, "function": "saúde", "per_capita": True},
            lambda reply: reply["rows"][0]["municipio"]["ibge_code"] == first.ibge_code,
        )

    return [ranking(year) for year in YEARS[-3:]]


def _health(town: Any, year: int) -> Decimal:
    return Decimal(nationwide.report(town, year)["Despesas Liquidadas"]["10"]) / 100


def _nationwide_store() -> Path:
    cached = user_cache_path("govlab") / f"nationwide-{FORMAT_VERSION}"
    home = Path(os.environ.get("NATIONWIDE_HOME") or cached).absolute()
    if not (home / "READY").exists():
        print(f"Building ten nationwide years in {home}, once…", file=sys.stderr)
        nationwide.build_store(home, YEARS)
        (home / "READY").touch()
    return home / "store"


@contextmanager
def _fastmcp(folder: Path, transport: str) -> Iterator[int]:
    port, log = free_port(), folder / "fastmcp.log"
    script = [install("fastmcp-python"), "-P", REPO / "benchmarks/fastmcp_peer.py"]
    arguments = [port, "sse" if transport == SSE else "http", REPO, sysconfig.get_path("purelib")]

    def listens() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"fastmcp did not start:\n{log.read_text(encoding='utf-8')}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running([*script, *arguments], log) as process:
        wait_until(listens, "fastmcp")
        yield port
