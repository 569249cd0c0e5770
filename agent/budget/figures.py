"""The `figures` of an answer. Their values come from tool results, never from a model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agent.budget.facts import Fact, ToolResult, centavos, collect_facts


class FigureKey(NamedTuple):
    town: object  # the IBGE code, or the name where an API gives none
    year: int | None
    function: str | None
    stage: str | None


@dataclass(frozen=True)
class Figure:
    values: dict[str, Any]  # as `--json` gives them
    function_name: str = ""
    sources: list[dict[str, Any]] = field(default_factory=list)


def key_of(fact: Fact) -> FigureKey:
    town = fact.town and (fact.town.ibge_code or fact.town.name)
    return FigureKey(town, fact.year, fact.function, fact.stage)


class Figures:
    def __init__(self, results: Sequence[ToolResult]) -> None:
        self._outputs = {result.id: result.output for result in results}
        self._facts: dict[FigureKey, list[Fact]] = defaultdict(list)
        for fact in collect_facts(results):
            if fact.town and fact.kind != "count":
                self._facts[key_of(fact)].append(fact)

    def available(self) -> list[FigureKey]:
        return [key for key in self._facts if self._find(key, "amount")]

    def select(self, wanted: Iterable[tuple[FigureKey, bool]]) -> list[Figure]:
        """Each key comes with whether its figure per inhabitant was asked for."""
        return list(filter(None, (self._figure(*choice) for choice in wanted)))

    def _find(self, key: FigureKey, kind: str, real: bool = False) -> Fact | None:
        facts = self._facts.get(key, [])
        alike = [fact for fact in facts if fact.kind == kind and fact.is_real_terms == real]
        # A quotient of ours knows its population; in real terms the API's own is the exact one.
        return min(alike, key=lambda fact: bool(fact.parts) == real, default=None)

    def _figure(self, key: FigureKey, per_capita: bool) -> Figure | None:
        amount = self._find(key, "amount")
        if amount is None or amount.town is None:
            return None
        each = self._find(key, "per_capita") if per_capita else None
        people = each.parts[1] if each and each.parts else None
        values = {
            "ibge_code": amount.town.ibge_code,
            "municipio": amount.town.name,
            "uf": amount.town.uf,
            "year": key.year,
            "function": key.function,
            "stage": key.stage,
            "amount": _centavos(amount),
            "population": people and int(people.value),
            "population_year": people and people.year,
            "per_capita": _centavos(each),
            "source": amount.source,
        }
        outputs = [self._outputs[at] for at in (each or amount).result_ids]
        replies = [output for output in outputs if isinstance(output, dict)]
        rank, real = self._find(key, "rank"), self._find(key, "amount", real=True)
        extras = {
            "rank": rank and int(rank.value),
            "percent": _centavos(self._find(key, "percent")),
            "real_amount": _centavos(real),
            "real_per_capita": _centavos(each and self._find(key, "per_capita", real=True)),
            "base_year": real and self._outputs[real.result_ids[0]].get("base_year"),
        }
        values |= {name: value for name, value in extras.items() if value is not None}
        names = (item.get("name") for item in _under(replies, "function") if _is(item, key))
        sources = [source for reply in replies for source in _sources(reply, key)]
        return Figure(values, str(next(names, "")), sources)


def _centavos(fact: Fact | None) -> str | None:
    return f"{centavos(fact.value):f}" if fact else None


def _sources(reply: dict[str, Any], key: FigureKey) -> list[dict[str, Any]]:
    """All of a reply's sources, unless the figure's row says which are its own."""
    sources = _under([reply], "source")
    for row in [*_under([reply], "row"), *_under([reply], "focus")]:
        town = row.get("municipio")
        is_own = isinstance(town, dict) and (town.get("ibge_code"), row.get("year")) == key[:2]
        if is_own and isinstance(indexes := row.get("source_indexes"), list):
            return [source for at, source in enumerate(sources) if at in indexes]
    return sources


def _is(function: dict[str, Any], key: FigureKey) -> bool:
    return function.get("code") == key.function


def _under(replies: Iterable[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """The objects that replies hold under `name`, or in a list under its plural."""
    found: list[Any] = []
    for reply in replies:
        several = reply.get(f"{name}s")
        found += several if isinstance(several, list) else [reply.get(name)]
    return [item for item in found if isinstance(item, dict)]
