"""Keeps a tool's result to a size that a model and a trace can take, and says what was cut."""

from langchain_core.messages import ToolMessage

from agent.graph import CallTool, Middleware, ToolRequest, tool_output
from govlab_common.cutting import compact, fit, start_of

_NOTICE = "[truncated: the result has {:,} characters, and the limit is {:,}. {}Ask for less.]"
_NOTICE_ROOM = 400


class ResultsMiddleware(Middleware):
    def __init__(self, max_characters: int) -> None:
        self._limit = max_characters

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        reply = await call(request)
        size = len(reply.content if isinstance(reply.content, str) else str(reply.content))
        if size <= self._limit:  # a local tool's images count too
            return reply
        return reply.model_copy(update={"content": self._cut(reply, size)})

    def _cut(self, reply: ToolMessage, size: int) -> str:
        sizes, room = (size, self._limit), self._limit - _NOTICE_ROOM
        output = tool_output(reply)
        if isinstance(output, dict | list):
            cuts: list[str] = []
            part = fit(output, room, cuts)
            told = start_of("".join(f"{cut}. " for cut in cuts), _NOTICE_ROOM // 2)
            # In a shape of its own, so that no program takes the part for the whole.
            content = compact({"notice": _NOTICE.format(*sizes, told), "part": part})
            if len(content) <= self._limit:
                return content
        return f"{start_of(reply.text, room)}\n{_NOTICE.format(*sizes, '')}"
