"""Holds each figure of an answer against the evidence, knowing nothing of the subject."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import chain
from operator import itemgetter

from agent.grounding.arithmetic import YEAR_LENGTHS
from agent.grounding.direction import direction_of, is_called_a_move, is_origin
from agent.grounding.evidence import Evidence
from agent.grounding.layout import Layout, Span
from agent.grounding.numbers import Number, find_numbers, spelt_out
from agent.grounding.quantities import Path, Quantity, Unit
from agent.grounding.results import values_in
from agent.grounding.rows import Rows
from agent.grounding.wording import (
    cited_spans,
    is_denied,
    is_list_marker,
    is_negated,
    is_threshold,
    supposed_spans,
)
from agent.grounding.words import fold

MAX_ANSWER_CHARACTERS = 100_000
MAX_FREE_COUNT = 10  # "the 3 stages" needs no tool

_ALSO_FITS: dict[Unit, tuple[Unit, ...]] = {"people": ("count",), "rank": ("count",)}
_IDENTIFIER = re.compile(r"https?://\S+|[^\W\d][\w./-]*|\b\d+(?:[-/:.]\d+)+|\b\d+[a-z]\w*")
_NO_SOURCE = "in no tool result, as it is stated"
_TOTAL = re.compile(r"\b(?:no total|ao todo|somad[ao]s|in total|in all)\b")
_CALLED = {
    "mean": re.compile(r"medi[ao]s?\b|mean|average"),
    "median": re.compile("median"),
}


@dataclass(frozen=True)
class Support:
    """A figure as the answer writes it, and the quantity that it stands for."""

    text: str
    start: int
    end: int
    quantity: Quantity

    @property
    def result_ids(self) -> tuple[str, ...]:
        return self.quantity.result_ids

    @property
    def path(self) -> Path:
        return self.quantity.path


@dataclass(frozen=True)
class Problem:
    text: str
    figure: Number | None = None
    unsourced: bool = False  # no tool gave it, as against one that is given another meaning

    def __str__(self) -> str:
        return self.text


@dataclass
class Verdict:
    problems: list[Problem] = field(default_factory=list)
    supported: list[Support] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems


class Unsaid(str):
    """A fault of omission: what a figure is, where the answer does not say it."""


class Check:
    """A domain overrides `faults` to hold a figure to its labels too."""

    def __init__(self, text: str, evidence: Evidence, question: str = "") -> None:
        self.text, self.evidence, self.question = text, evidence, question
        self.folded = fold(text)
        self.given: list[Support] = []  # what the first reading found to be rightly stated

    def verdict(self) -> Verdict:
        if len(self.text) > MAX_ANSWER_CHARACTERS:
            limit = f"{MAX_ANSWER_CHARACTERS:,} characters"
            return Verdict([Problem(f"The answer is over the limit of {limit}.")])
        verdict = Verdict([Problem(f"Write {one!r} in digits.") for one in spelt_out(self.text)])
        self.given, doubts = self._read(list(map(self.as_stated, self.layout.figures)))
        # A second reading knows what the answer has said rightly, as a reader does.
        more, doubts = self._read(list(doubts))
        verdict.supported = sorted([*self.given, *more], key=lambda support: support.start)
        verdict.problems += [
            Problem(f"{figure.text} is {fault or _NO_SOURCE}.", figure, unsourced=not fault)
            for figure, fault in doubts.items()
            if not self.needs_no_tool(figure, verdict.supported)
        ]
        return verdict

    def _read(self, figures: Sequence[Number]) -> tuple[list[Support], dict[Number, str]]:
        supported, doubts = [], {}
        for figure in figures:
            quantity, faults = self._best_fit(figure)
            if quantity and not faults:
                supported.append(Support(figure.text, figure.start, figure.end, quantity))
            else:
                doubts[figure] = " and ".join(map(_in_words, faults))
        return supported, doubts

    @cached_property
    def numbers(self) -> list[Number]:
        cited = cited_spans(self.folded)
        covered = {at for start, end in cited for at in range(start, end)}
        return [number for number in find_numbers(self.text) if number.start not in covered]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.text, list(filter(self.is_figure, self.numbers)), self.names())

    def names(self) -> Sequence[Span]:
        return ()

    def is_figure(self, number: Number) -> bool:
        """Years, list markers and quoted codes are wording."""
        if number.unit != "plain":
            return True
        if number.is_year or is_list_marker(number, self.folded):
            return False
        identifier = self._identifiers.get(number.start)
        return not identifier or identifier not in f"{self.quotable}\n{fold(self.question)}"

    def as_stated(self, figure: Number) -> Number:
        if figure.hedge == "above" and is_origin(figure, self.layout):
            figure = replace(figure, hedge=None)  # "passou de X para Y"
        elif not figure.hedge and figure.unit != "plain" and is_threshold(figure, self.layout):
            figure = replace(figure, hedge="mark")
        layout = self.layout
        farther = f"{layout.lead(figure)} {layout.words(layout.title(figure))}"
        return figure.under(layout.words(layout.heading(figure)), farther)

    def fits(self, figure: Number, quantity: Quantity) -> bool:
        units = (figure.unit, "plain", *_ALSO_FITS.get(figure.unit, ()))
        # A division of plain numbers may give anything: a price, a rate, a mean.
        is_quotient = quantity.unit == "times" and figure.unit != "percent"
        return figure.unit == "plain" or quantity.unit in units or is_quotient

    def faults(self, figure: Number, quantity: Quantity) -> Iterator[str]:
        """How the way that the figure is stated differs from what the quantity is."""
        if quantity.is_comparison:
            yield from self.direction_faults(figure, quantity)
        elif quantity.operation in ("ratio", "share") and is_called_a_move(figure, self.layout):
            yield f"a {quantity.operation}, not a rise or a fall"
        if quantity.period and figure.period not in (None, quantity.period):
            yield f"per {quantity.period}"
        if quantity.rows and not quantity.operation:
            yield from self._rows.faults(figure, quantity)
        if called := _CALLED.get(str(quantity.operation)):
            yield from self._misnamed_average(figure, str(quantity.operation), called)

    def direction_faults(self, figure: Number, comparison: Quantity) -> Iterator[str]:
        # With no labels, nothing tells which way round a difference was taken.
        said = direction_of(figure, self.layout)
        if comparison.operation == "change" and said and said.is_up != (comparison.value > 0):
            yield "a fall, not a rise" if said.is_up else "a rise, not a fall"

    def needs_no_tool(self, figure: Number, supported: Sequence[Support]) -> bool:
        """A small count, a number that an error gave, or the user's own, repeated and not held."""
        if self.is_supposed(figure) or (supported and is_negated(figure, self.layout)):
            return True
        if figure.is_plain_integer:
            if figure.readings and figure.readings[0] <= self.free_count:
                return True
            if re.search(rf"\b{figure.digits}\b", self._errors):
                return True
            lengths = (YEAR_LENGTHS.get(held.quantity.period, ()) for held in supported)
            if figure.digits in map(str, chain(*lengths)):
                return True
        if figure.readings == (Decimal(0),):  # "no report is not R$ 0"
            return is_denied(figure, self.layout, is_corrected=False)
        asked = [one for one in self._asked if set(one.readings) & set(figure.readings)]
        if not asked:
            return False
        if figure.is_plain_integer and len(figure.digits) <= 2:
            return True
        alike = [held.quantity.value for held in supported if self.fits(figure, held.quantity)]
        if figure.hedge in ("above", "below"):
            is_above = figure.hedge == "above"
            if any((value > figure.readings[0]) == is_above for value in alike):
                return True
        repeats = (one for one in self.layout.figures if one.readings == figure.readings)
        return any(is_denied(one, self.layout, is_corrected=bool(alike)) for one in repeats)

    def is_supposed(self, figure: Number) -> bool:
        """An explanation that called no tool may make up an example."""
        if any(not result.earlier for result in self.evidence.results):
            return False
        return any(start <= figure.start < end for start, end in self._supposed)

    @cached_property
    def _supposed(self) -> list[Span]:
        return supposed_spans(self.folded)

    @cached_property
    def free_count(self) -> int:
        """A model may count what it was shown: a list's items, or a text's lines."""
        if not self.evidence.results:
            return MAX_FREE_COUNT
        sizes = (
            value.count("\n") + 1 if isinstance(value, str) else len(value)
            for result in self.evidence.results
            for _, value in values_in(result.output)
            if isinstance(value, str | list)
        )
        return min(MAX_FREE_COUNT, max(len(self.evidence.results), *sizes, 0))

    @cached_property
    def quotable(self) -> str:
        """Every text that tools were given or gave, folded."""
        data = ([result.arguments, result.output] for result in self.evidence.results)
        texts = {value for item in data for _, value in values_in(item) if isinstance(value, str)}
        return fold("\n".join(texts))

    @cached_property
    def _rows(self) -> Rows:
        return Rows(self.layout)

    @cached_property
    def _errors(self) -> str:
        return " ".join(str(result.output) for result in self.evidence.results if result.failed)

    @cached_property
    def _asked(self) -> list[Number]:
        return list(find_numbers(self.question))

    @cached_property
    def _identifiers(self) -> dict[int, str]:
        """The code, path or address that each digit stands in, if it is more than a number."""
        whole = {number.text for number in self.numbers if number.readings}
        return {
            at: word
            for match in _IDENTIFIER.finditer(self.folded)
            if not match[0].isalpha() and (word := match[0].rstrip("./-)")) not in whole
            for at in range(*match.span())
        }

    @cached_property
    def _by_size(self) -> list[tuple[float, Quantity]]:
        quantities = self.evidence.quantities
        # 0.64 is 64%.
        fractions = (q for q in quantities if q.unit == "plain" and 0 < abs(q.value) < 1)
        percentages = [replace(q, value=q.value * 100, unit="percent") for q in fractions]
        sized = ((float(abs(q.value)), q) for q in [*reversed(quantities), *percentages])
        return sorted(sized, key=itemgetter(0))

    def candidates(self, figure: Number) -> Iterator[Quantity]:
        for reading in figure.readings:
            step = figure.step(reading)
            first = bisect_left(self._by_size, float(reading - step), key=itemgetter(0))
            last = bisect_right(self._by_size, float(reading + step), key=itemgetter(0))
            for _, quantity in self._by_size[first:last]:
                if self.fits(figure, quantity) and figure.stands_for(quantity.value):
                    yield quantity

    def _best_fit(self, figure: Number) -> tuple[Quantity | None, list[str]]:
        """The quantity with the fewest faults; of those with none, one that was calculated."""
        best: tuple[Quantity | None, list[str]] = None, []
        for quantity in sorted(self.candidates(figure), key=lambda one: -len(one.result_ids)):
            faults = list(self.faults(figure, quantity))
            if any(support.quantity == quantity for support in self.given):
                faults = [fault for fault in faults if not isinstance(fault, Unsaid)]
            if not faults:
                return quantity, []
            if best[0] is None or len(faults) < len(best[1]):
                best = quantity, faults
        return best

    def _misnamed_average(self, figure: Number, name: str, word: re.Pattern[str]) -> Iterator[str]:
        label = self.layout.label(figure)
        unnamed = self.layout.without_names(self.layout.clause(figure))  # as in "Ensino Médio"
        unnamed += f" {self.layout.words(self.layout.heading(figure))}"
        is_called_other = any(other.search(unnamed) for other in _CALLED.values())
        is_called_other |= bool(_TOTAL.search(self.layout.before(figure)))
        if not word.search(label if is_called_other else f"{self.folded} {fold(self.question)}"):
            yield f"a {name}, and not what it is called" if is_called_other else Unsaid(f"a {name}")


def _in_words(fault: str) -> str:
    return f"{fault}, and the answer does not say so" if isinstance(fault, Unsaid) else fault
