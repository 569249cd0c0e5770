"""A request body: which media type to send, and how to write an argument in it."""

import base64
import secrets
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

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
    ArgumentError,
    Body,
    BodyKind,
    Location,
    Parameter,
)
from internal_api.gateway.openapi.schemas import is_file
from internal_api.gateway.openapi.styles import as_json, pairs, style_of, text_of

_BYTES = "application/octet-stream"


def read_body(document: Document, written: object, mended: list[str]) -> tuple[Body | None, Json]:
    """The body, and its argument's schema as the description would write it."""
    if not written:
        return None, {}
    try:
        raw = document.follow(written)
    except FlawError as flaw:
        mended.append(f"{flaw}, so the body is any JSON")
        raw = {}
    offered = as_dict(raw.get("content")) or {"application/json": {}}
    choices = [_choice(document, name, as_dict(content)) for name, content in offered.items()]
    kind, media_type, content = min(choices, key=lambda choice: choice[0].value)
    schema = as_dict(content.get("schema"))
    takes_nothing = schema.get("properties") == {} and schema.get("additionalProperties") is False
    if takes_nothing and kind is BodyKind.FORM:  # Stripe declares one for every GET
        return None, {}
    if kind is BodyKind.BINARY:
        schema = {"type": "file", "description": f"The bytes of {media_type}, in base64."}
    elif kind is BodyKind.TEXT and document.follow_or_empty(schema).get("type") != "string":
        schema = {"type": "string", "description": f"The text, as {media_type}."}
    encodings = {name: as_dict(e) for name, e in as_dict(content.get("encoding")).items()}
    fields = {
        name: Parameter(name, Location.QUERY, *style_of(encoding, Location.QUERY))
        for name, encoding in encodings.items()
        if encoding.keys() & {"style", "explode"}
    }
    files = {
        name: _concrete(as_text(encodings.get(name, {}).get("contentType")), _BYTES)
        for name in (_file_fields(document, schema, set()) if kind is BodyKind.MULTIPART else ())
    }
    if description := as_text(raw.get("description")):
        schema = {"description": description} | schema
    return Body(kind, media_type, is_true(raw.get("required")), fields, files), schema


def write_body(body: Body, value: Any) -> tuple[str, bytes]:
    """The Content-Type and the bytes. A form has no null, so there it leaves its field out."""
    if body.kind is BodyKind.JSON:
        return body.media_type, as_json(value).encode()
    if body.kind is BodyKind.BINARY:
        return body.media_type, _decoded("body", value)
    if body.kind is BodyKind.TEXT:
        if not isinstance(value, str):
            raise ArgumentError(f"body takes text, as {body.media_type}.")
        return f"{body.media_type}; charset=utf-8", value.encode()
    if not isinstance(value, dict):
        raise ArgumentError("body takes an object, with a key for each field of the form.")
    given = {name: inner for name, inner in value.items() if inner is not None}
    if body.kind is BodyKind.FORM:
        written = [pair for name in given for pair in _form_pairs(body, name, given[name])]
        return body.media_type, "&".join(written).encode()
    boundary = secrets.token_hex(16)
    parts = [part for name in given for part in _parts(body, name, given[name])]
    content = b"".join(b"--%s\r\n%s\r\n" % (boundary.encode(), part) for part in parts)
    return f"{body.media_type}; boundary={boundary}", content + f"--{boundary}--\r\n".encode()


def _choice(document: Document, written: str, content: Json) -> tuple[BodyKind, str, Json]:
    media_type = as_text(written).partition(";")[0].strip().lower()
    schema = document.follow_or_empty(content.get("schema"))
    if media_type == "application/x-www-form-urlencoded":
        return BodyKind.FORM, media_type, content
    if media_type == "multipart/form-data":
        return BodyKind.MULTIPART, media_type, content
    if media_type.endswith(("/json", "+json")) or (media_type == "*/*" and not is_file(schema)):
        return BodyKind.JSON, _concrete(media_type, "application/json"), content
    if media_type.startswith("text/") or media_type.endswith(("xml", "yaml", "ndjson", "graphql")):
        return BodyKind.TEXT, _concrete(media_type, "text/plain"), content
    return BodyKind.BINARY, _concrete(media_type, _BYTES), content


def _concrete(media_type: str, default: str) -> str:
    first = media_type.partition(",")[0]
    is_sendable = first.isascii() and first.isprintable() and "/" in first and "*" not in first
    return first if is_sendable else default


def _file_fields(document: Document, schema: object, seen: set[int]) -> Iterator[str]:
    for part in _alternatives(document, schema, seen):
        for name, field in as_dict(part.get("properties")).items():
            shapes = list(_alternatives(document, field, set()))
            items = [document.follow_or_empty(shape.get("items")) for shape in shapes]
            if any(map(is_file, [*shapes, *items])):
                yield name


def _alternatives(document: Document, schema: object, seen: set[int]) -> Iterator[Json]:
    """The schema, and those that it combines."""
    if id(schema) not in seen and len(seen) < 100:
        seen.add(id(schema))
        yield (followed := document.follow_or_empty(schema))
        for keyword in ("allOf", "anyOf", "oneOf"):
            for part in as_list(followed.get(keyword)):
                yield from _alternatives(document, part, seen)


def _form_pairs(body: Body, name: str, value: Any) -> list[str]:
    if name in body.fields:
        return pairs(body.fields[name], value)
    return [f"{quote(name, safe='')}={quote(text, safe='')}" for text, _ in _texts(value)]


def _texts(value: Any) -> Iterator[tuple[str, bool]]:
    """A field with no style is repeated for each item. The flag says that the text is JSON."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict | list):
            yield as_json(item), True
        elif item is not None:
            yield text_of(item), False


def _parts(body: Body, name: str, value: Any) -> Iterator[bytes]:
    quoted = name.translate({ord('"'): "%22", ord("\\"): "%5C", 10: "%0A", 13: "%0D"})
    head = f'Content-Disposition: form-data; name="{quoted}"'
    for text, is_json in _texts(value):
        if name in body.files:
            file_head = f'{head}; filename="{quoted}"\r\nContent-Type: {body.files[name]}'
            yield f"{file_head}\r\n\r\n".encode() + _decoded(name, text)
        else:
            media_type = "\r\nContent-Type: application/json" if is_json else ""
            yield f"{head}{media_type}\r\n\r\n{text}".encode()


def _decoded(name: str, value: Any) -> bytes:
    try:
        return base64.b64decode("".join(value.split()), validate=True)
    except (ValueError, AttributeError):
        raise ArgumentError(f"{name} takes a file's bytes, in base64.") from None
