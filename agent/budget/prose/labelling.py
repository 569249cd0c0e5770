"""Holds a figure to its fact's town, year, account and stage."""

import re
from collections.abc import Iterator, Sequence, Set

from agent.budget.facts import AXES, Axis, Fact, Labels
from agent.budget.figures import INTRA_BUDGET, TOTAL, Account
from agent.budget.prose.attribution import Attribution
from agent.budget.prose.mentions import Dimension, Mention
from agent.budget.prose.prices import price_faults
from agent.budget.vocabulary import DEFAULT_STAGE
from agent.grounding.check import Support, Unsaid
from agent.grounding.layout import Layout
from agent.grounding.numbers import Number
from agent.grounding.words import fold

WHOLE_BUDGET = re.compile(
    r"\btota(?:l|is)\b|tod[ao]s? [ao]s? (?:funcoes|areas|gasto|despesa)|all (?:functions|areas)"
    r"|overall|orcamento|(?<!intra-)budget"
)
_EVERY_FUNCTION = re.compile(
    r"todas as (?:demais )?(?:funcoes|areas)|all (?:functions|areas)"
    r"|(?:despesa|gasto) total d[oa] (?:municipio|prefeitura)"
)
_TOGETHER = re.compile(
    r"\b(?:soma\w*|junt[ao]s|conjunt\w+|total\w*|acumul\w+|periodo|media|mediana|ambas|ambos|duas"
    r"|dois|tres|capitais|municipios|cidades|regiao|combin\w+|together|sum|both|mean|average"
    r"|capitals|municipalities|cities|region)\b"
)


def codes_of(labels: Labels, axis: Axis) -> frozenset[object]:
    """As a mention holds them."""
    if axis == "account":
        return frozenset(account.code for account in labels.account)
    return labels.on(axis)


def named(labels: Labels, axis: Axis) -> str:
    if axis == "account":
        return " and ".join(sorted(f"{a.name or 'function'} ({a.code})" for a in labels.account))
    return " and ".join(sorted(map(str, labels.on(axis))))


