"""The lab's two routes. Each function's name is its tool's, and its docstring the description."""

from fastapi import APIRouter, Request

from internal_api.domain.figures import pick_population
from internal_api.domain.functions import FUNCTIONS, TOTAL
from internal_api.domain.money import Amounts, two_places
from internal_api.domain.notices import Refusal
from internal_api.domain.plausibility import impossible
from internal_api.domain.subjects import find_subject, single, subject_notes
from internal_api.routes import lookup, warnings
from internal_api.routes.parameters import Function, Municipio, OptionalYear, Uf, Year
from internal_api.routes.replies import BudgetReply, PopulationReply, Stages

router = APIRouter(tags=["lab"])


# `:path` lets the name hold a slash, as in Belém/PA.
@router.get("/budget/{municipio:path}/{year}")
async def get_budget(
    request: Request, municipio: Municipio, year: Year, function: Function = "", uf: Uf = ""
) -> BudgetReply:
    """A Brazilian municipality's spending in a year, in reais, by function and in total.

    Stages: empenhado (committed), liquidado (delivered; use it for "gasto"), pago (paid).
    """
    source = lookup.source_of(request)
    subject = find_subject(function) if function else None
    town, notes = await lookup.find_town(source, municipio, uf)
    filing = await lookup.require_filing(source, town, year, subject)
    shown = [subject] if subject else [single(code) for code in FUNCTIONS if code in filing.amounts]
    if subject:
        notes += subject_notes(shown)
    else:
        for each in shown:
            notes += impossible(town, each, year, filing.amounts[each.code])
    asked = {(town, subject or single(TOTAL)): {year}}
    return {
        "municipio": lookup.as_town(town),
        "year": year,
        "functions": [
            {**lookup.as_subject(each), **_stages(filing.amounts[each.code])}
            for each in shown
            if each.code != TOTAL
        ],
        "total": _stages(filing.amounts[TOTAL]),
        "source": lookup.as_citation(filing.provenance),
        "notes": [
            *notes,
            *lookup.place_notes(town),
            *lookup.filing_notes(filing, year),
            *await warnings.on_filings(source, asked, "liquidado"),
            *lookup.source_notes([filing.provenance]),
        ],
    }


@router.get("/population/{municipio:path}")
async def get_population(
    request: Request, municipio: Municipio, year: OptionalYear = None, uf: Uf = ""
) -> PopulationReply:
    """A Brazilian municipality's population. Pass the budget's year; the default is the latest.

    A year with no figure gets the latest earlier one: cite the reply's `year`.
    """
    source = lookup.source_of(request)
    town, notes = await lookup.find_town(source, municipio, uf)
    history = await source.populations(town.ibge_code, [year] if year else [])
    population = pick_population(history, year)
    if population is None:
        years = sorted({figure.year for figure in history})
        raise Refusal(
            "no_population",
            f"No population of {town}{f' for {year} or earlier' if year else ''}. "
            f"{lookup.years_held(years)}{lookup.HOW_TO_ADD[source.kind]}",
            municipio=lookup.as_town(town),
            years=years,
        )
    return {
        "municipio": lookup.as_town(town),
        "year": population.year,
        "requested_year": year,
        "population": population.people,
        "basis": population.basis,
        "source": lookup.as_citation(population.provenance),
        "notes": [
            *notes,
            *lookup.population_notes(population, year),
            *lookup.source_notes([population.provenance]),
        ],
    }


def _stages(amounts: Amounts) -> Stages:
    empenhado, liquidado, pago = (None if c is None else two_places(c) for c in amounts)
    return {"empenhado": empenhado, "liquidado": liquidado, "pago": pago}
