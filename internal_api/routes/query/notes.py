"""What the reader of a query's rows must know."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from internal_api.domain.directory import Directory
from internal_api.domain.money import two_places
from internal_api.domain.notices import Note, note
from internal_api.domain.query import Query
from internal_api.routes import lookup, warnings
from internal_api.routes.query.ordering import Place
from internal_api.routes.query.reading import Block
from internal_api.sources.protocol import Source

MAX_EXAMINED = 300  # pairs of a town and a subject, from the first row down
MAX_OF_A_KIND = 30


async def row_notes(
    source: Source, query: Query, directory: Directory, places: Sequence[Place]
) -> list[Note]:
    """About the reports behind the rows that are shown."""
    cells = (
        (place.block, directory.towns[code], row[0].subject)
        for place in places
        for code in place.towns
        for row in place.block.grid
    )
    asked: warnings.Asked = defaultdict(set)
    notes = []
    for block, town, subject in islice(cells, MAX_EXAMINED):
        code, years = town.ibge_code, block.figures.years
        asked[town, subject].update(years)
        if absent := [y for y in years if code in block.unlined.get((subject, y), ())]:
            text = f"{town} has no line for {subject.name} in {absent}, which counts as zero."
            values = {**town._asdict(), "function": subject.code, "years": absent}
            notes.append(note("absent_line", text, **values))
        for year, reports in block.reports.items():
            if gap := reports.gaps.get(code):
                text = f"The functions of {town} in {year} do not add up to its filed total."
                values = {**town._asdict(), "year": year, "stage": query.stage}
                notes.append(note("unbalanced", text, **values, difference=two_places(gap)))
    with_total = query.measure == "share_of_total"
    notes += await warnings.on_filings(source, asked, query.stage, with_total)
    if with_total:
        notes += chain.from_iterable(map(lookup.minimum_notes, query.subjects))
    return _few_of_each(notes)


def population_notes(blocks: Sequence[Block]) -> list[Note]:
    used = {
        (year, figure.year, figure.basis): figure
        for block in blocks
        for year, figure in block.editions
    }
    figures = [(year, used[year, held, basis]) for year, held, basis in sorted(used)]
    notes = [each for year, figure in figures for each in lookup.population_notes(figure, year)]
    one_town = len({code for block in blocks for code in block.figures.towns[:2]}) == 1
    if len({year for year, _ in figures}) > 1:
        counts = {figure.year: figure.people if one_town else None for _, figure in figures}
        notes += lookup.census_break(sorted(counts.items()))
    return notes


def uneven_coverage(query: Query, blocks: Sequence[Block]) -> Iterator[Note]:
    """A sum that grows because more towns filed is no growth."""
    if query.over_towns == "each" and query.measure != "share_of_towns":
        return
    towns = {(block.figures.subject, tuple(block.figures.towns)) for block in blocks}
    if len(towns) > len({subject for subject, _ in towns}):
        text = "The years rest on different towns, so they do not compare. A change uses the same."
        yield note("uneven_coverage", text)


def _few_of_each(notes: Sequence[Note]) -> list[Note]:
    by_code = defaultdict(list)
    for each in lookup.distinct(notes):
        by_code[each["code"]].append(each)
    return [each for kind in by_code.values() for each in kind[:MAX_OF_A_KIND]]
