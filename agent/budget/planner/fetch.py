"""Runs a question's queries, with `query_spending` or, where that is not needed, simpler tools."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from agent.budget.planner import simpler
from agent.budget.planner.intent import Intent
from agent.budget.planner.query import ALL_YEARS, MAX_ROWS, MEASURED, STEPS, Place, Query, Request
from agent.budget.planner.results import Found, Result
from agent.budget.planner.tools import QUERY, Call, Tools, read
from agent.budget.replies import QueryReply, QueryRow


def fetch(intent: Intent, tools: Tools, this_year: int) -> Found:
    found, requests = Found(), intent.requests
    if all(map(simpler.is_enough_for, requests)) or not tools.offers(QUERY):
        simpler.fetch(requests, tools, this_year, found)
    else:
        for request in (it for it in requests if it.query.over_years == STEPS):
            _year_on_year(request, tools, found)
        _run([it for it in requests if it.query.over_years != STEPS], tools, found)
        found.results = [_to_the_last_report(result, tools, found) for result in found.results]
        if intent.compares_ends:
            _run(_between_the_ends(found), tools, found)
    if (related := [*_instead(found), *_together(found)]) and tools.offers(QUERY):
        _run(related, tools, found)
    return found


def ordering_value(row: QueryRow, query: Query) -> Decimal:
    if row.change and query.order_by == "percent":
        return row.change.percent or Decimal(0)
    return row.value


def _run(requests: Sequence[Request], tools: Tools, found: Found) -> None:
    replies = tools.run([Call(QUERY, request.query.arguments()) for request in requests])
    for request, reply in zip(requests, replies, strict=True):
        if found.is_usable(reply, request):
            found.results.append(Result(request, read(QueryReply, reply)))
            found.cite(found.results[-1].reply)


def _year_on_year(request: Request, tools: Tools, found: Found) -> None:
    """One query tells which years there are, and then there is one for each pair of them."""
    query, steps = request.query, Found(notes=found.notes, sources=found.sources, gaps=found.gaps)
    unordered = query._replace(order="none", order_by="value", offset=0, limit=MAX_ROWS)
    each_year = unordered._replace(over_years="each", above="", below="")
    _run([request._replace(query=each_year)], tools, steps)
    if not steps.results:
        return
    series = steps.results.pop().reply
    years = sorted({year for row in series.rows for year in row.years})
    change = unordered._replace(over_years="change", order_by=query.order_by)
    change = change._replace(since=None, last_years=None, base_year=series.base_year)
    # "Em 2023 ou em 2024?" holds each of the two against its own year before.
    pairs = list(pairwise(years)) if len(years) > 2 else [(year - 1, year) for year in years]
    _run([Request(change._replace(years=pair), is_aside=True) for pair in pairs], tools, steps)
    rows = [replace(row, rank=None) for step in steps.results for row in step.reply.rows]
    if query.order != "none":
        rows.sort(key=lambda row: ordering_value(row, query), reverse=query.order == "desc")
    for step in steps.results[:1]:
        shown = tuple(rows[query.offset : query.offset + query.limit])
        reply = replace(step.reply, rows=shown, count=len(rows), years=tuple(years))
        found.results.append(Result(request, reply))


def _to_the_last_report(result: Result, tools: Tools, found: Found) -> Result:
    """All of a town's years include one that other towns have yet to file."""
    query, reply = result.query, result.reply
    is_all_years = query.last_years == ALL_YEARS and query.over_years == "each"
    if not (is_all_years and query.towns and max(reply.years_held, default=0) > max(reply.years)):
        return result
    years = tuple(range(min(reply.years), max(reply.years_held) + 1))
    longer = Found()
    _run([Request(query._replace(years=years, last_years=None), is_aside=True)], tools, longer)
    for whole in longer.results:
        if whole.reply.coverage == reply.coverage:
            found.notes = [note for note in found.notes if note not in reply.notes]
            found.cite(whole.reply)
            return whole._replace(request=whole.request._replace(is_aside=result.request.is_aside))
    return result


def _between_the_ends(found: Found) -> list[Request]:
    results = [result for result in found.main() if result.rows]
    rows = sorted((row for result in results for row in result.rows), key=lambda row: row.value)
    towns = [Place(str(row.municipio.ibge_code)) for row in rows if row.municipio]
    if len(towns) < 2:
        return []
    measured = {name: getattr(results[0].query, name) for name in MEASURED}
    ends = Query(towns=(towns[0], towns[-1]), years=results[0].reply.years, **measured)
    return [Request(ends._replace(over_towns="change"))]


def _instead(found: Found) -> list[Request]:
    """A town with no line for Transporte may well have its buses under Urbanismo."""
    return [
        Request(gap.query._replace(functions=codes))
        for gap in found.gaps
        if gap.problem == "no_function" and len(gap.query.functions) == 1
        for note in gap.details.get("notes", ())
        if note["code"] == "related_account"
        if (codes := tuple(account["code"] for account in note["values"]["accounts"]))
    ]


def _together(found: Found) -> Iterator[Request]:
    """Nor does a list of towns compare, if some of them file the same spending elsewhere."""
    for request, reply, _ in found.main():
        query, lacking = request.query, {town.reason for town in reply.coverage.missing}
        related = (note for note in reply.notes if note.code == "related_account")
        codes = [account["code"] for note in related for account in note.values["accounts"]]
        if codes and "no_function" in lacking and len(query.functions) == 1 and query.is_group:
            both = query._replace(functions=(*query.functions, *codes), over_functions="sum")
            yield Request(both, is_aside=True)
