"""Sets aside what only tells why a question is asked, as in "Escrevo sobre as filas. Quanto…?"."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from agent.budget.planner.vocabulary import Term

# What such a sentence gives to a question that lacks it.
_WHO = {"place", "city_or_state", "capitals", "towns", "state", "region"}
_YEARS = {"year", "years_ago", "episode"}
_LINKS = {"until", "since", "between", "to", "and", "of", "comma"}
# What it gives to any question.
_MEASURES = {"per_capita", "person", "stage", "real", "nominal", "spread", "except", "instead"}
_MEASURES |= {"currency", "denominator", "with_intra", "percent", "share", "mean", "median", "sum"}
_MARKS = {"comma", "dash", "stop"}
_NOUNS = {"place", "unknown", "aside", "near", "of", "number"}
_SUBJECTS = {"function", "closest", "total", "area", "areas", "execution"}


def without_purpose(terms: Sequence[Term]) -> list[Term]:
    """The terms as they are, unless the rest says by itself what spending it is about."""
    terms = _without_glosses(terms)
    sentences = list(_sentences(terms))
    kinds = {term.kind for one in sentences if not _is_a_purpose(one) for term in one}
    if kinds.isdisjoint(_SUBJECTS):
        return list(terms)
    kept = _MEASURES.union(*(group for group in (_WHO, _YEARS) if kinds.isdisjoint(group)))
    return [term for one in sentences for term in (_only(kept, one) if _is_a_purpose(one) else one)]


def _without_glosses(terms: Sequence[Term]) -> list[Term]:
    """In "em 2023, ano da seca," what follows the year only describes it."""
    kept = list(terms)
    for at in reversed(range(len(terms) - 3)):
        year, mark, word, link = terms[at : at + 4]
        if (year.kind, word.text, link.kind) == ("year", "ano", "of") and mark.kind in _MARKS:
            gloss = list(takewhile(lambda term: term.kind not in _MARKS, terms[at + 4 :]))
            if all(term.kind in _NOUNS for term in gloss):
                del kept[at + 2 : at + 4 + len(gloss)]
    return kept


def _only(kinds: set[str], sentence: Sequence[Term]) -> list[Term]:
    wanted = [at for at, term in enumerate(sentence) if {term.kind, term.value} & kinds]
    if not wanted:
        return []
    between = sentence[max(wanted[0] - 1, 0) : wanted[-1] + 1]
    kept = [term for term in between if {term.kind, term.value} & (kinds | _LINKS)]
    return [*kept, Term("stop", "", ".")]


def _sentences(terms: Sequence[Term]) -> Iterator[list[Term]]:
    sentence: list[Term] = []
    for term in terms:
        sentence.append(term)
        if term.kind == "stop":
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _is_a_purpose(sentence: Sequence[Term]) -> bool:
    is_said = any((term.kind, term.value) == ("filler", "purpose") for term in sentence)
    return is_said and sentence[-1].text != "?"
