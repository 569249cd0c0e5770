"""What the routes return. Money and ratios are decimal strings, such as `991.60`."""

from typing import Literal

from typing_extensions import TypedDict

from internal_api.domain.figures import Basis
from internal_api.domain.money import Stage
from internal_api.domain.notices import Note


class Town(TypedDict):
    ibge_code: int
    name: str
    uf: str


class Citation(TypedDict):
    kind: Literal["demo", "official"]
    publisher: str
    dataset: str
    reference: str
    sha256: str
    retrieved_at: str | None


class Account(TypedDict):
    code: str
    name: str


class Stages(TypedDict):
    empenhado: str | None
    liquidado: str | None
    pago: str | None


class Spending(Account, Stages):
    pass


class BudgetReply(TypedDict):
    municipio: Town
    year: int
    functions: list[Spending]
    total: Stages
    source: Citation
    notes: list[Note]


class PopulationReply(TypedDict):
    municipio: Town
    year: int
    requested_year: int | None
    population: int
    basis: Basis
    source: Citation
    notes: list[Note]


class Row(TypedDict):
    municipio: Town
    year: int
    amount: str
    population: int | None
    population_year: int | None
    per_capita: str | None
    source_indexes: list[int]  # which of the reply's `sources` this row comes from


class Analysis(TypedDict):
    function: Account
    stage: Stage
    sources: list[Citation]
    notes: list[Note]


class RankedRow(Row):
    rank: int


class MissingTown(Town):
    reason: str


class RankingReply(Analysis):
    year: int
    measure: Literal["amount", "per_capita"]
    order: Literal["desc", "asc"]
    rows: list[RankedRow]
    focus: RankedRow | None
    count: int
    eligible: int
    median: str
    missing: list[MissingTown]
    missing_count: int


class SeriesRow(Row):
    real_amount: str | None
    real_per_capita: str | None


class SeriesReply(Analysis):
    municipio: Town
    rows: list[SeriesRow]
    base_year: int | None
    missing_years: list[int]


class ShareReply(Analysis):
    municipio: Town
    year: int
    amount: str
    total: str | None
    percent: str | None


class FoundTown(Town):
    capital: bool
    slug: str
    matched_by: str


class SearchReply(TypedDict):
    matches: list[FoundTown]
    count: int
    notes: list[Note]
