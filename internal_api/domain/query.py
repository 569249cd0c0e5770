"""What an analysis measures and how it combines, and the arithmetic of both.

Sums come first, then means and medians, then a change. Values are in hundredths, of a real or of
a percentage point, and each list holds one for each place.
"""

import calendar
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from operator import add, sub
from typing import Literal, NamedTuple, TypeVar

from internal_api.domain.money import Number, Stage
from internal_api.domain.places import region_of, uf_of
from internal_api.domain.quotients import Differences, Quotients
from internal_api.domain.subjects import Subject, combined

Measure = Literal[
    "amount", "share_of_total", "share_of_function", "share_of_towns", "execution_rate", "gap"
]
Combine = Literal["each", "sum", "mean", "median", "change"]
Period = Literal["year", "month", "day"]
Grouping = Literal["uf", "region"]
N = TypeVar("N", bound=Number)

IN_REAIS = ("amount", "gap")
BETWEEN_STAGES = ("execution_rate", "gap")
AVERAGES = ("mean", "median")
_WHOLE = Decimal(100 * 100)  # 100%, in hundredths


@dataclass(frozen=True)
class Query:
    subjects: Sequence[Subject]
    years: Sequence[int]  # in order
    stage: Stage
    measure: Measure = "amount"
    of_stage: Stage = "empenhado"
    per_capita: bool = False
    per: Period = "year"
    deflators: Mapping[int, Decimal] | None = None  # by year, for real terms
    over_towns: Combine = "each"
    over_years: Combine = "each"
    over_functions: Combine = "each"
    group_by: Grouping | None = None
    zeros: bool = False  # whether a report with no line at all counts as zero

    @property
    def is_ratio(self) -> bool:
        """Whether towns can be averaged with or without weights."""
        return self.per_capita or self.measure not in (*IN_REAIS, "share_of_towns")


class Tally(NamedTuple):
    """One subject in one year, in centavos."""

    subject: Subject
    year: int
    amounts: Sequence[int]
    bases: Sequence[int]  # what an amount is a share of, or is taken from; else empty
    people: Sequence[int]  # empty unless per inhabitant

    def only(self, positions: Sequence[int]) -> "Tally":
        amounts, bases, people = (
            [values[at] for at in positions] if values else []
            for values in (self.amounts, self.bases, self.people)
        )
        return Tally(self.subject, self.year, amounts, bases, people)


class Group(NamedTuple):
    label: str | None  # its state or region
    towns: Sequence[int]


@dataclass(frozen=True)
class Figures:
    subject: Subject
    years: Sequence[int]
    towns: Sequence[int]
    groups: Sequence[Group]  # the places, if towns are combined
    values: Sequence[Number]
    # What the values come from, unless they are averages or changes.
    amounts: Sequence[int] = ()
    bases: Sequence[int] = ()
    people: Sequence[int] = ()
    ends: tuple["Figures", "Figures"] | None = None  # of a change

    def towns_at(self, at: int) -> Sequence[int]:
        return self.groups[at].towns if self.groups else [self.towns[at]]


def compute(query: Query, grid: Sequence[Sequence[Tally]], towns: Sequence[int]) -> Figures:
    """`grid` is by subject and then year, and all of it goes into each value."""
    if query.over_years == "change":
        start, end = (_combine(query, [[row[at]] for row in grid], towns) for at in (0, -1))
    elif query.over_functions == "change":
        start, end = (_combine(query, [grid[at]], towns) for at in (0, -1))
    elif query.over_towns == "change":
        both = _combine(query, grid, towns)
        start, end = (_only(both, at) for at in (0, 1))
    else:
        return _combine(query, grid, towns)
    return Figures(
        combined([row[0].subject for row in grid]),
        [tally.year for tally in grid[0]],
        towns,
        [Group(None, towns)] if query.over_towns == "change" else end.groups,
        Differences(end.values, start.values),
        ends=(start, end),
    )


def percent(part: Number, whole: Number) -> Decimal | None:
    return part * _WHOLE / whole if whole > 0 else None


def mean(values: Sequence[Number | float]) -> Decimal:
    return Decimal(sum(values)) / len(values)


def label_of(group_by: Grouping | None, code: int) -> str | None:
    if group_by is None:
        return None
    return uf_of(code) if group_by == "uf" else region_of(code)


