"""A description's schemas as JSON Schema 2020-12 that stands alone and has a bounded size.

Only known keywords with values of the right kind are copied, so the result is always valid.
Whatever is left out makes it accept more, never less: the API has the last word.
"""

import json
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from internal_api.gateway.openapi.document import (
    Document,
    FlawError,
    Json,
    as_dict,
    as_list,
    as_text,
    is_true,
)

MAX_SCHEMA_CHARACTERS = 12_000

# Writing stops here, since references can multiply without end. Merging may still shrink it.
_MAX_UNMERGED_CHARACTERS = 2 * MAX_SCHEMA_CHARACTERS
_LEAST_PART_CHARACTERS = 20
_TYPES: dict[str, tuple[type, ...]] = {  # each with the scalars that it takes
    "string": (str,),
    "integer": (int, float),
    "number": (int, float),
    "boolean": (bool,),
    **dict.fromkeys(["array", "object", "null"], ()),
}
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_OF_OBJECTS = {"properties", "additionalProperties", "anyOf"}
_NULL = {"type": "null"}


@dataclass(frozen=True)
class Detail:
    levels: int  # of objects within objects
    text: int  # characters in a description
    choices: int  # values in an enum


_DETAILS = [
    Detail(12, 1000, 500),
    Detail(12, 120, 50),
    *(Detail(levels, 80, 30) for levels in (4, 3, 2, 1)),
    Detail(1, 0, 10),
    Detail(0, 0, 0),
]


class _TooLargeError(Exception):
    pass


class SchemaWriter:
    def __init__(self, document: Document, detail: Detail) -> None:
        self.detail = detail
        self.mended: list[str] = []
        self._document = document
        self._characters = 0

    def write(self, raw: Any, level: int = 0, enclosing: tuple[int, ...] = ()) -> Json:
        self._characters += _LEAST_PART_CHARACTERS
        if self._characters > _MAX_UNMERGED_CHARACTERS:
            raise _TooLargeError
        raw = as_dict(raw)
        if id(raw) in enclosing:  # a schema that contains itself cannot be written out
            return {"type": "object"} if raw.get("type") == "object" else {}
        enclosing = (*enclosing, id(raw))
        schema = self._own_keywords(raw)
        self._characters += len(schema.get("description", ""))
        if level < self.detail.levels:
            schema |= self._contents(raw, level + 1, enclosing)
        if "items" in raw and self.detail.levels:
            schema["items"] = self.write(raw["items"], level, enclosing)
        combined = raw if self.detail.levels else {}
        for part in reversed([*self._referred_to(raw), *as_list(combined.get("allOf"))]):
            schema = _merged(self.write(part, level, enclosing), schema)
        # Shortened choices can overlap, and then `oneOf` would refuse a right value.
        for keyword in ("oneOf", "anyOf"):
            if choices := as_list(combined.get(keyword)):
                written = [self.write(choice, level, enclosing) for choice in choices]
                schema = _merged({"anyOf": _distinct(written)}, schema)
        if schema.get("type") == "array":
            schema.setdefault("items", {})  # some model providers refuse an array without it
        if is_true(raw.get("nullable")) or is_true(raw.get("x-nullable")):
            return _or_null(schema)
        return schema

    def _referred_to(self, raw: Json) -> list[Any]:
        try:
            return [self._document.lookup(str(raw["$ref"]))] if "$ref" in raw else []
        except FlawError as flaw:
            self.mended.append(f"{flaw}, so any value is taken there")
            return []

    def _own_keywords(self, raw: Json) -> Json:
        schema = _type_of(raw) | _limits(raw)
        if "type" in raw and "type" not in schema:
            self.mended.append("a type is unknown, so any value is taken there")
        values = [raw["const"]] if "const" in raw else as_list(raw.get("enum"))
        if 0 < len(values) <= self.detail.choices and all(map(_is_scalar, values)):
            if values := _of_type(values, schema):
                schema["enum"] = _distinct(values)
            else:
                self.mended.append("an enum is not of its own type, so it is left to the API")
        if is_file(raw):
            schema |= {"type": "string", "contentEncoding": "base64"}
        elif format_name := as_text(raw.get("format"), 40):
            schema["format"] = format_name
        if isinstance(pattern := raw.get("pattern"), str) and self.detail.text:
            if _compiles(pattern):
                schema["pattern"] = pattern
            else:
                self.mended.append("a pattern that not every client can read is left to the API")
        if self.detail.text and (text := as_text(raw.get("description"), self.detail.text)):
            schema["description"] = text
        for default in _of_type([raw.get("default")], schema):
            if default is not None and _is_scalar(default):
                schema["default"] = default
        if raw.get("readOnly") is True:
            schema["readOnly"] = True
        return schema

    def _contents(self, raw: Json, level: int, enclosing: tuple[int, ...]) -> Json:
        schema: Json = {}
        required = [name for name in as_list(raw.get("required")) if isinstance(name, str)]
        if properties := as_dict(raw.get("properties")):
            schema["properties"] = {
                name: self.write(inner, level, enclosing) for name, inner in properties.items()
            }
            required += [n for n, p in properties.items() if as_dict(p).get("required") is True]
        if required:
            schema["required"] = required
        others = raw.get("additionalProperties")
        combined = raw.keys() & {"patternProperties", "allOf", "oneOf", "anyOf", "$ref"}
        if isinstance(others, bool | dict) and not combined:
            is_schema = isinstance(others, dict)
            schema["additionalProperties"] = (
                self.write(others, level, enclosing) if is_schema else others
            )
        if places := as_list(raw.get("prefixItems")):
            schema["prefixItems"] = [self.write(item, level, enclosing) for item in places]
        return _with_what_a_request_needs(schema)


