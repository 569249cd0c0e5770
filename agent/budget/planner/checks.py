"""Accounts for every part of a question. One that the answer would ignore stops it here."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from agent.budget.planner.decline import Decline
from agent.budget.planner.grammar.rules import RANKING
from agent.budget.planner.kinds import When, kinds
from agent.budget.planner.parts import Parts
from agent.budget.planner.query import Query
from agent.budget.planner.vocabulary import Term

MONEY = "spend invest stage per_capita share areas subareas budget execution"
TOPICS = f"{MONEY} function population total near search change area subarea"
# Parts that change the answer: selection, measures, combining or ordering has to take each.
_TO_BE_TAKEN = f"""{RANKING} limit nth peers moved capitals towns state region min max others
    except_place not_place state_word region_word since_year last_years series each_year
    which_years areas subarea subareas with_intra share execution gap per_capita spread real base
    sum accumulated mean change difference times percent exceeds trails floor ceiling nothing
    how_many weighted proportionally"""
_UNDERSTOOD = kinds(
    f"""{_TO_BE_TAKEN} {TOPICS} place year span who town capital within country parent absolute
    population census nominal latest compare versus respectively also how yes follow_up some_object
    yearly which_year term_of_office points in_reais whole remark pronoun about
    records meaning both of_group each_town"""
)
_HARMLESS_TO_DENY = ("per_capita", "real", "nominal", "total", "absolute", "share")
_TOO_MUCH = "unsupported.combination"
# A query holds one value of each of these.
_SINGLE = ("floor", "ceiling", "min", "max", "spread", "since_year", "last_years", "limit nth")
_RATIOS = "share execution many_stages"

# Parts that make sense alone, and not in this company: (parts, given, unless, the reply).
_CONFLICTS = (
    (
        "country",
        "",
        f"{RANKING} search place capitals towns town capital mean",
        "unsupported.level",
    ),
    ("state region", "", f"{RANKING} capitals capital towns town mean", "unsupported.level"),
    ("budget", "", f"{_RATIOS} stage spend change areas area most least", "unsupported.kind"),
    ("invest", "", "function area areas", "unsupported.kind"),
    ("population", f"{MONEY} function", "per_capita", "ask.measure"),
    ("least", "most exceeds, many_functions, capital capitals towns", "", _TOO_MUCH),
    ("versus change", "many_functions, most least, capital capitals towns", "place sum", _TOO_MUCH),
    ("least", "most, many_stages", "", _TOO_MUCH),
    ("most least", "many_stages", "gap difference execution share times versus", _TOO_MUCH),
    ("nominal", "real, change, who how_many", "", _TOO_MUCH),  # "subiu, mas perdeu da inflação"
    ("ceiling", "floor, many_functions many_years", "change", _TOO_MUCH),
    # A query has one group, so a second would silently narrow the first, or be lost.
    ("state", "region", "", _TOO_MUCH),
    ("country", "state region, mean median position compare versus", "", _TOO_MUCH),
    ("capital", "towns", "", _TOO_MUCH),
    ("capitals", "towns, compare versus", "", _TOO_MUCH),
    ("census", "", "population", "ask.unplaced"),
    ("parent", "per_capita, share", "", "unsupported.share"),
    ("respectively", "many_places, many_years many_functions", "", "ask.unplaced"),
    ("respectively", "many_years, many_functions", "", "ask.unplaced"),
    ("which_year", "", "most least year", "ask.unplaced"),
    (
        "how",
        "",
        f"{MONEY} {RANKING} total series change compare search population",
        "ask.topic",
    ),
)
_REFUSALS = [
    (names, When(f"{names}, {given}", unless), why) for names, given, unless, why in _CONFLICTS
]
# What to ask when nothing took a part. The rest do not fit with what else was said.
_LACKING = {
    "ask.period": kinds("series each_year accumulated which_years moved"),
    "ask.compared": kinds("most least limit nth difference times exceeds trails mean sum"),
}


def check_words(parts: Parts) -> None:
    for term in parts.all("unsupported"):
        raise Decline(f"unsupported.{term.value}", text=term.text)
    for term in parts.all("near"):
        raise Decline("unsupported.near", text=term.text, function=term.value)
    if not parts.has(TOPICS) and not parts.has("year rank, place capitals towns", "unknown"):
        raise Decline("ask.topic" if parts.has("place", "unknown") else "unsupported.topic")
    for term in parts.all("unknown"):
        raise Decline("ask.unknown", text=term.text)
    for term in parts.terms:
        how, _, kind = term.kind.partition("_")
        if how in ("not", "except") and kind:
            if not _can_deny(parts, how, kind):
                raise Decline("unsupported.exclusion", text=term.text)
        elif term.kind not in _UNDERSTOOD:
            raise Decline("ask.unplaced", text=term.text)


def _can_deny(parts: Parts, how: str, kind: str) -> bool:
    """To say "liquidado, não empenhado" is to choose; "o total, sem saúde" is to subtract."""
    is_choice = parts.has(kind) and (how == "not" or kind in ("year", "stage"))
    if kind == "place" and is_choice:
        parts.take("not_place")
    is_of_group = kind == "place" and parts.has("capitals capital towns state region min max")
    return kind in _HARMLESS_TO_DENY or is_choice or is_of_group


def check_company(parts: Parts) -> None:
    if not parts.has(f"place capitals towns town {RANKING}"):
        for term in parts.all("state"):
            if term.text.upper() in ("SP", "RJ"):
                raise Decline("ask.city_or_state", text=term.text)
    for names, when, reason in _REFUSALS:
        if when.holds(parts.kinds):
            raise Decline(reason, text=parts.all(names)[0].text)
    for term in _one_too_many(parts):
        raise Decline(_TOO_MUCH, text=term.text)


def _one_too_many(parts: Parts) -> Iterator[Term]:
    """A second threshold, direction, group or period, of which the query has room for one."""
    for names in _SINGLE:
        if len(parts.values(names)) > 1:
            yield parts.all(names)[-1]
    if parts.has("many_functions, capitals towns") and {"up", "down"} <= {*parts.values("change")}:
        yield parts.all("change")[-1]
    groups, narrowing = parts.all("capitals towns"), parts.all("state region min max")
    is_compared = parts.has("mean median compare versus most least", unless="share")
    if narrowing and len(groups) > len(parts.all("state region") or "1") and is_compared:
        yield groups[-1]  # "as capitais do Sul acima da média das capitais"
    if parts.has("min, max") and int(parts.values("min")[0]) > int(parts.values("max")[0]):
        yield from groups
    # The years of a range have no text of their own.
    is_apart = parts.has("span, mean median sum") and any(it.text for it in parts.all("year"))
    if is_apart or (len(parts.all("span")) > 1 and parts.has("mean median sum change compare")):
        yield from parts.all("mean median sum change compare")
    if parts.has("many_stages, difference share times"):
        for kind in ("year", "function", "place"):
            # "O empenhado em 2023 menos o pago em 2024"
            runs = [key for key, _ in groupby(term.kind for term in parts.all(f"stage {kind}"))]
            if len(runs) == 4 and parts.has(f"many_{kind}s"):
                yield from parts.all("difference share times")


def check_rows(queries: Iterable[Query], parts: Parts) -> None:
    """The finished queries must list what was asked for, and hold a threshold to its own unit."""
    for query in queries:
        if names := _misfit(query, parts):
            raise Decline(_TOO_MUCH, text=parts.all(names)[0].text)


def _misfit(query: Query, parts: Parts) -> str:
    is_of_towns = query.is_group and query.over_towns == "each"
    if query.group_by and parts.has("each_town"):
        return "region_word state_word region state"
    if is_of_towns and query.breakdown and not query.above and parts.has("most least, area areas"):
        return "area areas"  # a winner in each town
    is_of_years = query.has_many_years and query.over_years == "each"
    if is_of_towns and is_of_years and parts.has("each_year, most least"):
        return "each_year"  # a winner in each year
    if parts.has("floor ceiling"):
        if parts.has("in_reais") and not query.is_money:
            return "floor ceiling"
        if not query.is_group and not {"mean", "median"}.isdisjoint(parts.values("floor ceiling")):
            return "mean median"
    return ""


def check_taken(parts: Parts) -> None:
    for term in parts.untaken(_TO_BE_TAKEN):
        if term.kind in ("state", "region", "state_word", "region_word"):
            raise Decline("unsupported.level", text=term.text)
        reasons = (reason for reason, lacking in _LACKING.items() if term.kind in lacking)
        raise Decline(next(reasons, _TOO_MUCH), text=term.text)
