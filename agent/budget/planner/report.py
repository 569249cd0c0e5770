"""Writes the figures: one as a sentence, several as a table."""

from collections.abc import Callable, Iterator, Sequence

from agent.budget.planner.fetch import measure
from agent.budget.planner.findings import Findings, Row
from agent.budget.planner.intent import Intent
from agent.budget.planner.tables import Column, table
from agent.budget.planner.tools import Data
from agent.budget.wording import Wording, town_name


class Report:
    def __init__(self, intent: Intent, findings: Findings, say: Wording) -> None:
        self._intent, self._findings, self._say = intent, findings, say
        self._labels: dict[str, Callable[[Row], str]] = {
            "town": lambda row: town_name(row.municipio),
            "function": lambda row: say.function(
                row.function["code"], row.function.get("name", "")
            ),
            "year": lambda row: str(row.year),
            "stage": lambda row: say(f"stage.{row.stage}") if row.stage else "",
        }

    def paragraphs(self) -> Iterator[str]:
        rows = self._findings.rows
        if self._intent.kind == "population":
            yield "\n".join(self._say("answer.population", **self._values(row)) for row in rows)
        elif self._findings.rankings:
            yield from dict.fromkeys(
                text for ranking in self._findings.rankings for text in self._ranking(ranking)
            )
        elif len(rows) == 1:
            yield from self._single(rows[0])
        else:
            yield from self._several(rows)

    def _values(self, row: Row) -> Data:
        say = self._say
        values = {name: label(row) for name, label in self._labels.items()}
        is_total = row.function["code"] == "total"
        return values | {
            "on": say("word.in_total") if is_total else say("word.on", **values),
            "figure": self._figure(row),
            "amount": say.money(row.amount),
            "total": say.money(row.total),
            "population": say.number(row.population or 0),
            "population_year": row.population_year,
            "base_year": self._findings.base_year,
            "rank": say.ordinal(row.rank or 0),
        }

    def _figure(self, row: Row) -> str:
        if row.percent:
            return f"{self._say.number(row.percent)}%"
        return self._measured(row.per_capita or row.amount, bool(row.per_capita))

    def _measured(self, value: str | None, per_capita: bool) -> str:
        money = self._say.money(value)
        return self._say("word.per_capita", money=money) if per_capita else money

    def _single(self, row: Row) -> Iterator[str]:
        say, values = self._say, self._values(row)
        lines = [say("answer.share" if row.percent else "answer.single", **values)]
        if self._intent.order and self._intent.last == 1:
            lines.append(say(f"answer.only_{self._intent.order}"))
        if row.real_amount:
            real = self._measured(row.real_per_capita or row.real_amount, bool(row.per_capita))
            lines.append(say("answer.real", real=real, **values))
        yield "\n".join(lines)
        details = [say("answer.division", **values)] if row.per_capita else []
        for other in row.other_stages:
            key = "answer.other_stage_each" if other.per_capita else "answer.other_stage"
            details += [say(key, **self._values(other))] if other.amount else []
        yield "\n".join(details)

    def _several(self, rows: Sequence[Row]) -> Iterator[str]:
        varying = [name for name, label in self._labels.items() if len(set(map(label, rows))) > 1]
        yield self._title(rows, varying)
        has_bars = bool(self._intent.order) or self._intent.kind == "series" or varying == ["year"]
        numbers = self._numbers(rows, varying, with_stages=not has_bars)
        bars = list(map(measure, rows)) if has_bars else []
        yield table([self._column(name, rows) for name in varying], numbers, bars)
        if len(varying) == 1 and varying != ["stage"] and len(set(map(measure, rows))) == len(rows):
            label = self._labels[varying[0]]
            high, low = (label(pick(rows, key=measure)) for pick in (max, min))
            yield self._say("answer.extremes", high=high, low=low) * (not self._intent.order)

    def _title(self, rows: Sequence[Row], varying: Sequence[str], scope: str = "") -> str:
        row = rows[0]
        say, values = self._say, self._values(row)
        subject = "share" if row.percent else "per_capita" if row.per_capita else "amount"
        parts = [say(f"title.{name}", **values) for name in self._labels if name not in varying]
        parts += [say("title.real", **values)] if row.real_amount else []
        if row.per_capita:
            is_one = len({row.population_year for row in rows}) == 1
            parts.append(say("title.population" if is_one else "title.populations", **values))
        return " · ".join(filter(None, [say(f"title.{subject}"), scope, *parts]))

    def _column(self, name: str, rows: Sequence[Row]) -> Column:
        return self._say(f"heading.{name}"), [self._labels[name](row) for row in rows]

    def _numbers(
        self, rows: Sequence[Row], varying: Sequence[str], with_stages: bool
    ) -> list[Column]:
        say, first = self._say, rows[0]

        def money(heading: str, field: str) -> Column:
            cells = [say.money(getattr(row, field)) for row in rows]
            return say(heading, base_year=self._findings.base_year), cells

        one_stage = "stage" not in varying
        amount = money(f"heading.{first.stage}" if one_stage else "heading.amount", "amount")
        if first.percent:
            shares = say("heading.share"), [self._figure(row) for row in rows]
            return [amount, shares]
        columns = [amount]
        if with_stages and one_stage:
            for at, other in enumerate(first.other_stages):
                cells = [say.money(row.other_stages[at].amount) for row in rows]
                columns.append((say(f"heading.{other.stage}"), cells))
        if first.per_capita:
            people = [say.number(row.population or 0) for row in rows]
            each = money("heading.per_capita", "per_capita")
            columns[1:1] = [(say("heading.population"), people), each]
        if first.real_amount:
            columns.append(
                money("heading.real", "real_per_capita" if first.per_capita else "real_amount")
            )
        return columns

    def _ranking(self, ranking: Data) -> Iterator[str]:
        say, rows = self._say, ranking["rows"]
        whole = {"count": say.number(ranking["count"]), "scope": self._scope()}
        whole["order"] = say(f"word.{ranking['order']}")
        is_alone = ranking["count"] == 1
        for row in filter(None, [ranking["focus"] or (rows[0] if len(rows) == 1 else None)]):
            yield say(
                "answer.single" if is_alone else "answer.ranked", **whole, **self._values(row)
            )
            if row.per_capita and row not in rows[1:]:
                yield say("answer.division", **self._values(row))
        if len(rows) > 1:
            yield self._title(rows, ["town"], f"{whole['scope']}, {whole['order']}")
            ranks = "#", [say.ordinal(row.rank) for row in rows]
            numbers = self._numbers(rows, ["town"], with_stages=False)
            yield table([ranks, self._column("town", rows)], numbers, list(map(measure, rows)))
        median = self._measured(ranking["median"], self._intent.per_capita)
        about = {"year": ranking["year"], "eligible": say.number(ranking["eligible"]), **whole}
        lines = [say("answer.alone" if is_alone else "answer.median", median=median, **about)]
        if ranking["missing_count"]:
            lines += [say("answer.incomplete", **about), *self._missing(ranking)]
        yield "\n".join(lines)

    def _missing(self, ranking: Data) -> Iterator[str]:
        towns: dict[str, list[str]] = {}
        for town in ranking["missing"]:
            towns.setdefault(town["reason"], []).append(town_name(town))
        for reason, names in towns.items():
            why = self._say(f"reason.{reason}")
            yield self._say("answer.missing", reason=why, towns=self._say.listed(names))
        if ranking["missing_count"] > len(ranking["missing"]):
            yield self._say("answer.more_missing", count=self._say.number(ranking["missing_count"]))

    def _scope(self) -> str:
        say, scope = self._say, self._intent.scope
        parts = [say("word.capitals" if scope.capitals else "word.towns")]
        parts += [say("word.of_state", uf=scope.uf)] if scope.uf else []
        for key, bound in (("min", scope.min_population), ("max", scope.max_population)):
            parts += [say(f"word.{key}", bound=say.number(bound))] if bound is not None else []
        return " ".join(parts)
