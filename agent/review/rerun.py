"""What came out differently when a question was asked again, and which input changed."""

import difflib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from agent.review.calculations import calculation_in
from agent.review.grounds import Grounds
from agent.review.transcript import Transcript

MAX_CHANGES = 20


@dataclass(frozen=True)
class Comparison:
    same: bool
    lines: list[str]


def compare(then: Transcript, now: Transcript) -> Comparison:
    lines = [f"Asked again, as trace {now.trace.id}."]
    before, after = _outcome(then), _outcome(now)
    same = before == after if then.own else _states_the_same_figures(then, now)
    if same:
        lines.append("The answer is the same." if then.own else "The figures are the same.")
    else:
        difference = difflib.unified_diff(before, after, n=0, lineterm="")
        changed = (line for line in islice(difference, 2, None) if not line.startswith("@@"))
        lines += ["The answer differs:", *(f"  {line[0]} {line[1:]}" for line in changed)]
    if not (then.own and now.own):
        return Comparison(same, [*lines, "The trace is not govlab's, so it records no inputs."])
    inputs = _changes(then.own.inputs, now.own.inputs)
    inputs += _changes(then.own.versions, now.own.versions)
    results = _changes(_results(then), _results(now))
    lines += ["Inputs that changed:", *inputs] if inputs else ["No recorded input changed."]
    return Comparison(same, lines + (["Tool results that changed:", *results] if results else []))


def _outcome(transcript: Transcript) -> list[str]:
    figures = transcript.own.figures if transcript.own else ()
    return [
        f"status: {transcript.status}",
        *transcript.answer.splitlines(),
        *(f"figure: {json.dumps(one, ensure_ascii=False, sort_keys=True)}" for one in figures),
    ]


def _states_the_same_figures(then: Transcript, now: Transcript) -> bool:
    """Another agent words its answer in its own way, so today's results must support it."""
    today = Grounds(replace(then, calls=now.calls, skills=now.skills))
    return bool(today.figures) and not today.problems


def _results(transcript: Transcript) -> dict[str, Any]:
    return {
        place: value
        for call in transcript.calls
        if not (call.failed or calculation_in(call))
        for place, value in _leaves(
            call.output, f"{call.name}({', '.join(map(str, call.arguments.values()))}) "
        )
    }


def _leaves(data: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _leaves(item, f"{place}{key}.")
    else:
        yield place.rstrip(". "), data


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    changes = [
        f"  {place}: {str(before.get(place, 'none'))[:80]} → {str(after.get(place, 'none'))[:80]}"
        for place in {**before, **after}
        if before.get(place) != after.get(place)
    ]
    more = len(changes) - MAX_CHANGES
    return changes[:MAX_CHANGES] + ([f"  and {more:,} more"] if more > 0 else [])
