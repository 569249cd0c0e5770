"""A server for one question (`autostart`), and one in the background (`make up`)."""

import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from agent.connections.config import load_mcp_config
from agent.connections.pool import connect
from govlab_common.errors import ConfigError
from tests.support.connecting import connected, until
from tests.support.processes import BIN, CLOSED_URL, LAB_QUESTION, REPO, answers, free_port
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


def lab_server(command, **env):
    program = [sys.executable, "-m", "agent.connections.lab_server", command]
    options = {"cwd": os.environ["GOVLAB_HOME"], "env": os.environ | env, "timeout": 120}
    return subprocess.run(program, capture_output=True, text=True, check=False, **options)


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
    up = await asyncio.to_thread(lab_server, "up")
    assert up.returncode == 1
    assert f"Port {server.port} is in use by another program" in up.stderr


def test_up_and_down_can_be_repeated_and_run_at_once(strays):
    health = f"http://127.0.0.1:{os.environ['GOVLAB_PORT']}/healthz"
    with ThreadPoolExecutor() as pool:
        said = sorted(up.stdout.split(" at ")[0] for up in pool.map(lab_server, ["up"] * 3))
    assert said == ["The server is already up"] * 2 + ["The server is up"]
    assert answers(health)
    assert lab_server("down").stdout == "The server is stopped.\n"
    assert not answers(health)
    assert lab_server("down").stdout.startswith("No server is up")


def test_down_never_signals_the_new_owner_of_a_stale_pid(home, strays):
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as bystander:
        pid_file = home / f"server-{os.environ['GOVLAB_PORT']}.pid"
        pid_file.write_text(str(bystander.pid), encoding="utf-8")
        assert lab_server("down").stdout.startswith("No server is up")
        assert bystander.poll() is None
        bystander.kill()


def test_up_names_a_bad_port():
    up = lab_server("up", GOVLAB_PORT="oito mil")
    assert (up.returncode, up.stderr.splitlines()[0]) == (2, "error: GOVLAB_PORT is not a port.")
