"""The runs that an answer may rest on: tool results and divisions, under anyone's names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from agent.budget.claims import Verdict, check_answer
from agent.budget.facts import Fact, ToolResult, collect_facts
from agent.budget.mentions import is_year
from agent.grounding.numbers import find_numbers
from agent.grounding.words import fold
from agent.lab.other_apis import (
    NUMBER,
    POPULATION,
    in_plain_units,
    number_in,
    shares_of_totals,
    with_one_town,
)
from agent.review.content import answer_of, http_status, is_request, question_of
from agent.review.messages import as_data, tool_reply
from agent.tracing.runs import Run, Trace

BUDGET = re.compile(r"budget|orcament|despesa|gasto|spend|expens|expendit")
_DIVIDES = re.compile(r"divi[ds]|quotient|per.?capita|por.?habitante|combin|calcul|comput")
_SPEAKS = re.compile(r"answer|respo(?:nd|sta)|(?<!in)format")
_EXPRESSION = re.compile(rf"\s*({NUMBER})\s*[/÷]\s*({NUMBER})\s*")
_NUMERATOR = re.compile(r"numera|dividend|amount|valor|^a$|^x$|total|liquidado|" + BUDGET.pattern)
_DENOMINATOR = re.compile(r"denomina|divisor|^pop$|" + POPULATION.pattern)
_RESULT = re.compile(r"result|capita|habitante$|quotient|output|value")
_PLAIN_KEYS = ("value", "valor", "total", "count", "estimate", "estimativa")
_KEY_FOR_UNIT = {
    "money": "amount",
    "people": "population",
    "per_capita": "per_capita",
    "percent": "percent",
    "rank": "rank",
}
_MAX_PROSE = 20_000
_SKILL_FILE = re.compile(r"([\w.-]{1,64})[/\\]SKILL\.md")


@dataclass(frozen=True)
class Division:
    run: Run
    numerator: Decimal
    denominator: Decimal
    result: Decimal | None  # None when the run gives no number
    places: int | None

    @property
    def is_right(self) -> bool:
        if self.result is None or not self.denominator:
            return False
        exact = Fraction(self.numerator) / Fraction(self.denominator)
        error = Fraction(self.result) - exact
        if self.places is not None:  # ours, which rounds half up
            step = Fraction(1, 10**self.places)
            outwards = error if exact >= 0 else -error
            return -step / 2 < outwards <= step / 2 and Fraction(self.result) % step == 0
        step = Fraction(10) ** int(self.result.as_tuple().exponent)
        return abs(error) <= max(step / 2, abs(exact) / 10**12)

    def __str__(self) -> str:
        return f"{self.numerator} ÷ {self.denominator} = {self.result}"


class Evidence:
    """Each part is worked out once, since verifying, grading and the page all need them."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.question = question_of(trace)
        self.answer = answer_of(trace)

    @cached_property
    def divisions(self) -> list[Division]:
        found = (_division(run, self.trace.by_govlab) for run in self.trace.runs[1:])
        return [division for division in found if division]

    @cached_property
    def returned(self) -> list[tuple[Run, ToolResult]]:
        """What came from outside. Whatever could merely repeat a model's number is left out."""
        divided = {division.run for division in self.divisions}
        return [
            (run, _tool_result(run, self.trace.by_govlab))
            for run in self.trace.runs[1:]
            if run not in divided and _brings_data(run, self.trace.by_govlab)
        ]

    @cached_property
    def results(self) -> list[ToolResult]:
        quotients = [
            ToolResult(
                "divide",
                {},
                {
                    "numerator": f"{division.numerator:f}",
                    "denominator": f"{division.denominator:f}",
                    "result": str(division.result),
                },
                division.run.id,
            )
            for division in self.divisions
        ]
        # A trace that tries the rate limit repeats one call many times.
        distinct = {
            repr((result.arguments, result.output, result.failed)): result
            for _, result in reversed(self.returned)
        }
        kept = {result.id for result in distinct.values()}
        results = [result for _, result in self.returned if result.id in kept]
        if not self.trace.by_govlab:
            results = [*with_one_town(results), *shares_of_totals(results)]
        return results + quotients

    @cached_property
    def facts(self) -> list[Fact]:
        return collect_facts(self.results)

    @cached_property
    def verdict(self) -> Verdict:
        """Its `result_ids` are ids of runs."""
        return check_answer(self.answer, self.results, self.question)


