"""Answers that hold no spending: populations, searches by name, and questions about the data."""

from collections.abc import Iterator
from itertools import product

from agent.budget.findings import Findings
from agent.budget.planner.answers import Answer
from agent.budget.planner.intent import Intent
from agent.budget.planner.labels import Labels
from agent.budget.planner.query import Query, Request
from agent.budget.planner.remarks import (
    WARNINGS,
    coverage_lines,
    gap_lines,
    import_hint,
    note_lines,
)
from agent.budget.planner.results import Found, Result
from agent.budget.planner.tools import QUERY, Call, Tools, call, read
from agent.budget.replies import PopulationReply, QueryReply, SearchReply
from agent.budget.wording import Wording

_MAX_WARNINGS = 12


def population_answer(intent: Intent, tools: Tools, say: Wording) -> Answer:
    query, found, lines = intent.requests[0].query, Found(), []
    cells = list(product(query.towns, query.years or [None]))
    calls = [call("get_population", municipio=name, uf=uf, year=year) for (name, uf), year in cells]
    for (town, year), reply in zip(cells, tools.run(calls), strict=True):
        if found.is_usable(reply, Request(Query((town,), years=(year,) if year else ()))):
            count = read(PopulationReply, reply)
            found.cite(count, count.municipio)
            people = {"population": say.number(count.population), "population_year": count.year}
            lines.append(say("answer.population", town=count.municipio, **people))
    return _answer([*lines, *(say(f"about.{it}") for it in intent.topics if lines)], found, say)


def search_answer(intent: Intent, tools: Tools, say: Wording) -> Answer:
    places = intent.requests[0].query.towns
    calls = [call("search_municipalities", query=name, uf=uf) for name, uf in places]
    replies = [read(SearchReply, reply) for reply in tools.run(calls) if not reply.problem]
    towns = [town for reply in replies for town in reply.matches]
    exact = [town for town in towns if town.matched_by != "similar"]
    key = "answer.match" if exact else "answer.similar"
    lines = [say(key, town=town, code=town.ibge_code) for town in exact or towns]
    is_demo = any(note.code == "demo" for reply in replies for note in reply.notes)
    closing = [say("ask.demo_has_few")] if is_demo else []
    text = "\n".join([*(lines or [say("gap.no_match")]), *closing])
    return Answer(text, Findings(status="answered" if lines else "no_data"))


def data_answer(intent: Intent, tools: Tools, say: Wording) -> Answer:
    lines = [say(f"about.{topic}") for topic in intent.topics if say.knows(f"about.{topic}")]
    if not intent.requests:
        return Answer("\n".join(lines), Findings(status="answered"))
    found, told = Found(), {"years": _years, "unfiled": _filings, "suspect": _warnings}
    replies = tools.run([Call(QUERY, request.query.arguments()) for request in intent.requests])
    for request, reply in zip(intent.requests, replies, strict=True):
        if found.is_usable(reply, request):
            result = Result(request, read(QueryReply, reply))
            found.sources += result.reply.sources
            lines += [line for it in intent.topics if it in told for line in told[it](result, say)]
        elif reply.problem == "not_filed" and "suspect" not in intent.topics:
            lines += gap_lines(found, say)  # that nobody filed is an answer to who has
    if "source" in intent.topics:
        lines += [f"- {say.citation(it)}" for it in found.sources if it.kind != "demo"]
    return _answer(list(dict.fromkeys(lines)), found, say)


def _answer(lines: list[str], found: Found, say: Wording) -> Answer:
    notes = [say("answer.note", text=note) for note in note_lines(found, say)]
    gaps = [gap for gap in gap_lines(found, say) if gap not in lines]
    closing = [*gaps, *notes, *import_hint(found, say), *say.sources(found.sources)]
    text = "\n\n".join(filter(None, ["\n".join(lines), "\n".join(closing)]))
    return Answer(text, Findings(status="answered" if lines else "no_data"))


def _years(result: Result, say: Wording) -> Iterator[str]:
    reply = result.reply
    yield say("gap.years", years=say.listed(reply.years_held))
    if not result.query.years:
        yield say("about.latest_whole", year=max(reply.years))
    yield from _filings(result, say)


def _filings(result: Result, say: Wording) -> Iterator[str]:
    reply, coverage = result.reply, result.reply.coverage
    year, scope = say.years(reply.years), Labels(result, say).scope()
    if result.query.is_group:
        counts = {"count": say.number(coverage.counted), "eligible": say.number(coverage.eligible)}
        yield say("about.filed_of", year=year, scope=scope, **counts)
    filed = sorted({str(row.municipio) for row in reply.rows})
    if len(filed) == coverage.counted and (coverage.missing or not result.query.is_group):
        yield say("about.filed", year=year, towns=say.listed(filed))
    missing = coverage_lines([result], say)
    yield from missing[1:] if result.query.is_group else missing
    if not result.query.years and (later := [y for y in reply.years_held if y > max(reply.years)]):
        yield say("about.later_years", years=say.listed(later))


def _warnings(result: Result, say: Wording) -> Iterator[str]:
    reply = result.reply
    who = say.listed(reply.scope.towns) or Labels(result, say).scope()
    warned = Found(notes=[note for note in reply.notes if note.code in WARNINGS])
    lines = note_lines(warned, say, _MAX_WARNINGS)
    yield say("about.warned" if lines else "about.unwarned", town=who, year=say.years(reply.years))
    yield from (f"- {line}" for line in lines)
    yield say("about.checks")
