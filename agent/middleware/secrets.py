"""Keeps a secret that a tool returns out of the prompt, the conversation and the screen."""

from langchain_core.messages import ToolMessage

from agent.graph import CallTool, Middleware, ToolRequest
from agent.tracing.redact import Redactor


class SecretsMiddleware(Middleware):
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        reply = await call(request)
        return reply.model_copy(update={"content": self._redactor.value(reply.content)})
