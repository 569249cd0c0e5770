"""Reads accounts across reports, and tells a line that is zero from one that is unknown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from internal_api.domain.figures import Column
from internal_api.domain.functions import FUNCTIONS, function_of, subfunctions_of
from internal_api.domain.money import Stage
from internal_api.sources.protocol import Source

# Why a town has no figure.
Reason = Literal[
    "not_filed",
    "not_fetched",
    "unbalanced",
    "no_function",
    "no_population",
    "no_price_index",
    "no_base",
]


class Lines(NamedTuple):
    """Accounts added up, in one year and stage."""

    centavos: Mapping[int, int]
    unlined: set[int]  # the reports with a line for none of them, which count as zero
    unknown: set[int]
    reports: Column

    def plus(self, other: "Lines") -> "Lines":
        both = self.centavos.keys() & other.centavos.keys()
        centavos = {code: self.centavos[code] + other.centavos[code] for code in both}
        unlined, unknown = self.unlined & other.unlined, self.unknown | other.unknown
        return Lines(centavos, unlined, unknown, self.reports)

    def unknown_by_reason(self) -> dict[Reason, list[int]]:
        found: dict[Reason, list[int]] = defaultdict(list)
        for code in self.unknown:
            if code in self.reports.gaps:
                found["unbalanced"].append(code)
            elif code in self.reports.filed:
                found["no_function"].append(code)
            else:
                found["not_fetched" if code in self.reports.unfetched else "not_filed"].append(code)
        return found


class LineReader:
    def __init__(self, source: Source, towns: frozenset[int]) -> None:
        self._source = source
        self.towns = towns
        self._itemised: dict[tuple[str, int, Stage], set[int]] = {}  # of the latest function

    async def read(self, accounts: Sequence[str], year: int, stage: Stage, fill: bool) -> Lines:
        """With `fill`, an absent line is zero wherever the report's own sums show that it is."""
        lines = await self._account(accounts[0], year, stage, fill)
        for account in accounts[1:]:
            lines = lines.plus(await self._account(account, year, stage, fill))
        return lines

    async def _account(self, account: str, year: int, stage: Stage, fill: bool) -> Lines:
        column = await self._source.column(year, account, stage, self.towns)
        absent = set(self.towns.difference(column.centavos))
        zero: set[int] = set()
        if fill and absent and account in FUNCTIONS:
            zero = absent.intersection(column.filed).difference(column.gaps)
        elif fill and absent and (function := function_of(account)):
            zero = absent & await self._all_itemised(function, year, stage)
        centavos = {**column.centavos, **dict.fromkeys(zero, 0)} if zero else column.centavos
        return Lines(centavos, zero, absent - zero, column)

    async def _all_itemised(self, function: str, year: int, stage: Stage) -> set[int]:
        """The reports in which a function is exactly the sum of its subfunctions."""
        key = function, year, stage
        if key not in self._itemised:
            whole = await self._account(function, year, stage, fill=True)
            rest = defaultdict(int, whole.centavos)
            for account in subfunctions_of(function):
                column = await self._source.column(year, account, stage, self.towns)
                for code, centavos in column.centavos.items():
                    rest[code] -= centavos
            self._itemised = {k: v for k, v in self._itemised.items() if k[0] == function}
            self._itemised[key] = {code for code in whole.centavos if not rest[code]}
        return self._itemised[key]
