"""The budget API's replies, read once into types. A learner's may omit what has a default."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from agent.budget.figures import TOTAL, Account, Amount, Figure, Note, Source, Town
from agent.grounding.quantities import Path

ReplyT = TypeVar("ReplyT", bound="Reply")
Combination = Literal["each", "sum", "mean", "median", "change"]
Located = tuple[Path, Figure]  # a figure, and its place in the reply


@dataclass(frozen=True)
class Absence(Town):
    reason: str
    years: tuple[int, ...] = ()
    functions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Coverage:
    eligible: int
    counted: int
    missing_count: int
    missing: tuple[Absence, ...]


@dataclass(frozen=True, kw_only=True)
class Reply:
    notes: tuple[Note, ...] = ()

    def cited(self) -> tuple[Source, ...]:
        return ()

    def figures(self) -> Iterator[Located]:
        yield from ()


@dataclass(frozen=True, kw_only=True)
class Stages:
    liquidado: Amount | None
    empenhado: Amount | None = None
    pago: Amount | None = None

    def by_stage(self) -> dict[str, Amount | None]:
        return {"empenhado": self.empenhado, "liquidado": self.liquidado, "pago": self.pago}


@dataclass(frozen=True, kw_only=True)
class Spending(Stages):
    code: str
    name: str


@dataclass(frozen=True, kw_only=True)
class TownReply(Reply):
    municipio: Town
    year: int
    source: Source

    def cited(self) -> tuple[Source, ...]:
        return (self.source,)


@dataclass(frozen=True, kw_only=True)
class BudgetReply(TownReply):
    functions: tuple[Spending, ...]
    total: Stages | None = None

    def figures(self) -> Iterator[Located]:
        lines: list[tuple[Path, Account, Stages]] = [
            (("functions", at), Account(line.code, line.name), line)
            for at, line in enumerate(self.functions)
        ]
        if self.total:
            lines.append((("total",), TOTAL, self.total))
        for path, account, line in lines:
            for stage, amount in line.by_stage().items():
                if amount is not None:
                    labels = self.municipio, (self.year,), account, stage
                    yield (*path, stage), Figure(*labels, amount, self.cited())


@dataclass(frozen=True, kw_only=True)
class PopulationReply(TownReply):
    population: int
    requested_year: int | None = None
    basis: str = ""


@dataclass(frozen=True, kw_only=True)
class Analysis(Reply):
    stage: str
    sources: tuple[Source, ...]

    def cited(self) -> tuple[Source, ...]:
        return self.sources

    def sources_at(self, indexes: tuple[int, ...]) -> tuple[Source, ...]:
        return tuple(source for at, source in enumerate(self.sources) if at in indexes)


@dataclass(frozen=True, kw_only=True)
class Row:
    municipio: Town
    year: int
    amount: Amount
    population: int | None
    population_year: int | None
    per_capita: Amount | None
    source_indexes: tuple[int, ...]
    rank: int | None = None
    real_amount: Amount | None = None
    real_per_capita: Amount | None = None


@dataclass(frozen=True, kw_only=True)
class RowsReply(Analysis):
    function: Account
    rows: tuple[Row, ...]
    base_year: int | None = None

    def figures(self) -> Iterator[Located]:
        return ((("rows", at), self.figure(row)) for at, row in enumerate(self.rows))

    def figure(self, row: Row) -> Figure:
        return Figure(
            row.municipio,
            (row.year,),
            self.function,
            self.stage,
            row.amount,
            self.sources_at(row.source_indexes),
            row.population,
            row.population_year,
            row.per_capita,
            row.rank,
            real_amount=row.real_amount,
            real_per_capita=row.real_per_capita,
            base_year=None if row.real_amount is None else self.base_year,
        )


@dataclass(frozen=True, kw_only=True)
class SeriesReply(RowsReply):
    municipio: Town
    missing_years: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class RankingReply(RowsReply):
    year: int
    measure: Literal["amount", "per_capita"]
    order: Literal["desc", "asc"]
    focus: Row | None
    count: int
    eligible: int
    median: Amount
    missing: tuple[Absence, ...]
    missing_count: int

    @property
    def coverage(self) -> Coverage:
        return Coverage(self.eligible, self.count, self.missing_count, self.missing)

    def figures(self) -> Iterator[Located]:
        yield from super().figures()
        if self.focus:
            yield ("focus",), self.figure(self.focus)


@dataclass(frozen=True, kw_only=True)
class ShareReply(Analysis):
    municipio: Town
    year: int
    function: Account
    amount: Amount
    total: Amount | None
    percent: Amount | None

    def figures(self) -> Iterator[Located]:
        labels = self.municipio, (self.year,), self.function, self.stage
        part = Figure(*labels, self.amount, self.sources, percent=self.percent)
        yield ("amount",), part
        yield ("total",), replace(part, account=TOTAL, amount=self.total, percent=None)


@dataclass(frozen=True)
class Match(Town):
    matched_by: str
    capital: bool


@dataclass(frozen=True, kw_only=True)
class SearchReply(Reply):
    matches: tuple[Match, ...]
    count: int


@dataclass(frozen=True, kw_only=True)
class Measured:
    municipio: Town | None
    group: str | None
    town_count: int
    years: tuple[int, ...]
    function: Account
    value: Amount
    amount: Amount | None
    base: Amount | None
    population: int | None
    population_year: int | None
    nominal: Amount | None  # `value` before the IPCA
    real_amount: Amount | None
    source_indexes: tuple[int, ...] = ()  # the ends of a change have those of its row


@dataclass(frozen=True, kw_only=True)
class Change:
    start: Measured
    end: Measured
    percent: Amount | None
    ratio: Amount | None


@dataclass(frozen=True, kw_only=True)
class QueryRow(Measured):
    rank: int | None
    change: Change | None
    parts: tuple[Measured, ...]

    @property
    def sides(self) -> list[Measured]:
        return [self.change.start, self.change.end] if self.change else [self]


@dataclass(frozen=True, kw_only=True)
class Summary:
    count: int
    mean: Amount | None
    median: Amount
    weighted_mean: Amount | None


@dataclass(frozen=True, kw_only=True)
class Scope:
    towns: tuple[Town, ...] = ()
    except_towns: tuple[Town, ...] = ()
    capitals: bool = False
    uf: tuple[str, ...] = ()
    region: tuple[str, ...] = ()
    min_population: int | None = None
    max_population: int | None = None


@dataclass(frozen=True, kw_only=True)
class QueryReply(Analysis):
    measure: Literal[
        "amount", "share_of_total", "share_of_function", "share_of_towns", "execution_rate", "gap"
    ]
    unit: Literal["BRL", "percent"]
    of_stage: str | None
    per_capita: bool
    per: Literal["year", "month", "day"]
    base_year: int | None
    over_towns: Combination
    over_years: Combination
    over_functions: Combination
    weighted: bool | None
    scope: Scope
    years: tuple[int, ...]
    order: Literal["desc", "asc", "none"]
    order_by: Literal["value", "percent"]
    above: Amount | None
    below: Amount | None
    rows: tuple[QueryRow, ...]
    count: int
    focus: tuple[QueryRow, ...]
    summary: Summary | None
    coverage: Coverage
    years_held: tuple[int, ...]

    def located_rows(self) -> Iterator[tuple[Path, QueryRow]]:
        yield from ((("rows", at), row) for at, row in enumerate(self.rows))
        yield from ((("focus", at), row) for at, row in enumerate(self.focus))

    def figures(self) -> Iterator[Located]:
        for path, row in self.located_rows():
            yield from ((path, figure) for figure in self.figures_of(row))

    def figures_of(self, row: QueryRow) -> list[Figure]:
        """The figures that went into a row, as far as the reply gives them."""
        return [self.figure(one, row) for one in row.parts or row.sides]

    def figure(self, one: Measured, row: QueryRow) -> Figure:
        figure = Figure(
            one.municipio,
            one.years,
            one.function,
            self.stage,
            one.amount,
            self.sources_at(one.source_indexes or row.source_indexes),
            one.population,
            one.population_year,
            rank=row.rank,
            real_amount=one.real_amount,
            base_year=self.base_year,
            group=one.group,
        )
        if self.unit == "percent":
            return replace(figure, percent=one.value)
        if self.measure != "amount" or self.per != "year" or not self.per_capita:
            return figure
        if self.base_year:
            return replace(figure, per_capita=one.nominal, real_per_capita=one.value)
        return replace(figure, per_capita=one.value)


@dataclass(frozen=True, kw_only=True)
class Refusal(Reply):
    """A problem of ours. The gateway gives the same shape for any API, with other codes."""

    status: int
    code: Literal[
        "ambiguous_municipality",
        "unknown_municipality",
        "unknown_function",
        "not_filed",
        "no_function",
        "no_population",
        "no_price_index",
        "no_municipalities",
        "source_unavailable",
    ]
    candidates: tuple[Town, ...] = ()

    @classmethod
    def read(cls, output: Any) -> "Refusal | None":
        return _read(cls, output)


# Each kind of reply has a field that the kinds after it lack.
_KINDS: dict[str, type[Reply]] = {
    "over_towns": QueryReply,
    "eligible": RankingReply,
    "missing_years": SeriesReply,
    "percent": ShareReply,
    "functions": BudgetReply,
    "population": PopulationReply,
    "matches": SearchReply,
}


def parse(kind: type[ReplyT], output: Any) -> ReplyT:
    """Raises `ValidationError`, which names the fields that are missing or wrong."""
    reply: ReplyT = _adapter(cast(type, kind)).validate_python(output)
    return reply


def read_reply(output: Any) -> Reply | None:
    """None for what is not a reply of the budget API."""
    fields = output if isinstance(output, dict) else {}
    kind = next((kind for name, kind in _KINDS.items() if name in fields), None)
    return _read(kind, output) if kind else None


def _read(kind: type[ReplyT], output: Any) -> ReplyT | None:
    try:
        return parse(kind, output)
    except ValidationError:
        return None


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
