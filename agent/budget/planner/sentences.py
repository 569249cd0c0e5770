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
    terms = _with_occasions(terms)
    sentences = list(_sentences(terms))
    kinds = {term.kind for one in sentences if not _is_a_purpose(one) for term in one}
    if kinds.isdisjoint(_SUBJECTS):
        return list(terms)
    kept = _MEASURES.union(*(group for group in (_WHO, _YEARS) if kinds.isdisjoint(group)))
    return [term for one in sentences for term in (_only(kept, one) if _is_a_purpose(one) else one)]


def _with_occasions(terms: Sequence[Term]) -> list[Term]:
    """In "em 2023, ano da seca," the unknown words only describe the year."""
    kept = list(terms)
    for at in reversed(range(len(terms) - 2)):
        if (terms[at].text, terms[at + 1].kind) == ("ano", "of"):
            gloss = list(takewhile(lambda term: term.kind not in _MARKS, terms[at + 2 :]))
            if gloss and all(term.kind in _NOUNS for term in gloss):
                text = " ".join(term.text for term in [*terms[at : at + 2], gloss[0]])
                kept[at : at + 2 + len(gloss)] = [Term("occasion", "", text)]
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
