"""From start to a tool for each of Stripe's operations, against `fastmcp.from_openapi`.

Each runs once, since fastmcp takes minutes. The description is among the official files.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.calling import START_SECONDS, fastmcp
from benchmarks.ratios import Row
from benchmarks.wire import MODERN, Session, fetch_token
from tests.support.processes import CLOSED_URL, official_data, running_server

STRIPE_OPERATIONS = 460


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _start(Path(folder), official_data() / "openapi/stripe-2023.yaml")


def _start(folder: Path, file: Path) -> Iterator[Row]:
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
