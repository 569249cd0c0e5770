"""The server against `fastmcp.from_fastapi`, on a nationwide store, and its memory.

Ours runs as shipped, with its token check, rate limiter, log and metrics. The questions vary,
and each reply is checked. The first run builds the nationwide store, which takes minutes, and
keeps it in the user's cache folder; NATIONWIDE_HOME names another GOVLAB_HOME that holds one.
"""

import json
import random
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import psutil

from benchmarks.calling import LIMIT_SET_HIGH, ROUNDS, Question, calling, fastmcp, rate_row
from benchmarks.ratios import Row, interleaved
from benchmarks.wire import LEGACY, MODERN, SSE, Http, fetch_token
from tests.support import nationwide
from tests.support.processes import REPO, running_server

YEARS = nationwide.YEARS
TARGETS = {MODERN: 3, LEGACY: 3, SSE: 2}


def measure() -> Iterator[Row]:
    store = nationwide.cached_store()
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
            return stack.enter_context(calling(server.port, transport, questions, token, **options))

        for transport, target in TARGETS.items():
            source = ["lab", REPO, sysconfig.get_path("purelib")]
            with (
                fastmcp(folder, "sse" if transport == SSE else "http", *source) as (port, _),
                calling(port, transport, on_demo) as theirs,
            ):
                found = interleaved(rate(demo, transport, on_demo), theirs, ROUNDS)
            name = "SSE" if transport == SSE else f"Streamable HTTP {transport}"
            yield rate_row(f"Tool calls on {name}, against fastmcp", found, target)

        usual = rate(demo, MODERN, on_demo)
        found = interleaved(rate(national, MODERN, on_national), usual, ROUNDS)
        yield rate_row("The same calls on ten nationwide years, against demo data", found, 0.9)
        found = interleaved(rate(national, MODERN, _scattered_questions()), usual, ROUNDS)
        yield rate_row("Calls scattered over all towns and years, against demo data", found, None)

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
