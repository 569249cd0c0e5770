"""The agent's start-up, its cost for one question, and its memory."""

import asyncio
import gc
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack

import httpx2
from mcp import Client
from mcp.client.sse import sse_client

from agent.harness import Harness, open_harness
from agent.middleware.grounding import GroundingMiddleware
from agent.middleware.tracing import TraceModelCalls, TraceToolCalls
from agent.settings import Settings
from benchmarks.ratios import Comparison, Row, interleaved, timed
from tests.support.processes import BIN, LAB_QUESTION, running_server

IMPORTS = "import langgraph.graph; from mcp import Client; from langsmith import Client"
QUESTIONS_A_ROUND = 30
# A child's peak counts its parent's size at the fork, so a small parent must start it.
PEAK_KIB = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], capture_output=True, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as home, running_server(home, GOVLAB_RATE_LIMIT=0) as server:
        os.environ["GOVLAB_PORT"] = str(server.port)
        for arguments, expected, at_most in [
            (["ask", LAB_QUESTION], "R$ 991,60", 1.3),
            (["--help"], "ask", 0.25),
            (["trace", "show"], "GET /budget/", 0.25),
        ]:
            command = _process([BIN / "govlab", *arguments], expected)
            result = interleaved(command, _process([sys.executable, "-c", IMPORTS]), rounds=11)
            name = " ".join(argument for argument in arguments if argument != LAB_QUESTION)
            yield _row(f"govlab {name}, to the libraries' imports", result, at_most)
        to_loop, to_calls = _warm(server.url)
        yield _row("A warm, traced question, to the loop with no trace or check", to_loop, 1.3)
        yield _row("A warm, traced question, to its two bare calls", to_calls, None)
        asking = [sys.executable, "-c", PEAK_KIB, BIN / "govlab", "ask", LAB_QUESTION]
        peak = int(subprocess.check_output(asking, timeout=120))
        yield Row("govlab ask, peak resident", peak * 1024 / 1e6, "MB", at_most=140)


def _row(measure: str, result: Comparison, at_most: float | None) -> Row:
    detail = f"{result.ours * 1000:,.1f} ms against {result.baseline * 1000:,.1f} ms"
    return Row(measure, result.ratio, at_most=at_most, detail=detail)


def _process(command, expected=""):
    def run() -> None:
        assert expected in subprocess.check_output(
            command, stderr=subprocess.DEVNULL, encoding="utf-8", timeout=120
        )

    return timed(run)


class _PlainLoop(Harness):
    """The same graph, model, skills, audit and connections, with no trace and no check."""

    def _middleware(self, *given):
        left_out = (TraceToolCalls, TraceModelCalls, GroundingMiddleware)
        return [layer for layer in super()._middleware(*given) if not isinstance(layer, left_out)]

    async def reply(self, question: str) -> str:
        return (await self._run(self._prompt(question, None), None))[-1].text


def _warm(url: str) -> list[Comparison]:
    """All sides use the shipped transport and a token, and make the two calls at once."""
    form = {"grant_type": "client_credentials"}
    reply = httpx2.post(f"{url}/oauth/token", data=form, auth=("lab-client", "lab-secret"))
    headers = {"Authorization": f"Bearer {reply.json()['access_token']}"}
    town = {"municipio": "Florianópolis", "year": 2024}
    logging.disable(logging.INFO)

    async def compare() -> list[Comparison]:
        async with AsyncExitStack() as stack:
            harness = await stack.enter_async_context(open_harness(Settings()))
            plain = _PlainLoop(Settings())
            await plain.boot(stack, None)
            bare = Client(sse_client(f"{url}/mcp", headers=headers), mode="legacy")
            await stack.enter_async_context(bare)

            async def question() -> None:
                assert "R$ 991,60" in (await harness.ask(LAB_QUESTION)).text

            async def loop_alone() -> None:
                assert "R$ 991,60" in await plain.reply(LAB_QUESTION)

            async def two_calls() -> None:
                budget, people = await asyncio.gather(
                    bare.call_tool("get_budget", town | {"function": "10"}),
                    bare.call_tool("get_population", town),
                )
                assert not budget.is_error and people.structured_content["population"] == 576361

            gc.freeze()  # as the command does after its imports; both sides share this process
            loop = asyncio.get_running_loop()
            ours, *others = (_each(work, loop) for work in (question, loop_alone, two_calls))
            return [await asyncio.to_thread(interleaved, ours, other, 11) for other in others]

    return asyncio.run(compare())


def _each(work, loop):
    async def mean_seconds() -> float:
        start = time.perf_counter()
        for _ in range(QUESTIONS_A_ROUND):
            await work()
        return (time.perf_counter() - start) / QUESTIONS_A_ROUND

    return lambda: asyncio.run_coroutine_threadsafe(mean_seconds(), loop).result(120)
