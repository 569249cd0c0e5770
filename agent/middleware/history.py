"""Chooses what a model sees of a conversation. It only grows, until it must start again shorter.

That keeps a provider's cache, and the reasoning that it binds to all that came before.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agent.graph import CallModel, Middleware, ModelRequest, current_turn, wants_tools

MAX_WHOLE_TURNS = 20
MAX_WHOLE_CHARACTERS = 40_000
MAX_SHORT_TURNS = 10  # before those: the question and its answer alone
_SAW = "history"

Turn = Sequence[AnyMessage]


class HistoryMiddleware(Middleware):
    """`abridged` takes from a tool's result what is of no use to an LLM.

    Without it the model is the planner, which needs only the earlier questions and answers.
    """

    def __init__(self, model: str, abridged: Callable[[ToolMessage], ToolMessage] | None) -> None:
        self._model = model
        self._abridged = abridged

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        turns = _latest_first(request.messages)
        messages = list(next(turns))
        # A turn that was cut short ends in calls with no results, which providers refuse.
        finished = (t for t in turns if isinstance(t[-1], AIMessage) and not wants_tools(t[-1]))
        earlier = list(islice(finished, MAX_WHOLE_TURNS + MAX_SHORT_TURNS))
        whole = self._how_many_whole(earlier)
        for turn in earlier[:whole]:
            messages[:0] = turn
        for turn in earlier[whole : whole + MAX_SHORT_TURNS]:
            answer = AIMessage(turn[-1].text, response_metadata=turn[-1].response_metadata)
            messages[:0] = [turn[0], answer]
        if abridged := self._abridged:
            messages = [abridged(m) if isinstance(m, ToolMessage) else m for m in messages]
        reply = await call(replace(request, messages=messages))
        if abridged:
            reply.response_metadata[_SAW] = {"model": self._model, "whole_turns": whole}
        return reply

    def _how_many_whole(self, earlier: Sequence[Turn]) -> int:
        """One more than last time. Another model's calls and reasoning may not suit this one."""
        saw = earlier[0][1].response_metadata.get(_SAW) if earlier else None
        if not saw or saw["model"] != self._model:
            return 0
        whole: int = saw["whole_turns"] + 1
        size = sum(len(message.text) for turn in earlier[:whole] for message in turn)
        return whole if whole <= MAX_WHOLE_TURNS and size <= MAX_WHOLE_CHARACTERS else 0


def _latest_first(messages: Sequence[AnyMessage]) -> Iterator[Turn]:
    while messages:
        turn = current_turn(messages)
        yield turn
        messages = messages[: -len(turn)]
