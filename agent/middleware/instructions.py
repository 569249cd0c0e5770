"""Shows the model what each server says about using its tools."""

from collections.abc import Mapping
from dataclasses import replace

from langchain_core.messages import AIMessage

from agent.graph import CallModel, Middleware, ModelRequest
from agent.tracing.redact import Redactor

MAX_CHARACTERS = 4_000  # of one server


class InstructionsMiddleware(Middleware):
    def __init__(self, instructions: Mapping[str, str], redactor: Redactor) -> None:
        self._sections = []
        for server, written in instructions.items():
            text = redactor.for_model.text(written[: 2 * MAX_CHARACTERS].strip())
            if len(text) > MAX_CHARACTERS:
                text = f"{text[:MAX_CHARACTERS]}… [truncated]"
            self._sections.append(f"The server {server} says of its own tools:\n{text}")

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        return await call(replace(request, system="\n\n".join([request.system, *self._sections])))
