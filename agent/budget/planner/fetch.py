"""Turns an intent into tool calls, and their replies into findings."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from agent.budget.planner.decline import Decline
from agent.budget.planner.findings import Findings, Gap, Row, row_of
from agent.budget.planner.intent import Cell, Intent, Place
from agent.budget.planner.tools import Call, Data, Reply, Tools, call
from agent.budget.wording import STAGES

DEFAULT_ROWS = 10
ALL_CAPITALS = 27


class TownInDoubt(Exception):
    """The server knows no town of that name, or several."""

    def __init__(self, place: Place, reply: Reply) -> None:
        self.place, self.reply = place, reply


def fetch(intent: Intent, tools: Tools) -> Findings:
    findings = _FETCHERS[intent.kind](intent, tools)
    held = max((year for gap in findings.gaps for year in gap.details.get("years", ())), default=0)
    if held and not findings.rows:
        # "The latest" was tried as last year, and the server has told which years there are.
        if findings.gaps[0].problem == "no_price_index":
            if intent.any_base_year:
                return fetch(intent._replace(base_year=held, any_base_year=False), tools)
        elif intent.any_year:
            cells = tuple(cell._replace(year=held) for cell in intent.cells)
            return fetch(intent._replace(cells=cells, any_year=False), tools)
    return findings


def _town(cell: Cell) -> Data:
    return {"municipio": cell.place.name, "uf": cell.place.uf} if cell.place else {}


def _usable(findings: Findings, cell: Cell, reply: Reply) -> bool:
    """Takes note of a reply's sources, or of why it has no figure."""
    if reply.problem in ("unknown_municipality", "ambiguous_municipality", "invalid_request"):
        if cell.place:
            raise TownInDoubt(cell.place, reply)
        raise Decline("ask.invalid", cause=reply.data["detail"])
    findings.cite(reply)
    if reply.problem:
        asked = {"year": cell.year, "function": cell.function, "stage": cell.stage}
        findings.gaps.append(Gap(reply.problem, asked | reply.data))
    return not reply.problem


def _spending(intent: Intent, tools: Tools) -> Findings:
    cells = intent.cells
    calls = [call("get_budget", **_town(c), year=c.year, function=c.function) for c in cells]
    calls += [call("get_population", **_town(c), year=c.year) for c in cells if intent.per_capita]
    replies = tools.run(calls)
    findings = Findings()
    for at, cell in enumerate(cells):
        if not _usable(findings, cell, replies[at]):
            continue
        people: Data = {}
        if intent.per_capita:
            counted = replies[len(cells) + at]
            if not _usable(findings, cell, counted):
                continue
            people = {key: counted.data[key] for key in ("population", "year")}
        for row in _budget_rows(cell, replies[at].data, people):
            if row.amount is not None:
                findings.add(row)
            else:
                findings.gaps.append(Gap("no_stage", row._asdict() | {"function": cell.function}))
    if intent.per_capita:
        findings.rows = _divided(findings.rows, tools)
    return _in_order(findings, intent)


def _budget_rows(cell: Cell, budget: Data, people: Data) -> Iterator[Row]:
    total = {"code": "total", "name": "Total", **budget["total"]}
    for line in [total] if cell.function == "total" else budget["functions"]:
        rows = {
            stage: Row(
                budget["municipio"],
                budget["year"],
                {"code": line["code"], "name": line["name"]},
                stage,
                line[stage],
                people.get("population"),
                people.get("year"),
            )
            for stage in STAGES
        }
        yield rows.pop(cell.stage)._replace(other_stages=tuple(rows.values()))


def _divided(rows: list[Row], tools: Tools) -> list[Row]:
    """A figure on its own is also given per inhabitant at the other stages."""
    others = [row for row in rows[0].other_stages if row.amount] if len(rows) == 1 else []
    calls = [
        call("divide", numerator=row.amount, denominator=str(row.population))
        for row in rows + others
    ]
    divided = [
        row._replace(per_capita=reply.data["result"])
        for row, reply in zip(rows + others, tools.run(calls), strict=True)
    ]
    return [divided[0]._replace(other_stages=tuple(divided[1:]))] if others else divided


def _in_order(findings: Findings, intent: Intent) -> Findings:
    if intent.order:
        findings.rows.sort(key=measure, reverse=intent.order == "desc")
        findings.rows = findings.rows[intent.first - 1 : intent.last]
    return findings


