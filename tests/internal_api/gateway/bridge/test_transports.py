import json
import signal
import subprocess
from contextlib import closing

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client

from benchmarks.wire import LEGACY, MODERN, SSE
from tests.support.processes import BIN, isolated_env, run, wait_until
from tests.support.serving import (
    LAB_AMOUNT,
    LAB_ARGUMENTS,
    LAB_CALL,
    TRANSPORTS,
    amount,
    bearer,
    fetch,
    log_lines,
    problem,
    session,
)

HELLO = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


@pytest.fixture(params=TRANSPORTS)
def client(request, lab_server):
    with session(lab_server, request.param) as client:
        yield client


def test_the_lab_has_two_read_only_tools_which_curl_can_list(client, lab_server):
    client.start("tools/list", {})
    tools = client.result()["tools"]
    assert [tool["name"] for tool in tools] == ["get_budget", "get_population"]
    assert all(tool["annotations"]["readOnlyHint"] and tool["outputSchema"] for tool in tools)
    assert fetch(lab_server, "/mcp/tools").json["tools"] == tools


def test_a_tool_gives_what_its_route_gives_and_says_what_it_asked(client, lab_server):
    result = client.call("get_budget", municipio="Belém/PA", year=2024, function=10, uf=None)
    by_rest = fetch(lab_server, "/budget/belem-pa/2024?function=10").json
    assert result["structuredContent"] == json.loads(result["content"][0]["text"]) == by_rest
    request = result["_meta"]["govlab/request"]
    assert request["path"] == "/budget/Belém/PA/2024?function=10"
    assert (request["status"], request["data"]) == (200, by_rest["source"]["sha256"])
    [logged] = wait_until(
        lambda: [x for x in log_lines(lab_server) if x.get("request_id") == request["request_id"]],
        "the call's line in the log",
    )
    assert (logged["tool"], logged["client_id"]) == ("get_budget", "lab-client")


def test_errors_say_what_to_do_next_and_the_session_goes_on(client):
    assert 2024 in problem(client.call("get_budget", municipio=4205407, year=2001))["years"]
    near = problem(client.call("get_population", municipio="Florianopoles"))["candidates"]
    assert near[0]["ibge_code"] == 4205407
    client.start("tools/call", {"name": "get_series", "arguments": {}})
    assert "get_budget, get_population" in client.response()["error"]["message"]
    assert amount(client.call("get_budget", **LAB_ARGUMENTS)) == LAB_AMOUNT


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_the_analysis_tools_have_their_own_endpoint(lab_server, transport):
    listed = fetch(lab_server, "/analysis/mcp/tools").json
    assert listed["version"] != fetch(lab_server, "/mcp/tools").json["version"]
    arguments = {
        "rank_municipalities": {"year": 2024, "capitals": True, "per_capita": True},
        "get_series": {"municipio": "Florianópolis", "start_year": 2020, "end_year": 2024},
        "get_share": LAB_ARGUMENTS,
        "search_municipalities": {"query": "belem"},
    }
    assert {tool["name"] for tool in listed["tools"]} >= set(arguments)
    with session(lab_server, transport, "/analysis/mcp") as client:
        for tool in filter(lambda tool: tool["name"] in arguments, listed["tools"]):
            result = client.call(tool["name"], **arguments[tool["name"]])
            jsonschema.validate(result["structuredContent"], tool["outputSchema"])


@pytest.mark.parametrize("path", ["/mcp", "/analysis/mcp"])
def test_no_arguments_make_a_tool_fail_inside(lab_server, path):
    tools = fetch(lab_server, f"{path}/tools").json["tools"]
    plausible = st.sampled_from(["Recife", "SC", "10", 2024, "", "/", "\0", "\n"])
    text = st.text(st.characters(codec="utf-8"))
    scalars = plausible | st.none() | st.booleans() | st.integers() | st.floats() | text
    with session(lab_server, LEGACY, path) as client:

        @given(st.sampled_from(tools), st.data())
        def check(tool, data):
            schema = tool["inputSchema"]
            optional = {k: scalars for k in schema["properties"] if k not in schema["required"]}
            required = dict.fromkeys(schema["required"], scalars)
            arguments = data.draw(st.fixed_dictionaries(required, optional=optional))
            result = client.call(tool["name"], **arguments)
            assert not result["isError"] or problem(result)["status"] in (404, 409, 422)

        check()


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/mcp/messages", "/analysis/mcp/messages/"])
def test_every_way_in_needs_a_token_and_none_redirects(lab_server, method, path):
    assert fetch(lab_server, path, method).status == 401


