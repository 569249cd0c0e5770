"""Holds each figure of an answer against the results of that question's tools."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from agent.budget.attribution import Layout
from agent.budget.facts import Fact, ToolResult, collect_facts, texts_in
from agent.budget.mentions import Dimension, find_mentions, is_year
from agent.budget.vocabulary import DEFAULT_STAGE
from agent.grounding.numbers import PER_PERSON, Number, Unit, figures_in_words, find_numbers
from agent.grounding.words import fold

MAX_ANSWER_CHARACTERS = 100_000
MAX_FREE_COUNT = 10  # "the 3 stages" needs no tool

_KINDS_FOR: dict[Unit, set[str]] = {
    "money": {"amount", "per_capita", "any"},
    "per_capita": {"per_capita", "any"},
    "people": {"population", "count", "any"},
    "percent": {"percent", "any"},
    "rank": {"rank"},
    "times": {"ratio"},
    "other": set(),
    "none": {"amount", "per_capita", "population", "percent", "ratio", "rank", "count", "any"},
}
_REAL_TERMS = re.compile(r"ipca|infla|corrigid|precos de|reais de|termos reais|\breal\b|prices")
_CALLED_REAL = re.compile(r"termos reais|real terms|corrigid|inflation.adjusted")
_CALLED_NOMINAL = re.compile(r"nomina|\b(?:nao|sem|not)\b")
_WHOLE_BUDGET = re.compile(r"\btota(?:l|is)\b|todas as funcoes|all functions|orcamento|budget")
_NUMERAL = re.compile(r"\d+(?:[.,]\d+)*%?")
_MONTH = (
    "(?:janeiro|fevereiro|marco|abril|maio|junho|julho|agosto|setembro|outubro|novembro|dezembro"
    "|january|february|march|april|may|june|july|august|september|october|november|december)"
)
_DATE_OR_LAW = re.compile(
    rf"""\b(?: \d\d?[º°]?\ de\ {_MONTH} | {_MONTH}\ \d\d?(?:st|nd|rd|th)?\b(?![.,]\d)
             | [0-3]\d/[01]\d(?=/\d{{4}}\b) | 12\ (?:meses|months)
             | (?:lei|lei\ complementar|lc|law|art\.|artigo)\ (?:n[º°.]+\ ?)?\d[\d./]* )""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(
    r"https?://\S+|[^\W\d][\w./-]*|\b\d\d\.\d{3}\b|\b\d+(?:[-/:]\d+)+|\b\d+[a-z]\w*"
)


@dataclass(frozen=True)
class Support:
    """A figure as the answer writes it, and the tool results that it comes from."""

    text: str
    start: int
    end: int
    result_ids: tuple[str, ...]
    fact: Fact


@dataclass
class Verdict:
    problems: list[str] = field(default_factory=list)
    supported: list[Support] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems


def check_answer(text: str, results: Sequence[ToolResult], question: str = "") -> Verdict:
    if len(text) > MAX_ANSWER_CHARACTERS:
        return Verdict([f"The answer is over the limit of {MAX_ANSWER_CHARACTERS:,} characters."])
    verdict = Verdict([f"Write {words!r} in digits." for words in figures_in_words(text)])
    check = _Check(text, results, question)
    for figure in check.figures:
        candidates = [(list(check.faults(figure, fact)), fact) for fact in check.facts_for(figure)]
        faults, fact = min(candidates, key=lambda pair: len(pair[0]), default=([], None))
        if fact is None:
            verdict.problems.append(f"{figure.text} is in no tool result, as it is stated.")
        elif faults:
            verdict.problems.append(f"{figure.text} is {' and '.join(faults)}.")
        else:
            support = Support(figure.text, figure.start, figure.end, fact.result_ids, fact)
            verdict.supported.append(support)
    return verdict


def _as_percentages(facts: Sequence[Fact]) -> Iterator[Fact]:
    """A ratio of 1.27 may be told as 127%, or as 27% more."""
    for ratio in (fact for fact in facts if fact.kind == "ratio"):
        yield ratio._replace(kind="percent", value=ratio.value * 100)
        yield ratio._replace(kind="percent", value=(ratio.value - 1) * 100)


