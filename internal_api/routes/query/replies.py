"""What /analysis/query returns. Figures are decimal strings with two places."""

from typing import Literal

from typing_extensions import TypedDict

from internal_api.domain.money import Stage
from internal_api.domain.notices import Note
from internal_api.domain.query import Combine, Measure, Period
from internal_api.routes.replies import Account, Citation, MissingTown, Town


class Subject(Account):
    """One account, or several: a named group, or `combined` for those that were asked together."""

    accounts: list[Account]


class Figure(TypedDict):
    municipio: Town | None  # None where towns are combined
    group: str | None  # the state or region, with group_by
    town_count: int
    years: list[int]
    function: Subject
    value: str  # the measure, in the reply's `unit`
    # What `value` was computed from, as filed. None for a mean, a median or a change.
    amount: str | None  # reais at `stage`
    base: str | None  # reais that `amount` is a share of, or is taken from in a gap
    population: int | None
    population_year: int | None
    nominal: str | None  # in real terms only: `value` before the IPCA
    real_amount: str | None  # and `amount` after it


class Change(TypedDict):
    start: Figure
    end: Figure
    percent: str | None  # None from a start of zero or less
    ratio: str | None  # end / start


class Part(Figure):
    source_indexes: list[int]


class QueryRow(Part):
    """For a change, `value` is the end less the start."""

    rank: int | None  # among all rows, before `above` and `below`
    change: Change | None
    parts: list[Part]  # each town, year and account that went in, unless they are many


class Summary(TypedDict):
    """Of every row, before `above`, `below` and `limit`, in what `order_by` names."""

    count: int
    mean: str  # each row counts the same
    median: str
    weighted_mean: str | None  # all amounts over all inhabitants or bases, for a ratio


class Absence(MissingTown):
    years: list[int]
    functions: list[str]


class Coverage(TypedDict):
    eligible: int
    counted: int  # towns that are in some row
    missing_count: int  # towns that are left out of some row
    missing: list[Absence]


class Scope(TypedDict):
    towns: list[Town]  # only those that were named
    except_towns: list[Town]
    capitals: bool
    uf: list[str]
    region: list[str]
    min_population: int | None
    max_population: int | None


class QueryReply(TypedDict):
    measure: Measure
    unit: Literal["BRL", "percent"]  # a change in a percentage is in points
    stage: Stage
    of_stage: Stage | None  # for execution_rate and gap
    per_capita: bool
    per: Period
    base_year: int | None  # values are in this year's money; None if nominal
    over_towns: Combine
    over_years: Combine
    over_functions: Combine
    weighted: bool | None  # for a ratio over several towns: True by sum, False by mean or median
    scope: Scope
    years: list[int]
    order: Literal["desc", "asc", "none"]
    order_by: Literal["value", "percent"]
    above: str | None
    below: str | None
    rows: list[QueryRow]
    count: int  # rows that pass `above` and `below`, before `limit`
    focus: list[QueryRow]
    summary: Summary | None  # None for a single row
    coverage: Coverage
    years_held: list[int]
    sources: list[Citation]
    notes: list[Note]
