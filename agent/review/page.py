"""A trace as one HTML page that needs nothing else. The template escapes every value."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from agent.grounding.quantities import Path
from agent.grounding.words import is_english
from agent.review import content
from agent.review.calculations import calculation_in
from agent.review.check import Check
from agent.review.grounds import Figure, Grounds
from agent.review.kinds import http_status
from agent.review.outline import Row, anchor, outline
from agent.review.panels import Panels
from agent.review.passages import passages
from agent.review.phrases import Language, Phrase, say
from agent.review.places import Place
from agent.review.transcript import Transcript
from agent.review.verify import verify
from agent.review.waterfall import Axis
from agent.tracing.redact import Redactor
from govlab_common.cli import printable


@dataclass(frozen=True)
class Link:
    """To one value in one call's result."""

    anchor: str
    tool: str
    where: str


def render_page(
    transcript: Transcript,
    redactor: Redactor,
    lab_checks: Iterable[Check] = (),
    language: Language = "en",
    everything: bool = False,
) -> str:
    """`everything` also shows the runs that are folded away by default."""
    trace, grounds = transcript.trace, Grounds(transcript)
    rows = outline(transcript, everything)
    answer = redactor.text(transcript.answer)
    figures = grounds.figures if answer == transcript.answer else []
    links, cited = _links(figures, rows, redactor)
    panels, script = Panels(redactor, language), _asset("trace.js")
    template = _templates(redactor, language).get_template("trace.html")
    return template.render(
        language=language,
        answer_language="en" if is_english(transcript.question) else "pt-BR",
        transcript=transcript,
        trace=trace,
        passages=list(passages(answer, figures)),
        figures=list({(figure.text, *figure.places): figure for figure in figures}.values()),
        links=links,
        report=verify(transcript, grounds),
        lab=list(lab_checks),
        rows=rows,
        anchors={run.id: anchor(run) for row in rows for run in (row.run, *row.folded)},
        axis=Axis(transcript),
        panels=lambda row: panels.of(row, cited[row]),
        gist=partial(_gist, redactor=redactor, language=language),
        style=_asset("trace.css"),
        script=script,
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _templates(redactor: Redactor, language: Language) -> Environment:
    def plain(value: object) -> object:
        value = value.text(language) if isinstance(value, Phrase) else value
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return printable(redactor.text(str(value))) if is_text else value

    jinja = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=plain,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.globals |= {"say": say, "content": content, "http_status": http_status}
    return jinja


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _links(
    figures: Sequence[Figure], rows: Sequence[Row], redactor: Redactor
) -> tuple[dict[Place, Link], dict[Row, dict[Path, str]]]:
    """Each place's link, and for each row the anchors that its result must hold."""
    row_of = {row.call.id: row for row in rows if row.call}
    links, cited = {}, defaultdict[Row, dict[Path, str]](dict)
    for place in dict.fromkeys(place for figure in figures for place in figure.places):
        row = row_of[place.call_id]
        cited[row][place.path] = name = f"{anchor(row.run)}-value-{len(cited[row]) + 1}"
        where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place.path)
        if not isinstance(place.value, dict | list):
            where += f" = {content.shortened(redactor.text(str(place.value)), 60)}"
        links[place] = Link(name, row.run.name, where.lstrip(". ="))
    return links, cited


def _gist(row: Row, redactor: Redactor, language: Language) -> str:
    """A few words beside a run's name. They are redacted first: a cut could split a secret."""
    if row.kind == "request":
        return ""
    if row.error and not any(child.error for child in row.children):
        return content.shortened(redactor.text(row.error), 200)
    if row.kind == "model":
        return content.model_gist(row.run, language)
    if row.call is None or row.children:
        return ""
    if calculation := calculation_in(row.call):
        return str(calculation)
    given = redactor.value(row.arguments).values()
    return content.shortened(", ".join(map(content.on_one_line, given)), 60)
