"""Every quantity that a reply of the budget API holds."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from agent.budget.facts import Eligible, Fact, Labels, Place, Population
from agent.budget.figures import INTRA_BUDGET, TOTAL, Account, Figure, Note, Town
from agent.budget.replies import (
    Coverage,
    Measured,
    PopulationReply,
    QueryReply,
    QueryRow,
    RankingReply,
    Reply,
    SearchReply,
    SeriesReply,
    ShareReply,
)
from agent.grounding.numbers import decimal_of
from agent.grounding.quantities import Path, Quantity

# The amounts that a note may hold, each with the fields that give its year and its stage.
_NOTED_AMOUNTS = {
    "amount": ("year", "stage"),
    "limit": ("year", "limit_stage"),
    "other_amount": ("other_year", "stage"),
}


def quantities_in(reply: Reply) -> Iterator[Quantity]:
    match reply:
        case PopulationReply():
            years = frozenset({reply.year, reply.requested_year or reply.year})
            # A learner's server may have one population, and no notion of the year asked.
            serves = years if reply.basis or reply.requested_year else None
            towns = frozenset([reply.municipio])
            yield _people(towns, reply.year, reply.population, serves, ("population",))
        case QueryReply():
            yield from _query(reply)
        case SearchReply():
            yield from _counts(reply.count, len(reply.matches))
            for match in reply.matches:
                town = frozenset([Town(match.ibge_code, match.name, match.uf)])
                yield Fact(Decimal(match.ibge_code), "count", labels=Labels(town))
        case _:
            for path, figure in reply.figures():
                yield from _figure(figure, path)
    match reply:
        case RankingReply():
            yield from _ranking(reply)
        case SeriesReply():
            yield from _counts(len(reply.rows))
        case ShareReply() if reply.percent is not None:
            part, whole = (_amount(figure, path) for path, figure in reply.figures())
            share = replace(part, value=reply.percent, unit="percent", path=("percent",))
            yield replace(share, operation="share", operands=(part, whole), against=whole.labels)
    named = " ".join(f"{source.dataset} {source.reference}" for source in set(reply.cited()))
    yield from _counts(*map(int, re.findall(r"\b\d{1,6}\b", named)))  # as in "SGS 433"
    for at, note in enumerate(reply.notes):
        yield from _noted(note, ("notes", at))


def _amount(figure: Figure, path: Path) -> Fact:
    alone = replace(
        figure, population=None, population_year=None, per_capita=None, real_per_capita=None
    )
    value = figure.amount or Decimal(0)
    return Fact(value, "money", path=path, labels=Labels.of(figure), figures=(alone,))


def _figure(figure: Figure, path: Path) -> Iterator[Fact]:
    amount = _amount(figure, path)
    each = replace(amount, per_person=True, figures=(figure,))
    forms = [
        (amount, figure.amount, None),
        (each, figure.per_capita, None),
        (amount, figure.real_amount, figure.base_year),
        (each, figure.real_per_capita, figure.base_year),
    ]
    for form, value, base_year in forms:
        if value is not None:
            yield replace(form, value=value, base_year=base_year)
    if figure.population:
        year = figure.population_year or max(figure.years)
        yield _people(amount.labels.town, year, figure.population, frozenset(figure.years), path)


def _people(
    towns: frozenset[Town], year: int, people: int, serves: frozenset[int] | None, path: Path
) -> Population:
    labels = Labels(towns, frozenset([year]))
    return Population(Decimal(people), "people", path=path, labels=labels, serves=serves)


def _counts(*counts: int) -> Iterator[Quantity]:
    return (Quantity(Decimal(count), "count") for count in counts)


def _coverage(coverage: Coverage) -> Iterator[Quantity]:
    yield Eligible(Decimal(coverage.eligible), "count", missing=coverage.missing_count)
    unnamed = coverage.missing_count - len(coverage.missing)
    yield from _counts(coverage.counted, coverage.missing_count, unnamed)


def _places(of: Fact, rank: int, count: int, ascending: bool) -> Iterator[Quantity]:
    place = Place(Decimal(rank), "rank", path=of.path, labels=of.footprint, figures=of.figures)
    yield replace(place, from_lowest=ascending)
    other_end = Decimal(count + 1 - rank)
    yield replace(place, value=other_end, from_lowest=not ascending, as_listed=False)
    if of.path[:1] == ("focus",):
        yield from _counts(rank - 1, count - rank)  # how many are ahead of it, and behind


def _ranking(reply: RankingReply) -> Iterator[Quantity]:
    per_person = reply.measure == "per_capita"
    for path, figure in reply.figures():
        ranked = _amount(figure, path)
        ranked = replace(ranked, figures=(figure,)) if per_person else ranked
        yield from _places(ranked, figure.rank or 0, reply.count, reply.order == "asc")
    labels = Labels.of(Figure(None, (reply.year,), reply.function, reply.stage, None))
    yield Fact(reply.median, "money", per_person, None, "median", path=("median",), labels=labels)
    yield from _coverage(reply.coverage)
    yield from _counts(len(reply.rows))


def _query(reply: QueryReply) -> Iterator[Quantity]:
    ordered = []
    for path, row in reply.located_rows():
        yield from (facts := list(_row(reply, row, path)))
        yield from _counts(row.town_count)
        percents = [fact for fact in facts if fact.operation == "change"]
        ordered += percents if reply.order_by == "percent" else facts[:1]
        if row.rank and reply.summary:
            yield from _places(facts[0], row.rank, reply.summary.count, reply.order == "asc")
    if reply.summary and ordered:
        yield from _summary(reply, ordered)
    yield from _coverage(reply.coverage)
    yield from _counts(reply.count, len(reply.rows), len(reply.years))
    limits = [reply.above, reply.below, reply.scope.min_population, reply.scope.max_population]
    yield from (Quantity(Decimal(limit)) for limit in limits if limit is not None)


def _summary(reply: QueryReply, rows: list[Fact]) -> Iterator[Quantity]:
    assert reply.summary
    first = rows[0]
    varying = {axis for row in rows for axis in first.footprint.differences(row.footprint)}
    varying |= {"town"} if reply.coverage.counted > 1 else set()
    labels = first.footprint._replace(**{axis: frozenset() for axis in varying})
    of_all = replace(first, operands=(), path=("summary",), labels=labels, against=None, figures=())
    yield replace(of_all, value=reply.summary.median, operation="median")
    for weighted, mean in [(False, reply.summary.mean), (True, reply.summary.weighted_mean)]:
        if mean is not None:
            yield replace(of_all, value=mean, operation="mean", weighted=weighted)
    yield from _counts(reply.summary.count)


def _row(reply: QueryReply, row: QueryRow, path: Path) -> Iterator[Fact]:
    """The row's value comes first."""
    went_in = tuple(reply.figures_of(row))
    parts = [_measured(reply, part, row, path) for part in row.parts]
    sides = [_combined(reply, _measured(reply, side, row, path)) for side in row.sides]
    if row.change:
        start, end = sides
        change = replace(end, against=start.labels, figures=went_in)
        difference = replace(change, value=row.value, operation="difference", operands=(end, start))
        yield difference
        if row.nominal is not None:
            yield replace(difference, value=row.nominal, base_year=None)
        ratio = replace(change, per_person=False, period=None, operands=(end, start))
        if (times := row.change.ratio) is not None:
            yield replace(ratio, value=times, unit="times", operation="ratio")
        if (percent := row.change.percent) is not None:
            growth = replace(ratio, value=percent, unit="percent", operation="change")
            yield replace(growth, operands=(start, end))
            yield replace(growth, value=100 + percent, operation="share")
    else:
        sides = [replace(sides[0], figures=went_in)]
    for one, fact in zip([*row.sides, *row.parts], [*sides, *parts], strict=True):
        figure = reply.figure(one, row)
        yield fact
        if one.nominal is not None:
            yield replace(fact, value=one.nominal, base_year=None)
        yield from _figure(replace(figure, per_capita=None, real_per_capita=None), path)
        if one.base is not None:
            yield Fact(one.base, "money", path=path, labels=_base_labels(reply, figure))


