"""The mock data: one JSON file, read again whenever it changes."""

import os
import time
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from pathlib import Path

from govlab_common.errors import ConfigError
from internal_api.domain.directory import Directory
from internal_api.domain.figures import (
    Column,
    Filing,
    History,
    Population,
    PriceIndex,
    pick_population,
)
from internal_api.domain.functions import TOTAL
from internal_api.domain.money import Amounts, Stage
from internal_api.sources.demo_file import read_demo_file
from internal_api.sources.protocol import SourceKind, SourceUnavailable

DEMO_FILE = Path(__file__).parents[1] / "data" / "demo.json"
_CLOCK_TICK = 0.05  # seconds within which two saves can get the same time


def open_demo() -> "DemoSource":
    return DemoSource(Path(os.environ.get("GOVLAB_DEMO_FILE") or DEMO_FILE).expanduser())


class DemoSource:
    kind: SourceKind = "demo"

    def __init__(self, path: Path) -> None:
        """A broken file raises ConfigError here, and SourceUnavailable once the server is up."""
        self._path = path
        self._load()

    @property
    def fingerprint(self) -> str:
        return self._data.provenance.sha256

    async def directory(self) -> Directory:
        if self._stamp is None or self._stamp != _stamp(self._path):
            try:
                self._load()
            except ConfigError as error:
                raise SourceUnavailable(error.cause, error.remedy) from None
        return self._data.directory

    async def filing(self, code: int, year: int, account: str | None = None) -> Filing | None:
        return self._data.filings.get(year, {}).get(code)

    async def filed_years(self, code: int | None = None) -> Sequence[int]:
        years = self._data.filings
        return sorted(year for year in years if code is None or code in years[year])

    async def populations(self, code: int, years: Collection[int] = ()) -> Sequence[Population]:
        return self._data.populations.get(code, ())

    async def column(self, year: int, account: str, stage: Stage, codes: Collection[int]) -> Column:
        filings = self._data.filings.get(year, {})
        lines = {code: filing.amounts.get(account) for code, filing in filings.items()}
        amounts = {code: line.at(stage) for code, line in lines.items() if line}
        return Column(
            centavos={code: amount for code, amount in amounts.items() if amount is not None},
            filed=dict.fromkeys(filings, self._data.provenance),
            gaps={code: None for code in filings if filings[code].amounts[TOTAL].at(stage) is None},
        )

    async def history(
        self, codes: Collection[int], accounts: Collection[str], years: Collection[int]
    ) -> History:
        found: dict[tuple[int, str], dict[int, Amounts]] = {}
        for code, year in product(codes, years):
            if filing := self._data.filings.get(year, {}).get(code):
                for account in filing.amounts.keys() & accounts:
                    found.setdefault((code, account), {})[year] = filing.amounts[account]
        return found

    async def population_column(
        self, year: int, codes: Collection[int]
    ) -> Mapping[int, Population]:
        picked = {code: pick_population(await self.populations(code), year) for code in codes}
        return {code: figure for code, figure in picked.items() if figure}

    async def price_index(self) -> PriceIndex:
        return self._data.prices

    def _load(self) -> None:
        stamp = _stamp(self._path)
        settled = stamp is not None and abs(time.time() - stamp[0]) > _CLOCK_TICK
        self._data = read_demo_file(self._path)
        self._stamp = stamp if settled else None


def _stamp(path: Path) -> tuple[float, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime, status.st_ctime, status.st_size, status.st_ino
