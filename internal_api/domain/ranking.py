"""Orders unrounded values, so that rounding makes no ties."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from decimal import Decimal

from internal_api.domain.money import Number
from internal_api.domain.quotients import Quotients


class Ranking:
    """Ranks the positions of `values`, which is not empty."""

    def __init__(self, values: Sequence[Number | float], descending: bool) -> None:
        self._values = values
        self._descending = descending
        keys: Sequence[Number | float] = (
            values.floats() if isinstance(values, Quotients) else values
        )
        self._key = keys.__getitem__
        self.order = sorted(range(len(keys)), key=self._key, reverse=descending)
        self._ascending = self.order[::-1] if descending else self.order

    def rank(self, position: int) -> int:
        """Equal values share the better place, and the next is skipped: 1, 2, 2, 4."""
        key = self._key(position)
        if self._descending:
            return len(self.order) - bisect_right(self._ascending, key, key=self._key) + 1
        return bisect_left(self._ascending, key, key=self._key) + 1

    def median(self) -> Decimal:
        """With an even count, the mean of the two middle values."""
        count = len(self.order)
        low, high = (Decimal(self._values[self.order[at // 2]]) for at in (count - 1, count))
        # Their sum is rounded, which would put the middle row above or below itself.
        return low if low == high else (low + high) / 2
