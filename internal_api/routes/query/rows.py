"""Writes a query's rows, each with its sources and the figures that went into it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from internal_api.domain.directory import Directory
from internal_api.domain.figures import Provenance
from internal_api.domain.money import two_places
from internal_api.domain.query import Figures, Query, compute, percent
from internal_api.domain.subjects import single
from internal_api.routes import lookup
from internal_api.routes.query.ordering import Place
from internal_api.routes.query.reading import Block, Reader
from internal_api.routes.query.replies import Change, Figure, Part, QueryRow
from internal_api.sources.protocol import Source

MAX_PARTS = 60  # in a whole reply


@dataclass
class RowWriter:
    source: Source
    query: Query
    directory: Directory
    prices: Sequence[Provenance]
    origins: dict[Provenance, int] = field(default_factory=dict)

    async def rows(self, places: Sequence[Place]) -> list[QueryRow]:
        with_parts = sum(map(_count_parts, places)) <= MAX_PARTS
        rows: list[QueryRow] = []
        for place in places:
            own, *ends = self._figures(self.query, place)
            parts = await self._parts(place) if with_parts and _count_parts(place) else []
            rows.append(
                {
                    **own,
                    "source_indexes": self.cite(place.block, place.towns),
                    "rank": place.rank,
                    "change": _change(place, ends),
                    "parts": parts,
                }
            )
        return rows

    def cite(self, block: Block, towns: Sequence[int] | None = None) -> list[int]:
        return lookup.cite(self.origins, *dict.fromkeys(block.origins(towns)), *self.prices)

    def _figures(self, query: Query, place: Place) -> list[Figure]:
        """The row's own, and then its start and end if it is a change."""
        written = [self._figure(place.block, each, place.at) for each in _all(place.block.figures)]
        if query.deflators:
            nominal = _again(replace(query, deflators=None), place)
            real = _again(replace(query, measure="amount", per_capita=False, per="year"), place)
            for figure, before, amount in zip(written, nominal, real, strict=True):
                figure["nominal"] = before
                figure["real_amount"] = amount if figure["amount"] else None
        return written

    def _figure(self, block: Block, figures: Figures, at: int) -> Figure:
        towns = figures.towns_at(at)
        label = figures.groups[at].label if figures.groups else None
        is_town = len(towns) == 1 and label is None
        population_years = set()
        if figures.people:
            population_years = {block.populations[figures.years[0]][c].year for c in towns}
        subject = figures.subject
        return {
            "municipio": lookup.as_town(self.directory.towns[towns[0]]) if is_town else None,
            "group": label,
            "town_count": len(towns),
            "years": list(figures.years),
            "function": {
                "code": subject.code,
                "name": subject.name,
                "accounts": list(map(lookup.as_account, subject.accounts)),
            },
            "value": two_places(figures.values[at]),
            "amount": two_places(figures.amounts[at]) if figures.amounts else None,
            "base": two_places(figures.bases[at]) if figures.bases else None,
            "population": figures.people[at] if figures.people else None,
            "population_year": population_years.pop() if len(population_years) == 1 else None,
            "nominal": None,
            "real_amount": None,
        }

    async def _parts(self, place: Place) -> list[Part]:
        """The same measure for each town, year and account that has a line."""
        figures = place.block.figures
        query = replace(
            self.query,
            subjects=list(map(single, _accounts(place))),
            years=figures.years,
            measure="amount" if self.query.measure == "share_of_towns" else self.query.measure,
            over_towns="each",
            over_years="each",
            over_functions="each",
            group_by=None,
            zeros=False,
        )
        blocks = await Reader(self.source, query, place.towns).blocks()
        places = (Place(block, at) for block in blocks for at in range(len(block.figures.towns)))
        return [
            {**self._figures(query, part)[0], "source_indexes": self.cite(part.block, part.towns)}
            for part in places
        ]


def _all(figures: Figures) -> list[Figures]:
    return [figures, *(figures.ends or ())]


def _again(query: Query, place: Place) -> list[str]:
    """The values of a row, its start and its end under another measure."""
    positions, figures = [place.at], place.block.figures
    if figures.groups:
        members = set(place.towns)
        positions = [at for at, code in enumerate(figures.towns) if code in members]
    grid = [[tally.only(positions) for tally in row] for row in place.block.grid]
    return [two_places(each.values[0]) for each in _all(compute(query, grid, place.towns))]


def _change(place: Place, ends: Sequence[Figure]) -> Change | None:
    figures = place.block.figures
    if figures.ends is None:
        return None
    growth = percent(figures.values[place.at], figures.ends[0].values[place.at])
    return {
        "start": ends[0],
        "end": ends[1],
        "percent": None if growth is None else two_places(growth),
        "ratio": None if growth is None else two_places(100 + growth / 100),
    }


def _accounts(place: Place) -> list[str]:
    return list(dict.fromkeys(a for row in place.block.grid for a in row[0].subject.accounts))


def _count_parts(place: Place) -> int:
    """Zero where the row, or its start and end, are all that went in."""
    figures = place.block.figures
    count = len(place.towns) * len(figures.years) * len(_accounts(place))
    return count if count > (2 if figures.ends else 1) else 0
