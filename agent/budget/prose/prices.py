"""Holds a figure to its prices: nominal, or in one year's money."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.budget.facts import Fact
from agent.budget.prose.attribution import Attribution
from agent.budget.prose.mentions import NOMINAL, REAL, Mention
from agent.grounding.check import Support
from agent.grounding.layout import Layout
from agent.grounding.numbers import Number


def price_faults(
    figure: Number, fact: Fact, layout: Layout, attribution: Attribution, given: Sequence[Support]
) -> Iterator[str]:
    is_of_money = fact.unit == "money" or fact.operation in ("change", "ratio")
    if not is_of_money or any(operand.unit != "money" for operand in fact.operands[:1]):
        return
    others = [
        (support, other)
        for support in given
        if isinstance(other := support.quantity, Fact) and other.base_year != fact.base_year
    ]

    def is_taken(mention: Mention) -> bool:
        """By the same figure in the other prices; or, from afar, by any figure in them."""
        if not attribution.is_close(mention, figure):
            return bool(others)
        sentence = layout.sentence(figure)
        twins = (
            one
            for one, other in others
            if replace(other, base_year=fact.base_year).measure == fact.measure
            and other.labels == fact.labels
        )
        return any(layout.sentence(twin) == sentence for twin in twins)

    stated = attribution.stated(figure, "prices", is_taken)
    said = {label for mention in stated for label in mention.labels}
    years = attribution.stated(figure, "price_year") or attribution.anywhere("price_year")
    money_of = {label for one in years for label in one.labels}
    if fact.base_year is None:
        # Within one year, inflation changes no comparison.
        is_unmoved = len(fact.footprint.year) == 1 and (
            fact.unit != "money" or money_of == fact.footprint.year
        )
        if said == {REAL} and not is_unmoved:
            yield "nominal, not corrected for inflation"
    elif said == {NOMINAL}:
        yield "corrected for inflation, not nominal"
    elif not any(REAL in one.labels for one in attribution.anywhere("prices")):
        yield "corrected for inflation, and the answer does not say so"
    elif fact.unit == "money" and money_of and fact.base_year not in money_of:
        yield f"in the money of {fact.base_year}"
