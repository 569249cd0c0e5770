"""Looks at the reports behind some figures, and the years around them, for signs of trouble."""

from collections.abc import Iterator, Mapping

from internal_api.domain.figures import History
from internal_api.domain.functions import INTRA, TOTAL
from internal_api.domain.money import Amounts, Stage, add_amounts, two_places
from internal_api.domain.notices import Note, note
from internal_api.domain.places import Municipality
from internal_api.domain.plausibility import YEARS_AROUND, implausible, impossible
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
    leaves_out_intra = source.kind != "demo" and (with_total or TOTAL in accounts)
    leaves_out_intra = leaves_out_intra and INTRA not in accounts
    accounts |= {TOTAL, INTRA} if leaves_out_intra else {TOTAL}
    history = await history_of(source, {town.ibge_code for town, _ in asked}, accounts, around)

    notes: list[Note] = []
    for (town, subject), years in asked.items():
        lines = _lines(history, town, subject)
        for year in sorted(years & lines.keys()):
            notes += impossible(town, subject, year, lines[year])
        totals = _at(history.get((town.ibge_code, TOTAL), {}), stage)
        notes += implausible(town, subject, years, _at(lines, stage), totals)
    if leaves_out_intra and asked:
        notes += _intra_excluded(asked, history, stage)
    return notes


def _lines(history: History, town: Municipality, subject: Subject) -> Mapping[int, Amounts]:
    held = [history.get((town.ibge_code, account), {}) for account in subject.accounts]
    if len(held) == 1:
        return held[0]
    years = {year for lines in held for year in lines}
    return {year: add_amounts([lines[year] for lines in held if year in lines]) for year in years}


def _at(lines: Mapping[int, Amounts], stage: Stage) -> dict[int, int]:
    return {year: found for year, line in lines.items() if (found := line.at(stage)) is not None}


def _intra_excluded(asked: Asked, history: History, stage: Stage) -> Iterator[Note]:
    text = "The total leaves out intra-budget spending, which one body of a town pays to another"
    (town, year), *others = {(town, year) for (town, _), years in asked.items() for year in years}
    amount = _at(history.get((town.ibge_code, INTRA), {}), stage).get(year)
    if others or amount is None:
        yield note("intra_excluded", f"{text}.")
    elif amount:
        values = {**town._asdict(), "year": year, "stage": stage, "amount": two_places(amount)}
        yield note("intra_excluded", f"{text}: R$ {two_places(amount)} more, {stage}.", **values)
