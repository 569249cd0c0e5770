"""Finds which words of a question are names of municipalities. The server has the last word.

The first guess takes each stretch of unknown words as a name. When the server refuses one, its
parts are tried, and a word that is still left may be a slip of the keyboard.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, groupby

from agent.budget.planner.slips import word_meant
from agent.budget.planner.tools import Reply, Tools, call
from agent.budget.planner.vocabulary import (
    Term,
    find_terms,
    is_aside,
    key_of,
    split_words,
    vocabulary,
)

MAX_NAME_TERMS = 10
MAX_PROBES = 24
_REFUSALS = ("unknown_municipality", "invalid_request", "not_found")

Span = tuple[int, int]  # the first term, and the one past the last


class Names:
    def __init__(self, text: str, terms: Sequence[Term], language: str) -> None:
        self._text, self._terms, self._language = text, terms, language
        self._keys = [key_of(term.text) for term in terms]
        unknown = {at for at, term in enumerate(terms) if term.kind == "word"}
        self._asides = {at for at in unknown if is_aside(self._keys[at])}
        self._stretches = list(self._chains(split_at=""))
        self._guesses = [
            span for chain in self._chains(split_at="e") for span in self._spans(chain)[:1]
        ]
        self.guessed = self._read(self._guesses, [], {})

    def confirmed(self, tools: Tools) -> tuple[list[Term], dict[str, str]]:
        """The terms with only the names that the server knows, and the words corrected."""
        replies = self._probe(self._guesses[:MAX_PROBES], tools)
        refused = [span for span in self._guesses if not _is_known(replies.get(span))]
        others = [
            span
            for stretch in self._stretches
            for span in self._spans(stretch)
            if span not in replies and any(_overlap(span, guess) for guess in refused)
        ]
        replies |= self._probe(others[:MAX_PROBES], tools)
        names: list[Span] = []
        for span in sorted(replies, key=lambda span: span[0] - span[1]):
            if _is_known(replies[span]) and not any(_overlap(span, name) for name in names):
                names.append(span)
        unknown: list[Span] = []
        corrections: dict[str, str] = {}
        for guess in refused:
            parts = [name for name in names if _overlap(name, guess)]
            rest = [at for at in range(*guess) if not any(_overlap((at, at + 1), n) for n in parts)]
            slips = self._slips(rest)
            if slips is None or self._is_one_name(guess, rest, replies.get(guess)):
                names = [name for name in names if name not in parts]
                unknown.append(guess)
            else:
                corrections |= slips
        return self._read(names, unknown, corrections), corrections

    def _chains(self, split_at: str) -> Iterator[list[int]]:
        words = vocabulary()
        inside = (words.open_names | words.close_names | words.links) - {split_at}
        for can_be_name, chain in groupby(
            range(len(self._terms)),
            lambda at: self._terms[at].kind == "word" or self._keys[at] in inside,
        ):
            if can_be_name:
                yield list(chain)

    def _spans(self, chain: Sequence[int]) -> list[Span]:
        """Every part of the chain that could be a name, the longest first."""
        words = vocabulary()
        unknown = {at for at in chain if self._terms[at].kind == "word"}
        spans = [
            (first, end)
            for first, end in combinations([*chain, chain[-1] + 1], 2)
            if end - first <= MAX_NAME_TERMS
            and (first in unknown or self._keys[first] in words.open_names)
            and (end - 1 in unknown or self._keys[end - 1] in words.close_names)
            and (first in unknown or end - first > 1)
            and not self._is_small_talk(first, end)
        ]
        return sorted(spans, key=lambda span: span[0] - span[1])

    def _is_small_talk(self, first: int, end: int) -> bool:
        unknown = {at for at in range(first, end) if self._terms[at].kind == "word"}
        return bool(unknown) and unknown <= self._asides

    def _name(self, span: Span) -> str:
        return self._text[self._terms[span[0]].start : self._terms[span[1] - 1].end]

    def _probe(self, spans: Sequence[Span], tools: Tools) -> dict[Span, Reply]:
        calls = [call("get_population", municipio=self._name(span)) for span in spans]
        return dict(zip(spans, tools.run(calls), strict=True))

    def _slips(self, rest: Sequence[int]) -> dict[str, str] | None:
        """What the unknown words among these were meant to be. None if one cannot be told."""
        unknown = [at for at in rest if self._terms[at].kind == "word" and at not in self._asides]
        meant = ((at, word_meant(self._terms, at, self._language)) for at in unknown)
        slips = {self._terms[at].text: word for at, word in meant if word}
        # A corrected word may complete a phrase with the one beside it: "asistência social".
        left = {term.start for term in self._corrected([], slips) if term.kind == "word"}
        others = (self._terms[at] for at in unknown if self._terms[at].text not in slips)
        return slips if left.isdisjoint(term.start for term in others) else None

    def _is_one_name(self, guess: Span, rest: Sequence[int], refusal: Reply | None) -> bool:
        """São José Campos is a misspelt name and not two towns, and São Natal is not Natal."""
        others = [self._terms[at] for at in rest if self._terms[at].kind != "of"]
        if others and all(term.kind == "state" for term in others):
            return False  # Santarém do Pará
        size = len(self._name(guess).split())
        candidates = refusal.data.get("candidates", ()) if refusal else ()
        is_near_miss = any(len(town["name"].split()) >= size for town in candidates)
        return size > 1 and (is_near_miss or any(self._may_be_name(at, guess) for at in rest))

    def _may_be_name(self, at: int, guess: Span) -> bool:
        """Only letter case can set small talk apart: the data may just lack Rio Claro."""
        term = self._terms[at]
        if term.kind == "word" and at > guess[0] and self._terms[at - 1].kind == "of":
            return True  # Fortaleza dos Valos has no slip for "valor"
        is_loose = at in self._asides or term.kind == "country"
        if not (is_loose or term.kind == "filler"):
            return False
        name = self._name(guess)
        return is_loose if name.islower() or name.isupper() else term.text.istitle()

    def _read(
        self, names: Sequence[Span], unknown: Sequence[Span], corrections: dict[str, str]
    ) -> list[Term]:
        terms = list(self._terms)
        for span in sorted([*names, *unknown], reverse=True):
            kind = "place" if span in names else "unknown"
            start, end = terms[span[0]].start, terms[span[1] - 1].end
            terms[slice(*span)] = [Term(kind, "", self._name(span), start, end)]
        terms = self._corrected(terms, corrections) if corrections else terms
        return [
            term._replace(kind="aside")
            if term.kind == "word" and is_aside(key_of(term.text))
            else term
            for term in terms
        ]

    def _corrected(self, terms: Sequence[Term], corrections: dict[str, str]) -> list[Term]:
        """Read afresh, since a corrected word may complete a phrase, as in "meio anbiente"."""
        named = [term for term in terms if term.kind in ("place", "unknown")]
        words = [
            word._replace(value=corrections.get(word.text, word.value))
            for word in split_words(self._text)
            if not any(name.start <= word.start < name.end for name in named)
        ]
        return find_terms(
            self._text, sorted(words + named, key=lambda at: at.start), self._language
        )


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _is_known(reply: Reply | None) -> bool:
    return reply is not None and reply.problem not in _REFUSALS
