"""A tool is an operation: its name, text and schemas come from the API's description."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

from internal_api.gateway.bridge.search import OperationSearch
from internal_api.gateway.openapi.catalog import Catalog
from internal_api.gateway.openapi.document import Json
from internal_api.gateway.openapi.model import Operation

MAX_LISTING_CHARACTERS = 20_000

ToolMode = Literal["auto", "all", "search"]


@dataclass(frozen=True)
class Endpoint:
    """What one MCP URL offers."""

    name: str
    catalog: Catalog
    mode: ToolMode = "all"

    @cached_property
    def operations(self) -> dict[str, Operation]:
        return {operation.name: operation for operation in self.catalog.operations}

    @cached_property
    def search(self) -> OperationSearch | None:
        """None if each operation is a tool of its own."""
        sizes = accumulate(characters_of([each.as_tool()]) for each in self.catalog.operations)
        fits = self.mode == "auto" and all(size <= MAX_LISTING_CHARACTERS for size in sizes)
        return None if fits or self.mode == "all" else OperationSearch(self.operations)

    @cached_property
    def tools(self) -> list[Json]:
        """As `tools/list` writes them."""
        if self.search:
            return self.search.tools()
        return [operation.as_tool() for operation in self.catalog.operations]

    def version(self, release: str) -> str:
        """`0.1.0+3fa94c1b`: the suffix changes with any tool's name, text or schema."""
        digest = hashlib.sha256(json.dumps(self.tools, sort_keys=True).encode()).hexdigest()
        return f"{release}+{digest[:8]}"


def characters_of(tools: list[Json]) -> int:
    return len(json.dumps(tools))
