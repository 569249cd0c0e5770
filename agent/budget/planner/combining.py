"""How a question puts its figures together: sums, means, changes and comparisons."""

from collections.abc import Iterator

from agent.budget.planner.ordering import RANKED, is_ranking, ordered
from agent.budget.planner.parts import Parts
from agent.budget.planner.query import STEPS, Query, Request

_SIDE_BY_SIDE = "compare versus exceeds trails most least rank respectively"
_YEAR_BY_YEAR = "each_year which_year which_years"
_NAMED_BY = {"over_towns": "place capitals towns", "over_years": "year last_years since_year"}
_NAMED_BY["over_functions"] = "function"


def combined(query: Query, parts: Parts) -> Iterator[Request]:
    if sides := _one_against_a_sum(query, parts):
        yield from map(Request, sides)
        return
    for summed in _sums(_grouped(query, parts), parts):
        yield from _compared(_averaged(summed, parts), parts)


def _compared(query: Query, parts: Parts) -> Iterator[Request]:
    if query.focus and parts.has("moved series each_year", unless="mean"):
        yield from _places_over_time(query, parts)
    elif _asks_for_change(query, parts):
        yield from _changed(query, parts)
    elif pair := _pair(query, parts):
        yield from pair
    else:
        yield from _as_they_are(query, parts)


def _axes(query: Query) -> list[str]:
    """The ways in which the query has several figures."""
    has_many = {
        "over_towns": query.is_group or len(query.towns) > 1,
        "over_years": query.has_many_years,
        "over_functions": len(query.functions) > 1,
    }
    return [axis for axis, many in has_many.items() if many and getattr(query, axis) == "each"]


def _over(query: Query, how: str, *axes: str) -> Query:
    return query._replace(**dict.fromkeys(axes, how))  # type: ignore[arg-type]


def _one_against_a_sum(query: Query, parts: Parts) -> list[Query]:
    """As in "São Paulo gasta mais que Rio e Salvador juntas?"."""
    if not parts.has("sum, exceeds trails most least", unless="who change rank position share"):
        return []
    if query.focus:
        town, group = query.focus, query._replace(focus=None, over_towns="sum")
        sides = [query.of_town(town), group._replace(except_towns=(*query.except_towns, town))]
    else:
        kind = next(iter(parts.values("exceeds trails")), "")
        field = {"place": "towns", "function": "functions"}.get(kind)
        if not field or query.is_group or len(items := getattr(query, field)) < 3:
            return []
        said = [term.kind for term in parts.all(f"{kind} sum")]
        at = said.index("sum") if 1 < said.index("sum") < len(items) else 1
        summed = _over(query, "sum", f"over_{field}")
        sides = [
            (summed if len(some) > 1 else query)._replace(**{field: some})
            for some in (items[:at], items[at:])
        ]
    parts.take("sum exceeds trails most least")
    return sides


def _grouped(query: Query, parts: Parts) -> Query:
    if not query.is_group or query.focus or query.group_by:
        return query
    is_compared = parts.has(f"{_SIDE_BY_SIDE} difference times", unless="who")
    is_by_town = parts.has("each_town") or parts.has("who, town capital", unless="area areas")
    if parts.take("region_word") or (len(query.region) > 1 and is_compared):
        query = query._replace(group_by="region")
    elif parts.take("state_word") or (len(query.uf) > 1 and is_compared):
        query = query._replace(group_by="uf")
    elif not query.breakdown or query.above or is_by_town:
        return query
    how = "median" if parts.has("median") else "mean" if parts.has("mean", "weighted") else "sum"
    parts.take("mean median weighted")
    return query._replace(over_towns=how)


def _sums(query: Query, parts: Parts) -> list[Query]:
    """With several lists, "somadas" may be said of them all, or of the one beside it."""
    axes = _axes(query)
    if query.focus or (query.is_group and is_ranking(parts)):
        axes = [axis for axis in axes if axis != "over_towns"]
    if parts.has("change"):
        axes = [axis for axis in axes if axis != "over_years"]
    if parts.has("accumulated") and (parts.has("change") or "over_years" in axes):
        parts.take("accumulated")
        query = query if parts.has("change") else _over(query, "sum", "over_years")
    if not (parts.has("sum") and (axes or query.over_towns == "sum")):
        return [query]
    parts.take("sum")
    if parts.has(f"{_YEAR_BY_YEAR} series") and (len(axes) > 1 or query.over_towns == "sum"):
        axes = [axis for axis in axes if axis != "over_years"]
    whole = _over(query, "sum", *axes)
    if len(axes) < 2:
        return [whole]
    nearest = parts.nearest("sum", " ".join(_NAMED_BY[axis] for axis in axes))
    beside = _over(query, "sum", *(axis for axis in axes if nearest in _NAMED_BY[axis].split()))
    return [beside] if parts.has(f"{_SIDE_BY_SIDE} difference times") else [whole, beside]


