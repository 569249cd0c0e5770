"""Looks at the reports behind some figures, and the years around them, for signs of trouble."""

from collections.abc import Mapping

from internal_api.domain.figures import History
from internal_api.domain.functions import INTRA, TOTAL
from internal_api.domain.money import STAGES, Amounts, Stage, add_amounts, two_places
from internal_api.domain.notices import Note, note
from internal_api.domain.places import Municipality
from internal_api.domain.plausibility import YEARS_AROUND, implausible, impossible, leaps
from internal_api.domain.subjects import Subject
from internal_api.sources.protocol import Source, history_of

Asked = dict[tuple[Municipality, Subject], set[int]]  # the years of each town and subject


async def on_filings(
    source: Source, asked: Asked, stage: Stage, with_total: bool = False
) -> list[Note]:
    """`with_total` says that the figures are shares of the total."""
    accounts = {account for _, subject in asked for account in subject.accounts}
    reach = range(-YEARS_AROUND, YEARS_AROUND + 1)
    around = {year + step for year in set().union(*asked.values()) for step in reach}
    history = await history_of(source, {town.ibge_code for town, _ in asked}, accounts, around)
    notes: list[Note] = []
    leaping = {}
    for (town, subject), years in asked.items():
        lines = _lines(history, town, subject)
        for year in sorted(years & lines.keys()):
            notes += impossible(town, subject, year, lines[year])
        if leaps(amounts := _at(lines, stage)):
            leaping[town, subject] = amounts
    if leaping:
        history = await history_of(source, {town.ibge_code for town, _ in leaping}, [TOTAL], around)
        for (town, subject), amounts in leaping.items():
            totals = _at(history.get((town.ibge_code, TOTAL), {}), stage)
            notes += implausible(town, subject, asked[town, subject], amounts, totals)
    of_total = with_total or TOTAL in accounts
    if asked and of_total and INTRA not in accounts and source.kind != "demo":
        notes += await _intra_excluded(source, asked, stage)
    return notes


def _lines(history: History, town: Municipality, subject: Subject) -> Mapping[int, Amounts]:
    held = [history.get((town.ibge_code, account), {}) for account in subject.accounts]
    if len(held) == 1:
        return held[0]
    years = {year for lines in held for year in lines}
    return {year: add_amounts([lines[year] for lines in held if year in lines]) for year in years}


def _at(lines: Mapping[int, Amounts], stage: Stage) -> dict[int, int]:
    at = STAGES.index(stage)
    return {year: found for year, line in lines.items() if (found := line[at]) is not None}


async def _intra_excluded(source: Source, asked: Asked, stage: Stage) -> list[Note]:
    """With its amount, for one report. Nothing, if that report has none."""
    text = "The total leaves out intra-budget spending, which one body of a town pays to another"
    (town, year), *others = {(town, year) for (town, _), years in asked.items() for year in years}
    history = await history_of(source, [town.ibge_code], [INTRA], [year])
    amount = _at(history.get((town.ibge_code, INTRA), {}), stage).get(year)
    if others or amount is None:
        return [note("intra_excluded", f"{text}.")]
    values = {**town._asdict(), "year": year, "stage": stage, "amount": two_places(amount)}
    text += f": R$ {two_places(amount)} more, {stage}."
    return [note("intra_excluded", text, **values)] if amount else []
