"""What a question asks for: which figures, and in what form."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice, product
from typing import NamedTuple

from agent.budget.planner.checks import MONEY, check_company, check_words
from agent.budget.planner.decline import Decline
from agent.budget.planner.grammar.rules import RANKING
from agent.budget.planner.kinds import When
from agent.budget.planner.parts import Parts
from agent.budget.planner.vocabulary import Term, vocabulary
from agent.budget.wording import STAGES

MAX_FIGURES = 60
MAX_ROWS = 100
DEFAULT_STAGE = "liquidado"
ALL_FUNCTIONS = ""
_DIMENSIONS = "place function year stage"
_SEVERAL = "many_places many_years many_functions area areas"
# The first that fits is the kind of intent: (kind, given, unless).
_KINDS = [
    (kind, When(given, unless))
    for kind, given, unless in (
        ("search", "search", f"{MONEY} function population total"),
        ("population", "population", f"{MONEY} function"),
        ("share", "region, share", ""),
        ("spending", "region", ""),
        ("ranking", "position median min max", ""),
        ("ranking", "capitals, rank others", ""),
        ("ranking", "capitals towns", "many_places"),
        ("ranking", f"{RANKING} limit", "place"),
        ("ranking", f"{RANKING}, state", "many_places"),
        ("ranking", "rank", _SEVERAL),
        ("ranking", "most least, capital within country", f"{_SEVERAL} many_stages"),
        ("share", "share", ""),
        ("spending", "", ""),
    )
]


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
    any_year: bool = False  # the latest that the data has will do
    any_base_year: bool = False
    remarks: tuple[str, ...] = ()


def read_intent(terms: Sequence[Term], this_year: int, tenant_uf: str = "") -> Intent:
    parts = Parts(terms)
    check_words(parts)
    kind = next(kind for kind, when in _KINDS if when.holds(parts.kinds))
    parts.kinds.add(f"is_{kind}")
    check_company(parts)
    cells = tuple(dict.fromkeys(islice(_cells(parts, this_year), 10 * MAX_FIGURES)))
    if len(cells) > MAX_FIGURES:
        raise Decline("unsupported.size")
    is_breakdown = cells[0].function == ALL_FUNCTIONS
    if len(cells) == 1 and parts.has("is_spending is_share") and not is_breakdown:
        for term in parts.all("series change most least limit nth difference"):
            is_period = term.kind in ("series", "change")
            raise Decline("ask.period" if is_period else "ask.compared", text=term.text)
    base_year = _base_year(parts, cells, this_year)
    if base_year and (is_breakdown or kind != "spending"):
        raise Decline("unsupported.combination", text=parts.all("real base")[0].text)
    if base_year or (parts.has("is_spending, series change, many_years") and not is_breakdown):
        kind = "series"
    intent = Intent(
        kind,
        cells,
        per_capita=parts.has("per_capita"),
        scope=_scope(parts, tenant_uf) if kind == "ranking" else Scope(),
        base_year=base_year,
        any_year=parts.has("latest", unless="year"),
        any_base_year=not any(value.isdigit() for value in parts.values("base")),
        remarks=tuple(word for word in ("invest", "change", "difference") if parts.has(word)),
    )
    if is_breakdown or parts.has("is_ranking rank limit nth region"):
        first, last = _rows_wanted(parts, is_breakdown)
        order = "asc" if parts.has("least", unless="most") else "desc"
        return intent._replace(order=order, first=first, last=last)
    return intent


def _cells(parts: Parts, this_year: int) -> Iterator[Cell]:
    """Lists multiply. A kind that comes back starts a clause: "X em 2023 e Y em 2024"."""
    clauses: list[dict[str, list[Term]]] = [{}]
    for dimension, group in groupby(parts.all(_DIMENSIONS), lambda term: term.kind):
        if dimension in clauses[-1]:
            clauses.append({})
        clauses[-1][dimension] = list(group)
    denied = parts.values("not_year except_year")
    for at in range(len(clauses)):
        # What a clause leaves unsaid comes from the nearest before it, or else after it.
        said: dict[str, list[Term]] = {}
        for clause in [*reversed(clauses[at + 1 :]), *clauses[: at + 1]]:
            said |= clause
        places = [Place(term.text, term.value) for term in said.get("place", ())]
        functions = [term.value for term in said.get("function", ())]
        years = [int(term.value) for term in said.get("year", ()) if term.value not in denied]
        stages = [term.value for term in said.get("stage", ())] or [DEFAULT_STAGE]
        for values in product(
            places or _unnamed_places(parts),
            functions or [_unnamed_function(parts)],
            years or [_unnamed_year(parts, this_year)],
            STAGES if "all" in stages else stages,
        ):
            yield Cell(*values)


def _unnamed_places(parts: Parts) -> Sequence[Place | None]:
    if parts.has("is_ranking", unless="position") or parts.has("is_ranking, nth most least"):
        return [None]
    if not parts.has("region"):
        raise Decline("ask.place")
    words = vocabulary()
    states = [uf for region in parts.values("region") for uf in words.regions[region]]
    return [Place(words.capitals[uf], uf) for uf in states]


def _unnamed_function(parts: Parts) -> str:
    if parts.has("is_population is_search"):
        return "total"
    if parts.has("is_spending, area areas") or parts.has(
        "is_spending, place, most least", unless=f"{_SEVERAL} many_stages total"
    ):
        return ALL_FUNCTIONS
    is_implied = parts.has("spend stage per_capita", unless="area some_object")
    if parts.has("is_share") or not (is_implied or parts.has("total")):
        raise Decline("ask.function")
    return "total"


def _unnamed_year(parts: Parts, this_year: int) -> int:
    if parts.has("series change"):
        raise Decline("ask.period")
    if parts.has("is_population is_search"):
        return 0  # the server's latest
    if parts.has("latest"):
        return this_year - 1
    raise Decline("ask.year")


def _base_year(parts: Parts, cells: Sequence[Cell], this_year: int) -> int | None:
    """By default the last year asked for, which would leave a single year as it is."""
    bases = [value for value in parts.values("base") if value]
    years = {cell.year for cell in cells}
    if len(bases) == 1:
        return this_year - 1 if bases == ["latest"] else int(bases[0])
    if not parts.has("real base"):
        return None
    if bases or len(years) == 1:
        raise Decline("ask.base_year")
    return max(years)


def _rows_wanted(parts: Parts, is_breakdown: bool) -> tuple[int, int | None]:
    counts = parts.all("limit nth")
    if len({term.value for term in counts}) > 1:
        raise Decline("ask.unplaced", text=counts[1].text)
    if counts:
        count = int(counts[0].value)
        if count > MAX_ROWS:
            raise Decline("unsupported.size")
        return (count if counts[0].kind == "nth" else 1), count
    noun = "area who" if is_breakdown else "town capital who"
    is_singular = parts.has(noun, unless="rank" if is_breakdown else "rank place")
    is_singular &= "many" not in parts.values("who spend most least")
    return 1, 1 if is_singular and parts.has("most") != parts.has("least") else None


def _scope(parts: Parts, tenant_uf: str) -> Scope:
    is_open = not parts.has("capitals capital country")
    uf = next(iter(parts.values("state") or parts.values("within") * is_open), tenant_uf * is_open)
    if is_open and not uf and parts.has("place", unless="towns min max"):
        raise Decline("ask.scope")
    return Scope(
        parts.has("capitals capital"),
        uf,
        max(map(int, parts.values("min")), default=None),
        min(map(int, parts.values("max")), default=None),
        tuple(Place(term.text, term.value) for term in parts.all("except_place not_place")),
    )
