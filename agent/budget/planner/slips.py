"""Reads a mistyped word as the word of the vocabulary that is one keystroke away.

Only words that the server has refused as names come here, and the answer says how they were read.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from agent.budget.planner.vocabulary import Meaning, Term, key_of, vocabulary

# The shorter a word, the more real words lie next to it. A filler is dropped, so it needs more.
_SHORTEST = 5
_SHORTEST_FILLER = 6
_SHORTEST_SWAP = 4


def word_meant(terms: Sequence[Term], at: int, language: str) -> str | None:
    """None unless all the words near `terms[at]` mean the same."""
    typed = key_of(terms[at].text)
    neighbours = " ".join(key_of(term.text) for term in terms[max(at - 1, 0) : at + 2]).split()
    # A kind that is already there would add nothing: "gasto com gatos" is about cats.
    said = {term.kind for term in terms} - {"function", "stage", "filler"}
    # A name, or a word that narrows a function, is never dropped as a mistyped filler.
    must_stay = at > 0 and (terms[at].text.istitle() or terms[at - 1].kind == "function")
    alone: dict[Meaning, str] = {}
    for word, phrase, meaning in _near(typed, language):
        if len(phrase) > 1:
            is_complete = f" {' '.join(phrase)} " in f" {' '.join(neighbours)} ".replace(
                typed, word
            )
            if is_complete and len(word) >= _SHORTEST_SWAP:
                return word
        elif meaning[0] not in said and not (meaning[0] == "filler" and must_stay):
            shortest = _SHORTEST_FILLER if meaning[0] == "filler" else _SHORTEST
            if len(word) >= (_SHORTEST_SWAP if sorted(word) == sorted(typed) else shortest):
                alone.setdefault(meaning if meaning[1] != "many" else (meaning[0], ""), word)
    words = [word for (kind, _), word in alone.items() if kind != "filler"] or list(alone.values())
    return words[0] if len(words) == 1 else None


def _near(typed: str, language: str) -> Iterator[tuple[str, list[str], Meaning]]:
    from rapidfuzz.distance import OSA

    for word, phrases in _index(language).items():
        if word[0] == typed[0] and OSA.distance(word, typed, score_cutoff=1) == 1:
            yield from ((word, phrase, meaning) for phrase, meaning in phrases)


@cache
def _index(language: str) -> dict[str, list[tuple[list[str], Meaning]]]:
    """Each word, with the phrases that hold it."""
    index: dict[str, list[tuple[list[str], Meaning]]] = {}
    for phrase, meaning in vocabulary().phrases[language].items():
        words = phrase.split()
        for word in words:
            index.setdefault(word, []).append((words, meaning))
    return index
