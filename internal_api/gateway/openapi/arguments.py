"""Writes a tool's arguments as a request, each in its own place."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from internal_api.gateway.openapi.bodies import write_body
from internal_api.gateway.openapi.document import Json, as_dict
from internal_api.gateway.openapi.model import (
    BODY_ARGUMENT,
    PLACEHOLDER,
    ArgumentError,
    BodyKind,
    Location,
    Operation,
    Parameter,
    Request,
    Style,
)
from internal_api.gateway.openapi.styles import expand, pairs

MAX_ARGUMENT_LENGTH = 4096

_HEADER_TEXT = re.compile(r"[\t -~\xa0-\xff]*")
_DOT_SEGMENT = re.compile(r"[/\\]\.\.?([/\\;]|$)")
_SCALARS = ("string", "integer", "number", "boolean")
_FORMS = (BodyKind.FORM, BodyKind.MULTIPART)
_COOKIE_SYMBOLS = "!#$%&'()*+,/:<=>?@[]^`{|}"  # few servers decode a cookie, so these stay


def build_request(operation: Operation, arguments: Mapping[str, Any]) -> Request:
    """A null parameter counts as left out."""
    _check_names(operation, arguments)
    try:
        return _write(operation, arguments)
    except UnicodeError:
        raise ArgumentError("An argument holds half a character.") from None


def refuse_unknown(arguments: Mapping[str, Any], known: Collection[str]) -> None:
    """HTTP would ignore a misspelt filter, and answer another question than the one asked."""
    for name in arguments:
        if name not in known:
            advice = f"Use: {', '.join(known)}." if known else "This operation takes none."
            raise ArgumentError(f"No argument is named {name[:40]!r}. {advice}")


def _check_names(operation: Operation, arguments: Mapping[str, Any]) -> None:
    refuse_unknown(arguments, operation.input_schema["properties"])
    missing = [
        name
        for name, parameter in operation.parameters.items()
        if parameter.required and _is_absent(parameter, arguments.get(name))
    ]
    if operation.body and operation.body.required and BODY_ARGUMENT not in arguments:
        missing.append(BODY_ARGUMENT)
    if missing:
        raise ArgumentError(f"Give a value for {' and '.join(sorted(missing))}.")


def _is_absent(parameter: Parameter, value: Any) -> bool:
    return value is None or (parameter.location is Location.PATH and value in ("", [], {}))


def _write(operation: Operation, arguments: Mapping[str, Any]) -> Request:
    in_path: dict[str, str] = {}
    query, cookies, headers = list(operation.fixed_query), [], []
    for name, value in arguments.items():
        parameter = operation.parameters.get(name)
        if parameter is None or value is None:
            continue
        _check_value(operation, name, parameter, value)
        match parameter.location:
            case Location.PATH:
                in_path[parameter.name] = expand(parameter, value)
            case Location.QUERY:
                query += pairs(parameter, value)
            case Location.COOKIE:
                cookies += [quote(unquote(p), _COOKIE_SYMBOLS) for p in pairs(parameter, value)]
            case Location.HEADER:
                headers.append(_header(name, parameter, value))
    if cookies:
        headers.append((b"cookie", "; ".join(cookies).encode()))
    content = b""
    body, value = operation.body, arguments.get(BODY_ARGUMENT)
    if body and (body.required or value is not None):
        if body.kind in _FORMS:  # many servers read a form's fields as they read the query
            _refuse_keys(BODY_ARGUMENT, as_dict(value), operation.withheld)
        media_type, content = write_body(body, value)
        headers.append((b"content-type", media_type.encode()))
    path_values = {name: unquote(written) for name, written in in_path.items()}
    path = "".join(text + in_path.get(name, "") for text, name in _pieces(operation.path))
    # A proxy and the server behind it may each decode once.
    if not all(path_values.values()) or _DOT_SEGMENT.search(unquote(unquote(path))):
        raise ArgumentError("A value in the path cannot be empty, or hold . or .. as a segment.")
    return Request(operation.method, path, "&".join(query), headers, content, path_values)


def _check_value(operation: Operation, name: str, parameter: Parameter, value: Any) -> None:
    if len(str(value)) > MAX_ARGUMENT_LENGTH:
        raise ArgumentError(f"{name} is over the limit of {MAX_ARGUMENT_LENGTH:,} characters.")
    if not isinstance(value, list | dict):
        return
    if operation.input_schema["properties"][name].get("type") in _SCALARS:
        raise ArgumentError(f"{name} takes one value. Make one call for each.")
    # Each key of an exploded object becomes a parameter of its own.
    if parameter.explode and parameter.style is not Style.DEEP:
        in_query = (p for p in operation.parameters.values() if p.location is Location.QUERY)
        others = {p.name.lower() for p in in_query if p is not parameter}
        _refuse_keys(name, as_dict(value), operation.withheld | others)


def _refuse_keys(name: str, value: Json, taken: Collection[str]) -> None:
    for key in value:
        if re.split(r"[=\[]", key)[0].strip().lower() in taken:
            raise ArgumentError(f"{name} cannot hold the key {key[:40]!r}.")


def _header(name: str, parameter: Parameter, value: Any) -> tuple[bytes, bytes]:
    text = unquote(expand(parameter, value))
    if not _HEADER_TEXT.fullmatch(text):
        raise ArgumentError(f"{name} is a header, which takes one line of Latin-1 text.")
    return parameter.name.lower().encode(), text.strip(" \t").encode("latin-1")


@lru_cache(4096)
def _pieces(path: str) -> list[tuple[str, str]]:
    """Each stretch of the path's own text, encoded, with the placeholder that follows it."""
    parts = [*PLACEHOLDER.split(path), ""]
    texts = [quote(text, safe="/%:@!$&'()*+,;=") for text in parts[::2]]
    return list(zip(texts, parts[1::2], strict=True))
