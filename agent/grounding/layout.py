"""The sentence, the clause and the column's heading in which each figure of a text stands."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import Protocol, TypeVar

from agent.grounding.numbers import Number
from agent.grounding.words import fold

Span = tuple[int, int]


class Placed(Protocol):
    @property
    def start(self) -> int: ...


PlacedT = TypeVar("PlacedT", bound=Placed)

_START = attrgetter("start")
_SENTENCE_END = re.compile(
    r"\n|(?<!\bhab)(?<!\bpop)(?<!\bart)(?<!\bvs)(?<!aprox)(?<!\d)[.!?]\** +"
    r"|(?<=\d\d)[.!?]\** +(?![a-z])"
)
_CELL = re.compile(r"[^|│\s]+(?: [^|│\s]+)*")
_HAS_UNIT = re.compile(r"\|[^|]*\([^|]*\)")  # a table's corner cell
_ITEM = re.compile(r" *(?:[-*•] |\d+[.)] |.*\|)")
# Where the words between two figures pass from the first to the second, strongest first.
_CLAUSE_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r";|[|│]|  ",
        r"\b(?:mas|but|enquanto|while|contra|against|versus|vs|ante)\b|, (?:e|and|seguid\w+)\b",
        r"\b(?:e|and|than|que)\b",
        r"\b(?:para|to)\b|[,→]",
        r"[():=÷—–]",
    )
]


class Layout:
    """`names` are spans that no clause may end in, such as "Ciência e Tecnologia"."""

    def __init__(self, text: str, figures: Sequence[Number], names: Iterable[Span] = ()) -> None:
        self.text = fold(text)
        self.figures = figures
        self._breaks = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text) + 1]
        # "É" is a verb, though it folds to "e".
        letters = list(fold(text.replace("é", "x")))
        for start, end in names:
            letters[start:end] = "x" * (end - start)
        self._without_names = "".join(letters)
        self.sentences = list(pairwise(self._breaks))
        self._clauses = {span: self._split(span) for span in self.sentences}
        self._headings = dict(self._columns())
        self._titles = dict(self._lists())

    def words(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def sentence(self, item: Placed) -> Span:
        after = bisect_right(self._breaks, item.start)
        return self._breaks[after - 1], self._breaks[after]

    def clauses(self, item: Placed) -> tuple[Sequence[Span], int]:
        """Its sentence's clauses, one for each figure, and which of them holds it."""
        clauses = self._clauses[self.sentence(item)]
        return clauses, bisect_right(clauses, item.start, key=itemgetter(0)) - 1

    def clause(self, item: Placed) -> Span:
        clauses, position = self.clauses(item)
        return clauses[position]

    def heading(self, item: Placed) -> Span:
        return self._headings.get(item.start, (0, 0))

    def title(self, figure: Number) -> Span:
        """The lines that introduce the list or the table that it stands in."""
        return self._titles.get(figure.start, (0, 0))

    def before(self, figure: Number) -> str:
        """Its clause, up to it."""
        return self.text[self.clause(figure)[0] : figure.start]

    def lead(self, figure: Number) -> str:
        """Its sentence, up to it."""
        return self.text[self.sentence(figure)[0] : figure.start]

    def after(self, figure: Number) -> str:
        """The rest of its sentence, from the end of its unit."""
        return self.text[figure.unit_end : self.sentence(figure)[1]]

    def without_names(self, span: Span) -> str:
        return self._without_names[span[0] : span[1]]

    def label(self, figure: Number) -> str:
        """The words that speak of this figure alone: its clause and its heading."""
        return f"{self.words(self.clause(figure))} {self.words(self.heading(figure))}"

    def _split(self, sentence: Span) -> list[Span]:
        cuts = [self._cut(*pair) for pair in pairwise(within(self.figures, sentence))]
        return list(pairwise([sentence[0], *cuts, sentence[1]]))

    def _cut(self, first: Number, second: Number) -> int:
        between = self._without_names[first.end : second.start]
        between = re.sub(r"\([^()]*\)", lambda aside: "x" * len(aside[0]), between)
        found = next(filter(None, (mark.search(between) for mark in _CLAUSE_BREAKS)), None)
        return first.end + found.start() if found else second.start

    def _lists(self) -> Iterator[tuple[int, Span]]:
        title = (0, 0)
        for line in re.finditer(r"(?m)^.*\w.*$", self.text):
            figures = within(self.figures, line.span())
            if not _ITEM.match(line[0]) or (not figures and "|" not in line[0]):
                title = line.span() if not figures or line[0].rstrip("* ").endswith(":") else (0, 0)
            elif not figures and _HAS_UNIT.match(line[0]):
                title = line.start(), self.text.index(")", line.start()) + 1
            else:
                yield from ((figure.start, title) for figure in figures)

    def _columns(self) -> Iterator[tuple[int, Span]]:
        """Where each figure of a table starts, and the heading of its column."""
        if not re.search(r"[|│]|  ", self.text):
            return
        heading: list[Span] = []
        for line in re.finditer(r"(?m)^.*$", self.text):
            cells = [cell.span() for cell in _CELL.finditer(self.text, *line.span())]
            cells = [cell for cell in cells if re.search(r"[\w#%—–-]", self.words(cell))]
            figures = within(self.figures, line.span())
            if len(cells) < 2:
                heading = [] if not line[0].strip() or re.search(r"\w", line[0]) else heading
            elif not heading and not figures:
                heading = cells
            elif len(cells) - len(heading) in ((0, 1) if "|" in line[0] else (0,)):
                # Counted from the right, since a heading may lack the corner cell.
                for cell, above in zip(reversed(cells), reversed(heading), strict=False):
                    yield from ((figure.start, above) for figure in within(figures, cell))


def within(items: Sequence[PlacedT], span: Span) -> Sequence[PlacedT]:
    return items[bisect_left(items, span[0], key=_START) : bisect_left(items, span[1], key=_START)]
