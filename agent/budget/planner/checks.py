"""Accounts for every part of a question. One that the answer would ignore stops it here."""

from agent.budget.planner.decline import Decline
from agent.budget.planner.grammar.rules import RANKING
from agent.budget.planner.kinds import When, kinds
from agent.budget.planner.parts import Parts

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
    records meaning both"""
)
_HARMLESS_TO_DENY = ("per_capita", "real", "nominal", "total", "absolute", "share")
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
    ("least", "most, many_functions, capital capitals towns", "", "unsupported.combination"),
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


def check_taken(parts: Parts) -> None:
    for term in parts.untaken(_TO_BE_TAKEN):
        if term.kind in ("state", "region", "state_word", "region_word"):
            raise Decline("unsupported.level", text=term.text)
        reasons = (reason for reason, lacking in _LACKING.items() if term.kind in lacking)
        raise Decline(next(reasons, "unsupported.combination"), text=term.text)
