"""A trace as one HTML page that needs nothing else. The template escapes every value."""

import base64
import hashlib
import json
import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from importlib.resources import files
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from agent.grounding.numbers import decimal_of
from agent.grounding.results import values_in
from agent.grounding.words import is_english
from agent.review import content
from agent.review.calculations import calculation_in
from agent.review.check import Check
from agent.review.grounds import Figure, Grounds
from agent.review.kinds import http_status
from agent.review.messages import messages_in, model_reply, tool_reply
from agent.review.transcript import Transcript
from agent.review.verify import verify
from agent.review.waterfall import Axis
from agent.tracing.redact import Redactor
from agent.tracing.runs import Run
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
    pieces: list[tuple[str, Figure | None]]


def anchor(run: Run) -> str:
    """The same on every page of a trace. A run's id is anyone's text, so odd ones are hashed."""
    is_plain = re.fullmatch(r"[A-Za-z0-9-]{1,64}", run.id)
    return f"run-{run.id if is_plain else uuid.uuid5(uuid.NAMESPACE_OID, ascii(run.id))}"


def render_page(
    transcript: Transcript, redactor: Redactor, lab_checks: Iterable[Check] = ()
) -> str:
    def plain(value: object) -> object:
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return printable(redactor.text(str(value))) if is_text else value

    trace, grounds = transcript.trace, Grounds(transcript)
    answer = redactor.text(transcript.answer)
    supported = grounds.figures if answer == transcript.answer else []
    calls = {call.id: call for call in transcript.calls}
    cited = _cited_values(supported, transcript)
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
        transcript=transcript,
        http_status=http_status,
        question=transcript.question,
        language="en" if is_english(transcript.question) else "pt-BR",
        passages=list(_passages(answer, supported)),
        figures=list({found.text: found for found in supported}.values()),
        report=verify(transcript, grounds),
        lab=list(lab_checks),
        axis=Axis(trace),
        parallel=content.in_parallel(trace),
        calls=calls,
        anchors={run.id: anchor(run) for run in trace.runs},
        cited=cited,
        divisions={call.run: calculation_in(call) for call in transcript.calls},
        panels=lambda run: list(_panels(run, cited.get(run.id, set()), redactor)),
        record=[("trace", trace.id), *(transcript.own.inputs.items() if transcript.own else ())],
        style=_asset("trace.css"),
        script=script,
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _cited_values(figures: Sequence[Figure], transcript: Transcript) -> dict[str, set[Decimal]]:
    places = {(place.call_id, place.path) for figure in figures for place in figure.places}
    cited = defaultdict(set)
    for call in transcript.calls:
        for path, value in values_in(call.output):
            if (call.id, path) in places and (number := decimal_of(value)) is not None:
                cited[call.run.id].add(number)
    return dict(cited)


def _passages(answer: str, supported: Sequence[Figure]) -> Iterator[Passage]:
    pending = sorted(supported, key=lambda support: support.start, reverse=True)
    at = 0
    lines = answer.splitlines(keepends=True)
    for is_table, group in groupby(lines, lambda line: bool(_TABLE_LINE.search(line))):
        end = at + sum(map(len, group))
        pieces: list[tuple[str, Figure | None]] = []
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
    reply = model_reply(run) if conversation else None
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
        if decimal_of(match[0]) in values:
            pieces += [text[at : match.start()], match[0]]
            at = match.end()
    return [*pieces, text[at:]]
