"""What a source holds: reports, populations and prices, each with its provenance."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from typing import Literal, NamedTuple

from internal_api.domain.money import Amounts
from internal_api.domain.notices import Note

Basis = Literal["estimate", "census", "preview"]  # the last is IBGE's preview of the Census
CENSUS_YEAR = 2022  # the latest


class Provenance(NamedTuple):
    kind: Literal["demo", "official"]
    publisher: str
    dataset: str
    reference: str  # a file's name, or a URL
    sha256: str
    retrieved_at: str | None  # ISO 8601; invented figures have none
    stale: bool = False  # due for revalidation, and the publisher did not answer


@dataclass(frozen=True)
class Filing:
    """One municipality's report for one year."""

    # By account: "total" (always there), "10", "10.301", and "10.999" for the rest, and "intra".
    amounts: Mapping[str, Amounts]
    provenance: Provenance
    notes: Sequence[Note] = ()  # what the source noticed, such as functions that do not add up


@dataclass(frozen=True)
class Column:
    """One account and stage in one year, across municipalities. Keys are IBGE codes."""

    centavos: Mapping[int, int]  # only the reports that have a figure for the account and stage
    filed: Mapping[int, Provenance]  # every report of the year
    unfetched: Collection[int] = frozenset()  # the publisher has yet to be asked for these
    # By report that does not add up at this stage: its total less its functions, if it has one.
    gaps: Mapping[int, int | None] = field(default_factory=dict)


History = Mapping[tuple[int, str], Mapping[int, Amounts]]  # by IBGE code and account, then year


class Population(NamedTuple):
    year: int
    people: int
    basis: Basis
    provenance: Provenance


class Residents(Mapping[int, Population]):
    """Populations by IBGE code, kept so that a whole country's are small and quick to read."""

    def __init__(self, figures: Iterable[tuple[int, Population]]) -> None:
        self.people: dict[int, int] = {}
        self._edition: dict[int, tuple[int, Basis, Provenance]] = {}
        same: dict[tuple[int, Basis, Provenance], tuple[int, Basis, Provenance]] = {}
        for code, (year, people, basis, provenance) in figures:
            edition = year, basis, provenance
            self.people[code], self._edition[code] = people, same.setdefault(edition, edition)

    def __getitem__(self, code: int) -> Population:
        year, basis, provenance = self._edition[code]
        return Population(year, self.people[code], basis, provenance)

    def __iter__(self) -> Iterator[int]:
        return iter(self.people)

    def __len__(self) -> int:
        return len(self.people)

    def editions(self, codes: Iterable[int]) -> list[Population]:
        """One figure of each run from the same year and source, of the towns that have one."""
        return [self[next(run)] for held, run in groupby(codes, self._edition.get) if held]


def pick_population(history: Iterable[Population], year: int | None) -> Population | None:
    """The figure for `year`, a census before an estimate; else the latest earlier one."""
    usable = (figure for figure in history if year is None or figure.year <= year)
    return max(usable, key=lambda figure: (figure.year, figure.basis != "estimate"), default=None)


@dataclass(frozen=True)
class PriceIndex:
    """The annual mean of the IPCA index, on any one base."""

    means: Mapping[int, Fraction]
    provenances: Sequence[Provenance]

    def deflators(self, base_year: int) -> dict[int, Decimal]:
        """What each year's money is multiplied by, to be in that of `base_year`."""
        ratios = {year: self.means[base_year] / mean for year, mean in self.means.items()}
        return {year: Decimal(each.numerator) / each.denominator for year, each in ratios.items()}

    @classmethod
    def from_months(
        cls, index: Mapping[int, Decimal] | Mapping[int, Fraction], sources: Sequence[Provenance]
    ) -> "PriceIndex":
        """Keys are YYYYMM. A year that lacks a month has no mean."""
        years: defaultdict[int, list[Fraction]] = defaultdict(list)
        for month, value in index.items():
            years[month // 100].append(Fraction(value))
        whole = {year: values for year, values in years.items() if len(values) == 12}
        return cls({year: sum(values) / Fraction(12) for year, values in whole.items()}, sources)
