"""Writes the figures: one as sentences, several as a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from agent.budget.planner.fetch import ordering_value
from agent.budget.planner.labels import DIMENSIONS, Labels, varying
from agent.budget.planner.results import Result
from agent.budget.planner.statements import Statements
from agent.budget.planner.tables import Column, table
from agent.budget.replies import Measured, QueryRow
from agent.budget.wording import Wording


def joined(results: Sequence[Result]) -> list[Result]:
    """The clauses of "X em 2023 e Y em 2024" make one table, and so do a list's stages."""
    whole: list[Result] = []
    for result in results:
        last = whole[-1] if whole else None
        if last and _is_another_stage(result, last):
            whole[-1] = last._replace(other_stages=(*last.other_stages, result.reply))
        elif last and _is_a_clause(result, last):
            shift = len(last.reply.sources)
            rows = [
                replace(row, source_indexes=tuple(at + shift for at in row.source_indexes))
                for row in result.reply.rows
            ]
            sources = (*last.reply.sources, *result.reply.sources)
            reply = replace(last.reply, rows=(*last.reply.rows, *rows), sources=sources)
            whole[-1] = last._replace(reply=reply)
        else:
            whole.append(result)
    return whole


def _is_another_stage(result: Result, last: Result) -> bool:
    is_plain = not (result.query.focus or any(row.change or row.parts for row in result.rows))
    is_alike = result.query._replace(stage=last.query.stage) == last.query
    return is_plain and is_alike and set(map(_key, result.rows)) == set(map(_key, last.rows))


def _key(row: Measured) -> object:
    return row.municipio, row.group, row.years, row.function


def _is_a_clause(result: Result, last: Result) -> bool:
    query = result.query._replace(towns=last.query.towns, functions=last.query.functions)
    is_alike = query._replace(years=last.query.years) == last.query
    return (
        is_alike
        and query.order == "none"
        and not last.other_stages
        and result.reply.base_year == last.reply.base_year
    )


