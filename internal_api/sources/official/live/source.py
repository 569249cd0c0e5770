"""The store, with what it lacks fetched on demand. Imported figures are never fetched again."""

import asyncio
import math
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import date
from functools import partial

import httpx2

from govlab_common.environment import read_settings
from internal_api.domain.directory import Directory
from internal_api.domain.figures import (
    CENSUS_YEAR,
    Basis,
    Column,
    Filing,
    History,
    Population,
    PriceIndex,
    Provenance,
    pick_population,
)
from internal_api.domain.money import Stage
from internal_api.domain.notices import Note, Refusal
from internal_api.domain.places import LANDMARKS, Municipality
from internal_api.domain.spelling import fold
from internal_api.sources.official.live import ibge, siconfi
from internal_api.sources.official.live.client import INTERVAL, Api, LiveSettings, Pace
from internal_api.sources.official.live.fetches import STALE_WAIT, Fetch, Fetches
from internal_api.sources.official.reader import LocalSource
from internal_api.sources.protocol import SourceKind, SourceUnavailable

MAX_REPORTS_FOR_A_RANKING = 27  # the capitals; a whole state would take many minutes
_NOT_FILED_MAX_AGE = 3600
_TOWNS_A_REQUEST = 200
_LIST = "municipalities"

Job = tuple[Sequence[str], Fetch]  # the subjects of one request, and the request


@asynccontextmanager
async def open_live(local: LocalSource, interval: float = INTERVAL) -> AsyncIterator["LiveSource"]:
    settings = read_settings(LiveSettings)
    deadline = settings.live_deadline
    headers = {"Accept": "application/json", "User-Agent": "govlab"}
    async with httpx2.AsyncClient(headers=headers, timeout=deadline * 2) as http:
        siconfi_api, ibge_api = (
            Api(name, url, http, Pace(local.path.with_name(f"{name}.pace"), interval), deadline)
            for name, url in (("SICONFI", settings.siconfi_url), ("IBGE", settings.ibge_url))
        )
        fetches = Fetches(local, deadline)
        try:
            yield LiveSource(local, fetches, siconfi_api, ibge_api, settings.live_max_age)
        finally:
            await fetches.close()


