"""What a question costs when it must start its own server."""

import tempfile
from collections.abc import Callable, Iterator

from benchmarks.ratios import Row, interleaved, timed
from tests.support.processes import LAB_QUESTION, free_port, run, running_server


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as home, running_server(home, GOVLAB_RATE_LIMIT=0) as server:
        alone = _asking(free_port(), starts_one=True)
        result = interleaved(alone, _asking(server.port, starts_one=False), rounds=11)
    detail = f"{result.ours * 1000:,.1f} ms against {result.baseline * 1000:,.1f} ms"
    yield Row(
        "govlab ask with no server, to the same with one", result.ratio, at_most=1.5, detail=detail
    )


def _asking(port: int, starts_one: bool) -> Callable[[], float]:
    def ask() -> None:
        done = run("govlab", "ask", LAB_QUESTION, GOVLAB_PORT=port)
        assert "R$ 991,60" in done.stdout
        assert ("starting one for this run" in done.stderr) == starts_one

    return timed(ask)
