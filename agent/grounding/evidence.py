"""Every quantity that a question's tools gave, and the calculations made on them.

A calculation is made again from its arguments, so its result is never taken on trust.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from decimal import Decimal
from itertools import islice, product
from typing import Self, get_args

from typing_extensions import TypedDict

from agent.grounding import arithmetic
from agent.grounding.arithmetic import PERIODS, YEAR_LENGTHS, Meaningless
from agent.grounding.numbers import MAX_DIGITS, decimal_of
from agent.grounding.quantities import Operation, Quantity, rounded
from agent.grounding.results import ToolResult, numbers_in

CALCULATE, DIVIDE = "calculate", "divide"
_MAX_READINGS = 256  # of one calculation, whose operands may each stand in several places
_LENGTHS: dict[Decimal, Operation] = {
    Decimal(length): operation
    for operation, period in PERIODS.items()
    for length in YEAR_LENGTHS[period]
}


_kept: ContextVar[dict[type, "Evidence"]] = ContextVar("evidence")


@contextmanager
def reading_once() -> Iterator[None]:
    """Wrap one question in it: its calculations, its check and its conclusion share a reading."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


class Computed(TypedDict):
    """What `calculate` returns, and `--json` lists under `computed`."""

    operation: str
    value: str
    unit: str
    statement: str


