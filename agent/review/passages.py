"""An answer as the page sets it: prose and tables, in pieces that know which figure they are."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from agent.review.grounds import Figure

Span = tuple[int, int]
Splitter = Callable[[str, Sequence[Span]], list[list[Span]]]

_BOLD = re.compile(r"\*\*(?=\S)[^*\n]+\*\*")
_BAR = re.compile(r"[█▉▊▋▌▍▎▏]+")


@dataclass(frozen=True)
class Piece:
    text: str
    figure: Figure | None
    bold: bool


@dataclass(frozen=True)
class Cell:
    pieces: list[Piece]

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def is_bar(self) -> bool:
        return bool(_BAR.fullmatch(self.text))


@dataclass(frozen=True)
class Passage:
    prose: Sequence[Piece] = ()
    table: Sequence[Sequence[Cell]] = ()  # its heading first

    def is_numeric(self, column: int) -> bool:
        cells = (row[column] for row in self.table[1:] if column < len(row))
        return column > 0 and any(piece.figure for cell in cells for piece in cell.pieces)


def passages(answer: str, figures: Sequence[Figure]) -> Iterator[Passage]:
    """`figures` are in the order of the text."""
    text = _Text(answer, figures)
    lines = [match.span() for match in re.finditer(r"^.*$", answer, re.MULTILINE)]
    for splitter, group in groupby(lines, lambda line: _splitter(answer[slice(*line)])):
        block = list(group)
        rows = splitter(answer, block) if splitter and len(block) > 1 else []
        if rows and len(rows[0]) > 1:
            yield Passage(table=[[Cell(text.pieces(*cell)) for cell in row] for row in rows])
        elif prose := text.pieces(block[0][0], block[-1][1]):
            yield Passage(prose=prose)


class _Text:
    def __init__(self, answer: str, figures: Sequence[Figure]) -> None:
        self._answer = answer
        self._figures = {at: figure for figure in figures for at in range(figure.start, figure.end)}
        bold = [match.span() for match in _BOLD.finditer(answer)]
        self._bold = {at for start, end in bold for at in range(start, end)}
        self._marks = {at for start, end in bold for at in (start, start + 1, end - 2, end - 1)}

    def pieces(self, start: int, end: int) -> list[Piece]:
        """Without the white space around them, or Markdown's asterisks."""
        whole = self._answer[start:end]
        shown = range(end - len(whole.lstrip()), start + len(whole.rstrip()))
        places = (at for at in shown if at not in self._marks)
        runs = groupby(places, lambda at: (self._figures.get(at), at in self._bold))
        return [Piece("".join(self._answer[at] for at in run), *kind) for kind, run in runs]


def _splitter(line: str) -> Splitter | None:
    if line.lstrip().startswith("|"):
        return _by_pipes
    return _by_gutters if re.search(r"\S {2,}\S", line) else None


def _by_pipes(answer: str, lines: Sequence[Span]) -> list[list[Span]]:
    cell = re.compile(r"\|([^|]*(?=\|)|[^|]*[^|\s][^|]*$)")
    rows = (line for line in lines if answer[slice(*line)].strip("|-: \r"))
    return [[match.span(1) for match in cell.finditer(answer, *line)] for line in rows]


def _by_gutters(answer: str, lines: Sequence[Span]) -> list[list[Span]]:
    """Columns are parted where every line has two spaces."""
    inked = {at - start for start, end in lines for at in range(start, end) if answer[at] != " "}
    shadow = "".join("x" if at in inked else " " for at in range(max(inked) + 1))
    columns = [match.span() for match in re.finditer(r"x+(?: x+)*", shadow)]
    return [
        [(min(start + left, end), min(start + right, end)) for left, right in columns]
        for start, end in lines
    ]
