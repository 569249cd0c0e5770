"""Steps that the routes share: reading a source, and saying why a figure is not there."""

from collections.abc import Iterable

from fastapi import Request

from internal_api.domain.directory import Directory
from internal_api.domain.figures import Filing, Population, Provenance
from internal_api.domain.functions import TOTAL, account_name
from internal_api.domain.money import STAGES, two_places
from internal_api.domain.notices import Note, Refusal, note
from internal_api.domain.places import BRASILIA, NORONHA, Municipality
from internal_api.routes.replies import Account, Citation, Row, Town
from internal_api.sources.protocol import Source

DEMO = note("demo", "Demo data, invented for the lab. Do not cite it as official.")
NOT_MUNICIPALITIES = {
    BRASILIA: note(
        "federal_district",
        "Brasília files as the Federal District, which also has a state's duties: "
        "its spending cannot be compared with a municipality's.",
    ),
    NORONHA: note(
        "state_district", "Fernando de Noronha is a district of Pernambuco and files no report."
    ),
}
WHY_NO_REPORT = {
    "demo": "It counts as not filed, which is not zero.",
    "local": "It was not filed, or is not in the imported files; that is not zero.",
    "live": "It was not filed, which is not zero. A report is due on the next 30 April.",
}
HOW_TO_ADD = {"demo": "", "local": " Add it with `govlab-api import FILE`.", "live": ""}


def source_of(request: Request) -> Source:
    source: Source = request.app.state.source
    return source


async def find_town(source: Source, text: str, uf: str) -> tuple[Municipality, list[Note]]:
    directory = await source.directory()
    try:
        town, notes = directory.resolve(text, uf or None)
    except Refusal as refusal:
        if refusal.code == "unknown_municipality":
            refusal.detail += "".join(f" {n['text']}" for n in list_notes(source, directory))
        raise
    if source.kind == "local" and not (uf or town.capital):
        notes += list_notes(source, directory)  # a namesake may be among those not listed
    return town, notes


async def read_filing(
    source: Source, town: Municipality, year: int, account: str | None
) -> Filing | None:
    if town.ibge_code == NORONHA:
        return None
    return await source.filing(town.ibge_code, year, account)


async def require_filing(
    source: Source, town: Municipality, year: int, account: str | None
) -> Filing:
    """A report with a line for `account`, or a refusal that lists what there is."""
    filing = await read_filing(source, town, year, account)
    if filing is None:
        raise await not_filed(source, town, str(year))
    if account is not None and account not in filing.amounts:
        whole = await source.filing(town.ibge_code, year) or filing
        function, _, subfunction = account.partition(".")
        inside = [code for code in whole.amounts if subfunction and code.startswith(function)]
        held = inside or [code for code in whole.amounts if "." not in code]
        rest = f" It may be inside {function}.999." if f"{function}.999" in inside else ""
        raise Refusal(
            "no_function",
            f"The {year} report of {town} has no line for {account} ({account_name(account)})."
            f"{rest} Its lines are in `functions`.",
            municipio=as_town(town),
            functions=[as_account(code) for code in sorted(held) if code != TOTAL],
        )
    return filing


async def not_filed(source: Source, town: Municipality, period: str) -> Refusal:
    years = list(await source.filed_years(town.ibge_code))
    notes = place_notes(town)
    detail = [f"No report of {town} for {period}.", *(special["text"] for special in notes)]
    if town.ibge_code != NORONHA:
        detail += [WHY_NO_REPORT[source.kind], years_held(years)]
    return Refusal("not_filed", " ".join(detail), municipio=as_town(town), years=years, notes=notes)


def years_held(years: Iterable[int]) -> str:
    return f"Years held: {', '.join(map(str, years)) or 'none'}."


def place_notes(town: Municipality) -> list[Note]:
    return [NOT_MUNICIPALITIES[town.ibge_code]] if town.ibge_code in NOT_MUNICIPALITIES else []


def list_notes(source: Source, directory: Directory) -> list[Note]:
    if directory.complete:
        return []
    known = len(directory.towns)
    remedy = " Import an IBGE population sheet to list them all." * (source.kind == "local")
    text = f"Only {known} of Brazil's municipalities are listed.{remedy}"
    return [note("partial_list", text, listed=known)]


def filing_notes(filing: Filing, year: int) -> list[Note]:
    notes = list(filing.notes)
    if stages := [stage for stage in STAGES if filing.amounts[TOTAL].at(stage) == 0]:
        text = f"The {year} report has a total of zero for {', '.join(stages)}: it may be partial."
        notes.append(note("empty_stage", text, year=year, stages=stages))
    return notes


def population_notes(population: Population | None, year: int | None) -> list[Note]:
    if population is None or year in (None, population.year):
        return []
    text = f"No population figure for {year}: the {population.year} {population.basis} is used."
    return [note("earlier_population", text, requested_year=year, year=population.year)]


def source_notes(provenances: Iterable[Provenance]) -> list[Note]:
    notes = []
    for origin in provenances:
        if origin.kind == "demo":
            return [DEMO]
        if origin.stale:
            text = f"{origin.publisher} did not answer: this is a copy of {origin.retrieved_at}."
            notes.append(note("stale", text, retrieved_at=origin.retrieved_at))
    return notes


def as_town(town: Municipality) -> Town:
    return {"ibge_code": town.ibge_code, "name": town.name, "uf": town.uf}


def as_account(code: str) -> Account:
    return {"code": code, "name": account_name(code)}


def as_citation(origin: Provenance) -> Citation:
    return {
        "kind": origin.kind,
        "publisher": origin.publisher,
        "dataset": origin.dataset,
        "reference": origin.reference,
        "sha256": origin.sha256,
        "retrieved_at": origin.retrieved_at,
    }


def as_row(
    town: Municipality,
    year: int,
    centavos: int,
    population: Population | None,
    source_indexes: list[int],
) -> Row:
    people = population.people if population else None
    return {
        "municipio": as_town(town),
        "year": year,
        "amount": two_places(centavos),
        "population": people,
        "population_year": population.year if population else None,
        "per_capita": two_places(centavos, people) if people else None,
        "source_indexes": source_indexes,
    }


def cite(origins: dict[Provenance, int], *used: Provenance | None) -> list[int]:
    """The positions of these among a reply's sources, to which the new ones are added."""
    return [origins.setdefault(origin, len(origins)) for origin in used if origin]
