"""Checks how a question's parts hang together, and drops the words that only joined them.

What stands where the grammar cannot account for it becomes `unplaced`, and is asked about.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from agent.budget.planner.vocabulary import Term

_JOINERS = {"and", "versus", "than", "compare", "also", "exceeds", "trails", "difference", "times"}
_COMPARING = {"compare", "difference", "times", "change"}
_PARTS = {"place", "function", "year", "stage"}
_MARKS = {"comma", "slash", "dash", "stop"}
_PREPOSITIONS = {"of", "in", "with", "to", "for", "from", "by", "per", "between"}
_NOUNS = {"town", "capital", "area", "years", "prices", "money", "spend", "invest", "who"}
_SILENT = {"start", "two_functions", "two_years", "home", "home_place", "speaker", "government"}
_SILENT |= {"correction", "years", "ago", "prices", "money", "two_stages", "occasion", "claim"}
_DROPPED = _MARKS | _PREPOSITIONS | _SILENT | {"and", "than"}


def settle(terms: Sequence[Term], language: str) -> list[Term]:
    terms = _narrow_functions(_total_as_function(_corrected(terms)))
    stray = set(_misplaced(terms))
    for kind in ("place", "function", "year"):
        stray.update(_unjoined(terms, kind, language))
    marked = [Term("unplaced", "", t.text) if at in stray else t for at, t in enumerate(terms)]
    opening = [Term("follow_up")] if _kinds(terms[1:2]) == ["and"] else []
    return opening + [term for term in _locate(marked) if term.kind not in _DROPPED]


def _positions(terms: Sequence[Term], kind: str) -> list[int]:
    return [at for at, term in enumerate(terms) if term.kind == kind]


def _kinds(terms: Sequence[Term]) -> list[str]:
    return [term.kind for term in terms]


def _corrected(terms: Sequence[Term]) -> list[Term]:
    """In "em 2024, ou melhor, 2023" the first year is taken back."""
    taken_back = {
        at
        for kind in _PARTS
        for at, then in pairwise(_positions(terms, kind))
        if "correction" in (between := _kinds(terms[at:then]))
        and _JOINERS.isdisjoint(between)
        and "share" not in _kinds(terms)
    }
    return [term for at, term in enumerate(terms) if at not in taken_back]


def _misplaced(terms: Sequence[Term]) -> Iterator[int]:
    kinds = _kinds(terms)
    for at, (before, kind) in enumerate(pairwise(kinds), 1):
        # "Gasto com pedra" is not about Pedra/PE, but "a story on Recife" is about Recife.
        is_object = before == "with" and not {"spend", "invest", *_PARTS}.isdisjoint(kinds[:at])
        if kind == "place" and is_object and _COMPARING.isdisjoint(kinds):
            yield at
        # "A parte do gasto em saúde que foi paga" is no share of the total.
        is_trailing = kind == "stage" and "function" in kinds[:at] and "function" not in kinds[at:]
        is_share = "share" in kinds and {"two_stages", "execution"}.isdisjoint(kinds)
        if is_trailing and is_share and before not in _MARKS | {"total", "prices", "in"}:
            yield at


def _unjoined(terms: Sequence[Term], kind: str, language: str) -> Iterator[int]:
    """A second town, function or year needs a word that makes it one of a list, or of a clause."""
    kinds = _kinds(terms)
    joiners = _JOINERS | (set() if _COMPARING.isdisjoint(kinds) else {"with", "to"})
    for at, then in pairwise(_positions(terms, kind)):
        first, second, between = terms[at], terms[then], kinds[at + 1 : then]
        if first.text == second.text if kind == "place" else first.value == second.value:
            continue
        if _PARTS.isdisjoint(between):
            is_list = (
                bool(_MARKS & set(between)) and set(between) <= _MARKS | _PREPOSITIONS | _NOUNS
            )
            # In English, one noun before another qualifies it: "health administration".
            is_next = set(between) <= {"capital", "town"} and (language, kind) != ("en", "function")
            is_joined = is_list or is_next or not joiners.isdisjoint(between)
        else:
            is_joined = not joiners.isdisjoint(between) or between[-1] in _MARKS
        # "Natal equivale a que percentual de Recife?" is no list, and no share of ours.
        is_ratio = {"than", "share"} <= {*between} and "and" not in between
        if not is_joined or is_ratio or _is_chatter(first, second, kinds[:at], between):
            yield then


def _is_chatter(first: Term, second: Term, before: Sequence[str], between: Sequence[str]) -> bool:
    """Whether one of the two is likelier an ordinary word than an item of the question."""
    if first.kind == "function":
        # "Estudo administração e quero o gasto com saúde."
        is_said = "spend" in before or "place" in before or between[:1] == ["spend"]
        return "spend" in between and not is_said
    # "Quanto Curitiba gastou com saúde e pedra?"
    is_named = first.start > 0 and first.text.istitle()
    return is_named and second.text.islower() and not _PARTS.isdisjoint(between)


def _total_as_function(terms: Sequence[Term]) -> list[Term]:
    """In "saúde e o total" the total is a second figure. In "total em saúde" it is not."""
    content = [at for at, term in enumerate(terms) if term.kind not in _PREPOSITIONS | _NOUNS]
    kinds = [terms[at].kind for at in content]
    result = list(terms)
    for index in range(1, len(kinds) - 1):
        before, joiner, after = kinds[index - 1 : index + 2]
        if joiner not in ("and", "versus", "than"):
            continue
        total = None
        is_after_one = before == "function" or (joiner != "and" and "function" in kinds[:index])
        if after == "total" and is_after_one and "function" not in kinds[index:]:
            total = content[index + 1]
        elif after == "function" and "total" in kinds[:index] and "function" not in kinds[:index]:
            total = content[kinds.index("total")]
        if total is not None:
            result[total] = result[total]._replace(kind="function", value="total")
    return result


def _narrow_functions(terms: list[Term]) -> list[Term]:
    """In "saúde, na atenção básica" the function only says where its subfunction is."""
    found = _positions(terms, "function")
    if len(found) < 2:
        return terms
    wide, *narrow = sorted(found, key=lambda at: len(terms[at].value))
    nearest = min(narrow, key=lambda at: abs(at - wide))
    between = _kinds(terms[min(wide, nearest) : max(wide, nearest)])
    is_listed = not (_JOINERS - {"than"}).isdisjoint(between) and "share" not in between
    is_compared = not {"most", "least"}.isdisjoint(between)
    are_within = all(_function_of(terms[at].value) == terms[wide].value for at in narrow)
    if (
        are_within
        and not is_listed
        and not is_compared
        and terms[wide].value != terms[nearest].value
    ):
        terms[wide] = terms[wide]._replace(kind="parent")
    return terms


def _function_of(account: str) -> str:
    return "12" if account == "educacao_basica" else account.partition(".")[0]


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
