"""What the routes need from a source of data. Codes are IBGE's, of seven digits."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, Protocol

from govlab_common.errors import GovlabError
from internal_api.domain.directory import Directory
from internal_api.domain.figures import Column, Filing, History, Population, PriceIndex, Residents
from internal_api.domain.money import Stage

SourceKind = Literal["demo", "local", "live"]


class SourceUnavailable(GovlabError):
    """The data cannot be read now, which is never the same as there being none."""

    def __init__(
        self, cause: str, remedy: str = "", status: int = 503, retry_after: int | None = None
    ) -> None:
        super().__init__(cause, remedy)
        self.status = status  # 502 when a publisher answered with something unusable
        self.retry_after = retry_after


class Source(Protocol):
    """Any method may raise SourceUnavailable. Callers do not change what they are given."""

    @property
    def kind(self) -> SourceKind: ...

    @property
    def fingerprint(self) -> str:
        """A hash of the data as last read, which changes when they do."""

    async def directory(self) -> Directory:
        """The known municipalities. Every request starts here: the place to notice new data."""

    async def filing(self, code: int, year: int, account: str | None = None) -> Filing | None:
        """A report, or None. Given an account, only that line and the total are needed."""

    async def filed_years(self, code: int | None = None) -> Sequence[int]:
        """The years held for a municipality, or for any, in order. Nothing is fetched."""

    async def populations(self, code: int, years: Collection[int] = ()) -> Sequence[Population]:
        """A municipality's figures. `years` are those about to be picked; none, the latest."""

    async def column(self, year: int, account: str, stage: Stage, codes: Collection[int]) -> Column:
        """The bulk read behind a ranking of `codes`. It may hold other municipalities too."""

    async def population_column(
        self, year: int, codes: Collection[int]
    ) -> Mapping[int, Population]:
        """What `pick_population` gives for each of `codes` that has a figure, and maybe others."""

    async def price_index(self) -> PriceIndex:
        """The IPCA, with no years in it if none is held."""


async def residents_of(source: Source, year: int, codes: Collection[int]) -> Residents:
    """A source's `population_column` may be any mapping."""
    found = await source.population_column(year, codes)
    return found if isinstance(found, Residents) else Residents(found.items())


async def history_of(
    source: Source, codes: Collection[int], accounts: Collection[str], years: Collection[int]
) -> History:
    """What is held of these, with nothing fetched. A source need not have the method `history`."""
    read = getattr(source, "history", None)
    return await read(codes, accounts, years) if read else {}
