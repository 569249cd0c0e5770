"""What tools returned, and the numbers in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agent.graph import is_question, tool_output
from agent.grounding.numbers import decimal_of, find_numbers
from agent.grounding.quantities import Path, Quantity
from agent.middleware.skills import ACTIVATE
from agent.middleware.writes import WROTE

MAX_DEPTH = 32
MAX_QUESTIONS = 10  # whose figures an answer may still quote


@dataclass(frozen=True)
class ToolResult:
    name: str
    arguments: Mapping[str, Any]
    output: Any
    id: str = ""
    failed: bool = False
    earlier: bool = False  # it belongs to an earlier question of the conversation
    wrote: bool = False  # it took effect, so its arguments are facts too


def tool_results(messages: Sequence[AnyMessage]) -> list[ToolResult]:
    """Those of the latest question, after those of the few before it."""
    starts = [at for at, message in enumerate(messages) if is_question(message)] or [0]
    first = starts[-MAX_QUESTIONS:][0]
    results: list[ToolResult] = []
    arguments = {}
    for at, message in enumerate(messages[first:], first):
        if isinstance(message, AIMessage):
            arguments = {call["id"]: call["args"] for call in message.tool_calls}
        elif isinstance(message, ToolMessage) and message.name != ACTIVATE:
            given, failed = arguments.get(message.tool_call_id, {}), message.status == "error"
            output, earlier = tool_output(message), at < starts[-1]
            call, wrote = message.tool_call_id, bool(message.response_metadata.get(WROTE))
            results.append(
                ToolResult(message.name or "", given, output, call, failed, earlier, wrote)
            )
    return results


def values_in(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """`data` itself, and everything inside it."""
    yield path, data
    if isinstance(data, dict | list) and len(path) < MAX_DEPTH:
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from values_in(item, (*path, key))


def numbers_in(result: ToolResult) -> Iterator[Quantity]:
    """Every number of a result, with its path and no guess at what it means."""
    ids = (result.id,)
    written = values_in(result.arguments) if result.wrote else ()
    lists: dict[Path, list[Any]] = {}
    for path, value in chain(values_in(result.output), (((), value) for _, value in written)):
        rows = lists.get(path[:-2], ()) if len(path) > 1 and isinstance(path[-1], str) else ()
        if isinstance(value, list):
            lists[path] = value
            yield Quantity(Decimal(len(value)), "count", result_ids=ids, path=path)
        elif (exact := decimal_of(value)) is not None:
            yield Quantity(exact, result_ids=ids, path=path, rows=rows)
        elif isinstance(value, str):
            for number in find_numbers(value):
                for reading in number.readings:
                    signed = -reading if number.negative else reading
                    period = None if number.period == "other" else number.period
                    yield Quantity(
                        signed, number.unit, period=period, result_ids=ids, path=path, rows=rows
                    )
