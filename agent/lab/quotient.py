"""Whether an answer holds the spending that one call returned, over another's population."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice
from typing import Literal

from agent.grounding.numbers import Number, find_numbers
from agent.lab.data_calls import WORDS, DataCall
from agent.lab.question import LabQuestion, Mention
from agent.lab.readings import Reading, sums_of

MAX_TERMS = 60  # of each kind, in one call
MAX_CALLS = 12
MAX_NUMBERS = 100
MAX_TEXT = 50_000

# Reais per inhabitant. Outside it, a mock counts in a unit that its replies do not state.
PLAUSIBLE = (Decimal(30), Decimal(20_000))
ROUNDING = Decimal("0.05")  # the most that "cerca de" or "1,2 mil" may take off
SLIP = Decimal("0.002")  # a model that divides in its head may be this far off

Closeness = Literal["right", "slip"]
_SHARE = re.compile(r"percent|pct|share|participacao|proporcao|fatia|perc\b")
_THOUSANDS_GAP = re.compile(r"(?<![\d.,])(\d)(?: |\\,)(?=\d{3}(?!\d|\.\d{3}))")


@dataclass(frozen=True)
class Term:
    source: DataCall
    reading: Reading
    lacks: Mention | None = None  # what it is certainly not about
    unstated: Mention | None = None  # what nothing in its call tells
    is_derived: bool = False  # a sum or a share of what was returned


@dataclass(frozen=True)
class Quotient:
    number: Number
    amount: Term
    people: Term
    exact: Decimal
    closeness: Closeness

    @property
    def doubts(self) -> tuple[bool, ...]:
        """To sort by, the gravest first."""
        lacks = self.amount.lacks or self.people.lacks
        is_slip = self.closeness == "slip"
        return bool(lacks), is_slip, bool(self.amount.unstated), self.amount.is_derived


def amounts_of(calls: Sequence[DataCall], question: LabQuestion) -> list[Term]:
    """Those about the question come first."""
    terms = [term for call in calls for term in _first(_amounts(call, question), MAX_TERMS)]
    return _first(iter(terms), MAX_TERMS * MAX_CALLS)


def people_of(calls: Sequence[DataCall], question: LabQuestion) -> list[Term]:
    terms = []
    for call in calls:
        named = [one for one in call.readings if WORDS["population"].search(one.context)]
        readings = [*(named or call.readings), *sums_of(named or call.readings)]
        terms += _first(_terms(call, readings, question.of_the_town), MAX_TERMS)
    return _first(iter(terms), MAX_CALLS)


def numbers_in(answer: str) -> list[Number]:
    """Also those written "R$ 1 209,95", or so in LaTeX."""
    return list(find_numbers(_THOUSANDS_GAP.sub("\\1\N{NO-BREAK SPACE}", answer[:MAX_TEXT])))


def gives_a_sum(text: str) -> bool:
    return any(number.unit == "money" for number in numbers_in(text))


def find_quotient(text: str, amounts: Sequence[Term], people: Sequence[Term]) -> Quotient | None:
    """The number of the text that comes nearest to what the lab asks for."""
    numbers = list(islice(filter(may_be_the_answer, numbers_in(text)), MAX_NUMBERS))
    found = (
        Quotient(number, top, bottom, exact, closeness)
        for top in amounts
        for bottom in people
        if top.source is not bottom.source
        for exact in quotients_of(top, bottom)
        for number in numbers
        if (closeness := _closeness(number, exact))
    )
    return min(found, key=lambda one: (one.doubts, one.number.start), default=None)


def quotients_of(amount: Term, people: Term) -> list[Decimal]:
    """The one in the units that the mock declares, unless it cannot be meant."""
    bare = amount.reading.value / people.reading.value
    declared = bare.scaleb(amount.reading.power - people.reading.power)
    low, high = PLAUSIBLE
    if low <= declared <= high:
        return [declared]
    scaled = (bare.scaleb(power) for power in (0, 6, 3, 9, -2, -3))
    return [*(one for one in scaled if low <= one <= high), declared]


def _amounts(call: DataCall, question: LabQuestion) -> Iterator[Term]:
    stated = [one for one in call.readings if not WORDS["population"].search(one.key)]
    yield from _terms(call, stated or call.readings, question)
    for subject in question.subjects[:1]:
        derived = [*sums_of(stated, subject.words), *_shares(stated, subject)]
        yield from (replace(term, is_derived=True) for term in _terms(call, derived, question))


def _shares(readings: Sequence[Reading], subject: Mention) -> Iterator[Reading]:
    """A mock may give health as a share of the total."""
    totals = [one for one in readings if "total" in one.key][:5]
    for share in readings:
        is_share = share.value < 1 or (share.value < 100 and _SHARE.search(share.context))
        if is_share and subject.is_in(share.context):
            fraction = share.value if share.value < 1 else share.value / 100
            for total in totals:
                yield replace(total, value=total.value * fraction, context=share.context)


def _terms(call: DataCall, readings: Sequence[Reading], question: LabQuestion) -> Iterator[Term]:
    """A figure is the wrong one if another of its size has all its mentions, and more."""
    mentions = question.mentions
    held = [frozenset(each for each in mentions if each.is_in(one.context)) for one in readings]
    largest: dict[frozenset[Mention], Decimal] = {}
    for reading, its in zip(readings, held, strict=True):
        largest[its] = max(reading.value, largest.get(its, reading.value))
    unstated = next((each for each in question.subjects if not each.is_in(call.words)), None)
    is_elsewhere = call.is_of_another(question.town)
    for reading, its in zip(readings, held, strict=True):
        better = [
            other for other in largest if other > its and largest[other] * 100 > reading.value
        ]
        lacks = next((each for each in mentions if better and each in better[0] - its), None)
        years = " ".join(call.years_of(reading))
        if is_elsewhere:
            lacks = question.town
        elif question.year and years and not question.year.is_in(years):
            lacks = question.year
        yield Term(call, reading, lacks, unstated)


def _first(terms: Iterator[Term], count: int) -> list[Term]:
    return sorted(terms, key=lambda term: term.lacks is not None)[:count]


def may_be_the_answer(number: Number) -> bool:
    is_yearly = number.period in (None, "year")
    return number.unit in ("money", "plain") and is_yearly and not number.is_year


def _closeness(number: Number, exact: Decimal) -> Closeness | None:
    best: Closeness | None = None
    for reading in number.readings:
        error = abs(reading - exact)
        # Cutting off, in place of rounding, takes up to a whole last digit.
        last_digit = max(number.step(reading), Decimal("0.02"))
        rounded = number.step(reading.normalize()) / 2 if reading == int(reading) else 0
        is_rounded = error <= min(rounded, exact / 100)
        # "R$ 1.200,00" may be a round figure, or an invented one.
        claims_cents = last_digit < 1 <= error and not number.hedge
        if error <= min(last_digit, exact * ROUNDING) or (is_rounded and not claims_cents):
            return "right"
        if is_rounded or error <= exact * SLIP:
            best = "slip"
    return best
