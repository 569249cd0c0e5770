"""A number that a tool gave or that code derived, and what is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, Literal

Unit = Literal["plain", "money", "people", "count", "percent", "rank", "times"]
Period = Literal["year", "month", "day"]
Operation = Literal[
    "sum", "mean", "difference", "change", "ratio", "share", "per_capita", "per_month", "per_day"
]
Path = tuple[str | int, ...]

EXACT = Context(prec=200, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Quantity:
    value: Decimal  # not rounded
    unit: Unit = "plain"
    per_person: bool = False
    period: Period | None = None
    operation: Operation | Literal["median"] | None = None
    operands: tuple["Quantity", ...] = ()  # as `calculate` takes them: a change goes from the first
    result_ids: tuple[str, ...] = ()
    path: Path = ()  # in the last of those results
    # The list whose rows it is a field of. The end of its path is then its row and its field.
    rows: Sequence[Any] = field(default=(), compare=False, repr=False)

    @property
    def is_comparison(self) -> bool:
        return self.operation in ("change", "difference")


def rounded(value: Decimal, places: int = 2) -> Decimal:
    return EXACT.quantize(value, Decimal(1).scaleb(-places))
