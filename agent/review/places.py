"""Finds the one value in a tool's result that a figure of the answer stands for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from agent.grounding.arithmetic import shown
from agent.grounding.numbers import decimal_of
from agent.grounding.quantities import Path, Quantity, rounded
from agent.grounding.results import ToolResult, values_in
from agent.grounding.words import fold

_MAX_ALIKE = 500


@dataclass(frozen=True)
class Place:
    call_id: str
    path: Path  # in the call's result
    value: Any = field(compare=False)

    def holds(self, other: "Place") -> bool:
        return other.call_id == self.call_id and other.path[: len(self.path)] == self.path


class Places:
    def __init__(self, results: Sequence[ToolResult]) -> None:
        self._arguments = {result.id: result.arguments for result in results}
        self._places: dict[tuple[str, Path], Place] = {}
        self._by_value: dict[Decimal, list[Place]] = defaultdict(list)
        for result in results:
            for path, value in () if result.failed else values_in(result.output):
                self._places[result.id, path] = place = Place(result.id, path, value)
                if (number := decimal_of(value)) is not None:
                    self._by_value[number].append(place)

    def at(self, call_id: str, path: Path) -> Place:
        return self._places.get((call_id, path)) or Place(call_id, (), {})

    def of(self, quantity: Quantity, words_before: str) -> Iterator[Place]:
        """Where the quantity stands, if it does, and then where its operands do."""
        if quantity.result_ids and (place := self._own_place(quantity, words_before)):
            yield place
        for operand in quantity.operands:
            yield from self.of(operand, words_before)

    def _own_place(self, quantity: Quantity, words_before: str) -> Place | None:
        values = dict.fromkeys((quantity.value, shown(quantity), rounded(quantity.value)))
        alike = [place for value in values for place in self._by_value.get(value, ())]
        named = self.at(quantity.result_ids[-1], quantity.path)
        if quantity.operands:  # a calculator gave it, or the server, or nobody
            given = (one for one in alike if one.call_id == quantity.result_ids[0])
            return max(given, key=named.holds, default=None)
        if decimal_of(named.value) is None:  # a row, which the domain chose by its labels
            return next(filter(named.holds, alike), named)
        # The same number may stand in many rows: take the one that the text has just named.
        before = fold(words_before)
        return max([named, *alike[:_MAX_ALIKE]], key=lambda one: self._last_named(one, before))

    def _last_named(self, place: Place, text: str) -> list[int]:
        row = [self.at(place.call_id, place.path[:-1]).value, self._arguments[place.call_id]]
        fields = (value for each in row if isinstance(each, dict) for value in each.values())
        names = {fold(name) for name in (*fields, *place.path) if isinstance(name, str)}
        ends = (text.rfind(name) + len(name) for name in names if len(name) > 1 and name in text)
        return sorted(ends, reverse=True)
