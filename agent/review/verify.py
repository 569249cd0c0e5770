"""Checks a trace against itself, with no server. It finds inconsistency, not authorship."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations
from typing import Any

from agent.grounding.evidence import CALCULATE, DIVIDE
from agent.grounding.numbers import decimal_of
from agent.grounding.quantities import EXACT, rounded
from agent.grounding.results import values_in
from agent.review.calculations import calculation_in
from agent.review.check import MAX_FINDINGS, Check, judged, not_checked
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
    """The `figures` of `govlab ask --json`, field by field."""
    key, title = "figures", say("figures.title")
    own = grounds.transcript.own
    if not (own and own.figures):
        return not_checked(key, title, say("figures.none"))
    known: dict[object, set[object]] = defaultdict(set)  # by key, and all under None
    for result in grounds.results:
        for path, value in values_in([result.arguments, result.output]):
            if result.name not in (CALCULATE, DIVIDE) and not isinstance(value, dict | list):
                known[path[-1]].add(_plain(value))
    known[None] = {*known, *(value for values in known.values() for value in values)}
    derived = grounds.domain.evidence(grounds.results).quantities
    known[None] |= {rounded(quantity.value) for quantity in derived}
    faults = [
        say("figures.unfounded", place=place, fields=", ".join(fields))
        for place, figure in enumerate(own.figures, 1)
        if (fields := list(_unfounded(figure, known)))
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
    seen = say("answer.seen", count=len(grounds.figures))
    if asides := ", ".join(number.text for number in grounds.asides[:MAX_FINDINGS]):
        seen = say("answer.seen_but", seen=seen, asides=asides)
    return judged(key, title, faults, seen)


def _why_results_may_be_elsewhere(transcript: Transcript) -> Phrase | None:
    if any(call.run.metadata.get(CUT_KEY) for call in transcript.calls):
        return say("answer.cut")
    return say("answer.follow_up") if transcript.own and transcript.own.follows_others else None


def _unfounded(figure: dict[str, Any], known: dict[object, set[object]]) -> Iterator[str]:
    fields = {name: _plain(v) for name, v in figure.items() if isinstance(v, str | int | float)}
    numbers = [value for value in fields.values() if isinstance(value, Decimal)]
    pairs = permutations(numbers[:20], 2)
    quotients = {rounded(EXACT.divide(top, bottom)) for top, bottom in pairs if bottom}
    for name, value in fields.items():
        # A text may be the key under which the results give one of the figure's numbers.
        under_it = {each for each in known.get(value, ()) if isinstance(each, Decimal)}
        is_wrong_key = isinstance(value, str) and under_it and under_it.isdisjoint(numbers)
        if is_wrong_key or not (value in known[None] or value in quotients):
            yield name


def _plain(value: object) -> object:
    return value if (number := decimal_of(value)) is None else number
