"""Holds a comparison to its direction and its base, and a share to its whole."""

import re
from collections.abc import Iterator, Sequence

from agent.budget.facts import Axis, Fact, Labels
from agent.budget.figures import TOTAL
from agent.budget.prose.attribution import Attribution
from agent.budget.prose.labelling import WHOLE_BUDGET, codes_of, named
from agent.budget.prose.mentions import Mention
from agent.grounding.direction import direction_of
from agent.grounding.layout import Layout, within
from agent.grounding.numbers import Number

_OF = re.compile(r"[ *]*(?:d[eoa]s?|of)\b[^,;.()]*")
_ITS_OWN = re.compile(r"\b(?:seu|sua|propri[oa]|its|own)\b")


class Comparisons:
    def __init__(self, layout: Layout, attribution: Attribution) -> None:
        self._layout, self._attribution = layout, attribution

    def faults(self, figure: Number, fact: Fact) -> Iterator[str]:
        axes = fact.labels.differences(fact.against) if fact.against else []
        if not fact.against or not axes:
            return
        if fact.operation == "share":
            yield from self._whole(figure, fact, fact.against, axes[0])
            return
        axis, base = axes[0], fact.against
        is_of_years = axis == "year" and bool(base.year and fact.labels.year)
        if is_of_years:
            yield from self._period(figure, fact)
        said = direction_of(figure, self._layout) if fact.is_comparison else None
        if is_of_years and fact.is_comparison and (said is None or said.in_time):
            as_computed: bool | None = min(base.year) < min(fact.labels.year)
        else:
            as_computed = self._speaks_of_subject(figure, fact.labels, base, axis)
        subject, other = (named(side, axis) or "the group" for side in (fact.labels, base))
        if as_computed is False and fact.operation != "difference":
            yield f"{subject} measured against {other}, and not the other way round"
        elif fact.is_comparison and (as_computed is not None or fact.operation == "change"):
            is_up = (fact.value > 0) == (as_computed is not False)
            if said and fact.value and said.is_up != is_up:
                yield f"how much {subject} is {'above' if fact.value > 0 else 'below'} {other}"
            elif not said and not is_up and fact.value and fact.operation == "change":
                yield "a fall, and the answer does not say so"
        if said and said.in_time and axis != "year" and not figure.sign:
            sentence = self._attribution.inside(self._layout.sentence(figure), axis)
            if base.on(axis) and not any(one.labels & codes_of(base, axis) for one in sentence):
                yield f"a comparison with {other}, not a change over time"

    def _period(self, figure: Number, fact: Fact) -> Iterator[str]:
        stated = self._attribution.stated(figure, "year")
        years = {year for mention in stated for year in mention.labels}
        ends = {min(fact.footprint.year), max(fact.footprint.year)}
        if len(years) > 1 and not ends <= years:
            yield f"a comparison of {named(fact.footprint, 'year')}"
        said = direction_of(figure, self._layout)
        match self._attribution.inside(self._layout.sentence(figure), "year"):
            case [only] if (
                only.labels == {min(ends)} and not only.is_base and said and said.in_time
            ):
                is_its_own = within([only], self._layout.clause(figure))
                if is_its_own and self._layout.text.endswith(("em ", "in "), 0, only.start):
                    yield f"the change up to {max(ends)}"

    def _speaks_of_subject(
        self, figure: Number, subject: Labels, base: Labels, axis: Axis
    ) -> bool | None:
        """Whether the words hold the subject against the base, or the reverse. None if unclear."""
        of_subject, of_base = codes_of(subject, axis), codes_of(base, axis)

        def reading(mention: Mention) -> bool:
            return bool(mention.labels & of_subject) != mention.is_base

        def relevant(mentions: Sequence[Mention]) -> list[Mention]:
            return [m for m in mentions if bool(m.labels & of_subject) != bool(m.labels & of_base)]

        sentence = relevant(self._attribution.inside(self._layout.sentence(figure), axis))
        clause = within(sentence, self._layout.clause(figure))
        before = [mention for mention in sentence if mention.start < figure.start]
        scopes = (
            [mention for mention in clause if mention.is_base],
            [mention for mention in sentence if mention.is_base],
            before,
            [] if axis == "year" else sentence[:1],
            [mention for mention in relevant(self._attribution.asked(axis)) if mention.is_base],
        )
        readings = set(map(reading, next(filter(None, scopes), [])))
        if len(readings) > 1:
            readings = set(map(reading, within(before, self._layout.clause(figure))[-1:]))
        return readings.pop() if readings else None

    def _whole(self, figure: Number, fact: Fact, whole: Labels, axis: Axis) -> Iterator[str]:
        """In "16% do gasto total" and "71% da Saúde", the words after it name the whole."""
        of = _OF.match(self._layout.text, figure.end, self._layout.clause(figure)[1])
        if not of:
            return
        mentions = self._attribution.inside(of.span(), axis)
        said = mentions[0].labels if mentions else frozenset()
        says_total = bool(WHOLE_BUDGET.search(of[0]))
        if axis == "account" and TOTAL not in whole.account:
            is_other = says_total and not said
        elif axis == "account":
            functions = {part.function_code for part in fact.labels.account if "." in part.code}
            is_other = bool(said & functions) and not says_total
        else:
            is_other = bool(said and whole.on(axis)) and not said & codes_of(whole, axis)
            is_other |= axis == "town" and bool(_ITS_OWN.search(of[0]))
        if is_other and not fact.labels.on(axis) <= whole.on(axis):
            yield f"a share of {named(whole, axis) or 'all the towns together'}"
