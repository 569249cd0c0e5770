"""Asks a trace's question again, and tells what came out differently and which input changed."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from agent.cli.running import agent_settings, run_async
from agent.review.content import answer_of, question_of, status_of
from agent.review.evidence import Evidence
from agent.tracing.read import read_trace
from agent.tracing.runs import Trace
from govlab_common.errors import GovlabError

MAX_CHANGES = 20


@dataclass(frozen=True)
class Comparison:
    same: bool
    lines: list[str]


def ask_again(trace: Trace) -> Trace:
    """With today's model and configuration: a trace is data, and chooses neither."""
    from agent.harness import open_harness  # slow to import

    question, tenant = question_of(trace), trace.root.metadata.get("tenant")
    if not question:
        raise GovlabError("The trace holds no question to ask again.", "Leave --rerun out.")
    if trace.by_govlab and trace.root.metadata.get("turn", 1) != 1:
        raise GovlabError(
            "This question followed others in a conversation, and cannot be asked alone.",
            "Leave --rerun out.",
        )

    async def ask() -> Trace:
        async with open_harness(agent_settings()) as harness:
            named = str(tenant) if tenant and trace.by_govlab else None
            answer = await harness.ask(question, tenant=named)
        assert answer.trace_path is not None
        return read_trace(answer.trace_path)

    return run_async(ask())


def compare(then: Trace, now: Trace) -> Comparison:
    lines = [f"Asked again, as trace {now.id}."]
    before, after = _outcome(then), _outcome(now)
    same = before == after if then.by_govlab else _states_the_same_figures(then, now)
    if same:
        lines.append("The answer is the same." if then.by_govlab else "The figures are the same.")
    else:
        difference = difflib.unified_diff(before, after, n=0, lineterm="")
        changed = (line for line in islice(difference, 2, None) if not line.startswith("@@"))
        lines += ["The answer differs:", *(f"  {line[0]} {line[1:]}" for line in changed)]
    if not then.by_govlab:
        return Comparison(same, [*lines, "The trace is not govlab's, so it records no inputs."])
    inputs = _changes(_inputs(then), _inputs(now))
    results = _changes(_results(then), _results(now))
    lines += ["Inputs that changed:", *inputs] if inputs else ["No recorded input changed."]
    return Comparison(same, lines + (["Tool results that changed:", *results] if results else []))


def _outcome(trace: Trace) -> list[str]:
    figures = trace.root.outputs.get("figures")
    return [
        f"status: {status_of(trace)}",
        *answer_of(trace).splitlines(),
        *(
            f"figure: {json.dumps(figure, ensure_ascii=False, sort_keys=True)}"
            for figure in (figures if isinstance(figures, list) else [])
        ),
    ]


def _states_the_same_figures(then: Trace, now: Trace) -> bool:
    """Another agent words its answer in its own way."""
    stated, again = (
        {
            support.fact.value.quantize(Decimal("0.01"))
            if support.fact.parts
            else support.fact.value
            for support in Evidence(trace).verdict.supported
        }
        for trace in (then, now)
    )
    return bool(stated) and stated <= again


def _inputs(trace: Trace) -> dict[str, Any]:
    metadata = trace.root.metadata
    named = dict(_leaves({"model": metadata.get("model")}))
    named |= _leaves(metadata.get("hashes") or {})
    return named | dict(_leaves(metadata.get("versions") or {}, "version of "))


def _results(trace: Trace) -> dict[str, Any]:
    return {
        place: value
        for _, result in Evidence(trace).returned
        if not result.failed
        for place, value in _leaves(
            result.output, f"{result.name}({', '.join(map(str, result.arguments.values()))}) "
        )
    }


def _leaves(data: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _leaves(item, f"{place}{key}.")
    else:
        yield place.rstrip(". "), data


def _changes(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    changes = [
        f"  {place}: {str(before.get(place, 'none'))[:80]} → {str(after.get(place, 'none'))[:80]}"
        for place in before | after
        if before.get(place) != after.get(place)
    ]
    more = len(changes) - MAX_CHANGES
    return changes[:MAX_CHANGES] + ([f"  and {more:,} more"] if more > 0 else [])
