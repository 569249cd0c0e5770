"""The one general route of analysis."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from internal_api.domain import query as domain
from internal_api.domain.figures import PriceIndex
from internal_api.domain.money import Number, two_places
from internal_api.domain.notices import Note, Refusal
from internal_api.domain.query import AVERAGES, BETWEEN_STAGES, IN_REAIS
from internal_api.domain.subjects import Subject
from internal_api.routes import lookup
from internal_api.routes.lines import Reason
from internal_api.routes.parameters import refuse_unknown_parameters
from internal_api.routes.query import coverage, notes, selection
from internal_api.routes.query.coverage import Absences
from internal_api.routes.query.ordering import Ordered
from internal_api.routes.query.parameters import Parameters
from internal_api.routes.query.reading import Reader
from internal_api.routes.query.replies import Absence, QueryReply, Scope, Summary
from internal_api.routes.query.rows import RowWriter
from internal_api.routes.query.selection import Towns
from internal_api.sources.protocol import Source, SourceUnavailable

router = APIRouter(tags=["analysis"], dependencies=[Depends(refuse_unknown_parameters)])

MAX_FIGURES = 320_000  # towns by years by accounts: the country's 28 functions in two years
DEADLINE = 90  # seconds. Only live data can take that long.


@router.get("/analysis/query")
async def query_spending(request: Request, asked: Annotated[Parameters, Query()]) -> QueryReply:
    """Select municipalities, years and functions; then measure, combine and order their spending.

    Use it for growth, sums, averages, shares and execution. Say who is missing, and give the notes.
    """
    asked.check()
    try:
        async with asyncio.timeout(DEADLINE):
            return await _answer(lookup.source_of(request), asked)
    except TimeoutError:
        cause = f"The reports for this query were not all fetched within {DEADLINE} s."
        remedy = "Those that came are kept: ask again, or import the FINBRA exports."
        raise SourceUnavailable(cause, remedy, retry_after=5) from None


async def _answer(source: Source, asked: Parameters) -> QueryReply:
    subjects, subject_notes = selection.select_subjects(asked)
    towns = await selection.select_towns(source, asked)
    years, year_notes = await selection.select_years(source, asked, towns)
    await selection.keep_band(source, asked, towns, years[-1])
    _check_size(towns, years, subjects)
    base_year, prices = await _prices(source, asked, years)
    query = asked.query(subjects, years, prices.deflators(base_year) if base_year else None)

    reader = Reader(source, query, towns.codes, towns.unsized)
    blocks = await reader.blocks()
    ordered = Ordered(asked, query, blocks, reader.absences)
    if not ordered.keys:
        raise await _nothing_found(source, towns, years, reader.absences, subject_notes)
    shown, placed = ordered.shown(), ordered.placed(towns.focus)
    writer = RowWriter(source, query, towns.directory, prices.provenances)
    for block in blocks:
        writer.cite(block)
    rows = await writer.rows([*shown, *placed])

    counted = set().union(*(block.figures.towns for block in blocks))
    if asked.breakdown:  # no town has every function
        reader.absences.excuse(["no_function"], counted)
    missing = reader.absences.reasons()
    tally = {"eligible": len(towns.codes), "counted": len(counted)}
    left_out = f"{len(missing)} of {len(towns.codes)} are left out of some row."
    said = [
        *towns.notes,
        *year_notes,
        *subject_notes,
        *selection.scope_notes(source, asked, towns),
        *(coverage.focus_notes(towns.focus, missing) if towns.focus and not placed else []),
        *coverage.missing_notes("incomplete_coverage", left_out, missing, **tally),
        *notes.uneven_coverage(query, blocks),
        *notes.population_notes(blocks),
        *await notes.row_notes(source, query, towns.directory, [*placed, *shown]),
        *lookup.source_notes(writer.origins),
    ]
    pools = asked.over_towns == "sum" or asked.group_by is not None
    averages = asked.over_towns in AVERAGES
    return {
        "measure": asked.measure,
        "unit": "BRL" if asked.measure in IN_REAIS else "percent",
        "stage": query.stage,
        "of_stage": query.of_stage if asked.measure in BETWEEN_STAGES else None,
        "per_capita": asked.per_capita,
        "per": asked.per,
        "base_year": base_year,
        "over_towns": asked.over_towns,
        "over_years": asked.over_years,
        "over_functions": asked.over_functions,
        "weighted": not averages if query.is_ratio and (pools or averages) else None,
        "scope": _scope(asked, towns),
        "years": years,
        "order": asked.order,
        "order_by": asked.order_by,
        "above": _written(ordered.threshold(asked.above)),
        "below": _written(ordered.threshold(asked.below)),
        "rows": rows[: len(shown)],
        "count": len(ordered.passing),
        "focus": rows[len(shown) :],
        "summary": _summary(ordered),
        "coverage": {
            "eligible": len(towns.codes),
            "counted": len(counted),
            "missing_count": len(missing),
            "missing": _missing(towns, reader.absences, missing, asked.limit),
        },
        "years_held": list(await source.filed_years()),
        "sources": list(map(lookup.as_citation, writer.origins)),
        "notes": lookup.distinct(said),
    }


def _check_size(towns: Towns, years: Sequence[int], subjects: Sequence[Subject]) -> None:
    figures = len(towns.codes) * len(years) * sum(len(each.accounts) for each in subjects)
    if figures > MAX_FIGURES:
        detail = (
            f"That is {figures:,} figures, over the limit of {MAX_FIGURES:,}. "
            "Select fewer towns, years or functions, or use `govlab-api export`."
        )
        raise Refusal("invalid_request", detail)


async def _prices(
    source: Source, asked: Parameters, years: Sequence[int]
) -> tuple[int | None, PriceIndex]:
    """The default base is a period's last year; for a single year, the latest that has an IPCA."""
    base_year = asked.base_year
    if asked.real and base_year is None:
        priced = (await source.price_index()).means.keys()
        within = priced & years if len(years) > 1 else None
        base_year = max(within or priced or years)
    return base_year, await lookup.prices_for(source, base_year)


