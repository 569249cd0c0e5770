"""Checks a trace against itself, with no server. It finds inconsistency, not authorship."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations
from typing import Any

from agent.grounding.numbers import decimal_of
from agent.grounding.quantities import EXACT, rounded
from agent.grounding.results import values_in
from agent.review.calculations import calculation_in
from agent.review.check import Check, judged, not_checked
from agent.review.grounds import Grounds
from agent.review.phrases import Phrase, say
from agent.review.structure import check_calls, check_complete, check_tree, check_unchanged
from agent.review.transcript import Transcript
from agent.tracing.files import CUT_KEY


@dataclass(frozen=True)
class Report:
    checks: Sequence[Check]

    @property
    def problems(self) -> list[str]:
        return [fault for check in self.checks if check.status == "fail" for fault in check.details]

    @property
    def ok(self) -> bool:
        return not self.problems


def verify(
    transcript: Transcript, grounds: Grounds | None = None, *, checksums: bool = True
) -> Report:
    """Without `checksums`, an edit passes as long as the trace still agrees with itself."""
    grounds = grounds or Grounds(transcript)
    return Report(
        [
            check_complete(transcript.trace),
            check_tree(transcript.trace),
            *([check_unchanged(transcript)] if checksums else []),
            check_calls(transcript),
            check_arithmetic(transcript),
            check_figures(grounds),
            check_answer(grounds),
        ]
    )


def check_arithmetic(transcript: Transcript) -> Check:
    key, title = "arithmetic", say("arithmetic.title")
    made = [one for call in transcript.calls if (one := calculation_in(call))]
    if not made:
        return not_checked(key, title, say("arithmetic.none"))
    faults = (
        say("arithmetic.wrong", run=one.call.run.label, calculation=str(one))
        for one in made
        if not one.is_right
    )
    return judged(key, title, faults, say("arithmetic.seen", count=len(made)))


def check_figures(grounds: Grounds) -> Check:
    """The numbers in the `figures` of `govlab ask --json`."""
    key, title = "figures", say("figures.title")
    own = grounds.transcript.own
    if not (own and own.figures):
        return not_checked(key, title, say("figures.none"))
    held = [
        (path[-1] if path else None, number)
        for result in grounds.results
        for path, value in values_in([result.arguments, result.output])
        if (number := decimal_of(value)) is not None
    ]
    derived = (each.value for each in grounds.domain.evidence(grounds.results).quantities)
    known = {number for _, number in held} | set(map(rounded, derived))
    by_key: dict[object, set[Decimal]] = {}
    for name, number in held:
        by_key.setdefault(name, set()).add(number)
    faults = [
        say("figures.unfounded", place=place, fields=", ".join(fields))
        for place, figure in enumerate(own.figures, 1)
        if (fields := list(_unfounded(figure, known, by_key)))
    ]
    if faults and (doubt := _why_results_may_be_elsewhere(grounds.transcript)):
        return not_checked(key, title, doubt)
    return judged(key, title, faults, say("figures.seen", count=len(own.figures)))


def check_answer(grounds: Grounds) -> Check:
    key, title, transcript = "answer", say("answer.title"), grounds.transcript
    if transcript.failed:
        return not_checked(key, title, say("answer.error"))
    if not transcript.answer:
        if transcript.status == "answered":
            return Check(key, title, "fail", (say("answer.lost"),))
        return not_checked(key, title, say("answer.none"))
    if transcript.lack:
        return not_checked(key, title, say("answer.no_results"))
    if grounds.problems and (doubt := _why_results_may_be_elsewhere(transcript)):
        return not_checked(key, title, doubt)
    faults = list(grounds.problems)
    has_no_author = transcript.runs_of("model") and transcript.answer_run is transcript.trace.root
    if transcript.own and transcript.status == "answered" and has_no_author:
        faults.append(say("answer.reworded"))
    if not (faults or grounds.figures):
        return not_checked(key, title, say("answer.no_figure"))
    return judged(key, title, faults, say("answer.seen", count=len(grounds.figures)))


def _why_results_may_be_elsewhere(transcript: Transcript) -> Phrase | None:
    if any(call.run.metadata.get(CUT_KEY) for call in transcript.calls):
        return say("answer.cut")
    return say("answer.follow_up") if transcript.own and transcript.own.follows_others else None


def _unfounded(
    figure: dict[str, Any], known: set[Decimal], by_key: dict[object, set[Decimal]]
) -> Iterator[str]:
    numbers = {name: n for name, value in figure.items() if (n := decimal_of(value)) is not None}
    pairs = permutations(list(numbers.values())[:20], 2)
    quotients = {rounded(EXACT.divide(top, bottom)) for top, bottom in pairs if bottom}
    for name, value in figure.items():
        if name in numbers:
            if numbers[name] not in known and numbers[name] not in quotients:
                yield name
        elif (named := by_key.get(str(value))) and named.isdisjoint(numbers.values()):
            yield name  # it is the key of a number in the results, but of none of this figure's
