"""Holds each figure of an answer about spending to the meaning that its tool gave it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from agent.budget.facts import Eligible, Fact, Place, Population
from agent.budget.figures import INTRA_BUDGET
from agent.budget.ledger import Ledger
from agent.budget.prose import idioms
from agent.budget.prose.attribution import Attribution
from agent.budget.prose.comparisons import Comparisons
from agent.budget.prose.labelling import Labelling, named
from agent.budget.prose.mentions import Known, Mention, find_mentions
from agent.budget.prose.relations import Relations
from agent.grounding.check import MAX_FREE_COUNT, Check, Support, Unsaid, Verdict
from agent.grounding.direction import is_called_a_comparison, is_called_a_level, is_called_a_move
from agent.grounding.layout import Span, within
from agent.grounding.numbers import PER_PERSON, Number, find_numbers
from agent.grounding.quantities import Quantity
from agent.grounding.words import fold

_EACH = re.compile(r"\b(?:cada|each)\b")
_WORD = re.compile(r"[a-z]+")


class Claims(Check):
    evidence: Ledger

    def verdict(self) -> Verdict:
        verdict = super().verdict()
        if verdict.ok:
            relations = Relations(self.layout, self._attribution)
            verdict.problems += relations.problems(verdict.supported, self.evidence)
        return verdict

    def names(self) -> Sequence[Span]:
        return [(one.start, one.end) for one in self._mentions]

    def is_figure(self, number: Number) -> bool:
        if number.unit == "plain" and number.text in self._codes:
            return False
        if idioms.is_in_a_proportion(number, self.folded):
            return False
        return super().is_figure(number) or idioms.is_amount_like_a_year(number, self.folded)

    def as_stated(self, figure: Number) -> Number:
        return idioms.as_announced(super().as_stated(figure), self.layout)

    def fits(self, figure: Number, quantity: Quantity) -> bool:
        if not isinstance(quantity, Fact):
            is_a_count = quantity.unit == "count"
            is_bare = figure.unit == "plain" and not figure.per_person
            return is_bare if is_a_count else super().fits(figure, quantity)
        return (
            figure.unit in ("plain", quantity.unit)
            and not figure.foreign
            and (quantity.per_person or not figure.per_person or quantity.unit != "money")
            and (quantity.unit != "people" or not figure.per_person)
            and figure.period in (None, quantity.period or "year")
        )

    def faults(self, figure: Number, quantity: Quantity) -> Iterator[str]:
        yield from super().faults(figure, quantity)
        if self._overstates_coverage(figure, quantity):
            yield "how many should be there, not how many are"
        if not isinstance(quantity, Fact):
            if quantity.unit == "money":
                yield from self._labelling.contradicted(figure, self.evidence.facts)
            return
        if quantity.unit == "people" and not quantity.against:
            serves = quantity.serves if isinstance(quantity, Population) else None
            yield from self._labelling.population_faults(figure, quantity, serves or frozenset())
            return
        if idioms.is_said_of_all(figure, self.layout):
            yield from self._bound_faults(figure, quantity)
        else:
            yield from self._labelling.faults(figure, quantity)
        yield from self._comparisons.faults(figure, quantity)
        yield from self._unit_faults(figure, quantity)
        yield from self._role_faults(figure, quantity)
        if subject := idioms.other_subject(figure, self.layout):
            yield f"a year's spending, not {subject}"
        if isinstance(quantity, Place):
            said = idioms.counts_from_lowest(figure, self.layout)
            if said is not quantity.from_lowest and (said is not None or not quantity.as_listed):
                yield f"a place from the {'lowest' if quantity.from_lowest else 'highest'}"

    def direction_faults(self, figure: Number, comparison: Quantity) -> Iterator[str]:
        if not isinstance(comparison, Fact):  # a fact's labels tell more: see `Comparisons`
            yield from super().direction_faults(figure, comparison)

    def needs_no_tool(self, figure: Number, supported: Sequence[Support]) -> bool:
        beside = self._attribution.inside(self.layout.clause(figure), "account")
        named = self._attribution.inside(self.layout.sentence(figure), "account")
        codes = {part for one in named for code in one.labels for part in str(code).split(".")}
        functions = {code for one in beside for code in one.labels} - {INTRA_BUDGET.code}
        if any(self._overstates_coverage(figure, one) for one in self.candidates(figure)):
            return False
        is_ranked = any(isinstance(one, Eligible) for one in self.evidence.quantities)
        return (
            idioms.is_named_as_law(figure, self.layout, functions)
            or idioms.is_standing_count(figure, self.layout, is_ranked)
            or (figure.is_plain_integer and figure.digits in codes)
            or super().needs_no_tool(figure, supported)
        )

    def is_supposed(self, figure: Number) -> bool:
        """An example that names a town is a claim about that town."""
        towns = self._attribution.inside(self.layout.sentence(figure), "town")
        return not towns and super().is_supposed(figure)

    @cached_property
    def free_count(self) -> int:
        return MAX_FREE_COUNT

    def _overstates_coverage(self, count: Number, quantity: Quantity) -> bool:
        """As "the 26 capitals spent X" does, where only 11 have filed."""
        if not isinstance(quantity, Eligible) or not quantity.missing:
            return False
        counts = {quantity.missing, quantity.value - quantity.missing}
        is_told = any(counts.intersection(number.readings) for number in self.numbers)
        beside = within(self.layout.figures, self.layout.sentence(count))
        is_told |= any(idioms.is_first_of_pair(one, self.layout) for one in beside)
        is_of_all = idioms.is_called_all(count, self.layout) or len(beside) > 1
        return idioms.is_first_of_pair(count, self.layout) or (is_of_all and not is_told)

    def _unit_faults(self, figure: Number, fact: Fact) -> Iterator[str]:
        label, sentence = self.layout.label(figure), self.layout.words(self.layout.sentence(figure))
        heading = self.layout.words(self.layout.heading(figure))
        around = f"{sentence} {heading}" if "total" in label else self._everything
        if fact.per_person and not (PER_PERSON.search(around) or _EACH.search(sentence)):
            yield "per inhabitant, and the answer does not say so"
        if (
            fact.unit == "money"
            and not fact.per_person
            and idioms.is_listed_per_person(figure, self.layout)
        ):
            yield "a total, in a list of figures per inhabitant"
        if figure.period == "year" and fact.operation not in ("mean", "median"):
            years = fact.footprint.year
            if years and max(years) - min(years) > fact.is_comparison:
                yield "for the whole period, not per year"
        if fact.weighted is not None and idioms.is_called_weighted(figure, self.layout) is (
            not fact.weighted
        ):
            yield "a weighted mean" if fact.weighted else "a simple mean, not a weighted one"
        if fact.unit != "money" and fact.operands and fact.operation in ("change", "ratio"):
            says_per_person = bool(PER_PERSON.search(label))
            if says_per_person and not fact.operands[0].per_person:
                yield "a comparison of totals, not of figures per inhabitant"
            if fact.operands[0].per_person and "total" in label and not says_per_person:
                yield "a comparison of figures per inhabitant, not of totals"
        if fact.period and not idioms.names_period(self._everything, fact.period):
            yield f"per {fact.period}, and the answer does not say so"

    def _role_faults(self, figure: Number, fact: Fact) -> Iterator[str]:
        """An amount is no rise and no average, and a difference is not what was spent."""
        stages = self._attribution.inside(self.layout.sentence(figure), "stage")
        is_a_remainder = any(stage.is_negated for stage in stages)
        just_before = (one.quantity for one in self.given if 0 < figure.start - one.end <= 3)
        is_restated = any(one.is_comparison for one in just_before)  # "+9%, R$ 47 milhões"
        is_said = is_a_remainder or is_restated or is_called_a_comparison(figure, self.layout)
        if fact.is_comparison and not is_said:
            yield Unsaid(f"a {fact.operation}")
        if fact.operation == "difference" and is_called_a_level(figure, self.layout):
            yield "how much it changed, not what it came to"
        if not fact.is_comparison and not any(one.is_comparison for one in fact.operands):
            beside = self._attribution.inside(self.layout.clause(figure), "stage")
            said = {one.is_negated for one in beside if one.labels & fact.labels.stage}
            if said == {True}:
                yield f"what was {named(fact.labels, 'stage')}, not what was left"
        if fact.operation == "change" and idioms.is_in_points(figure, self.layout):
            yield "in percent, not in points"
        if fact.operation == "difference" and figure.unit == fact.unit == "percent":
            yield "in percentage points, not in percent"
        if fact.unit != "money" or fact.is_comparison:
            return
        if is_called_a_move(figure, self.layout):
            yield "an amount, not a rise or a fall"
        is_average = fact.operation in ("mean", "median") or fact.per_person or fact.period
        if not is_average and idioms.is_called_an_average(figure, self.layout):
            yield "an amount, not an average"

    def _bound_faults(self, figure: Number, fact: Fact) -> Iterator[str]:
        """A bound such as "all five pass R$ 1,700" is held against every row of its list."""
        yield from self._labelling.faults(figure, fact, unbound=["town"])
        rows = (other for other in self.evidence.facts if other.is_beside(fact))
        if any((row.value > figure.readings[0]) != (figure.hedge == "above") for row in rows):
            yield "not true of every row"

    @cached_property
    def _everything(self) -> str:
        return f"{self.folded}\n{fold(self.question)}"

    @cached_property
    def _known(self) -> Known:
        towns, accounts = self.evidence.towns, self.evidence.accounts
        not_ordinary = fold(" ".join([self.question, *(town.name for town in towns)]))
        return Known(
            towns, accounts, set(_WORD.findall(self.quotable)) - set(_WORD.findall(not_ordinary))
        )

    @cached_property
    def _codes(self) -> set[str]:
        accounts = [part for one in self._known.accounts for part in (one, *one.accounts)]
        codes = {code for account in accounts for code in (account.code, account.function_code)}
        notes = (note for _, reply in self.evidence.replies for note in reply.notes)
        noted = re.findall(r"\b\d\d\.\d{3}\b", " ".join(note.text for note in notes))
        return codes | {*noted, *(str(town.ibge_code) for town in self._known.towns)}

    @cached_property
    def _mentions(self) -> list[Mention]:
        counts = {fact.value for fact in self.evidence.facts if fact.unit == "people"}
        people = [n for n in self.numbers if n.unit == "people" or counts.intersection(n.readings)]
        return find_mentions(self.text, self.numbers, self._known, people)

    @cached_property
    def asked(self) -> list[Mention]:
        return find_mentions(self.question, find_numbers(self.question), self._known)

    @cached_property
    def _attribution(self) -> Attribution:
        return Attribution(self.layout, self._mentions, self.asked)

    @property
    def _labelling(self) -> Labelling:
        is_first = bool(self.question) and not any(one.earlier for one in self.evidence.results)
        return Labelling(self.layout, self._attribution, is_first, self.given)

    @cached_property
    def _comparisons(self) -> Comparisons:
        return Comparisons(self.layout, self._attribution)
