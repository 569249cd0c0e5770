"""One company's API through the real command: as an app, and as a running service."""

import base64
import json
import sys
from contextlib import ExitStack, closing

import pytest
from fastapi import FastAPI, Response

from benchmarks.wire import MODERN, SSE, Session
from internal_api.gateway.openapi.model import Request
from internal_api.gateway.upstreams.app import AppUpstream
from tests.support.oauth import Caller, refusal
from tests.support.orders_api import PIXEL
from tests.support.processes import REPO, answers, free_port, running, running_server, wait_until
from tests.support.serving import fetch, problem

KEY = "the-shops/own+key"
OPTIONS = ["--name", "shop", "--writes", "--exclude", "admin", "--header", "X-Shop-Key: ${KEY}"]


@pytest.fixture(scope="module", params=["app", "service"])
def gateway(request, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    with ExitStack() as stack:
        source = ["--app", REPO / "tests/support/orders_api.py:app"]
        if request.param == "service":
            port = free_port()
            command = [sys.executable, "-m", "uvicorn", "tests.support.orders_api:app"]
            command += ["--timeout-graceful-shutdown", 1]  # its mail is never sent
            stack.enter_context(running([*command, "--port", port], home / "log", cwd=REPO))
            source = ["--openapi", f"http://127.0.0.1:{port}/openapi.json", "--slashes", "name"]
            wait_until(lambda: answers(source[1]), "the service")
        clients = {"GOVLAB_EXTRA_CLIENTS": "ana:one", "GOVLAB_READ_ONLY_CLIENTS": "ana"}
        options = [*source, *OPTIONS, "--timeout", 3]
        yield stack.enter_context(
            running_server(home, *options, KEY=KEY, GOVLAB_RATE_LIMIT=0, **clients)
        )


def session(gateway, scope, transport=MODERN):
    with Caller(gateway.url) as caller:
        return closing(Session(gateway.port, "/mcp", transport, caller.token(scope=scope)))


@pytest.fixture
def client(gateway):
    with session(gateway, "shop:read shop:write") as client:
        yield client


def reply(client, tool, **arguments):
    result = client.call(tool, **arguments)
    assert not result["isError"], result
    return result["structuredContent"]


def test_tools_follow_their_methods_and_no_route_is_exposed(gateway):
    tools = {tool["name"]: tool for tool in fetch(gateway, "/mcp/tools").json["tools"]}
    assert "export_items" not in tools
    assert tools["get_item"]["annotations"]["readOnlyHint"]
    assert not any(tools["add_order"]["annotations"].values())
    assert tools["clear_orders"]["annotations"]["destructiveHint"]
    assert {fetch(gateway, path).status for path in ("/items/A-100", "/openapi.json")} == {404}
    assert fetch(gateway, "/readyz").status == 200


def test_a_read_sees_the_lifespans_state_and_is_traced(client):
    result = client.call("get_item", sku="A-100")
    assert result["structuredContent"] == {"sku": "A-100", "units": 7}
    request = result["_meta"]["govlab/request"]
    assert (request["method"], request["path"], request["status"]) == ("GET", "/items/A-100", 200)


@pytest.mark.parametrize(
    "sku", ["A-100/cost", "export", "..", "%2e%2E", "../items/export", "A-100/"]
)
def test_a_value_cannot_reach_a_route_that_is_no_tool(client, sku):
    assert problem(client.call("get_item", sku=sku))["code"] == "invalid_request"


@pytest.mark.parametrize("name", ["Belém/PA", "x?y=1#z", "100%25", "{sku}", "d'Água +"])
def test_a_value_that_may_hold_slashes_arrives_whole(client, name):
    assert reply(client, "get_file", name=name) == {"name": name}


def test_the_key_goes_up_and_never_back_and_the_callers_token_stays(gateway, client):
    arguments = {"text": "a&b=ç", "many": [1, 2], "x-shop": "São João", "theme": "dark"}
    reply(client, "echo")
    echoed = reply(client, "echo", **arguments)
    headers = echoed.pop("headers")
    assert list(echoed.values()) == list(arguments.values())
    assert (headers["x-shop-key"], headers["cookie"]) == ("[redacted]", "theme=dark")
    assert "authorization" not in headers
    assert problem(client.call("echo", **{"x-shop-key": "mine"}))["status"] == 422
    assert KEY not in json.dumps(client.call("echo", text=KEY))
    wait_until(lambda: b"text=[redacted]" in gateway.log.read_bytes(), "the call's line")
    assert KEY.encode() not in gateway.log.read_bytes()


async def test_an_apps_root_path_does_not_lead_to_another_route():
    app = FastAPI()
    app.root_path = "/api"
    app.get("/api/items")(lambda: "asked for")
    app.get("/items")(lambda: "another")
    found = await AppUpstream(app).send(Request("GET", "/api/items", "", [], b"", {}), "id")
    assert found.body == b'"asked for"'


async def test_an_apps_repeated_header_keeps_every_value():
    app, response = FastAPI(), Response(headers={"link": "<next>"})
    response.headers.append("Link", "<last>")
    app.get("/")(lambda: response)
    found = await AppUpstream(app).send(Request("GET", "/", "", [], b"", {}), "id")
    assert found.header(b"link") == "<next>, <last>"


def test_bodies_of_each_kind(client):
    order = {"sku": "slow-mail", "note": None, "parts": [{"sku": "b", "note": "n", "parts": []}]}
    assert reply(client, "add_order", body=order) == order  # without waiting for the mail
    returned = {"sku": "a b&c", "reason": None}
    assert reply(client, "add_return", body=returned) == returned
    upload = {"photo": base64.b64encode(PIXEL).decode(), "caption": 'é "1"'}
    assert reply(client, "add_photo", body=upload) == {"caption": 'é "1"', "is_pixel": True}
    assert "204" in client.call("clear_orders")["content"][0]["text"]


@pytest.mark.parametrize("transport", [MODERN, SSE])
def test_a_write_needs_the_write_scope(gateway, transport):
    with session(gateway, None, transport) as reader:
        refused = problem(reader.call("add_order", body={"sku": "refused"}))
        assert (refused["status"], refused["scope"]) == (403, "shop:write")
        assert "refused" not in json.dumps(reply(reader, "list_orders"))
    with Caller(gateway.url, "ana", "one") as ana:
        assert refusal(ana.grant(scope="shop:write")) == (400, "invalid_scope")


def test_an_image_and_replies_that_are_long_or_endless(client):
    [image] = client.call("odd", kind="image")["content"]
    assert (image["mimeType"], base64.b64decode(image["data"])) == ("image/png", PIXEL)
    shown, notice = client.call("list_orders", padding=2000)["content"]
    assert json.loads(shown["text"])["total"] >= 2000 and "was cut" in notice["text"]
    shown, notice = client.call("odd", kind="endless")["content"]
    assert {row["units"] for row in json.loads(shown["text"])} == {12345}
    assert "over 16,777,216 bytes" in notice["text"]


def test_failures_have_their_cause_and_no_write_is_sent_again(client):
    def failure(kind):
        return problem(client.call("odd_write", kind=kind))

    assert failure("busy") == {"detail": "Slow down.", "status": 429, "retry_after": 7}
    assert failure("down") == {"detail": "Down", "status": 503}
    assert failure("moved")["location"] == "/items/export"
    assert failure("exit")["status"] == 500
    crash, silence = failure("crash"), failure("silent")
    assert crash["status"] == 500 and "hunter2" not in json.dumps(crash)
    assert silence["status"] == 504 and "may have happened" in silence["detail"]
    writes = [hit for hit in reply(client, "list_orders")["hits"] if hit.startswith("POST")]
    assert len(writes) == len(set(writes)) == 6
