"""Which rows a question wants, and in what order."""

from collections.abc import Iterator

from agent.budget.planner.decline import Decline
from agent.budget.planner.parts import Parts
from agent.budget.planner.query import MAX_ROWS, STEPS, Query, Request

RANKED = "most least rank position limit nth peers"
DEFAULT_ROWS = 10
_ALL_CAPITALS = 27
_MULTIPLES = ("doubled", "tripled")
_CHANGE_FILTERS = {
    "up": {"above": "0"},
    "down": {"below": "0"},
    "doubled": {"above": "99.99", "order_by": "percent"},
    "tripled": {"above": "199.99", "order_by": "percent"},
}


def is_ranking(parts: Parts) -> bool:
    """Whether a group's members are wanted, and not the group as one."""
    asks_which = "many" in parts.values("who") or parts.has("who, town capital")
    is_ordered = parts.has(RANKED, unless="which_year which_years")
    return asks_which or is_ordered or parts.has("floor ceiling nothing how_many each_town")


def ordered(query: Query, parts: Parts) -> Iterator[Request]:
    if not _has_rows(query):
        parts.take("floor ceiling nothing")  # the one figure is the answer to "was it above…?"
        yield Request(query)
        return
    query = _filtered(query, parts)
    is_a_list = (query.is_group and query.over_towns == "each") or query.group_by or query.breakdown
    is_asked = parts.has(RANKED) and (is_a_list or parts.has("rank limit nth change which_year"))
    parts.take(RANKED)
    if not (is_a_list or is_asked or query.above or query.below):
        yield Request(query)
        return
    for order in _orders(query, parts):
        first, *others = _measured_by(query._replace(order=order), parts)
        offset, limit = _rows_wanted(query, parts)
        yield Request(first._replace(offset=offset, limit=limit))
        for other in others if parts.has("most least") else ():
            yield Request(other._replace(offset=offset, limit=min(limit, 3)), is_aside=True)


def _has_rows(query: Query) -> bool:
    return bool(
        ((query.is_group or len(query.towns) > 1) and query.over_towns == "each")
        or (query.has_many_years and query.over_years == "each")
        or (len(query.functions) > 1 and query.over_functions == "each")
        or query.over_years == STEPS
        or query.breakdown
        or query.group_by
    )


def _is_change(query: Query) -> bool:
    return query.over_years in ("change", STEPS)


def _direction(parts: Parts) -> str:
    """up, down, a multiple, or nothing for a change either way."""
    if "year" in parts.values("exceeds trails"):
        years = parts.values("year")
        is_later_first = len(years) < 2 or years[0] > years[-1]
        return "up" if is_later_first == parts.has("exceeds") else "down"
    directions = set(parts.values("change")) - {""}
    return directions.pop() if len(directions) == 1 else ""


def _filtered(query: Query, parts: Parts) -> Query:
    parts.take(
        "floor ceiling nothing how_many" if parts.has("floor ceiling nothing change") else ""
    )
    if query.above or query.below or query.focus or parts.has("exceeds trails"):
        parts.take("how_many")
    is_list = query.is_group or query.breakdown or query.over_years == STEPS
    if query.focus or not is_list:
        return query
    if parts.has("nothing"):
        return query._replace(zeros=True, below="0.01")
    above, below = (next(iter(parts.values(kind)), "") for kind in ("floor", "ceiling"))
    if not _is_change(query):
        return query._replace(above=above or query.above, below=below or query.below)
    if above or below:
        if _direction(parts) == "down" and not parts.has("mean median"):
            # To fall by more than 10% is to change by less than -10%.
            above, below = below and f"-{below}", f"-{above}" if above else "0"
        by = "value" if parts.has("in_reais") or not query.is_money else "percent"
        return query._replace(above=above, below=below, order_by=by)
    if parts.has("least") and _direction(parts) == "down" and not parts.has("most"):
        return query._replace(below="0")  # the smallest fall is still a fall
    asks_which = parts.has("who how_many most which_years", unless="rank least")
    if asks_which and (chosen := _CHANGE_FILTERS.get(_direction(parts))):
        return query._replace(**chosen)  # type: ignore[arg-type]
    return query


def _orders(query: Query, parts: Parts) -> list[str]:
    if parts.has("most, least"):
        is_whole_list = _rows_wanted(query, parts)[1] > DEFAULT_ROWS
        return ["desc"] if is_whole_list else ["desc", "asc"]
    if query.order != "none" and not parts.has("most least"):
        return [query.order]
    if _is_change(query) and not _direction(parts) and parts.has("most", unless="rank"):
        return ["desc", "asc"]  # the largest change may be a rise or a fall
    if _is_change(query) and not _direction(parts) and parts.has("least", unless="rank"):
        # The smallest change is the one nearest to zero, which is at neither end of the list.
        raise Decline("unsupported.combination", text=parts.all("least")[0].text)
    is_falling = _is_change(query) and _direction(parts) == "down"
    # The largest gap, in percent, is the lowest rate.
    is_falling |= query.measure == "execution_rate" and parts.has(
        "gap difference", "change execution"
    )
    is_low = parts.has("least") or (bool(query.below) and not is_falling and not parts.has("most"))
    return ["asc" if is_low != is_falling else "desc"]


def _measured_by(query: Query, parts: Parts) -> list[Query]:
    """The largest rise in reais and the largest in percent are seldom the same: give both."""
    if not _is_change(query) or not query.is_money or parts.has("floor ceiling"):
        return [query]
    by_value, by_percent = query._replace(order_by="value"), query._replace(order_by="percent")
    in_percent = parts.has("percent proportionally times") or _direction(parts) in _MULTIPLES
    in_reais = parts.has("absolute in_reais")
    if in_percent != in_reais:
        return [by_percent if in_percent else by_value]
    # A small account doubles on a trifle, and a large town leads any list in reais.
    is_by_value = query.breakdown and "relative" not in parts.values("most")
    return [by_value, by_percent] if is_by_value else [by_percent, by_value]


def _rows_wanted(query: Query, parts: Parts) -> tuple[int, int]:
    """The offset and the limit."""
    counts = parts.all("limit nth")
    if counts and not query.focus:
        count = int(counts[0].value)
        if count > MAX_ROWS:
            raise Decline("unsupported.size")
        return (count - 1, 1) if counts[0].kind == "nth" else (0, count)
    if query.measure == "share_of_towns" and query.focus:
        return 0, 1
    is_singular = parts.has("area subarea town capital who which_year", unless="rank position")
    is_singular &= "many" not in parts.values("who spend most least") and not query.focus
    is_extreme = parts.has("most least") or "stage" in parts.values("trails")
    if (
        is_singular
        and is_extreme
        and (query.is_group or query.breakdown or parts.has("which_year"))
    ):
        return 0, 1
    if query.is_group and query.over_towns == "each":
        return 0, _ALL_CAPITALS if query.capitals or query.above or query.below else DEFAULT_ROWS
    return 0, MAX_ROWS if query.functions != ("total",) else 30
