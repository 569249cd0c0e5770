"""The whole agent: a model and its tools in a loop, with middleware around both.

    START → model ⇄ tools
              ↓
             END

Skills, limits, retries, the audit, grounding and tracing are each a `Middleware`.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command
from pydantic import BaseModel, Field, ValidationError

from agent.threads import on_daemon_thread
from govlab_common.errors import GovlabError

Graph = CompiledStateGraph[MessagesState, None, MessagesState, MessagesState]
_CORRECTION = "correction"


@dataclass(frozen=True)
class ModelRequest:
    """What the model is about to see. Change it with `dataclasses.replace`."""

    system: str
    messages: Sequence[AnyMessage]
    tools: Sequence[BaseTool]


@dataclass(frozen=True)
class ToolRequest:
    """One call that the model asked for."""

    id: str
    name: str
    arguments: dict[str, Any] | str  # a string when the model wrote something that is not JSON
    tool: BaseTool | None  # None when no tool has that name
    messages: Sequence[AnyMessage] = ()

    def error(self, text: str, *, refused: bool = False) -> ToolMessage:
        """A reply that tells the model what went wrong, so that the run goes on."""
        return ToolMessage(
            text,
            tool_call_id=self.id,
            name=self.name,
            status="error",
            response_metadata={"refused": refused},
        )


class Original(BaseModel):
    """A redacted reply's first text, for code. A saved or traced message has nothing of it."""

    text: str = Field(exclude=True, repr=False)


ORIGINAL = "original"  # its key in a message's `response_metadata`
CallModel = Callable[[ModelRequest], Awaitable[AIMessage]]
CallTool = Callable[[ToolRequest], Awaitable[ToolMessage]]


class Middleware:
    """Override either method. The first middleware in a list is the outermost."""

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        return await call(request)

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        return await call(request)


def build_graph(
    model: BaseChatModel,
    tools: Sequence[BaseTool],
    middleware: Sequence[Middleware] = (),
    system: str = "",
    checkpointer: BaseCheckpointSaver[Any] | None = None,
) -> Graph:
    """Compile the loop. It takes and returns `{"messages": [...]}`."""
    tools_by_name = {tool.name: tool for tool in tools}
    call_model = _model_caller(model, middleware)
    call_tool = tool_caller(middleware)

    async def ask_model(state: MessagesState) -> Command[str]:
        reply = await call_model(ModelRequest(system, state["messages"], tools))
        if correction := reply.response_metadata.pop(_CORRECTION, None):
            aside = HumanMessage(correction, response_metadata={_CORRECTION: True})
            return Command(update={"messages": [reply, aside]}, goto="model")
        return Command(update={"messages": [reply]}, goto="tools" if wants_tools(reply) else END)

    async def run_tools(state: MessagesState) -> MessagesState:
        requests = _tool_requests(state["messages"], tools_by_name)
        calls = [asyncio.ensure_future(call_tool(request)) for request in requests]
        try:
            return {"messages": list(await asyncio.gather(*calls))}
        finally:
            # When one call ends the run, its siblings must not outlive it.
            for call in calls:
                call.cancel()
            await asyncio.gather(*calls, return_exceptions=True)

    graph = StateGraph(MessagesState)
    graph.add_node("model", ask_model, destinations=("model", "tools", END))
    graph.add_node("tools", run_tools)
    graph.add_edge(START, "model")
    graph.add_edge("tools", "model")
    return graph.compile(checkpointer=checkpointer)


def tool_caller(middleware: Sequence[Middleware]) -> CallTool:
    """The path of every tool call, the model's or one made by hand."""
    call: CallTool = _run_tool
    for layer in reversed(middleware):
        call = partial(layer.wrap_tool_call, call=call)
    return call


def wants_tools(message: AnyMessage) -> bool:
    return isinstance(message, AIMessage) and bool(message.tool_calls or message.invalid_tool_calls)


def send_back(draft: AIMessage, correction: str) -> AIMessage:
    """Return this from a middleware, and the model is asked again. Both stay in the history."""
    draft.response_metadata[_CORRECTION] = correction
    return draft


def is_correction(message: AnyMessage) -> bool:
    return isinstance(message, HumanMessage) and _CORRECTION in message.response_metadata


def is_question(message: AnyMessage) -> bool:
    return isinstance(message, HumanMessage) and not is_correction(message)


def current_turn(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """The user's latest question and all that followed it."""
    starts = (at for at in reversed(range(len(messages))) if is_question(messages[at]))
    return messages[next(starts, 0) :]


def tool_output(message: ToolMessage) -> Any:
    """A tool's reply before any redaction: as data if it is JSON, else as text."""
    original = message.response_metadata.get(ORIGINAL)
    text = original.text if isinstance(original, Original) else str(message.text)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _model_caller(model: BaseChatModel, middleware: Sequence[Middleware]) -> CallModel:
    # Binding converts every tool's schema, so it is done once for each set of tools.
    bound: dict[tuple[str, ...], Runnable[LanguageModelInput, AIMessage]] = {(): model}

    async def run_model(request: ModelRequest) -> AIMessage:
        offered = tuple(f"{tool.name}: {tool.description}" for tool in request.tools)
        if offered not in bound:
            bound[offered] = model.bind_tools(request.tools)
        return await bound[offered].ainvoke([SystemMessage(request.system), *request.messages])

    call: CallModel = run_model
    for layer in reversed(middleware):
        call = partial(layer.wrap_model_call, call=call)
    return call


def _tool_requests(
    messages: Sequence[AnyMessage], tools: Mapping[str, BaseTool]
) -> list[ToolRequest]:
    reply = messages[-1]
    assert isinstance(reply, AIMessage)
    calls: list[Mapping[str, Any]] = [*reply.tool_calls, *reply.invalid_tool_calls]
    return [
        ToolRequest(
            id=call["id"] or "",
            name=call["name"] or "",
            arguments="" if call["args"] is None else call["args"],
            tool=tools.get(call["name"]),
            messages=messages,
        )
        for call in calls
    ]


async def _run_tool(request: ToolRequest) -> ToolMessage:
    if request.tool is None:
        return request.error(f"There is no tool named {request.name!r}.", refused=True)
    if isinstance(request.arguments, str):
        return request.error("The arguments are not a JSON object. Call the tool again.")
    call = {"type": "tool_call", "id": request.id, "name": request.name, "args": request.arguments}
    try:
        reply: ToolMessage = await _invoke(request.tool, call)
    except GovlabError:
        raise  # a server or its login is down: nothing that the model could correct
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        return request.error(f"Wrong arguments. {'; '.join(faults)}.")
    except Exception as error:
        return request.error(str(error) or type(error).__name__)
    except SystemExit as error:
        return request.error(f"The tool exited: {error.code}")
    return reply


def _invoke(tool: BaseTool, call: dict[str, Any]) -> Awaitable[Any]:
    """LangChain would run a plain function on a thread that outlasts every deadline."""
    if getattr(tool, "coroutine", True) and type(tool)._arun is not BaseTool._arun:
        return tool.ainvoke(call)
    return asyncio.wrap_future(on_daemon_thread(partial(copy_context().run, tool.invoke, call)))
