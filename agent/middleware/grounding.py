"""Checks a final answer. The model gets one chance to correct it; after that it is withheld."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from agent.graph import CallModel, Middleware, ModelRequest, current_turn, wants_tools
from agent.tracing.record import step

# Takes the answer and its question's messages; gives what is wrong with it.
Check = Callable[[str, Sequence[AnyMessage]], list[str]]

WITHHELD = "withheld"
_CORRECTED = "corrected"
_MAX_PROBLEMS_TOLD = 8


class GroundingMiddleware(Middleware):
    def __init__(self, check: Check, second_chance: bool = True) -> None:
        self._check = check
        self._second_chance = second_chance

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        turn = current_turn(request.messages)
        reply = await call(request)
        problems = self._problems(reply, turn)
        chance_used = any(message.response_metadata.get(_CORRECTED) for message in turn)
        if problems and self._second_chance and not chance_used:
            correction = HumanMessage(
                f"Your answer was not shown. {' '.join(problems[:_MAX_PROBLEMS_TOLD])} "
                "Call the tools that you need, then answer my question with their figures only."
            )
            reply = await call(replace(request, messages=[*request.messages, reply, correction]))
            reply.response_metadata[_CORRECTED] = True
            problems = self._problems(reply, turn)
        if problems:
            return AIMessage("(This answer was withheld.)", response_metadata={WITHHELD: True})
        return reply

    def _problems(self, reply: AIMessage, turn: Sequence[AnyMessage]) -> list[str]:
        if wants_tools(reply):
            return []
        with step("grounding", inputs={"answer": reply.text}) as run:
            problems = self._check(reply.text, turn)
            run.finish({"ok": not problems, "problems": problems})
            if problems:
                run.fail(" ".join(problems))
        return problems
