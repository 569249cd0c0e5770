"""Chooses what a model sees of a conversation's earlier questions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage, AnyMessage

from agent.graph import CallModel, Middleware, ModelRequest, current_turn, wants_tools


class HistoryMiddleware(Middleware):
    """Without earlier tool results the prompt stays small, and each figure is fetched afresh."""

    def __init__(self, max_turns: int, with_tool_results: bool) -> None:
        self._max_turns = max_turns
        self._with_tool_results = with_tool_results

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        turns = _latest_first(request.messages)
        messages = list(next(turns))
        # A turn that was cut short ends in calls with no results, which providers refuse.
        finished = (t for t in turns if isinstance(t[-1], AIMessage) and not wants_tools(t[-1]))
        for _, turn in zip(range(self._max_turns), finished, strict=False):
            messages[:0] = turn if self._with_tool_results else [turn[0], turn[-1]]
        return await call(replace(request, messages=messages))


def _latest_first(messages: Sequence[AnyMessage]) -> Iterator[Sequence[AnyMessage]]:
    while messages:
        turn = current_turn(messages)
        yield turn
        messages = messages[: -len(turn)]
