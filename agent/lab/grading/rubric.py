"""`rubric.yaml`: what each row is worth, and which are required."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from agent.review.phrases import Language
from agent.settings import PACKAGED
from govlab_common.yamlfiles import FormatVersion, load_yaml

RowId = Literal["api", "mcp", "tools", "config", "boot", "skill", "trace", "bonus", "hygiene"]
ROW_IDS: tuple[RowId, ...] = get_args(RowId)


def _yes_or_no(value: object) -> object:
    return {"sim": True, "não": False, "nao": False}.get(str(value).lower(), value)


def _without_region(value: object) -> object:
    return str(value).lower().replace("_", "-").partition("-")[0]


def _unambiguous(points: object) -> object:
    if len(str(points).replace(",", ".").partition(".")[2]) > 2:
        raise ValueError("write at most two decimals, and no thousands separator")
    return str(points).replace(",", ".")


Points = Annotated[Decimal, Field(ge=0, le=1000), BeforeValidator(_unambiguous)]


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid")

    weight: Points
    required: Annotated[bool, BeforeValidator(_yes_or_no)] = True


class Rubric(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: FormatVersion = 1
    language: Annotated[Language, BeforeValidator(_without_region)] = "en"
    question_mentions: list[str] = []
    rows: dict[str, Rule]

    @field_validator("rows")
    @classmethod
    def _names_every_row(cls, rows: dict[str, Rule]) -> dict[str, Rule]:
        if unknown := [name for name in rows if name not in ROW_IDS]:
            raise ValueError(f"there is no row {unknown[0]!r}; the rows are {', '.join(ROW_IDS)}")
        if missing := [name for name in ROW_IDS if name not in rows]:
            raise ValueError(
                f"the row {missing[0]!r} is missing; to drop it, write weight 0, required false"
            )
        return rows


def shipped_rubric() -> Path:
    return (PACKAGED / "config" / "rubric.yaml").resolve()


def load_rubric(path: Path) -> Rubric:
    return load_yaml(path, Rubric)
