"""What an answer about spending rests on: the source of `--json`, the CSV and the chart."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from agent.budget.figures import Figure
from agent.domain import Status
from agent.grounding.evidence import Computed

_KEY = "govlab"


class Findings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    status: Status
    figures: list[Figure] = []
    computed: list[Computed] = []
    notes: list[str] = []  # coverage too, as sentences in the answer's language

    def as_metadata(self) -> dict[str, Any]:
        """The planner knows its findings, and attaches them to its reply."""
        return {_KEY: self.model_dump(mode="json", exclude_defaults=True)}

    @classmethod
    def declared_in(cls, metadata: Mapping[str, Any]) -> "Findings | None":
        return cls.model_validate(metadata[_KEY]) if _KEY in metadata else None
