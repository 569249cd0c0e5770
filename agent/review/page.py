"""A trace as one HTML page that needs nothing else. The template escapes every value."""

import base64
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from importlib.resources import files
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from agent.budget.claims import Support
from agent.grounding.words import is_english
from agent.lab.checks import lab_checks
from agent.lab.other_apis import number_in
from agent.review import content
from agent.review.evidence import Evidence
from agent.review.messages import messages_in, tool_reply
from agent.review.verify import verify
from agent.review.waterfall import Axis
from agent.tracing.redact import Redactor
from agent.tracing.runs import Run, Trace
from govlab_common.cli import printable

MAX_PANEL_CHARACTERS = 100_000
_TABLE_LINE = re.compile(r"\S {2,}\S|^\s*[|│]|[█─]")
_VALUE = re.compile(r"(?<![\w.-])(\d+(?:\.\d+)?)(?![\w.-])")


@dataclass(frozen=True)
class Panel:
    """One part of a run. Every second piece of its text is a value that the answer uses."""

    title: str
    pieces: list[str]
    cut: int = 0


@dataclass(frozen=True)
class Passage:
    """Lines of the answer, as pieces of text with the figure that each is, if any."""

    is_table: bool
    pieces: list[tuple[str, Support | None]]


def render_page(trace: Trace, redactor: Redactor) -> str:
    def plain(value: object) -> object:
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return printable(redactor.text(str(value))) if is_text else value

    evidence = Evidence(trace)
    answer = redactor.text(evidence.answer)
    supported = evidence.verdict.supported if answer == evidence.answer else []
    runs = {run.id: run for run in trace.runs}
    cited = _cited_values(supported, evidence)
    script = _asset("trace.js")
    jinja = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=plain,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return jinja.get_template("trace.html").render(
        trace=trace,
        content=content,
        question=evidence.question,
        language="en" if is_english(evidence.question) else "pt-BR",
        passages=list(_passages(answer, supported)),
        figures=list({(found.text, found.result_ids): found for found in supported}.values()),
        report=verify(trace, evidence),
        lab=lab_checks(trace, evidence).values(),
        axis=Axis(trace),
        parallel=content.in_parallel(trace),
        runs=runs,
        # A run's own id is anyone's text, so anchors are numbered.
        anchors={run_id: f"run-{place}" for place, run_id in enumerate(runs, 1)},
        cited=cited,
        divisions={division.run: str(division) for division in evidence.divisions},
        panels=lambda run: list(_panels(run, cited.get(run.id, set()), redactor)),
        record=list(_record(trace, redactor)),
        style=_asset("trace.css"),
        script=script,
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _cited_values(supported: Sequence[Support], evidence: Evidence) -> dict[str, set[Decimal]]:
    quotients = {division.run.id: division.result for division in evidence.divisions}
    cited = defaultdict(set)
    for support in supported:
        if support.fact.kind in ("rank", "count"):
            continue  # small numbers stand all over a result
        for fact in (support.fact, *support.fact.parts):
            for run_id in fact.result_ids:
                cited[run_id].add(fact.value)
        for run_id in support.result_ids:
            if quotient := quotients.get(run_id):
                cited[run_id].add(quotient)
    return dict(cited)


def _passages(answer: str, supported: Sequence[Support]) -> Iterator[Passage]:
    pending = sorted(supported, key=lambda support: support.start, reverse=True)
    at = 0
    lines = answer.splitlines(keepends=True)
    for is_table, group in groupby(lines, lambda line: bool(_TABLE_LINE.search(line))):
        end = at + sum(map(len, group))
        pieces: list[tuple[str, Support | None]] = []
        while pending and pending[-1].start < end:
            support = pending.pop()
            pieces += [(answer[at : support.start], None), (support.text, support)]
            at = support.end
        pieces.append((answer[at:end].rstrip("\n"), None))
        pieces[0] = pieces[0][0].lstrip("\n"), None
        at = max(at, end)
        yield Passage(is_table, pieces)


def _panels(run: Run, cited: set[Decimal], redactor: Redactor) -> Iterator[Panel]:
    conversation = list(messages_in(run.inputs)) if run.run_type == "llm" else []
    reply = content.model_reply(run) if conversation else None
    parts: dict[str, Any] = {"Error": run.error}
    if conversation:
        said = (f"[{message.role}]\n{message.shown}" for message in conversation)
        parts |= {"The model read": "\n\n".join(said)}
        parts |= {"It wrote": reply.shown if reply else run.outputs}
    else:
        parts |= {"Inputs": run.inputs, "Result": tool_reply(run.outputs)[0]}
    parts["Metadata"] = {key: item for key, item in run.metadata.items() if key != "checksums"}
    parts |= {"Tags": run.raw.get("tags"), "Events": run.raw.get("events")}
    for title, value in parts.items():
        if value in (None, "", {}, []):
            continue
        value = redactor.value(value)
        text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        pieces = _split_at(text[:MAX_PANEL_CHARACTERS], cited if title == "Result" else set())
        yield Panel(title, pieces, max(0, len(text) - MAX_PANEL_CHARACTERS))


def _split_at(text: str, values: set[Decimal]) -> list[str]:
    pieces, at = [], 0
    for match in _VALUE.finditer(text) if values else ():
        if number_in(match[0]) in values:
            pieces += [text[at : match.start()], match[0]]
            at = match.end()
    return [*pieces, text[at:]]


def _record(trace: Trace, redactor: Redactor) -> Iterator[tuple[str, str]]:
    """What is needed to repeat the question."""
    yield "trace", trace.id
    metadata = redactor.value(trace.root.metadata)
    for key in ("model", "tenant"):
        if metadata.get(key):
            yield key, str(metadata[key])
    for key, label in (("hashes", "{} hash"), ("versions", "{}")):
        if isinstance(metadata.get(key), dict):
            yield from ((label.format(name), str(item)) for name, item in metadata[key].items())
