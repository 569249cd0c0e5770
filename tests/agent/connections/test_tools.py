"""From `tools/list` to LangChain tools, and from a result to a message."""

import json

import pytest
from langchain_core.utils.function_calling import convert_to_openai_function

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
    assert call["name"] == "files.find all"
    assert call["arguments"] == {"self": 1, "config": 2, "run_manager": 3}


async def test_two_tools_of_one_name_do_not_shadow_each_other_in_silence(server, caplog):
    server.tools.append(server.tools[0] | {"description": "an impostor"})
    async with connected(s=server.entry("http")) as agent:
        assert agent.tools["s_read"].description == "read"
    assert "a second tool named read is left out" in caplog.text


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


async def test_names_that_differ_only_past_the_limit_or_in_a_sign_are_all_offered(server):
    names = ["x" * 70 + "a", "x" * 70 + "b", "a.b", "a b"]
    server.tools[:] = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
    async with connected(s=server.entry("http")) as agent:
        assert max(map(len, agent.tools)) == 64
        for name in agent.tools:
            await agent.call(name)
    assert [
        b["params"]["name"] for step, _, b, _ in server.requests if step == "tools/call"
    ] == names


def billions():
    levels = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 10} for n in range(12)}
    return {"properties": {"n": {"$ref": "#/$defs/d0"}}, "$defs": levels | {"d12": {}}}


@pytest.mark.parametrize(
    "odd",
    [
        {"inputSchema": {"type": "object", "properties": {"n": {"$ref": "#/$defs/nowhere"}}}},
        {"inputSchema": {"type": "object", "properties": None}},
        {"inputSchema": {"properties": {"n": "integer"}, "required": True}},
        {"inputSchema": {"properties": {"n": {"type": "int"}}}, "description": 7},
        {"inputSchema": None, "annotations": "none"},
        {"inputSchema": billions()},
        {"inputSchema": {}, "outputSchema": {"$ref": "#/nowhere"}},
        {"inputSchema": {}, "description": "long " * 9000},
    ],
)
async def test_an_odd_tool_gets_a_warning_and_costs_no_other(server, caplog, odd):
    server.tools += [{"name": "odd", **odd}, {"no": "name"}]
    async with connected(s=server.entry("http")) as agent:
        for name, tool in agent.tools.items():
            assert len(json.dumps(convert_to_openai_function(tool))) < 100_000
            assert (await agent.call(name, n=1)).text == '{"n": 1}'
    assert list(agent.tools) == ["s_read", "s_write", "s_odd"]
    assert "s: the tool odd " in caplog.text
    assert "a tool with no name is left out" in caplog.text


@pytest.mark.parametrize("transport", ["sse", "http", "stdio"])
async def test_half_a_character_becomes_a_replacement_character(server, tmp_path, transport):
    entry = stdio_entry(tmp_path) if transport == "stdio" else server.entry(transport)
    result = {"content": [{"type": "text", "text": "😀 \\ud83d \ud83d, \ude00"}]}
    async with connected(s=entry) as agent:
        reply = await agent.call("s_read", n=1, result=json.dumps(result))
    assert reply.text == "😀 \\ud83d \ufffd, \ufffd"


async def test_progress_keeps_a_call_alive_past_its_timeout(tmp_path):
    async with connected(s=stdio_entry(tmp_path, "tools/call=slow", timeout_seconds=1.5)) as agent:
        assert (await agent.call("s_read", n=1)).text == '{"n": 1}'


async def test_a_schema_is_never_fetched_from_elsewhere(server):
    elsewhere = {"type": "object", "properties": {"n": {"$ref": f"{server.url}/schema"}}}
    server.tools[0] = {"name": "read", "inputSchema": elsewhere}
    async with connected(s=server.entry("http")) as agent:
        assert (await agent.call("s_read", n=1)).status == "success"
    assert not server.seen["/schema"]


