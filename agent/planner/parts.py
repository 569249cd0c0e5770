"""Checks how a question's parts hang together, and drops the words that only joined them.

What stands where the grammar cannot account for it becomes `unplaced`, and is asked about.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from agent.planner.vocabulary import Term

_JOINERS = {"and", "versus", "than", "compare", "also"}
_MARKS = {"comma", "slash", "dash", "stop"}
_PREPOSITIONS = {"of", "in", "with", "to", "for", "from", "by", "per", "between"}
_NOUNS = {"town", "capital", "area", "years", "prices", "money", "spend", "invest", "who"}
_SILENT = {"start", "two_functions", "home", "home_place", "speaker", "years", "prices", "money"}
_DROPPED = _MARKS | _PREPOSITIONS | _SILENT | {"and", "than"}


def settle(terms: Sequence[Term], language: str) -> list[Term]:
    terms = _narrow_functions(_total_as_function(terms))
    stray = {
        at
        for kind in ("place", "function", "year")
        for at in _unjoined(terms, kind, side_by_side=language == "pt" or kind != "function")
    }
    comparing = any(term.kind in ("compare", "difference") for term in terms)
    for at, (before, term) in enumerate(pairwise(terms), 1):
        # "gasto com pedra" is not about Pedra/PE.
        if term.kind == "place" and before.kind == "with" and not comparing:
            stray.add(at)
    marked = [Term("unplaced", "", t.text) if at in stray else t for at, t in enumerate(terms)]
    opening = [Term("follow_up")] if [term.kind for term in terms[1:2]] == ["and"] else []
    return opening + [term for term in _locate(marked) if term.kind not in _DROPPED]


def _positions(terms: Sequence[Term], kind: str) -> list[int]:
    return [at for at, term in enumerate(terms) if term.kind == kind]


def _kinds(terms: Sequence[Term]) -> list[str]:
    return [term.kind for term in terms]


def _unjoined(terms: Sequence[Term], kind: str, side_by_side: bool) -> Iterator[int]:
    """A second town, function or year needs a word that makes it one of a list."""
    everywhere = set(_kinds(terms))
    joiners = _JOINERS | ({"with", "to"} if everywhere & {"compare", "difference"} else set())
    for first, second in pairwise(_positions(terms, kind)):
        between = set(_kinds(terms[first + 1 : second]))
        is_list = bool(between & _MARKS) and between <= _MARKS | _PREPOSITIONS | _NOUNS
        is_clause = terms[second - 1].kind in _MARKS and "place" in _kinds(terms[:first]) + [kind]
        is_clause = is_clause and bool(between & {"year", "function", "stage", "place"})
        is_repeated = terms[first][:2] == terms[second][:2] and kind != "place"
        is_adjacent = side_by_side and between <= ({"capital"} if kind == "place" else set())
        if not (between & joiners or is_list or is_clause or is_repeated or is_adjacent):
            yield second


def _total_as_function(terms: Sequence[Term]) -> list[Term]:
    """In "saúde e o total" the total is a second figure. In "total em saúde" it is not."""
    content = [at for at, term in enumerate(terms) if term.kind not in _PREPOSITIONS | _NOUNS]
    kinds = [terms[at].kind for at in content]
    result = list(terms)
    for index in range(1, len(kinds) - 1):
        before, joiner, after = kinds[index - 1 : index + 2]
        if joiner not in ("and", "versus"):
            continue
        total = None
        if after == "total" and before == "function" and "function" not in kinds[index:]:
            total = content[index + 1]
        elif after == "function" and "total" in kinds[:index] and "function" not in kinds[:index]:
            total = content[kinds.index("total")]
        if total is not None:
            result[total] = result[total]._replace(kind="function", value="total")
    return result


def _narrow_functions(terms: list[Term]) -> list[Term]:
    """In "saúde, na atenção básica" the function only says where its subfunction is."""
    found = _positions(terms, "function")
    if len(found) != 2 or _JOINERS & set(_kinds(terms[found[0] : found[1]])):
        return terms
    wide, narrow = sorted(found, key=lambda at: len(terms[at].value))
    if terms[narrow].value.startswith(f"{terms[wide].value}."):
        terms[wide] = terms[wide]._replace(kind="parent")
    return terms


def _locate(terms: list[Term]) -> list[Term]:
    """In "Em SC, quanto São José gastou?" a state far from the only town still locates it."""
    places, states = _positions(terms, "place"), _positions(terms, "state")
    if len(places) == len(states) == 1 and not {"towns", "versus", "compare"} & set(_kinds(terms)):
        place, state = terms[places[0]], terms[states[0]]
        before = _kinds(terms[max(states[0] - 2, 0) : states[0]])
        is_apart = before[-1] in _MARKS | {"in", "start", "year"} and not _JOINERS & set(before)
        if is_apart and place.value in ("", state.value):
            terms[places[0]] = place._replace(value=state.value)
            terms[states[0]] = state._replace(kind="within")
    return terms
