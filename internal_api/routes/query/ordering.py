"""Puts the rows of every block in one order, and picks those to show."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

from internal_api.domain.money import Number
from internal_api.domain.notices import Refusal
from internal_api.domain.places import Municipality
from internal_api.domain.query import Query, compute, mean
from internal_api.domain.quotients import Differences
from internal_api.domain.ranking import Ranking
from internal_api.routes.query.coverage import Absences
from internal_api.routes.query.parameters import Parameters
from internal_api.routes.query.reading import Block


class Place(NamedTuple):
    """Where a row's figures are."""

    block: Block
    at: int
    rank: int | None = None

    @property
    def towns(self) -> Sequence[int]:
        return self.block.figures.towns_at(self.at)


class Ordered:
    def __init__(
        self, asked: Parameters, query: Query, blocks: Sequence[Block], absences: Absences
    ) -> None:
        self._asked = asked
        self._query = query
        self._blocks = blocks
        self._positions: list[Sequence[int]] = []  # by block, the rows that can be ordered
        keys = [self._keys(block, absences) for block in blocks]
        self.keys = keys[0] if len(keys) == 1 else list(chain.from_iterable(keys))
        self._starts = list(accumulate(map(len, keys), initial=0))
        self._ranking = Ranking(self.keys, descending=asked.order != "asc")

    @cached_property
    def passing(self) -> Sequence[int]:
        """In order, the rows within `above` and `below`."""
        rows = range(len(self.keys)) if self._asked.order == "none" else self._ranking.order
        if (above := self.threshold(self._asked.above)) is not None:
            rows = [row for row in rows if self.keys[row] > above]
        if (below := self.threshold(self._asked.below)) is not None:
            rows = [row for row in rows if self.keys[row] < below]
        return rows

    def shown(self) -> list[Place]:
        start = self._asked.offset
        return list(map(self._place, self.passing[start : start + self._asked.limit]))

    def placed(self, town: Municipality | None) -> list[Place]:
        rows = []
        for block, positions, start in zip(
            self._blocks, self._positions, self._starts, strict=False
        ):
            towns = block.figures.towns
            if (
                town
                and town.ibge_code in towns
                and (at := towns.index(town.ibge_code)) in positions
            ):
                rows.append(start + positions.index(at))
        return list(map(self._place, rows))

    def median(self) -> Decimal:
        return self._ranking.median()

    def weighted_mean(self) -> Number | None:
        """Only rows that are the same ratio, each of other towns, have one."""
        query, block = self._query, self._blocks[0]
        if len(self._blocks) > 1 or not query.is_ratio or not block.figures.amounts:
            return None
        pooled = replace(query, over_towns="sum", group_by=None)
        return compute(pooled, block.grid, block.figures.towns).values[0]

    def threshold(self, text: str | None) -> Number | None:
        match text:
            case None:
                return None
            case "mean":
                return mean(self.keys)
            case "median":
                return self.median()
            case "weighted_mean":
                if (value := self.weighted_mean()) is None:
                    detail = "Only a ratio in one function and period has a weighted_mean."
                    raise Refusal("invalid_request", f"{detail} Use mean.")
                return value
        return Decimal(text) * 100

    def _place(self, row: int) -> Place:
        block = bisect_right(self._starts, row) - 1
        rank = None if self._asked.order == "none" else self._ranking.rank(row)
        return Place(self._blocks[block], self._positions[block][row - self._starts[block]], rank)

    def _keys(self, block: Block, absences: Absences) -> Sequence[Number | float]:
        figures = block.figures
        values, every = figures.values, range(len(figures.values))
        if self._asked.order_by == "value" or figures.ends is None:
            self._positions.append(every)
            return list(values) if figures.ends else values
        start, end = figures.ends
        changes = Differences(end.values, start.values)
        baseless = changes.baseless()
        self._positions.append(sorted(set(every).difference(baseless)) if baseless else every)
        for at in baseless:
            absences.add("no_base", start.subject, start.years[0], figures.towns_at(at))
        return changes.percents()
