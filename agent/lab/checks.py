"""What the lab asks of a trace: the skill, both API calls, and their combination in the answer.

Tools are known by what they are called or by what they return, so anyone's names will do.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from agent.budget.facts import Fact
from agent.grounding.words import fold
from agent.lab.other_apis import POPULATION
from agent.review.check import Check, counted, judged, not_checked
from agent.review.content import is_request, is_wait, status_of, was_rate_limited
from agent.review.evidence import BUDGET, Evidence, skill_named
from agent.tracing.redact import Redactor
from agent.tracing.runs import Run, Trace
from govlab_common.known_secrets import MASK

LAB_SKILL = "brazilian-gov-research"
# What others write in a secret's place, and the lab's published one.
_PLACEHOLDER = re.compile(
    r"[\[<]?(?:redacted|hidden|masked|secret_detected)[\]>]?|\*{3,}|\$\{?[A-Z_]{3,60}\}?|lab-secret",
    re.IGNORECASE,
)


def lab_checks(trace: Trace, evidence: Evidence | None = None) -> dict[str, Check]:
    """By key: skill, budget, population, combination, secrets and rate_limit (the bonus)."""
    evidence = evidence or Evidence(trace)
    budget, population = _api_calls(evidence)
    checks = [
        _check_skill(trace),
        _check_call("budget", "The budget was fetched", budget),
        _check_call("population", "The population was fetched", population),
        _check_combination(evidence, bool(budget and population)),
        _check_secrets(trace),
        _check_rate_limit(trace),
    ]
    return {check.key: check for check in checks}


def _check_skill(trace: Trace) -> Check:
    key, title = "skill", "A skill was activated"
    for run in trace.runs:
        if not run.error and (name := skill_named(run) or _skill_in_labels(run, trace)):
            return Check(key, title, "pass", (name,), (run.id,))
    return Check(key, title, "fail", ("No run activates or reads a skill.",))


def _skill_in_labels(run: Run, trace: Trace) -> str | None:
    """Some harnesses give the skill no run of its own, and label another run with it."""
    labels = [run.name]
    if not trace.by_govlab:
        labels += [str(run.metadata.get(key)) for key in ("skill", "active_skill", "skill_name")]
        labels.append(str(run.raw.get("tags")))
    return LAB_SKILL if any(LAB_SKILL in label for label in labels) else None


def _api_calls(evidence: Evidence) -> tuple[list[Run], list[Run]]:
    returned: defaultdict[str, list[Fact]] = defaultdict(list)
    for fact in evidence.facts:
        if fact.kind != "count" and not fact.parts:
            returned[fact.result_ids[0]].append(fact)
    budget, population = [], []
    for run, result in evidence.returned:
        if not (facts := returned[run.id]):
            continue
        paths = [text for text in map(str, result.arguments.values()) if "/" in text]
        words = fold(" ".join([*(inner.name for inner in run.walk()), *paths]))
        has_people = any(fact.kind == "population" for fact in facts)
        if BUDGET.search(words):
            budget.append(run)
        elif POPULATION.search(words) or (has_people and not any(fact.stage for fact in facts)):
            population.append(run)
        elif not has_people and any(fact.kind == "amount" and fact.town for fact in facts):
            budget.append(run)
    return budget, population


def _check_call(key: str, title: str, calls: Sequence[Run]) -> Check:
    if not calls:
        return Check(key, title, "fail", (f"No call returned a {key}.",))
    requests = [run for run in calls[0].walk() if is_request(run) and not run.error]
    shown = requests[-1] if requests else calls[0]
    return Check(key, title, "pass", (shown.name[:200],), tuple(run.id for run in calls))


def _check_combination(evidence: Evidence, has_both: bool) -> Check:
    key, title = "combination", "The answer combines the two"
    if evidence.verdict.problems:
        return judged(key, title, evidence.verdict.problems, "")
    for support in evidence.verdict.supported:
        if support.fact.parts and has_both:
            amount, people = support.fact.parts
            detail = f"{support.text} = {amount.value} ÷ {people.value}"
            return Check(key, title, "pass", (detail,), support.result_ids)
    detail = "The answer does not divide one call's amount by the other's population."
    return Check(key, title, "fail", (detail,))


def _check_secrets(trace: Trace) -> Check:
    redactor = Redactor()
    faults = (
        f"{run.label} holds what looks like a secret in {field}."
        for run in trace.runs
        for field, value in run.raw.items()
        if next(_secrets_in(value, redactor), None)
    )
    return judged("secrets", "No secret in the trace", faults, "No token, key or password found.")


def _secrets_in(value: Any, redactor: Redactor, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _secrets_in(item, redactor, name)
    elif isinstance(value, list):
        for item in value:
            yield from _secrets_in(item, redactor)
    elif isinstance(value, str) and value:
        is_named = redactor.is_sensitive(key)
        if is_named or redactor.text(value) != value:
            text = _PLACEHOLDER.sub(MASK, value)
            if redactor.text(text) != text or (is_named and MASK not in text):
                yield value


def _check_rate_limit(trace: Trace) -> Check:
    key, title = "rate_limit", "A 429 was survived (bonus)"
    refused = [run for run in trace.runs[1:] if was_rate_limited(run)]
    waits = [run for run in trace.runs if is_wait(run)]
    refused = refused or [run for run in waits if "429" in f"{run.name}{run.inputs}"]
    if not refused:
        return not_checked(key, title, "No call met the rate limit.")
    ids = tuple(run.id for run in refused)
    if status_of(trace) != "answered":
        return Check(key, title, "fail", ("A call met the limit, and no answer followed.",), ids)
    detail = f"{counted(len(refused), 'refusal')}, {counted(len(waits), 'wait')}, then an answer."
    return Check(key, title, "pass", (detail,), ids)
