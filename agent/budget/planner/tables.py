"""Plain-text tables and bars, the same on any terminal and in a file."""

from collections.abc import Sequence
from decimal import Decimal

BAR_WIDTH = 20
_EIGHTHS = " ▏▎▍▌▋▊▉"

Column = tuple[str, Sequence[str]]  # a heading and its cells


def table(labels: Sequence[Column], numbers: Sequence[Column], bars: Sequence[Decimal] = ()) -> str:
    """Labels go on the left, numbers on the right, and a bar ends each line if there are any."""
    columns = [_padded(column, "<") for column in labels]
    columns += [_padded(column, ">") for column in numbers]
    if bars:
        columns.append(["", *(_bar(value, max(bars)) for value in bars)])
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))


def _padded(column: Column, side: str) -> list[str]:
    cells = [column[0], *column[1]]
    width = max(map(len, cells))
    return [f"{cell:{side}{width}}" for cell in cells]


def _bar(value: Decimal, largest: Decimal) -> str:
    eighths = max(round(value / largest * BAR_WIDTH * 8), 1) if value > 0 else 0
    return "█" * (eighths // 8) + _EIGHTHS[eighths % 8]
