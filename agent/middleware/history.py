"""Chooses what a model sees of a conversation's earlier questions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from langchain_core.messages import AIMessage, AnyMessage

from agent.graph import CallModel, Middleware, ModelRequest, current_turn, wants_tools

MAX_TURNS = 10


class HistoryMiddleware(Middleware):
    """Without earlier tool results the prompt stays small, and each figure is fetched afresh."""

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        turns = _latest_first(request.messages)
        messages = list(next(turns))
        # A turn that was cut short ends in calls with no results, which providers refuse.
        finished = (t for t in turns if isinstance(t[-1], AIMessage) and not wants_tools(t[-1]))
        for turn in islice(finished, MAX_TURNS):
            messages[:0] = [turn[0], turn[-1]]
        return await call(replace(request, messages=messages))


def _latest_first(messages: Sequence[AnyMessage]) -> Iterator[Sequence[AnyMessage]]:
    while messages:
        turn = current_turn(messages)
        yield turn
        messages = messages[: -len(turn)]
