"""Ends a question that goes round in circles, and says why."""

import json
from collections import Counter

from langchain_core.messages import AIMessage

from agent.graph import CallModel, Middleware, ModelRequest, current_turn, wants_tools
from govlab_common.errors import GovlabError

MAX_REPEATS = 3
MAX_CALLS_IN_A_STEP = 200
_REMEDY = "Ask a simpler question, or use another model (--model rules needs no key)."


class LimitsMiddleware(Middleware):
    def __init__(self, max_steps: int) -> None:
        self._max_steps = max_steps

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        reply = await call(request)
        if not wants_tools(reply):
            return reply
        steps = [m for m in (*current_turn(request.messages), reply) if isinstance(m, AIMessage)]
        repeats = Counter(made for step in steps for made in _distinct_calls(step))
        (name, _), count = repeats.most_common(1)[0]
        if count > MAX_REPEATS:
            cause = f"The model is in a loop: it repeated the same {name} call {count} times."
        elif len(steps) >= self._max_steps:
            cause = f"No answer within the limit of {self._max_steps} steps (GOVLAB_MAX_STEPS)."
        elif len(reply.tool_calls) + len(reply.invalid_tool_calls) > MAX_CALLS_IN_A_STEP:
            cause = f"The model asked for more than {MAX_CALLS_IN_A_STEP} tool calls at once."
        else:
            return reply
        raise GovlabError(cause, _REMEDY)


def _distinct_calls(step: AIMessage) -> set[tuple[str | None, str]]:
    valid = {(call["name"], json.dumps(call["args"], sort_keys=True)) for call in step.tool_calls}
    return {*valid, *((call["name"], call["args"] or "") for call in step.invalid_tool_calls)}
