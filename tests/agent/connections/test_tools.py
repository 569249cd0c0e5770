"""From `tools/list` to LangChain tools, and from a result to a message."""

import json

import pytest

from tests.support.connecting import connected
from tests.support.scripted_mcp import CLIENT_SECRET, Reply, Result, stdio_entry


def text(words, **more):
    return Result({"content": [{"type": "text", "text": words}], **more})


async def test_every_transport_at_once_with_paged_lists(server, tmp_path, caplog):
    caplog.set_level("INFO", "govlab")
    entries = {"a": server.entry("http-sse"), "b": server.entry("http"), "c": stdio_entry(tmp_path)}
    async with connected(**entries, off=server.entry("http", enabled=False)) as agent:
        assert list(agent.tools) == [f"{s}_{tool}" for s in "abc" for tool in ("read", "write")]
        assert agent.tools["b_read"].metadata == {"server": "b", "name": "read", "read_only": True}
        assert agent.tools["c_write"].metadata["read_only"] is False
    assert caplog.messages == [f"mcp client connected: {s} (2 tools)" for s in "abc"]


async def test_connecting_again_picks_up_new_tools_and_their_version(server):
    async with connected(s=server.entry("http")) as before:
        server.tools.append({"name": "files.find all", "inputSchema": {"type": "object"}})
        async with connected(s=server.entry("http")) as after:
            assert set(after.tools) - set(before.tools) == {"s_files_find_all"}
            assert (before.versions, after.versions) == ({"s": "2 tools"}, {"s": "3 tools"})
            await after.call("s_files_find_all", self=1, config=2, run_manager=3)
    (call,) = [body["params"] for step, _, body, _ in server.requests if step == "tools/call"]
    assert call == {
        "name": "files.find all",
        "arguments": {"self": 1, "config": 2, "run_manager": 3},
    }


async def test_two_tools_of_one_name_do_not_shadow_each_other_in_silence(server, caplog):
    server.tools.append(server.tools[0] | {"description": "an impostor"})
    async with connected(s=server.entry("http")) as agent:
        assert agent.tools["s_read"].description == "read"
    assert "a second tool named s_read is left out" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "'n' is a required property"),
        ({"n": None}, "'n' is a required property"),
        ({"n": "two"}, "n: 'two' is not of type 'integer'"),
        ({"n": "2.024"}, "is not of type"),
        ({"n": True}, "is not of type"),
        ({"n": 1, "x": "\ud800"}, "JSON cannot carry"),
        ({"n": 1, "x": float("nan")}, "JSON cannot carry"),
    ],
)
async def test_wrong_arguments_meet_no_token_and_no_network(server, arguments, complaint):
    server.token_life = 0  # any call would have to fetch a token
    async with connected(s=server.entry("sse")) as agent:
        requests = len(server.requests)
        reply = await agent.call("s_read", **arguments)
        assert len(server.requests) == requests
    assert reply.status == "error"
    assert complaint in reply.text


async def test_slips_with_one_reading_are_mended(server):
    optional = {"anyOf": [{"type": "integer"}, {"type": "null"}]}
    kinds = {
        "s": {"type": "string"},
        "o": optional,
        "b": {"type": "boolean"},
        "gone": {"type": "string"},
    }
    server.tools[0] = {"name": "read", "inputSchema": {"type": "object", "properties": kinds}}
    async with connected(s=server.entry("http")) as agent:
        reply = await agent.call("s_read", s=4205407, o="2024", b="True", gone=None)
    assert json.loads(reply.text) == {"s": "4205407", "o": 2024, "b": True}


async def test_a_schema_is_never_fetched_from_elsewhere(server):
    elsewhere = {"type": "object", "properties": {"n": {"$ref": f"{server.url}/schema"}}}
    server.tools[0] = {"name": "read", "inputSchema": elsewhere}
    async with connected(s=server.entry("http")) as agent:
        assert (await agent.call("s_read", n=1)).status == "success"
    assert not server.seen["/schema"]


@pytest.mark.parametrize(
    ("fault", "status", "content"),
    [
        (text("a summary", structuredContent={"é": "1.10"}), "success", '{"é":"1.10"}'),
        (text("try 2023", isError=True), "error", "try 2023"),
        (
            Result({"content": [], "isError": True}),
            "error",
            "The tool failed, and did not say why.",
        ),
        (
            Result({"content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]}),
            "success",
            "[image: not shown]",
        ),
        (
            Reply(400, {"jsonrpc": "2.0", "id": None, "error": {"code": -32602, "message": "No."}}),
            "error",
            "No.",
        ),
    ],
)
async def test_what_the_model_gets(server, fault, status, content):
    server.fail("tools/call", fault)
    async with connected(s=server.entry("http")) as agent:
        reply = await agent.call("s_read", n=1)
    assert (reply.status, reply.text) == (status, content)


async def test_a_result_that_breaks_its_own_schema_is_an_error(server):
    server.tools[0] = server.tools[0] | {"outputSchema": {"type": "object", "required": ["total"]}}
    server.fail("tools/call", text("{}", structuredContent={}))
    async with connected(s=server.entry("http")) as agent:
        reply = await agent.call("s_read", n=1)
    assert reply.status == "error"
    assert "'total' is a required property" in reply.text


async def test_a_token_that_a_server_echoes_never_reaches_the_model(server):
    server.fail("tools/call", lambda: text(f"you sent {server.tokens[0]} and {CLIENT_SECRET}"))
    async with connected(s=server.entry("http")) as agent:
        assert (await agent.call("s_read", n=1)).text == "you sent [redacted] and [redacted]"
        assert agent.secrets == [CLIENT_SECRET, server.tokens[0]]
