"""Orders municipalities by unrounded values, so that rounding makes no ties."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from operator import truediv


class Ranking:
    """Ranks positions of `centavos`, for each inhabitant if `people` is given. Neither is empty."""

    def __init__(
        self, centavos: Sequence[int], people: Sequence[int] | None, descending: bool
    ) -> None:
        self._centavos = centavos
        self._people = people
        self._sign = -1 if descending else 1
        # Floats only order: equal quotients give equal floats, and no figure is written from one.
        self._values: Sequence[float] = list(map(truediv, centavos, people)) if people else centavos
        self.order = sorted(range(len(centavos)), key=self._values.__getitem__, reverse=descending)

    def rank(self, position: int) -> int:
        """Equal values share the better place, and the next is skipped: 1, 2, 2, 4."""
        return bisect_left(self.order, self._ascending(position), key=self._ascending) + 1

    def median(self) -> Fraction:
        """In centavos. With an even count, the mean of the two middle values."""
        count = len(self.order)
        low, high = (
            Fraction(self._centavos[at], self._people[at] if self._people else 1)
            for at in (self.order[(count - 1) // 2], self.order[count // 2])
        )
        return (low + high) / 2

    def _ascending(self, position: int) -> float:
        return self._sign * self._values[position]
