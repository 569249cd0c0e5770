"""A growth ranking of all towns, against the release's national ranking on the same ten years."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import psutil

from benchmarks.calling import LIMIT_SET_HIGH, ROUNDS, Question, calling
from benchmarks.ratios import Row, interleaved
from benchmarks.wire import MODERN, fetch_token
from tests.support import nationwide
from tests.support.processes import isolated_env, running_server
from tests.support.release import Version, installed_release

FIRST, *_, LAST = nationwide.YEARS
PERIODS = [(FIRST, LAST), (LAST - 4, LAST - 1), (LAST - 1, LAST)]
SERVED = {"GOVLAB_DATA": "local", "GOVLAB_RATE_LIMIT": LIMIT_SET_HIGH}


def measure() -> Iterator[Row]:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ours, theirs = home / "ours", home / "release"
        for each in (ours, theirs):
            each.mkdir()
            (each / "store").symlink_to(nationwide.cached_store())
        server = stack.enter_context(running_server(ours, **SERVED))
        source = installed_release()
        release = Version(source, source / ".venv/bin", theirs, isolated_env(theirs, **SERVED))
        stack.enter_context(release.serving("govlab-api", "serve"))

        def rate(port: int, questions: list[Question]) -> Callable[[], float]:
            token = fetch_token(port)
            return stack.enter_context(calling(port, MODERN, questions, token, 1, "/analysis/mcp"))

        ranking = rate(int(release.env["GOVLAB_PORT"]), [_ranking(year) for _, year in PERIODS])
        for name, per_capita in [
            ("A growth ranking", False),
            ("The same per inhabitant", True),
        ]:
            growth = rate(server.port, [_growth(*years, per_capita) for years in PERIODS])
            found = interleaved(ranking, growth, ROUNDS)
            detail = f"{1000 / found.baseline:.1f} ms against {1000 / found.ours:.1f} ms"
            measured = f"{name}, against the release's ranking"
            yield Row(measured, found.ratio, at_most=3, detail=detail)
        resident = psutil.Process(server.process.pid).memory_info().rss / 1e6
        yield Row("Server's resident memory afterwards", resident, "MB", at_most=130)


def _ranking(year: int) -> Question:
    arguments = {"year": year, "function": "saúde", "per_capita": True}
    return _led_by("rank_municipalities", arguments, lambda town: _health(town, year, True))


def _growth(start: int, end: int, per_capita: bool) -> Question:
    arguments = {"years": [start, end], "functions": ["saúde"], "per_capita": per_capita}
    return _led_by(
        "query_spending",
        arguments | {"over_years": "change", "order_by": "percent"},
        lambda town: _health(town, end, per_capita) / _health(town, start, per_capita),
    )


def _led_by(tool: str, arguments: dict[str, Any], key: Callable[[Any], Fraction]) -> Question:
    first = max(nationwide.towns(), key=key).ibge_code
    return Question(
        tool, arguments, lambda reply: reply["rows"][0]["municipio"]["ibge_code"] == first
    )


def _health(town: Any, year: int, per_capita: bool) -> Fraction:
    centavos = nationwide.report(town, year)["Despesas Liquidadas"]["10"]
    return Fraction(centavos, nationwide.population(town, year) if per_capita else 1)
