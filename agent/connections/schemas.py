"""Any JSON Schema from outside, as a small tree with no reference in it.

What cannot be kept is left open, so the copy may accept more than the original, and never less.
"""

import json
from typing import Any
from urllib.parse import unquote

MAX_DEPTH = 30
MAX_COPIED = 3_000  # what references may add, in small subschemas: a few can stand for billions

Schema = dict[str, Any]
_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_BRANCHES = ("anyOf", "oneOf", "allOf")
_NUMBER = (int, float)
_PLAIN_KEYWORDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("title", "description", "format", "pattern", "x-mcp-header"), str),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _NUMBER),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), int),
    **dict.fromkeys(("minProperties", "maxProperties"), int),
    **dict.fromkeys(("enum", "examples", "required"), list),
    **dict.fromkeys(("const", "default"), object),
    "multipleOf": _NUMBER,
    "uniqueItems": bool,
    "deprecated": bool,
}


class Flattened:
    def __init__(self, original: object) -> None:
        self.flaws: list[str] = []
        self._root = original
        self._copied = 0
        self.schema = self._copy(original, ("#",), 0)

    def _copy(self, node: object, inside: tuple[str, ...], depth: int) -> Schema:
        """`inside` are the references that led here."""
        is_copied = len(inside) > 1
        if depth > MAX_DEPTH or (is_copied and self._copied > MAX_COPIED):
            return self._open("more nesting than we follow")
        if is_copied:
            self._copied += 1 + len(json.dumps(node)) // 200
        if not isinstance(node, dict):
            return {} if isinstance(node, bool) else self._open("a part that is not a schema")
        schema = _plain_keywords(node) | self._type(node) | self._parts(node, inside, depth + 1)
        if schema.get("type") == "array":
            schema.setdefault("items", {})  # OpenAI refuses every tool for the lack of it
        if "$ref" not in node:
            return schema
        target = self._target(node["$ref"], inside, depth + 1)
        if "properties" in target and "properties" in schema:
            return schema | {"allOf": [target, *schema.get("allOf", [])]}
        return target | schema

    def _parts(self, node: Schema, inside: tuple[str, ...], depth: int) -> Schema:
        def copy(part: object) -> Schema:
            return self._copy(part, inside, depth)

        parts: Schema = {}
        properties = node.get("properties", {})
        if not isinstance(properties, dict):
            self._open("properties that are not an object")
        elif "properties" in node:
            # LangChain would take a property of this name for a reference.
            parts["properties"] = {key: copy(p) for key, p in properties.items() if key != "$ref"}
        if isinstance(node.get("prefixItems"), list):
            parts["prefixItems"] = [copy(item) for item in node["prefixItems"]]
        if isinstance(node.get("items"), dict):
            parts["items"] = copy(node["items"])
        others = node.get("additionalProperties")
        is_listed = isinstance(properties, dict) and "$ref" not in properties
        if isinstance(others, dict | bool) and is_listed and "patternProperties" not in node:
            parts["additionalProperties"] = others if isinstance(others, bool) else copy(others)
        for keyword in _BRANCHES:
            if isinstance(node.get(keyword), list) and node[keyword]:
                # With its branches loosened, more than one of a oneOf may fit.
                kept_as = "anyOf" if keyword == "oneOf" else keyword
                parts[kept_as] = [copy(branch) for branch in node[keyword]]
        return parts

    def _type(self, node: Schema) -> Schema:
        if "type" not in node:
            return {}
        kinds = node["type"] if isinstance(node["type"], list) else [node["type"]]
        if not kinds or any(kind not in _TYPES or kinds.count(kind) > 1 for kind in kinds):
            return self._open("a type that JSON Schema does not know")
        if node.get("nullable") is True and "null" not in kinds:  # OpenAPI 3.0's way
            return {"type": [*kinds, "null"]}
        return {"type": node["type"]}

    def _target(self, reference: object, inside: tuple[str, ...], depth: int) -> Schema:
        if reference in inside:
            return {}  # it holds itself: the server checks the deeper levels
        if not isinstance(reference, str) or not reference.startswith("#/"):
            return self._open("a $ref to another document or an anchor")
        node: Any = self._root
        try:
            for step in unquote(reference).split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key) if isinstance(node, list) else key]
        except (LookupError, TypeError, ValueError):
            return self._open("a $ref to nowhere")
        return self._copy(node, (*inside, reference), depth)

    def _open(self, flaw: str) -> Schema:
        self.flaws.append(flaw)
        return {}


def as_one_object(schema: Schema) -> Schema:
    """For a model: providers refuse every tool if one has branches at the top of its schema."""
    properties: Schema = {}
    required: list[str] = []
    for keyword in _BRANCHES:
        for branch in map(as_one_object, schema.get(keyword, [])):
            required += branch.get("required", []) if keyword == "allOf" else []
            for name, part in branch["properties"].items():
                differs = properties.get(name, part) != part
                properties[name] = {keyword: [properties[name], part]} if differs else part
    top = {key: value for key, value in schema.items() if key not in (*_BRANCHES, "enum", "const")}
    if required:
        top["required"] = list(dict.fromkeys([*schema.get("required", []), *required]))
    return top | {"properties": properties | schema.get("properties", {})}


def _plain_keywords(node: Schema) -> Schema:
    return {key: value for key, value in node.items() if _is_plain(key, value)}


def _is_plain(keyword: str, value: Any) -> bool:
    kind = _PLAIN_KEYWORDS.get(keyword)
    is_of_kind = kind is not None and isinstance(value, kind)
    if not is_of_kind:
        return False
    if isinstance(value, list) and keyword == "required":
        return all(isinstance(name, str) for name in value) and len(set(value)) == len(value)
    if kind in (int, _NUMBER) and isinstance(value, bool):
        return False
    if (kind is int and value < 0) or (keyword == "multipleOf" and value <= 0):
        return False
    try:
        return '"$ref"' not in json.dumps(value, allow_nan=False)
    except ValueError:  # Python's servers write Infinity, which no provider reads
        return False
