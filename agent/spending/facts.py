"""The figures that tool results hold, each with the town, year, function and stage it is for.

Results are read by their keys and not by their tool's name, so that other people's APIs work too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal

from agent.spending.numbers import find_numbers
from agent.spending.vocabulary import STAGES, function_named
from agent.spending.words import fold

Kind = Literal["amount", "per_capita", "population", "percent", "rank", "ratio", "count", "any"]

MAX_DEPTH = 12
_DECIMAL = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
_TOWN_KEYS = ("municipio", "municipality", "cidade", "city")
_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("count", re.compile(r"year|^ano|code|codigo|(^|_)id$|count|eligible|^m(in|ax)_|limit|sha")),
    ("per_capita", re.compile(r"capita|por_hab|per_inhab")),
    ("population", re.compile(r"popula|habitantes|inhabitants|^pop$")),
    ("percent", re.compile(r"percent|share")),
    ("rank", re.compile(r"^rank")),
)


@dataclass(frozen=True)
class ToolResult:
    name: str
    arguments: Mapping[str, Any]
    output: Any
    id: str = ""
    failed: bool = False


@dataclass(frozen=True)
class Town:
    name: str
    uf: str | None = None
    ibge_code: int | None = None
    asked_as: str = field(default="", compare=False)


@dataclass(frozen=True)
class Fact:
    """A label is None when the result does not give it."""

    value: Decimal = Decimal(0)
    kind: Kind = "any"
    town: Town | None = None
    year: int | None = None
    function: str | None = None
    stage: str | None = None
    key: str = ""
    source: str | None = None
    # The years whose spending a population may divide; None when the API has no such notion.
    serves_years: frozenset[int] | None = None
    result_ids: tuple[str, ...] = ()
    parts: tuple["Fact", ...] = ()  # the numerator and denominator of a quotient

    @property
    def is_real_terms(self) -> bool:
        return self.key.startswith("real_")


def collect_facts(results: Sequence[ToolResult]) -> list[Fact]:
    """What the tools returned, then the quotients that follow from it."""
    succeeded = [result for result in results if not result.failed]
    facts = [fact for result in succeeded if not _is_division(result) for fact in _read(result)]
    facts += _per_inhabitant(facts)
    for division in filter(_is_division, succeeded):
        facts = _with_division(facts, division)
    return facts


def texts_in(data: Any, depth: int = 0) -> Iterator[str]:
    """Every string and whole number in a result, and the length of each list."""
    if isinstance(data, dict | list) and depth < MAX_DEPTH:
        if isinstance(data, list):
            yield str(len(data))
        for item in data.values() if isinstance(data, dict) else data:
            yield from texts_in(item, depth + 1)
    elif isinstance(data, str) or (isinstance(data, int) and abs(data) < 10**30):
        yield str(data)


def _is_division(result: ToolResult) -> bool:
    return isinstance(result.output, dict) and {"numerator", "result"} <= result.output.keys()


def _read(result: ToolResult) -> Iterator[Fact]:
    context = _labelled(Fact(result_ids=(result.id,)), result.arguments)
    if isinstance(result.output, str):
        for number in find_numbers(result.output):
            yield from (replace(context, value=reading) for reading in number.readings)
    else:
        yield from _walk(result.output, context, 0)
    for key in ("min_population", "max_population"):
        if (bound := _decimal(result.arguments.get(key))) is not None:
            yield Fact(bound, "count", key=key, result_ids=(result.id,))


def _walk(data: Any, context: Fact, depth: int) -> Iterator[Fact]:
    if depth > MAX_DEPTH:
        return
    if isinstance(data, list):
        for item in data:
            yield from _walk(item, context, depth + 1)
    elif isinstance(data, dict):
        context = _labelled(context, data)
        for key, item in data.items():
            if key in ("source", "sources") or (key in _TOWN_KEYS and "population" in data):
                continue
            inner = _under_key(context, fold(str(key)))
            if key == "population" and (year := _year(data.get("population_year"))):
                inner = replace(inner, year=year, serves_years=frozenset({context.year or year}))
            yield from _walk(item, inner, depth + 1)
    elif (value := _decimal(data)) is not None:
        yield replace(context, value=value)


def _labelled(context: Fact, fields: Mapping[str, Any]) -> Fact:
    changes: dict[str, Any] = {}
    if town := _town(fields, context.town):
        changes["town"] = town
    if year := _year(fields.get("year") or fields.get("ano") or fields.get("exercicio")):
        changes["year"] = year
    if "requested_year" in fields:
        changes["serves_years"] = frozenset(filter(None, [year, _year(fields["requested_year"])]))
    if isinstance(stage := fields.get("stage"), str) and stage in STAGES:
        changes["stage"] = stage
    function = fields.get("function") or fields.get("funcao")
    function = function if isinstance(function, dict) else {"name": function, **fields}
    if code := function_named(function.get("code")) or function_named(function.get("name")):
        changes["function"] = code
    sources = fields.get("sources") or [fields.get("source")]
    if isinstance(sources, list) and isinstance(sources[0], dict):
        changes["source"] = str(sources[0].get("kind"))
    return replace(context, **changes) if changes else context


def _under_key(context: Fact, key: str) -> Fact:
    if year := _year(key):
        return replace(context, year=year)
    kind = next((kind for kind, pattern in _KINDS if pattern.search(key)), None)
    if key == "median":
        return replace(context, key=key, kind="any", town=None)
    if key in _TOWN_KEYS or key in ("function", "notes", "values"):
        kind = "count"
    stage = next((stage for stage in STAGES if stage[:-1] in key), context.stage)
    # A bare "total" beside no function's code is whatever the call asked for.
    function = function_named(key) if key != "total" or context.source else None
    return replace(
        context,
        key=key,
        kind=kind or (context.kind if context.kind != "any" else "amount"),
        stage=stage,
        function=function or context.function,
    )


def _town(fields: Mapping[str, Any], asked: Town | None) -> Town | None:
    named = next((fields[key] for key in _TOWN_KEYS if fields.get(key)), None)
    details = named if isinstance(named, dict) else {**fields, "name": named}
    name = details.get("name") or details.get("nome")
    if not isinstance(name, str) or name.isdigit():
        return None
    name, _, uf = name.partition("/")
    code = details.get("ibge_code")
    return Town(
        name.strip(),
        str(details.get("uf") or uf).strip().upper() or None,
        code if isinstance(code, int) else None,
        asked.name if asked else "",
    )


def _year(value: Any) -> int | None:
    is_year = isinstance(value, str | int) and re.fullmatch(r"(19|20)\d\d", str(value)[:5])
    return int(value) if is_year else None


def _decimal(value: Any) -> Decimal | None:
    is_number = isinstance(value, str | int | float) and _DECIMAL.fullmatch(str(value))
    return Decimal(str(value)) if is_number else None


def _per_inhabitant(facts: Sequence[Fact]) -> list[Fact]:
    populations = defaultdict(list)
    for fact in facts:
        if fact.kind == "population" and fact.value > 0:
            populations[_town_key(fact)].append(fact)
    return [
        replace(
            amount,
            kind="per_capita",
            value=amount.value / people.value,
            result_ids=tuple(dict.fromkeys(amount.result_ids + people.result_ids)),
            parts=(amount, people),
        )
        for amount in facts
        if amount.kind == "amount"
        for people in populations[_town_key(amount)]
        if people.serves_years is None or amount.year in people.serves_years
    ]


def _town_key(fact: Fact) -> object:
    return fact.town and (fact.town.ibge_code or re.sub(r"\W", "", fold(fact.town.name)))


def _with_division(facts: list[Fact], division: ToolResult) -> list[Fact]:
    """A quotient counts only if both its terms do: dividing must not launder a made-up number."""
    terms = [_decimal(division.output.get(key)) for key in ("numerator", "denominator")]
    facts = [
        replace(fact, result_ids=(division.id, *fact.result_ids))
        if [part.value for part in fact.parts] == terms
        else fact
        for fact in facts
    ]
    tops, bottoms = ([fact for fact in facts if _shown(fact) == term] for term in terms)
    for top, bottom in ((top, bottom) for top in tops for bottom in bottoms):
        if top.kind == bottom.kind and bottom.value:
            ids = (division.id, *top.result_ids, *bottom.result_ids)
            return [*facts, Fact(_shown(top) / _shown(bottom), "ratio", result_ids=ids)]
    return facts


def _shown(fact: Fact) -> Decimal:
    return fact.value.quantize(Decimal("0.01"), "ROUND_HALF_UP") if fact.parts else fact.value
