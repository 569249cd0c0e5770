"""A series over years, a share of the total, and the search for municipalities."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from internal_api.domain.figures import Filing, Provenance, pick_population
from internal_api.domain.functions import TOTAL
from internal_api.domain.money import Stage, two_places
from internal_api.domain.notices import Refusal, note
from internal_api.domain.places import Municipality
from internal_api.domain.subjects import Subject, find_subject, subject_notes
from internal_api.routes import lookup, warnings
from internal_api.routes.parameters import (
    MAX_NAME,
    MAX_YEARS,
    Function,
    Municipio,
    OptionalYear,
    SpendingStage,
    Uf,
    Year,
    refuse_unknown_parameters,
)
from internal_api.routes.replies import FoundTown, SearchReply, SeriesReply, SeriesRow, ShareReply

router = APIRouter(tags=["analysis"], dependencies=[Depends(refuse_unknown_parameters)])


@router.get("/analysis/series/{municipio:path}")
async def get_series(
    request: Request,
    municipio: Municipio,
    start_year: Year,
    end_year: Year,
    function: Function = TOTAL,
    stage: SpendingStage = "liquidado",
    uf: Uf = "",
    base_year: OptionalYear = None,
) -> SeriesReply:
    """A municipality's spending year by year, in total and per inhabitant.

    With `base_year`, the `real_` fields are in that year's money, by annual mean IPCA.
    """
    if not 0 <= end_year - start_year < MAX_YEARS:
        detail = f"Give start_year first, and a period of {MAX_YEARS} years at most."
        raise Refusal("invalid_request", detail)
    source = lookup.source_of(request)
    subject = find_subject(function or TOTAL)
    town, notes = await lookup.find_town(source, municipio, uf)
    prices = await lookup.prices_for(source, base_year)
    deflators = prices.deflators(base_year) if base_year else {}
    years = range(start_year, end_year + 1)
    filings: dict[int, Filing] = {}
    for year in years:
        if filing := await lookup.read_filing(source, town, year, subject):
            filings[year] = filing
    if not filings:
        raise await lookup.not_filed(source, town, f"{start_year} to {end_year}")
    amounts = {
        year: centavos
        for year, filing in filings.items()
        if (line := filing.amounts.get(subject.code)) and (centavos := line.at(stage)) is not None
    }
    if not amounts:
        raise _no_figure(town, subject, stage)

    history = await source.populations(town.ibge_code, list(amounts))
    origins: dict[Provenance, int] = {}
    lookup.cite(origins, *(filings[year].provenance for year in amounts))
    rows: list[SeriesRow] = []
    for year, centavos in amounts.items():
        population = pick_population(history, year)
        used = filings[year].provenance, population and population.provenance, *prices.provenances
        row = lookup.as_row(town, year, centavos, population, lookup.cite(origins, *used))
        real_amount = real_per_capita = None
        if year in deflators:
            real = centavos * deflators[year]
            real_amount = two_places(real)
            real_per_capita = two_places(real, row["population"]) if row["population"] else None
        rows.append({**row, "real_amount": real_amount, "real_per_capita": real_per_capita})
        notes += lookup.filing_notes(filings[year], year)
        notes += lookup.population_notes(population, year)

    counts = [(held, row["population"]) for row in rows if (held := row["population_year"])]
    gaps = {
        "not_filed": ("No report, which is not zero", [y for y in years if y not in filings]),
        "no_function": ("No line for this function", [y for y in filings if y not in amounts]),
        "no_population": ("No population", [r["year"] for r in rows if not r["population"]]),
        "no_price_index": (
            "No IPCA for all twelve months, so no real value",
            [row["year"] for row in rows if base_year and not row["real_amount"]],
        ),
    }
    for code, (text, lacking) in gaps.items():
        if lacking:
            notes.append(note(code, f"{text}: {', '.join(map(str, lacking))}.", years=lacking))
    return {
        "municipio": lookup.as_town(town),
        "function": lookup.as_subject(subject),
        "stage": stage,
        "rows": rows,
        "base_year": base_year,
        "missing_years": [year for year in years if year not in amounts],
        "sources": [lookup.as_citation(origin) for origin in origins],
        "notes": [
            *notes,
            *lookup.place_notes(town),
            *subject_notes([subject]),
            *lookup.census_break(counts),
            *await warnings.on_filings(source, {(town, subject): set(amounts)}, stage),
            *lookup.source_notes(origins),
        ],
    }


@router.get("/analysis/share/{municipio:path}/{year}")
async def get_share(
    request: Request,
    municipio: Municipio,
    year: Year,
    function: Function,
    stage: SpendingStage = "liquidado",
    uf: Uf = "",
) -> ShareReply:
    """A function's percentage of a municipality's total spending in a year."""
    source = lookup.source_of(request)
    subject = find_subject(function)
    town, notes = await lookup.find_town(source, municipio, uf)
    filing = await lookup.require_filing(source, town, year, subject)
    amount, total = filing.amounts[subject.code].at(stage), filing.amounts[TOTAL].at(stage)
    if amount is None:
        raise _no_figure(town, subject, stage)
    asked = {(town, subject): {year}}
    return {
        "municipio": lookup.as_town(town),
        "year": year,
        "function": lookup.as_subject(subject),
        "stage": stage,
        "amount": two_places(amount),
        "total": None if total is None else two_places(total),
        "percent": two_places(amount * 100 * 100, total) if total else None,
        "sources": [lookup.as_citation(filing.provenance)],
        "notes": [
            *notes,
            *lookup.place_notes(town),
            *subject_notes([subject]),
            *lookup.minimum_notes(subject),
            *lookup.filing_notes(filing, year),
            *await warnings.on_filings(source, asked, stage, with_total=True),
            *lookup.source_notes([filing.provenance]),
        ],
    }


@router.get("/analysis/municipalities")
async def search_municipalities(
    request: Request,
    query: Annotated[str, Query(max_length=MAX_NAME, description="A name, part of one, or a code")],
    uf: Uf = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 20,
) -> SearchReply:
    """Find municipalities by name, nickname or code. Confirm one that is only `similar`."""
    source = lookup.source_of(request)
    directory = await source.directory()
    found = directory.search(query, uf or None)
    matches: list[FoundTown] = [
        {**lookup.as_town(town), "capital": town.capital, "slug": town.slug, "matched_by": by}
        for town, by, _ in found[:limit]
    ]
    notes = lookup.list_notes(source, directory) + [lookup.DEMO] * (source.kind == "demo")
    return {"matches": matches, "count": len(found), "notes": notes}


def _no_figure(town: Municipality, subject: Subject, stage: Stage) -> Refusal:
    detail = f"{town} filed no {stage} figure for {subject.name} then. See get_budget."
    return Refusal("no_function", detail, municipio=lookup.as_town(town), stage=stage)
