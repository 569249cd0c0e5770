"""Which towns, years and accounts a question is about."""

from collections.abc import Iterator
from itertools import groupby, product
from typing import NamedTuple

from agent.budget.figures import WITH_INTRA_BUDGET
from agent.budget.planner.decline import Decline
from agent.budget.planner.grammar.rules import RANKING
from agent.budget.planner.parts import Parts
from agent.budget.planner.query import ALL_YEARS, Place, Query
from agent.budget.planner.vocabulary import key_of, vocabulary

MAX_FIGURES = 60
GROUPS = "capitals towns min max"
_SEVERAL = "many_places many_functions area areas subarea subareas which_year which_years"

_YEARS = "many_years last_years since_year"


class _Lists(NamedTuple):
    places: tuple[Place, ...]
    functions: tuple[str, ...]
    years: tuple[int, ...]

    def cells(self) -> set[tuple[object, ...]]:
        return set(product(*(values or [None] for values in self)))


def selections(parts: Parts, tenant_uf: str) -> Iterator[Query]:
    for places, functions, years in _lists(parts):
        query = _with_years(_with_accounts(Query(functions=functions), parts), years, parts)
        if not _is_about_a_group(parts):
            if not places:
                raise Decline("ask.place")
            yield query._replace(towns=places)
            continue
        for place in places or [None]:
            yield _with_group(query._replace(focus=place), parts, tenant_uf)


def _lists(parts: Parts) -> list[_Lists]:
    """Lists multiply, unless they come in clauses: "X em 2023 e Y em 2024"."""
    whole = _said(parts)
    if len(whole.places or "1") * len(whole.functions or "1") * len(whole.years) > MAX_FIGURES:
        raise Decline("unsupported.size")
    clauses = list(dict.fromkeys(_clauses(parts)))
    cells = {cell for clause in clauses for cell in clause.cells()}
    return [whole] if cells == whole.cells() or parts.has("since_year") else clauses


def _said(parts: Parts) -> _Lists:
    places = dict.fromkeys(Place(term.text, term.value) for term in parts.all("place"))
    years = map(int, parts.values("year"))
    return _Lists(tuple(places), tuple(parts.values("function")), tuple(years))


def _clauses(parts: Parts) -> Iterator[_Lists]:
    """A kind that comes back starts a clause."""
    clauses: list[dict[str, Parts]] = [{}]
    for kind, terms in groupby(parts.all("place function year"), lambda term: term.kind):
        if kind in clauses[-1]:
            clauses.append({})
        clauses[-1][kind] = Parts(list(terms))
    for at in range(len(clauses)):
        # What a clause leaves unsaid comes from the nearest before it, or else after it.
        said: dict[str, Parts] = {}
        for clause in [*reversed(clauses[at + 1 :]), *clauses[: at + 1]]:
            said |= clause
        yield _said(Parts([term for some in said.values() for term in some.terms]))


def _with_years(query: Query, years: tuple[int, ...], parts: Parts) -> Query:
    denied = parts.values("not_year except_year")
    years = tuple(year for year in years if str(year) not in denied)
    if denied and not years:
        raise Decline("unsupported.exclusion", text=denied[0])
    if parts.take("since_year"):
        first = int(parts.values("since_year")[0])
        if not years:
            return query._replace(since=first)
        return query._replace(years=tuple(range(min(first, *years), max(first, *years) + 1)))
    if parts.take("last_years") and len(years) < 2:
        count = int(parts.values("last_years")[0])
        if not years:
            return query._replace(last_years=count)
        return query._replace(years=tuple(range(years[0] - count + 1, years[0] + 1)))
    is_against_now = parts.has("latest, compare versus change exceeds trails difference")
    if len(years) == 1 and is_against_now:
        return query._replace(since=years[0])
    if len(years) == 1 and parts.has("place, most least, series", unless=f"{GROUPS} rank position"):
        return query._replace(last_years=ALL_YEARS)  # "2024 foi o maior da série?"
    is_open = parts.has("series each_year which_year which_years accumulated")
    if not years and (is_open or parts.has("mean, yearly")):
        return query._replace(last_years=ALL_YEARS)
    if not years and any(value.isdigit() for value in parts.values("base")):
        raise Decline("ask.year")  # the one year named may not have been meant as the base
    return query._replace(years=years)


