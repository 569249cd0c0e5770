"""The teacher's decisions. govlab only reads this file, so they outlive a regrade."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from agent.lab.grading.finding import FlagCode
from agent.lab.grading.roll import HandIn
from agent.lab.grading.rubric import ROW_IDS, Points, Rubric
from agent.review.keys import words_of
from govlab_common.errors import ConfigError
from govlab_common.yamlfiles import FormatVersion, load_yaml

_STEPS = {str(number): row for number, row in enumerate(ROW_IDS[:7], 1)}


def _in_english(value: object) -> object:
    return {"passou": "pass", "falhou": "fail"}.get(words_of(value), words_of(value))


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid")

    status: Annotated[Literal["pass", "fail"], BeforeValidator(_in_english)]
    points: Points | None = None  # in place of all or none of the row's weight
    comment: str = ""

    @model_validator(mode="before")
    @classmethod
    def _may_be_the_status_alone(cls, written: Any) -> Any:
        return {"status": written} if isinstance(written, str) else written

    def earns(self, weight: Decimal) -> Decimal:
        if self.points is not None:
            return self.points
        return weight if self.status == "pass" else Decimal(0)


class Decisions(BaseModel):
    """About one learner."""

    model_config = ConfigDict(extra="forbid")

    comment: str = ""
    rows: dict[str, Decision] = {}
    dismiss: list[FlagCode] = Field(default=[])

    @field_validator("rows")
    @classmethod
    def _by_name_or_step(cls, rows: dict[str, Decision]) -> dict[str, Decision]:
        named = {_STEPS.get(row, row.lower()): decision for row, decision in rows.items()}
        if unknown := [row for row in named if row not in ROW_IDS]:
            raise ValueError(f"there is no row {unknown[0]!r}; the rows are {', '.join(ROW_IDS)}")
        return named


class Overrides(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: FormatVersion = 1
    submissions: dict[str, Decisions] = {}

    def for_each(self, hand_ins: Sequence[HandIn]) -> tuple[dict[str, Decisions], list[str]]:
        """By each submission's name; and the names in the file that fit nobody."""
        decided, unknown = {}, []
        for name, decisions in self.submissions.items():
            fitting = [one for one in hand_ins if one.name == name] or [
                one
                for one in hand_ins
                if words_of(name) in map(words_of, (one.name, one.learner, one.label))
            ]
            if len(fitting) > 1 or (fitting and fitting[0].name in decided):
                remedy = f"Write each learner once, by the whole name, such as {fitting[0].name!r}."
                raise ConfigError(
                    f"In the overrides, {name!r} is not one submission's alone.", remedy
                )
            if fitting:
                decided[fitting[0].name] = decisions
            else:
                unknown.append(name)
        return decided, unknown


def load_overrides(path: Path, rubric: Rubric) -> Overrides:
    overrides = load_yaml(path, Overrides)
    for name, decisions in overrides.submissions.items():
        for row, decision in decisions.rows.items():
            if decision.earns(weight := rubric.rows[row].weight) > weight:
                cause = f"{path} gives {name!r} {decision.points} points in {row}."
                raise ConfigError(cause, f"That row is worth {weight}: give no more.")
    return overrides
