"""A server for one question (`autostart`)."""

import asyncio
import json
import os
import sys

import psutil
import pytest

from agent.connections.config import load_mcp_config
from agent.connections.pool import connect
from govlab_common.errors import ConfigError
from tests.support.connecting import connected, until
from tests.support.processes import BIN, CLOSED_URL, LAB_QUESTION, REPO, free_port
from tests.support.scripted_mcp import PAGE, Reply

DEAD = {"transport": "http", "url": f"{CLOSED_URL}/mcp"}


@pytest.fixture
def strays(home, monkeypatch):
    """Finds what this test started, however far down, by its folder, and ends what stays."""
    monkeypatch.chdir(home)
    os.environ["GOVLAB_PORT"] = str(free_port())

    def find():
        here = [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(home)]
        return [process for process in here if process.pid != os.getpid()]

    yield find
    for process in find():
        process.kill()


def shipped(home):
    return connect(load_mcp_config(REPO / "config" / "mcp.yaml"), home)


def starting(script, **more):
    arguments = ["-IS", "-c", script, "{port}"]
    return {"health_url": CLOSED_URL, "command": sys.executable, "args": arguments, **more}


async def test_questions_at_once_cannot_stop_each_others_server(home, strays):
    async def question(after=None):
        async with shipped(home) as connections:
            assert connections.failures == {}
            if after:
                await after
            tool = next(t for t in connections.tools if t.name == "internal-api_get_population")
            reply = await tool.ainvoke({"municipio": "Florianópolis", "year": 2024})
            return json.loads(reply)["population"]

    first = asyncio.create_task(question())
    assert await asyncio.gather(first, question(after=first)) == [576361, 576361]
    assert strays() == []


async def test_a_killed_agent_leaves_no_server(home, strays):
    ask = await asyncio.create_subprocess_exec(BIN / "govlab", "ask", LAB_QUESTION, cwd=home)
    await until(
        lambda: ask.returncode is not None or len(psutil.Process(ask.pid).children(True)) > 1
    )
    ask.kill()
    await ask.wait()
    await until(lambda: not strays())


async def test_a_server_that_cannot_start_says_why(home, strays):
    os.environ["GOVLAB_DATA"] = "nonsense"
    async with shipped(home) as connections:
        assert list(connections.failures) == ["internal-api", "analysis-api"]
        assert isinstance(connections.failures["internal-api"], ConfigError)
        assert "did not start: GOVLAB_DATA" in str(connections.failures["internal-api"])


async def test_a_server_that_never_comes_up_is_ended_with_its_children(strays):
    script = (
        "import os, signal, time; signal.signal(15, signal.SIG_IGN); os.fork(); time.sleep(600)"
    )
    async with connected(autostart=starting(script, timeout_seconds=0.5), s=DEAD) as agent:
        assert "did not answer at" in str(agent.failures["s"])
    await until(lambda: not strays(), seconds=10)


async def test_a_missing_command_is_named():
    async with connected(autostart=starting("", command="no-such-program"), s=DEAD) as agent:
        assert "Cannot run no-such-program" in str(agent.failures["s"])


async def test_nothing_is_started_for_an_entry_at_another_address():
    elsewhere = starting("raise SystemExit('ran')", health_url=f"http://localhost:{free_port()}")
    async with connected(autostart=elsewhere, s=DEAD) as agent:
        assert "No server answers" in str(agent.failures["s"])


async def test_a_port_taken_by_another_program_is_named(server, home, strays):
    os.environ["GOVLAB_PORT"] = str(server.port)
    for path in ("/oauth/token", "/healthz", "/mcp/tools"):
        server.fail(path, Reply(200, PAGE))
    async with shipped(home) as connections:
        assert f"another program has taken port {server.port}" in str(
            connections.failures["internal-api"]
        )
