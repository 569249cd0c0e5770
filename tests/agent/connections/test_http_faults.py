"""Each fault, at each step, on both HTTP transports: it is survived, or named."""

import asyncio

import pytest

from govlab_common.errors import GovlabError
from tests.support.connecting import HASTY, connected, until
from tests.support.processes import CLOSED_URL
from tests.support.scripted_mcp import PAGE, Reply, Result, scripted_server

MCP_STEPS = ["initialize", "notifications/initialized", "tools/list", "tools/call"]
PLACES = [("sse", step) for step in ["token", "stream", *MCP_STEPS]]
PLACES += [("http", step) for step in ["token", *MCP_STEPS]]
at_each_step = pytest.mark.parametrize(("transport", "step"), PLACES)
on_each_transport = pytest.mark.parametrize("transport", ["sse", "http"])

PASSING = {
    "429": Reply(429, headers={"Retry-After": "0"}),
    "500": Reply(500, PAGE),
    "502": Reply(502, PAGE),
    "503": Reply(503, {"error": "temporarily_unavailable"}),
    "drop": "drop",
    "cut": "cut",
    "restart": "restart",
}
LASTING = {
    "HTTP 401": Reply(401),
    "HTTP 403": Reply(403),
    "HTTP 404": Reply(404, PAGE),
    "HTTP 429": Reply(429),
    "HTTP 500": Reply(500),
    "HTTP 501": Reply(501, PAGE),
    "Use one worker": Reply(405, {"detail": "Use one worker."}),
    "an HTML page": Reply(200, PAGE),
    "a redirect to http://127.0.0.1": Reply(307, headers={"Location": CLOSED_URL}),
    "was lost": "garbage",
}


@at_each_step
@pytest.mark.parametrize("fault", PASSING)
async def test_a_passing_fault_is_survived(server, transport, step, fault):
    server.fail(step, PASSING[fault], times=2)
    async with connected(s=server.entry(transport)) as agent:
        assert (await agent.call("s_read", n=1)).text == '{"n": 1}'
    assert server.seen[step] >= 3


@at_each_step
@pytest.mark.parametrize("cause", LASTING)
async def test_a_lasting_fault_ends_with_its_cause(server, transport, step, cause):
    server.fail(step, LASTING[cause])
    async with connected(HASTY, s=server.entry(transport)) as agent:
        with pytest.raises(GovlabError, match=cause) as raised:
            await agent.call("s_read", n=1)
    assert str(server.port) in raised.value.cause
    assert raised.value.remedy


@at_each_step
async def test_a_silent_server_meets_a_deadline(server, transport, step):
    server.fail(step, "silence")
    key = "timeout_seconds" if step == "tools/call" else "connect_timeout_seconds"
    async with connected(s=server.entry(transport, **{key: 0.3})) as agent:
        with pytest.raises(GovlabError, match="Timed out"):
            await agent.call("s_read", n=1)


@on_each_transport
async def test_a_call_that_is_accepted_and_never_answered_spoils_no_later_one(server, transport):
    server.fail("tools/call", "mute", times=1)
    async with connected(s=server.entry(transport, timeout_seconds=1.5)) as agent:
        with pytest.raises(GovlabError, match=r"did not answer the call of read in 1\.5 s"):
            await agent.call("s_read", n=1)
        assert (await agent.call("s_read", n=2)).text == '{"n": 2}'


@on_each_transport
@pytest.mark.parametrize("step", ["initialize", "tools/list", "tools/call"])
@pytest.mark.parametrize("fault", ["junk", Result({"tools": 1, "content": 1}), Result([])], ids=str)
async def test_a_reply_that_is_not_mcp_is_named(server, transport, step, fault):
    server.fail(step, fault)
    async with connected(s=server.entry(transport)) as agent:
        with pytest.raises(GovlabError, match=r"not valid MCP|an HTML page"):
            await agent.call("s_read", n=1)


@on_each_transport
@pytest.mark.parametrize("fault", ["500", "drop", "restart"])
async def test_a_call_that_may_have_changed_something_is_not_repeated(server, transport, fault):
    server.fail("tools/call", PASSING[fault], times=1)
    async with connected(s=server.entry(transport)) as agent:
        with pytest.raises(GovlabError, match="may have taken effect"):
            await agent.call("s_write", n=1)
        assert server.seen["tools/call"] == 1
        assert (await agent.call("s_read", n=2)).text == '{"n": 2}'


@on_each_transport
async def test_any_call_waits_for_a_server_that_restarts_between_calls(server, transport, caplog):
    caplog.set_level("INFO", "govlab")
    async with connected(s=server.entry(transport)) as agent:
        await agent.call("s_write", n=1)
        await server.stop()
        with pytest.raises(TimeoutError):  # by now the client has seen its connections close
            await asyncio.wait_for(agent.call("s_read", n=0), 0.1)
        caplog.clear()
        calls = asyncio.gather(*(agent.call("s_write", n=n) for n in range(5)))
        await until(lambda: "trying again" in caplog.text)
        await server.start()
        assert [reply.text for reply in await calls] == [f'{{"n": {n}}}' for n in range(5)]
    assert server.seen["initialize"] == 2


