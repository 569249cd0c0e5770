"""Stops a question that needs one query to choose and another to measure.

Later stages see one bag of parts. To them, "quanto cresceu a capital que mais gasta?" is the same
as "qual capital mais cresceu?".
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

from agent.budget.planner.kinds import kinds
from agent.budget.planner.parts import Parts
from agent.budget.planner.vocabulary import Term

_CHOSEN = "capital capitals town towns area areas subarea subareas which_year"
_SCALES = ("per_capita person", "share share_change represents part favours")
_MOVES = ("change share_change outpaced series", "execution executing unspent")


def second_question(terms: Sequence[Term]) -> Term | None:
    """A phrase that asks for something else than what another clause chooses by."""
    whole = Parts(terms)
    if not whole.has(_CHOSEN):
        return None
    # One town's areas come in the same order in reais, per inhabitant and as shares. And in
    # "qual gasta mais por habitante, e qual gasta menos?" the measure is said only once.
    is_free = whole.has("area areas subarea subareas") or whole.has("most, least")
    measures = _MOVES if is_free else (*_MOVES, *_SCALES)
    for choosing, other in permutations(map(Parts, _clauses(terms)), 2):
        if not _chooses(choosing) or not (_chooses(other) or _asks(other)):
            continue
        is_other_end = whole.has("most, least") and not choosing.has("spend invest")
        for names in () if is_other_end else measures:
            if other.has(names) and not choosing.has(names):
                return other.all(names)[0]
        for kind in () if _chooses(other) else ("function", "year"):
            said = choosing.values(kind)
            for term in other.all(kind) if said else ():
                if term.value not in said:
                    return term
    return None


def _clauses(terms: Sequence[Term]) -> Iterator[Sequence[Term]]:
    start = 0
    for at, term in enumerate(terms[1:], 1):
        is_relative = _is_relative(term) and terms[at - 1].kind in kinds(_CHOSEN)
        is_largest = term.kind in ("most", "least") and (
            term.value == "named" or Parts(terms[at + 1 : at + 2]).has("area areas")
        )
        if is_relative or is_largest or _is_asking(term):
            yield terms[start:at]
            start = at
    yield terms[start:]


def _is_relative(term: Term) -> bool:
    return term.text.lower() in ("que", "q", "that", "onde", "where")


def _is_asking(term: Term) -> bool:
    return term.kind == "who" or term.text.lower().startswith(("quanto", "how"))


def _asks(clause: Parts) -> bool:
    return _is_asking(clause.terms[0]) and not clause.has("rank position")


def _chooses(clause: Parts) -> bool:
    is_filter = _is_relative(clause.terms[0]) and clause.has("change outpaced reais_sign")
    return is_filter or clause.has("most least part")
