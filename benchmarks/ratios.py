"""Measures two things in turns, so that the machine's speed and moods cancel out."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One line of the report. With neither bound, it is there for information."""

    measure: str
    value: float
    unit: str = "×"
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def holds(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return not too_low and (self.at_most is None or self.value <= self.at_most)


@dataclass(frozen=True)
class Comparison:
    ratio: float  # the median of each round's ours / baseline
    ours: float
    baseline: float


def interleaved(
    ours: Callable[[], float], baseline: Callable[[], float], rounds: int = 7
) -> Comparison:
    """Each callable returns its measurement. A first round warms up; the order alternates."""
    pairs = []
    for round_number in range(rounds + 1):
        if round_number % 2:
            pairs.append((ours(), baseline()))
        else:
            theirs = baseline()
            pairs.append((ours(), theirs))
    del pairs[0]
    return Comparison(
        statistics.median(mine / theirs for mine, theirs in pairs),
        statistics.median(mine for mine, _ in pairs),
        statistics.median(theirs for _, theirs in pairs),
    )


def timed(work: Callable[[], object]) -> Callable[[], float]:
    """Turn work into a measurement of its seconds."""

    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return seconds


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