def _measured(reply: QueryReply, one: Measured, row: QueryRow, path: Path) -> Fact:
    figure = reply.figure(one, row)
    fact = Fact(
        one.value,
        "money" if reply.unit == "BRL" else "percent",
        reply.per_capita,
        None if reply.per == "year" else reply.per,
        path=path,
        labels=Labels.of(figure),
        base_year=reply.base_year,
        figures=(figure,),
    )
    base = _base_labels(reply, figure)
    if reply.measure == "gap":
        return replace(fact, operation="difference", labels=base, against=fact.labels)
    return fact if reply.measure == "amount" else replace(fact, operation="share", against=base)


def _combined(reply: QueryReply, fact: Fact) -> Fact:
    combinations = {reply.over_towns, reply.over_years, reply.over_functions}
    if "median" in combinations:
        return replace(fact, operation="median", against=None)
    if "mean" in combinations:
        return replace(fact, operation="mean", against=None, weighted=reply.weighted)
    return replace(fact, operation="sum") if "sum" in combinations and not fact.operation else fact


def _base_labels(reply: QueryReply, figure: Figure) -> Labels:
    labels = Labels.of(figure)
    match reply.measure:
        case "share_of_total":
            return labels._replace(account=frozenset([TOTAL]))
        case "share_of_function":
            parts = figure.account.accounts or (figure.account,)
            return labels._replace(account=frozenset(Account(p.function_code, "") for p in parts))
        case "share_of_towns":
            return labels._replace(town=frozenset())
    return labels._replace(stage=frozenset([reply.of_stage or reply.stage]))


def _noted(note: Note, path: Path) -> Iterator[Quantity]:
    values = note.values
    for name, given in values.items():
        if (value := decimal_of(given)) is None or name == "eligible":
            continue
        if name not in _NOTED_AMOUNTS:
            yield Quantity(value, "count" if isinstance(given, int) else "plain", path=path)
            continue
        if values.get("function") == "combined":  # the note does not say of which accounts
            yield Quantity(value, "money", path=path)
            continue
        year, stage = (values.get(field) for field in _NOTED_AMOUNTS[name])
        is_of_town = {"ibge_code", "name", "uf"} <= values.keys()
        town = Town(values["ibge_code"], values["name"], values["uf"]) if is_of_town else None
        function = values.get("function")
        account = Account(function, "") if isinstance(function, str) else INTRA_BUDGET
        labels = Labels(_if_any(town), _if_any(year), _if_any(account), _if_any(stage))
        yield Fact(value, "money", path=path, labels=labels)


def _if_any(label: object) -> frozenset[Any]:
    return frozenset([label] if isinstance(label, Town | Account | int | str) else [])
