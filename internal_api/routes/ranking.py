"""The ranking of one function in one year: a query, with the reply that it has always had."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request

from internal_api.domain import query as domain
from internal_api.domain.figures import Provenance
from internal_api.domain.functions import TOTAL
from internal_api.domain.money import two_places
from internal_api.domain.notices import Note, note
from internal_api.routes import lookup
from internal_api.routes.parameters import (
    MAX_NAME,
    MAX_ROWS,
    AnyCase,
    Function,
    People,
    QueryYear,
    SpendingStage,
    Uf,
    refuse_unknown_parameters,
)
from internal_api.routes.query import coverage, selection
from internal_api.routes.query.coverage import Reason
from internal_api.routes.query.notes import row_notes
from internal_api.routes.query.ordering import Ordered, Place
from internal_api.routes.query.parameters import Parameters
from internal_api.routes.query.reading import Reader, editions
from internal_api.routes.replies import RankedRow, RankingReply

router = APIRouter(tags=["analysis"], dependencies=[Depends(refuse_unknown_parameters)])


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
    asked = Parameters.model_construct(
        functions=[function] if function else [],
        capitals=capitals,
        uf=[uf] if uf else [],
        min_population=min_population,
        max_population=max_population,
        order=order,
        focus=focus,
    )
    subjects, notes = selection.select_subjects(asked)
    towns = await selection.select_towns(source, asked)
    await selection.keep_band(source, asked, towns, year)
    query = domain.Query(subjects, [year], stage, per_capita=per_capita)
    reader = Reader(source, query, towns.codes, towns.unsized)
    blocks = await reader.blocks()
    missing: dict[int, Reason] = {
        code: "not_filed" if reason == "unbalanced" else reason  # this reply has no such reason
        for code, reason in reader.absences.reasons().items()
    }
    if not blocks:
        raise await coverage.nothing_found(source, set(missing.values()), str(year))

    [block] = blocks
    ordered = Ordered(asked, query, blocks, reader.absences)
    shown = list(map(ordered.place, ordered.passing()[offset : offset + limit]))
    placed = list(map(ordered.place, ordered.rows_of(towns.focus.ibge_code))) if towns.focus else []
    divided = block.figures.towns
    if not per_capita and not asked.banded:
        divided = [place.towns[0] for place in shown + placed]
    populations = block.populations.get(year) or await source.population_column(year, divided)
    used = [figure for _, figure in block.editions]
    used = used or editions(filter(None, map(populations.get, divided)))
    origins: dict[Provenance, int] = {}
    lookup.cite(origins, *block.origins(), *(each.provenance for each in used))

    def row(place: Place) -> RankedRow:
        [code] = place.towns
        town, population = towns.directory.towns[code], populations.get(code)
        cited = lookup.cite(origins, *block.origins([code]), population and population.provenance)
        amount = block.figures.amounts[place.at]
        figures = lookup.as_row(town, year, amount, population, list(dict.fromkeys(cited)))
        return {**figures, "rank": place.rank or 0}

    notes += towns.notes
    if towns.focus and not placed:
        notes += coverage.focus_notes(towns.focus, missing)
    notes += _coverage_notes(len(ordered.keys), missing)
    notes += [each for figure in used for each in lookup.population_notes(figure, year)]
    notes += selection.scope_notes(source, asked, towns)
    notes += await row_notes(source, query, towns.directory, placed + shown)
    return {
        "function": lookup.as_subject(subjects[0]),
        "stage": stage,
        "year": year,
        "measure": "per_capita" if per_capita else "amount",
        "order": order,
        "rows": list(map(row, shown)),
        "focus": row(placed[0]) if placed else None,
        "count": len(ordered.keys),
        "eligible": len(towns.codes),
        "median": two_places(ordered.median()),
        "missing": [
            {**lookup.as_town(towns.directory.towns[code]), "reason": missing[code]}
            for code in coverage.listed(missing, limit)
        ],
        "missing_count": len(missing),
        "sources": [lookup.as_citation(origin) for origin in origins],
        "notes": lookup.distinct(notes + lookup.source_notes(origins)),
    }


def _coverage_notes(ranked: int, missing: Mapping[int, Reason]) -> Iterator[Note]:
    if missing:
        counts = Counter[str](missing.values())
        text = f"Only {ranked} of {ranked + len(missing)} are ranked."
        yield note("incomplete_ranking", f"{text} Missing, {coverage.causes(counts)}.", **counts)
