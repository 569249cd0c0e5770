"""What an answer about spending rests on: the source of `--json`, the CSV and the chart."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, ConfigDict

from agent.budget.figures import Figure
from agent.domain import Status
from agent.grounding.evidence import Computed

_KEY = "govlab"


@dataclass(frozen=True)
class Point:
    label: str
    value: Decimal
    series: str = ""
    is_focus: bool = False


@dataclass(frozen=True)
class Drawing:
    """What a chart shows."""

    title: str
    details: str
    unit: str  # R$, % or p.p.
    per: str  # as in " por habitante"
    is_series: bool  # the labels are years
    points: tuple[Point, ...]


class Findings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    status: Status
    figures: list[Figure] = []
    computed: list[Computed] = []
    notes: list[str] = []  # as sentences in the answer's language
    coverage: list[str] = []  # who is left out, likewise
    english: bool = False
    drawing: Drawing | None = None  # where the figures alone would not tell what to draw

    def as_metadata(self) -> dict[str, Any]:
        """The planner knows its findings, and attaches them to its reply."""
        return {_KEY: self.model_dump(mode="json", exclude_defaults=True)}

    @staticmethod
    def is_in(metadata: Mapping[str, Any]) -> bool:
        return _KEY in metadata

    @classmethod
    def declared_in(cls, metadata: Mapping[str, Any]) -> "Findings | None":
        return cls.model_validate(metadata[_KEY]) if _KEY in metadata else None