def _averaged(query: Query, parts: Parts) -> Query:
    if not parts.has("mean median"):
        return query
    how, axes = "median" if parts.has("median") else "mean", _axes(query)
    is_centre = bool(query.focus) or not {"mean", "median"}.isdisjoint(
        parts.values("floor ceiling")
    )
    is_of_years = not query.is_group or is_ranking(parts) or parts.has("yearly")
    if "over_years" in axes and is_of_years and not is_centre:
        if parts.has("change"):
            return query  # a mean rate of growth is no measure of ours
        query = _over(query, how, "over_years")
    elif "over_towns" in axes and not (is_centre or (query.is_group and is_ranking(parts))):
        is_weighted = parts.take("weighted") and (query.per_capita or not query.is_money)
        query = _over(query, "sum" if is_weighted else how, "over_towns")
    elif not _is_already_averaged(query, how, parts):
        return query
    parts.take("mean median weighted" if query.focus else "mean median")
    return query


def _is_already_averaged(query: Query, how: str, parts: Parts) -> bool:
    """A list of towns comes with its mean and median, and a figure per inhabitant is a mean."""
    if parts.has("limit") and parts.all("mean median limit")[0].kind != "limit":
        return False  # the mean of the first five is not the group's
    is_list = query.is_group and query.over_towns == "each" and not query.breakdown
    is_spread = how == "mean" and parts.has("per_capita spread yearly")
    return is_list or is_spread or query.over_towns == how


def _asks_for_change(query: Query, parts: Parts) -> bool:
    if query.over_years != "each":
        return False
    if parts.has("change") or "year" in parts.values("exceeds trails"):
        return True
    is_only_axis = _axes(query) == ["over_years"] or query.is_group or query.breakdown
    return query.has_many_years and bool(is_only_axis) and bool(parts.untaken("difference times"))


def _changed(query: Query, parts: Parts) -> Iterator[Request]:
    parts.take("change percent points series exceeds trails")
    # "A diferença entre Recife e Natal aumentou?" is a change of a difference.
    parts.take("" if parts.has("change, many_places many_functions") else "difference times")
    if query.over_towns in ("mean", "median") and query.is_group and not query.group_by:
        # The mean of the changes is not the change of the mean, and either may be meant.
        each = query._replace(over_towns="each", over_years="change", order="desc")
        yield Request(each._replace(order_by="percent" if query.is_money else "value", limit=27))
    if query.is_group and query.over_towns == "each" and not (query.focus or is_ranking(parts)):
        yield from _changed(_over(query, "sum", "over_towns"), parts)
        towns = query._replace(over_years="change", order="desc", order_by="percent", limit=27)
        yield from [Request(towns, is_aside=True)] if query.capitals else []
        return
    is_one_line = _axes(query) in ([], ["over_years"]) and not (query.breakdown or query.group_by)
    is_stepwise = parts.has(_YEAR_BY_YEAR) or (parts.has("yearly") and query.has_many_years)
    if is_one_line and (is_stepwise or parts.has("most least, versus")):
        parts.take(_YEAR_BY_YEAR)
        yield from ordered(query._replace(over_years=STEPS), parts)
        return
    ends = (min(query.years), max(query.years)) if len(query.years) > 1 else query.years
    change = query._replace(over_years="change", years=ends)
    yield from ordered(change, parts)
    if is_one_line and query.real:
        yield Request(change._replace(real=False, base_year=None), is_aside=True)
    if is_one_line and query.has_many_years and len(query.years) != 2:
        yield Request(query, is_aside=not parts.has("series"))


def _places_over_time(query: Query, parts: Parts) -> Iterator[Request]:
    """A town's place in each year's ranking."""
    parts.take(f"change {RANKED}")
    years = query.years
    if len(years) == 1:
        years = (years[0] - 1, *years)
    if years:
        parts.take("moved series each_year")
    for year in years:
        yield Request(query._replace(years=(year,), order="desc", limit=1))