async def _nothing_found(
    source: Source, towns: Towns, years: list[int], absences: Absences, said: list[Note]
) -> Refusal:
    missing = absences.reasons()
    lacking = sorted({year for cells in absences.cells(missing).values() for _, year in cells})
    period = ", ".join(map(str, lacking))
    if len(towns.named) == 1 and "not_filed" in missing.values():
        refusal = await lookup.not_filed(source, towns.named[0], period)
    else:
        opening = f"There is no such figure for {period}"
        refusal = await coverage.nothing_found(source, set(missing.values()), opening)
        refusal.detail += lookup.texts(said)
        refusal.extra["notes"] = said
        if len(missing) == 1:
            refusal.extra["municipio"] = lookup.as_town(towns.directory.towns[min(missing)])
    refusal.extra |= {"years_asked": years, "missing": _missing(towns, absences, missing, 0)}
    return refusal


def _missing(
    towns: Towns, absences: Absences, reasons: Mapping[int, Reason], limit: int
) -> list[Absence]:
    listed = {code: reasons[code] for code in coverage.listed(reasons, limit)}
    return [
        {
            **lookup.as_town(towns.directory.towns[code]),
            "reason": reasons[code],
            "years": sorted({year for _, year in cells}),
            "functions": list(dict.fromkeys(subject.code for subject, _ in cells)),
        }
        for code, cells in absences.cells(listed).items()
    ]


def _scope(asked: Parameters, towns: Towns) -> Scope:
    return {
        "towns": list(map(lookup.as_town, towns.named)),
        "except_towns": list(map(lookup.as_town, towns.excepted)),
        "capitals": asked.capitals,
        "uf": asked.uf,
        "region": asked.region,
        "min_population": asked.min_population,
        "max_population": asked.max_population,
    }


def _summary(ordered: Ordered) -> Summary | None:
    if len(ordered.keys) == 1:
        return None
    return {
        "count": len(ordered.keys),
        "mean": two_places(domain.mean(ordered.keys)),
        "median": two_places(ordered.median()),
        "weighted_mean": _written(ordered.weighted_mean()),
    }


def _written(value: Number | None) -> str | None:
    return None if value is None else two_places(value)
