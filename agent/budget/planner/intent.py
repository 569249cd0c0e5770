"""What a question asks for: the queries that answer it, or something else that the data knows."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agent.budget.planner.checks import MONEY, check_company, check_rows, check_taken, check_words
from agent.budget.planner.combining import combined
from agent.budget.planner.decline import Decline
from agent.budget.planner.measures import measures
from agent.budget.planner.parts import Parts
from agent.budget.planner.query import Place, Query, Request
from agent.budget.planner.selection import selections
from agent.budget.planner.vocabulary import Term

MAX_REQUESTS = 30
_MAX_NAMED = 30  # towns, in an answer about the data
_FIGURES = f"{MONEY} function change"


class Intent(NamedTuple):
    kind: Literal["spending", "population", "search", "about"]
    requests: tuple[Request, ...] = ()
    topics: tuple[str, ...] = ()  # of a question about the data
    remarks: tuple[tuple[str, str], ...] = ()  # a sentence's key, and the words that it is about
    centre: str = ""  # mean or median, if a town is held against it
    compares_ends: bool = False  # the difference between the first and the last of a ranking


def read_intent(terms: Sequence[Term], tenant_uf: str = "") -> Intent:
    parts = Parts(terms)
    if about := _about_the_data(parts, tenant_uf):
        return about
    check_words(parts)
    check_company(parts)
    if parts.has("search", unless=f"{_FIGURES} population total"):
        return _of_towns("search", parts)
    if parts.has("population", unless=f"{MONEY} function"):
        return _of_towns("population", parts)
    compares_ends = parts.has("most, least, difference times", unless="many_stages change")
    parts.take("difference times" if compares_ends else "")
    requests = dict.fromkeys(
        Request(request.query, request.is_aside or measure.is_aside)
        for selection in selections(parts, tenant_uf)
        for measure in measures(selection, parts)
        for request in combined(measure.query, parts)
    )
    check_taken(parts)
    check_rows((request.query for request in requests if not request.is_aside), parts)
    if len(requests) > MAX_REQUESTS:
        raise Decline("unsupported.size")
    remarks = [(term.value, term.text) for term in parts.all("remark")]
    remarks += [("invest", term.text) for term in parts.all("invest")[:1]]
    if not parts.has("share execution many_stages"):
        remarks += [("budget", term.text) for term in parts.all("budget")[:1]]
    centre = "median" if parts.has("median") else "mean" if parts.has("mean peers") else ""
    return Intent("spending", tuple(requests), (), tuple(remarks), centre, compares_ends)


def _of_towns(kind: Literal["population", "search"], parts: Parts) -> Intent:
    parts.take("series" if parts.has("many_years") else "")
    parts.take("most least exceeds trails capitals" if parts.has("many_places many_years") else "")
    parts.take("towns how_many" if kind == "search" else "")
    check_taken(parts)
    towns = tuple(Place(term.text, term.value) for term in parts.all("place"))
    if not towns:
        raise Decline("ask.place")
    years = tuple(map(int, parts.values("year")))
    if len(towns) * len(years) > MAX_REQUESTS * 2:
        raise Decline("unsupported.size")
    return Intent(kind, (Request(Query(towns=towns, years=years)),))


def _about_the_data(parts: Parts, tenant_uf: str) -> Intent | None:
    """Its answer names its own subject and has no figure to mislead with, so words may be left."""
    topics = parts.values("about")
    if {"intra", "brasilia"} & set(topics):
        return Intent("about", topics=tuple(topics))
    if topics == ["population"] and parts.has("place", unless="spend invest stage function change"):
        parts.take("per_capita")
        return _of_towns("population", parts)._replace(topics=tuple(topics))
    is_abstract = not parts.has("place capitals towns capital town function year area areas")
    is_on_stages = parts.has("stage, meaning") or parts.has("many_stages, difference")
    if (is_on_stages or "all" in parts.values("stage")) and is_abstract:
        return Intent("about", topics=("stages",))
    if parts.has("which_years records how_many", unless=f"{_FIGURES} about population search"):
        topics = ["unfiled" if parts.has("year how_many") else "years"]
    if parts.has("which_year latest", unless=f"{_FIGURES} about population total"):
        topics = ["years"]
    asks_for_figures = _FIGURES if "source" not in topics else MONEY
    is_beside_figures = parts.has(asks_for_figures) and not is_abstract and "suspect" not in topics
    if topics == ["years"] and parts.has("change"):
        raise Decline("ask.period")  # "desde quando cresce?"
    if not topics or is_beside_figures:
        return None  # every answer gives its sources, its years and who is missing
    for term in parts.all("unsupported near"):
        check_words(Parts([term]))
    if {"unfiled", "suspect"} & set(topics):
        for term in parts.all("unknown"):
            raise Decline("ask.unknown", text=term.text)
    named = Parts([*parts.all("place year function state region towns"), Term("about")])
    query = next(selections(named, tenant_uf))._replace(limit=_MAX_NAMED)
    if query.is_group and not named.has("towns state"):
        query = query._replace(capitals=True)
    if "suspect" in topics and query.functions == ("total",):
        query = query._replace(breakdown="functions")
    if "source" in topics:  # so that the population and the IPCA are cited too
        query = query._replace(per_capita=not query.years, real=not query.years)
    years: list[tuple[int, ...]] = [(year,) for year in query.years] or [()]
    return Intent("about", tuple(Request(query._replace(years=it)) for it in years), tuple(topics))
