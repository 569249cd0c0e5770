"""The query's parameters, and the combinations of them that have no meaning."""

import re
from collections.abc import Sequence
from dataclasses import fields
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, model_validator

from internal_api.domain.money import Stage
from internal_api.domain.notices import Refusal
from internal_api.domain.places import REGIONS, find_region
from internal_api.domain.query import (
    BETWEEN_STAGES,
    IN_REAIS,
    Combine,
    Grouping,
    Measure,
    Period,
    Query,
)
from internal_api.domain.subjects import Subject
from internal_api.routes.parameters import (
    MAX_YEARS,
    AnyCase,
    Capitals,
    Focus,
    Limit,
    Name,
    Offset,
    People,
    SpendingStage,
    Year,
    known_uf,
)

MAX_NAMED = 100
THRESHOLDS = ("mean", "median", "weighted_mean")


def _known_region(text: str) -> str:
    if region := find_region(text):
        return region
    raise ValueError(f"not a region of Brazil; use one of {', '.join(REGIONS)}")


def _threshold(text: str) -> str:
    if text in THRESHOLDS or re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,2})?", text):
        return text
    raise ValueError(f"give {', '.join(THRESHOLDS)}, or a number with no thousands mark")


How = Annotated[Combine, AnyCase]
Threshold = Annotated[str, AnyCase, AfterValidator(_threshold)]


class Parameters(BaseModel):
    towns: list[Name] = Field([], max_length=MAX_NAMED, description="Names or IBGE codes")
    capitals: Capitals = False
    uf: list[Annotated[Name, AfterValidator(known_uf)]] = Field([], description="States")
    region: list[Annotated[Name, AfterValidator(_known_region)]] = []
    min_population: People = None
    max_population: People = None
    except_towns: list[Name] = Field([], max_length=MAX_NAMED)
    years: list[Year] = Field([], max_length=MAX_YEARS, description="Default: the latest whole one")
    since: Year | None = Field(None, description="Every year from it to the latest whole one")
    last_years: int | None = Field(None, ge=1, le=MAX_YEARS)
    functions: list[Name] = Field(
        [], max_length=MAX_NAMED, description="Names or codes, subfunctions too. Default: total"
    )
    breakdown: Annotated[Literal["functions", "subfunctions"], AnyCase] | None = None
    measure: Annotated[Measure, AnyCase] = Field(
        "amount", description="execution_rate is stage / of_stage; gap is of_stage - stage"
    )
    stage: SpendingStage | None = Field(
        None, description="Default: liquidado, but pago for execution_rate and gap"
    )
    of_stage: SpendingStage = "empenhado"
    per_capita: bool = False
    per: Annotated[Period, AnyCase] = "year"
    real: bool = Field(False, description="Correct for inflation, by IPCA")
    base_year: Year | None = None
    over_towns: How = Field("each", description="For a ratio, sum is the weighted mean")
    over_years: How = Field("each", description="change is growth, from the first to the last")
    over_functions: How = "each"
    group_by: Annotated[Grouping, AnyCase] | None = None
    zeros: bool = Field(False, description="Count a report with no such line as zero")
    order: Annotated[Literal["desc", "asc", "none"], AnyCase] = "desc"
    order_by: Annotated[Literal["value", "percent"], AnyCase] = "value"
    above: Threshold | None = Field(None, description="A number, mean or median")
    below: Threshold | None = None
    limit: Limit = 30
    offset: Offset = 0
    focus: Focus = ""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """`?years=` is what a form sends for no value."""
        kept: dict[str, Any] = {}
        for name, value in given.items():
            if isinstance(value, list):
                kept[name] = list(dict.fromkeys(filter(None, map(str.strip, value))))
            elif isinstance(value, str) and value.strip():
                kept[name] = value.strip()
        return kept

    @property
    def measured_stage(self) -> Stage:
        return self.stage or ("pago" if self.measure in BETWEEN_STAGES else "liquidado")

    @property
    def banded(self) -> bool:
        return self.min_population is not None or self.max_population is not None

    def query(
        self,
        subjects: Sequence[Subject],
        years: Sequence[int],
        deflators: dict[int, Decimal] | None = None,
    ) -> Query:
        alike = {each.name for each in fields(Query)} - {"years", "stage"}
        chosen = {name: value for name, value in self if name in alike}
        return Query(subjects, years, self.measured_stage, deflators=deflators, **chosen)

    def check(self) -> None:
        """A parameter that was ignored would get another question answered than the one asked."""
        changes = [self.over_towns, self.over_years, self.over_functions].count("change")
        sides = self.towns
        if self.group_by:
            sides = [] if self.towns else self.uf if self.group_by == "uf" else self.region
        faults = {
            "Give towns or a group of them, not both. To place a town in a group, use focus.": (
                self.towns and (self.capitals or self.region or self.banded or len(self.uf) > 1)
            ),
            "Give only one of years, since and last_years.": (
                len(list(filter(None, (self.years, self.since, self.last_years)))) > 1
            ),
            "per_capita, per, real and base_year go with the measures amount and gap.": (
                self.measure not in IN_REAIS
                and (self.per_capita or self.per != "year" or self.real or self.base_year)
            ),
            "of_stage goes with the measures execution_rate and gap.": (
                self.measure not in BETWEEN_STAGES and self.of_stage != "empenhado"
            ),
            "stage and of_stage must differ.": (
                self.measure in BETWEEN_STAGES and self.measured_stage == self.of_stage
            ),
            "share_of_towns needs several towns: select the group, and give the town as focus.": (
                self.measure == "share_of_towns" and len(self.towns) == 1
            ),
            "Only one of over_towns, over_years and over_functions can be change.": changes > 1,
            "over_towns=change takes two towns; or, with group_by, two of uf or region.": (
                self.over_towns == "change" and len(sides) != 2
            ),
            "order_by=percent goes with a change.": self.order_by == "percent" and not changes,
            "group_by needs over_towns: sum, mean, median or change.": (
                self.group_by and self.over_towns == "each"
            ),
            "focus places one town, so it needs over_towns=each.": (
                self.focus and self.over_towns != "each"
            ),
        }
        for detail, at_fault in faults.items():
            if at_fault:
                raise Refusal("invalid_request", detail)
