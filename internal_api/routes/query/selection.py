"""Turns what was asked for into towns, years and subjects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from internal_api.domain.directory import Directory
from internal_api.domain.functions import FUNCTIONS, TOTAL, function_of, subfunctions_of
from internal_api.domain.notices import Note, Refusal, note
from internal_api.domain.places import BRASILIA, CAPITALS, REGIONS, Municipality, region_of, uf_of
from internal_api.domain.query import has_two_sides
from internal_api.domain.subjects import Subject, find_subject, single, subject_notes
from internal_api.routes import lookup
from internal_api.routes.parameters import MAX_YEARS
from internal_api.routes.query.parameters import Parameters
from internal_api.sources.protocol import Source, residents_of

FIRST_REPORTS = 2013
_NEARLY_ALL = 0.9


@dataclass
class Towns:
    directory: Directory
    codes: Sequence[int] = ()
    named: list[Municipality] = field(default_factory=list)
    excepted: list[Municipality] = field(default_factory=list)
    focus: Municipality | None = None
    unsized: frozenset[int] = frozenset()
    notes: list[Note] = field(default_factory=list)


async def select_towns(source: Source, asked: Parameters) -> Towns:
    """All but the band of population, which depends on the year."""
    towns = Towns(await source.directory())
    uf = asked.uf[0] if len(asked.uf) == 1 else ""

    async def find(text: str, elsewhere_too: bool) -> Municipality:
        try:
            town, notes = await lookup.find_town(source, text, uf, elsewhere_too)
        except Refusal as refusal:
            refusal.extra["municipio_asked"] = text
            raise
        towns.notes += notes
        return town

    towns.named = list(dict.fromkeys([await find(text, False) for text in asked.towns]))
    towns.excepted = [await find(text, True) for text in asked.except_towns]
    towns.focus = await find(asked.focus, True) if asked.focus else None
    codes = [town.ibge_code for town in towns.named] or _group(towns.directory, asked)
    excepted = {town.ibge_code for town in towns.excepted}
    towns.codes = [code for code in codes if code not in excepted] if excepted else codes
    if asked.over_towns == "change" and not has_two_sides(asked.group_by, towns.codes):
        raise Refusal("invalid_request", "A change needs two different places, each with a town.")
    return towns


def _group(directory: Directory, asked: Parameters) -> Sequence[int]:
    """States and regions come in the order asked, which a change between them follows."""
    codes = sorted(CAPITALS) if asked.capitals else directory.municipal_codes
    in_regions = [uf for region in asked.region for uf in REGIONS[region]]
    if not asked.uf and not in_regions:
        return codes
    states = list(dict.fromkeys(asked.uf or in_regions))
    if asked.uf and in_regions:
        states = [uf for uf in states if uf in in_regions]
        if asked.group_by == "region":
            states.sort(key=in_regions.index)
    chosen = [code for code in codes if uf_of(code) in states]
    return sorted(chosen, key=lambda code: states.index(uf_of(code)))


async def keep_band(source: Source, asked: Parameters, towns: Towns, year: int) -> None:
    """A town of unknown size stays, to be reported as missing. Refuses if none is left."""
    if asked.banded:
        low, high = asked.min_population or 0, asked.max_population
        if high is not None and low > high:
            raise Refusal("invalid_request", "min_population is above max_population. Swap them.")
        band = range(low, 10**10 if high is None else high + 1)
        sizes = (await residents_of(source, year, towns.codes)).people
        towns.unsized = frozenset(towns.codes).difference(sizes)
        towns.codes = [c for c in towns.codes if c not in sizes or sizes[c] in band]
    if not towns.codes:
        notes = lookup.list_notes(source, towns.directory)
        if asked.uf == ["DF"]:
            notes = [lookup.NOT_MUNICIPALITIES[BRASILIA]]
        detail = f"No municipality passes those filters. Widen them.{lookup.texts(notes)}"
        raise Refusal("no_municipalities", detail, notes=notes)


async def select_years(
    source: Source, asked: Parameters, towns: Towns
) -> tuple[list[int], list[Note]]:
    years = sorted(set(asked.years))
    if not years:
        first, last = await _whole_years(source, towns)
        if asked.since:
            years = list(range(asked.since, max(last, asked.since) + 1))
        else:
            years = list(range(max(first, last + 1 - (asked.last_years or 1)), last + 1))
    if len(years) > MAX_YEARS:
        raise Refusal("invalid_request", f"Give a period of {MAX_YEARS} years at most.")
    if asked.over_years == "change":
        years = [years[0] if len(years) > 1 else years[0] - 1, years[-1]]
    if asked.years and set(years) <= set(asked.years):
        return years, []
    text = f"The years were not all given: {', '.join(map(str, years))} taken."
    return years, [note("year_assumed", text, years=years)]


async def _whole_years(source: Source, towns: Towns) -> tuple[int, int]:
    """The first year held, and the latest in which nearly all of these towns have a report."""
    if source.kind == "live":
        today = date.today()
        return FIRST_REPORTS, today.year - (1 if today.month > 4 else 2)  # due on 30 April
    held = set(await source.filed_years())
    if not held:
        detail = f"The data hold no report.{lookup.HOW_TO_ADD[source.kind]}"
        raise Refusal("not_filed", detail, years=[])
    for town in towns.named:
        held = held.intersection(await source.filed_years(town.ibge_code)) or held
    # One town's early report does not make a year whole, so the capitals are asked too.
    panel = CAPITALS.union(towns.codes) if towns.named else set(towns.codes)
    counts = {}
    for year in sorted(held, reverse=True):
        column = await source.column(year, TOTAL, "liquidado", panel)
        counts[year] = len(column.filed.keys() & panel)
        if counts[year] >= _NEARLY_ALL * len(panel):
            break
    enough = _NEARLY_ALL * max(counts.values())
    return min(held), max(year for year, count in counts.items() if count >= enough)


def select_subjects(asked: Parameters) -> tuple[list[Subject], list[Note]]:
    subjects = list(dict.fromkeys(map(find_subject, asked.functions or [TOTAL])))
    notes = subject_notes(subjects)
    accounts = [account for subject in subjects for account in subject.accounts]
    if asked.breakdown:
        accounts = [part for each in accounts for part in (FUNCTIONS if each == TOTAL else [each])]
        if asked.breakdown == "subfunctions":
            accounts = [
                part
                for each in accounts
                for part in (subfunctions_of(each) if each in FUNCTIONS else [each])
            ]
        subjects = list(map(single, dict.fromkeys(accounts)))
    if asked.measure == "share_of_function" and not all(map(function_of, accounts)):
        detail = "share_of_function takes subfunctions. For a function, use share_of_total."
        raise Refusal("invalid_request", detail)
    if asked.over_functions == "change" and len(subjects) != 2:
        raise Refusal("invalid_request", "over_functions=change takes two functions.")
    return subjects, notes


def scope_notes(source: Source, asked: Parameters, towns: Towns) -> list[Note]:
    if towns.named:
        return [each for town in towns.named for each in lookup.place_notes(town)]
    if not asked.capitals:
        return lookup.list_notes(source, towns.directory)
    if asked.uf or (asked.region and region_of(BRASILIA) not in asked.region):
        return []
    return [note("brasilia_excluded", "Brasília is left out: it is not a municipality.")]
