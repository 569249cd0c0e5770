"""Keeps a secret that a tool returns out of the prompt, the conversation and the screen."""

from typing import Any

from langchain_core.messages import ToolMessage

from agent.graph import ORIGINAL, CallTool, Middleware, Original, ToolRequest
from agent.tracing.redact import Redactor
from govlab_common.known_secrets import is_code_file


class SecretsMiddleware(Middleware):
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor.for_model

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        reply = await call(request)
        content = self._redacted(reply.content, request)
        update: dict[str, Any] = {"content": content}
        if content != reply.content:
            original = {ORIGINAL: Original(text=str(reply.text))}
            update["response_metadata"] = reply.response_metadata | original
        if reply.artifact is not None:  # no model reads it, but a chat stores it
            update["artifact"] = self._redactor.value(reply.artifact)
        return reply.model_copy(update=update)

    def _redacted(self, content: Any, request: ToolRequest) -> Any:
        if not isinstance(content, str):
            return self._redactor.value(content)
        path = request.arguments.get("path") if isinstance(request.arguments, dict) else None
        is_source = is_code_file(str(path)) and not content.startswith(("{", "["))
        text = self._redactor.source(content) if is_source else self._redactor.text(content)
        # Half a character, from a local tool or an escape, could be neither sent nor stored.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