def test_a_message_for_a_stream_that_is_not_here_is_refused_at_once(lab_server):
    headers = bearer(lab_server) | {"Content-Type": "application/json"}
    with session(lab_server, SSE) as client:
        elsewhere = "/analysis" + client.path
        assert fetch(lab_server, elsewhere, "POST", b"{}", headers).status == 404
        assert fetch(lab_server, client.path, "POST", b"{", headers).status == 400
        assert amount(client.call("get_budget", **LAB_ARGUMENTS)) == LAB_AMOUNT


@pytest.mark.parametrize("revision", [MODERN, LEGACY, "2025-03-26", "1999-01-01"])
@pytest.mark.parametrize(
    ("message", "params", "headers"),
    [
        ({}, {}, {}),
        ({"id": "ação"}, {}, {}),
        ({"id": None}, {}, {}),
        ({"id": 1.5}, {}, {}),
        ({"id": True}, {}, {}),
        ({"jsonrpc": "1.0"}, {}, {}),
        ({"params": None}, {}, {}),
        ({}, {"arguments": None}, {}),
        ({}, {"arguments": [1]}, {}),
        ({}, {"name": "absent"}, {"Mcp-Name": "absent"}),
        ({}, {"_meta": {}}, {}),
        ({}, {"_meta": ENVELOPE | {"progressToken": [1]}}, {}),
        ({}, {"_meta": ENVELOPE | {"io.modelcontextprotocol/clientInfo": 7}}, {}),
        ({}, {"_meta": ENVELOPE | {"io.modelcontextprotocol/clientCapabilities": 7}}, {}),
        ({}, {}, {"Mcp-Name": "get_population"}),
        ({}, {}, {"Mcp-Method": "tools/list"}),
        ({}, {}, {"Mcp-Session-Id": "stale"}),
    ],
)
def test_the_direct_exchange_answers_as_the_sdks_transport_does(
    lab_server, revision, message, params, headers
):
    params = LAB_CALL | {"_meta": ENVELOPE} | params
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params} | message
    usual = bearer(lab_server) | {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": revision,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "get_budget",
        "X-Request-ID": "the-same-id",
    }
    outcomes = []
    # A charset is enough to leave the request to the SDK.
    for content_type in ("application/json", "application/json; charset=utf-8"):
        sent = usual | headers | {"Content-Type": content_type}
        reply = fetch(lab_server, "/mcp", "POST", json.dumps(body), sent)
        answer = reply.json
        answer.get("result", {}).get("_meta", {}).get("govlab/request", {}).pop("duration_ms", 0)
        outcomes.append((reply.status, reply.headers["Content-Type"], answer))
    assert outcomes[0] == outcomes[1]


async def test_a_client_that_prefers_the_latest_revision_settles_for_less_on_sse(lab_server):
    transport = sse_client(f"{lab_server.url}/mcp", headers=bearer(lab_server))
    async with Client(transport, read_timeout_seconds=60) as client:
        result = await client.call_tool("get_budget", LAB_ARGUMENTS)
        assert client.protocol_version == LEGACY
    assert result.structured_content["functions"][0]["liquidado"] == LAB_AMOUNT


async def test_stdio_serves_the_analysis_tools_on_request(home):
    arguments = ["serve", "--stdio", "--analysis"]
    command = StdioServerParameters(
        command=str(BIN / "govlab-api"), args=arguments, env=isolated_env(home), cwd=home
    )
    async with Client(command, read_timeout_seconds=60) as client:
        result = await client.call_tool("get_share", LAB_ARGUMENTS)
    assert result.structured_content["amount"] == LAB_AMOUNT


def lines(*messages):
    return "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)


def test_stdio_answers_all_that_came_before_the_end_of_input_and_prints_nothing_else():
    calls = [{"id": n, "method": "tools/call", "params": LAB_CALL} for n in range(1, 21)]
    opening = {"id": 0, "method": "initialize", "params": HELLO}
    sent = lines(opening, {"method": "notifications/initialized"}) + "junk\n" + lines(*calls)
    done = run("govlab-api", "serve", "--stdio", stdin=sent)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [amount(reply["result"]) for reply in replies[1:]] == [LAB_AMOUNT] * 20
    assert done.returncode == 0


def test_stdio_stops_on_ctrl_c_while_its_input_is_open(home):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [BIN / "govlab-api", "serve", "--stdio"]
    with subprocess.Popen(command, cwd=home, **pipes) as server, closing(server.stdin):
        server.stdin.write(lines({"id": 0, "method": "initialize", "params": HELLO}).encode())
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["version"]
        server.send_signal(signal.SIGINT)
        server.wait(20)
        assert b"Traceback" not in server.stderr.read()
