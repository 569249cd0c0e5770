"""The ranking of one function in one year: a query, with the reply that it has always had."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request

from internal_api.domain.figures import Provenance
from internal_api.domain.functions import TOTAL
from internal_api.domain.money import two_places
from internal_api.routes import lookup
from internal_api.routes.lines import Reason
from internal_api.routes.parameters import (
    AnyCase,
    Capitals,
    Focus,
    Function,
    Limit,
    Offset,
    People,
    SpendingStage,
    Uf,
    Year,
    refuse_unknown_parameters,
)
from internal_api.routes.query import coverage, selection
from internal_api.routes.query.notes import row_notes
from internal_api.routes.query.ordering import Ordered, Place
from internal_api.routes.query.parameters import Parameters
from internal_api.routes.query.reading import Reader
from internal_api.routes.replies import RankedRow, RankingReply
from internal_api.sources.protocol import residents_of

router = APIRouter(tags=["analysis"], dependencies=[Depends(refuse_unknown_parameters)])


@router.get("/analysis/ranking")
async def rank_municipalities(
    request: Request,
    year: Year,
    function: Function = TOTAL,
    stage: SpendingStage = "liquidado",
    per_capita: Annotated[bool, Query(description="Rank by spending per inhabitant")] = False,
    capitals: Capitals = False,
    uf: Uf = "",
    min_population: People = None,
    max_population: People = None,
    order: Annotated[Literal["desc", "asc"], Query(), AnyCase] = "desc",
    limit: Limit = 30,
    offset: Offset = 0,
    focus: Focus = "",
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
        stage=stage,
        per_capita=per_capita,
        order=order,
        limit=limit,
        offset=offset,
        focus=focus,
    )
    subjects, notes = selection.select_subjects(asked)
    towns = await selection.select_towns(source, asked)
    await selection.keep_band(source, asked, towns, year)
    query = asked.query(subjects, [year])
    reader = Reader(source, query, towns.codes, towns.unsized)
    blocks = await reader.blocks()
    missing: dict[int, Reason] = {
        code: "not_filed" if reason == "unbalanced" else reason  # this reply has no such reason
        for code, reason in reader.absences.reasons().items()
    }
    if not blocks:
        opening = f"None of these municipalities can be ranked for {year}"
        raise await coverage.nothing_found(source, set(missing.values()), opening)

    [block] = blocks
    ordered = Ordered(asked, query, blocks, reader.absences)
    shown, placed = ordered.shown(), ordered.placed(towns.focus)
    divided = block.figures.towns
    if not per_capita and not asked.banded:
        divided = [place.towns[0] for place in shown + placed]
    populations = block.populations.get(year) or await residents_of(source, year, divided)
    used = [figure for _, figure in block.editions] or populations.editions(divided)
    origins: dict[Provenance, int] = {}
    lookup.cite(origins, *block.origins(), *(each.provenance for each in used))

    def row(place: Place) -> RankedRow:
        [code] = place.towns
        town, population = towns.directory.towns[code], populations.get(code)
        report = block.reports[year].filed[code]
        cited = lookup.cite(origins, report, population and population.provenance)
        amount = block.figures.amounts[place.at]
        return {**lookup.as_row(town, year, amount, population, cited), "rank": place.rank or 0}

    notes += towns.notes
    if towns.focus and not placed:
        notes += coverage.focus_notes(towns.focus, missing)
    ranked = f"Only {len(ordered.keys)} of {len(towns.codes)} are ranked. Missing,"
    notes += coverage.missing_notes("incomplete_ranking", ranked, missing)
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
