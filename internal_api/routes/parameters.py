"""The routes' parameters, which are also the tools'. A model reads every description."""

from typing import Annotated, Any

from fastapi import Path, Query, Request
from pydantic import AfterValidator, BeforeValidator, Field

from internal_api.domain.money import Stage
from internal_api.domain.notices import Refusal
from internal_api.domain.places import find_uf

MAX_NAME = 120
MAX_YEARS = 30
MAX_ROWS = 1000  # more than any state has; the whole country in one reply would cost 8 MB


def _blank_as_none(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def known_uf(text: str) -> str:
    uf = find_uf(text)
    if uf is None and text.strip():
        raise ValueError("not a Brazilian state; give its two letters, such as SC")
    return uf or ""


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter would be ignored, and another question answered than the one asked."""
    known: list[str] = []
    for field in request.scope["route"].dependant.query_params:
        known += getattr(field.field_info.annotation, "model_fields", [field.name])
    if unknown := [name for name in request.query_params if name not in known]:
        detail = f"No parameter is named {unknown[0][:40]!r}. Use: {', '.join(known)}."
        raise Refusal("invalid_request", detail)


# `?year=` is what a form, or the route's own template, sends for no value.
Blank = BeforeValidator(_blank_as_none)
AnyCase = BeforeValidator(lambda text: text.strip().lower())

Municipio = Annotated[
    str,
    Path(
        max_length=MAX_NAME,
        description="Name, Name/UF or IBGE code",
        json_schema_extra={"x-multi-segment": True},  # tells a gateway that it may hold a slash
    ),
]
Name = Annotated[str, Field(max_length=MAX_NAME)]
Year = Annotated[int, Field(ge=1900, le=2100)]
OptionalYear = Annotated[Year | None, Blank]
People = Annotated[int | None, Field(ge=0, le=10**9, description="Inclusive"), Blank]
Limit = Annotated[int, Field(ge=1, le=MAX_ROWS)]
Offset = Annotated[int, Field(ge=0, le=10**6)]
Focus = Annotated[Name, Field(description="A municipality to place")]
Capitals = Annotated[bool, Field(description="Only the 26 state capitals")]
# These are empty when left out: FastAPI inspects a union such as `str | None` on every request.
Uf = Annotated[
    str, Query(max_length=MAX_NAME, description="The state's two letters"), AfterValidator(known_uf)
]
Function = Annotated[
    str,
    Query(max_length=MAX_NAME, description="Name or code, as the question gives it; or total"),
    AfterValidator(str.strip),
]
SpendingStage = Annotated[Stage, AnyCase]
