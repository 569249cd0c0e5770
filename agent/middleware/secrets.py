"""Keeps a secret that a tool returns out of the prompt, the conversation and the screen."""

from typing import Any

from langchain_core.messages import ToolMessage

from agent.graph import ORIGINAL, CallTool, Middleware, Original, ToolRequest
from agent.tracing.redact import Redactor
from govlab_common.known_secrets import is_code_file

_NAMES_OF_A_PATH = ("path", "file_path", "filePath", "filepath", "filename", "file")


class SecretsMiddleware(Middleware):
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        reply = await call(request)
        arguments = request.arguments if isinstance(request.arguments, dict) else {}
        is_source = any(is_code_file(str(arguments.get(name))) for name in _NAMES_OF_A_PATH)
        redactor = self._redactor.for_source if is_source else self._redactor.for_model
        content = redactor.value(reply.content)
        if isinstance(content, str):  # half a character could be neither sent nor stored
            content = content.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        update: dict[str, Any] = {"content": content}
        if content != reply.content:
            original = {ORIGINAL: Original(text=str(reply.text))}
            update["response_metadata"] = reply.response_metadata | original
        if reply.artifact is not None:  # no model reads it, but a chat stores it
            update["artifact"] = redactor.value(reply.artifact)
        return reply.model_copy(update=update)