@on_each_transport
async def test_a_server_that_stays_down_is_named(server, transport):
    async with connected(HASTY, s=server.entry(transport)) as agent:
        await server.stop()
        with pytest.raises(GovlabError, match=r"No server answers.*Gave up"):
            await agent.call("s_read", n=1)


@at_each_step
async def test_cancelling_at_any_step_leaves_nothing_running(server, transport, step):
    async def question():
        async with connected(s=server.entry(transport)) as agent:
            await agent.call("s_read", n=1)

    server.fail(step, "silence")
    asking = asyncio.create_task(question())
    await until(lambda: server.seen[step])
    asking.cancel()
    await asyncio.wait([asking], timeout=15)
    assert asking.cancelled()


@pytest.mark.parametrize(("transport", "step"), [PLACES[1], *(("http", s) for s in MCP_STEPS)])
async def test_a_redirect_on_the_same_host_is_followed(server, transport, step):
    server.fail(step, Reply(307, headers={"Location": "/mcp"}), times=1)
    async with connected(s=server.entry(transport)) as agent:
        assert (await agent.call("s_write", n=1)).text == '{"n": 1}'
    assert server.seen["initialize"] == 1 + (step == "initialize")


async def test_a_stream_that_ends_before_its_first_event_is_opened_again(server):
    server.fail("stream", Reply(200, headers={"Content-Type": "text/event-stream"}), times=1)
    async with connected(s=server.entry("sse")) as agent:
        assert (await agent.call("s_read", n=1)).status == "success"


async def test_a_server_that_has_no_initialize_is_met_with_discover(server):
    refusal = {"code": -32022, "message": "No.", "data": {"supported": ["2026-07-28"]}}
    server.fail("initialize", Reply(400, {"jsonrpc": "2.0", "id": None, "error": refusal}))
    found = {"supportedVersions": ["2026-07-28"], "capabilities": {}, "resultType": "complete"}
    server.fail("server/discover", Result(found | {"ttlMs": 0, "cacheScope": "public"}))
    async with connected(s=server.entry("http")) as agent:
        assert (agent.failures, server.seen["server/discover"]) == ({}, 1)


async def test_a_server_that_ignores_our_goodbye_does_not_hold_us(server):
    server.fail("/mcp", "silence")
    async with asyncio.timeout(15), connected(s=server.entry("http")) as agent:
        await agent.call("s_read", n=1)


@on_each_transport
async def test_one_dead_server_does_not_take_the_others_down(server, transport):
    dead = {"transport": transport, "url": f"{CLOSED_URL}/mcp?key=hidden"}
    missing = {"transport": "stdio", "command": "no-such-program-here"}
    async with connected(dead=dead, s=server.entry(transport), missing=missing) as agent:
        assert list(agent.tools) == ["s_read", "s_write"]
        assert f"No server answers at {CLOSED_URL}/mcp:" in str(agent.failures["dead"])
        assert "Cannot run 'no-such-program-here'" in str(agent.failures["missing"])
        assert (await agent.call("s_read", n=1)).status == "success"


@on_each_transport
async def test_loopback_never_goes_through_a_proxy(server, transport, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, CLOSED_URL)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    async with connected(s=server.entry(transport)) as agent:
        assert (await agent.call("s_read", n=1)).status == "success"


async def test_another_host_goes_through_the_proxy(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    async with connected(s={"transport": "http", "url": "http://mcp.invalid/mcp"}) as agent:
        assert "wants authorization" in str(agent.failures["s"])
    assert server.requests[0][1]["host"] == "mcp.invalid"


@on_each_transport
async def test_localhost_is_ipv4_first_and_ipv6_too(server, transport):
    try:
        async with scripted_server(host="::1") as on_ipv6:
            async with connected(s=on_ipv6.entry(transport)) as agent:
                assert (await agent.call("s_read", n=1)).status == "success"
            await server.stop()
            server.port = on_ipv6.port
            await server.start()
            on_ipv6.seen.clear()
            async with connected(s=server.entry(transport)) as agent:
                assert (await agent.call("s_read", n=1)).status == "success"
            assert not on_ipv6.seen
    except OSError:
        # With no IPv6 on this machine, only the IPv4 half can be seen.
        async with connected(s=server.entry(transport)) as agent:
            assert (await agent.call("s_read", n=1)).status == "success"


async def test_https_to_a_plain_port_is_named(server):
    async def greet(_, writer):
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as plain:
        url = f"https://127.0.0.1:{plain.sockets[0].getsockname()[1]}/mcp"
        async with connected(s={"transport": "http", "url": url}) as agent:
            assert "No secure connection" in str(agent.failures["s"])


async def test_a_reply_over_the_size_limit_is_refused(server):
    server.fail("tools/call", Reply(200, "x" * (33 * 1024 * 1024)))
    async with connected(s=server.entry("http")) as agent:
        with pytest.raises(GovlabError, match="over the limit of 33,554,432 bytes"):
            await agent.call("s_read", n=1)


async def test_a_tool_list_without_end_is_refused(server):
    server.fail("tools/list", Result({"tools": server.tools * 100, "nextCursor": "again"}))
    async with connected(s=server.entry("http")) as agent:
        assert "over 1000 tools" in str(agent.failures["s"])
