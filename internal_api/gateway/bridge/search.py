"""A large API as four small tools: find an operation, read its schema, and call it by name."""

import difflib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from internal_api.gateway.openapi.arguments import refuse_unknown
from internal_api.gateway.openapi.document import Json, as_text
from internal_api.gateway.openapi.model import ArgumentError, Operation, annotations_of

SEARCH, DESCRIBE = "search_operations", "describe_operation"
CALL_READ, CALL_WRITE = "call_read_operation", "call_write_operation"
FOUND_AT_ONCE = 15

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_NAME = {"type": "string", "description": f"An operation's name, from {SEARCH}"}
# What people call each method, for descriptions that say only "POST /orders".
_VERBS = {
    "GET": "get list read show",
    "POST": "post create add",
    "PUT": "put update set",
    "PATCH": "patch update edit",
    "DELETE": "delete remove",
}


class OperationSearch:
    def __init__(self, operations: Mapping[str, Operation]) -> None:
        self._operations = operations

    def tools(self) -> list[Json]:
        call = {"name": _NAME, "arguments": {"type": "object", "additionalProperties": True}}
        how = f"by its name, with the arguments that {DESCRIBE} gives"
        page = {"type": "integer", "minimum": 1, "default": 1}
        tools = [
            _tool(SEARCH, self._overview(), {"query": {"type": "string"}, "page": page}),
            _tool(DESCRIBE, "An operation's text, and its arguments' schema.", {"name": _NAME}),
            _tool(CALL_READ, f"Calls an operation that only reads, {how}.", call),
        ]
        if any(operation.writes for operation in self._operations.values()):
            description = f"Calls an operation that creates, changes or deletes, {how}."
            tools.append(_tool(CALL_WRITE, description, call, "PATCH"))
        return tools

    def find(self, arguments: Mapping[str, Any]) -> Json:
        refuse_unknown(arguments, ["query", "page"])
        query, page = arguments.get("query"), arguments.get("page") or 1
        if not isinstance(query, str) or type(page) is not int or page < 1:
            raise ArgumentError("Give query as a few words, and page as a number from 1.")
        found = self._ranked(query[:500])
        shown = found[(page - 1) * FOUND_AT_ONCE :][:FOUND_AT_ONCE]
        return {"matches": len(found), "operations": [_brief(operation) for operation in shown]}

    def describe(self, arguments: Mapping[str, Any]) -> Json:
        refuse_unknown(arguments, ["name"])
        operation = self._named(arguments.get("name"))
        return _brief(operation) | operation.as_tool()

    def chosen(self, tool: str, arguments: Mapping[str, Any]) -> tuple[Operation, Json]:
        """The operation that a calling tool was asked for, and its arguments."""
        refuse_unknown(arguments, ["name", "arguments"])
        operation, inner = self._named(arguments.get("name")), arguments.get("arguments") or {}
        if tool != _tool_for(operation):
            raise ArgumentError(f"Call {operation.name} through {_tool_for(operation)}.")
        if not isinstance(inner, dict):
            raise ArgumentError("arguments takes an object, with a key for each argument.")
        return operation, inner

    def _named(self, name: object) -> Operation:
        if isinstance(name, str) and name in self._operations:
            return self._operations[name]
        close = difflib.get_close_matches(str(name)[:128], self._operations)
        advice = f"Did you mean {' or '.join(close)}?" if close else f"Find one with {SEARCH}."
        raise ArgumentError(f"No operation on offer is named {str(name)[:80]!r}. {advice}")

    def _ranked(self, query: str) -> list[Operation]:
        """Rare words count most, and of two matches the one with less else to say comes first."""
        words = _words(query)
        if not words:
            return list(self._operations.values())
        scores: dict[Operation, float] = {}
        for word in words:
            holders = self._index.get(word, {})
            for operation, weight in holders.items():
                rarity = math.log(1 + len(self._operations) / len(holders))
                scores[operation] = scores.get(operation, 0) + weight * rarity
        if named := self._operations.get(query.strip()):
            scores[named] = math.inf
        return sorted(scores, key=lambda operation: -scores[operation])

    @cached_property
    def _index(self) -> dict[str, dict[Operation, float]]:
        index: dict[str, dict[Operation, float]] = {}
        for operation in self._operations.values():
            heading = _words(f"{operation.name} {operation.path} {operation.summary}")
            weights = dict.fromkeys(_words(" ".join([operation.description, *operation.tags])), 0.4)
            weights |= dict.fromkeys(_words(_VERBS.get(operation.method, "")), 0.7)
            weights |= dict.fromkeys(heading, 1 + 2 / (len(heading) + 1))
            for word, weight in weights.items():
                index.setdefault(word, {})[operation] = weight
        return index

    def _overview(self) -> str:
        topics = Counter(
            topic for operation in self._operations.values() for topic in _topics(operation)
        )
        listed = as_text(", ".join(topic for topic, _ in topics.most_common(80)), 1200)
        return (
            f"Finds operations among this API's {len(self._operations)}, best first, by a few "
            f"words in the API's own language. Its topics: {listed}."
        )


def _tool(name: str, description: str, properties: Json, method: str = "GET") -> Json:
    required = list(properties)[:1]
    schema = {"type": "object", "properties": properties, "required": required}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema | {"additionalProperties": False},
        "annotations": annotations_of(method),
    }


def _tool_for(operation: Operation) -> str:
    return CALL_WRITE if operation.writes else CALL_READ


def _brief(operation: Operation) -> Json:
    return {
        "name": operation.name,
        "method": operation.method,
        "path": operation.path,
        "summary": operation.summary or as_text(operation.description, 160),
        "call_with": _tool_for(operation),
    }


def _topics(operation: Operation) -> list[str]:
    """Its tags, or else the first word of its path that is longer than `v1` or `api`."""
    segments = [part for part in operation.path.split("/") if len(part) > 3 and "{" not in part]
    return list(operation.tags) or segments[:1]


def _words(text: str) -> set[str]:
    """With no accent, case or plural. Each has its start too, so `repos` meets `repository`."""
    letters = unicodedata.normalize("NFKD", text)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = [word.lower() for word in _WORD.findall(plain) if len(word) > 1]
    return {form.removesuffix("s") for word in words for form in (word, word[:5])}
