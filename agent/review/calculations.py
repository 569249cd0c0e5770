"""A call to `divide` or `calculate`, made again."""

from dataclasses import dataclass
from decimal import Decimal
from typing import get_args

from agent.grounding.arithmetic import PERIODS, Meaningless, compute
from agent.grounding.evidence import CALCULATE, DIVIDE
from agent.grounding.numbers import decimal_of
from agent.grounding.quantities import Operation, Quantity, rounded
from agent.review.transcript import Call

_FLOAT_ERROR = Decimal("1e-12")


@dataclass(frozen=True)
class Calculation:
    call: Call
    operation: Operation
    operands: list[Decimal]
    result: Decimal
    places: int

    @property
    def is_right(self) -> bool:
        operands, length = self.operands, None
        if self.operation in PERIODS and len(operands) == 2:
            operands, length = operands[:1], operands[1]
        try:
            exact = compute(self.operation, list(map(Quantity, operands)), length).value
            is_rounded = rounded(exact, self.places) == self.result
        except (Meaningless, ArithmeticError):
            return False
        return is_rounded or abs(exact - self.result) <= abs(exact) * _FLOAT_ERROR

    def __str__(self) -> str:
        if self.call.name == DIVIDE:
            return f"{self.operands[0]} ÷ {self.operands[1]} = {self.result}"
        return f"{self.operation}({', '.join(map(str, self.operands))}) = {self.result}"


def calculation_in(call: Call) -> Calculation | None:
    given = call.arguments
    reply = call.output if isinstance(call.output, dict) else {"result": call.output}
    if call.name == DIVIDE:
        operation, written = "ratio", [given.get("numerator"), given.get("denominator")]
    elif call.name == CALCULATE and isinstance(given.get("operands"), list):
        operation, written = str(given.get("operation")), given["operands"]
    else:
        return None
    operands = [number for number in map(decimal_of, written) if number is not None]
    result = decimal_of(reply.get("result", reply.get("value")))
    known: Operation | None = next((op for op in get_args(Operation) if op == operation), None)
    if call.failed or not known or result is None or not 0 < len(operands) == len(written):
        return None
    asked_for = decimal_of(given.get("places"))
    places = max(2 if asked_for is None else int(asked_for), -int(result.as_tuple().exponent))
    return Calculation(call, known, operands, result, places)
