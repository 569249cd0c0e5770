"""Where the figures come from: the demo file, or official data."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from internal_api.sources.protocol import Source, SourceKind


@asynccontextmanager
async def open_source(kind: "SourceKind") -> AsyncIterator["Source"]:
    """Open the source that GOVLAB_DATA names, importing only what it needs."""
    if kind == "demo":
        from internal_api.sources.demo import open_demo

        yield open_demo()
    else:
        from internal_api.sources.official import open_official

        async with open_official(live=kind == "live") as source:
            yield source
