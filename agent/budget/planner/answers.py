"""Puts an answer together: its text, and the findings behind `--json`, the CSV and the chart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from agent.budget.figures import Figure, merged_by_key
from agent.budget.findings import Drawing, Findings, Point
from agent.budget.planner.dialogue import MAX_REMEMBERED
from agent.budget.planner.fetch import ordering_value
from agent.budget.planner.intent import Intent
from agent.budget.planner.labels import Labels, varying
from agent.budget.planner.remarks import (
    coverage_lines,
    gap_lines,
    import_hint,
    note_lines,
)
from agent.budget.planner.report import Report, joined, parts_of
from agent.budget.planner.results import Found, Result
from agent.budget.planner.statements import Statements
from agent.budget.planner.vocabulary import Term
from agent.budget.replies import QueryReply, QueryRow
from agent.budget.wording import Wording
from agent.grounding.evidence import Computed


class Answer(NamedTuple):
    text: str
    findings: Findings
    ranked: Sequence[Term] = ()  # the towns, areas or years that it puts in order
    assumed_year: int | None = None


def figures_answer(
    intent: Intent, found: Found, corrections: Mapping[str, str], say: Wording
) -> Answer:
    main, gaps, notes = list(found.main()), gap_lines(found, say), note_lines(found, say)
    if main:
        notes += [say(f"remark.{key}", text=text) for key, text in intent.remarks]
        notes += [
            say("remark.slip", typed=word, meant=meant) for word, meant in corrections.items()
        ]
    coverage = [*gaps, *coverage_lines(main, say)]
    closing = [*coverage, *(say("answer.note", text=note) for note in notes)]
    closing += [*import_hint(found, say), *say.sources(found.sources)]
    if not main:
        return Answer("\n".join(closing), Findings(status="no_data"))
    shown = joined([it for it in found.results if it.rows or not it.request.is_aside])
    paragraphs = dict.fromkeys(
        text for result in shown for text in Report(result, say, intent.centre).paragraphs()
    )
    figures = [it for result in main for row in result.rows for it in _went_in(result.reply, row)]
    findings = Findings(
        status="answered",
        figures=merged_by_key(figures),
        computed=[item for result in found.results for item in _computed(result, intent, say)],
        notes=notes,
        coverage=coverage or _full_coverage(main[0], say),
        english=say.language == "en",
        drawing=next((_drawing(result, say) for result in _richest_first(shown)), None),
    )
    # What was asked for and is not there comes first, so that nothing else passes for it.
    blocks = ["\n".join(gaps), *paragraphs, "\n".join(closing[len(gaps) :])]
    text = "\n\n".join(filter(None, blocks))
    query, years = main[0].query, main[0].reply.years
    is_assumed = not (query.years or query.has_many_years) and query.over_years == "each"
    return Answer(text, findings, _ranked(main)[:MAX_REMEMBERED], years[-1] if is_assumed else None)


def _full_coverage(result: Result, say: Wording) -> list[str]:
    count, scope = result.reply.coverage.counted, Labels(result, say).scope()
    return [say("answer.complete", count=count, scope=scope)] if result.query.is_group else []


def _went_in(reply: QueryReply, row: QueryRow) -> Iterator[Figure]:
    results = tuple((name, value) for name, value, _ in _operations(reply, row))
    for one in row.parts or row.sides:
        figure = replace(reply.figure(one, row), results=results)
        if reply.of_stage and one.base is not None:
            yield replace(figure, stage=reply.of_stage, amount=one.base, percent=None)
        yield figure


def _ranked(main: Sequence[Result]) -> list[Term]:
    query, rows = main[0].query, main[0].rows
    if query.focus or query.order == "none" or len(main) > 1:
        return []
    if query.breakdown:
        return [Term("function", row.function.code, row.function.name) for row in rows]
    if len(query.towns) != 1:
        return [Term("place", it.uf, it.name) for row in rows if (it := row.municipio)]
    return [Term("year", str(max(row.years))) for row in rows if query.has_many_years]


def _computed(result: Result, intent: Intent, say: Wording) -> Iterator[Computed]:
    reply, statements = result.reply, Statements(result, say)
    unit = "%" if reply.unit == "percent" else "BRL/person" if reply.per_capita else "BRL"
    unit += "" if reply.per == "year" else f"/{reply.per}"
    for row in result.rows:
        for operation, value, own_unit in _operations(reply, row):
            yield _item(operation, value, own_unit or unit, statements.value(row))
    for name, value, statement in (
        Report(result, say, intent.centre).centres() if intent.centre else ()
    ):
        own_unit = "%" if reply.order_by == "percent" else unit
        yield _item(name.removeprefix("weighted_"), value, own_unit, statement)


def _item(operation: str, value: Decimal, unit: str, statement: str) -> Computed:
    return {"operation": operation, "value": f"{value:f}", "unit": unit, "statement": statement}


def _operations(reply: QueryReply, row: QueryRow) -> list[tuple[str, Decimal, str]]:
    """Each with its unit, where that is not the row's."""
    combined = {reply.over_towns, reply.over_years, reply.over_functions}
    if row.change:
        if reply.unit == "percent":
            return [("difference", row.value, "points")]
        ratio = row.change.ratio if reply.over_years != "change" else None
        percent = row.change.percent
        found = [("difference", row.value, ""), ("change", percent, "%"), ("ratio", ratio, "times")]
        return [(name, value, unit) for name, value, unit in found if value is not None]
    applies = {
        "median": "median" in combined,
        "mean": "mean" in combined or bool(reply.weighted and reply.per_capita),
        "share": reply.unit == "percent",
        "difference": reply.measure == "gap",
        f"per_{reply.per}": reply.per != "year",
        "sum": "sum" in combined or len(row.parts) > 1,
    }
    return [(operation, row.value, "") for operation, holds in applies.items() if holds][:1]


def _richest_first(results: Sequence[Result]) -> list[Result]:
    """A list says more than one figure, and so do the parts of a sum and the ends of a change."""
    opened = [
        parts_of(result, result.rows[0]) if len(result.rows) == 1 else result for result in results
    ]
    return [it for it in opened if len(it.rows) > 1] or [it for it in results if it.rows]


def _drawing(result: Result, say: Wording) -> Drawing:
    labels, rows, query = Labels(result, say), result.rows, result.query
    labelled = [labels.of(row) for row in rows]
    names = varying(labelled)
    is_series = "year" in names and query.order == "none" and len(rows[0].years) == 1
    across = "year" if is_series else next(iter(names), "town")
    points = [
        Point(
            label=words[across],
            series=" · ".join(words[name] for name in names if name != across),
            value=ordering_value(row, query),
            is_focus=row in result.reply.focus,
        )
        for row, words in zip(rows, labelled, strict=True)
    ]
    unit = "%" if result.reply.unit == "percent" or query.order_by == "percent" else "R$"
    if rows[0].change and result.reply.unit == "percent":
        unit = "p.p."
    title, *details = Report(result, say).title(rows)
    per = labels.per() if unit == "R$" else ""
    return Drawing(title, " · ".join(details), unit, per, is_series, tuple(points))
