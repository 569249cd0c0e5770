"""Orders unrounded values, so that rounding makes no ties."""

from bisect import bisect_left
from collections.abc import Sequence
from decimal import Decimal

from internal_api.domain.money import Number


class Ranking:
    """Ranks the positions of `values`, which is not empty."""

    def __init__(self, values: Sequence[Number | float], descending: bool) -> None:
        self._values = values
        self._sign = -1 if descending else 1
        self.order = sorted(range(len(values)), key=values.__getitem__, reverse=descending)

    def rank(self, position: int) -> int:
        """Equal values share the better place, and the next is skipped: 1, 2, 2, 4."""
        return bisect_left(self.order, self._ascending(position), key=self._ascending) + 1

    def median(self) -> Decimal:
        """With an even count, the mean of the two middle values."""
        count = len(self.order)
        low, high = self.order[(count - 1) // 2], self.order[count // 2]
        return (Decimal(self._values[low]) + Decimal(self._values[high])) / 2

    def _ascending(self, position: int) -> Number | float:
        return self._sign * self._values[position]
