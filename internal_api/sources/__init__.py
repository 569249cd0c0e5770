"""Where the figures come from: the demo file, or official data."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from internal_api.sources.protocol import Source, SourceKind


@asynccontextmanager
async def open_source(kind: "SourceKind") -> AsyncIterator["Source"]:
    """Open the source that GOVLAB_DATA names, importing only what it needs."""
    if kind == "demo":
        from internal_api.sources.demo import open_demo

        yield open_demo()
        return
    from internal_api.sources.official.database import store_path
    from internal_api.sources.official.reader import LocalSource

    with closing(LocalSource(store_path())) as local:
        if kind == "local":
            yield local
            return
        from internal_api.sources.official.live.source import open_live

        async with open_live(local) as source:
            yield source
