"""The client against the real server: every transport, the rate limit, a restart, Ctrl-C."""

import asyncio
import json
import os
import signal
import subprocess

import pytest

from agent.tracing.record import Tracer
from agent.tracing.redact import Redactor
from govlab_common.retries import RetryPolicy
from tests.support.connecting import connected, lab_entry, until
from tests.support.processes import BIN, LAB_QUESTION, REPO, running_server

FLORIPA = {"municipio": "Florianópolis", "year": 2024}


def population(reply):
    return json.loads(reply.text)["population"]


async def test_every_transport_and_both_handshakes_give_the_same_tools(lab_server, home):
    stdio = {
        "command": "govlab-api",
        "args": ["serve", "--stdio"],
        "env": {"GOVLAB_HOME": str(home)},
    }
    entries = {
        "sse": lab_entry(lab_server.url, "sse"),
        "http": lab_entry(lab_server.url),
        "modern": lab_entry(lab_server.url) | {"handshake": "discover"},
        "stdio": {"transport": "stdio", "connect_timeout_seconds": 90, **stdio},
    }
    async with connected(**entries) as agent:
        assert (agent.failures, len(agent.tools)) == ({}, 8)
        assert len(set(agent.versions.values())) == 1
        for name in entries:
            assert population(await agent.call(f"{name}_get_population", **FLORIPA)) == 576361


async def test_fifty_calls_pass_the_rate_limit_and_then_a_restart(home):
    with running_server(home) as first:
        entries = {name: lab_entry(first.url, name) for name in ("sse", "http")}
        async with connected(RetryPolicy(fault_deadline=90), **entries) as agent:

            def calls(each):
                tools = [f"{name}_get_population" for name in entries] * each
                return asyncio.gather(*(agent.call(tool, **FLORIPA) for tool in tools))

            with Tracer(home, Redactor()).trace("govlab", {}) as trace:
                assert list(map(population, await calls(25))) == [576361] * 50
            first.process.kill()
            first.process.wait()
            waiting = calls(2)
            with running_server(home, GOVLAB_PORT=first.port):
                assert list(map(population, await waiting)) == [576361] * 4

    runs = [json.loads(line) for line in trace.path.read_bytes().splitlines()]
    statuses = [run["outputs"]["status"] for run in runs if run["name"].startswith("GET /popul")]
    waits = [run for run in runs if run["name"].startswith("wait ")]
    assert statuses.count(200) == 50
    assert statuses.count(429) == len(waits) > 0


@pytest.mark.parametrize("transport", ["sse", "http"])
async def test_ctrl_c_in_a_call_leaves_a_whole_trace(server, home, transport):
    names = ("get_budget", "get_population")
    server.tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
    server.fail("tools/call", "silence")
    config = {"servers": {"internal-api": server.entry(transport)}}
    (home / "mcp.yaml").write_text(json.dumps(config), encoding="utf-8")
    env = os.environ | {"GOVLAB_CONFIG_DIR": str(home), "GOVLAB_SKILLS_DIR": str(REPO / "skills")}
    ask = await asyncio.create_subprocess_exec(
        *[BIN / "govlab", "ask", LAB_QUESTION],
        env=env,
        cwd=home,
        stderr=subprocess.PIPE,
        # A shell that runs the tests in the background has them ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    await until(lambda: server.seen["tools/call"] or ask.returncode is not None)
    ask.send_signal(signal.SIGINT)
    _, errors = await asyncio.wait_for(ask.communicate(), 30)
    assert (ask.returncode, b"Traceback" in errors) == (130, False)
    (trace,) = (home / "traces").rglob("*.jsonl")
    assert all(json.loads(line)["end_time"] for line in trace.read_bytes().splitlines())
