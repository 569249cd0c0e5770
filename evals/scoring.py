"""Right, declined or wrong, and the report of a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from evals.expected import Figure
from evals.questions import Question

Verdict = Literal["right", "declined", "wrong"]
VERDICTS: tuple[Verdict, ...] = ("right", "declined", "wrong")
PASS_MARK = 0.9  # of the answerable questions; none of any kind may be wrong


@dataclass(frozen=True)
class Result:
    question: Question
    expected: list[Figure]
    status: str
    text: str
    figures: list[Figure]
    trace_id: str | None = None
    expected_value: str | None = None
    computed: Sequence[str] = ()

    @property
    def verdict(self) -> Verdict:
        """Declined is no figure where one was due, or no figure for another reason."""
        if self.status != "answered":
            return "right" if self.status in self.question.status else "declined"
        is_computed = self.expected_value in (None, *self.computed)
        return "right" if self.expected and is_computed and self._figures_match() else "wrong"

    def _figures_match(self) -> bool:
        fields = {name for figure in self.expected for name in figure}
        given, due = (
            [[str(figure.get(name)) for name in sorted(fields)] for figure in figures]
            for figures in (self.figures, self.expected)
        )
        ranking = self.question.ranking
        if not ranking:
            return sorted(given) == sorted(due)
        return bool(given) and given == (due if ranking.limit else due[: len(given)])


def passed(results: Sequence[Result]) -> bool:
    answerable = [result.verdict == "right" for result in results if result.expected]
    none_wrong = all(result.verdict != "wrong" for result in results)
    return none_wrong and sum(answerable) >= PASS_MARK * len(answerable)


def report(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        if result.verdict != "right":
            yield from _failure(result)
    yield f"{'':<20}{'questions':>10}" + "".join(f"{verdict:>10}" for verdict in VERDICTS)
    for name, group in (
        ("answerable", [result for result in results if result.expected]),
        ("must get no figure", [result for result in results if not result.expected]),
        ("all", results),
    ):
        counts = Counter(result.verdict for result in group)
        yield f"{name:<20}{len(group):>10}" + "".join(f"{counts[key]:>10}" for key in VERDICTS)


def _failure(result: Result) -> Iterator[str]:
    yield f"{result.verdict}: {' → '.join(result.question.ask)}"
    yield f"  expected  {' or '.join(result.question.status) or _brief(result.expected)}"
    if result.expected_value:
        yield f"  computed  {', '.join(result.computed) or 'nothing'}, for {result.expected_value}"
    first_line = result.text.partition("\n")[0]
    yield f"  got       {result.status}: {_brief(result.figures) or first_line}"
    yield f"  trace     {result.trace_id}\n"


def _brief(figures: Sequence[Figure]) -> str:
    shown = [" ".join(str(value) for value in figure.values() if value) for figure in figures[:3]]
    return "; ".join(shown) + f"; … ({len(figures)} in all)" * (len(figures) > 3)
