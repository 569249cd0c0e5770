"""Writes a value in one of OpenAPI's styles, percent-encoded. Most are URI templates."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import quote

from uri_template import URITemplate

from internal_api.gateway.openapi.document import Json, is_true
from internal_api.gateway.openapi.model import ArgumentError, Location, Parameter, Style

_DELIMITERS = {Style.SPACES: "%20", Style.PIPES: "%7C", Style.TABS: "%09"}
_OPERATORS = {Style.SIMPLE: "", Style.LABEL: ".", Style.MATRIX: ";", Style.FORM: "?"}
_STYLES = {  # the first is the default
    Location.PATH: (Style.SIMPLE, Style.LABEL, Style.MATRIX, *_DELIMITERS),
    Location.QUERY: (Style.FORM, Style.DEEP, *_DELIMITERS),
    Location.HEADER: (Style.SIMPLE, *_DELIMITERS),
    Location.COOKIE: (Style.FORM,),
}
# A template's variable cannot be named `page[size]`. No encoded value holds this stand-in.
_VARIABLE = "v%ff"


def style_of(raw: Json, location: Location) -> tuple[Style, bool]:
    """The style that a parameter or a form's field declares, and whether it is exploded."""
    allowed = _STYLES[location]
    style = Style(raw["style"]) if raw.get("style") in allowed else allowed[0]
    return style, is_true(raw.get("explode", style is Style.FORM))


def expand(parameter: Parameter, value: Any) -> str:
    """What stands in a path or a header."""
    style = parameter.style
    if style is Style.JSON:
        return quote(as_json(value), safe="")
    if style is Style.SIMPLE and not isinstance(value, list | dict):
        return quote(text_of(value), safe="")
    flat = _flat(parameter, value)
    if style in _DELIMITERS:
        items = [t for pair in flat.items() for t in pair] if isinstance(flat, dict) else flat
        items = [items] if isinstance(items, str) else items
        return _DELIMITERS[style].join(quote(item, safe="") for item in items)
    return _by_template(parameter, style, flat)


def pairs(parameter: Parameter, value: Any) -> list[str]:
    """Each `name=value` of a query, a form or a cookie."""
    style, name = parameter.style, quote(parameter.name, safe="")
    if style is not Style.JSON and not isinstance(value, list | dict):
        return [f"{name}={quote(text_of(value), safe='')}"]
    if style is Style.DEEP:
        return list(_bracketed(name, value))
    if style is Style.JSON or (style in _DELIMITERS and not parameter.explode):
        return [f"{name}={written}"] if (written := expand(parameter, value)) else []
    query = _by_template(parameter, Style.FORM, _flat(parameter, value))
    return query.removeprefix("?").split("&") if query else []


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    # Some clients have one kind of number, and an API may refuse 2024.0 as a year.
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return str(int(value)) if is_whole or type(value) is int else as_json(value)


def as_json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise ArgumentError("A number must be finite.") from None


def _by_template(parameter: Parameter, style: Style, value: Any) -> str:
    if isinstance(value, dict):  # the library would leave a key's & and = as they are
        value = {quote(key, safe=""): item for key, item in value.items()}
    written = _template(style, parameter.explode).expand(**{_VARIABLE: value}) or ""
    return written.replace(_VARIABLE, quote(parameter.name, safe=""))


@cache
def _template(style: Style, explode: bool) -> URITemplate:
    return URITemplate(f"{{{_OPERATORS[style]}{_VARIABLE}{'*' if explode else ''}}}")


def _flat(parameter: Parameter, value: Any) -> Any:
    """The value with each scalar as text, and its nulls left out."""

    def text(item: Any) -> str:
        if isinstance(item, list | dict):
            raise ArgumentError(f"{parameter.name} cannot hold a list or an object inside it.")
        return text_of(item)

    if isinstance(value, dict):
        if "" in value:
            raise ArgumentError(f"{parameter.name} cannot hold an empty key.")
        return {key: text(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [text(item) for item in value if item is not None]
    return text(value)


def _bracketed(name: str, value: Any) -> Iterator[str]:
    """OpenAPI defines one level. Deeper ones are written as Stripe, Rails and PHP read them."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}%5B{quote(str(key), safe='')}%5D", inner)
    elif value is not None:
        yield f"{name}={quote(text_of(value), safe='')}"
