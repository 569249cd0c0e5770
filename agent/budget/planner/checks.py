"""Accounts for every part of a question. One that the answer would ignore stops it here."""

from agent.budget.planner.decline import Decline
from agent.budget.planner.dialogue import has_topic
from agent.budget.planner.grammar.rules import RANKING
from agent.budget.planner.kinds import When, kinds
from agent.budget.planner.parts import Parts

MONEY = "spend invest stage per_capita share areas budget"
GROUPS = "capitals capital towns state region min max"
_UNDERSTOOD = kinds(
    f"""{MONEY} {GROUPS} {RANKING} place function year limit nth who town within country area parent
    total absolute population census mean percent real nominal base latest series change difference
    compare versus others respectively also search how yes follow_up some_object"""
)
_HARMLESS_TO_DENY = ("per_capita", "real", "nominal", "total", "absolute", "share")

# Parts that make sense alone, and not in this company: (parts, given, unless, the reply).
# `is_…` is the kind of intent.
_CONFLICTS = (
    ("state", "", "is_ranking", "unsupported.level"),
    ("state", "many_states", "", "unsupported.group"),
    ("country", "", "is_ranking is_search place region", "unsupported.level"),
    ("region", "towns town place", "", "unsupported.group"),
    ("region", "", "capitals capital", "unsupported.level"),
    ("min max median position except_place", "region", "", "unsupported.combination"),
    ("budget", "", "share stage spend", "unsupported.kind"),
    ("invest", "", "function", "unsupported.kind"),
    ("mean", "", "per_capita", "unsupported.mean"),
    ("mean", "is_ranking region many_years many_places many_functions", "", "unsupported.mean"),
    ("population", "", "is_population per_capita", "ask.measure"),
    (
        "population",
        "is_population, capitals towns min max",
        "many_places",
        "unsupported.combination",
    ),
    ("rank position median real base", "is_population", "", "unsupported.combination"),
    ("most least", "is_population", "many_places many_years", "unsupported.combination"),
    ("census", "", "is_population", "ask.unplaced"),
    ("percent", "", "", "unsupported.combination"),
    ("share change difference areas real base", "is_ranking", "", "unsupported.combination"),
    ("least", "is_ranking, most", "capitals capital", "ask.unplaced"),
    ("per_capita parent", "is_share", "", "unsupported.share"),
    ("versus", "is_share, many_functions", "most least", "unsupported.share"),
    ("stage", "is_share, many_stages", "", "unsupported.share"),
    ("others", "", "is_ranking", "ask.unplaced"),
    ("respectively", "many_places, many_years many_functions", "", "ask.unplaced"),
    ("respectively", "many_years, many_functions", "", "ask.unplaced"),
    ("how", "", f"{MONEY} {RANKING} total series compare is_search is_population", "ask.topic"),
)
_REFUSALS = [
    (names, When(f"{names}, {given}", unless), why) for names, given, unless, why in _CONFLICTS
]


def check_words(parts: Parts) -> None:
    for term in parts.all("unsupported"):
        raise Decline(f"unsupported.{term.value}", text=term.text)
    for term in parts.all("near"):
        raise Decline("unsupported.near", text=term.text, function=term.value)
    if not has_topic(parts.terms) and not parts.has("year rank, place capitals towns", "unknown"):
        raise Decline("ask.topic" if parts.has("place", "unknown") else "unsupported.topic")
    for term in parts.all("unknown"):
        raise Decline("ask.unknown", text=term.text)
    for term in parts.all("state_word"):
        raise Decline("unsupported.level", text=term.text)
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
    return kind in _HARMLESS_TO_DENY or is_choice or (kind == "place" and parts.has(GROUPS))


def check_company(parts: Parts) -> None:
    for term in parts.all("state") * parts.has("", unless="place is_ranking"):
        if term.text.upper() in ("SP", "RJ"):
            raise Decline("ask.city_or_state", text=term.text)
    for names, when, reason in _REFUSALS:
        if when.holds(parts.kinds):
            raise Decline(reason, text=parts.all(names)[0].text)
