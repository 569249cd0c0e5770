"""Holds a number of any server to its own row, where a result lists several.

A row is known by those of its texts, such as a product's name, that no other row has.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agent.grounding.layout import Layout, within
from agent.grounding.numbers import Number, decimal_of
from agent.grounding.quantities import Quantity
from agent.grounding.words import fold

_NAME_LENGTHS = range(3, 81)


class Rows:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._places: dict[int, dict[str, int]] = {}

    def faults(self, figure: Number, quantity: Quantity) -> Iterator[str]:
        """The words before a figure name another row, and those around it do not name its own."""
        layout, places = self._layout, self._places_by_name(quantity.rows)
        own, field = quantity.path[-2:]
        named, around = _named_in(layout.before(figure), places), layout.label(figure)
        if not named:
            # From farther back, as in a table's row. A row whose own figure is given is not meant.
            given = within(layout.figures, layout.sentence(figure))
            named = [
                name
                for name in _named_in(layout.lead(figure), places)
                if (value := decimal_of(quantity.rows[places[name]].get(field))) is not None
                and not any(one.stands_for(value) for one in given)
            ]
            around += f" {layout.words(layout.sentence(figure))}"
        if named and all(places[name] != own for name in _named_in(around, places)):
            yield f"of another row, not of {named[-1]!r}"

    def _places_by_name(self, rows: Sequence[Any]) -> dict[str, int]:
        """Only for the names that the answer uses."""
        if id(rows) not in self._places:
            names = list(map(_names_of, rows))
            counts = Counter(name for row in names for name in row)
            self._places[id(rows)] = {
                name: at
                for at, row in enumerate(names)
                for name in sorted(row)
                if counts[name] == 1 and name in self._layout.text
            }
        return self._places[id(rows)]


def _names_of(row: Any) -> set[str]:
    texts = (one for one in row.values() if isinstance(one, str)) if isinstance(row, dict) else ()
    return {fold(text) for text in texts if len(text) in _NAME_LENGTHS and decimal_of(text) is None}


def _named_in(words: str, places: Mapping[str, int]) -> list[str]:
    names = (name for name in places if name in words)
    return [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", words)]
