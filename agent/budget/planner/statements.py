"""One row of a result as sentences: its value, how it was reached, and its place."""

from collections.abc import Iterator
from decimal import Decimal

from agent.budget.planner.labels import Labels
from agent.budget.planner.results import Result
from agent.budget.replies import Change, Measured, QueryRow
from agent.budget.wording import Wording


class Statements:
    def __init__(self, result: Result, say: Wording) -> None:
        self._query, self._reply, self._say = result.query, result.reply, say
        self._labels = Labels(result, say)

    def value(self, row: QueryRow) -> str:
        say, reply = self._say, self._reply
        if row.change:
            return self._change(row, row.change)
        values = self._values(row)
        is_as_filed = row.municipio and len(row.years) == 1 and len(self._labels.how()) == 1
        if is_as_filed and reply.measure in ("amount", "share_of_total"):
            return say(f"answer.{reply.measure}", **values)
        return say("answer.figure", subject=self._subject(row), **values)

    def working(self, row: QueryRow) -> Iterator[str]:
        """What the value was computed from."""
        say, reply = self._say, self._reply
        if row.change and reply.over_years == "change":
            for side in row.sides:
                key = "answer.in_year_gap" if reply.measure == "gap" else "answer.in_year"
                yield say(key, **self._values(side))
        if row.amount is None:
            return
        values = self._values(row)
        if row.nominal is not None and not reply.of_stage:
            nominal = self._labels.value(row.nominal) + self._labels.per()
            yield say("answer.nominal", nominal=nominal, **values)
        if row.base is not None:
            key = "answer.two_stages" if reply.of_stage else f"answer.base_{reply.measure}"
            yield say(key, base=say.money(row.base), **values)
        elif row.population and row.population_year and reply.per == "year" and not row.nominal:
            yield say("answer.division", **values)
        elif reply.per != "year":
            yield say("answer.spread", **values)

    def place(self, row: QueryRow, name: str) -> Iterator[str]:
        say, query, summary = self._say, self._query, self._reply.summary
        if query.order == "none" or query.measure == "share_of_towns":
            return
        order = say(f"order.{query.order}")
        if row.change and query.is_money:
            order += f", {say(f'order.by_{query.order_by}')}"
        if query.is_group and name == "town" and not query.group_by:
            if not (summary and row.rank and summary.count > 1):
                yield say("answer.alone")
                return
            whole = {"count": say.number(summary.count), "scope": self._labels.scope()}
            rank = say.ordinal(row.rank)
            yield say("answer.ranked", rank=rank, order=order, **whole, **self._labels.of(row))
        elif query.limit == 1:
            label = self._labels.of(row)[name]
            key = "answer.nth" if query.offset else "answer.first"
            yield say(key, label=label, rank=say.ordinal(query.offset + 1), order=order)

    def other_stage(self, row: QueryRow) -> str:
        key = "answer.other_stage_each" if self._reply.per_capita else "answer.other_stage"
        return self._say(key, **self._values(row))

    def _subject(self, row: Measured) -> str:
        return self._say(f"subject.{self._reply.measure}", **self._values(row))

    def _change(self, row: QueryRow, change: Change) -> str:
        say, labels = self._say, self._labels
        size = labels.difference(abs(row.value)) + labels.per()
        if change.percent is not None and self._reply.unit == "BRL":
            size += f" ({say.percent(abs(change.percent))})"
        direction = _direction(row.value)
        start, end = labels.of(change.start), labels.of(change.end)
        if self._reply.over_years == "change":
            moved = say(f"word.{direction}", size=size)
            period = {"start": start["year"], "end": end["year"], "how": "; ".join(labels.how())}
            return say("answer.change", subject=self._subject(row), moved=moved, **period)
        name = "town" if self._reply.over_towns == "change" else "function"
        sides = {"first": end[name], "second": start[name]}
        text = say(f"answer.side_{direction}", size=size, **sides)
        if change.ratio is not None and direction != "level" and self._reply.unit == "BRL":
            text += " " + say("answer.ratio", ratio=say.number(change.ratio), **sides)
        # It may stand alone, or after other figures, so it says what its two sides share.
        shared = ", ".join(words for dimension, words in end.items() if dimension != name)
        return f"{shared}. {text}"

    def _values(self, row: Measured) -> dict[str, object]:
        say, labels = self._say, self._labels
        named = labels.of(row)
        is_total = row.function.code == "total"
        return {
            **named,
            **labels.stages(),
            "on": say("word.in_total") if is_total else say("word.on", **named),
            "parent": say.function(next(iter(row.function.accounts), row.function).function_code),
            "scope": labels.scope(),
            "figure": labels.value(row.value) + labels.per(),
            "amount": say.money(row.amount),
            "population": say.number(row.population or 0),
            "population_year": row.population_year,
            "how": "; ".join(labels.how()),
        }


def _direction(value: Decimal) -> str:
    return "up" if value > 0 else "down" if value < 0 else "level"
