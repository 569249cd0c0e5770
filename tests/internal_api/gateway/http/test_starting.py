import re
import socket
import sys

import psutil
import pytest

from govlab_common.environment import read_settings
from govlab_common.errors import ConfigError, GovlabError
from internal_api.gateway.http.listening import listen
from internal_api.gateway.settings import ServerSettings
from tests.support.processes import answers, free_port, isolated_env, run, running, wait_until
from tests.support.serving import fetch


def loopback_addresses():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return ["127.0.0.1"]
    return ["127.0.0.1", "::1"]


def test_the_default_is_loopback_of_both_kinds_and_nothing_else(lab_server):
    sockets = psutil.Process(lab_server.process.pid).net_connections()
    listening = sorted(each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN)
    assert listening == loopback_addresses()
    for address in listening:
        assert fetch(lab_server, "/healthz", address=address).status == 200


def test_the_module_serves_too_and_a_requested_stop_is_a_success(home):
    env = isolated_env(home)
    command = [sys.executable, "-m", "internal_api.mcp_server"]
    with running(command, home / "log", env=env, cwd=home) as process:
        wait_until(lambda: answers(f"http://localhost:{env['GOVLAB_PORT']}/mcp/tools"), "it")
    assert process.returncode == 0


@pytest.mark.parametrize("address", loopback_addresses())
def test_a_port_taken_on_either_kind_of_localhost_is_refused(address):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.create_server((address, 0), family=family) as other:
        port = other.getsockname()[1]
        with pytest.raises(GovlabError, match=rf"(?s)Port {port} is already in use.*GOVLAB_PORT"):
            listen("localhost", port)


@pytest.mark.parametrize(
    ("arguments", "env", "status", "advice"),
    [
        ([], {"GOVLAB_HOST": "0.0.0.0"}, 2, "GOVLAB_CLIENT_SECRET"),
        ([], {"GOVLAB_DEMO_FILE": "absent.json"}, 2, "absent.json"),
        ([], {"GOVLAB_DATA": "real"}, 2, "GOVLAB_DATA"),
        (["--workers", 2], {}, 2, "GOVLAB_REDIS_URL"),
        (
            ["--workers", 2],
            {"GOVLAB_RATE_LIMIT": 0, "GOVLAB_DEMO_FILE": "absent.json"},
            2,
            "absent",
        ),
        (["--stdio", "--workers", 2], {}, 2, "Leave out --workers"),
        (["--analysis"], {}, 2, "/analysis/mcp"),
    ],
)
def test_a_set_up_that_cannot_work_gets_one_message(arguments, env, status, advice):
    done = run("govlab-api", "serve", *arguments, GOVLAB_PORT=free_port(), **env)
    assert done.returncode == status
    assert done.stderr.startswith("error: ") and advice in done.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "http"),
        ("PORT", "70000"),
        ("PUBLIC_URL", "gov.example.org"),
        ("PUBLIC_URL", "https://gov.example.org/mcp"),
        ("PUBLIC_URL", "https://gov.example.org:port"),
    ],
)
def test_a_wrong_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"GOVLAB_{name}", value)
    with pytest.raises(ConfigError, match=f"GOVLAB_{name}"):
        read_settings(ServerSettings)


def test_the_docs_page_needs_nothing_from_another_host(lab_server):
    page = fetch(lab_server, "/docs").body.decode()
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) == 3 and all(asset.startswith("/static") for asset in assets)
    assert {fetch(lab_server, asset).status for asset in assets} == {200}
