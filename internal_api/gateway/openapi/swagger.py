"""Swagger 2's parameters, as OpenAPI 3 writes them."""

from internal_api.gateway.openapi.document import Json, as_list, as_text, is_true
from internal_api.gateway.openapi.model import Style

_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_DELIMITED = {"ssv": Style.SPACES, "tsv": Style.TABS, "pipes": Style.PIPES}


def from_swagger(parameters: list[Json], consumes: object) -> tuple[list[Json], Json | None]:
    """The parameters proper, and the request body that the others make."""
    media_types = [text for entry in as_list(consumes) if (text := as_text(entry))]
    proper, fields, body = [], [], None
    for parameter in parameters:
        if parameter.get("in") == "body":
            content = {"schema": parameter.get("schema")}
            body = parameter | {
                "content": dict.fromkeys(media_types or ["application/json"], content)
            }
        elif parameter.get("in") == "formData":
            fields.append(parameter)
        else:
            proper.append({"schema": _schema(parameter), **parameter, **_style(parameter)})
    return proper, _form(fields, media_types) if fields else body


def _form(fields: list[Json], media_types: list[str]) -> Json:
    by_name = {as_text(field.get("name")): field for field in fields}
    required = [name for name, field in by_name.items() if is_true(field.get("required"))]
    has_file = any(field.get("type") == "file" for field in fields)
    is_multipart = has_file or (_MULTIPART in media_types and _FORM not in media_types)
    content = {
        "schema": {
            "type": "object",
            "properties": {name: _schema(field) for name, field in by_name.items()},
            "required": required,
        },
        "encoding": {name: _style(field) for name, field in by_name.items()},
    }
    return {"required": bool(required), "content": {_MULTIPART if is_multipart else _FORM: content}}


def _schema(parameter: Json) -> Json:
    return {key: value for key, value in parameter.items() if key != "required"}


def _style(parameter: Json) -> Json:
    written = as_text(parameter.get("collectionFormat"))
    if written in _DELIMITED:
        return {"style": _DELIMITED[written], "explode": False}
    return {"explode": written == "multi"}
