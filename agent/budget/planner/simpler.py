"""Answers a query with the simpler tools, and puts their replies in the shape of the query's.

The lab's two tools serve plain figures, and are all that a learner's server has. The ranking, the
series and the share serve a skill or a server from before `query_spending`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate, product
from typing import Any

from agent.budget import replies
from agent.budget.figures import Figure, Note
from agent.budget.planner.decline import Decline
from agent.budget.planner.query import ALL_YEARS, Place, Query, Request
from agent.budget.planner.results import Found, Gap, Result
from agent.budget.planner.tools import QUERY, Tools, call, read
from agent.budget.planner.vocabulary import vocabulary

_PLAIN = ("towns", "years", "functions", "stage", "per_capita")
_ORDERED = (*_PLAIN, "order", "limit", "offset")
_RANKED = ("capitals", "uf", "min_population", "max_population", "focus", "except_towns")
_UNCOMBINED: dict[str, Any] = {
    **dict.fromkeys(("over_towns", "over_years", "over_functions"), "each"),
    **dict.fromkeys(("of_stage", "weighted", "above", "below", "summary")),
    "per": "year",
    "order": "none",
    "order_by": "value",
    "focus": (),
    "years_held": (),
    "scope": replies.Scope(),
    "coverage": replies.Coverage(0, 0, 0, ()),
}
_ALONE: dict[str, Any] = {"group": None, "town_count": 1, "base": None, "change": None, "parts": ()}


def is_enough_for(request: Request) -> bool:
    query = request.query
    is_plain = _is_of_accounts(query) and query.differs_only_in(*_PLAIN)
    return bool(query.towns and query.years) and is_plain


def _is_of_accounts(query: Query) -> bool:
    """Only the general query knows the groups of accounts, such as public transport."""
    return all(code == "total" or code[0].isdigit() for code in query.functions)


def fetch(requests: Sequence[Request], tools: Tools, this_year: int, found: Found) -> None:
    for request in requests:
        if request.is_aside:
            found.notes.append(Note("not_combined"))
            continue
        if request.query.last_years == ALL_YEARS:
            raise Decline("ask.period")
        query = _with_years(_with_towns(request.query), this_year - 1)
        result = _result(query, tools, found, with_stages=len(requests) == 1)
        held = found.gaps[-1].details.get("years") if found.gaps else None
        if not result and held and not request.query.years:
            found.gaps.clear()  # the latest was tried as last year, and the server has told
            result = _result(_with_years(_with_towns(request.query), max(held)), tools, found)
        found.results += [result] if result else []
        if result and not request.query.years:
            found.notes.append(Note("year_assumed", values={"years": result.reply.years}))


def _with_years(query: Query, latest: int) -> Query:
    first = query.since or latest + 1 - (query.last_years or 1)
    years = query.years or tuple(range(first, latest + 1))
    return query._replace(years=years, since=None, last_years=None)


def _with_towns(query: Query) -> Query:
    if not (query.capitals and query.region) or query.focus:
        return query
    words = vocabulary()
    towns = [Place(words.capitals[uf], uf) for name in query.region for uf in words.regions[name]]
    return query._replace(towns=tuple(towns), capitals=False, region=())


def _result(query: Query, tools: Tools, found: Found, with_stages: bool = False) -> Result | None:
    if not _is_of_accounts(query):
        raise tools.lacking(QUERY)
    if query.is_group and query.differs_only_in(*_ORDERED, *_RANKED) and len(query.uf) < 2:
        return _ranking(query, tools, found)
    if query.towns and query.differs_only_in(*_ORDERED, "breakdown"):
        figures = _budgets(query, tools, found, with_stages)
    elif query.towns and query.differs_only_in(*_ORDERED, "real", "base_year"):
        figures = list(_series(query, tools, found))
    elif query.towns and query._replace(measure="amount").differs_only_in(*_ORDERED):
        figures = list(_shares(query, tools, found))
    else:
        raise tools.lacking(QUERY)
    asked = [figure for figure in figures if figure.stage == query.stage]
    if query.order != "none":
        asked.sort(key=lambda figure: _value(figure, query), reverse=query.order == "desc")
    others = (_reply(query, [figure]) for figure in figures if figure.stage != query.stage)
    shown = asked[query.offset : query.offset + query.limit]
    return Result(Request(query), _reply(query, shown), tuple(others)) if shown else None


def _cells(query: Query) -> list[Query]:
    functions = [""] if query.breakdown else query.functions
    return [
        query._replace(towns=(town,), functions=(function,), years=(year,))
        for town, function, year in product(query.towns, functions, query.years)
    ]


def _about(cell: Query, **more: Any) -> dict[str, Any]:
    return {"municipio": cell.towns[0].name, "uf": cell.towns[0].uf} | more


def _budgets(query: Query, tools: Tools, found: Found, with_stages: bool) -> list[Figure]:
    if query.breakdown == "subfunctions":
        raise tools.lacking(QUERY)
    cells = _cells(query)
    calls = [
        call("get_budget", **_about(cell, year=cell.years[0], function=cell.functions[0]))
        for cell in cells
    ]
    if query.per_capita:
        calls += [call("get_population", **_about(cell, year=cell.years[0])) for cell in cells]
    answers, figures = tools.run(calls), []
    # A figure on its own is also given at the other stages.
    is_alone = with_stages and len(cells) == 1 and not query.breakdown
    for at, cell in enumerate(cells):
        needed = answers[at :: len(cells)]
        if all(found.is_usable(answer, Request(cell)) for answer in needed):
            lines = _lines(cell, read(replies.BudgetReply, needed[0]), found)
            lines = [line for line in lines if is_alone or line.stage == query.stage]
            for counted in needed[1:]:
                lines = _with_people(lines, read(replies.PopulationReply, counted), found)
            figures += sorted(lines, key=lambda line: line.stage != query.stage)
    return _divided(figures, tools) if query.per_capita else figures


def _lines(cell: Query, budget: replies.BudgetReply, found: Found) -> list[Figure]:
    """A learner's server gives every function, whichever was asked for."""
    found.cite(budget, budget.municipio)
    lines = [figure for _, figure in budget.figures()]
    if cell.breakdown:
        return [line for line in lines if line.account.code != "total"]
    lines = [line for line in lines if line.account.code == cell.functions[0]]
    if any(line.stage == cell.stage for line in lines):
        return lines
    problem = "no_stage" if lines else "no_function"
    found.gaps.append(Gap(problem, {"municipio": vars(budget.municipio)}, cell))
    return []


