"""The ranking, and the account that it gives of who is left out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, groupby
from operator import attrgetter
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request

from internal_api.domain.directory import Directory
from internal_api.domain.figures import Column, Population, Provenance
from internal_api.domain.functions import TOTAL, find_account
from internal_api.domain.money import two_places
from internal_api.domain.notices import Note, Refusal, note
from internal_api.domain.places import BRASILIA, CAPITALS, Municipality
from internal_api.domain.ranking import Ranking
from internal_api.routes import lookup
from internal_api.routes.parameters import (
    MAX_NAME,
    AnyCase,
    Function,
    People,
    QueryYear,
    SpendingStage,
    Uf,
    refuse_unknown_parameters,
)
from internal_api.routes.replies import RankedRow, RankingReply
from internal_api.sources.protocol import Source

router = APIRouter(tags=["analysis"], dependencies=[Depends(refuse_unknown_parameters)])

MAX_ROWS = 1000  # more than any state has; the whole country in one reply would cost 8 MB
MISSING_SHOWN = 30  # or `limit`, if that is more
_REASONS = {
    "not_filed": "no report in the data, which is not zero",
    "not_fetched": "not yet fetched; import the year's FINBRA export to rank them",
    "no_function": "a report with no line for this function",
    "no_population": "no population figure",
    "out_of_scope": "not among those ranked",
}


@router.get("/analysis/ranking")
async def rank_municipalities(
    request: Request,
    year: QueryYear,
    function: Function = TOTAL,
    stage: SpendingStage = "liquidado",
    per_capita: Annotated[bool, Query(description="Rank by spending per inhabitant")] = False,
    capitals: Annotated[bool, Query(description="Only the 26 state capitals")] = False,
    uf: Uf = "",
    min_population: People = None,
    max_population: People = None,
    order: Annotated[Literal["desc", "asc"], Query(), AnyCase] = "desc",
    limit: Annotated[int, Query(ge=1, le=MAX_ROWS)] = 30,
    offset: Annotated[int, Query(ge=0, le=10**6)] = 0,
    focus: Annotated[str, Query(max_length=MAX_NAME, description="A municipality to place")] = "",
) -> RankingReply:
    """Rank municipalities by spending: nationwide, or in a state, a population band or capitals.

    `count` were ranked of `eligible`. Give the median, and say who is `missing`.
    """
    source = lookup.source_of(request)
    account = find_account(function or TOTAL)
    directory = await source.directory()
    focused, notes = await _find_focus(source, focus, uf) if focus else (None, [])
    codes = _scope(directory, capitals, uf)

    banded = min_population is not None or max_population is not None
    needs_people = per_capita or banded
    populations = await source.population_column(year, codes) if needs_people else {}
    if banded:
        codes = _in_band(codes, populations, min_population, max_population)
    if not codes:
        raise _nobody_to_rank(source, directory, uf)

    column = await source.column(year, account, stage, codes)
    ranked = list(filter(column.centavos.__contains__, codes))
    people = None
    if needs_people:
        ranked, people = _with_people(ranked, populations)
    left_out = sorted(set(codes).difference(ranked)) if len(ranked) < len(codes) else []
    missing = {code: _reason(code, column) for code in left_out}
    if not ranked:
        raise await _all_missing(source, year, missing)

    centavos = list(map(column.centavos.__getitem__, ranked))
    ranking = Ranking(centavos, people if per_capita else None, descending=order == "desc")
    shown = ranking.order[offset : offset + limit]
    placed = [ranked.index(focused.ibge_code)] if focused and focused.ibge_code in ranked else []
    divided = ranked
    if not needs_people:
        divided = [ranked[at] for at in shown + placed]
        populations = await source.population_column(year, divided)

    def row(at: int) -> RankedRow:
        town = directory.towns[ranked[at]]
        population = populations.get(town.ibge_code)
        used = column.filed[town.ibge_code], population and population.provenance
        figures = lookup.as_row(town, year, centavos[at], population, lookup.cite(origins, *used))
        return {**figures, "rank": ranking.rank(at)}

    editions = _editions(filter(None, map(populations.get, divided)))
    origins: dict[Provenance, int] = {}
    reports = (origin for origin, _ in groupby(map(column.filed.__getitem__, ranked)))
    lookup.cite(origins, *reports, *(figure.provenance for figure in editions))
    if focused and not placed:
        reason = missing.get(focused.ibge_code, "out_of_scope")
        text = f"{focused} has no place: {_REASONS[reason]}."
        notes.append(note("focus_not_ranked", text, reason=reason, **lookup.as_town(focused)))
        notes += lookup.place_notes(focused)
    notes += _coverage_notes(len(ranked), missing)
    if not capitals:
        notes += lookup.list_notes(source, directory)
    for figure in {figure.year: figure for figure in editions}.values():
        notes += lookup.population_notes(figure, year)
    if capitals and not uf:
        notes.append(note("brasilia_excluded", "Brasília is left out: it is not a municipality."))
    listed = sorted(missing, key=lambda code: code not in CAPITALS)[: max(limit, MISSING_SHOWN)]
    return {
        "function": lookup.as_account(account),
        "stage": stage,
        "year": year,
        "measure": "per_capita" if per_capita else "amount",
        "order": order,
        "rows": [row(at) for at in shown],
        "focus": row(placed[0]) if placed else None,
        "count": len(ranked),
        "eligible": len(codes),
        "median": two_places(ranking.median()),
        "missing": [
            {**lookup.as_town(directory.towns[code]), "reason": missing[code]} for code in listed
        ],
        "missing_count": len(missing),
        "sources": [lookup.as_citation(origin) for origin in origins],
        "notes": notes + lookup.source_notes(origins),
    }


async def _find_focus(source: Source, text: str, uf: str) -> tuple[Municipality, list[Note]]:
    """The ranking's state settles a homonym, but the municipality may lie outside it."""
    try:
        return await lookup.find_town(source, text, uf)
    except Refusal:
        if not uf:
            raise
        return await lookup.find_town(source, text, "")


