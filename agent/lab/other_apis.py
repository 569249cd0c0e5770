"""Puts the results of other people's tools in the terms by which facts are read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from agent.budget.facts import ToolResult, collect_facts
from agent.grounding.words import fold

POPULATION = re.compile(r"popula|habitantes|inhabitants|censo")
NUMBER = r"-?\d{1,40}(?:\.\d{1,40})?"
_BRAZILIAN = re.compile(r"(?:R\$\s?)?((?:\d{1,3}(?:\.\d{3}){1,6}|\d{1,20})(?:,\d\d?)?)")
_MAX_AMOUNTS = 40
_UNITS = {"(?<![a-z])cent(avo)?s$": -2, "milhoes|millions": 6, "bilhoes|billions": 9}


def number_in(value: Any) -> Decimal | None:
    is_number = isinstance(value, str | int | float) and re.fullmatch(NUMBER, str(value).strip())
    return Decimal(str(value).strip()) if is_number else None


def in_plain_units(value: Any, key: str = "") -> Any:
    """Mocks hold "R$ 1.234,56", "537.211", centavos and millions."""
    if isinstance(value, list):
        return [in_plain_units(item, key) for item in value]
    if isinstance(value, dict):
        return {name: in_plain_units(item, fold(str(name))) for name, item in value.items()}
    written = _BRAZILIAN.fullmatch(value) if key and isinstance(value, str) else None
    # With one dot and nothing else, as in "10.301", it is a code unless it counts people.
    if written and (re.search(r"[,$]|\..*\.", value) or POPULATION.search(key)):
        value = written[1].replace(".", "").replace(",", ".")
    power = next((power for unit, power in _UNITS.items() if re.search(unit, key)), None)
    number = number_in(value) if power else None
    return f"{number.scaleb(power):f}" if power and number is not None else value


def with_one_town(results: Sequence[ToolResult]) -> Sequence[ToolResult]:
    """One call may name the town, and the other give its slug, its code or nothing."""
    facts = collect_facts(results)
    towns = list(dict.fromkeys(fact.town for fact in facts if fact.town))
    names = {_bare(town.name) for town in towns}
    ufs = {town.uf for town in towns if town.uf}
    codes = {str(town.ibge_code)[:6] for town in towns if town.ibge_code}
    unnamed = {fact.result_ids[0] for fact in facts if fact.kind == "population" and not fact.town}
    for result in results:
        for text in map(str, result.arguments.values()):
            if re.fullmatch(r"\d{6,7}", text):
                codes.add(text[:6])
            elif result.id in unnamed and re.fullmatch(r"[^\d_/{]{3,60}", text):
                names.add(_bare(text))  # a town, under a key that is not known
    if not towns or len(names) > 1 or len(ufs) > 1 or len(codes) > 1:
        return results
    name = min((town.name for town in towns), key=lambda name: (len(name), name))
    town = {"municipio": {"name": name, "uf": min(ufs, default=None)}}
    return [
        replace(
            result,
            arguments={**result.arguments, **town},
            output=result.output | town if isinstance(result.output, dict) else result.output,
        )
        for result in results
    ]


def shares_of_totals(results: Sequence[ToolResult]) -> list[ToolResult]:
    """As divisions: a model with no tool for it may give an amount as a share of the total."""
    amounts = [fact for fact in collect_facts(results) if fact.kind == "amount"][:_MAX_AMOUNTS]
    return [
        ToolResult(
            "divide",
            {},
            {"numerator": f"{part.value:f}", "denominator": f"{total.value:f}", "result": ""},
            part.result_ids[0],
        )
        for total in amounts
        for part in amounts
        if "total" in total.key and part.result_ids == total.result_ids and part.value < total.value
    ]


def _bare(name: str) -> str:
    """Without its UF, accents or punctuation."""
    return re.sub(r"\W|_", "", re.sub(r"[\W_]+[a-z]{2}\)?$", "", fold(name)))
