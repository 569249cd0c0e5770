"""The Treasury's and IBGE's figures: imported from files, or fetched, and kept in SQLite."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from internal_api.sources.protocol import Source


@asynccontextmanager
async def open_official(live: bool) -> AsyncIterator["Source"]:
    """The store in GOVLAB_HOME. If `live`, what it lacks is fetched from the official APIs."""
    from internal_api.sources.official.database import store_path
    from internal_api.sources.official.reader import LocalSource

    with closing(LocalSource(store_path())) as local:
        if live:
            from internal_api.sources.official.live.source import open_live

            async with open_live(local) as source:
                yield source
        else:
            yield local