def _pair(query: Query, parts: Parts) -> list[Request]:
    """Exactly two towns, regions or accounts, of which the second is the base."""
    if len(query.functions) == 2 and "function" in parts.values("exceeds trails"):
        axis, field = "over_functions", "functions"
    elif len(query.towns) == 2 and query.over_towns == "each":
        axis, field = "over_towns", "towns"
    elif len(query.functions) == 2 and query.over_functions == "each" and not query.is_group:
        axis, field = "over_functions", "functions"
    else:
        return []
    is_asked = bool(parts.untaken("difference times percent"))
    is_filter = query.is_group and query.over_towns == "each"
    if is_asked and parts.has("most least, which_year which_years"):
        return []  # the largest difference may have either sign
    if not (is_asked or is_filter or (parts.has(_SIDE_BY_SIDE) and _axes(query) == [axis])):
        return []
    parts.take("difference times percent points")
    change = _over(query, "change", axis)._replace(**{field: getattr(query, field)[::-1]})
    if is_filter:
        parts.take("exceeds trails")
        if parts.has("exceeds"):
            return list(ordered(change._replace(above="0", order="desc"), parts))
        return list(ordered(change._replace(below="0", order="asc"), parts))
    if query.breakdown:
        return list(ordered(change, parts)) if is_asked else []
    return [*_as_they_are(query, parts), Request(change, is_aside=not is_asked)]


def _as_they_are(query: Query, parts: Parts) -> Iterator[Request]:
    axes = _axes(query)
    is_filter = query.is_group and query.over_towns == "each" and not query.focus
    parts.take("exceeds trails" if (axes or query.group_by) and not is_filter else "")
    is_ranked = (query.is_group and query.over_towns == "each") or bool(query.breakdown)
    is_ranked = is_ranked and (is_ranking(parts) or bool(query.focus or query.breakdown))
    is_period = parts.has("span last_years since_year", unless=f"{_YEAR_BY_YEAR} series compare")
    if query.has_many_years:
        parts.take(f"series {_YEAR_BY_YEAR}" if parts.has(RANKED) else "series each_year")
    if is_ranked or (parts.has("most least rank") and len(axes) > 1 and is_period):
        yield from _rankings(query, is_period, parts)
        return
    if query.is_group and query.over_towns == "each" and "over_years" in axes:
        # The capitals over several years are one line, and not 26.
        query, axes = _over(query, "sum", "over_towns"), axes[1:]
    listed = list(ordered(query, parts))
    added = [Request(it, is_aside=True) for it in _worth_adding(query, axes, is_period, parts)]
    # "Quanto gastou no total…?" is answered by the sum, so that comes first.
    is_sum_first = parts.has("total term_of_office", unless="series each_year mean")
    yield from [*added, *listed] if is_sum_first else [*listed, *added]


def _rankings(query: Query, is_period: bool, parts: Parts) -> Iterator[Request]:
    """A ranking has one row for each town or area, so other lists are summed or taken in turn."""
    if "over_years" in _axes(query) and is_period:
        query = _over(query, "mean" if query.per_capita else "sum", "over_years")
    is_one_winner = parts.has("who, most least, town capital", unless="rank")
    if "over_functions" in _axes(query) and is_one_winner and not query.breakdown:
        yield from ordered(_over(query, "sum", "over_functions"), parts)
    by_year = "over_years" in _axes(query) and query.years and not parts.has("which_year")
    by_function = "over_functions" in _axes(query) and query.is_group
    by_town = len(query.towns) > 1 and query.breakdown and query.over_towns == "each"
    for years in [(year,) for year in query.years] if by_year else [query.years]:
        for functions in [(it,) for it in query.functions] if by_function else [query.functions]:
            for towns in [(town,) for town in query.towns] if by_town else [query.towns]:
                one = query._replace(years=years, functions=functions, towns=towns)
                yield from ordered(one, parts)


def _worth_adding(query: Query, axes: list[str], is_period: bool, parts: Parts) -> Iterator[Query]:
    """What a list may also have been asking for: its sum, or its change from end to end."""
    if query.over_towns == "mean" and (query.per_capita or not query.is_money):
        yield _over(query, "sum", "over_towns")  # the mean that is weighted
    is_over_time = len(query.years) == 2 or parts.has("series each_year compare versus")
    if axes == ["over_years"] and is_over_time and not parts.has(RANKED):
        ends = (min(query.years), max(query.years)) if query.years else ()
        yield query._replace(over_years="change", years=ends)
    if parts.has(f"{_SIDE_BY_SIDE} many_stages") or query.breakdown:
        return
    summed = [axis for axis in axes if parts.has("total term_of_office both", "series share")]
    if is_period and "over_years" in axes and query.is_money and not query.per_capita:
        summed.append("over_years")
    if query.is_group and "over_towns" in axes:
        summed.append("over_towns")
    if query.functions != ("total",) and "total" in query.functions:
        summed = [axis for axis in summed if axis != "over_functions"]
    if summed and query.per == "year":
        yield _over(query, "sum", *summed)
