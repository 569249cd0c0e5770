"""A tool is a route: its name, text and schemas come from the API's OpenAPI description."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mcp.types import Tool, ToolAnnotations

Schema = dict[str, Any]


@dataclass(frozen=True)
class RouteTool:
    tool: Tool
    path: str  # as OpenAPI writes it: /orders/{id}
    path_names: frozenset[str]


def tools_from_openapi(description: Mapping[str, Any], tag: str) -> dict[str, RouteTool]:
    """One tool for each GET operation that has the tag, named by its `operationId`."""
    components = description.get("components", {}).get("schemas", {})
    return {
        operation["operationId"]: _route_tool(path, operation, components)
        for path, methods in description["paths"].items()
        if (operation := methods.get("get")) and tag in operation.get("tags", ())
    }


def listing(tools: Iterable[RouteTool]) -> list[Schema]:
    """The tools as `tools/list` writes them."""
    return [each.tool.model_dump(mode="json", by_alias=True, exclude_none=True) for each in tools]


def tools_version(release: str, tools: Iterable[RouteTool]) -> str:
    """`0.1.0+3fa94c1b`: the suffix changes with any tool's name, text or schema."""
    digest = hashlib.sha256(json.dumps(listing(tools), sort_keys=True).encode()).hexdigest()
    return f"{release}+{digest[:8]}"


def _route_tool(path: str, operation: Schema, components: Schema) -> RouteTool:
    parameters = [p for p in operation.get("parameters", ()) if p["in"] in ("path", "query")]
    content = operation["responses"].get("200", {}).get("content", {})
    output = _standalone(content.get("application/json", {}).get("schema", {}), components)
    tool = Tool(
        name=operation["operationId"],
        title=operation.get("summary"),
        description=operation.get("description") or operation.get("summary"),
        input_schema={
            "type": "object",
            "properties": {p["name"]: _argument_schema(p, components) for p in parameters},
            "required": [p["name"] for p in parameters if p.get("required")],
            "additionalProperties": False,
        },
        # Before revision 2026-07-28, structured output can only be an object.
        output_schema=output if output.get("type") == "object" else None,
        annotations=ToolAnnotations(
            read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
        ),
    )
    return RouteTool(tool, path, frozenset(p["name"] for p in parameters if p["in"] == "path"))


def _argument_schema(parameter: Schema, components: Schema) -> Schema:
    schema = _standalone(parameter.get("schema", {}), components)
    # "X or null" only says that it can be left out, and some model providers refuse `anyOf`.
    choices = [choice for choice in schema.pop("anyOf", ()) if choice != {"type": "null"}]
    if choices:
        schema = (choices[0] if len(choices) == 1 else {"anyOf": choices}) | schema
    if "description" in parameter:
        schema["description"] = parameter["description"]
    return schema


def _standalone(schema: Schema, components: Schema, enclosing: tuple[str, ...] = ()) -> Schema:
    """The schema with its references written out, and without pydantic's automatic titles."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        if name in enclosing:  # a model that contains itself cannot be written out
            return {"type": "object"}
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        return _standalone(components[name] | beside, components, (*enclosing, name))
    result: Schema = {}
    for key, value in schema.items():
        if key in ("properties", "patternProperties"):
            result[key] = {k: _standalone(v, components, enclosing) for k, v in value.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            result[key] = [_standalone(item, components, enclosing) for item in value]
        elif key in ("items", "additionalProperties", "propertyNames") and isinstance(value, dict):
            result[key] = _standalone(value, components, enclosing)
        elif key not in ("title", "discriminator"):
            result[key] = value
    return result