class _Check:
    def __init__(self, text: str, results: Sequence[ToolResult], question: str) -> None:
        self._text, self._question = fold(text), fold(question)
        facts = collect_facts(results)
        values = ((abs(fact.value), fact) for fact in [*facts, *_as_percentages(facts)])
        self._by_value = sorted(values, key=itemgetter(0))
        pieces = {piece for result in results for piece in texts_in(result.output)}
        self._quotable = fold("\n".join(pieces))
        self._quotable_numbers = set(_NUMERAL.findall(self._quotable))
        self._says_per_person = bool(PER_PERSON.search(f"{self._text}\n{self._question}"))
        towns = {fact.town for fact in facts if fact.town}
        words = set(re.findall(r"[a-z]+", self._quotable)).difference(
            *(re.findall(r"[a-z]+", fold(town.name)) for town in towns),
            re.findall(r"[a-z]+", self._question),
        )
        self._has_default_stage = any(fact.stage == DEFAULT_STAGE for fact in facts)
        cited = {at for match in _DATE_OR_LAW.finditer(self._text) for at in range(*match.span())}
        numbers = [number for number in find_numbers(text) if number.start not in cited]
        self._identifiers = {
            at: match[0].rstrip("./-")
            for match in _IDENTIFIER.finditer(self._text)
            for at in range(*match.span())
        }
        self.figures = [number for number in numbers if self._is_figure(number)]
        asked = find_mentions(question, find_numbers(question), towns, words)
        self._layout = Layout(text, self.figures, find_mentions(text, numbers, towns, words), asked)
        self.figures = [figure.under(self._layout.heading(figure)) for figure in self.figures]

    def facts_for(self, figure: Number) -> Iterator[Fact]:
        for reading in figure.readings:
            step = figure.step(reading)
            first = bisect_left(self._by_value, reading - step, key=itemgetter(0))
            last = bisect_right(self._by_value, reading + step, key=itemgetter(0))
            for value, fact in self._by_value[first:last]:
                if fact.kind in _KINDS_FOR[figure.unit] and figure.stands_for(value):
                    yield fact

    def faults(self, figure: Number, fact: Fact) -> Iterator[str]:
        """How the way that the figure is stated differs from what the fact is."""
        if fact.kind == "count":
            if figure.unit == "people" and "population" not in fact.key:
                yield "not a population"
            return
        if fact.town:
            yield from self._differs(figure, "town", {fact.town}, fact.town.name)
        if fact.kind == "population":
            if fact.year and self._layout.stated(figure, "population_year"):
                yield from self._differs(figure, "population_year", {fact.year}, fact.year)
            elif fact.year:
                years = {fact.year, *(fact.serves_years or ())}
                named = str(fact.year) in self._layout.sentence(figure)
                yield from () if named else self._differs(figure, "year", set(years), fact.year)
            return
        if fact.year:
            yield from self._differs(figure, "year", {fact.year}, fact.year)
        if fact.stage:
            yield from self._differs(figure, "stage", {fact.stage}, fact.stage)
            if self._passes_for_default_stage(figure, fact):
                yield f"{fact.stage}, not {DEFAULT_STAGE}, and the answer does not say so"
        if fact.function and not self._is_called_total(figure, fact):
            code = fact.function.partition(".")[0]
            yield from self._differs(figure, "function", {code}, f"function {fact.function}")
        if fact.kind == "per_capita" and not self._is_called_per_person(figure):
            yield "per inhabitant, and the answer does not say so"
        if fact.kind == "amount" and PER_PERSON.search(self._layout.heading(figure)):
            yield "a total, in a column of figures per inhabitant"
        if fact.is_real_terms and not _REAL_TERMS.search(self._text):
            yield "corrected for inflation, and the answer does not say so"
        if fact.kind in ("amount", "per_capita") and not fact.is_real_terms:
            words = f"{self._layout.clause(figure)} {self._layout.heading(figure)}"
            if _CALLED_REAL.search(words) and not _CALLED_NOMINAL.search(words):
                yield "nominal, not corrected for inflation"
        if fact.key == "median" and "median" not in self._layout.sentence(figure):
            yield "a median, and the answer does not say so"

    def _differs(
        self, figure: Number, dimension: Dimension, labels: set[object], truth: object
    ) -> Iterator[str]:
        stated = self._layout.stated(figure, dimension)
        if stated and not any(mention.labels & labels for mention in stated):
            yield f"for {truth}, not for {stated[0].text}"

    def _is_called_per_person(self, figure: Number) -> bool:
        if "total" in self._layout.clause(figure):
            return bool(PER_PERSON.search(self._layout.sentence(figure)))
        return self._says_per_person

    def _passes_for_default_stage(self, figure: Number, fact: Fact) -> bool:
        is_other = self._has_default_stage and fact.stage != DEFAULT_STAGE
        return is_other and not self._layout.stated(figure, "stage")

    def _is_called_total(self, figure: Number, fact: Fact) -> bool:
        return (
            fact.function == "total"
            and not self._layout.in_clause(figure, "function")
            and bool(_WHOLE_BUDGET.search(self._layout.sentence(figure)))
        )

    def _is_figure(self, number: Number) -> bool:
        """Years, list markers, small counts and quoted codes are wording, not figures."""
        if number.unit == "percent":
            return fold(number.text) not in self._quotable_numbers
        if number.unit != "none":
            return True
        identifier = self._identifiers.get(number.start, "")
        if is_year(number) or (identifier and identifier in self._quotable):
            return False
        if not number.is_plain_integer:
            return True
        line_start = self._text.rfind("\n", 0, number.start) + 1
        if re.fullmatch(r"[ *#]*\d{1,3}[.)] ", self._text[line_start : number.end + 2]):
            return False
        if len(number.digits) <= 2 and int(number.digits) <= MAX_FREE_COUNT:
            return False
        if len(number.digits) <= 2:
            asked = number.digits in _NUMERAL.findall(self._question)
            return not asked and number.digits not in self._quotable_numbers
        is_measured = any(fact.kind not in ("count", "rank") for fact in self.facts_for(number))
        return is_measured or number.digits not in self._quotable_numbers
