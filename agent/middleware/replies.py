"""Keeps what passes between govlab and an LLM valid, in both directions."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from langchain_core.messages import AIMessage, AnyMessage, ToolCall

from agent.graph import CallModel, Middleware, ModelRequest, wants_tools
from agent.middleware.provider import ProviderFault

_PREFIX = "prefix"
_THINKING = ("thinking", "redacted_thinking")
# Each provider's name for why a reply ended, and its words for "out of tokens".
_ENDINGS = ("finish_reason", "stop_reason", "done_reason", "status")
_CUT = {"length", "max_tokens", "MAX_TOKENS", "incomplete", "model_context_window_exceeded"}
_BLOCKED = {"content_filter", "refusal", "SAFETY", "PROHIBITED_CONTENT", "RECITATION"}
# Some servers leave scratch work in the reply, and some templates open it themselves.
_THOUGHTS = re.compile(
    r"\A.*(?:</(?:think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>)\s*"
    r"|(?:<(?:think|thinking|thought|reasoning)>|\[THINK\]).*",
    re.DOTALL,
)
_END_OF_TURN = re.compile(r"(?:<\|\w+\|>\s*)+\Z")
_MARKUP = re.compile(r"</?(?:tool_calls?|function(?:_calls?)?|invoke)[ =>]|\[TOOL_CALLS\]|<[|｜]\w")
_AROUND_CALLS = re.compile(r"</?tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>|```\w*")


class RepliesMiddleware(Middleware):
    def __init__(self, model_name: str) -> None:
        self._name = model_name

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        tools = [(tool.name, tool.description) for tool in request.tools]
        prefix = hashlib.sha256(json.dumps([request.system, tools]).encode())
        messages = []
        for message in request.messages:
            messages.append(_sendable(message, prefix.hexdigest()))
            prefix.update(json.dumps([message.type, message.text]).encode())
        reply = await call(replace(request, messages=messages))
        reply.response_metadata[_PREFIX] = prefix.hexdigest()
        self._refuse_if_unfinished(reply)
        if not wants_tools(reply) or isinstance(reply.content, str):
            self._drop_markup(reply, {name for name, _ in tools})
        _give_each_call_its_own_id(reply, request)
        return reply

    def _refuse_if_unfinished(self, reply: AIMessage) -> None:
        endings = {str(reply.response_metadata.get(name)) for name in _ENDINGS}
        if blocked := endings & _BLOCKED:
            cause = f"The provider of {self._name} held back the reply ({blocked.pop()})."
            raise ProviderFault(cause, "Reword the question, or use another model.", passing=False)
        if endings & _CUT:
            cause = f"The reply of {self._name} was cut at its limit of tokens, and is not shown."
            raise ProviderFault(cause, "Raise GOVLAB_MAX_TOKENS, or ask for less.", passing=False)

    def _drop_markup(self, reply: AIMessage, tools: set[str]) -> None:
        text = _END_OF_TURN.sub("", _THOUGHTS.sub("", reply.text))
        if text != reply.text:
            reply.content = text
        if wants_tools(reply):
            return
        if calls := list(_written_calls(text, tools)):
            reply.content, reply.tool_calls = "", calls
        elif _MARKUP.search(text):
            cause = f"The model {self._name} wrote a tool call as text."
            advice = "That was text, not a tool call. Call the tool, or answer in plain words."
            remedy = "Turn on tool calling in its server, or use another model."
            raise ProviderFault(cause, remedy, advice=advice)
        elif not text.strip():
            # Ollama discards a call of a tool that was not offered, such as a skill's name.
            advice = "Your reply was empty. Call one of the tools offered, or answer."
            cause = f"The model {self._name} gave an empty reply."
            raise ProviderFault(cause, "Try another model.", advice=advice)


def _sendable(message: AnyMessage, prefix: str) -> AnyMessage:
    if not isinstance(message, AIMessage):
        return message
    if message.invalid_tool_calls:
        # A server that parses its history would refuse them. Their results tell what was wrong.
        blank = [
            ToolCall(name=call["name"] or "unnamed", args={}, id=call["id"])
            for call in message.invalid_tool_calls
        ]
        calls = {"tool_calls": [*message.tool_calls, *blank], "invalid_tool_calls": []}
        message = message.model_copy(update=calls)
    metadata = message.response_metadata
    is_bound = metadata.get("model_provider") == "anthropic" and isinstance(message.content, list)
    if is_bound and metadata.get(_PREFIX) != prefix:
        # Anthropic refuses thinking once anything before it has changed. Its remedy: leave it out.
        blocks = [b for b in message.content if isinstance(b, str) or b["type"] not in _THINKING]
        message = message.model_copy(update={"content": blocks})
    return message


def _written_calls(text: str, tools: set[str]) -> Iterator[ToolCall]:
    """Calls written as JSON: inside a tool-call tag, or else as lines that end the reply."""
    is_tagged = bool(_MARKUP.search(text))
    rest = _AROUND_CALLS.sub("\n", text).strip()
    start = re.search(r"(?m)^[ \t]*(?=[\[{])", rest)
    found, at = [], start.end() if start else len(rest)
    with suppress(ValueError, RecursionError):
        while at < len(rest):
            value, end = json.JSONDecoder().raw_decode(rest, at)
            found += value if isinstance(value, list) else [value]
            at = len(rest) - len(rest[end:].lstrip(" \n\t,;"))
    for call in (call for call in found if isinstance(call, dict)):
        name, arguments = call.get("name"), call.get("arguments", call.get("parameters"))
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        if not isinstance(name, str) or not isinstance(arguments, dict):
            continue
        if is_tagged or name in tools or (start and not start.start() and len(call) <= 3):
            yield ToolCall(name=name, args=arguments, id=None)


def _give_each_call_its_own_id(reply: AIMessage, request: ModelRequest) -> None:
    """Some servers give none, or number their calls afresh at each step."""
    taken = {getattr(message, "tool_call_id", None) for message in request.messages}
    for call in (*reply.tool_calls, *reply.invalid_tool_calls):
        if not call["id"] or call["id"] in taken:
            call["id"] = f"call_{uuid.uuid4().hex[:24]}"
        taken.add(call["id"])
