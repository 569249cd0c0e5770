"""Which calculations on budget figures mean something, and what their results are for."""

from calendar import isleap
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations, permutations

from agent.budget.facts import Fact, Labels, Population, as_fact
from agent.grounding.arithmetic import PERIODS, Meaningless, compared, compute
from agent.grounding.quantities import Operation, Quantity


def combine(operation: Operation, operands: Sequence[Quantity], length: Decimal | None) -> Quantity:
    facts = [operand for operand in operands if isinstance(operand, Fact)]
    if operation == "per_day" and facts and not length:
        is_leap = [isleap(year) for year in facts[0].labels.year] == [True]
        length = Decimal(366 if is_leap else 365)
    result = compute(operation, operands, length)
    if not facts:
        return result
    if any(operand.unit in ("count", "rank") for operand in operands):
        raise Meaningless("A count or a place is no operand. For an average, use `mean`.")
    figures = tuple(figure for fact in facts for figure in fact.figures)
    first = facts[0]
    if operation == "per_capita":
        _check_per_capita(*operands)
    elif operation in PERIODS:
        _check_spread(first)
    elif operation in ("sum", "mean"):
        _check_terms(operation, facts)
        labels = first.footprint.union(*(fact.footprint for fact in facts))
        return as_fact(result, labels=labels, base_year=_prices(facts), figures=figures)
    elif len(facts) == 2:
        subject, base = (facts[operands.index(side)].footprint for side in compared(result))
        _check_comparison(operation, facts, subject, base)
        meaning = {"labels": subject, "against": base, "base_year": _prices(facts)}
        return as_fact(result, **meaning, figures=figures)
    return as_fact(result, labels=first.footprint, base_year=first.base_year, figures=figures)


def serves(amount: Fact, people: Population) -> bool:
    years = amount.labels.year
    is_its_year = len(years) == 1 and (people.serves is None or years <= people.serves)
    return is_its_year and people.labels.town == amount.labels.town


def _check_per_capita(amount: Quantity, people: Quantity) -> None:
    if amount.unit not in ("money", "plain") or amount.per_person:
        raise Meaningless("per_capita takes an amount in reais, then a population.")
    if not isinstance(amount, Fact) or not isinstance(people, Fact):
        return  # the user's own number, from a file or another server
    if people.unit != "people":
        raise Meaningless("per_capita takes an amount in reais, then a population.")
    parts = people.operands if people.operation == "sum" else (people,)
    years = amount.labels.year
    if people.labels.town != amount.labels.town:
        raise Meaningless("That population is of another place than the amount.")
    for part in parts:
        served = part.serves if isinstance(part, Population) else frozenset()
        if len(years) > 1 or not (served is None or years <= served):
            raise Meaningless("That population is not for the amount's year. Get it with the year.")


def _check_spread(amount: Fact) -> None:
    is_one_year = len(amount.labels.year) == 1 or amount.operation in ("mean", "median")
    if amount.unit != "money" or amount.period or not is_one_year:
        raise Meaningless("Only one year's amount can be spread over its months or days.")


def _check_alike(facts: Sequence[Fact]) -> None:
    if len({(fact.unit, fact.per_person, fact.period) for fact in facts}) > 1:
        raise Meaningless("These are in different units, such as a total and a figure per person.")


def _prices(facts: Sequence[Fact]) -> int | None:
    """The year whose money they are all in. A year's nominal amount is in its own money."""
    base_year = max(fact.base_year or 0 for fact in facts) or None
    for fact in facts if base_year else ():
        if ({fact.base_year} if fact.base_year else fact.labels.year) != {base_year}:
            raise Meaningless("These are at different prices: take all nominal, or all real.")
    return base_year


def _check_terms(operation: Operation, facts: Sequence[Fact]) -> None:
    _check_alike(facts)
    if len({fact.labels.stage for fact in facts}) > 1:
        raise Meaningless("Stages are steps of the same money, and cannot be added or averaged.")
    if any(_overlap(a.footprint, b.footprint) for a, b in combinations(facts, 2)):
        raise Meaningless("That would count the same money twice.")
    if operation == "mean":
        return
    first = facts[0]
    if first.per_person and len({fact.labels.town for fact in facts}) > 1:
        raise Meaningless("Add the amounts and the populations, then take per_capita.")
    if first.unit == "people" and len({fact.labels.town for fact in facts}) < len(facts):
        raise Meaningless("That would count the same people twice.")
    are_of_one_whole = all(f.operation == "share" and f.against == first.against for f in facts)
    if first.unit in ("percent", "times") and not are_of_one_whole:
        raise Meaningless("Only shares of the same whole can be added.")


def _overlap(one: Labels, other: Labels) -> bool:
    pairs = (pair for a in one.account for b in other.account for pair in permutations((a, b)))
    return (
        (one.town == other.town or bool(one.town & other.town))
        and bool(one.year & other.year)
        and any(outer.contains(inner) for outer, inner in pairs)
    )


def _check_comparison(
    operation: Operation, facts: Sequence[Fact], subject: Labels, base: Labels
) -> None:
    _check_alike(facts)
    axes = subject.differences(base)
    if len(axes) > 1:
        raise Meaningless(
            f"These differ in {' and in '.join(axes)}. Compare figures that differ in one only."
        )
    if operation == "change" and axes == ["stage"]:
        raise Meaningless("From one stage to another is no growth. Use `share` or `difference`.")
