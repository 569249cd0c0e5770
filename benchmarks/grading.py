"""Time and memory of grading a class of 300, against a class of 30."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agent.lab.grading.pages import class_page
from agent.lab.grading.report import GradeReport
from benchmarks.ratios import Row, interleaved, peak_megabytes, timed
from tests.support.submissions import graded_together, make_class, minimal_solution

USUAL = 30
LINEAR = 10


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        with minimal_solution(solution := Path(scratch, "solution")):
            paths = sorted(make_class(solution, Path(scratch, "class"), 10 * USUAL).iterdir())
        large, usual = partial(grade, paths), partial(grade, paths[:USUAL])
        both = interleaved(timed(large), timed(usual), rounds=5)
        detail = f"{both.ours:.2f} s against {both.baseline:.2f} s"
        yield Row("Grading ten times the class: time", both.ratio, at_most=LINEAR, detail=detail)
        more, less = peak_megabytes(large), peak_megabytes(usual)
        detail = f"{more:.1f} MB against {less:.1f} MB allocated"
        yield Row("Grading ten times the class: memory", more / less, at_most=LINEAR, detail=detail)


def grade(paths: list[Path]) -> None:
    grades = graded_together(*paths)
    assert [one.status for one in grades] == ["pass"] * len(paths)
    assert class_page(GradeReport(grades, "en")).count("<section") == len(paths)
