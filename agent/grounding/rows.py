"""Holds a number of any server to its own row, where a result lists several.

A row is known by those of its texts, such as a product's name, that no other row has.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agent.grounding.layout import Layout
from agent.grounding.numbers import Number, decimal_of
from agent.grounding.quantities import Quantity
from agent.grounding.words import fold

_NAME_LENGTHS = range(3, 81)
_SUBJECT = r"\W*(?:\w+\W+){0,2}(?:%s)(?:[^\w,;]+\w+){0,3}[^\w,;]*$"
_HEAD = r" *[-*•|][ *]*(?:%s)[ *]*[:|][^a-z]*$"


class Rows:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._places: dict[int, dict[str, int]] = {}

    def faults(self, figure: Number, quantity: Quantity) -> Iterator[str]:
        """Only another row's name as the subject of its clause, or at the head of its item, counts.

        Elsewhere a name may as well be what the figure is held against, as in "after January".
        """
        layout, places = self._layout, self._places_by_name(quantity.rows)
        line = layout.words(layout.sentence(figure))
        for pattern, before, around in (
            (_SUBJECT, layout.before(figure), layout.label(figure)),
            (_HEAD, layout.lead(figure), line),
        ):
            named = _named_in(around, places)
            rows = {places[name] for name in named}
            is_of_one_other = len(rows) == 1 and quantity.path[-2] not in rows
            if is_of_one_other and re.match(pattern % "|".join(map(re.escape, named)), before):
                yield f"of another row, not of {named[0]!r}"
                return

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
