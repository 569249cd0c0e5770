"""What a question asks for. Any part that has no place in the intent stops it here."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, product
from typing import NamedTuple

from agent.planner.dialogue import has_topic
from agent.planner.grammar import RANKING
from agent.planner.vocabulary import Term, vocabulary
from agent.planner.wording import STAGES, Decline

MAX_FIGURES = 60
MAX_ROWS = 100
DEFAULT_STAGE = "liquidado"
ALL_FUNCTIONS = ""
_DIMENSIONS = ("place", "function", "year", "stage")
_SCOPES = "capitals capital towns state region min max"
_UNDERSTOOD = {
    *_DIMENSIONS,
    *f"{RANKING} {_SCOPES} limit nth who town within country area areas parent search".split(),
    *("spend", "invest", "budget", "total", "absolute", "per_capita", "population", "mean"),
    *("share", "real", "nominal", "base", "latest", "series", "change", "difference"),
    *("compare", "versus", "also", "yes", "follow_up"),
}
_HARMLESS_TO_DENY = ("per_capita", "real", "nominal", "total", "absolute", "share")


class Place(NamedTuple):
    name: str
    uf: str = ""


class Cell(NamedTuple):
    """One figure. In a ranking, the place is the town whose position is wanted."""

    place: Place | None
    function: str
    year: int
    stage: str


class Scope(NamedTuple):
    capitals: bool = False
    uf: str = ""
    min_population: int | None = None
    max_population: int | None = None
    excluded: tuple[Place, ...] = ()


class Intent(NamedTuple):
    kind: str  # spending, series, share, ranking, population or search
    cells: tuple[Cell, ...]
    per_capita: bool = False
    order: str = ""  # desc or asc, when the rows are to be sorted
    first: int = 1  # the rows wanted, counting from 1
    last: int | None = None
    scope: Scope = Scope()
    base_year: int | None = None
    latest: tuple[str, ...] = ()  # "year" and "base", when they stand for the latest there is
    remarks: tuple[str, ...] = ()


class _Parts:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self._by_kind: dict[str, list[Term]] = defaultdict(list)
        for term in terms:
            self._by_kind[term.kind].append(term)

    def all(self, kinds: str) -> list[Term]:
        return [term for kind in kinds.split() for term in self._by_kind[kind]]

    def has(self, kinds: str) -> bool:
        return bool(self.all(kinds))

    def values(self, kinds: str) -> list[str]:
        return list(dict.fromkeys(term.value for term in self.all(kinds)))

    def refuse(self, kinds: str, reason: str) -> None:
        for term in self.all(kinds):
            raise Decline(reason, text=term.text)


def read_intent(terms: Sequence[Term], this_year: int, tenant_uf: str = "") -> Intent:
    parts = _Parts(terms)
    _check_words(parts)
    kind = _kind(parts)
    _check_combination(parts, kind)
    cells = _cells(parts, kind, this_year)
    if len(cells) > MAX_FIGURES:
        raise Decline("unsupported.size")
    base_year = _base_year(parts, cells, this_year)
    is_period = parts.has("series change") and len({cell.year for cell in cells}) > 1
    if kind == "spending" and (base_year or is_period) and cells[0].function != ALL_FUNCTIONS:
        kind = "series"
    elif base_year:
        parts.refuse("real base", "unsupported.combination")
    is_sorted = kind == "ranking" or parts.has("rank limit region areas area nth")
    is_sorted = is_sorted and (
        kind == "ranking" or not parts.has("function") or parts.has("rank limit region nth")
    )
    if kind == "spending" and cells[0].function == ALL_FUNCTIONS:
        is_sorted = True
    first, last = _rows_wanted(parts) if is_sorted else (1, None)
    return Intent(
        kind,
        cells,
        per_capita=parts.has("per_capita"),
        order=("asc" if parts.has("least") and not parts.has("most") else "desc") * is_sorted,
        first=first,
        last=last,
        scope=_scope(parts, tenant_uf) if kind == "ranking" else Scope(),
        base_year=base_year,
        latest=("year",) * (not parts.has("year")) + ("base",) * ("latest" in parts.values("base")),
        remarks=tuple(word for word in ("invest", "change", "difference") if parts.has(word)),
    )


def _check_words(parts: _Parts) -> None:
    for term in parts.all("unsupported"):
        raise Decline(f"unsupported.{term.value}", text=term.text)
    for term in parts.all("near"):
        raise Decline("unsupported.near", text=term.text, function=term.value)
    if not has_topic(parts.terms) and not (parts.has("year rank") and parts.has("place capitals")):
        raise Decline("ask.topic" if parts.has("place") else "unsupported.topic")
    for term in parts.all("unknown"):
        raise Decline("ask.unknown", text=term.text)
    parts.refuse("state_word", "unsupported.level")
    for term in parts.terms:
        how, _, kind = term.kind.partition("_")
        if how in ("not", "except") and kind:
            # "Liquidado, não empenhado" is a choice. "O total, sem saúde" is a subtraction.
            is_choice = parts.has(kind) and (how == "not" or kind in ("year", "stage"))
            is_ranked = kind == "place" and parts.has(_SCOPES)
            if not (kind in _HARMLESS_TO_DENY or is_choice or is_ranked):
                raise Decline("unsupported.exclusion", text=term.text)
        elif term.kind not in _UNDERSTOOD:
            raise Decline("ask.unplaced", text=term.text)


def _kind(parts: _Parts) -> str:
    about_money = parts.has("spend invest function stage per_capita share areas budget")
    places = len({term[1:3] for term in parts.all("place")})
    if not about_money and parts.has("search") and not parts.has("population total"):
        return "search"
    if not about_money and parts.has("population"):
        return "population"
    if parts.has("region") and not places:
        return "share" if parts.has("share") and not parts.has("change") else "spending"
    many = parts.has("capitals towns min max")
    if places == 0:
        is_ranking = many or parts.has(RANKING + " limit")
    elif places == 1:
        is_ranking = (
            many or parts.has("position median") or (parts.has("state") and parts.has(RANKING))
        )
        is_ranking |= (
            parts.has("rank")
            and not parts.has("areas area")
            and len(parts.values("year")) < 2
            and len(parts.values("function")) < 2
        )
        is_ranking |= (
            parts.has("most least")
            and parts.has("capital within country")
            and not parts.has("versus area areas")
        )
    else:
        is_ranking = parts.has("position median min max") or (
            parts.has("rank") and parts.has("capitals")
        )
    if is_ranking:
        return "ranking"
    return "share" if parts.has("share") and not parts.has("change difference") else "spending"


def _check_combination(parts: _Parts, kind: str) -> None:
    """Parts that each make sense, and that together ask for a figure we do not have."""
    if kind != "ranking":
        parts.refuse(
            "state",
            "ask.city_or_state"
            if parts.values("state") in (["SP"], ["RJ"])
            and all(len(t.text) == 2 for t in parts.all("state"))
            and not parts.has("place")
            else "unsupported.level",
        ) if kind != "search" else None
        if parts.has("country") and not parts.has("place region"):
            parts.refuse("country", "unsupported.level")
    if parts.has("region") and (parts.has("place") or not parts.has("capitals capital")):
        parts.refuse(
            "region", "unsupported.group" if parts.has("towns town place") else "unsupported.level"
        )
    if parts.has("region"):
        parts.refuse("min max median position except_place not_place", "unsupported.combination")
    if kind == "population":
        parts.refuse(
            f"{RANKING} capitals towns min max mean share real base"
            if not parts.has("place")
            else "rank position median capitals min max mean real base",
            "unsupported.combination",
        )
    elif parts.has("population") and not parts.has("per_capita"):
        parts.refuse("population", "ask.measure")
    if parts.has("mean") and not (
        parts.has("per_capita")
        and kind != "ranking"
        and len(parts.values("year")) < 2
        and len(parts.all("place")) == 1
    ):
        parts.refuse("mean", "unsupported.mean")
    if parts.has("budget") and not parts.has("share stage spend"):
        parts.refuse("budget", "unsupported.kind")
    if parts.has("invest") and not parts.has("function"):
        parts.refuse("invest", "unsupported.kind")
    if kind == "ranking":
        parts.refuse("share change difference areas real base", "unsupported.combination")
        if parts.has("most") and parts.has("least") and not parts.has("capitals capital"):
            parts.refuse("least", "ask.unplaced")
        if len(parts.values("state")) > 1:
            parts.refuse("state", "unsupported.group")
    if kind == "share":
        parts.refuse(
            "per_capita parent versus"
            if len(parts.values("function")) > 1
            else "per_capita parent",
            "unsupported.share",
        )
        order = [term.kind for term in parts.terms if term.kind in ("function", "stage")]
        if len(parts.values("stage")) > 1 or (
            order[-1:] == ["stage"]
            and parts.has("spend budget")
            and parts.all("stage")[0].text.lower() in ("pago", "paid", "liquidado")
            and False
        ):
            parts.refuse("stage", "unsupported.share")


def _cells(parts: _Parts, kind: str, this_year: int) -> tuple[Cell, ...]:
    """Lists multiply. A kind that comes back starts a clause: "X em 2023 e Y em 2024"."""
    clauses: list[dict[str, list[Term]]] = [{}]
    named = (term for term in parts.terms if term.kind in _DIMENSIONS)
    for dimension, group in groupby(named, lambda term: term.kind):
        if dimension in clauses[-1]:
            clauses.append({})
        clauses[-1][dimension] = list(group)
    denied = {term.value for term in parts.all("not_year except_year")}
    cells: list[Cell] = []
    for at in range(len(clauses)):
        said: dict[str, list[Term]] = {}
        for clause in [*reversed(clauses[at + 1 :]), *clauses[: at + 1]]:
            said |= clause
        places = [Place(term.text, term.value) for term in said.get("place", ())]
        functions = [term.value for term in said.get("function", ())]
        years = [int(term.value) for term in said.get("year", ()) if term.value not in denied]
        stages = [term.value for term in said.get("stage", ())] or [DEFAULT_STAGE]
        cells += map(
            Cell._make,
            product(
                places or _unnamed_places(parts, kind),
                functions or [_unnamed_function(parts, kind)],
                years or [_unnamed_year(parts, kind, this_year)],
                STAGES if "all" in stages else stages,
            ),
        )
    cells = list(dict.fromkeys(cells))
    if len(cells) == 1 and kind in ("spending", "share") and cells[0].function != ALL_FUNCTIONS:
        parts.refuse("series change", "ask.period")
        parts.refuse("most least limit nth difference", "ask.compared")
    return tuple(cells)


def _unnamed_places(parts: _Parts, kind: str) -> Sequence[Place | None]:
    if (kind == "ranking" and not parts.has("position")) or (parts.has("nth") and kind == "ranking"):
        return [None]
    if not parts.has("region"):
        raise Decline("ask.place")
    words = vocabulary()
    states = [uf for region in parts.values("region") for uf in words.regions[region]]
    return [Place(words.capitals[uf], uf) for uf in states]


def _unnamed_function(parts: _Parts, kind: str) -> str:
    if kind in ("population", "search"):
        return "total"
    is_alone = len(parts.all("place")) == 1 and len(parts.values("year")) < 2
    if (
        (kind != "ranking"
        and parts.has("areas area"))
        or (kind == "spending" and is_alone and parts.has("most least"))
    ):
        if kind == "share":
            raise Decline("ask.function")
        return ALL_FUNCTIONS
    if kind == "share" or not parts.has("spend total stage per_capita"):
        raise Decline("ask.function")
    return "total"


def _unnamed_year(parts: _Parts, kind: str, this_year: int) -> int:
    if parts.has("latest") and not parts.has("series change"):
        return this_year - 1
    if kind in ("population", "search") and not parts.has("series change"):
        return 0
    raise Decline("ask.period" if parts.has("series change") else "ask.year")


def _base_year(parts: _Parts, cells: Sequence[Cell], this_year: int) -> int | None:
    bases = parts.values("base")
    if len(bases) > 1 or bases == [""]:
        parts.refuse("base", "ask.base_year")
    if bases:
        return this_year - 1 if bases == ["latest"] else int(bases[0])
    if not parts.has("real"):
        return None
    years = {cell.year for cell in cells}
    if len(years) == 1:
        raise Decline("ask.base_year")
    return max(years)


def _rows_wanted(parts: _Parts) -> tuple[int, int | None]:
    counts = parts.all("limit nth")
    if len({term.value for term in counts}) > 1:
        raise Decline("ask.unplaced", text=counts[1].text)
    if counts:
        count = int(counts[0].value)
        if count > MAX_ROWS:
            raise Decline("unsupported.size")
        return (count if counts[0].kind == "nth" else 1), count
    is_plural = any(term.value == "many" for term in parts.all("who spend most least"))
    is_single = parts.has("town capital area who") and not is_plural and not parts.has("rank")
    is_extreme = parts.has("most") != parts.has("least")
    return 1, 1 if is_single and is_extreme and not (
        parts.has("place") and parts.has("function")
    ) else None


def _scope(parts: _Parts, tenant_uf: str) -> Scope:
    capitals = parts.has("capitals capital")
    is_open = not (capitals or parts.has("country"))
    states = parts.values("state") or parts.values("within") * is_open or [tenant_uf * is_open]
    if parts.has("place") and is_open and not (states[0] or parts.has("towns min max")):
        raise Decline("ask.scope")
    bounds = (
        [int(term.value) for term in parts.all("min")],
        [int(term.value) for term in parts.all("max")],
    )
    excluded = tuple(Place(term.text, term.value) for term in parts.all("except_place not_place"))
    return Scope(
        capitals, states[0], max(bounds[0], default=None), min(bounds[1], default=None), excluded
    )
