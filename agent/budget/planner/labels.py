"""The words for a result's rows: whose they are, for what, when, and in what unit."""

from collections.abc import Sequence
from decimal import Decimal

from agent.budget.figures import Account
from agent.budget.planner.results import Result
from agent.budget.replies import Measured
from agent.budget.wording import Wording

DIMENSIONS = ("town", "function", "year")


class Labels:
    def __init__(self, result: Result, say: Wording) -> None:
        self._query, self._reply, self._say = result.query, result.reply, say

    def of(self, row: Measured) -> dict[str, str]:
        return {
            "town": self._who(row),
            "function": self.what(row.function),
            "year": self._when(row),
        }

    def what(self, account: Account) -> str:
        if account.code not in self._query.functions and len(account.accounts) > 1:
            return self._say.listed(map(self.what, account.accounts))
        return self._say.function(account.code, account.name)

    def scope(self) -> str:
        """As in "capitais do Sul"."""
        say, query = self._say, self._query
        words = [say("word.capitals" if query.capitals else "word.towns")]
        if not query.group_by:
            words += [say("word.of_state", uf=say.listed(query.uf))] if query.uf else []
            words += [say("word.of_region", name=say.listed(query.region))] if query.region else []
        for key, bound in (("min", query.min_population), ("max", query.max_population)):
            words += [say(f"word.{key}", bound=say.number(bound))] if bound is not None else []
        return " ".join(words)

    def how(self) -> list[str]:
        """All that a figure rests on, beyond its town, account and year."""
        say, reply = self._say, self._reply
        stages = self.stages()
        words = [say(f"combined.towns_{self._over_towns()}")] if self._over_towns() else []
        for axis, how in (("years", reply.over_years), ("functions", reply.over_functions)):
            words += [say(f"combined.{axis}_{how}")] if how not in ("each", "change") else []
        words += [say("title.real", base_year=reply.base_year)] if reply.base_year else []
        return [
            *words,
            say(f"title.{reply.measure}" if reply.of_stage else "title.stage", **stages),
        ]

    def stages(self) -> dict[str, str]:
        stages = {"stage": self._reply.stage, "of_stage": self._reply.of_stage or self._reply.stage}
        return {key: self._say(f"stage.{stage}") for key, stage in stages.items()}

    def measure(self) -> str:
        """As in "Gasto por habitante por dia"."""
        return self._say(f"measure.{self._reply.measure}") + self.per()

    def per(self) -> str:
        reply, say = self._reply, self._say
        each = [say("word.per_capita")] if reply.per_capita else []
        spread = [say(f"word.per_{reply.per}")] if reply.per != "year" else []
        return "".join(f" {word}" for word in [*each, *spread])

    def value(self, value: Decimal | None) -> str:
        if value is None or self._reply.unit == "BRL":
            return self._say.money(value)
        return self._say.percent(value)

    def difference(self, value: Decimal) -> str:
        if self._reply.unit == "BRL":
            return self._say.money(value)
        return self._say("word.points", number=self._say.number(value))

    def _over_towns(self) -> str:
        how = self._reply.over_towns
        if how in ("each", "change"):
            return ""
        return "weighted" if how == "sum" and self._reply.weighted else how

    def _who(self, row: Measured) -> str:
        if row.municipio and not row.group:
            return str(row.municipio)
        if named := self._reply.scope.towns:
            towns = self._say.listed(named)
            return self._say("word.together", towns=towns) if len(named) > 1 else towns
        group = f"{self._say.number(row.town_count)} {self.scope()}"
        return f"{row.group} ({group})" if row.group else group

    def _when(self, row: Measured) -> str:
        return self._say.years(row.years)


def varying(labelled: Sequence[dict[str, str]]) -> list[str]:
    return [name for name in DIMENSIONS if len({labels[name] for labels in labelled}) > 1]
