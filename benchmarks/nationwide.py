"""The lab's server on ten nationwide years, against the same on demo data.

The first run builds the store, which takes minutes, and keeps it in the user's cache folder;
NATIONWIDE_HOME names another GOVLAB_HOME that holds one.
"""

import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from typing import Any

from benchmarks.calling import LIMIT_SET_HIGH, ROUNDS, Question, calling, rate_row
from benchmarks.lab import capitals_in_demo, health_spending, memory_row
from benchmarks.ratios import Row, interleaved
from benchmarks.wire import MODERN, fetch_token
from tests.support import nationwide
from tests.support.processes import running_server

YEARS = nationwide.YEARS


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
        capitals = capitals_in_demo(demo)
        on_demo = [health_spending(*each) for each in capitals]
        on_national = [_question(town, year) for town, year, _ in capitals]

        def rate(server: Any, questions: Sequence[Question], **options: Any) -> Any:
            token = fetch_token(server.port)
            return stack.enter_context(calling(server.port, MODERN, questions, token, **options))

        usual = rate(demo, on_demo)
        found = interleaved(rate(national, on_national), usual, ROUNDS)
        yield rate_row("The same calls on ten nationwide years, against demo data", found, 0.9)
        found = interleaved(rate(national, _scattered_questions()), usual, ROUNDS)
        yield rate_row("Calls scattered over all towns and years, against demo data", found, None)

        found = interleaved(
            rate(national, on_national, clients=1),
            rate(national, _rankings(), clients=1, path="/analysis/mcp"),
        )
        detail = f"{1000 / found.baseline:.1f} ms against {1000 / found.ours:.2f} ms"
        yield Row(
            "A national ranking, against one get_budget", found.ratio, at_most=20, detail=detail
        )

        yield memory_row(national, "ten nationwide years")


def _question(town: Any, year: int) -> Question:
    return health_spending(town, year, _health(town, year))


def _scattered_questions() -> list[Question]:
    """Every municipality once, each in some year, so that no cache of pages holds them all."""
    chance = random.Random(1)
    towns = chance.sample(nationwide.towns(), len(nationwide.towns()))
    return [_question(town, chance.choice(YEARS)) for town in towns]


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
