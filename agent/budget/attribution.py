"""Which town, year, stage and function a figure is stated for.

The nearest words decide: its own clause, its column's heading, its sentence, the text above it,
the text below it, and last the question.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import TypeVar

from agent.budget.mentions import Dimension, Mention
from agent.grounding.numbers import Number
from agent.grounding.words import fold

Span = tuple[int, int]
Placed = TypeVar("Placed", Number, Mention)

_SENTENCE_END = re.compile(r"\n|(?<!\bhab)(?<!\bpop)(?<!\d)[.!?] +|(?<=\d\d)[.!?] +(?![a-z])")
_CELL = re.compile(r"[^|│\s]+(?: [^|│\s]+)*")
# Where the words between two figures pass from the first to the second, strongest first.
_CLAUSE_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r";|[|│]|  ",
        r"\b(?:e|and|mas|but|enquanto|while|contra|against|versus|vs|ante|than|que)\b",
        r"\b(?:para|to)\b|[,→]",
        r"[():=÷—–]",
    )
]
_IN_ORDER = "respectiv"
_LIST_SEPARATOR = re.compile(r"[ *]*(?:,? (?:e|and|para|to|contra|against|vs\.?) |[,/→])[ *]*")
_OFFER = re.compile(r"\b(?:posso|quer|quiser|deseja|gostaria|i can|would you|let me know)\b")
_SOURCE_LINE = re.compile(r"\W*(?:fontes?|sources?|popula\w+)\b")
# An answer moves between these freely, so another sentence's figure does not lend its own.
_LOOSE = ("stage", "function")


class Layout:
    def __init__(
        self,
        text: str,
        figures: Sequence[Number],
        mentions: Sequence[Mention],
        asked: Sequence[Mention],
    ) -> None:
        self._text = fold(text)
        self._figures = figures
        self._mentions = _by_dimension(mentions)
        self._asked = _by_dimension(asked)
        self._breaks = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text) + 1]
        letters = list(self._text)
        for mention in mentions:
            # The "e" of "Ciência e Tecnologia" parts no clauses.
            letters[mention.start : mention.end] = "x" * (mention.end - mention.start)
        self._without_names = "".join(letters)
        self._clauses = {span: self._split(span) for span in pairwise(self._breaks)}
        self._column_headings = dict(self._columns())
        self._lenders = _by_dimension(m for m in mentions if not self._is_in_source_line(m))
        self._remarks = _by_dimension(m for m in mentions if self._is_in_remark(m))

    def sentence(self, figure: Number) -> str:
        return self._text[slice(*self._sentence_at(figure.start))]

    def clause(self, figure: Number) -> str:
        clauses, position = self._place(figure)
        return self._text[slice(*clauses[position])]

    def heading(self, figure: Number) -> str:
        return self._text[slice(*self._column_headings.get(figure.start, (0, 0)))]

    def in_clause(self, figure: Number, dimension: Dimension) -> Sequence[Mention]:
        clauses, position = self._place(figure)
        return _within(self._mentions[dimension], clauses[position])

    def stated(self, figure: Number, dimension: Dimension) -> Sequence[Mention]:
        """The figure is stated for one of these. None at all leaves it free."""
        return next(filter(None, self._nearest_first(figure, dimension)), [])

    def _nearest_first(self, figure: Number, dimension: Dimension) -> Iterator[Sequence[Mention]]:
        mentions, asked = self._mentions[dimension], self._asked[dimension]
        sentence = self._sentence_at(figure.start)
        clauses, position = self._place(figure)
        listed = _within(mentions, sentence)
        if self._text.find(_IN_ORDER, *sentence) >= 0:
            yield [listed[position]] if len(listed) == len(clauses) else listed
        if len(listed) == len(clauses) > 1 and self._is_bare_list(sentence):
            yield [listed[position]]
        yield from self._beside(mentions, clauses, position)
        yield _within(mentions, self._column_headings.get(figure.start, (0, 0)))
        earlier = _within(listed, (0, clauses[position][0]))[-1:]
        later = _within(listed, (clauses[position][1], sentence[1]))[:1]
        for mention in [*earlier] if dimension == "stage" else [*earlier, *later]:
            yield _within(mentions, clauses[_position(clauses, mention.start)])
        if dimension == "population_year":
            return
        if above := _within(self._lenders[dimension], (0, sentence[0])):
            nearest = self._sentence_at(above[-1].start)
            is_loose = dimension in _LOOSE and _within(self._figures, nearest)
            yield [*above, *asked] if is_loose else _within(above, nearest)
        yield [*_within(self._remarks[dimension], (sentence[1], len(self._text))), *asked]

    def _beside(
        self, mentions: Sequence[Mention], clauses: Sequence[Span], position: int
    ) -> Iterator[Sequence[Mention]]:
        """Its clause. In "X (Y) em Recife", both figures share the words outside the brackets."""
        own = clauses[position]
        if position and (close := self._end_of_aside(own)):
            yield _within(mentions, (own[0], close))
            yield _within(mentions, (clauses[position - 1][0], own[1]))
        yield _within(mentions, own)
        for following in clauses[position + 1 : position + 2]:
            if close := self._end_of_aside(following):
                yield _within(mentions, (close, following[1]))

    def _end_of_aside(self, clause: Span) -> int:
        return self._text.find(")", *clause) + 1 if self._text.startswith("(", clause[0]) else 0

    def _is_bare_list(self, sentence: Span) -> bool:
        gaps = ((a.end, b.start) for a, b in pairwise(_within(self._figures, sentence)))
        return all(_LIST_SEPARATOR.fullmatch(self._text, *gap) for gap in gaps)

    def _is_in_remark(self, mention: Mention) -> bool:
        """A sentence with no figure speaks of those above it, unless it offers others."""
        sentence = self._sentence_at(mention.start)
        return not _within(self._figures, sentence) and not _OFFER.search(self._text, *sentence)

    def _is_in_source_line(self, mention: Mention) -> bool:
        return bool(_SOURCE_LINE.match(self._text, self._sentence_at(mention.start)[0]))

    def _sentence_at(self, position: int) -> Span:
        after = bisect_right(self._breaks, position)
        return self._breaks[after - 1], self._breaks[after]

    def _place(self, figure: Number) -> tuple[list[Span], int]:
        clauses = self._clauses[self._sentence_at(figure.start)]
        return clauses, _position(clauses, figure.start)

    def _split(self, sentence: Span) -> list[Span]:
        """One clause for each figure."""
        cuts = [self._cut(*pair) for pair in pairwise(_within(self._figures, sentence))]
        return list(pairwise([sentence[0], *cuts, sentence[1]]))

    def _cut(self, first: Number, second: Number) -> int:
        between = self._without_names[first.end : second.start]
        between = re.sub(r"\([^()]*\)", lambda aside: "x" * len(aside[0]), between)
        found = next(filter(None, (mark.search(between) for mark in _CLAUSE_BREAKS)), None)
        return first.end + found.start() if found else second.start

    def _columns(self) -> Iterator[tuple[int, Span]]:
        """Where each figure of a table starts, and the heading of its column."""
        heading: list[Span] = []
        for line in re.finditer(r"(?m)^.*$", self._text):
            cells = [cell.span() for cell in _CELL.finditer(self._text, *line.span())]
            cells = [cell for cell in cells if re.search(r"[\w#-]", self._text[slice(*cell)])]
            figures = _within(self._figures, line.span())
            if len(cells) < 2:
                heading = [] if not line[0].strip() or re.search(r"\w", line[0]) else heading
            elif not heading and not figures:
                heading = cells
            elif len(cells) - len(heading) in ((0, 1) if "|" in line[0] else (0,)):
                # Counted from the right, since a heading may lack the corner cell.
                for cell, above in zip(reversed(cells), reversed(heading), strict=False):
                    yield from ((figure.start, above) for figure in _within(figures, cell))


def _position(clauses: Sequence[Span], at: int) -> int:
    return bisect_right(clauses, at, key=itemgetter(0)) - 1


def _by_dimension(mentions: Iterable[Mention]) -> dict[Dimension, list[Mention]]:
    grouped = defaultdict(list)
    for mention in mentions:
        grouped[mention.dimension].append(mention)
    return grouped


def _within(items: Sequence[Placed], span: Span) -> Sequence[Placed]:
    first, last = (bisect_left(items, edge, key=attrgetter("start")) for edge in span)
    return items[first:last]