def measure(row: Row) -> Decimal:
    """The value that a row is shown and compared by."""
    real = row.real_per_capita or row.real_amount
    return Decimal(row.percent or real or row.per_capita or row.amount or row.population or 0)


def _as_asked(row: Row, intent: Intent) -> Row:
    """The analysis tools always give both measures."""
    return row if intent.per_capita else row._replace(per_capita=None, real_per_capita=None)


def _series(intent: Intent, tools: Tools) -> Findings:
    if not intent.base_year and not tools.offers("get_series"):
        return _spending(intent, tools)
    lines: dict[Cell, list[int]] = {}
    for cell in intent.cells:
        lines.setdefault(cell._replace(year=0), []).append(cell.year)
    calls = [
        call(
            "get_series",
            **_town(cell),
            start_year=min(years),
            end_year=max(years),
            function=cell.function,
            stage=cell.stage,
            base_year=intent.base_year,
        )
        for cell, years in lines.items()
    ]
    findings = Findings()
    findings.base_year = intent.base_year
    for (cell, years), reply in zip(lines.items(), tools.run(calls), strict=True):
        if _usable(findings, cell._replace(year=years[0]), reply):
            for item in reply.data["rows"]:
                row = _as_asked(row_of(reply.data, item), intent)
                is_whole = (row.per_capita or not intent.per_capita) and (
                    row.real_amount or not intent.base_year
                )
                if row.year in years and is_whole:
                    findings.add(row)
        else:
            findings.gaps[-1].details.update(last_year=max(years), base_year=intent.base_year)
    return _in_order(findings, intent)


def _share(intent: Intent, tools: Tools) -> Findings:
    calls = [
        call("get_share", **_town(cell), year=cell.year, function=cell.function, stage=cell.stage)
        for cell in intent.cells
    ]
    findings = Findings()
    for cell, reply in zip(intent.cells, tools.run(calls), strict=True):
        if _usable(findings, cell, reply) and reply.data["percent"] is not None:
            findings.add(row_of(reply.data))
    return _in_order(findings, intent)


def _population(intent: Intent, tools: Tools) -> Findings:
    calls = [call("get_population", **_town(cell), year=cell.year or None) for cell in intent.cells]
    findings = Findings()
    for cell, reply in zip(intent.cells, tools.run(calls), strict=True):
        if _usable(findings, cell, reply):
            blank = {"function": {"code": ""}, "stage": "", "population_year": reply.data["year"]}
            findings.add(row_of(reply.data, blank))
    return findings


def _ranking(intent: Intent, tools: Tools) -> Findings:
    scope, findings = intent.scope, Findings()
    excluded = _codes(scope.excluded, tools)
    count = intent.last or (ALL_CAPITALS if scope.capitals else DEFAULT_ROWS)
    calls = [_ranking_call(intent, cell, count + len(excluded)) for cell in intent.cells]
    for cell, reply in zip(intent.cells, tools.run(calls), strict=True):
        if _usable(findings, cell, reply):
            data = reply.data
            listed = [
                item for item in data["rows"] if item["municipio"]["ibge_code"] not in excluded
            ]
            rows = [
                _as_asked(row_of(data, item), intent) for item in listed[intent.first - 1 : count]
            ]
            focus = data["focus"] and _as_asked(row_of(data, data["focus"]), intent)
            findings.rankings.append(data | {"rows": rows, "focus": focus})
            for row in filter(None, [*rows, focus]):
                findings.add(row)
    return findings


def _ranking_call(intent: Intent, cell: Cell, limit: int) -> Call:
    scope = intent.scope
    return call(
        "rank_municipalities",
        year=cell.year,
        function=cell.function,
        stage=cell.stage,
        per_capita=intent.per_capita,
        capitals=scope.capitals,
        uf=scope.uf,
        min_population=scope.min_population,
        max_population=scope.max_population,
        order=intent.order,
        limit=limit,
        focus=cell.place and "/".join(filter(None, cell.place)),
    )


def _codes(places: Sequence[Place], tools: Tools) -> set[int]:
    replies = tools.run([call("get_population", municipio=name, uf=uf) for name, uf in places])
    for place, reply in zip(places, replies, strict=True):
        if "municipio" not in reply.data:
            raise TownInDoubt(place, reply)
    return {reply.data["municipio"]["ibge_code"] for reply in replies}


_FETCHERS: dict[str, Callable[[Intent, Tools], Findings]] = {
    "spending": _spending,
    "series": _series,
    "share": _share,
    "population": _population,
    "ranking": _ranking,
}