def _with_accounts(query: Query, parts: Parts) -> Query:
    functions = query.functions
    if parts.has("with_intra") and not functions:
        parts.take("with_intra")
        return query._replace(functions=(WITH_INTRA_BUDGET,))
    are_whole = all(code.isdigit() for code in functions)
    asks_for_parts = parts.has("subarea subareas") or parts.has("areas, function")
    if asks_for_parts and are_whole and not parts.has("areas, many_functions", unless="subareas"):
        parts.take("subarea subareas areas")
        return query._replace(functions=functions or ("total",), breakdown="subfunctions")
    if functions:
        if len(functions) > 1:
            parts.take("areas subareas")
        parts.take("subarea")
        return query
    if parts.take("areas") or parts.has("area") or _asks_where_the_money_went(parts):
        return query._replace(functions=("total",), breakdown="functions")
    is_implied = parts.has("spend stage per_capita execution change", unless="some_object")
    is_of_total = parts.has("share", unless="many_stages execution capitals towns")
    if is_of_total or not (is_implied or parts.has("total about")):
        raise Decline("ask.function")
    return query._replace(functions=("total",))


def _asks_where_the_money_went(parts: Parts) -> bool:
    """As "em que Natal mais gastou?" does, with no word for an area."""
    if _is_about_a_group(parts) or parts.has("versus total per_capita"):
        return False
    is_of_stages = parts.has("many_stages", unless="difference gap")
    return parts.has("place, most least", unless=_SEVERAL) and not is_of_stages


def _is_about_a_group(parts: Parts) -> bool:
    if parts.has("position peers moved min max", unless="area areas"):
        return True
    if parts.has("median", unless="area areas many_places many_years"):
        return True
    if not parts.has("place"):
        is_ranking = parts.has(f"{RANKING} limit nth floor ceiling nothing", unless="area areas")
        is_ranking |= parts.has("who mean, town capital") or parts.has("region_word state_word")
        return is_ranking or parts.has(GROUPS) or parts.has("about")
    if parts.has("many_places"):
        return parts.has("capitals towns, others mean")
    is_against_mean = parts.has(
        "mean, most least floor ceiling compare", unless=f"{_SEVERAL} {_YEARS}"
    )
    if parts.has("capitals towns") or parts.has("mean, country state region") or is_against_mean:
        return True
    if parts.has(f"{_SEVERAL} many_stages"):
        return False
    is_among = parts.has("most least nth versus, capital within country state region")
    return is_among or parts.has("rank", unless="many_years")


def _with_group(query: Query, parts: Parts, tenant_uf: str) -> Query:
    if parts.has("state region country", unless=f"{GROUPS} {RANKING} town capital place about"):
        raise Decline("unsupported.level", text=parts.all("state region country")[0].text)
    parts.take(f"{GROUPS} state region country except_place not_place")
    parts.take("others" if parts.has("place except_place not_place") else "")
    capitals, regions = parts.has("capitals capital"), parts.values("region")
    states = parts.values("state")
    if not (capitals or regions or states or parts.has("country")):
        states = parts.values("within") or ([tenant_uf] if tenant_uf else [])
        if query.focus and not states and not parts.has("towns min max"):
            capitals = _is_capital(query.focus)
            if not capitals:
                raise Decline("ask.scope")
    return query._replace(
        capitals=capitals,
        uf=tuple(states),
        region=tuple(regions),
        min_population=next(map(int, parts.values("min")), None),
        max_population=next(map(int, parts.values("max")), None),
        except_towns=tuple(Place(it.text, it.value) for it in parts.all("except_place not_place")),
    )


def _is_capital(place: Place) -> bool:
    capitals = vocabulary().capitals.items()
    return any(key_of(name) == key_of(place.name) and place.uf in ("", uf) for uf, name in capitals)
