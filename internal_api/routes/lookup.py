"""Steps that the routes share: reading a source, and saying why a figure is not there."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from fastapi import Request

from internal_api.domain.directory import Directory
from internal_api.domain.figures import CENSUS_YEAR, Filing, Population, PriceIndex, Provenance
from internal_api.domain.functions import INTRA, TOTAL, account_name
from internal_api.domain.money import STAGES, Amounts, two_places
from internal_api.domain.notices import Note, Refusal, note
from internal_api.domain.places import BRASILIA, NORONHA, Municipality
from internal_api.domain.subjects import Subject, subject_notes
from internal_api.routes.lines import LineReader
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
_LEGAL_MINIMUMS = {"10": "15% minimum for health", "12": "25% minimum for education"}


def source_of(request: Request) -> Source:
    source: Source = request.app.state.source
    return source


async def find_town(
    source: Source, text: str, uf: str, elsewhere_too: bool = False
) -> tuple[Municipality, list[Note]]:
    """With `elsewhere_too`, the state settles a homonym but the town may lie outside it."""
    directory = await source.directory()
    try:
        town, notes = directory.resolve(text, uf or None)
    except Refusal as refusal:
        if uf and elsewhere_too:
            return await find_town(source, text, "")
        if refusal.code == "unknown_municipality":
            refusal.detail += texts(list_notes(source, directory))
        raise
    if source.kind == "local" and not (uf or town.capital):
        notes += list_notes(source, directory)  # a namesake may be among those not listed
    return town, notes


async def read_filing(
    source: Source, town: Municipality, year: int, subject: Subject | None
) -> Filing | None:
    """A group of accounts gets a line of its own, under its code."""
    if town.ibge_code == NORONHA:
        return None
    if subject is None or subject.accounts == (subject.code,):
        return await source.filing(town.ibge_code, year, subject.code if subject else None)
    filing = await source.filing(town.ibge_code, year)
    if filing is None or filing.amounts.keys().isdisjoint(subject.accounts):
        return filing
    reader = LineReader(source, frozenset([town.ibge_code]))
    sums = [await reader.read(subject.accounts, year, stage, fill=True) for stage in STAGES]
    line = Amounts(*(each.centavos.get(town.ibge_code) for each in sums))
    return replace(filing, amounts={**filing.amounts, subject.code: line})


async def require_filing(
    source: Source, town: Municipality, year: int, subject: Subject | None
) -> Filing:
    """A report with a line for `subject`, or a refusal that lists what there is."""
    filing = await read_filing(source, town, year, subject)
    if filing is None:
        raise await not_filed(source, town, str(year))
    if subject is not None and subject.code not in filing.amounts:
        whole = await source.filing(town.ibge_code, year) or filing
        function, _, subfunction = subject.accounts[0].partition(".")
        inside = [code for code in whole.amounts if subfunction and code.startswith(function)]
        held = inside or [code for code in whole.amounts if "." not in code]
        rest = f" It may be inside {function}.999." if f"{function}.999" in inside else ""
        notes = subject_notes([subject])
        raise Refusal(
            "no_function",
            f"The {year} report of {town} has no line for {subject.code} ({subject.name}).{rest} "
            f"Its lines are in `functions`.{texts(notes)}",
            municipio=as_town(town),
            functions=[as_account(code) for code in sorted(held) if code not in (TOTAL, INTRA)],
            notes=notes,
        )
    return filing


async def not_filed(source: Source, town: Municipality, period: str) -> Refusal:
    years = list(await source.filed_years(town.ibge_code))
    notes = place_notes(town)
    detail = [f"No report of {town} for {period}.", *(special["text"] for special in notes)]
    if town.ibge_code != NORONHA:
        detail += [WHY_NO_REPORT[source.kind], years_held(years)]
    return Refusal("not_filed", " ".join(detail), municipio=as_town(town), years=years, notes=notes)


async def prices_for(source: Source, base_year: int | None) -> PriceIndex:
    if base_year is None:
        return PriceIndex({}, [])
    prices = await source.price_index()
    if base_year not in prices.means:
        years = sorted(prices.means)
        raise Refusal(
            "no_price_index",
            f"No IPCA for all twelve months of {base_year}, so it cannot be the base year. "
            f"{years_held(years)}{HOW_TO_ADD[source.kind]}",
            years=years,
        )
    return prices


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
    notes = []
    if population and year not in (None, population.year):
        text = f"No population figure for {year}: the {population.year} {population.basis} is used."
        notes.append(note("earlier_population", text, requested_year=year, year=population.year))
    if population and population.basis == "preview":
        text = "The population is IBGE's preview, not the Census. Import the Census's results."
        notes.append(note("census_preview", text, year=population.year))
    return notes


def census_break(counts: Iterable[tuple[int, int | None]]) -> Iterator[Note]:
    """`counts` are the populations' years in order, each with its figure if it is one town's."""
    for (year_before, before), (year_after, after) in pairwise(counts):
        if year_before < CENSUS_YEAR <= year_after:
            moved = f", from {before} in {year_before} to {after} in {year_after}" if after else ""
            yield note(
                "census_break",
                f"The {CENSUS_YEAR} Census reset the population{moved}: "
                "figures per inhabitant do not compare across it.",
                census_year=CENSUS_YEAR,
                year_before=year_before,
                before=before,
                year_after=year_after,
                after=after,
            )
        elif year_before == CENSUS_YEAR < year_after:
            yield note(
                "after_census",
                f"IBGE's estimates mostly correct the {CENSUS_YEAR} Census upwards, so part of a "
                "change per inhabitant comes from the change of population source.",
                census_year=CENSUS_YEAR,
            )


def minimum_notes(subject: Subject) -> Iterator[Note]:
    if minimum := _LEGAL_MINIMUMS.get(subject.code):
        text = f"This share cannot test the {minimum}, which counts only tax revenue."
        yield note("not_legal_minimum", text)


def texts(notes: Iterable[Note]) -> str:
    """To follow a refusal's detail."""
    return "".join(f" {each['text']}" for each in notes)


def distinct(notes: Iterable[Note]) -> list[Note]:
    return list({each["text"]: each for each in notes}.values())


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


def as_subject(subject: Subject) -> Account:
    return {"code": subject.code, "name": subject.name}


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
