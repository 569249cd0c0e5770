"""Reads one operation: what is wrong in it is mended with a note, or raises FlawError."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from urllib.parse import quote

from internal_api.gateway.openapi.bodies import read_body
from internal_api.gateway.openapi.document import (
    Document,
    FlawError,
    Json,
    as_dict,
    as_list,
    as_text,
    is_true,
)
from internal_api.gateway.openapi.model import (
    BODY_ARGUMENT,
    PLACEHOLDER,
    Location,
    Operation,
    Parameter,
    Style,
)
from internal_api.gateway.openapi.schemas import SchemaWriter, bounded, without_null
from internal_api.gateway.openapi.styles import style_of
from internal_api.gateway.openapi.swagger import from_swagger

MAX_DESCRIPTION = 1500
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

# These say who asks, where the request goes or how it is framed.
_OUR_HEADERS = re.compile(
    r"(proxy-)?authorization|(x-)?api-?key|x-auth-token|cookie|host|forwarded|x-forwarded-.*"
    r"|x-real-ip|x-(original|rewrite)-ur[il]|x-(http-)?method(-override)?|accept(-encoding)?"
    r"|content-(type|length|encoding)|transfer-encoding|connection|upgrade|te|trailer|expect"
)

Key = tuple[str, str]  # a parameter's location, and its name as `key_of` writes it


@dataclass(frozen=True)
class Entry:
    method: str
    path: str
    id: str
    tags: tuple[str, ...]
    operation: Json
    path_item: Json


@dataclass(frozen=True)
class Rules:
    withheld: frozenset[Key] = frozenset()  # what the gateway itself sends
    slashes: frozenset[str] = frozenset()  # path parameters whose values may hold one
    output_schemas: bool = False  # a client refuses a reply that strays from its schema


def key_of(location: str, name: str) -> Key:
    """Many servers take `X_Key` and `x-key` for one header."""
    return location, name.lower().replace("_", "-") if location == "header" else name.lower()


class OperationReader:
    def __init__(self, document: Document, rules: Rules) -> None:
        self._document = document
        self._rules = rules
        # Rails and Laravel would route a request by `_method`.
        self._withheld = {*rules.withheld, *_credentials(document), ("query", "_method")}

    def read(self, entry: Entry, name: str) -> Operation:
        mended = []
        if entry.id and name != entry.id:
            mended.append(f"its id, {entry.id[:80]}, is taken or is no valid name")
        if entry.operation.get("servers") or entry.path_item.get("servers"):
            mended.append("it names servers of its own, and is sent to the upstream all the same")
        declared, raw_body = self._declared(entry)
        path, fixed_query = _split_path(entry.path, declared, mended)
        body, body_schema = read_body(self._document, raw_body, mended)
        arguments: dict[str, tuple[Parameter, Json]] = {}
        for raw in self._usable(declared, path, mended):
            argument = wanted = as_text(raw.get("x-argument")) or raw["name"]
            while argument in arguments or (body and argument == BODY_ARGUMENT):
                argument += f"_{raw['in']}"
            if argument != wanted:
                mended.append(f"{wanted} stands twice, so the one in the {raw['in']} is {argument}")
            arguments[argument] = self._parameter(raw), raw

        def input_schema(writer: SchemaWriter) -> Json:
            properties = {k: _argument_schema(writer, raw) for k, (_, raw) in arguments.items()}
            required = [k for k, (parameter, _) in arguments.items() if parameter.required]
            if body:
                properties[BODY_ARGUMENT] = writer.write(body_schema)
                required += [BODY_ARGUMENT] if body.required else []
            return {
                "type": "object",
                "properties": properties,
                "required": required,
                "additionalProperties": False,
            }

        write_schema = cache(partial(bounded, self._document, input_schema))
        write_schema(outline=True)  # quick, and it raises FlawError where the whole one would
        summary = as_text(entry.operation.get("summary"), 200)
        description = as_text(entry.operation.get("description"), MAX_DESCRIPTION)
        description = description or summary or f"{entry.method} {path}"
        if is_true(entry.operation.get("deprecated")):
            description = f"Deprecated. {description}"
        return Operation(
            name=name,
            method=entry.method,
            path=path,
            tags=entry.tags,
            summary=summary,
            description=description,
            parameters={k: parameter for k, (parameter, _) in arguments.items()},
            body=body,
            fixed_query=fixed_query,
            withheld=frozenset(name for place, name in self._withheld if place != "header"),
            output_schema=self._output_schema(entry) if self._rules.output_schemas else None,
            notes=tuple(mended),
            write_schema=write_schema,
        )

    def _declared(self, entry: Entry) -> tuple[list[Json], object]:
        """The parameters of the path and of the operation, and the request body."""
        by_place = {}
        for owner in (entry.path_item, entry.operation):
            if not isinstance(owner.get("parameters") or [], list):
                raise FlawError("its parameters are not a list")
            for raw in map(self._document.follow, as_list(owner.get("parameters"))):
                name, location = as_text(raw.get("name")), as_text(raw.get("in"))
                by_place[location, name] = raw | {"name": name, "in": location}
        parameters, body = list(by_place.values()), None
        if self._document.is_swagger or {"body", "formData"} & {key[0] for key in by_place}:
            consumes = entry.operation.get("consumes") or self._document.root.get("consumes")
            parameters, body = from_swagger(parameters, consumes)
        return parameters, entry.operation.get("requestBody") or body

    def _usable(self, declared: list[Json], path: str, mended: list[str]) -> Iterator[Json]:
        """Those of the path come first, and so keep their names in a clash."""
        in_path = {raw["name"]: raw for raw in declared if raw["in"].lower() == "path"}
        for name in dict.fromkeys(PLACEHOLDER.findall(path)):
            if name not in in_path:
                mended.append(f"the path's {name} is not declared, so it takes any text")
            raw = in_path.pop(name, {"name": name, "schema": {"type": "string"}})
            yield raw | {"in": "path", "required": True}
        mended += [f"{name} is left out: the path has no place for it" for name in in_path]
        for raw in declared:
            name, location = raw["name"], raw["in"].lower()
            key = key_of(location, name)
            if location == "path":
                continue
            if key in self._withheld or (location == "header" and _OUR_HEADERS.fullmatch(key[1])):
                mended.append(f"{name} is no argument: the gateway alone may set it")
            elif _can_be_sent(location, name):
                yield raw | {"in": location}
            elif is_true(raw.get("required")):
                raise FlawError("a required parameter has no usable name or location")
            else:
                mended.append("a parameter with no usable name or location is left out")

    def _parameter(self, raw: Json) -> Parameter:
        location = Location(raw["in"])
        style, explode = style_of(raw, location)
        if any("json" in media_type for media_type in as_dict(raw.get("content"))):
            style = Style.JSON
        # GitHub's mark for a value of several segments, which we take in a schema too.
        marks = [part.get("x-multi-segment") for part in (raw, as_dict(raw.get("schema")))]
        slashes = raw["name"] in self._rules.slashes or True in [*marks, raw.get("allowReserved")]
        required = is_true(raw.get("required"))
        return Parameter(raw["name"], location, style, explode, required, takes_slashes=slashes)

    def _output_schema(self, entry: Entry) -> Json | None:
        content = entry.operation["responses"]["200"]["content"]["application/json"]
        schema, _ = bounded(self._document, lambda writer: writer.write(content["schema"]))
        # Before revision 2026-07-28, structured output can only be an object.
        return schema if schema.get("type") == "object" else None


def security_schemes(document: Document) -> Json:
    schemes = as_dict(as_dict(document.root.get("components")).get("securitySchemes"))
    return schemes | as_dict(document.root.get("securityDefinitions"))


def _credentials(document: Document) -> Iterator[Key]:
    for scheme in map(document.follow_or_empty, security_schemes(document).values()):
        if scheme.get("type") == "apiKey":
            yield key_of(as_text(scheme.get("in")).lower(), as_text(scheme.get("name")))


def _can_be_sent(location: str, name: str) -> bool:
    if location in ("header", "cookie"):
        return bool(HEADER_NAME.fullmatch(name))
    return location == "query" and bool(name)


def _split_path(
    written: str, declared: list[Json], mended: list[str]
) -> tuple[str, tuple[str, ...]]:
    """Some descriptions write a query into the path. Its placeholders join `declared`."""
    path, _, query = written.partition("#")[0].partition("?")
    if re.search("[{}]", PLACEHOLDER.sub("", path)):
        raise FlawError("its path has a brace that encloses no name")
    for name in (raw["name"] for raw in declared if raw["in"] == "path"):
        if f"/:{name}/" in f"{path}/":  # as Express and Rails write it
            path = f"{path}/".replace(f"/:{name}/", f"/{{{name}}}/")[:-1]
            mended.append(f"the path's :{name} is read as {{{name}}}")
    fixed = []
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        if placeholder := PLACEHOLDER.fullmatch(value):
            raw = next((each for each in declared if each["name"] == placeholder[1]), None)
            if raw is None:
                declared.append(raw := {})
            raw |= {"name": name, "in": "query", "required": True, "x-argument": placeholder[1]}
            mended.append(f"{name} is written in the path, and is sent in the query")
        else:
            fixed.append(quote(pair, safe="=%,"))
    return "/" + path.removeprefix("/"), tuple(fixed)


def _argument_schema(writer: SchemaWriter, parameter: Json) -> Json:
    content = next(iter(as_dict(parameter.get("content")).values()), parameter)
    # With no schema, the type may stand in the parameter itself, as in Swagger 2.
    raw = as_dict(content).get("schema", {"type": parameter["type"]} if "type" in parameter else {})
    schema = without_null(writer.write(raw))
    if writer.detail.text and (text := as_text(parameter.get("description"), writer.detail.text)):
        schema["description"] = text
    return schema
