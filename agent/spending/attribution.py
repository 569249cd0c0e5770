"""Which town, year, stage and function a figure is stated for.

The nearest words decide: its own clause, its column's heading, its sentence, the text above it,
the text below it, and last the question.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from agent.spending.mentions import Dimension, Mention
from agent.spending.numbers import Number
from agent.spending.words import fold

Span = tuple[int, int]

_SENTENCE_END = re.compile(r"\n|(?<!\bhab)(?<!\bpop)(?<!\d)[.!?] +|(?<=\d\d)[.!?] +(?![a-z])")
_CELL = re.compile(r"[^|│\s]+(?: [^|│\s]+)*")
# Where the words between two figures pass from the first to the second, strongest first.
_CLAUSE_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r";|[|│]|  ",
        r"\b(?:e|and|mas|but|enquanto|while|contra|against|versus|vs|ante|than|que)\b",
        r"\b(?:para|to)\b|,",
        r"[():=÷—–]",
    )
]
_IN_ORDER = re.compile(r"respectiv")
# An answer moves between these freely, so another sentence's figure does not lend its own.
_LOOSE = ("stage", "function", "population_year")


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
        self._figure_starts = [figure.start for figure in figures]
        self._mentions = mentions
        self._mention_starts = [mention.start for mention in mentions]
        self._asked = asked
        self._breaks = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text) + 1]
        self._sentences = list(pairwise(self._breaks))
        self._without_names = list(self._text)
        for mention in mentions:
            # The "e" of "Ciência e Tecnologia" parts no clauses.
            self._without_names[mention.start : mention.end] = "x" * (mention.end - mention.start)

    def sentence(self, figure: Number) -> str:
        return self._text[slice(*self._sentences[self._sentence_index(figure)])]

    def in_clause(self, figure: Number, dimension: Dimension) -> list[Mention]:
        sentence = self._sentences[self._sentence_index(figure)]
        figures = self._figures_in(sentence)
        return self._within(self._clauses(sentence)[figures.index(figure)], dimension)

    def stated(self, figure: Number, dimension: Dimension) -> list[Mention]:
        """The figure is stated for one of these. None at all leaves it free."""
        return next(filter(None, self._nearest_first(figure, dimension)), [])

    def _nearest_first(self, figure: Number, dimension: Dimension) -> Iterator[list[Mention]]:
        index = self._sentence_index(figure)
        sentence = self._sentences[index]
        figures = self._figures_in(sentence)
        position = figures.index(figure)
        if _IN_ORDER.search(self._text, *sentence):
            listed = self._within(sentence, dimension)
            yield [listed[position]] if len(listed) == len(figures) else listed
        clauses = self._clauses(sentence)
        yield self._within(clauses[position], dimension)
        yield self._within(self._column_heading(figure), dimension)
        yield from (self._within(clause, dimension) for clause in reversed(clauses[:position]))
        if dimension != "stage":
            yield from (self._within(clause, dimension) for clause in clauses[position + 1 :])
        above, below = self._sentences[:index], self._sentences[index + 1 :]
        remarks = [span for span in below if not self._figures_in(span)]
        asked = [mention for mention in self._asked if mention.dimension == dimension]
        if dimension == "population_year":
            return
        for span in reversed(above):
            if (named := self._within(span, dimension)) and not self._is_source_line(span):
                if dimension in _LOOSE and self._figures_in(span):
                    named = self._within((0, sentence[0]), dimension) + asked
                yield named
        yield [mention for span in remarks for mention in self._within(span, dimension)] + asked

    def _is_source_line(self, span: Span) -> bool:
        return bool(re.match(r"\W*(?:fontes?|sources?|popula\w+)\b", self._text[slice(*span)]))

    def _sentence_index(self, figure: Number) -> int:
        return bisect_right(self._breaks, figure.start) - 1

    def _figures_in(self, span: Span) -> Sequence[Number]:
        starts = self._figure_starts
        return self._figures[bisect_left(starts, span[0]) : bisect_left(starts, span[1])]

    def _within(self, span: Span, dimension: Dimension) -> list[Mention]:
        starts = self._mention_starts
        inside = self._mentions[bisect_left(starts, span[0]) : bisect_left(starts, span[1])]
        return [mention for mention in inside if mention.dimension == dimension]

    def _clauses(self, sentence: Span) -> list[Span]:
        cuts = [self._cut(*pair) for pair in pairwise(self._figures_in(sentence))]
        return list(pairwise([sentence[0], *cuts, sentence[1]]))

    def _cut(self, first: Number, second: Number) -> int:
        between = "".join(self._without_names[first.end : second.start])
        between = re.sub(r"\([^()]*\)", lambda aside: "x" * len(aside[0]), between)
        found = next(filter(None, (mark.search(between) for mark in _CLAUSE_BREAKS)), None)
        return first.end + found.start() if found else second.start

    def _column_heading(self, figure: Number) -> Span:
        """The cell above the figure in the first line of its table, if it stands in one."""
        start = self._text.rfind("\n", 0, figure.start) + 1
        cells = self._cells(start)
        column = sum(cell[1] <= figure.start for cell in cells)
        heading = (0, 0)
        while start and len(cells) > 1:
            start = self._text.rfind("\n", 0, start - 1) + 1
            above = self._cells(start)
            if len(above) < 2:
                break
            # A heading may lack the corner cell.
            corner = len(cells) - len(above) if self._text[start] in "|│" else 0
            is_heading = not self._figures_in((above[0][0], above[-1][1]))
            if is_heading and len(above) + corner == len(cells) and corner <= min(column, 1):
                heading = above[column - corner]
        return heading

    def _cells(self, line_start: int) -> list[Span]:
        end = self._text.find("\n", line_start)
        cells = _CELL.finditer(self._text, line_start, len(self._text) if end < 0 else end)
        return [cell.span() for cell in cells if re.search(r"\w|[-#]", cell[0])]