def _with_people(lines: list[Figure], count: replies.PopulationReply, found: Found) -> list[Figure]:
    found.cite(count, count.municipio)
    people: Any = {"population": count.population, "population_year": count.year}
    return [replace(line, **people, sources=(*line.sources, count.source)) for line in lines]


def _divided(figures: list[Figure], tools: Tools) -> list[Figure]:
    pairs = [[f"{figure.amount:f}", str(figure.population)] for figure in figures]
    calls = [call("calculate", operation="per_capita", operands=pair) for pair in pairs]
    if tools.offers("divide"):
        calls = [call("divide", numerator=top, denominator=bottom) for top, bottom in pairs]
    return [
        replace(figure, per_capita=Decimal(reply.data.get("result") or reply.data["value"]))
        for figure, reply in zip(figures, tools.run(calls), strict=True)
    ]


def _series(query: Query, tools: Tools, found: Found) -> Iterator[Figure]:
    lines = _cells(query._replace(years=query.years[:1]))
    period = {"start_year": min(query.years), "end_year": max(query.years), "stage": query.stage}
    period["base_year"] = query.base_year or max(query.years)
    calls = [call("get_series", **_about(it, function=it.functions[0], **period)) for it in lines]
    for line, answer in zip(lines, tools.run(calls), strict=True):
        if found.is_usable(answer, Request(line._replace(years=query.years))):
            series = read(replies.SeriesReply, answer)
            found.cite(series, series.municipio)
            for _, figure in series.figures():
                real = figure.real_per_capita if query.per_capita else figure.real_amount
                yield from [figure] if figure.year in query.years and real is not None else []


def _shares(query: Query, tools: Tools, found: Found) -> Iterator[Figure]:
    if query.measure != "share_of_total":
        raise tools.lacking(QUERY)
    cells = _cells(query)
    calls = [
        call("get_share", **_about(it, year=it.years[0], function=it.functions[0], stage=it.stage))
        for it in cells
    ]
    for cell, answer in zip(cells, tools.run(calls), strict=True):
        if found.is_usable(answer, Request(cell)):
            share = read(replies.ShareReply, answer)
            found.cite(share, share.municipio)
            yield from (figure for _, figure in share.figures() if figure.percent is not None)


def _ranking(query: Query, tools: Tools, found: Found) -> Result | None:
    if query.except_towns:
        raise tools.lacking(QUERY)
    given = query._replace(limit=query.offset + query.limit, offset=0, uf=()).arguments()
    given |= {"year": given.pop("years")[0], "function": given.pop("functions", ["total"])[0]}
    given |= {"per_capita": query.per_capita, "uf": "".join(query.uf)}
    [answer] = tools.run([call("rank_municipalities", **given)])
    if not found.is_usable(answer, Request(query)):
        return None
    ranking = read(replies.RankingReply, answer)
    found.cite(ranking)
    figures = [ranking.figure(row) for row in [*ranking.rows, *filter(None, [ranking.focus])]]
    reply = _reply(query, figures)
    rows, focus = reply.rows[query.offset : len(ranking.rows)], reply.rows[len(ranking.rows) :]
    summary = replies.Summary(
        count=ranking.count, mean=None, median=ranking.median, weighted_mean=None
    )
    whole = replace(reply, rows=rows, focus=focus, summary=summary, coverage=ranking.coverage)
    return Result(Request(query), whole)


def _value(figure: Figure, query: Query) -> Decimal:
    each, whole = (figure.real_per_capita, figure.real_amount)
    if not query.real:
        each, whole = figure.per_capita, figure.amount
    return (each if query.per_capita else figure.percent or whole) or Decimal(0)


def _reply(query: Query, figures: Sequence[Figure]) -> replies.QueryReply:
    sources = tuple(source for figure in figures for source in figure.sources)
    firsts = accumulate((len(figure.sources) for figure in figures), initial=0)
    return replies.QueryReply(
        stage=figures[0].stage,
        sources=sources,
        measure="amount" if query.is_money else "share_of_total",
        unit="BRL" if query.is_money else "percent",
        per_capita=query.per_capita,
        base_year=figures[0].base_year,
        years=query.years,
        rows=tuple(_row(it, query, at) for it, at in zip(figures, firsts, strict=False)),
        count=len(figures),
        **_UNCOMBINED,
    )


def _row(figure: Figure, query: Query, first: int) -> replies.QueryRow:
    return replies.QueryRow(
        municipio=figure.town,
        years=figure.years,
        function=figure.account,
        value=_value(figure, query),
        amount=figure.amount,
        population=figure.population if query.per_capita else None,
        population_year=figure.population_year if query.per_capita else None,
        nominal=_value(figure, query._replace(real=False)) if query.real else None,
        real_amount=figure.real_amount,
        rank=figure.rank,
        **_ALONE,
        source_indexes=tuple(range(first, first + len(figure.sources))),
    )
