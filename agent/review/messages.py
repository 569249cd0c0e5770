"""Chat messages and tool replies, out of the wrappings that LangChain, OpenAI and MCP give them."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agent.tracing.runs import Run, within_nesting

_ROLES = {"human": "user", "ai": "assistant", "aimessagechunk": "assistant"}
_KNOWN_ROLES = ("system", "user", "assistant", "tool")
_HOLDERS = ("messages", "choices", "generations", "message", "input", "output")
_PRINTED_MESSAGE = re.compile(r"content=('(?:[^'\\]|\\.)*'|\"(?:[^\"\\]|\\.)*\") \w+=")
_MAX_LITERAL = 100_000


@dataclass(frozen=True)
class Message:
    role: str
    text: str
    fields: dict[str, Any]

    @property
    def call_id(self) -> str:
        """Of a tool's reply."""
        return str(self.fields.get("tool_call_id") or "")

    @property
    def is_hidden(self) -> bool:
        """Put in by the harness, though its role may be the user's."""
        extra = self.fields.get("additional_kwargs")
        return isinstance(extra, dict) and bool(extra.get("hide_from_ui"))

    @property
    def calls(self) -> list[tuple[str, str, Any]]:
        """The id, tool and arguments of each call that a model asks for."""
        listed = self.fields.get("tool_calls")
        calls = []
        for call in listed if isinstance(listed, list) else []:
            if isinstance(call, dict):
                inner = call["function"] if isinstance(call.get("function"), dict) else call
                arguments = as_data(inner.get("arguments", inner.get("args")))
                calls.append((str(call.get("id") or ""), str(inner.get("name")), arguments))
        return calls

    @property
    def shown(self) -> str:
        """The text, then each call on a line of its own."""
        calls = (
            f"{name}({json.dumps(given, ensure_ascii=False)})" for _, name, given in self.calls
        )
        return "\n".join(filter(None, [self.text, *calls]))


def messages_in(data: Any) -> Iterator[Message]:
    """The messages in a run's inputs or outputs, in order."""
    if message := _as_message(data):
        yield message
    elif isinstance(data, list):
        for item in data:
            yield from messages_in(item)
    elif isinstance(data, dict):
        yield from messages_in(next((data[key] for key in _HOLDERS if data.get(key)), None))


def model_reply(run: Run) -> Message | None:
    replies = [message for message in messages_in(run.outputs) if message.role == "assistant"]
    return replies[-1] if replies else None


def tool_reply(data: Any, depth: int = 0) -> tuple[Any, bool]:
    """What a tool returned, and whether its wrapping says that it failed."""
    data = as_data(data)
    if depth > 6:
        return data, False
    if isinstance(data, dict):
        message = _as_message(data)
        if message and message.role == "tool":
            inner = tool_reply(message.fields.get("content"), depth + 1)
            return inner[0], inner[1] or message.fields.get("status") == "error"
        if isinstance(data.get("content"), list):
            structured = data.get("structuredContent") or data.get("structured_content")
            failed = bool(data.get("isError") or data.get("is_error"))
            return tool_reply(structured or data["content"], depth + 1)[0], failed
        if len(data) == 1 and ("output" in data or "result" in data):
            return tool_reply(next(iter(data.values())), depth + 1)
    elif isinstance(data, list) and data:
        if all(isinstance(block, dict) and block.get("type") == "text" for block in data):
            return as_data(text_of(data)), False
        if len(data) == 2 and data[1] is None:  # LangChain's content and artifact
            return tool_reply(data[0], depth + 1)
    return data, False


def as_data(value: Any) -> Any:
    """Text that holds JSON, or data as Python prints it, becomes that data."""
    if not isinstance(value, str):
        return value
    printed = _PRINTED_MESSAGE.match(value)
    if not (printed or value.lstrip().startswith(("{", "["))):
        return value
    try:
        if printed:
            return as_data(ast.literal_eval(printed[1]))
        return within_nesting(json.loads(value))
    except (ValueError, SyntaxError, RecursionError):
        pass
    try:
        fits = len(value) <= _MAX_LITERAL and "\\" not in value
        return json.loads(json.dumps(within_nesting(ast.literal_eval(value)))) if fits else value
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def text_of(content: Any) -> str:
    """A message's text, whether its content is a string or a list of blocks."""
    if isinstance(content, list):
        return "".join(text_of(block) for block in content)
    text = content.get("text") if isinstance(content, dict) else content
    return text if isinstance(text, str) else ""


def _as_message(data: Any) -> Message | None:
    if isinstance(data, list) and len(data) == 2 and isinstance(data[0], str):
        data = {"role": data[0], "content": data[1]}
    if not isinstance(data, dict):
        return None
    role, fields = data.get("role") or data.get("type"), data
    if isinstance(data.get("kwargs"), dict) and isinstance(data.get("id"), list) and data["id"]:
        role, fields = str(data["id"][-1]).removesuffix("Message"), data["kwargs"]
    elif isinstance(data.get("data"), dict):
        fields = data["data"]
    role = str(role).lower()
    role = _ROLES.get(role, role)
    if role not in _KNOWN_ROLES or not ("content" in fields or "tool_calls" in fields):
        return None
    return Message(role, text_of(fields.get("content")), fields)
