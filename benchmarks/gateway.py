"""The gateway against `fastmcp.from_openapi`, on calls to a service on loopback.

Ours runs as shipped, with its token check, rate limiter, log and metrics, and a key to hide.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from benchmarks.calling import (
    LIMIT_SET_HIGH,
    ROUNDS,
    Question,
    calling,
    fastmcp,
    listening,
    rate_row,
)
from benchmarks.ratios import Row, interleaved
from benchmarks.wire import LEGACY, MODERN, fetch_token
from tests.support.processes import REPO, free_port, running_server

_SKU = {"name": "sku", "in": "path", "required": True, "schema": {"type": "string"}}
_SHOP = {"name": "shop", "in": "query", "schema": {"type": "integer"}}
_GET_ITEM = {
    "operationId": "get_item",
    "parameters": [_SKU, _SHOP],
    "responses": {"200": {"description": "An item."}},
}
DESCRIPTION = {
    "openapi": "3.0.3",
    "info": {"title": "Stock", "version": "1"},
    "paths": {"/items/{sku}": {"get": _GET_ITEM}},
}


async def upstream(scope: Scope, receive: Receive, send: Send) -> None:
    """As light as a service can be, so that the gateways set the pace."""
    asked = f"{scope['path']}?{scope['query_string'].decode()}"
    shelves = [{"shelf": number, "units": 7, "price": 19.9} for number in range(10)]
    await JSONResponse({"asked": asked, "shelves": shelves})(scope, receive, send)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _calls(Path(folder))


def _question(number: int) -> Question:
    asked = f"/items/A-{number}?shop={number % 7}"
    arguments = {"sku": f"A-{number}", "shop": number % 7}
    return Question("get_item", arguments, lambda reply: reply["asked"] == asked)


def _calls(folder: Path) -> Iterator[Row]:
    port, file = free_port(), folder / "stock.json"
    url, questions = f"http://127.0.0.1:{port}", [_question(number) for number in range(1000)]
    file.write_text(json.dumps(DESCRIPTION), encoding="utf-8")
    service = [sys.executable, "-m", "uvicorn", "benchmarks.gateway:upstream", "--app-dir", REPO]
    service += ["--port", port, "--lifespan", "off", "--log-level", "error"]
    options = ["--openapi", file, "--upstream", url, "--header", "X-API-Key: ${KEY}"]
    variables = {"KEY": "the-benchmarks-key", "GOVLAB_RATE_LIMIT": LIMIT_SET_HIGH}
    with (
        listening(service, port, folder / "service.log"),
        running_server(folder, *options, **variables) as server,
        fastmcp(folder, "http", "openapi", file, url) as (their_port, _),
    ):
        for revision in (MODERN, LEGACY):
            with (
                calling(server.port, revision, questions, fetch_token(server.port)) as ours,
                calling(their_port, revision, questions) as theirs,
            ):
                found = interleaved(ours, theirs, ROUNDS)
            yield rate_row(f"Calls to a service on {revision}, against fastmcp", found, 2)