class Labelling:
    """`is_first` holds where the question is known, and follows no other."""

    def __init__(
        self, layout: Layout, attribution: Attribution, is_first: bool, given: Sequence[Support]
    ) -> None:
        self._layout, self._attribution = layout, attribution
        self._is_first, self._given = is_first, given

    def faults(self, figure: Number, fact: Fact, unbound: Sequence[Axis] = ()) -> Iterator[str]:
        labels = fact.labels.union(fact.against) if fact.against else fact.labels
        for axis in (axis for axis in AXES if axis not in unbound):
            codes = codes_of(fact.labels, axis)
            if axis != "stage" and self._attribution.names_only(axis, codes):
                continue
            stated = self._stated(figure, fact, axis)
            # A share is of its part: "the total" beside it must not stand in for its function.
            own = fact.labels if axis == "account" and fact.operation == "share" else labels
            if axis == "account" and self._is_its_account(figure, fact, stated):
                continue
            if not own.on(axis):
                yield from self._of_group(figure, fact, axis)
            elif not stated:
                yield from self._unstated(fact, axis)
            elif not any(mention.labels & codes_of(own, axis) for mention in stated):
                if axis == "year" and self._is_within_range(figure, fact, stated):
                    continue
                yield f"for {named(own, axis)}, not for {stated[0].text}"
            elif len(fact.labels.on(axis)) > 1:
                yield from self._combined(figure, fact, axis)
        sentence = self._layout.sentence(figure)
        is_part = fact.unit == "money" and TOTAL not in fact.labels.account
        is_unnamed = is_part and not self._attribution.inside(sentence, "account")
        if is_unnamed and _EVERY_FUNCTION.search(self._layout.label(figure)):
            yield f"only for {named(fact.labels, 'account')}"
        yield from price_faults(figure, fact, self._layout, self._attribution, self._given)

    def contradicted(self, figure: Number, facts: Sequence[Fact]) -> Iterator[str]:
        """A file's number may be quoted for a town's spending only beside the filed figure."""
        sentence = self._layout.sentence(figure)
        said = [self._attribution.inside(sentence, axis) for axis in AXES[:3]]
        filed = [
            fact
            for fact in facts
            if fact.unit == "money"
            and all(
                any(one.labels == codes_of(fact.labels, axis) for one in mentions)
                for axis, mentions in zip(AXES, said, strict=False)
            )
        ]
        if filed and not any(support.quantity in filed for support in self._given):
            yield "not what was filed, which the answer must also give"

    def population_faults(self, figure: Number, people: Fact, serves: frozenset[int]) -> list[str]:
        (year, *_), towns = sorted(people.labels.year), people.labels.town
        stated = self._stated(figure, people, "town") if towns else []
        faults = [*_differs(stated, towns, named(people.labels, "town"))]
        if str(year) in self._layout.label(figure):
            return faults
        if stated := self._attribution.stated(figure, "population_year"):
            return [*faults, *_differs(stated, {year}, year)]
        if str(year) in self._layout.words(self._layout.sentence(figure)):
            return faults
        stated = self._stated(figure, people, "year")
        is_dated = str(year) not in self._layout.text and any(
            0 <= mention.start - figure.unit_end <= len(" em ") for mention in stated
        )
        return [*faults, *_differs(stated, {year} if is_dated else {year, *serves}, year)]

    def _stated(self, figure: Number, fact: Fact, axis: Axis) -> Sequence[Mention]:
        """An answer gives one figure for one set of labels. So a label is not meant for this figure
        if its own is rightly given in the same sentence, or anywhere when it is not close."""
        own, sentence = codes_of(fact.labels, axis), self._layout.sentence(figure)
        beside_it: set[object] = {INTRA_BUDGET.code}  # what a total leaves out, and a share's whole
        if axis == "account" and fact.against and fact.operation == "share":
            beside_it |= codes_of(fact.against, axis)
        rivals = [
            (support, codes_of(other.labels, axis))
            for support in (self._given if self._is_spoken_of(fact, axis) else ())
            if isinstance(other := support.quantity, Fact)
            and (other.measure == fact.measure or other.against == fact.labels)
            and other.labels.differences(fact.labels) == [axis]
        ]
        subject = self._in_clause(figure, "town")
        is_group = axis == "town" and not any(town.ibge_code for town in fact.labels.town)

        def is_taken(mention: Mention) -> bool:
            if mention.labels & own:
                return False
            if mention.labels & beside_it or self._attribution.is_aside(mention, figure):
                return True
            if mention in subject:
                return False
            is_far = not self._attribution.is_close(mention, figure)
            return (is_far and is_group and self._is_called_together(figure)) or any(
                codes <= mention.labels and (is_far or self._layout.sentence(support) == sentence)
                for support, codes in rivals
            )

        return self._attribution.stated(figure, axis, is_taken)

    def _is_within_range(self, figure: Number, fact: Fact, stated: Sequence[Mention]) -> bool:
        years = sorted(int(mention.text) for mention in stated if mention.text.isdigit())
        is_between = bool(years) and years[0] < min(fact.labels.year) < years[-1]
        return is_between and not self._in_clause(figure, "year")

    def _is_spoken_of(self, fact: Fact, axis: Axis) -> bool:
        """Whether a reader can tell the figure's label from the answer or the conversation."""
        mentions = (*self._attribution.anywhere(axis), *self._attribution.asked(axis))
        said = {TOTAL.code, DEFAULT_STAGE}.union(*(mention.labels for mention in mentions))
        return not self._is_first or codes_of(fact.labels, axis) <= said

    def _in_clause(self, figure: Number, dimension: Dimension) -> Sequence[Mention]:
        return self._attribution.inside(self._layout.clause(figure), dimension)

    def _is_its_account(self, figure: Number, fact: Fact, stated: Sequence[Mention]) -> bool:
        """Whether the words fit, though the nearest account that they name is another."""
        if len(fact.footprint.account) != 1:
            return False
        (account,), beside = fact.footprint.account, self._in_clause(figure, "account")
        if account == TOTAL:
            words = self._layout.words(self._layout.sentence(figure)) + self._layout.label(figure)
            return not beside and bool(WHOLE_BUDGET.search(words))
        named_there = {str(code) for mention in stated for code in mention.labels}
        sentence_end = self._layout.sentence(figure)[1]
        if stated and figure.start < stated[0].start < sentence_end:
            if fact.operation == "share" and fact.against:
                return named_there <= codes_of(fact.against, "account")  # "45% da Saúde"
            is_aside = "," in self._layout.text[figure.unit_end : stated[0].start]
            if is_aside and all(code.startswith(f"{account.code}.") for code in named_there):
                return True  # "R$ 5 mi, o que inclui hospitais"
        if any(mention.labels != {account.function_code} for mention in beside):
            return False
        return "." in account.code and _is_hinted(account, self._layout.label(figure), beside)

    def _unstated(self, fact: Fact, axis: Axis) -> Iterator[str]:
        if axis == "stage" and fact.footprint.stage.isdisjoint({DEFAULT_STAGE}):
            yield f"{named(fact.labels, axis)}, not {DEFAULT_STAGE}, and the answer does not say so"
        if axis == "account" and TOTAL not in fact.labels.account:
            is_part = any(not account.code.isdigit() for account in fact.labels.account)
            if is_part or self._is_first:
                yield Unsaid(f"only for {named(fact.labels, axis)}")

    def _is_called_together(self, figure: Number) -> bool:
        sentence = self._layout.words(self._layout.sentence(figure))
        return bool(_TOGETHER.search(f"{sentence} {self._layout.label(figure)}"))

    def _of_group(self, figure: Number, fact: Fact, axis: Axis) -> Iterator[str]:
        beside = self._attribution.inside(
            (self._layout.sentence(figure)[0], self._layout.clause(figure)[1]), axis
        )
        is_average = fact.operation in ("mean", "median")  # it must be called so
        if axis == "town" and beside and not is_average and not self._is_called_together(figure):
            yield f"for a group of towns, not for {beside[0].text}"

    def _combined(self, figure: Number, fact: Fact, axis: Axis) -> Iterator[str]:
        """A sum or a mean is not the figure of one of its terms, nor of another period."""
        terms = codes = codes_of(fact.labels, axis)
        sentence = self._attribution.inside(self._layout.sentence(figure), axis)
        said = frozenset().union(*(mention.labels for mention in sentence))
        beside = frozenset().union(*(mention.labels for mention in self._in_clause(figure, axis)))
        if axis == "year":
            codes = frozenset({min(fact.labels.year), max(fact.labels.year)})
            if len(beside) > 1 and not codes <= beside <= fact.footprint.year:
                yield f"for {named(fact.labels, axis)}, and no other years"
        label = self._layout.label(figure)
        label = label.replace("total", "") if fact.operation == "share" else label  # its whole
        if fact.operation in ("mean", "median") and codes <= said:  # "média em 2021 e 2024: X"
            label += self._layout.words(self._layout.sentence(figure))
        is_of_one = len(beside) == 1 and beside < terms and not _TOGETHER.search(label)
        if is_of_one or (said and not codes <= said and not self._is_called_together(figure)):
            yield Unsaid(f"for {named(fact.labels, axis)} together")


def _differs(stated: Sequence[Mention], labels: Set[object], truth: object) -> Iterator[str]:
    if stated and not any(mention.labels & labels for mention in stated):
        yield f"for {truth}, not for {stated[0].text}"


def _is_hinted(subfunction: Account, words: str, function: Sequence[Mention]) -> bool:
    """As "hospitalar" stands for Assistência Hospitalar e Ambulatorial."""
    for mention in function:
        words = words.replace(fold(mention.text), "")
    return any(word[:7] in words for word in re.findall(r"[a-z]{6,}", fold(subfunction.name)))