def bounded(
    document: Document, build: Callable[[SchemaWriter], Json], outline: bool = False
) -> tuple[Json, list[str]]:
    """The most detailed schema that fits, or else only its outline, and what was mended in it."""
    for detail in _DETAILS[-1:] if outline else _DETAILS:
        writer = SchemaWriter(document, detail)
        try:
            schema = build(writer)
        except (_TooLargeError, RecursionError):
            continue
        if len(json.dumps(schema)) <= MAX_SCHEMA_CHARACTERS:
            if outline:
                writer.mended.append("its schema is only outlined here: see it with --include")
            elif detail is not _DETAILS[0]:
                writer.mended.append(
                    f"its schema is shortened to fit in {MAX_SCHEMA_CHARACTERS:,} characters"
                )
            return schema, writer.mended
    raise FlawError(f"its parameters alone take over {MAX_SCHEMA_CHARACTERS:,} characters")


def is_file(raw: Json) -> bool:
    is_content = raw.get("contentMediaType") == "application/octet-stream"
    is_content = is_content and raw.get("contentEncoding") in (None, "binary")
    is_binary = "binary" in (raw.get("format"), raw.get("contentEncoding"))
    return is_content or is_binary or raw.get("type") == "file"


def without_null(schema: Json) -> Json:
    """For a parameter, "X or null" only says that it can be left out."""
    schema = dict(schema)
    if isinstance(schema.get("type"), list):
        schema |= _type_of({"type": [name for name in schema["type"] if name != "null"]})
    choices = [choice for choice in schema.pop("anyOf", ()) if choice != _NULL]
    if len(choices) == 1:
        return _merged(choices[0], schema)
    return schema | {"anyOf": choices} if choices else schema


def _type_of(raw: Json) -> Json:
    written = as_list(raw.get("type")) or [raw.get("type", "")]
    names = ["null" if name is None else as_text(name).lower() for name in written]
    names = _distinct(["string" if name == "file" else name for name in names])
    if not set(names) <= set(_TYPES):
        return {}
    return {"type": names[0] if len(names) == 1 else names}


def _of_type(values: list[Any], schema: Json) -> list[Any]:
    """Nothing, if the type refuses one. YAML reads a bare 10 as a number, and 1.10 as 1.1."""
    if schema.get("type") == "string":
        values = [json.dumps(value) if isinstance(value, int) else value for value in values]
    kinds = _TYPES.get(str(schema.get("type")))
    return values if kinds is None or all(v is None or type(v) in kinds for v in values) else []


def _limits(raw: Json) -> Json:
    limits = {key: raw[key] for key in _COUNTS if type(raw.get(key)) is int and raw[key] >= 0}
    for inclusive, exclusive in _BOUNDS.items():
        if _is_number(raw.get(exclusive)):
            limits[exclusive] = raw[exclusive]
        if _is_number(raw.get(inclusive)):
            # Before OpenAPI 3.1, the exclusive keyword was a flag on the inclusive one.
            limits[exclusive if raw.get(exclusive) is True else inclusive] = raw[inclusive]
    if raw.get("uniqueItems") is True:
        limits["uniqueItems"] = True
    return {key: int(n) if isinstance(n, float) and n % 1 == 0 else n for key, n in limits.items()}


def _merged(base: Json, own: Json) -> Json:
    """One schema for two that both apply. Models read it better than `allOf`."""
    if not base or not own:
        return base or own
    schema = base | own
    if "properties" in base and "properties" in own:
        inherited = base["properties"]
        schema["properties"] = inherited | {
            name: _merged(inherited.get(name, {}), inner)
            for name, inner in own["properties"].items()
        }
    if base.keys() & _OF_OBJECTS and own.keys() & _OF_OBJECTS:
        schema.pop("additionalProperties", None)  # it would shut out the other's properties
    if "required" in schema:
        schema["required"] = [*base.get("required", ()), *own.get("required", ())]
    if "anyOf" in base and "anyOf" in own:
        schema["allOf"] = [*schema.get("allOf", ()), {"anyOf": base["anyOf"]}]
    return _with_what_a_request_needs(schema)


def _with_what_a_request_needs(schema: Json) -> Json:
    """A property that only the API writes is never required."""
    properties = schema.get("properties", {})
    names = dict.fromkeys(schema.pop("required", ()))
    required = [name for name in names if not properties.get(name, {}).get("readOnly")]
    return schema | {"required": required} if required else schema


def _or_null(schema: Json) -> Json:
    if not schema.keys() & {"type", "enum", "anyOf"}:
        return schema
    about: Json = {key: schema.pop(key) for key in ("description", "readOnly") if key in schema}
    choices = schema["anyOf"] if schema.keys() == {"anyOf"} else [schema]
    return {"anyOf": _distinct([*choices, _NULL]), **about}


def _distinct(values: list[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_scalar(value: Any) -> bool:
    is_short_text = isinstance(value, str) and len(value) <= 200 and value.isprintable()
    return is_short_text or _is_number(value) or isinstance(value, bool | None)


@lru_cache(1024)
def _compiles(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="error"):
            return len(pattern) <= 500 and pattern.isprintable() and bool(re.compile(pattern))
    except (re.error, Warning, OverflowError, RecursionError):
        return False
