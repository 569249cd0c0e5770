"""The figures in a learner's mock or tool result, whose keys and units are the learner's own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice
from typing import Any

from agent.grounding.numbers import decimal_of, find_numbers
from agent.review.keys import MAX_TEXT, powers_in, words_of

MAX_READINGS = 50_000
MAX_DEPTH = 32

YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_CODE = re.compile(r"(?:^| )(?:id|cod|code|codigo|status|page|pagina|timestamp)(?: |$)|^ibge$")
_CLAUSE_END = re.compile(r"\n|;|[,.] | e | and ")


@dataclass(frozen=True)
class Reading:
    value: Decimal  # as it is written
    key: str = ""  # the words that name it
    context: str = ""  # the keys above it, and the texts beside those
    years: frozenset[str] = frozenset()  # that its own keys and fields give
    is_scaled: bool = False  # it was written with its own "milhões"

    @property
    def power(self) -> int:
        """Of ten, by the unit that the data declares for it."""
        declared = [] if self.is_scaled else powers_in(self.key) or powers_in(self.context)
        return next(iter(declared), 0)


def readings_in(data: Any) -> list[Reading]:
    """Years and codes are no figures."""
    return list(islice(_walk(data, Reading(Decimal(0)), 0), MAX_READINGS))


def sums_of(readings: Sequence[Reading], naming: re.Pattern[str] | None = None) -> list[Reading]:
    """A mock may give health, or the population, only in parts: the total of each set of them."""
    parts: defaultdict[object, list[Reading]] = defaultdict(list)
    for reading in readings:
        if naming is None or naming.search(reading.context):
            parts[reading.years, reading.key, None].append(reading)
            parts[reading.years, None, reading.context.removesuffix(reading.key)].append(reading)
    return [
        replace(group[0], value=sum((part.value for part in group), Decimal(0)))
        for group in parts.values()
        if len(group) > 1
    ]


def _walk(data: Any, above: Reading, depth: int) -> Iterator[Reading]:
    if not isinstance(data, dict | list):
        yield from _in_value(data, above)
    elif depth < MAX_DEPTH:
        labels = list(_labels(data))
        years = frozenset(filter(YEAR.fullmatch, labels)) or above.years
        here = replace(above, context=" ".join([above.context, *labels[:50]]), years=years)
        if isinstance(data, list):
            for item in data:
                yield from _walk(item, here, depth + 1)
            return
        for key, item in data.items():
            name = words_of(key)
            named = frozenset(YEAR.findall(name)) or years
            inner = Reading(here.value, name, f"{here.context} {name}", named)
            yield from _walk(item, inner, depth + 1)


def _labels(holder: dict[str, Any] | list[Any]) -> Iterator[str]:
    """What stands beside figures, also one level down, as in {"municipio": {"nome": …}}."""
    for key, item in _fields(holder):
        inner = list(_fields(item)) if isinstance(item, dict) and key else [(key, item)]
        if all(_is_label(name, value) for name, value in inner):
            yield from (words_of(value)[:200] for _, value in inner)


def _fields(holder: dict[str, Any] | list[Any]) -> Iterator[tuple[str, Any]]:
    if isinstance(holder, dict):
        return ((str(key), item) for key, item in holder.items())
    return (("", item) for item in holder)


def _is_label(key: str, value: Any) -> bool:
    if isinstance(value, dict | list):
        return False
    return not any(_in_value(value, Reading(Decimal(0), words_of(key))))


def _in_value(value: Any, place: Reading) -> Iterator[Reading]:
    if _CODE.search(place.key) or YEAR.fullmatch(str(value)):
        return
    exact = decimal_of(value)
    if exact is not None and exact > 0:
        yield replace(place, value=exact)
    # "537.211" may also be a whole number, as Brazilians write it.
    if isinstance(value, str) and (exact is None or exact.as_tuple().exponent == -3):
        yield from _in_text(value[:MAX_TEXT], place)


def _in_text(text: str, place: Reading) -> Iterator[Reading]:
    figures = [
        number
        for number in find_numbers(text)
        if number.readings and not number.is_year
        if number.unit in ("money", "people") or number.readings[-1] >= 1000 or number.text == text
    ]
    if not figures:
        return
    heading = re.match(r"(?s).*[:\n]|", text[: figures[0].start].rstrip(": \n"))
    context = f"{place.context} {words_of(heading[0] if heading else '')}"
    for number in figures:
        before = _CLAUSE_END.split(text[max(0, number.start - 200) : number.start])[-1]
        after = _CLAUSE_END.split(text[number.end : number.end + 200])[0]
        key = words_of(f"{place.key} {before} 0 {after}")
        is_scaled = number.text[-1].isalpha()
        for value in filter(None, number.readings):
            yield Reading(value, key, f"{context} {key}", place.years, is_scaled)
