"""The evidence of a question about spending: its facts, and what may be calculated from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from agent.budget import mixes
from agent.budget.facts import Fact, Labels, Population
from agent.budget.figures import INTRA_BUDGET, TOTAL, Account, Source, Town
from agent.budget.reading import quantities_in
from agent.budget.replies import Reply, read_reply
from agent.budget.wording import Wording
from agent.grounding.arithmetic import in_words
from agent.grounding.evidence import Evidence
from agent.grounding.numbers import decimal_of
from agent.grounding.quantities import Operation, Quantity, rounded
from agent.grounding.results import ToolResult
from agent.grounding.words import Bilingual

MAX_POPULATIONS = 12  # of one town: each is tried against each of its amounts
_BANDS = ("min_population", "max_population")
_REAL = Bilingual("em reais de {year}", "in {year} prices")
_NOMINAL = Bilingual("nominal", "nominal")
_MEDIAN = Bilingual("mediana", "median")


class Ledger(Evidence):
    def __init__(self, results: Sequence[ToolResult]) -> None:
        self.replies: list[tuple[ToolResult, Reply]] = []
        # Each with the names by which it was asked for, such as "Floripa".
        self.towns: dict[Town, set[str]] = defaultdict(set)
        self.accounts: dict[Account, set[str]] = defaultdict(set)
        self._amounts: dict[frozenset[Town], list[Fact]] = defaultdict(list)
        self._populations: dict[frozenset[Town], list[Population]] = defaultdict(list)
        super().__init__(results)

    @property
    def facts(self) -> list[Fact]:
        return [quantity for quantity in self.quantities if isinstance(quantity, Fact)]

    def read(self, result: ToolResult) -> Iterator[Quantity]:
        reply = read_reply(result.output)
        if reply is None:
            yield from super().read(result)
            return
        self.replies.append((result, reply))
        quantities = [replace(one, result_ids=(result.id,)) for one in quantities_in(reply)]
        labels = Labels().union(*(one.labels for one in quantities if isinstance(one, Fact)))
        _remember(self.towns, labels.town, result.arguments.get("municipio"))
        _remember(
            self.accounts, labels.account - {TOTAL, INTRA_BUDGET}, result.arguments.get("function")
        )
        yield from quantities
        yield from self._per_inhabitant(quantities)
        bands = (decimal_of(result.arguments.get(name)) for name in _BANDS)
        yield from (Quantity(band, "people") for band in bands if band is not None)

    def combine(
        self, operation: Operation, operands: Sequence[Quantity], length: Decimal | None = None
    ) -> Quantity:
        result = mixes.combine(operation, operands, length)
        amount, people = operands[0], operands[-1]
        if operation != "per_capita" or not (isinstance(result, Fact) and isinstance(people, Fact)):
            return result
        if amount.operation or result.base_year or len(result.figures) != 1:
            return result
        figure = replace(
            result.figures[0],
            population=int(people.value),
            population_year=max(people.labels.year),
            per_capita=rounded(result.value),
            sources=tuple(dict.fromkeys([*result.figures[0].sources, *self._sources_of(people)])),
        )
        return replace(result, figures=(figure,))

    def describe(self, quantity: Quantity, english: bool) -> str:
        amount = in_words(quantity, english)
        if not isinstance(quantity, Fact):
            return amount
        amount = f"R$ {amount}" if quantity.unit == "money" else amount
        if quantity.operands and quantity.operation != "per_capita":
            return amount  # its terms carry the labels
        labels = _in_words(quantity.labels, Wording("en" if english else "pt"))
        if quantity.operation == "median":
            labels.insert(0, _MEDIAN.said(english))
        if quantity.unit == "money":
            prices = _REAL if quantity.base_year else _NOMINAL
            labels.append(prices.said(english).format(year=quantity.base_year))
        return f"{amount} ({', '.join(labels)})"

    def unit_name(self, result: Quantity) -> str:
        own = {"money": "BRL", "people": "people"}.get(result.unit)
        return own if own and isinstance(result, Fact) else super().unit_name(result)

    def _sources_of(self, fact: Fact) -> Iterator[Source]:
        cited = (reply.cited() for result, reply in self.replies if result.id in fact.result_ids)
        return (source for sources in cited for source in sources)

    def _per_inhabitant(self, quantities: Sequence[Quantity]) -> Iterator[Quantity]:
        """The one figure that needs no calculation: an amount over its own town's population."""
        amounts = [one for one in quantities if isinstance(one, Fact) and _is_plain_amount(one)]
        counts = [one for one in quantities if isinstance(one, Population) and one.value > 0]
        # Only with what other replies gave: one that has both also has their quotient.
        pairs = [(one, people) for one in amounts for people in self._populations[one.labels.town]]
        for people in counts:
            if len(known := self._populations[people.labels.town]) < MAX_POPULATIONS:
                known.append(people)
                pairs += [(amount, people) for amount in self._amounts[people.labels.town]]
        for amount in amounts:
            self._amounts[amount.labels.town].append(amount)
        return (self.combine("per_capita", pair) for pair in pairs if mixes.serves(*pair))


def _remember(names: dict[Any, set[str]], returned: frozenset[Any], asked_as: object) -> None:
    is_one_name = len(returned) == 1 and isinstance(asked_as, str)
    for label in returned:
        names[label].update([str(asked_as)] if is_one_name else [])


def _is_plain_amount(fact: Fact) -> bool:
    is_as_filed = not (fact.per_person or fact.operation or fact.base_year or fact.period)
    return fact.unit == "money" and bool(fact.labels.town) and is_as_filed


def _in_words(labels: Labels, say: Wording) -> list[str]:
    accounts = (say.function(account.code, account.name) for account in labels.account)
    axes = (map(str, labels.town), map(str, labels.year), accounts, labels.stage)
    return [words for axis in axes if (words := say.listed(sorted(axis)))]
