"""Holds what an answer says of several true figures together: a trend, a multiple or a count."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations, groupby, pairwise, product
from operator import gt, lt

from agent.budget.facts import Fact, Population
from agent.budget.ledger import Ledger
from agent.budget.prose.attribution import Attribution
from agent.grounding.check import Problem, Support
from agent.grounding.direction import multiples_in, trend_in
from agent.grounding.layout import Layout, within
from agent.grounding.numbers import Number
from agent.grounding.quantities import Quantity, rounded

_MAX_PAIRED = 200  # among more figures than this, some two bear out any multiple
_TALLIES = {
    word: count
    for words in (
        "duas tres quatro cinco seis sete oito nove dez",
        "two three four five six seven eight nine ten",
    )
    for count, word in enumerate(words.split(), 2)
}
_SIDE = r"\b(?:(?P<above>acima|above|mais de|more than)|abaixo|below|menos de|less than)\b"
_TALLY = re.compile(
    rf"\b(?P<count>\d\d?|{'|'.join(_TALLIES)})\W+(?:das|of the) \w+\W+(?:capita|cidades|cities)"
    rf"[a-z *]*?{_SIDE}"
)
_HELD_AGAINST = re.compile(rf"[a-z *(),]*?{_SIDE}[a-z *(,']*")
_OTHER_CLAIM = re.compile(r"\b(?:nao|not|e|and|mas|but|enquanto|while|logo|mais de|menos de)\b")


class Relations:
    def __init__(self, layout: Layout, attribution: Attribution) -> None:
        self._layout, self._attribution = layout, attribution

    def problems(self, supported: Sequence[Support], evidence: Ledger) -> Iterator[Problem]:
        yield from self._reversed_trends(supported)
        yield from self._false_multiples(evidence, supported)
        yield from self._stale_populations(supported)
        yield from self._false_sides(supported)
        yield from self._false_tallies(evidence)

    def _reversed_trends(self, supported: Sequence[Support]) -> Iterator[Problem]:
        """A sentence that says "fell", and gives only two amounts of a series that rose."""
        for first, second in pairwise(supported):
            sentence, one, other = self._layout.sentence(first), first.quantity, second.quantity
            if not isinstance(one, Fact) or not isinstance(other, Fact):
                continue
            figures = within(self._layout.figures, sentence)
            starts = [figure.start for figure in figures]
            is_series = one.labels.differences(other.labels) == ["year"] and not one.against
            is_series &= bool(one.labels.year and other.labels.year)
            is_alike = _in_one_unit(one, other) and one.unit in ("money", "percent")
            if starts != [first.start, second.start] or not is_series or not is_alike:
                continue
            is_backwards = min(one.labels.year) > min(other.labels.year)
            if is_backwards and self._attribution.run_of(figures[0])[1]:
                yield Problem(f"{second.text} came before {first.text}.")
            rose = (one.value < other.value) != is_backwards
            speaks_of_prices = self._attribution.inside(sentence, "prices") and not one.base_year
            if trend_in(self._layout.words(sentence)) is (not rose) and not speaks_of_prices:
                truth = "a rise" if rose else "a fall"
                yield Problem(f"Between {first.text} and {second.text} there is {truth}.")

    def _false_multiples(self, evidence: Ledger, supported: Sequence[Support]) -> Iterator[Problem]:
        """It says "tripled", and no two figures of its sentence did, or else of the tools."""
        for sentence in self._layout.sentences:
            for phrase, least, most in multiples_in(self._layout.words(sentence)):
                given = (one.quantity for one in within(supported, sentence))
                ratios = _ratios([fact for fact in given if isinstance(fact, Fact)])
                if not ratios and len(evidence.facts) <= _MAX_PAIRED:
                    ratios = _ratios(evidence.facts)
                if ratios and not any(least <= ratio <= most for ratio in ratios):
                    yield Problem(f"Its figures do not bear out {phrase!r}.")

    def _stale_populations(self, supported: Sequence[Support]) -> Iterator[Problem]:
        """A population beside amounts that it cannot divide must come with its own year."""
        for sentence, group in groupby(supported, self._layout.sentence):
            facts = {one.text: one.quantity for one in group if isinstance(one.quantity, Fact)}
            amounts = (fact for fact in facts.values() if fact.unit == "money")
            years = {year for fact in amounts for year in fact.footprint.year}
            for text, fact in facts.items():
                if isinstance(fact, Population) and fact.serves and years:
                    year = min(fact.labels.year)
                    is_dated = str(year) in self._layout.words(sentence)
                    if not is_dated and years.isdisjoint({year, *fact.serves}):
                        yield Problem(f"{text} is the population of {year}.")

    def _false_sides(self, supported: Sequence[Support]) -> Iterator[Problem]:
        """A figure said to be above the next one, which is larger."""
        for first, second in pairwise(supported):
            between = _HELD_AGAINST.fullmatch(self._layout.text, first.end, second.start)
            one, other = first.quantity, second.quantity
            if not between or _OTHER_CLAIM.search(between[0]) or not _in_one_unit(one, other):
                continue
            is_level = not (one.is_comparison or other.is_comparison or one.unit == "rank")
            if is_level and (one.value > other.value) != bool(between["above"]):
                side = "below" if between["above"] else "above"
                yield Problem(f"{first.text} is {side} {second.text}.")

    def _false_tallies(self, evidence: Ledger) -> Iterator[Problem]:
        """As in "five of the nine are above it", where no limit that is named leaves five rows."""
        for tally in _TALLY.finditer(self._layout.text):
            counts = _counts_borne_out(evidence, self._layout.figures, bool(tally["above"]))
            if int(_TALLIES.get(tally["count"], tally["count"])) not in counts:
                yield Problem(f"The tools' rows do not bear out {tally[0]!r}.")


def _in_one_unit(one: Quantity, other: Quantity) -> bool:
    return (one.unit, one.per_person) == (other.unit, other.per_person)


def _ratios(facts: Sequence[Fact]) -> list[float]:
    pairs = [fact.operands for fact in facts if fact.against and len(fact.operands) == 2]
    pairs += [(a, b) for a, b in combinations(facts, 2) if a.measure == b.measure]
    sizes = (sorted(float(abs(side.value)) for side in pair) for pair in pairs)
    return [large / small for small, large in sizes if small]


def _counts_borne_out(evidence: Ledger, figures: Sequence[Number], is_above: bool) -> set[int]:
    """Those that tools gave, and how many towns of a list pass a figure or an average."""
    lists: dict[object, dict[object, Decimal]] = defaultdict(dict)
    for fact in evidence.facts:
        measure = fact.measure, fact.labels._replace(town=frozenset())
        if fact.labels.town:
            lists[measure][fact.labels.town] = rounded(fact.value)
    limits = [reading for figure in figures for reading in figure.readings]
    limits += [fact.value for fact in evidence.facts if fact.operation in ("mean", "median")]
    passes = gt if is_above else lt
    return {int(one.value) for one in evidence.quantities if one.unit == "count"} | {
        sum(passes(value, limit) for value in rows.values())
        for rows, limit in product(lists.values(), limits)
    }
