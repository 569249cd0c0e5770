"""Arithmetic on quantities. A result remembers its operation and its operands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal, localcontext

from agent.grounding.numbers import written
from agent.grounding.quantities import EXACT, Operation, Period, Quantity, Unit, rounded
from agent.grounding.words import Bilingual

MONTHS = Decimal(12)
DAYS = Decimal(365)
PERIODS: dict[Operation, Period] = {"per_month": "month", "per_day": "day"}
YEAR_LENGTHS: dict[str | None, tuple[int, ...]] = {"month": (12,), "day": (365, 366)}
_TAKES: dict[Operation, str] = {
    "difference": "two operands: it gives the first less the second",
    "change": "two operands: the base or the earlier one, then the other",
    "ratio": "two operands: it gives the first over the second",
    "share": "two operands: the part, then the whole",
    "per_capita": "two operands: the amount, then the population",
}
_UNITS: dict[Operation, Unit] = {"change": "percent", "share": "percent", "ratio": "times"}
# A comparison has a sentence for each direction.
_STATEMENTS = {
    "sum": Bilingual("Soma: {value}, de {all}.", "Sum: {value}, of {all}."),
    "mean": Bilingual("Média simples: {value}, de {all}.", "Simple mean: {value}, of {all}."),
    "above": Bilingual(
        "{subject} fica {value} acima de {base}.", "{subject} is {value} above {base}."
    ),
    "below": Bilingual(
        "{subject} fica {value} abaixo de {base}.", "{subject} is {value} below {base}."
    ),
    "ratio": Bilingual("{first} equivale a {value} {last}.", "{first} is {value} {last}."),
    "share": Bilingual("{first} equivale a {value} de {last}.", "{first} is {value} of {last}."),
    "per_capita": Bilingual("{first} ÷ {last} = {value}.", "{first} ÷ {last} = {value}."),
    "per_month": Bilingual("{first} equivale a {value}.", "{first} comes to {value}."),
    "per_day": Bilingual("{first} equivale a {value}.", "{first} comes to {value}."),
}
_WORDS = {
    "times": Bilingual(" vezes", " times"),
    "people": Bilingual(" habitantes", " inhabitants"),
    "percent": Bilingual("%", "%"),
    "per_person": Bilingual(" por habitante", " per inhabitant"),
    "month": Bilingual(" por mês", " per month"),
    "day": Bilingual(" por dia", " per day"),
}


class Meaningless(ValueError):
    """The operation means nothing for these operands. The text is for the model."""


def compute(
    operation: Operation, operands: Sequence[Quantity], length: Decimal | None = None
) -> Quantity:
    """`length` is the number of months or days to spread an amount over."""
    if operation in _TAKES and len(operands) != 2:
        raise Meaningless(f"{operation} takes {_TAKES[operation]}.")
    if operation in PERIODS and len(operands) != 1:
        raise Meaningless(f"{operation} takes one operand: a year's amount.")
    try:
        with localcontext(EXACT):
            value = _value(operation, [operand.value for operand in operands], length)
    except ArithmeticError:
        raise Meaningless("The denominator is zero.") from None
    first = operands[0]
    ids = tuple(dict.fromkeys(at for operand in reversed(operands) for at in operand.result_ids))
    result = Quantity(value, operation=operation, operands=tuple(operands), result_ids=ids)
    if operation in _UNITS:
        return replace(result, unit=_UNITS[operation], path=first.path)
    return replace(
        result,
        unit="plain" if first.unit == "count" else first.unit,
        per_person=first.per_person or operation == "per_capita",
        period=PERIODS.get(operation, first.period),
        path=first.path,
    )


def _value(operation: Operation, values: Sequence[Decimal], length: Decimal | None) -> Decimal:
    first, last = values[0], values[-1]
    match operation:
        case "sum":
            return sum(values, Decimal(0))
        case "mean":
            return sum(values, Decimal(0)) / len(values)
        case "difference":
            return first - last
        case "change":
            return (last - first) / abs(first) * 100
        case "ratio" | "per_capita":
            return first / last
        case "share":
            return first / last * 100
        case "per_month":
            return first / (length or MONTHS)
        case "per_day":
            return first / (length or DAYS)


def restatements(result: Quantity) -> Iterator[tuple[Operation, Sequence[Quantity]]]:
    """The other ways to say the same comparison, with the same base."""
    if result.operation == "change":
        yield "difference", result.operands[::-1]
        yield "ratio", result.operands[::-1]
    elif result.operation == "ratio":
        yield "change", result.operands[::-1]
        yield "share", result.operands
    if operands := change_behind(result):
        yield "change", operands


def change_behind(result: Quantity) -> Sequence[Quantity] | None:
    """A difference over one of its own terms is a change from that term: these are its operands."""
    if result.operation not in ("ratio", "share") or result.operands[0].operation != "difference":
        return None
    difference, base = result.operands
    terms = difference.operands
    return next((order for order in (terms, terms[::-1]) if order[:1] == (base,)), None)


def compared(result: Quantity) -> tuple[Quantity, Quantity]:
    """What a comparison or a ratio speaks of, and the base that it is held against."""
    first, last = result.operands
    return (last, first) if result.operation == "change" else (first, last)


def shown(quantity: Quantity) -> Decimal:
    """Money to the centavo and a percentage to two places; what a tool gave, as it gave it."""
    if quantity.operation is None or (
        quantity.unit in ("plain", "people") and quantity.operation in ("sum", "difference")
    ):
        return quantity.value
    is_fine = quantity.unit == "times" or (quantity.unit == "plain" and abs(quantity.value) < 1)
    return rounded(quantity.value, 4 if is_fine else 2)


def in_words(quantity: Quantity, english: bool) -> str:
    units = [quantity.unit, "per_person" if quantity.per_person else None, quantity.period]
    suffix = "".join(_WORDS[unit].said(english) for unit in units if unit in _WORDS)
    return written(shown(quantity), english) + suffix


def sentence_for(result: Quantity) -> Bilingual:
    if result.is_comparison:
        return _STATEMENTS["below" if result.value < 0 else "above"]
    return _STATEMENTS[str(result.operation)]
