"""Orders municipalities by exact values, so that rounding neither makes nor breaks a tie."""

from bisect import bisect_left
from collections.abc import Mapping
from fractions import Fraction

# Two unequal quotients differ by at least 1/(p·q), so this scale keeps them apart as integers,
# which sort many times faster than fractions.
_SCALE = 2**64


class Ranking:
    """`centavos` by IBGE code, for each inhabitant if `people` is given. It is not empty."""

    def __init__(
        self, centavos: Mapping[int, int], people: Mapping[int, int] | None, descending: bool
    ) -> None:
        self._centavos = centavos
        self._people = people or {}
        scale = -_SCALE if descending else _SCALE
        self._keys = {
            code: amount * scale // self._people.get(code, 1) for code, amount in centavos.items()
        }
        # The sort is stable, so ties stand in the order of their codes.
        self.codes = sorted(sorted(centavos), key=self._keys.__getitem__)

    def rank(self, code: int) -> int:
        """Equal values share the better place, and the next is skipped: 1, 2, 2, 4."""
        return bisect_left(self.codes, self._keys[code], key=self._keys.__getitem__) + 1

    def median(self) -> Fraction:
        """In centavos. With an even count, the mean of the two middle values."""
        count = len(self.codes)
        low, high = (
            Fraction(self._centavos[code], self._people.get(code, 1))
            for code in (self.codes[(count - 1) // 2], self.codes[count // 2])
        )
        return (low + high) / 2
