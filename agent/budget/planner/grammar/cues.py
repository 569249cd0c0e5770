"""Drops the fillers, once rules have caught those that their neighbours make meaningful."""

from collections.abc import Sequence

from agent.budget.planner.grammar.rules import Rule, apply, becomes, keep, stray
from agent.budget.planner.vocabulary import Term

_TOWN = "PLACE|CITY_OR_STATE|TOWN"
_MONEY = "spend invest stage per_capita budget prices money share percent"
_FILLERS = {"filler", "modal", "wish", "has", "gauge", "article", "purpose"}


_CUES = (
    # What a story is about is not what its writer asks for.
    Rule("purpose filler? article|to? near", keep, "function"),
    # What a town would spend, needs or got is not what it spent.
    Rule(f"{_TOWN} MODAL|WISH", becomes("unplaced")),
    Rule(f"MODAL filler? {_TOWN}", stray),
    # Someone else is the spender: "o Brasil gastou", "o vereador de Natal gastou".
    Rule("article|filler COUNTRY spend", becomes("unsupported", "level"), "place"),
    Rule("article ASIDE of? PLACE? SPEND", stray),
    # "Onde a saúde é o maior gasto?" orders each town's areas, and not the towns.
    Rule("FUNCTION filler article|to MOST|LEAST SPEND|AREA", stray, "capitals towns"),
    # With no word of money, "nível de educação" and "tem mais hospitais" are not about spending.
    Rule("GAUGE of? FUNCTION", stray, unless=_MONEY),
    Rule("has filler? most|least FUNCTION", becomes("unsupported", "count"), unless=_MONEY),
)


def without_fillers(terms: Sequence[Term]) -> list[Term]:
    cued = (
        term._replace(kind=term.value) if term.kind == "filler" and term.value else term
        for term in terms
    )
    return [term for term in apply(_CUES, cued) if term.kind not in _FILLERS]
