"""Reads what a query needs, leaves out who lacks any of it, and has the rest computed."""

import asyncio
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, product

from internal_api.domain.figures import Column, Population, Provenance, Residents
from internal_api.domain.functions import TOTAL, function_of
from internal_api.domain.query import BETWEEN_STAGES, Figures, Query, Tally, compute, has_two_sides
from internal_api.domain.subjects import Subject, combined
from internal_api.routes.lines import LineReader, Lines, Reason
from internal_api.routes.query.coverage import Absences
from internal_api.sources.protocol import Source, residents_of

_BY_ITSELF = ("each", "sum")  # a sum of functions is one subject


@dataclass
class Block:
    """The rows of one subject and period, and what they rest on."""

    figures: Figures
    grid: Sequence[Sequence[Tally]]
    reports: Mapping[int, Column]  # by year, for who filed and how
    populations: Mapping[int, Residents]  # by year, if per inhabitant
    unlined: Mapping[tuple[Subject, int], Collection[int]]  # who counts as zero, in what and when

    @cached_property
    def editions(self) -> list[tuple[int, Population]]:
        """Each year, with a population of each edition that stands for it."""
        return [
            (year, figure)
            for year, populations in self.populations.items()
            for figure in populations.editions(self.figures.towns)
        ]

    def origins(self, towns: Sequence[int] | None = None) -> Iterator[Provenance]:
        """Of these towns, or of all. One of each run from a source: most blocks have one run."""
        for column in self.reports.values():
            reports = map(column.filed.__getitem__, towns or self.figures.towns)
            yield from (origin for origin, _ in groupby(reports))
        if towns is None:
            yield from (figure.provenance for _, figure in self.editions)
        else:
            yield from (each[c].provenance for each in self.populations.values() for c in towns)


@dataclass
class Reader:
    source: Source
    query: Query
    towns: Sequence[int]
    unsized: frozenset[int] = frozenset()  # may or may not be in the band of population asked for
    absences: Absences = field(default_factory=Absences)

    def __post_init__(self) -> None:
        self._lines = LineReader(self.source, frozenset(self.towns))

    async def blocks(self) -> list[Block]:
        query = self.query
        subjects = [combined(query.subjects)] if query.over_functions == "sum" else query.subjects
        apart = query.over_functions in _BY_ITSELF
        found = []
        for some, years in product(
            [[subject] for subject in subjects] if apart else [subjects],
            [[year] for year in query.years] if query.over_years == "each" else [query.years],
        ):
            if block := await self._block(some, years):
                found.append(block)
            await asyncio.sleep(0)  # other requests get their turn
        return found

    async def _block(self, subjects: Sequence[Subject], years: Sequence[int]) -> Block | None:
        query, cells = self.query, list(product(subjects, years))
        if unpriced := [y for y in years if query.deflators and y not in query.deflators]:
            for subject, year in product(subjects, unpriced):
                self.absences.add("no_price_index", subject, year, self.towns)
            return None
        fill = query.zeros or len(cells) > 1 or len(subjects[0].accounts) > 1
        lines = {(s, y): await self._lines.read(s.accounts, y, query.stage, fill) for s, y in cells}
        bases = {(s, y): base for s, y in cells if (base := await self._base(s, y, fill))}
        populations = {}
        if query.per_capita:
            populations = {y: await residents_of(self.source, y, self.towns) for y in years}

        towns = self._complete(lines, bases, populations)
        one_sided = query.over_towns == "change" and not has_two_sides(query.group_by, towns)
        if one_sided or not towns:
            return None
        grid = [
            [self._tally(s, y, towns, lines[s, y], bases.get((s, y)), populations) for y in years]
            for s in subjects
        ]
        if query.measure == "share_of_towns" and not all(t.bases[0] > 0 for r in grid for t in r):
            self.absences.add("no_base", subjects[0], years[0], towns)
            return None
        return Block(
            compute(query, grid, towns),
            grid,
            {year: lines[subjects[0], year].reports for year in years},
            populations,
            {cell: found.unlined for cell, found in lines.items()},
        )

    def _complete(
        self,
        lines: Mapping[tuple[Subject, int], Lines],
        bases: Mapping[tuple[Subject, int], Lines],
        populations: Mapping[int, Residents],
    ) -> Sequence[int]:
        """The towns that lack nothing. What each of the others lacks is recorded."""
        left_out: set[int] = set()

        def leave_out(reason: Reason, cell: tuple[Subject, int], codes: Collection[int]) -> None:
            self.absences.add(reason, *cell, codes)
            left_out.update(codes)

        for cell, found in (*lines.items(), *bases.items()):
            for reason, codes in found.unknown_by_reason().items():
                leave_out(reason, cell, codes)
        if not self.query.zeros:
            unlined = set.intersection(*(found.unlined for found in lines.values()))
            for cell in lines:
                leave_out("no_function", cell, unlined)
        reported = self._lines.towns - left_out if left_out else self._lines.towns
        for subject, year in lines:
            unpeopled = (
                reported.difference(populations[year].people) if populations else frozenset()
            )
            leave_out("no_population", (subject, year), unpeopled | (reported & self.unsized))
        for (subject, year), found in bases.items() if self.query.measure != "gap" else ():
            period = self.query.years if self.query.over_years == "sum" else [year]
            summed = [bases[subject, each].centavos for each in period]
            zero = [code for code in reported if found.centavos[code] <= 0]
            baseless = [code for code in zero if sum(each[code] for each in summed) <= 0]
            leave_out("no_base", (subject, year), baseless)
        return [code for code in self.towns if code not in left_out] if left_out else self.towns

    def _tally(
        self,
        subject: Subject,
        year: int,
        towns: Sequence[int],
        lines: Lines,
        base: Lines | None,
        populations: Mapping[int, Residents],
    ) -> Tally:
        amounts = list(map(lines.centavos.__getitem__, towns))
        bases = list(map(base.centavos.__getitem__, towns)) if base else []
        if self.query.measure == "share_of_towns":
            bases = [sum(amounts)] * len(towns)
        residents = populations.get(year)
        people = list(map(residents.people.__getitem__, towns)) if residents else []
        return Tally(subject, year, amounts, bases, people)

    async def _base(self, subject: Subject, year: int, fill: bool) -> Lines | None:
        query = self.query
        if query.measure in BETWEEN_STAGES:
            return await self._lines.read(subject.accounts, year, query.of_stage, fill)
        if query.measure == "share_of_total":
            return await self._lines.read([TOTAL], year, query.stage, fill)
        if query.measure == "share_of_function":
            functions = {function_of(account) or account for account in subject.accounts}
            return await self._lines.read(sorted(functions), year, query.stage, fill)
        return None