class Evidence:
    """A domain overrides `read`, `combine` and `describe` to give numbers a meaning."""

    def __init__(self, results: Sequence[ToolResult]) -> None:
        self.results: list[ToolResult] = []
        self.quantities: list[Quantity] = []
        self.calculated: list[Quantity] = []
        self._by_value: dict[Decimal, list[Quantity]] = defaultdict(list)
        self._take(results)

    @classmethod
    def of(cls, results: Sequence[ToolResult]) -> Self:
        """Inside `reading_once`, it goes on from the results that were read before."""
        kept = _kept.get({})
        known = kept.get(cls)
        if not isinstance(known, cls) or known.results != list(results[: len(known.results)]):
            known = kept[cls] = cls([])
        known._take(results[len(known.results) :])
        return known

    def _take(self, results: Sequence[ToolResult]) -> None:
        self.results += results
        for result in results:
            if result.failed:
                continue
            try:
                replayed = self._replay(result)
            except Meaningless:
                continue
            if replayed is None:
                self.add(self.read(result))
            else:
                self._add_calculation(result, replayed)

    def read(self, result: ToolResult) -> Iterable[Quantity]:
        return numbers_in(result)

    def combine(
        self, operation: Operation, operands: Sequence[Quantity], length: Decimal | None = None
    ) -> Quantity:
        return arithmetic.compute(operation, operands, length)

    def describe(self, quantity: Quantity, english: bool) -> str:
        return arithmetic.in_words(quantity, english)

    def add(self, quantities: Iterable[Quantity]) -> None:
        for quantity in quantities:
            self.quantities.append(quantity)
            for value in {quantity.value, arithmetic.shown(quantity)}:
                self._by_value[value].append(quantity)

    def calculate(self, operation: Operation, operands: Sequence[object]) -> list[Quantity]:
        """One result for each meaning that the operands can have. Raises `Meaningless`."""
        values, length = list(map(operand_value, operands)), None
        if operation in PERIODS and len(values) == 2 and _LENGTHS.get(values[1]) == operation:
            length = values.pop()
        return self._readings([operation], values, length)

    def divide(self, numerator: object, denominator: object) -> list[Quantity]:
        """As `calculate`, where the operands tell which operation a division is."""
        top, bottom = operand_value(numerator), operand_value(denominator)
        if not bottom:
            raise Meaningless("The denominator is zero.")
        may_be_constant = bottom not in self._by_value or bottom <= max(_LENGTHS)
        if may_be_constant and (found := list(self._over_constant(top, bottom))):
            return found
        try:
            return self._readings(["ratio", "per_capita"], [top, bottom], None)
        except Meaningless:
            if any(quantity.unit == "people" for quantity in self.named(bottom)):
                return self._readings(["per_capita"], [top, bottom], None)
            raise

    def named(self, value: Decimal) -> list[Quantity]:
        """What an operand may stand for, the latest first, with the value as it was written."""
        if value not in self._by_value:
            raise Meaningless(
                f"No tool returned {value:f} for this question. Copy each operand exactly, and "
                "get a sum or a difference from `calculate` first."
            )
        return [replace(quantity, value=value) for quantity in reversed(self._by_value[value])]

    def statement(self, result: Quantity, english: bool) -> str:
        if not result.operands:  # a tool's own result, which gives no terms
            return f"{self.describe(result, english)}."
        terms = [self.describe(operand, english) for operand in result.operands]
        sides = arithmetic.compared(result) if result.is_comparison else result.operands[:1] * 2
        subject, base = (self.describe(side, english) for side in sides)
        size = replace(result, value=abs(result.value)) if result.is_comparison else result
        return (
            arithmetic.sentence_for(result)
            .said(english)
            .format(
                value=self.describe(size, english),
                subject=subject,
                base=base,
                first=terms[0],
                last=terms[-1],
                all="; ".join(terms),
            )
        )

    def as_data(self, result: Quantity, english: bool) -> Computed:
        per = ["person" if result.per_person else None, result.period]
        unit = self.unit_name(result) + "".join(f"/{name}" for name in per if name)
        return {
            "operation": str(result.operation),
            "value": f"{arithmetic.shown(result):f}",
            "unit": unit,
            "statement": self.statement(result, english),
        }

    def unit_name(self, result: Quantity) -> str:
        return {"percent": "%", "times": "times"}.get(result.unit, "number")

    def _readings(
        self, operations: Sequence[Operation], values: Sequence[Decimal], length: Decimal | None
    ) -> list[Quantity]:
        found, refusals = [], []
        for operands in islice(product(*map(self._meanings, values)), _MAX_READINGS):
            for operation in operations:
                try:
                    found.append(self.combine(operation, operands, length))
                except Meaningless as refusal:
                    refusals.append(refusal)
        if not found:
            raise refusals[0]
        return found

    def _meanings(self, value: Decimal) -> list[Quantity]:
        """Places that give a number the same meaning count once."""
        alike = {replace(one, result_ids=(), path=()): one for one in self.named(value)[::-1]}
        return list(alike.values())[::-1]

    def _over_constant(self, top: Decimal, bottom: Decimal) -> Iterator[Quantity]:
        """A year's months or days, a sum's own terms, or a change of scale."""
        for quantity in self._meanings(top):
            with suppress(Meaningless):
                if quantity.operation == "sum" and len(quantity.operands) == bottom:
                    yield self.combine("mean", quantity.operands)
                elif bottom in _LENGTHS:
                    yield self.combine(_LENGTHS[bottom], [quantity], bottom)
                elif bottom.normalize().as_tuple().digits == (1,):
                    yield self.combine("ratio", [quantity, Quantity(bottom)])

    def _replay(self, result: ToolResult) -> list[Quantity] | None:
        """None if this is no calculation: a user's own tool may have either name."""
        given = result.arguments
        if result.name == DIVIDE and {"numerator", "denominator"} <= given.keys():
            return self.divide(given["numerator"], given["denominator"])
        operation, operands = given.get("operation"), given.get("operands")
        if isinstance(operands, str):  # as some models send a list, and the harness mends it
            with suppress(ValueError, RecursionError):
                operands = json.loads(operands)
        is_ours = result.name == CALCULATE and isinstance(operands, list)
        if is_ours and operands and operation in get_args(Operation):
            return self.calculate(given["operation"], operands)
        return None

    def _add_calculation(self, result: ToolResult, found: list[Quantity]) -> None:
        given = result.output if isinstance(result.output, dict) else {}
        found = [replace(one, result_ids=(result.id, *one.result_ids)) for one in found]
        self.calculated += [] if result.earlier else found[:1]
        self.add(found)
        if (quotient := decimal_of(given.get("result"))) is not None:
            # `divide` rounds to the places asked for, and that too may become an operand.
            places = -int(quotient.as_tuple().exponent)
            self._by_value[quotient] += [q for q in found if rounded(q.value, places) == quotient]
        for one in found:
            for other in arithmetic.restatements(one):
                with suppress(Meaningless):
                    self.add([replace(self.combine(*other), result_ids=one.result_ids)])


def operand_value(written: object) -> Decimal:
    value = decimal_of(written)
    if value is None or abs(value.adjusted()) > MAX_DIGITS:
        raise Meaningless(
            f"{str(written)[:60]!r} is not a number of up to {MAX_DIGITS} digits. "
            "Write it with a decimal point and no thousands separator."
        )
    return value
