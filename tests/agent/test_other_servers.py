"""Whole questions with somebody else's server: its secrets, its size and its writes."""

import asyncio
import json
import os
import pty
import subprocess

import pytest

from agent.conversations import open_conversations
from agent.harness import open_harness
from agent.settings import Settings
from agent.tracing.read import read_trace
from tests.support.langsmith import running_collector
from tests.support.processes import BIN, LAB_FIGURE, LAB_QUESTION, REPO, run
from tests.support.scripted_mcp import INSTRUCTIONS, scripted_server, stdio_entry
from tests.support.scripted_model import activate, scripted_model

SKILL = "---\nname: shop\ndescription: Orders.\n---\nUse the tools.\n"
WRITE = [("s_write", {"n": 7})]
TIMED_OUT = {"structuredContent": {"status": 504}, "isError": True}


def returning(tool="s_read", **result):
    return [(tool, {"n": 1, "result": json.dumps(result)})]


@pytest.fixture
def shop(tmp_path):
    """Configures a stdio server and a skill that allows every tool."""

    def configure(*faults, **entry):
        (tmp_path / "shop").mkdir(exist_ok=True)
        (tmp_path / "shop" / "SKILL.md").write_text(SKILL)
        config = tmp_path / "_config"
        config.mkdir(exist_ok=True)
        servers = {"s": stdio_entry(config, *faults, **entry)}
        (config / "mcp.yaml").write_text(json.dumps({"servers": servers}))
        os.environ.update(GOVLAB_CONFIG_DIR=str(config), GOVLAB_SKILLS_DIR=str(tmp_path))
        os.environ.update(GOVLAB_MODEL="openai:m", GOVLAB_WORKSPACE=str(tmp_path))
        return config

    return configure


async def ask(*steps, approve=None, checkpointer=None):
    with scripted_model(activate("shop"), *steps) as script:
        os.environ["OPENAI_BASE_URL"] = f"{script.url}/v1"
        async with open_harness(Settings(), checkpointer, approve=approve) as harness:
            return await harness.ask("Go.", conversation=checkpointer and "c"), script


def with_tool(config, body):
    header = "import json\nfrom langchain_core.tools import tool\n\n@tool\ndef mine() -> str:\n"
    (config / "mine.py").write_text(f'{header}    "Mine."\n    return {body}\n')
    (config / "tools.yaml").write_text("tools:\n  - use: mine.py:mine\n")


async def test_a_results_secrets_reach_no_model_trace_upload_audit_or_chat(shop, home):
    result = {"credentials": {"pass": "canary-1"}, "api_key": ["canary-2"], "nextPageToken": "two"}
    with_tool(shop(), f"json.dumps({result})")
    with running_collector() as collector:
        os.environ.update(collector.env)
        with open_conversations(home) as chats:
            _, script = await ask([("mine", {})], "Done.", checkpointer=chats)
    hidden = dict.fromkeys(["credentials", "api_key"], "[redacted]")
    assert json.loads(script.last_message(2)) == result | hidden
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    for place in (json.dumps(script.requests), repr(collector.runs), stored.decode("latin-1")):
        assert "nextPageToken" in place
        assert "canary-" not in place


async def test_a_model_reads_code_as_written_and_a_servers_instructions(shop, tmp_path):
    shop()
    lines = ["    password: str):", "token = issue_for(user)", "# Bearer ${KEY}", "secret = typed"]
    (tmp_path / "auth.py").write_text("\n".join([*lines, 'senha = "canary"']))
    _, script = await ask([("read_file", {"path": "auth.py"})], "Done.")
    read = [line.partition(":")[2] for line in script.last_message(2).splitlines()]
    assert read == [*lines, 'senha = "[redacted]"']
    assert INSTRUCTIONS in script.requests[0]["messages"][0]["content"]


async def test_a_huge_result_is_cut_before_the_model_and_the_trace(shop):
    with_tool(shop(), "'a word \\ud83d ' * 1_500_000")
    answer, script = await ask([("mine", {})], "Done.")
    assert len(script.last_message(2)) <= 100_000
    assert "truncated: the result has 13,500,000 characters" in script.last_message(2)
    assert answer.trace_path.stat().st_size < 1_000_000
    assert any(run.name == "mine" for run in read_trace(answer.trace_path).runs)


