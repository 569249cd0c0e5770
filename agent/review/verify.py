"""Checks a trace against itself, with no server. It finds inconsistency, not authorship."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from agent.budget.facts import Fact
from agent.lab.other_apis import number_in
from agent.review.check import Check, counted, judged, not_checked
from agent.review.content import model_reply, status_of
from agent.review.evidence import Division, Evidence
from agent.review.messages import tool_reply
from agent.review.structure import check_calls, check_complete, check_tree, check_unchanged
from agent.tracing.runs import Trace


@dataclass(frozen=True)
class Report:
    checks: Sequence[Check]

    @property
    def problems(self) -> list[str]:
        return [fault for check in self.checks if check.status == "fail" for fault in check.details]

    @property
    def ok(self) -> bool:
        return not self.problems


def verify(trace: Trace, evidence: Evidence | None = None, *, checksums: bool = True) -> Report:
    """Without `checksums`, an edit passes as long as the trace still agrees with itself."""
    evidence = evidence or Evidence(trace)
    return Report(
        [
            check_complete(trace),
            check_tree(trace),
            *([check_unchanged(trace)] if checksums else []),
            check_calls(trace),
            check_arithmetic(evidence),
            check_figures(evidence),
            check_answer(evidence),
        ]
    )


def check_arithmetic(evidence: Evidence) -> Check:
    key, title = "arithmetic", "The arithmetic is right"
    divisions = evidence.divisions
    if not divisions:
        return not_checked(key, title, "No division is recorded as a run.")
    faults = [fault for division in divisions for fault in _division_faults(division)]
    returned = {fact.value for fact in evidence.facts}
    # A model may divide wrong numbers and then correct itself, so one sound division is enough.
    if status_of(evidence.trace) == "answered" and not any(
        division.numerator in returned and _is_known(division.denominator, returned)
        for division in divisions
    ):
        faults.append(f"The terms of {divisions[-1]} are not numbers that a tool returned.")
    seen = f"{divisions[0]}." if len(divisions) == 1 else f"{len(divisions)} divisions recomputed."
    return judged(key, title, faults, seen)


def check_figures(evidence: Evidence) -> Check:
    """The `figures` of `govlab ask --json`, field by field."""
    key, title = "figures", "The figures come from tool results"
    figures = evidence.trace.root.outputs.get("figures")
    if not figures or not evidence.trace.by_govlab:
        return not_checked(key, title, "The trace lists no figures apart from its answer.")
    by_value = defaultdict(list)
    for fact in evidence.facts:
        by_value[fact.value].append(fact)
    figures = figures if isinstance(figures, list) else [figures]
    faults = [
        f"Figure {place}: {fault}."
        for place, figure in enumerate(figures, 1)
        for fault in _figure_faults(figure if isinstance(figure, dict) else {}, by_value, evidence)
    ]
    return judged(key, title, faults, f"{counted(len(figures), 'figure')} checked field by field.")


def check_answer(evidence: Evidence) -> Check:
    key, title = "answer", "The answer rests on tool results"
    trace = evidence.trace
    if not evidence.answer:
        if status_of(trace) == "answered":
            return judged(key, title, ["The status is answered, but there is no answer."], "")
        return not_checked(key, title, "The root run holds no answer.")
    if trace.by_govlab and status_of(trace) == "error" and not trace.root.outputs.get("figures"):
        return not_checked(key, title, "The question ended in an error.")
    faults = list(evidence.verdict.problems)
    models = [run for run in trace.runs if run.run_type == "llm"]
    if trace.by_govlab and status_of(trace) == "answered" and models:
        reply = model_reply(models[-1])
        if not reply or not reply.text or reply.text.strip() not in evidence.answer:
            faults.append("The answer is not what the model last wrote.")
    if not faults and not evidence.verdict.supported:
        return not_checked(key, title, "The answer states no figure.")
    seen = f"{counted(len(evidence.verdict.supported), 'number')} traced to a tool result."
    return judged(key, title, faults, seen)


def _division_faults(division: Division) -> Iterator[str]:
    if not division.is_right:
        yield f"{division.run.label} says {division}, which is wrong."
    output = tool_reply(division.run.outputs)[0]
    for name, term in (("numerator", division.numerator), ("denominator", division.denominator)):
        if isinstance(output, dict) and name in output and number_in(output[name]) != term:
            yield f"{division.run.label} reports another {name} than it was given."


def _is_known(denominator: Decimal, returned: set[Decimal]) -> bool:
    is_constant = denominator <= 12 or denominator.normalize().as_tuple().digits == (1,)
    return is_constant or denominator in returned


def _figure_faults(
    figure: dict[str, Any], by_value: dict[Decimal, list[Fact]], evidence: Evidence
) -> Iterator[str]:
    amount, people = number_in(figure.get("amount")), number_in(figure.get("population"))
    if amount is None or not any(_is_amount_of(figure, fact) for fact in by_value.get(amount, [])):
        stated = ", ".join(
            str(figure.get(key)) for key in ("municipio", "year", "function", "stage")
        )
        yield f"no tool returned the amount {figure.get('amount')} for {stated}"
    if figure.get("population") is not None and not any(
        fact.kind == "population"
        and _is_town_of(figure, fact)
        and fact.year in (None, figure.get("population_year"))
        for fact in by_value.get(people or Decimal(0), [])
    ):
        stated = f"{figure['population']} for {figure.get('population_year')}"
        yield f"no tool returned the population {stated}"
    if (per_capita := figure.get("per_capita")) is not None:
        terms = amount or Decimal(0), people or Decimal(0)
        if not Division(evidence.trace.root, *terms, number_in(per_capita), places=2).is_right:
            yield f"{per_capita} is not {amount} ÷ {people}"


def _is_amount_of(figure: dict[str, Any], fact: Fact) -> bool:
    labels = {"year": fact.year, "function": fact.function, "stage": fact.stage}
    labels["source"] = fact.source
    return (
        fact.kind == "amount"
        and _is_town_of(figure, fact)
        and all(label in (None, figure.get(key)) for key, label in labels.items())
    )


def _is_town_of(figure: dict[str, Any], fact: Fact) -> bool:
    town = fact.town
    return town is None or (
        town.ibge_code in (None, figure.get("ibge_code"))
        and town.name == figure.get("municipio")
        and town.uf in (None, figure.get("uf"))
    )
