"""Servers that are child processes."""

import asyncio

import psutil
import pytest

from agent.connections import half_characters
from govlab_common.errors import GovlabError
from tests.support.connecting import HASTY, connected, until
from tests.support.scripted_mcp import stdio_entry

at_each_step = pytest.mark.parametrize("step", ["initialize", "tools/list", "tools/call"])


@pytest.fixture(autouse=True)
def _no_child_is_left(server, tmp_path):
    yield
    assert [file for file in tmp_path.glob("*.pid") if psutil.pid_exists(int(file.stem))] == []


@at_each_step
async def test_junk_on_standard_output_is_skipped_with_one_warning(tmp_path, step, caplog):
    async with connected(s=stdio_entry(tmp_path, f"{step}=junk")) as agent:
        assert (await agent.call("s_read", n=1)).text == '{"n": 1}'
    assert caplog.messages == ["s prints lines that are not MCP; they are skipped"]


@at_each_step
async def test_a_child_that_dies_is_quoted_without_its_secrets(tmp_path, step):
    entry = stdio_entry(tmp_path, f"{step}=die", env={"API_KEY": "canary-in-the-env"})
    async with connected(HASTY, s=entry) as agent:
        with pytest.raises(GovlabError, match=r"'s' exited: out of luck, with \[redacted\]"):
            await agent.call("s_read", n=1)


async def test_a_child_gets_none_of_our_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("API_KEY", "the-users-own")
    async with connected(s=stdio_entry(tmp_path, "initialize=die")) as agent:
        assert "with None" in str(agent.failures["s"])


async def test_a_child_that_dies_in_a_read_is_started_again(tmp_path):
    async with connected(s=stdio_entry(tmp_path, "tools/call=die-once")) as agent:
        assert (await agent.call("s_read", n=1)).text == '{"n": 1}'
    assert len(list(tmp_path.glob("*.pid"))) == 2


async def test_a_child_that_dies_in_a_write_is_not_asked_again(tmp_path):
    async with connected(s=stdio_entry(tmp_path, "tools/call=die-once")) as agent:
        with pytest.raises(GovlabError, match="may have taken effect"):
            await agent.call("s_write", n=1)


async def test_a_child_killed_between_calls_is_replaced_for_any_call(tmp_path):
    async with connected(s=stdio_entry(tmp_path)) as agent:
        pid = int(next(tmp_path.glob("*.pid")).stem)
        tasks = len(asyncio.all_tasks())
        psutil.Process(pid).kill()
        await until(lambda: len(asyncio.all_tasks()) < tasks - 2)
        assert (await agent.call("s_write", n=1)).text == '{"n": 1}'


@at_each_step
async def test_a_silent_child_meets_a_deadline(tmp_path, step):
    key = "timeout_seconds" if step == "tools/call" else "connect_timeout_seconds"
    async with connected(s=stdio_entry(tmp_path, f"{step}=silence", **{key: 0.3})) as agent:
        with pytest.raises(GovlabError, match=f"(?s)Timed out.*raise {key}"):
            await agent.call("s_read", n=1)


async def test_cancelling_stops_a_child_that_no_longer_reads(tmp_path):
    async def question():
        async with connected(s=stdio_entry(tmp_path, "tools/call=stubborn")) as agent:
            await agent.call("s_read", n=1)

    asking = asyncio.create_task(question())
    await until((tmp_path / "stuck").exists)
    asking.cancel()
    await asyncio.wait([asking], timeout=30)
    assert asking.cancelled()


async def test_a_reply_over_the_size_limit_is_named_and_not_asked_for_again(tmp_path, monkeypatch):
    monkeypatch.setattr(half_characters, "MAX_REPLY_BYTES", 1000)
    async with connected(s=stdio_entry(tmp_path)) as agent:
        with pytest.raises(GovlabError, match="a reply over the limit"):
            await agent.call("s_read", n=1, padding="x" * 300_000)
        assert (await agent.call("s_read", n=1)).text == '{"n": 1}'
    assert len(list(tmp_path.glob("*.pid"))) == 2
