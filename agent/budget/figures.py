"""A figure of spending, with what it is for. Its values come from tools, never from a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field

from agent.grounding.numbers import MAX_DIGITS
from agent.grounding.quantities import rounded

Amount = Annotated[Decimal, Field(max_digits=MAX_DIGITS)]


@dataclass(frozen=True)
class Town:
    ibge_code: int
    name: str
    uf: str

    def __str__(self) -> str:
        return f"{self.name}/{self.uf}" if self.uf else self.name


@dataclass(frozen=True)
class Account:
    """The total, a function, a subfunction, or a group of those in `accounts`."""

    code: str
    name: str = field(compare=False)
    accounts: tuple["Account", ...] = field(default=(), compare=False)

    @property
    def function_code(self) -> str:
        return self.code.partition(".")[0]

    def contains(self, other: "Account") -> bool:
        parts = (part for part in self.accounts if part != self)
        is_within = self.code in (TOTAL.code, other.code, other.function_code)
        return is_within or any(part.contains(other) for part in parts)


TOTAL = Account("total", "Total")
INTRA_BUDGET = Account("intra", "Despesas intraorçamentárias")
WITH_INTRA_BUDGET = "total_com_intra"  # the code of the two together


@dataclass(frozen=True)
class Source:
    kind: str
    publisher: str = ""
    dataset: str = ""
    reference: str = ""
    sha256: str = ""
    retrieved_at: str | None = None


@dataclass(frozen=True)
class Note:
    code: str
    text: str = ""
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Figure:
    town: Town | None  # None where towns are combined
    years: tuple[int, ...]
    account: Account
    stage: str
    amount: Amount | None
    sources: tuple[Source, ...] = ()
    population: int | None = None
    population_year: int | None = None
    per_capita: Amount | None = None
    rank: int | None = None
    percent: Amount | None = None
    real_amount: Amount | None = None
    real_per_capita: Amount | None = None
    base_year: int | None = None
    group: str | None = None  # the state or region whose towns are combined
    results: tuple[tuple[str, Decimal], ...] = ()  # each operation that it went into, and its value

    @property
    def year(self) -> int | None:
        return self.years[0] if len(self.years) == 1 else None

    @property
    def key(self) -> tuple[object, ...]:
        return self.town, self.group, self.years, self.account, self.stage

    def as_json(self) -> dict[str, Any]:
        optional = {
            "rank": self.rank,
            "percent": _two_places(self.percent),
            "real_amount": _two_places(self.real_amount),
            "real_per_capita": _two_places(self.real_per_capita),
            "base_year": self.base_year,
            "group": self.group,
            "years": None if self.year else list(self.years),
        }
        return {
            "ibge_code": self.town.ibge_code if self.town else None,
            "municipio": self.town.name if self.town else None,
            "uf": self.town.uf if self.town else None,
            "year": self.year,
            "function": self.account.code,
            "stage": self.stage,
            "amount": _two_places(self.amount),
            "population": self.population,
            "population_year": self.population_year,
            "per_capita": _two_places(self.per_capita),
            "source": self.sources[0].kind if self.sources else None,
        } | {name: value for name, value in optional.items() if value is not None}


def merged_by_key(figures: Sequence[Figure]) -> list[Figure]:
    """One for each key, with all that is known of it."""
    merged: dict[object, Figure] = {}
    for figure in figures:
        known = merged.setdefault(figure.key, figure)
        added = {
            name: value for name, value in vars(figure).items() if getattr(known, name) is None
        }
        sources = (*known.sources, *(one for one in figure.sources if one not in known.sources))
        results = tuple(dict([*figure.results, *known.results]).items())
        merged[figure.key] = replace(known, **added, sources=sources, results=results)
    return list(merged.values())


def _two_places(value: Decimal | None) -> str | None:
    return None if value is None else f"{rounded(value):f}"
