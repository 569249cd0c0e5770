"""Checks a final answer. The model gets two chances to correct it; after that it is withheld."""

from collections.abc import Callable, Sequence

from langchain_core.messages import AIMessage, AnyMessage

from agent.graph import (
    CallModel,
    Middleware,
    ModelRequest,
    current_turn,
    is_correction,
    send_back,
    wants_tools,
)
from agent.tracing.record import step

# Takes the answer and its question's messages; gives what is wrong with it.
FindProblems = Callable[[str, Sequence[AnyMessage]], list[str]]

WITHHELD = "withheld"
MAX_CORRECTIONS = 2
_MAX_PROBLEMS_TOLD = 8
_ADVICE = (
    "Call the tools that you need: `calculate` gives any sum, mean, difference, change, ratio or "
    "share. Then answer my question again, with the tools' figures only."
)


class GroundingMiddleware(Middleware):
    """With `whole_conversation`, the check also gets the messages of earlier questions."""

    def __init__(
        self, check: FindProblems, second_chance: bool = True, *, whole_conversation: bool = False
    ) -> None:
        self._check = check
        self._corrections = MAX_CORRECTIONS if second_chance else 0
        self._whole_conversation = whole_conversation

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        reply = await call(request)
        if wants_tools(reply):
            return reply
        turn = current_turn(request.messages)
        problems = self._problems(reply, request.messages if self._whole_conversation else turn)
        if not problems:
            return reply
        if sum(map(is_correction, turn)) < self._corrections:
            told = " ".join(problems[:_MAX_PROBLEMS_TOLD])
            return send_back(reply, f"Your answer was not shown. {told} {_ADVICE}")
        return AIMessage("(This answer was withheld.)", response_metadata={WITHHELD: True})

    def _problems(self, reply: AIMessage, messages: Sequence[AnyMessage]) -> list[str]:
        with step("grounding", inputs={"answer": reply.text}) as run:
            problems = self._check(reply.text, messages)
            run.finish({"ok": not problems, "problems": problems})
            if problems:
                run.fail(" ".join(problems))
        return problems
