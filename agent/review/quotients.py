"""Calculations that a model made in its head, as it must in a harness that has no calculator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from agent.grounding.arithmetic import YEAR_LENGTHS
from agent.grounding.numbers import Number
from agent.grounding.quantities import Path
from agent.grounding.results import ToolResult, numbers_in
from agent.review.keys import powers_in, words_of

MAX_TERMS = 200  # among more, some quotient would fit any figure
_SLIP = Decimal("0.0001")  # a model's own division is often out in its last digits
_MAX_TIMES_APART = 100  # an amount plus a year is no sum, but a slip in the amount


@dataclass(frozen=True)
class Term:
    value: Decimal
    result_id: str
    path: Path
    rescaled: bool = False


def terms_in(result: ToolResult) -> Iterator[Term]:
    """Each number as it stands, and in any unit that the result names, such as millions."""
    powers = powers_in(words_of(result.output))
    for number in numbers_in(result):
        if number.value > 0 and number.unit != "count":
            yield Term(number.value, result.id, number.path)
            for power in powers:
                yield Term(number.value.scaleb(power), result.id, number.path, rescaled=True)


def terms_of(figure: Number, terms: Sequence[Term]) -> tuple[Term, ...]:
    """The one term that the figure restates, or the two that it comes from; else none."""
    periods = YEAR_LENGTHS.get(figure.period, ())
    for term in terms:
        if term.rescaled and figure.stands_for(term.value):
            return (term,)
        if any(_is_near(figure, term.value / length) for length in periods):
            return (term,)
    for top in terms if len(terms) <= MAX_TERMS else ():
        for bottom in terms:
            if any(_is_near(figure, value) for value in _readings(figure, top, bottom)):
                return top, bottom
    return ()


def _readings(figure: Number, top: Term, bottom: Term) -> list[Decimal]:
    if (top.result_id, top.path) == (bottom.result_id, bottom.path):
        return []
    quotient, are_alike = top.value / bottom.value, top.result_id == bottom.result_id
    if figure.unit == "percent":
        return [quotient * 100] if are_alike and quotient < 1 else []
    # A table's label, far from the figure, may be what says "per month".
    spread = [quotient / length for length in YEAR_LENGTHS.get(figure.period, (1, 12, 365))]
    is_sum = are_alike and 1 <= quotient < _MAX_TIMES_APART
    return [*spread, top.value + bottom.value, top.value - bottom.value] if is_sum else spread


def _is_near(figure: Number, value: Decimal) -> bool:
    return figure.stands_for(value) or any(
        abs(reading - value) <= value * _SLIP for reading in figure.readings
    )
