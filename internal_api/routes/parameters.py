"""The routes' parameters, which are also the tools'. A model reads every description."""

from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import AfterValidator, BeforeValidator

from internal_api.domain.money import Stage
from internal_api.domain.places import find_uf

MAX_NAME = 120
FIRST_YEAR, LAST_YEAR = 1900, 2100


def _blank_as_none(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def _known_uf(text: str | None) -> str | None:
    if text is None:
        return None
    if uf := find_uf(text):
        return uf
    raise ValueError("not a Brazilian state; give its two letters, such as SC")


# `?uf=` is what a form, or the route's own template, sends for no value.
Blank = BeforeValidator(_blank_as_none)
AnyCase = BeforeValidator(lambda text: text.strip().lower())

Municipio = Annotated[str, Path(max_length=MAX_NAME, description="Name, Name/UF or IBGE code")]
Year = Annotated[int, Path(ge=FIRST_YEAR, le=LAST_YEAR)]
QueryYear = Annotated[int, Query(ge=FIRST_YEAR, le=LAST_YEAR)]
OptionalYear = Annotated[int | None, Query(ge=FIRST_YEAR, le=LAST_YEAR), Blank]
People = Annotated[int | None, Query(ge=0, le=10**9, description="Inclusive"), Blank]
Uf = Annotated[
    str | None,
    Query(max_length=MAX_NAME, description="State, as SC"),
    Blank,
    AfterValidator(_known_uf),
]
Function = Annotated[
    str | None,
    Query(max_length=MAX_NAME, description="Code or name: 10, saúde, 10.301 or total"),
    Blank,
]
SpendingStage = Annotated[Stage, Query(), AnyCase]
