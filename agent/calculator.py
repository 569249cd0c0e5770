"""Models choose; code computes. `calculate` and `divide` take only numbers that tools returned."""

from collections.abc import Sequence
from contextvars import ContextVar
from decimal import Decimal
from functools import cached_property
from typing import Annotated

from langchain_core.messages import AnyMessage, ToolMessage
from langchain_core.tools import tool
from pydantic import BaseModel, Field

from agent.domain import domain_for
from agent.graph import CallTool, Middleware, ToolRequest, current_turn
from agent.grounding.arithmetic import Meaningless
from agent.grounding.evidence import Computed, Evidence, operand_value
from agent.grounding.quantities import EXACT, Operation, Quantity, rounded
from agent.grounding.results import tool_results
from agent.grounding.words import is_english

MAX_OPERANDS = 200


class _Step:
    """What the calls of one step have in common."""

    def __init__(self, messages: Sequence[AnyMessage] = ()) -> None:
        self.messages = messages

    @cached_property
    def _evidence(self) -> Evidence:
        results = tool_results(self.messages)
        return domain_for(results).evidence(results)

    def evidence_for(self, operands: Sequence[object]) -> Evidence:
        if self.messages:
            return self._evidence
        by_hand = Evidence([])  # a person may calculate with any numbers
        by_hand.add(Quantity(operand_value(operand)) for operand in operands)
        return by_hand

    @property
    def english(self) -> bool:
        return not self.messages or is_english(current_turn(self.messages)[0].text)


_step: ContextVar[_Step | None] = ContextVar("step", default=None)


class CalculatorMiddleware(Middleware):
    """Shows the two tools the question's results."""

    def __init__(self) -> None:
        self._latest = _Step()

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        if self._latest.messages is not request.messages:
            self._latest = _Step(request.messages)
        token = _step.set(self._latest)
        try:
            return await call(request)
        finally:
            _step.reset(token)


class Calculation(BaseModel):
    operation: Operation
    operands: Annotated[list[str | float], Field(min_length=1, max_length=MAX_OPERANDS)]


class Division(BaseModel):
    numerator: str | float
    denominator: str | float
    places: int = Field(default=2, ge=0, le=12)


@tool(args_schema=Calculation)
async def calculate(operation: Operation, operands: list[str | float]) -> Computed:
    """Exact arithmetic on numbers that tools returned. Operands: difference [a, b] is a-b; change
    [from, to], in %; ratio [a, b]; share [part, whole]; per_capita [amount, population]."""
    step = _step.get() or _Step()
    evidence = step.evidence_for(operands)
    return evidence.as_data(evidence.calculate(operation, operands)[0], step.english)


@tool(args_schema=Division)
async def divide(
    numerator: str | float, denominator: str | float, places: int = 2
) -> dict[str, str]:
    """Divide exactly, rounding half up. Copy the numbers as tools gave them, like "1234.56"."""
    top, bottom = operand_value(numerator), operand_value(denominator)
    if not bottom:
        raise Meaningless("The denominator is zero.")
    (_step.get() or _Step()).evidence_for([numerator, denominator]).divide(numerator, denominator)
    result: Decimal = rounded(EXACT.divide(top, bottom), places)
    return {"numerator": f"{top:f}", "denominator": f"{bottom:f}", "result": f"{result:f}"}


# It reads nothing and writes nothing, so no skill has to list it.
calculate.metadata = {"with_any_skill": True}