def skill_named(run: Run) -> str | None:
    """The skill that this run activates or reads, if it does."""
    if run.run_type == "llm":
        return None
    if named := re.fullmatch(r"skill[:./ ] *([\w-]+)", run.name, re.IGNORECASE):
        return named[1]
    texts = {key: value for key, value in arguments_of(run).items() if isinstance(value, str)}
    if "skill" in run.name.lower():
        for holder in (texts, run.outputs):
            for key in ("name", "skill", "skill_name", "input"):
                if re.fullmatch(r"[\w.-]{1,64}", name := str(holder.get(key) or "")):
                    return name
    files = (_SKILL_FILE.search(text[-300:]) for text in texts.values())
    return next((file[1] for file in files if file), None) if run.run_type == "tool" else None


def arguments_of(run: Run) -> dict[str, Any]:
    """A run's arguments, which LangChain and MCP clients often wrap in one key."""
    for key in ("input", "arguments", "args", "kwargs"):
        if isinstance(inner := as_data(run.inputs.get(key)), dict):
            return inner["args"] if isinstance(inner.get("args"), dict) else inner
    return run.inputs


def _brings_data(run: Run, by_govlab: bool) -> bool:
    if not run.outputs or run.run_type == "llm" or skill_named(run):
        return False
    if by_govlab:
        return run.run_type == "tool"
    name = fold(run.name)
    if _SPEAKS.search(name) or any(inner.run_type == "llm" for inner in run.walk()):
        return False
    if _DIVIDES.search(name) and any(isinstance(item, dict) for item in arguments_of(run).values()):
        return False  # it works on other results, which are checked in its place
    if run.run_type == "tool" or is_request(run):
        return True
    # A function under `@traceable` is a "chain" unless its author says otherwise.
    is_named_for_data = bool(BUDGET.search(name) or POPULATION.search(name))
    return is_named_for_data and not isinstance(tool_reply(run.outputs)[0], str)


def _tool_result(run: Run, by_govlab: bool) -> ToolResult:
    output, failed = tool_reply(run.outputs)
    failed = failed or bool(run.error) or (http_status(run) or 0) >= 400
    if isinstance(output, dict):
        status = output.get("status") or output.get("status_code")
        failed = failed or bool(output.get("error")) or (isinstance(status, int) and status >= 400)
    if not (by_govlab or failed):
        output = _with_meaning(in_plain_units(output), bool(POPULATION.search(fold(run.name))))
    return ToolResult(run.name, arguments_of(run), output, run.id, failed)


def _with_meaning(output: Any, is_population: bool) -> Any:
    """Numbers that a tool gives bare or in a sentence get the keys by which facts are read."""
    if number_in(output) is not None:
        return {"population" if is_population else "amount": output}
    if isinstance(output, dict) and is_population and not POPULATION.search(fold(" ".join(output))):
        return {"population" if key in _PLAIN_KEYS else key: item for key, item in output.items()}
    if not isinstance(output, str):
        return output
    labelled: dict[str, Any] = {"text": output}
    for number in find_numbers(output[:_MAX_PROSE]):
        key = _KEY_FOR_UNIT.get(number.unit, "population" if is_population else "amount")
        if not is_year(number):
            labelled.setdefault(key, []).extend(f"{reading:f}" for reading in number.readings)
    return labelled


def _division(run: Run, by_govlab: bool) -> Division | None:
    if run.error or not run.outputs or run.run_type == "llm":
        return None
    if not ("numerator" in run.inputs if by_govlab else _DIVIDES.search(fold(run.name))):
        return None
    arguments, (output, failed) = arguments_of(run), tool_reply(run.outputs)
    terms = _terms(arguments, run.name)
    if failed or terms is None:
        return None
    fields = output if isinstance(output, dict) else {"result": output}
    result = next(_numbers_under(_RESULT, fields), None)
    if result is None and not by_govlab:
        return None
    places = number_in(arguments.get("places", 2)) if by_govlab else None
    return Division(run, *terms, result, None if places is None else min(abs(int(places)), 40))


def _terms(arguments: dict[str, Any], name: str) -> tuple[Decimal, Decimal] | None:
    for value in arguments.values():
        if isinstance(value, str) and (written := _EXPRESSION.fullmatch(value)):
            return Decimal(written[1]), Decimal(written[2])
    divisor = re.compile(rf"{_DENOMINATOR.pattern}|^b$|^y$") if "divi" in name else _DENOMINATOR
    top = next(_numbers_under(_NUMERATOR, arguments), None)
    bottom = next(_numbers_under(divisor, arguments), None)
    return None if top is None or bottom is None else (top, bottom)


def _numbers_under(names: re.Pattern[str], fields: dict[str, Any]) -> Iterator[Decimal]:
    for key, value in fields.items():
        is_named = names.search(fold(key)) and not re.search("year|ano$", key)
        if is_named and (number := number_in(value)) is not None:
            yield number
