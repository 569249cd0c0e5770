"""What a question measures. One that can mean two measures gets both, each under its own name."""

from collections.abc import Iterator

from agent.budget.planner.decline import Decline
from agent.budget.planner.parts import Parts
from agent.budget.planner.query import Query, Request
from agent.budget.vocabulary import DEFAULT_STAGE
from agent.budget.wording import STAGES

_ORDERED = "most least rank position limit nth floor ceiling"


def measures(query: Query, parts: Parts) -> Iterator[Request]:
    named = parts.values("stage")
    stages = STAGES if "all" in named else tuple(stage for stage in STAGES if stage in named)
    if parts.has("execution gap") or (len(stages) > 1 and _holds_stages_together(query, parts)):
        yield from _between_stages(query, stages, parts)
        return
    for stage in stages or [DEFAULT_STAGE]:
        yield from _at_a_stage(query._replace(stage=stage), parts)
    if len(stages) == 2 and not parts.has("change per_capita"):
        rate = query._replace(measure="execution_rate", of_stage=stages[0], stage=stages[1])
        yield Request(rate, is_aside=True)


def _holds_stages_together(query: Query, parts: Parts) -> bool:
    if parts.has("share difference times") or "stage" in parts.values("exceeds trails"):
        return True
    # A list of towns or areas reads better with the two stages on one line.
    is_list = query.is_group or bool(query.breakdown)
    return is_list and len(parts.values("stage")) == 2


def _between_stages(query: Query, stages: tuple[str, ...], parts: Parts) -> Iterator[Request]:
    first = stages[0] if len(stages) > 1 else STAGES[0]
    last = stages[-1] if stages and stages[-1] != first else STAGES[-1]
    query = query._replace(stage=last, of_stage=first)
    rate, gap = query._replace(measure="execution_rate"), query._replace(measure="gap")
    is_one = not (query.is_group or query.breakdown or parts.has("many_places many_functions"))
    if "stage" in parts.values("exceeds trails"):
        parts.take("exceeds trails")
        yield from _stage_against_stage(rate, is_one, parts)
    elif not is_one and parts.has("gap difference, proportionally percent share", "floor ceiling"):
        parts.take("gap difference proportionally percent share")
        yield Request(rate)
    elif parts.take("gap") or parts.has("", unless="execution share times"):
        # The share that was not paid is not a measure; for one town, the rate beside it tells.
        parts.take("difference share percent proportionally execution" if is_one else "difference")
        yield Request(_in_money(gap, parts))
        yield from [Request(rate, is_aside=True)] if is_one else []
    else:
        parts.take("execution share times proportionally")
        yield Request(rate)
        if parts.has("difference", unless="many_years many_places"):
            parts.take("difference")
            yield Request(gap)


def _stage_against_stage(rate: Query, is_one: bool, parts: Parts) -> Iterator[Request]:
    is_later_first = parts.values("stage")[0] == rate.stage
    if is_later_first == parts.has("exceeds"):  # paid above committed, which the law forbids
        yield Request(rate if is_one else rate._replace(above="100", order="desc"))
        if rate.functions == ("total",) and not rate.breakdown:
            by_function = rate._replace(breakdown="functions", above="100", order="desc")
            yield Request(by_function)
    else:
        yield Request(rate if is_one else rate._replace(below="100", order="asc"))


def _at_a_stage(query: Query, parts: Parts) -> Iterator[Request]:
    is_vague = parts.take("proportionally") and not parts.has("per_capita share change")
    has_share = parts.take("share") or (is_vague and query.functions != ("total",))
    if has_share:
        yield from _shares(query, parts)
    if is_vague or parts.has("peers", unless="share"):
        yield Request(_in_money(query, parts)._replace(per_capita=True))
    elif not has_share or parts.has("per_capita"):
        yield Request(_in_money(query, parts))
    # A figure per inhabitant or a share comes with its amount, but an order is by one of them.
    is_relative = has_share or parts.has("per_capita")
    if is_relative and parts.has(f"absolute, {_ORDERED}", unless="change"):
        yield Request(_in_money(query, parts)._replace(per_capita=False))


def _shares(query: Query, parts: Parts) -> Iterator[Request]:
    """A member's share may be of its group's spending, or of its own. Words seldom tell which."""
    parts.take("real nominal")  # a share is the same in any year's money
    names = [term.text for term in parts.all("place")]
    if parts.has("many_places") and len(names) > len(set(names)):
        raise Decline("unsupported.share", text=parts.all("share")[0].text)  # "X no gasto de X e Y"
    of_group = _share_of_the_group(query, parts)
    if not of_group:
        yield from _own_shares(query, parts)
        return
    if query.functions == ("total",):
        yield Request(of_group)
    elif parts.has("whole budget") or not parts.has("of_group"):
        yield from _own_shares(query, parts)
        yield Request(of_group, is_aside=True)
    else:
        yield Request(of_group)
        own = query._replace(over_towns="sum") if query.region else query
        own = query.of_town(query.focus) if query.focus else own
        yield from (it._replace(is_aside=True) for it in _own_shares(own, parts))


def _share_of_the_group(query: Query, parts: Parts) -> Query | None:
    share = query._replace(measure="share_of_towns")
    if query.focus:
        is_ranked = parts.has(f"{_ORDERED} mean median budget compare", unless="of_group")
        return share._replace(limit=1) if parts.has("capitals towns") and not is_ranked else None
    groups = [term.kind for term in parts.all("capitals towns region state")]
    if len(groups) > 1 and groups[-1] in ("capitals", "towns") and not parts.has("each_town"):
        # "O peso do Nordeste no gasto das capitais"
        if not query.region:
            raise Decline("unsupported.share", text=parts.all("share")[0].text)
        return share._replace(region=(), group_by="region", over_towns="sum")
    has_members = parts.has("of_group, capital town each_town region_word state_word")
    return share if query.is_group and has_members else None


def _own_shares(query: Query, parts: Parts) -> Iterator[Request]:
    if query.functions == ("total",) and not query.breakdown:
        raise Decline("ask.function")
    if parts.has("many_functions, versus", unless="most least"):
        raise Decline("unsupported.share", text=parts.all("versus")[0].text)
    of_function = query._replace(measure="share_of_function")
    if parts.has("parent") or (query.breakdown == "subfunctions" and parts.has("function")):
        yield Request(of_function)
        return
    yield Request(query._replace(measure="share_of_total"))
    if all("." in code for code in query.functions) and not parts.has("budget total whole"):
        yield Request(of_function, is_aside=True)


def _in_money(query: Query, parts: Parts) -> Query:
    bases = [value for value in parts.values("base") if value.isdigit()]
    if len(bases) > 1:
        raise Decline("ask.base_year")
    return query._replace(
        per_capita=parts.take("per_capita"),
        per=parts.values("spread")[0] if parts.take("spread") else "year",
        real=parts.take("real base"),
        base_year=int(bases[0]) if bases else None,
    )
