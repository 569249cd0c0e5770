"""Undoes a model's slips that have one reading, for every kind of tool.

They are "2024" for 2024 and the reverse, any other value sent as a string, and a needless null.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from agent.connections.schemas import Flattened, Schema
from agent.graph import CallTool, Middleware, ToolRequest

_TYPE_NAMES = {
    dict: "object", list: "array", str: "string", int: "integer", float: "number",
    bool: "boolean", type(None): "null",
}  # fmt: skip


class ArgumentsMiddleware(Middleware):
    def __init__(self) -> None:
        self._schemas: dict[str, Schema] = {}

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        if request.tool and isinstance(request.arguments, dict):
            arguments = mended(request.arguments, [self._schema_of(request.tool)])
            request = replace(request, arguments=arguments)
        return await call(request)

    def _schema_of(self, tool: BaseTool) -> Schema:
        if tool.name not in self._schemas:
            parameters = convert_to_openai_function(tool).get("parameters", {})
            self._schemas[tool.name] = Flattened(parameters).schema
        return self._schemas[tool.name]


def mended(value: Any, schemas: list[Schema]) -> Any:
    """`schemas` are those that may apply to the value."""
    options = [option for schema in schemas for option in _options(schema)]
    types = _types(options)
    if types and _TYPE_NAMES.get(type(value)) not in types:
        value = _converted(value, types)
    if isinstance(value, list):
        items = [o["items"] for o in options if "items" in o and "prefixItems" not in o]
        return [mended(item, items) for item in value] if items else value
    if not isinstance(value, dict):
        return value
    fields = {}
    for name, field in value.items():
        declared = [schema for option in options if (schema := _field(option, name)) is not None]
        allowed = _types([option for schema in declared for option in _options(schema)])
        if field is not None or not allowed or "null" in allowed:
            fields[name] = mended(field, declared) if declared else field
    return fields


def _converted(value: Any, types: set[str]) -> Any:
    if type(value) is int and types - {"null"} == {"string"}:
        return str(value)
    if not isinstance(value, str):
        return value
    text = value.strip()
    if re.fullmatch(r"-?[0-9]{1,20}(?:\.0)?", text) and types & {"integer", "number"}:
        return int(text.removesuffix(".0"))
    with suppress(ValueError, RecursionError):
        written = text.lower() if text.lower() in ("true", "false") else text
        parsed = json.loads(written, parse_constant=int)  # which refuses NaN
        if _TYPE_NAMES[type(parsed)] in types:
            return parsed
    return value


def _options(schema: Schema) -> list[Schema]:
    """The schema's alternatives. A branch that names no type has that of the whole."""
    if not (branches := [*schema.get("anyOf", []), *schema.get("allOf", [])]):
        return [schema]
    own = {key: value for key, value in schema.items() if key not in ("anyOf", "allOf")}
    return [option for branch in branches for option in _options(own | branch)]


def _types(options: list[Schema]) -> set[str]:
    """Empty if any type will do."""
    types: set[str] = set()
    for option in options:
        values = [option["const"]] if "const" in option else option.get("enum", [])
        named = option.get("type") or [_TYPE_NAMES[type(value)] for value in values]
        if not named:
            return set()
        types.update([named] if isinstance(named, str) else named)
    return types


def _field(option: Schema, name: str) -> Schema | None:
    declared = option.get("properties", {}).get(name, option.get("additionalProperties"))
    return declared if isinstance(declared, dict) else None
