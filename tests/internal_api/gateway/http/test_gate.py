import json
import socket
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.wire import Http
from internal_api.gateway.http.gate import MAX_BODY_BYTES, MAX_NESTING, nests_too_deep
from internal_api.gateway.http.protocol import MAX_HEAD_BYTES
from internal_api.gateway.settings import ServerSettings
from tests.support.serving import bearer, fetch, held_server

PATHS = ["/mcp", "/mcp/tools", "/analysis/mcp", "/oauth/token", "/population/recife", "/metrics"]


def ping(server, body):
    usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    return fetch(server, "/mcp", "POST", body, bearer(server) | usual)


@pytest.mark.parametrize("path", PATHS)
def test_a_foreign_host_or_origin_is_refused_on_every_route(lab_server, path):
    for host in ("evil.example", "localhost.evil.example", "localhost:80@evil", "0.0.0.0", ""):
        reply = fetch(lab_server, path, headers=bearer(lab_server) | {"Host": host})
        assert reply.status == 421
        assert "GOVLAB_ALLOWED_HOSTS" in reply.json["detail"]
    for origin in ("http://evil.example", "http://127.0.0.1.evil.example", "null", "file://"):
        assert fetch(lab_server, path, headers={"Origin": origin}).status == 403


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:1234", "127.0.0.1:80", "[::1]:8765"])
def test_loopback_names_pass_on_any_port(lab_server, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert fetch(lab_server, "/mcp/tools", headers=headers).status == 200


def test_a_second_host_header_does_not_hide_the_first(lab_server):
    with closing(Http(lab_server.port, {"Host": "evil.example"})) as http:
        http.send("GET", "/mcp/tools", {"host": "localhost"})
        assert http.reply()[0] == 400


def test_more_names_come_from_the_settings():
    settings = ServerSettings(
        host="0.0.0.0",
        public_url="https://Gov.Example.org:8443/",
        allowed_hosts="server, proxy:80,https://app.example.org/",
    )
    added = settings.host_names - ServerSettings().host_names
    assert added == {"gov.example.org", "server", "proxy", "app.example.org"}


def test_a_body_at_the_limit_passes_and_one_byte_more_does_not(lab_server):
    body = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'.ljust(MAX_BODY_BYTES)
    for framed in (bytes, lambda data: iter([data[:99], data[99:]])):  # by length, and chunked
        assert ping(lab_server, framed(body)).json["result"] == {}
        refused = ping(lab_server, framed(body + b" "))
        assert refused.status == 413
        assert "262,144 bytes" in refused.json["detail"]


def test_a_huge_body_is_refused_before_it_is_sent(lab_server):
    assert fetch(lab_server, "/mcp", "POST", headers={"Content-Length": str(10**10)}).status == 413


def test_deep_json_is_refused(lab_server):
    refused = ping(lab_server, b"[" * 100_000)
    assert (refused.status, refused.json["code"]) == (400, "nested_too_deep")


@given(st.integers(1, 2 * MAX_NESTING), st.text('[]{}"\\a'), st.booleans())
def test_nesting_counts_levels_and_not_brackets_in_strings(depth, text, in_objects):
    value = text
    for _ in range(depth):
        value = {text: value} if in_objects else [text, value]
    wide = json.dumps([[]] * 40 + [value]).encode()
    assert nests_too_deep(wide) == (depth + 1 > MAX_NESTING)


def test_a_long_head_is_refused(lab_server):
    def status(size):
        return fetch(lab_server, "/healthz", headers={"Cookie": "x" * size}).status

    assert (status(MAX_HEAD_BYTES - 5000), status(MAX_HEAD_BYTES + 5000)) == (200, 431)


def test_a_request_that_stops_halfway_meets_a_deadline(home):
    head = b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n"
    deadlines = "gate.BODY_SECONDS = protocol.HEAD_SECONDS = 0.5; serving.KEEP_ALIVE_SECONDS = 2"
    with held_server(home, deadlines) as server:
        sent = {head: b"slow_head", head + b"\r\n{": b"slow_body", b"": b"", b"\r\n": b""}
        connections = [socket.create_connection(("127.0.0.1", server.port), 30) for _ in sent]
        for connection, start in zip(connections, sent, strict=True):
            connection.sendall(start)
        for connection, reply in zip(connections, sent.values(), strict=True):
            with connection, connection.makefile("rb") as until_the_server_closes:
                assert reply in until_the_server_closes.read()


def test_a_plain_request_id_is_kept_and_any_other_replaced(lab_server):
    def returned(given):
        return fetch(lab_server, "/nowhere", headers={"X-Request-ID": given}).headers[
            "X-Request-ID"
        ]

    assert returned("from-the-proxy-1") == "from-the-proxy-1"
    assert returned('"><script>').isalnum()