def has_two_sides(group_by: Grouping | None, towns: Sequence[int]) -> bool:
    return len({label_of(group_by, code) or code for code in towns}) == 2


def _combine(query: Query, grid: Sequence[Sequence[Tally]], towns: Sequence[int]) -> Figures:
    members = _members(query, towns)
    if members and query.over_towns not in AVERAGES:
        grid = [[_pooled(query, tally, members) for tally in row] for row in grid]
    by_subject = []
    for row in grid:
        periods = [row] if query.over_years == "sum" else [[tally] for tally in row]
        by_period = [_measure(query, period) for period in periods]
        by_subject.append(_across(query.over_years, by_period))
    values = _across(query.over_functions, by_subject)
    if query.over_towns in AVERAGES:
        values = [_average(query.over_towns, [values[at] for at in each]) for each in members]
    groups = [
        Group(label_of(query.group_by, towns[each[0]]), [towns[at] for at in each])
        for each in members
    ]
    tallies = grid[0]
    subject = combined([row[0].subject for row in grid])
    figures = Figures(subject, [tally.year for tally in tallies], towns, groups, values)
    if {query.over_towns, query.over_years, query.over_functions} & {*AVERAGES}:
        return figures
    return replace(
        figures,
        amounts=_added([tally.amounts for tally in tallies]),
        bases=_added([tally.bases for tally in tallies]),
        people=tallies[0].people if len(tallies) == 1 else (),
    )


def _members(query: Query, towns: Sequence[int]) -> list[list[int]]:
    """The positions of the towns that make each combined place."""
    if query.over_towns == "each":
        return []
    if query.over_towns == "change" and query.group_by is None:
        return [[at] for at in range(len(towns))]
    members = defaultdict(list)
    for at, code in enumerate(towns):
        members[label_of(query.group_by, code)].append(at)
    return list(members.values())


def _pooled(query: Query, tally: Tally, members: Sequence[Sequence[int]]) -> Tally:
    def pool(values: Sequence[int]) -> list[int]:
        return [sum(values[at] for at in each) for each in members] if values else []

    shared_base = query.measure == "share_of_towns"
    bases = tally.bases[: len(members)] if shared_base else pool(tally.bases)
    return tally._replace(amounts=pool(tally.amounts), bases=bases, people=pool(tally.people))


def _measure(query: Query, period: Sequence[Tally]) -> Sequence[Number]:
    """Over several years, a percentage is that of the sums."""
    if query.measure not in IN_REAIS:
        amounts = _added([tally.amounts for tally in period])
        bases = _added([tally.bases for tally in period])
        return [amount * _WHOLE / base for amount, base in zip(amounts, bases, strict=True)]
    values = _added([_in_reais(query, tally) for tally in period])
    if query.per == "year":
        return values
    days = sum(366 if calendar.isleap(tally.year) else 365 for tally in period)
    length = Decimal(12 * len(period) if query.per == "month" else days)
    return [value / length for value in values]


def _in_reais(query: Query, tally: Tally) -> Sequence[Number]:
    amounts = tally.amounts
    if query.measure == "gap":
        amounts = list(map(sub, tally.bases, amounts))
    values: Sequence[Number] = Quotients(amounts, tally.people) if query.per_capita else amounts
    if query.deflators:
        deflator = query.deflators[tally.year]
        values = [value * deflator for value in values]
    return values


def _added(lists: Sequence[Sequence[N]]) -> Sequence[N]:
    total = lists[0]
    for values in lists[1:]:
        total = list(map(add, total, values))
    return total


def _across(how: Combine, lists: Sequence[Sequence[Number]]) -> Sequence[Number]:
    if len(lists) == 1:
        return lists[0]
    return [_average(how, values) for values in zip(*lists, strict=True)]


def _average(how: Combine, values: Sequence[Number]) -> Decimal:
    return mean(values) if how == "mean" else statistics.median(map(Decimal, values))


def _only(figures: Figures, at: int) -> Figures:
    one = slice(at, at + 1)
    return replace(
        figures,
        groups=figures.groups[one],
        values=[figures.values[at]],
        amounts=figures.amounts[one],
        bases=figures.bases[one],
        people=figures.people[one],
    )
