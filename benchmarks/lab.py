"""The lab's server against `fastmcp.from_fastapi`, on each transport, and its memory.

Ours runs as shipped, with its token check, rate limiter, log and metrics. The questions vary,
and each reply is checked.
"""

import json
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import psutil

from benchmarks.calling import LIMIT_SET_HIGH, ROUNDS, Question, calling, fastmcp, rate_row
from benchmarks.ratios import Row, interleaved
from benchmarks.wire import LEGACY, MODERN, SSE, Http, fetch_token
from tests.support import nationwide
from tests.support.processes import REPO, Server, running_server

TARGETS = {MODERN: 3, LEGACY: 3, SSE: 2}


def measure() -> Iterator[Row]:
    source = ["lab", REPO, sysconfig.get_path("purelib")]
    with (
        tempfile.TemporaryDirectory() as home,
        running_server(home, GOVLAB_RATE_LIMIT=LIMIT_SET_HIGH) as server,
    ):
        questions = [health_spending(*each) for each in capitals_in_demo(server)]
        for transport, target in TARGETS.items():
            with (
                fastmcp(Path(home), "sse" if transport == SSE else "http", *source) as (port, _),
                calling(port, transport, questions) as theirs,
                calling(server.port, transport, questions, fetch_token(server.port)) as ours,
            ):
                found = interleaved(ours, theirs, ROUNDS)
            name = "SSE" if transport == SSE else f"Streamable HTTP {transport}"
            yield rate_row(f"Tool calls on {name}, against fastmcp", found, target)
        yield memory_row(server, "demo data")


def memory_row(server: Server, data: str) -> Row:
    resident = psutil.Process(server.process.pid).memory_info().rss / 1e6
    return Row(f"Server's resident memory afterwards, on {data}", resident, "MB", at_most=120)


def health_spending(town: Any, year: int, right: Decimal) -> Question:
    arguments = {"municipio": town.name, "uf": town.uf, "year": year, "function": "saúde"}
    return Question(
        "get_budget", arguments, lambda reply: Decimal(reply["functions"][0]["liquidado"]) == right
    )


def capitals_in_demo(server: Server) -> list[tuple[Any, int, Decimal]]:
    """Five years of each, with what REST says that it spent on health."""
    found = []
    with closing(Http(server.port, {})) as http:
        for year in range(2020, 2025):
            for town in nationwide.towns(27):
                http.send("GET", f"/budget/{town.ibge_code}/{year}?function=10", {})
                status, body = http.reply()
                if status == 200:
                    amount = json.loads(body)["functions"][0]["liquidado"]
                    found.append((town, year, Decimal(amount)))
    return found
