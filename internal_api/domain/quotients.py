"""Exact values that are computed only when read: of 5,570 towns, a reply shows thirty."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal, getcontext
from operator import sub, truediv
from typing import Any

from internal_api.domain.money import Number


@dataclass(frozen=True)
class Quotients(Sequence[Decimal]):
    tops: Sequence[int]
    bottoms: Sequence[int]  # all above zero

    def __len__(self) -> int:
        return len(self.tops)

    def __getitem__(self, at: Any) -> Any:
        return Decimal(self.tops[at]) / self.bottoms[at]

    def __iter__(self) -> Iterator[Decimal]:
        return map(getcontext().divide, self.tops, self.bottoms)

    def floats(self) -> list[float]:
        """To order by. Equal quotients give equal floats."""
        return list(map(truediv, self.tops, self.bottoms))


@dataclass(frozen=True)
class Differences(Sequence[Number]):
    ends: Sequence[Number]
    starts: Sequence[Number]

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, at: Any) -> Any:
        return self.ends[at] - self.starts[at]

    def __iter__(self) -> Iterator[Number]:
        return map(sub, self.ends, self.starts)

    def baseless(self) -> list[int]:
        """The positions that have no percentage, as they do not start above zero."""
        starts = self.starts.tops if isinstance(self.starts, Quotients) else self.starts
        if min(starts) > 0:
            return []
        return [at for at, start in enumerate(starts) if start <= 0]

    def percents(self) -> list[Number | float]:
        """Of the others, in hundredths. Whole numbers give floats, which order much faster."""
        ends, starts = self.ends, self.starts
        if isinstance(ends, Quotients) and isinstance(starts, Quotients):
            rows = zip(ends.tops, ends.bottoms, starts.tops, starts.bottoms, strict=True)
            return [
                (top * start_bottom - (base := start_top * bottom)) * 10_000 / base
                for top, bottom, start_top, start_bottom in rows
                if start_top > 0
            ]
        pairs = zip(ends, starts, strict=True)
        return [(end - start) * 10_000 / start for end, start in pairs if start > 0]