@pytest.mark.parametrize(
    "additions", ["patterns: ['[0-9]{9}', '[0-9]{6}']", "keys: [ibge_code, population]"]
)
async def test_the_planner_computes_on_what_redaction_hides(lab_server, tmp_path, additions):
    (tmp_path / "mcp.yaml").write_bytes((REPO / "config" / "mcp.yaml").read_bytes())
    (tmp_path / "redaction.yaml").write_text(additions)
    os.environ.update(GOVLAB_PORT=str(lab_server.port), SORT_KEY="ibge_code")
    async with open_harness(Settings(config_dir=tmp_path)) as harness:
        answer = await harness.ask(LAB_QUESTION)
    assert (answer.figures, "R$ 991,60" in answer.text) == ([LAB_FIGURE], True)


async def test_a_servers_tool_cannot_take_a_local_tools_name(shop):
    async with scripted_server() as server:
        server.tools[0] = server.tools[0] | {"name": "file"}
        (shop() / "mcp.yaml").write_text(json.dumps({"servers": {"read": server.entry("http")}}))
        async with open_harness(Settings(model="rules")) as harness:
            theirs, ours = [tool.name for tool in harness.tools if "read_file" in tool.name]
            reply = await harness.call_tool(theirs, {"n": 1})
    assert (ours, reply.text) == ("read_file", '{"n": 1}')


def saying(reply):
    async def approve(tool, arguments):
        assert (tool, arguments) == WRITE[0]
        return reply

    return approve


@pytest.mark.parametrize(
    ("confirm", "approve", "outcome"),
    [
        (None, None, "done"),
        (None, saying(False), "refused"),
        ("writes", None, "refused"),
        ("writes", saying(True), "done"),
        ("never", saying(False), "done"),
    ],
)
async def test_who_may_write(shop, confirm, approve, outcome):
    shop(confirm=confirm)
    answer, script = await ask([("s_read", {"n": 1}), *WRITE], "Done.", approve=approve)
    told = {"tool": "s_write", "arguments": {"n": 7}, "outcome": outcome}
    assert answer.as_json()["writes"] == [told]
    assert (script.last_message(2) == '{"n": 7}') == (outcome == "done")


@pytest.mark.parametrize(
    ("faults", "steps", "status", "told"),
    [
        ([], [WRITE, "It cost $19.99."], "error", "took effect"),
        (["tools/call=die"], [WRITE], "error", "may have taken effect"),
        ([], [returning("s_write", content=[], isError=True), "No."], "answered", "in an error"),
        ([], [returning("s_write", **TIMED_OUT), "No."], "answered", "may have taken effect"),
    ],
)
async def test_a_write_is_told_whatever_becomes_of_the_answer(
    shop, capsys, faults, steps, status, told
):
    shop(*faults)
    answer, _ = await ask(*steps)
    (line,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("write ")]
    assert (answer.status, len(answer.writes)) == (status, 1)
    assert line.startswith("write 1: s_write {") and told in line


async def test_an_interrupted_write_is_told(shop, capsys):
    config = shop("tools/call=stubborn")
    asking = asyncio.create_task(ask(WRITE))
    while not (config / "stuck").exists():
        assert not (await asyncio.wait([asking], timeout=0.02))[0]
    asking.cancel()
    await asyncio.wait([asking])
    assert 's_write {"n": 7} may have taken effect' in capsys.readouterr().err


def test_a_person_at_the_terminal_is_asked_for_each_write(shop, home):
    shop()
    ours, theirs = pty.openpty()
    steps = activate("shop"), [*WRITE, ("s_write", {"n": 8})], "Done."
    with scripted_model(*steps) as script, os.fdopen(ours, "r+b", buffering=0) as terminal:
        os.environ["OPENAI_BASE_URL"] = f"{script.url}/v1"
        pipes = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            [BIN / "govlab", "ask", "--json", "Go."], cwd=home, **pipes
        ) as asking:
            os.close(theirs)
            for typed in (b"Sim\n", b"\n"):
                shown = b""
                while b"[y/N]" not in shown:
                    shown += terminal.read(1024)
                terminal.write(typed)
            writes = json.loads(asking.communicate(timeout=60)[0])["writes"]
    assert {write["arguments"]["n"]: write["outcome"] for write in writes} == {
        7: "done",
        8: "refused",
    }


def test_with_nobody_there_only_yes_lets_a_guarded_server_write(shop):
    shop(confirm="writes")
    refused = run("govlab", "tools", "call", "s_write", '{"n": 7}')
    assert (refused.returncode, "give --yes" in refused.stderr) == (1, True)
    assert run("govlab", "tools", "call", "s_write", '{"n": 7}', "--yes").stdout == '{"n": 7}\n'