class LiveSource:
    kind: SourceKind = "live"

    def __init__(
        self, local: LocalSource, fetches: Fetches, siconfi_api: Api, ibge_api: Api, max_age: float
    ) -> None:
        self._local = local
        self._fetches = fetches
        self._siconfi = siconfi_api
        self._ibge = ibge_api
        self._max_age = max_age
        self._list_failed = False

    @property
    def fingerprint(self) -> str:
        return self._local.fingerprint

    async def directory(self) -> Directory:
        held = self._local.refresh()
        age = self._fetches.age(_LIST)
        if age <= self._max_age or (held.complete and age == math.inf):
            return held
        fetch = partial(ibge.fetch_municipalities, self._ibge)
        if age < math.inf:
            await self._fetches.revalidate(_LIST, fetch)
            return self._local.refresh()
        # The capitals and what is held need no list, so they do not wait long for one.
        patient = self._local.empty and not self._list_failed
        try:
            patience = self._ibge.deadline / 2 if patient else STALE_WAIT
            await asyncio.wait_for(self._fetches.run([_LIST], fetch), patience)
        except SourceUnavailable as failure:
            outage = failure
        except TimeoutError:
            outage = self._ibge.failure("has not sent its list of municipalities", wait=STALE_WAIT)
        else:
            return self._local.refresh()
        self._list_failed = True
        return _PartialDirectory(held, outage)

    async def filing(self, code: int, year: int, account: str | None = None) -> Filing | None:
        held = await self._local.filing(code, year, account)
        if not self._filing_is_due(code, year, held.provenance if held else None):
            return held
        [subject], fetch = self._filing_job(code, year)
        if held is None:
            await self._fetches.run([subject], fetch)
        elif not await self._fetches.revalidate(subject, fetch):
            return replace(held, provenance=_stale(held.provenance))
        return await self._local.filing(code, year, account)

    async def filed_years(self, code: int | None = None) -> Sequence[int]:
        return await self._local.filed_years(code)

    async def populations(self, code: int, years: Collection[int] = ()) -> Sequence[Population]:
        stale = set()
        for basis in ("estimate", "census"):
            held = await self._local.populations(code)
            subject = f"{basis}/{code}"
            age = self._fetches.age(subject)
            if age <= self._max_age or not _may_improve(held, basis, years):
                continue
            fetch = partial(ibge.fetch_populations, self._ibge, [code], basis)
            # An earlier year must not stand in for one that an outage hides.
            if age == math.inf and (years or not held):
                await self._fetches.run([subject], fetch)
            elif not await self._fetches.revalidate(subject, fetch):
                stale.add(basis)
        return [
            figure._replace(provenance=_stale(figure.provenance))
            if figure.basis in stale and (_fetched(figure.provenance) or not years)
            else figure
            for figure in await self._local.populations(code)
        ]

    async def column(self, year: int, account: str, stage: Stage, codes: Collection[int]) -> Column:
        filed, _ = self._local.filers(year)
        due = [code for code in codes if self._filing_is_due(code, year, filed.get(code))]
        if due and len(due) <= MAX_REPORTS_FOR_A_RANKING:
            jobs = [self._filing_job(code, year) for code in sorted(due)]
            needed = any(code not in filed for code in due)
            if await self._run_all(("filings", year, frozenset(codes)), jobs, needed):
                due = []
        column = await self._local.column(year, account, stage, codes)
        old = {code: _stale(column.filed[code]) for code in due if code in column.filed}
        unfetched = {code for code in due if code not in filed}
        return replace(
            column, filed={**column.filed, **old} if old else column.filed, unfetched=unfetched
        )

    async def history(
        self, codes: Collection[int], accounts: Collection[str], years: Collection[int]
    ) -> History:
        return await self._local.history(codes, accounts, years)

    async def population_column(
        self, year: int, codes: Collection[int]
    ) -> Mapping[int, Population]:
        stale: set[int] = set()
        for basis in ("estimate", "census"):
            held = await self._local.population_column(year, codes)
            ages = {
                code: self._fetches.age(f"{basis}/{code}")
                for code in sorted(codes)
                if _may_improve([held[code]] if code in held else [], basis, [year])
            }
            due = [code for code, age in ages.items() if age > self._max_age]
            jobs = [
                self._population_job(due[start : start + _TOWNS_A_REQUEST], basis)
                for start in range(0, len(due), _TOWNS_A_REQUEST)
            ]
            key = (basis, year, frozenset(codes))
            if jobs and not await self._run_all(key, jobs, math.inf in ages.values()):
                stale.update(due)
        held = await self._local.population_column(year, codes)
        old = {c: held[c]._replace(provenance=_stale(held[c].provenance)) for c in stale & {*held}}
        return {**held, **old} if old else held

    async def price_index(self) -> PriceIndex:
        held = await self._local.price_index()
        imported = not any(map(_fetched, held.provenances))
        up_to_date = imported and {siconfi.FIRST_YEAR, date.today().year - 1} <= held.means.keys()
        if up_to_date or self._fetches.age("ipca") <= self._max_age:
            return held
        fetch = partial(ibge.fetch_prices, self._ibge)
        if not held.means:
            await self._fetches.run(["ipca"], fetch)
        elif not await self._fetches.revalidate("ipca", fetch):
            return replace(held, provenances=[_stale(source) for source in held.provenances])
        return await self._local.price_index()

    def _filing_is_due(self, code: int, year: int, held: Provenance | None) -> bool:
        if held and not _fetched(held):
            return False
        if not siconfi.FIRST_YEAR <= year <= date.today().year:
            return False
        max_age = self._max_age if held else min(self._max_age, _NOT_FILED_MAX_AGE)
        return self._fetches.age(f"filing/{code}/{year}") > max_age

    def _filing_job(self, code: int, year: int) -> Job:
        return [f"filing/{code}/{year}"], partial(siconfi.fetch_filing, self._siconfi, code, year)

    def _population_job(self, codes: list[int], basis: Basis) -> Job:
        subjects = [f"{basis}/{code}" for code in codes]
        return subjects, partial(ibge.fetch_populations, self._ibge, codes, basis)

    async def _run_all(self, key: tuple[object, ...], jobs: list[Job], needed: bool) -> bool:
        """Fetch in turn, leaving room for other callers, and go on after this one has left.

        If that takes too long or fails: False, or SourceUnavailable where the result is `needed`.
        """

        async def in_turn() -> None:
            for job in jobs:
                await self._fetches.run(*job)

        # A query reads many columns of the same reports, and waits for them only once.
        if not needed and self._fetches.rests(key):
            return False
        task = self._fetches.shared(key, in_turn)
        turns = len(jobs) * self._siconfi.pace.interval
        patience = self._siconfi.deadline + turns if needed else STALE_WAIT
        try:
            await asyncio.wait_for(asyncio.shield(task), patience)
        except SourceUnavailable:
            if needed:
                raise
            self._fetches.rest(key)
            return False
        except TimeoutError:
            if needed:
                wait = max(1, math.ceil(turns / 2))
                raise SourceUnavailable(
                    f"This ranking takes {len(jobs)} requests to an official API, at one a second, "
                    "and they have not finished.",
                    f"They go on meanwhile: ask again in {wait} s.",
                    retry_after=wait,
                ) from None
            self._fetches.rest(key)
            return False
        return True


class _PartialDirectory(Directory):
    """While IBGE's list is out of reach, a name may be that of a place not held."""

    def __init__(self, held: Directory, outage: SourceUnavailable) -> None:
        super().__init__(held.towns.values())
        self._outage = outage

    def resolve(self, text: str, uf: str | None = None) -> tuple[Municipality, list[Note]]:
        try:
            town, notes = super().resolve(text, uf)
        except Refusal as refusal:
            if refusal.code == "unknown_municipality":
                raise self._outage from None
            raise
        if fold(text) == fold(town.name) and not (uf or town in LANDMARKS):
            raise self._outage  # a bare name, which others may share
        return town, notes


def _may_improve(held: Sequence[Population], basis: Basis, years: Collection[int]) -> bool:
    """Whether IBGE's table of this basis could change the figure for any of `years`."""
    for year in years or [date.today().year + 1]:
        best = pick_population(held, year)
        # There is no estimate for the year of the Census or the next.
        from_census = year - CENSUS_YEAR in (0, 1)
        wanted = CENSUS_YEAR if from_census else year
        if (
            best
            and best.year >= wanted
            and best.basis != "preview"
            and not _fetched(best.provenance)
        ):
            continue
        if basis == "estimate" and not from_census:
            return True
        estimated_since = best and best.year > CENSUS_YEAR
        if basis == "census" and year >= CENSUS_YEAR and not estimated_since:
            return True
    return False


def _fetched(source: Provenance) -> bool:
    return source.reference.startswith(("http://", "https://"))


def _stale(source: Provenance) -> Provenance:
    return source._replace(stale=True)
