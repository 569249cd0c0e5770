"""Puts an answer together: its status, its text, and the keys of its figures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agent.budget.planner.findings import Findings
from agent.budget.planner.intent import Intent
from agent.budget.planner.remarks import gap_lines, import_hint, note_lines, source_lines
from agent.budget.planner.report import Report
from agent.budget.planner.tools import Data, Tools, call
from agent.budget.wording import Wording, town_name
from agent.domain import Status

_KEY = ("ibge_code", "year", "function", "stage")


class Answer(NamedTuple):
    status: Status
    text: str
    figures: Sequence[Data] = ()


def figures_answer(
    intent: Intent, findings: Findings, corrections: Mapping[str, str], say: Wording
) -> Answer:
    gaps = gap_lines(findings, say)
    closing = note_lines(intent, findings, corrections, say)
    closing += [*import_hint(intent, findings, say), *source_lines(findings, say)]
    if not findings.rows:
        return Answer("no_data", "\n".join([*(gaps or [say("gap.none")]), *closing]))
    paragraphs = [*Report(intent, findings, say).paragraphs(), "\n".join([*gaps, *closing])]
    figures = [
        dict(zip(_KEY, row.key, strict=True), per_capita=intent.per_capita)
        for row in findings.rows
        if row.amount is not None
    ]
    return Answer("answered", "\n\n".join(filter(None, paragraphs)), figures)


def search_answer(intent: Intent, tools: Tools, say: Wording) -> Answer:
    places = filter(None, (cell.place for cell in intent.cells))
    replies = tools.run([call("search_municipalities", query=name, uf=uf) for name, uf in places])
    towns = [town for reply in replies for town in reply.data.get("matches", ())]
    exact = [town for town in towns if town["matched_by"] != "similar"]
    key = "answer.match" if exact else "answer.similar"
    lines = [say(key, town=town_name(town), code=town["ibge_code"]) for town in exact or towns]
    notes = {note["code"] for reply in replies for note in reply.data.get("notes", ())}
    closing = [say("ask.demo_has_few")] if "demo" in notes else []
    text = "\n".join([*(lines or [say("gap.no_match")]), *closing])
    return Answer("answered" if lines else "no_data", text)
