"""The figures that tool results hold, each with the town, year, function and stage it is for.

Results are read by their keys and not by their tool's name, so that other people's APIs work too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from agent.budget.vocabulary import STAGES, function_named
from agent.grounding.numbers import find_numbers
from agent.grounding.words import fold

Kind = Literal["amount", "per_capita", "population", "percent", "rank", "ratio", "count", "any"]
Terms = tuple[Decimal | None, Decimal | None]

MAX_DEPTH = 12
MAX_POPULATIONS = 12  # of one town and year: each is tried against each amount
_ANY_YEAR = 0
_DECIMAL = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
_TOWN_KEYS = ("municipio", "municipality", "cidade", "city")
_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("count", re.compile(r"year|^ano|code|codigo|(^|_)id$|count|eligible|^m(in|ax)_|limit|sha\d")),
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


class Fact(NamedTuple):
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
    parts: tuple[Any, ...] = ()  # the amount and the population of a quotient

    @property
    def is_real_terms(self) -> bool:
        return self.key.startswith("real_")


def collect_facts(results: Sequence[ToolResult]) -> list[Fact]:
    """What the tools returned, then the quotients that follow from it."""
    succeeded = [result for result in results if not result.failed]
    facts = [fact for result in succeeded if not _is_division(result) for fact in _read(result)]
    divisions = {_terms(result): result.id for result in succeeded if _is_division(result)}
    facts += _per_inhabitant(facts, divisions)
    return facts + _ratios(facts, divisions)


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
            yield from (context._replace(value=reading) for reading in number.readings)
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
            if key in ("source", "sources", "source_indexes", "notes") or _is_prose(item):
                continue
            inner = _under_key(context, fold(str(key)))
            if key == "population" and (year := _year(data.get("population_year"))):
                inner = inner._replace(year=year, serves_years=frozenset({context.year or year}))
            yield from _walk(item, inner, depth + 1)
    elif (value := _decimal(data)) is not None:
        yield context._replace(value=value)


def _is_prose(item: Any) -> bool:
    return isinstance(item, str) and not item[-1:].isdigit()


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
    return context._replace(**changes) if changes else context


def _under_key(context: Fact, key: str) -> Fact:
    if year := _year(key):
        return context._replace(year=year)
    if key == "median":
        return context._replace(key=key, kind="any", town=None)
    kind, stage, function = _meaning(key)
    if key == "total" and not context.source:
        function = None  # in another API's reply, it may be the total of what the call asked for
    return context._replace(
        key=key,
        kind=kind or (context.kind if context.kind != "any" else "amount"),
        stage=stage or context.stage,
        function=function or context.function,
    )


@lru_cache(1024)
def _meaning(key: str) -> tuple[Kind | None, str | None, str | None]:
    kind = next((kind for kind, pattern in _KINDS if pattern.search(key)), None)
    stage = next((stage for stage in STAGES if stage[:-1] in key), None)
    return kind, stage, function_named(key)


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


def _terms(division: ToolResult) -> Terms:
    return _decimal(division.output["numerator"]), _decimal(division.output.get("denominator"))


def _per_inhabitant(facts: Sequence[Fact], divisions: Mapping[Terms, str]) -> list[Fact]:
    """Computed here, so that a division of the wrong numbers supports nothing."""
    populations: dict[object, dict[Decimal, Fact]] = defaultdict(dict)
    for people in (fact for fact in facts if fact.kind == "population" and fact.value > 0):
        for year in [_ANY_YEAR] if people.serves_years is None else people.serves_years:
            if len(alike := populations[_town_key(people), year]) < MAX_POPULATIONS:
                alike.setdefault(people.value, people)
    quotients = []
    for amount in (fact for fact in facts if fact.kind == "amount"):
        town = _town_key(amount)
        for people in (populations[town, _ANY_YEAR] | populations[town, amount.year]).values():
            division = divisions.get((amount.value, people.value))
            ids = dict.fromkeys([*filter(None, [division]), *amount.result_ids, *people.result_ids])
            quotient = amount._replace(kind="per_capita", value=amount.value / people.value)
            quotients.append(quotient._replace(result_ids=tuple(ids), parts=(amount, people)))
    return quotients


def _town_key(fact: Fact) -> object:
    return fact.town and (fact.town.ibge_code or re.sub(r"\W", "", fold(fact.town.name)))


def _ratios(facts: Sequence[Fact], divisions: Mapping[Terms, str]) -> list[Fact]:
    """A quotient counts only if both its terms do: dividing must not launder a made-up number."""
    by_value: dict[Decimal | None, dict[Kind, Fact]] = defaultdict(dict)
    for fact in facts:
        by_value[centavos(fact.value) if fact.parts else fact.value][fact.kind] = fact
    ratios = []
    for (top, bottom), division in divisions.items():
        kind = min(by_value[top].keys() & by_value[bottom].keys(), default=None)
        if kind and top is not None and bottom:
            ids = (*by_value[top][kind].result_ids, *by_value[bottom][kind].result_ids)
            ratios.append(Fact(top / bottom, "ratio", result_ids=(division, *ids)))
    return ratios


def centavos(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP, Context(prec=100))
