"""The gateway against `fastmcp.from_openapi`: calls to a service on loopback, and a large start.

Ours runs as shipped, with its token check, rate limiter, log and metrics, and a key to hide.
Stripe's description is read from the folder of official files.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psutil
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from benchmarks.calling import (
    LIMIT_SET_HIGH,
    ROUNDS,
    START_SECONDS,
    Question,
    calling,
    fastmcp,
    listening,
    rate_row,
)
from benchmarks.ratios import Row, interleaved
from benchmarks.wire import LEGACY, MODERN, Session, fetch_token
from tests.support.processes import CLOSED_URL, REPO, free_port, official_data, running_server

STRIPE_OPERATIONS = 460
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
        yield from _start(Path(folder), official_data() / "openapi/stripe-2023.yaml")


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


def _start(folder: Path, file: Path) -> Iterator[Row]:
    """Once each, since fastmcp takes minutes. Ours lists a tool for each operation, as it does."""
    started = time.perf_counter()
    options = ["--openapi", file, "--upstream", CLOSED_URL, "--writes", "--tools", "all"]
    with running_server(folder, *options) as server:
        ours, characters = _list_tools(server.port, fetch_token(server.port), started)
        peak = _peak_megabytes(server.process.pid)
    started = time.perf_counter()
    with fastmcp(folder, "http", "openapi", file, CLOSED_URL) as (port, process):
        theirs, their_characters = _list_tools(port, None, started)
        their_peak = _peak_megabytes(process.pid)
    detail = f"{ours:.1f} against {theirs:.1f} s; {characters:,} against {their_characters:,} bytes"
    name = "From start to Stripe's full tool list, against fastmcp"
    yield Row(name, ours / theirs, at_most=0.1, detail=detail)
    yield Row("Its peak memory", peak, "MB", at_most=300, detail=f"fastmcp: {their_peak:,.0f} MB")


def _list_tools(port: int, token: str | None, started: float) -> tuple[float, int]:
    """The seconds until the list has arrived, and its bytes."""
    with closing(Session(port, "/mcp", MODERN, token)) as session:
        session.http.socket.settimeout(START_SECONDS)
        session.start("tools/list", {})
        _, body = session.http.reply()
    seconds = time.perf_counter() - started
    if (count := body.count(b'"inputSchema"')) != STRIPE_OPERATIONS:
        raise RuntimeError(f"The list has {count} tools: {body[:200]!r}")
    return seconds, len(body)


def _peak_megabytes(pid: int) -> float:
    """Linux keeps the peak. Elsewhere this is the memory at the end."""
    if (status := Path(f"/proc/{pid}/status")).exists():
        return int(status.read_text(encoding="utf-8").partition("VmHWM:")[2].split()[0]) / 1000
    return psutil.Process(pid).memory_info().rss / 1e6
