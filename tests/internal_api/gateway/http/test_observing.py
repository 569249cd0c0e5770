import json
import logging
import os
import shutil
from urllib.parse import quote

from benchmarks.wire import SSE, fetch_token
from internal_api.gateway.http.logs import MAX_WAITING_LINES, JsonLog
from internal_api.sources.demo import DEMO_FILE
from tests.support.processes import running_server, wait_until
from tests.support.serving import LAB_ARGUMENTS, fetch, log_lines, metric, session


def test_a_server_that_cannot_read_its_data_is_alive_and_not_ready(home):
    data = shutil.copy(DEMO_FILE, home / "demo.json")
    with running_server(home, GOVLAB_DEMO_FILE=data) as server:
        assert fetch(server, "/readyz").status == 200
        data.write_text("{", encoding="utf-8")
        not_ready = fetch(server, "/readyz")
        assert (not_ready.status, fetch(server, "/healthz").status) == (503, 200)
        assert "demo.json" in not_ready.json["detail"]
        shutil.copy(DEMO_FILE, data)
        assert fetch(server, "/readyz").status == 200


def test_metrics_count_by_tool_and_by_route_and_never_by_path(lab_server):
    samples = [
        'govlab_tool_calls_total{status="200",tool="get_budget"}',
        'govlab_tool_calls_total{status="404",tool="get_budget"}',
        'govlab_tool_call_seconds_count{tool="get_budget"}',
        'govlab_http_requests_total{route="/population/{municipio}",status="404"}',
        'govlab_http_requests_total{route="other",status="404"}',
        'govlab_http_requests_total{route="/oauth/token",status="200"}',
    ]
    before = [metric(lab_server, sample) for sample in samples]
    with session(lab_server, SSE) as client:
        client.call("get_budget", **LAB_ARGUMENTS)
        client.call("get_budget", municipio="Atlantida", year=2024)
    fetch(lab_server, "/population/Atlantida")
    fetch(lab_server, "/Atlantida")
    after = [metric(lab_server, sample) for sample in samples]
    assert [new - old for new, old in zip(after, before, strict=True)] == [1, 1, 2, 1, 1, 1]
    assert b"Atlantida" not in fetch(lab_server, "/metrics").body


def test_no_secret_reaches_the_log_even_at_its_fullest(home):
    secret = "canary-client-secret"
    with running_server(home, GOVLAB_CLIENT_SECRET=secret, GOVLAB_LOG_LEVEL="DEBUG") as server:
        token = fetch_token(server.port, secret=secret)
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        fetch(server, "/oauth/authorize?state=canary-query&code_challenge=canary")
        fetch(server, "/oauth/token", "POST", "client_secret=canary-wrong")
        fetch(server, "/mcp", "POST", '{"canary": ', headers)
        fetch(server, "/mcp", "POST", "{}", {"Authorization": "Bearer canary-token"})
        for value in (secret, token, "a\n\x1b[2J\x9b"):
            last = fetch(server, f"/population/{quote(value)}", headers=headers)
    text = server.log.read_text(encoding="utf-8")
    assert "canary" not in text and token.split(".")[2] not in text
    assert "/population/[redacted]" in text and not {"\x1b", "\x9b"} & set(text)
    logged = {line.get("request_id"): line for line in log_lines(server)}
    assert logged[last.headers["X-Request-ID"]]["status"] == last.status


def test_an_exception_is_one_line_with_a_urls_password_removed(home):
    os.environ["GOVLAB_REDIS_URL"] = "redis://:canary%40word@127.0.0.1:1/0"
    with (home / "log").open("wb") as file:
        logger = logging.Logger("test")
        logger.addHandler(log := JsonLog(logging.INFO, file.fileno()))
        try:
            raise OSError(f"cannot reach {os.environ['GOVLAB_REDIS_URL']} with canary@word")
        except OSError:
            logger.exception("it failed", extra={"fields": {"request_id": "r1"}})
        text = wait_until(lambda: log.flush() or (home / "log").read_bytes(), "the line")
    line = json.loads(text)
    assert (line["level"], line["request_id"]) == ("error", "r1")
    assert "cannot reach redis://:[redacted]@" in line["exception"] and b"canary" not in text


def test_the_secret_of_every_extra_client_is_removed(home):
    os.environ["GOVLAB_EXTRA_CLIENTS"] = "teacher:canary-one, robot:canary:two"
    with (home / "log").open("wb") as file:
        log = JsonLog(logging.INFO, file.fileno())
        log.write(logging.INFO, "request", {"path": "/teacher/canary-one/robot/canary:two"})
        text = wait_until(lambda: log.flush() or (home / "log").read_bytes(), "the line")
    assert json.loads(text)["path"] == "/teacher/[redacted]/robot/[redacted]"


def test_a_log_that_nobody_reads_blocks_nothing_and_keeps_its_latest_lines():
    reading, writing = os.pipe()
    log = JsonLog(logging.INFO, writing)
    total = 4 * MAX_WAITING_LINES
    for number in range(total):
        log.write(logging.INFO, "line", {"number": number})
    with open(reading, "rb") as pipe:  # noqa: PTH123
        count = next(n for n, line in enumerate(pipe) if json.loads(line)["number"] == total - 1)
    assert MAX_WAITING_LINES <= count + 1 < total
    os.close(writing)