class Report:
    """Of one result. `centre` is the mean or the median, if a town is held against it."""

    def __init__(self, result: Result, say: Wording, centre: str = "") -> None:
        self._result, self._say, self._centre = result, say, centre
        self._query, self._reply = result.query, result.reply
        self._labels, self._statements = Labels(result, say), Statements(result, say)

    def paragraphs(self) -> Iterator[str]:
        rows, query = self._result.rows, self._query
        if query.above or query.below:
            yield from self._how_many_pass()
        for row in rows if len(rows) == 1 else self._reply.focus:
            yield from self._single(row)
        if len(rows) > 1:
            yield from self._several(rows)
        centres = "\n".join(statement for *_, statement in self.centres())
        is_after_parts = centres and len(rows) == 1 and len(rows[0].parts) > 1
        yield f"{self._labels.what(rows[0].function)}. {centres}" if is_after_parts else centres

    def title(self, rows: Sequence[QueryRow]) -> list[str]:
        labelled = [self._labels.of(row) for row in rows]
        fixed = [labelled[0][name] for name in DIMENSIONS if name not in varying(labelled)]
        if self._query.is_group and "town" in varying(labelled) and not self._query.group_by:
            fixed.insert(0, self._labels.scope())
        years = {side.population_year for row in rows for side in row.sides}
        how = self._labels.how()[: -1 if self._result.other_stages else None]
        if self._reply.per_capita and None not in years:
            key = "title.population" if len(years) == 1 else "title.populations"
            how.append(self._say(key, population_year=years.pop()))
        measure = self._labels.measure()
        if rows[0].change:
            key = "title.change" if self._reply.over_years == "change" else "title.difference"
            measure = self._say(key, measure=measure)
        return [measure, *fixed, *how]

    def _single(self, row: QueryRow) -> Iterator[str]:
        say, statements = self._say, self._statements
        yield "\n".join([statements.value(row), *statements.place(row, self._ranked_by())])
        if self._reply.over_years == "change" or not row.change:
            others = (Result(self._result.request, it) for it in self._result.other_stages)
            stages = (Statements(it, say).other_stage(it.rows[0]) for it in others)
            yield "\n".join([*statements.working(row), *stages])
        if len(row.parts) > 1 and not (row.change or self._result.request.is_aside):
            yield from self._parts(row)

    def _ranked_by(self) -> str:
        query = self._query
        if query.breakdown or (len(query.functions) > 1 and query.over_functions == "each"):
            return "function"
        is_of_towns = query.group_by or (len(query.towns) != 1 and query.over_towns == "each")
        return "town" if is_of_towns else "year"

    def _parts(self, row: QueryRow) -> Iterator[str]:
        parts = parts_of(self._result, row)
        yield from Report(parts, self._say)._several(parts.rows, with_extremes=False)

    def _several(self, rows: Sequence[QueryRow], with_extremes: bool = True) -> Iterator[str]:
        say, query = self._say, self._query
        labelled = [self._labels.of(row) for row in rows]
        names = varying(labelled)
        title = " · ".join(self.title(rows))
        columns: list[Column] = [
            (say(f"heading.{name}"), [labels[name] for labels in labelled]) for name in names
        ]
        if query.order != "none" and not self._result.other_stages:
            title += f" · {say(f'order.{query.order}')}"
        if query.order != "none" and query.is_group and names == ["town"] and not query.group_by:
            columns.insert(0, ("#", [say.ordinal(row.rank or 0) for row in rows]))
        values = [ordering_value(row, query) for row in rows]
        has_bars = (query.order != "none" or names == ["year"]) and not rows[0].change
        yield title
        yield table(columns, list(self._numbers(rows)), values if has_bars else [])
        is_decided = len(set(values)) == len(rows) and len(names) == 1 and not rows[0].change
        if with_extremes and is_decided and query.order == "none":
            high, low = (columns[0][1][values.index(pick(values))] for pick in (max, min))
            yield say("answer.extremes", high=high, low=low)

    def _numbers(self, rows: Sequence[QueryRow]) -> Iterator[Column]:
        say, reply, labels = self._say, self._reply, self._labels

        def column(heading: str, cell: Callable[[QueryRow], str]) -> Column:
            return heading, [cell(row) for row in rows]

        if rows[0].change:
            yield from self._change_columns(rows)
            return
        if reply.of_stage and all(row.base is not None for row in rows):
            yield column(say(f"heading.{reply.of_stage}"), lambda row: say.money(row.base))
        is_amount = reply.measure == "amount" and not (labels.per() or reply.base_year)
        if not (is_amount or self._result.other_stages) and all(
            row.amount is not None for row in rows
        ):
            is_deflated = reply.base_year and not reply.of_stage
            heading = say("heading.nominal" if is_deflated else f"heading.{reply.stage}")
            yield column(heading, lambda row: say.money(row.amount))
        if all(row.population and len(row.years) == 1 for row in rows):
            yield column(say("heading.population"), lambda row: say.number(row.population or 0))
        if not self._result.other_stages:
            yield column(self._value_heading(), lambda row: labels.value(row.value))
            return
        for stage in (reply, *self._result.other_stages):
            values = {_key(row): labels.value(row.value) for row in stage.rows}
            yield say(f"heading.{stage.stage}"), [values[_key(row)] for row in rows]

    def _value_heading(self) -> str:
        say, reply = self._say, self._reply
        heading = self._labels.per().strip().capitalize()
        if reply.measure != "amount":
            heading = say(f"heading.{reply.measure}") + self._labels.per()
        if reply.base_year:
            real = say("heading.real", base_year=reply.base_year)
            return f"{heading}, {real.lower()}" if heading else real
        return heading or say(f"heading.{reply.stage}")

    def _change_columns(self, rows: Sequence[QueryRow]) -> Iterator[Column]:
        say, labels = self._say, self._labels
        name = "year" if self._reply.over_years == "change" else "function"
        name = "town" if self._reply.over_towns == "change" else name
        for at, unnamed in enumerate(("heading.before", "heading.after")):
            sides = [row.sides[at] for row in rows]
            headings = {labels.of(side)[name] for side in sides}
            heading = headings.pop() if len(headings) == 1 else say(unnamed)
            heading = f"{say('heading.gap')} {heading}" if self._reply.measure == "gap" else heading
            yield heading, [labels.value(side.value) for side in sides]
        heading = say("heading.change" if name == "year" else "heading.gap")
        yield heading, [_signed(row.value, labels.difference) for row in rows]
        if self._reply.unit == "BRL":
            percents = [row.change.percent if row.change else None for row in rows]
            yield f"{heading} %", [_signed(percent, say.percent) for percent in percents]

    def _how_many_pass(self) -> Iterator[str]:
        say, query, reply = self._say, self._query, self._reply
        if reply.rows and query.limit < reply.count and query.limit <= 3:
            return  # the filter only kept a fall from passing for a rise
        conditions = (self._condition(side) for side in ("above", "below") if getattr(query, side))
        condition = say("word.no_spending") if query.zeros else say.listed(conditions)
        if reply.rows:
            key = "answer.passing" if len(reply.rows) == reply.count else "answer.passing_some"
            yield say(key, condition=condition, count=say.number(reply.count))
            return
        who = say.listed(reply.scope.towns) if query.towns else self._labels.scope()
        what = (
            say("word.by_function")
            if query.breakdown
            else say.listed(say.function(code) for code in query.functions)
        )
        about = " · ".join([self._labels.measure(), who, what, say.years(reply.years)])
        yield say("answer.none_pass", condition=condition, about=about)

    def _condition(self, side: str) -> str:
        say, query = self._say, self._query
        given = getattr(query, side)
        if given in ("mean", "median"):
            return say(f"word.{side}_{given}")
        limit = Decimal(given)
        if not limit and query.over_functions == "change":
            second, first = map(say.function, query.functions)
            return say(f"word.{side}_other", first=first, second=second)
        if not limit and self._reply.over_years == "change":
            return say(f"word.{side}_zero")
        bound = say.percent(limit) if query.order_by == "percent" else self._labels.value(limit)
        return say(f"word.{side}", bound=bound)

    def centres(self) -> Iterator[tuple[str, Decimal, str]]:
        """A ranking's median and, if they were asked for, its means: name, value and sentence."""
        say, query, summary = self._say, self._query, self._reply.summary
        is_of_towns = query.is_group and self._ranked_by() == "town" and not query.group_by
        is_compared = self._centre or not (
            query.above or query.below or self._reply.over_years == "change"
        )
        if not (summary and is_of_towns and is_compared) or query.measure == "share_of_towns":
            return
        if summary.count < 2 or "change" in (query.over_functions, query.over_towns):
            return
        centres: dict[str, Decimal | None] = {"median": summary.median}
        if self._centre == "mean":
            centres |= {"mean": summary.mean, "weighted_mean": summary.weighted_mean}
        whole = {"count": say.number(summary.count), "scope": self._labels.scope()}
        for name, value in centres.items():
            if value is None:
                continue
            is_percent = query.order_by == "percent"
            figure = (
                say.percent(value) if is_percent else self._labels.value(value) + self._labels.per()
            )
            line = say(f"answer.{name}", figure=figure, year=say.years(self._reply.years), **whole)
            for row in self._reply.focus if self._centre else ():
                if (own := ordering_value(row, query)) != value:
                    key = "answer.is_above" if own > value else "answer.is_below"
                    line += " " + say(key, town=row.municipio)
            yield name, value, line


def parts_of(result: Result, row: QueryRow) -> Result:
    """What went into a sum, a mean or a change, as a result of its own."""
    each = {"over_towns": "each", "over_years": "each", "over_functions": "each"}
    rows = [QueryRow(**vars(it), rank=None, change=None, parts=()) for it in _terms_of(row)]
    if len({part.years for part in rows}) == 1:
        rows.sort(key=lambda part: part.value, reverse=True)
    if row.change:  # its ends are combined as it is
        each = {axis: "each" for axis in each if getattr(result.reply, axis) == "change"}
    reply = replace(result.reply, rows=tuple(rows), focus=(), **each)  # type: ignore[arg-type]
    query = result.query._replace(order="none", order_by="value", **each)  # type: ignore[arg-type]
    return Result(result.request._replace(query=query), reply)


def _terms_of(row: QueryRow) -> Sequence[Measured]:
    return row.sides if row.change else row.parts


def _signed(value: Decimal | None, written: Callable[[Decimal], str]) -> str:
    if value is None:
        return "-"
    return ("+" if value > 0 else "-" if value < 0 else "") + written(abs(value))
