"""Records each model call and each tool call as a run of the current trace."""

import json
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agent.graph import CallModel, CallTool, Middleware, ModelRequest, ToolRequest, tool_output
from agent.tracing.record import step

_ROLES = {"human": "user", "ai": "assistant"}


class TraceModelCalls(Middleware):
    """Put it innermost, to record what the model really read and wrote."""

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        messages = [{"role": "system", "content": request.system}, *map(_chat, request.messages)]
        offered = {"tools": [tool.name for tool in request.tools]}
        with step("model", "llm", {"messages": messages}, offered) as run:
            reply = await call(request)
            outputs: dict[str, Any] = {"choices": [{"message": _chat(reply)}]}
            if reply.usage_metadata:
                outputs["usage_metadata"] = reply.usage_metadata
            if model := reply.response_metadata.get("model_name"):
                # LangSmith prices a run by the two together.
                provider = reply.response_metadata.get("model_provider")
                run.add_metadata(ls_model_name=model, ls_provider=provider)
            run.finish(outputs)
        return reply


class TraceToolCalls(Middleware):
    """Put it outermost, so that refusals are recorded, and retries stand beneath their call."""

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        arguments = request.arguments
        inputs = arguments if isinstance(arguments, dict) else {"input": arguments}
        with step(request.name, "tool", inputs, {"tool_call_id": request.id}, kind="tool") as run:
            reply = await call(request)
            run.finish({"output": tool_output(reply)})
            if reply.status == "error":
                run.fail(str(reply.text) or "The tool failed.")
        return reply


def _chat(message: AnyMessage) -> dict[str, Any]:
    """A message in OpenAI's shape, which LangSmith shows as a conversation."""
    content = message.content
    chat: dict[str, Any] = {"role": _ROLES.get(message.type, message.type), "content": content}
    if isinstance(message, ToolMessage):
        chat["tool_call_id"] = message.tool_call_id
    elif isinstance(message, AIMessage):
        calls: list[Mapping[str, Any]] = [*message.tool_calls, *message.invalid_tool_calls]
        if calls:
            chat["tool_calls"] = [_chat_call(call) for call in calls]
    return chat


def _chat_call(call: Mapping[str, Any]) -> dict[str, Any]:
    arguments = call["args"]
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    function = {"name": call["name"], "arguments": arguments}
    return {"id": call["id"], "type": "function", "function": function}