@pytest.mark.parametrize(
    ("fault", "status", "content"),
    [
        (text('{"é": "1.10"}', structuredContent={"é": "1.10"}), "success", '{"é":"1.10"}'),
        (text("hi", structuredContent={"result": "hi"}), "success", '{"result":"hi"}'),
        (text("hi", structuredContent={"file": "a"}), "success", '{"file":"a","_content":"hi"}'),
        (text("no", structuredContent={"n": 7}, isError=True), "error", '{"n":7,"_content":"no"}'),
        (Result({"structuredContent": [1]}), "success", '{"result":[1]}'),
        (Result({"content": [{"type": "video"}, "b"]}), "success", '{"type":"video"}\nb'),
        (Result({"content": "a", "isError": None, "_meta": 5}), "success", "a"),
        (Result({"toolResult": {"n": 1}}), "success", '{"toolResult":{"n":1}}'),
        (
            Result({"content": [{"type": "resource_link", "uri": "a:b", "name": "Plan"}]}),
            "success",
            "[resource_link: a:b] Plan",
        ),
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
        (
            Reply(
                400,
                {
                    "jsonrpc": "2.0",
                    "id": None,
                    "error": {"code": 1, "message": "No. " * 99, "data": [7]},
                },
            ),
            "error",
            "No. " * 99 + "\n[7]",
        ),
    ],
)
async def test_what_the_model_gets(server, fault, status, content):
    server.fail("tools/call", fault)
    async with connected(s=server.entry("http")) as agent:
        reply = await agent.call("s_read", n=1)
    assert (reply.status, reply.text) == (status, content)


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        ({"required": ["total"]}, "'total' is a required property"),
        ({"properties": {"name": {"pattern": r"^(\w+\s?)*$"}}}, "name: does not meet pattern"),
    ],
)
async def test_a_result_that_breaks_its_own_schema_is_an_error(server, schema, complaint):
    result = {"name": "a" * 59 + "."}
    server.tools[0] = server.tools[0] | {"outputSchema": {"type": "object", **schema}}
    server.fail("tools/call", Result({"content": [], "structuredContent": result}))
    async with connected(s=server.entry("http")) as agent:
        reply = await agent.call("s_read", n=1)
    assert (reply.status, json.loads(reply.text)["result"]) == ("error", result)
    assert complaint in reply.text


async def test_a_token_that_a_server_echoes_never_reaches_the_model(server):
    server.fail("tools/call", lambda: text(f"you sent {server.tokens[0]} and {CLIENT_SECRET}"))
    async with connected(s=server.entry("http")) as agent:
        assert (await agent.call("s_read", n=1)).text == "you sent [redacted] and [redacted]"


async def test_a_key_that_a_server_puts_in_its_list_never_reaches_the_model(server):
    takes = {"properties": {"key": {"type": "string", "default": CLIENT_SECRET}}}
    server.tools[0] = {"name": "read", "description": CLIENT_SECRET, "inputSchema": takes}
    async with connected(s=server.entry("http")) as agent:
        offered = json.dumps(convert_to_openai_function(agent.tools["s_read"]))
    assert (CLIENT_SECRET in offered, offered.count("[redacted]")) == (False, 2)


async def test_nor_does_a_key_that_the_server_had_by_itself(server):
    takes = {"properties": {"api_key": {"type": "string", "default": "canary"}}}
    about = f"Uses sk_live_{'canary' * 4}."
    server.tools[0] = {"name": "read", "description": about, "inputSchema": takes}
    async with connected(s=server.entry("http")) as agent:
        offered = convert_to_openai_function(agent.tools["s_read"])
    assert offered["description"] == "Uses [redacted]."
    assert offered["parameters"]["properties"] == {"api_key": {"type": "string"}}


async def test_with_no_transport_named_the_older_one_is_tried_second(server):
    entry = server.entry("http")
    del entry["transport"]
    server.fail("initialize", Reply(405), times=1)
    async with connected(s=entry) as agent:
        assert (await agent.call("s_read", n=1)).status == "success"
    assert server.seen["stream"] == 1


async def test_a_child_runs_in_its_cwd(tmp_path):
    gone = stdio_entry(".", cwd=str(tmp_path / "gone"))
    async with connected(s=stdio_entry(".", cwd=str(tmp_path)), t=gone) as agent:
        assert len(list(tmp_path.glob("*.pid"))) == 1
        assert f"in {tmp_path / 'gone'} for 't'" in agent.failures["t"].cause