def _scope(directory: Directory, capitals: bool, uf: str) -> list[int]:
    codes = sorted(CAPITALS) if capitals else directory.municipal_codes
    return [code for code in codes if directory.towns[code].uf == uf] if uf else codes


def _in_band(
    codes: list[int], populations: Mapping[int, Population], least: int | None, most: int | None
) -> list[int]:
    """A municipality of unknown size stays, to be reported as missing."""
    low, high = least or 0, float("inf") if most is None else most
    if low > high:
        raise Refusal("invalid_request", "min_population is above max_population. Swap them.")
    return [c for c in codes if c not in populations or low <= populations[c].people <= high]


def _with_people(
    codes: list[int], populations: Mapping[int, Population]
) -> tuple[list[int], list[int]]:
    """Those that have a population to divide by, and those populations."""
    people = [figure.people if figure else 0 for figure in map(populations.get, codes)]
    return list(compress(codes, people)), list(filter(None, people))


def _editions(figures: Iterable[Population]) -> list[Population]:
    """One figure of each run from the same year and source. Most rankings have a single run."""
    return [next(run) for _, run in groupby(figures, attrgetter("year", "provenance"))]


def _reason(code: int, column: Column) -> str:
    if code in column.centavos:
        return "no_population"
    if code in column.filed:
        return "no_function"
    return "not_fetched" if code in column.unfetched else "not_filed"


def _coverage_notes(ranked: int, missing: Mapping[int, str]) -> Iterator[Note]:
    if missing:
        counts = Counter(missing.values())
        causes = "; ".join(f"{count}: {_REASONS[reason]}" for reason, count in counts.items())
        text = f"Only {ranked} of {ranked + len(missing)} are ranked. Missing, {causes}."
        yield note("incomplete_ranking", text, **counts)


def _nobody_to_rank(source: Source, directory: Directory, uf: str) -> Refusal:
    notes = lookup.list_notes(source, directory)
    if uf == "DF":
        notes = [lookup.NOT_MUNICIPALITIES[BRASILIA]]
    detail = ["No municipality passes those filters. Widen them.", *(n["text"] for n in notes)]
    return Refusal("no_municipalities", " ".join(detail), notes=notes)


async def _all_missing(source: Source, year: int, missing: Mapping[int, str]) -> Refusal:
    """Name the obstacle of those that came closest to being ranked."""
    reasons = set(missing.values())
    start = f"None of these municipalities can be ranked for {year}"
    if "no_population" in reasons:
        detail = f"{start}: no population for that year or earlier."
        return Refusal("no_population", detail + lookup.HOW_TO_ADD[source.kind])
    if "no_function" in reasons:
        return Refusal("no_function", f"{start}: no report has a line for that function.")
    reason = "not_fetched" if "not_fetched" in reasons else "not_filed"
    years = list(await source.filed_years())
    detail = f"{start}: {_REASONS[reason]}. {lookup.years_held(years)}"
    return Refusal("not_filed", detail, years=years, reason=reason)
