"""The compose file, as Compose itself reads it. No Docker engine is involved."""

import json
import os
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from tests.support.cluster import nginx_command
from tests.support.processes import CLOSED_URL, REPO, answers, free_port, running, wait_until
from tests.support.programs import program
from tests.support.serving import fetch

REPLICAS = ("127.0.0.1", "127.0.0.2")


@pytest.fixture
def project(tmp_path):
    """A copy, so that no .env of the user's is read."""
    shutil.copy(REPO / "docker-compose.yml", tmp_path)
    del os.environ["GOVLAB_PORT"]
    return tmp_path


def services(project, *options):
    command = [program("docker-compose"), *options, "config", "--format", "json"]
    done = subprocess.run(command, cwd=project, capture_output=True, timeout=60, check=True)
    assert done.stderr == b""
    return json.loads(done.stdout)["services"]


def ensure_secret(project):
    command = ["sh", REPO / "deploy/ensure-secret.sh"]
    return subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=60)


def test_the_default_is_a_server_on_loopback_and_an_agent_that_waits_for_it(project):
    found = services(project)
    assert set(found) == {"server", "agent"}
    [port] = found["server"]["ports"]
    assert (port["host_ip"], port["published"], port["target"]) == ("127.0.0.1", "8765", 8765)
    assert [volume["target"] for volume in found["server"]["volumes"]] == ["/data"]
    assert found["agent"]["depends_on"]["server"]["condition"] == "service_healthy"


def test_the_agent_gets_each_key_with_its_address_and_can_reach_the_host(project):
    del os.environ["OLLAMA_HOST"]
    found = services(project)
    passed = found["agent"]["environment"]
    assert {"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "LANGSMITH_WORKSPACE_ID"} <= passed.keys()
    assert passed["OLLAMA_HOST"] == "http://host.docker.internal:11434"
    assert found["server"]["extra_hosts"] == ["host.docker.internal=host-gateway"]


def test_the_health_check_tells_a_ready_server_from_none(project, lab_server):
    _, _, option, code = services(project)["server"]["healthcheck"]["test"]
    ports = {lab_server.port: 0, int(CLOSED_URL.rpartition(":")[2]): 1}
    for port, status in ports.items():
        command = [sys.executable, option, code.replace("8765", str(port))]
        assert subprocess.run(command, capture_output=True, timeout=60).returncode == status


def test_the_replicas_profile_publishes_the_proxy_alone(project):
    found = services(project, "--profile", "replicas")
    assert found["replica"]["deploy"]["replicas"] == 2
    assert found["replica"]["environment"]["GOVLAB_REDIS_URL"] == "redis://valkey:6379/0"
    assert list(found["valkey"]["networks"]) == ["state"]
    published = {name: port["host_ip"] for name in found for port in found[name].get("ports", [])}
    assert published == {"server": "127.0.0.1", "proxy": "127.0.0.1"}
    mounted = [os.path.relpath(volume["source"], project) for volume in found["proxy"]["volumes"]]
    assert mounted == ["deploy/nginx.conf", "deploy/site"]


class TwoAddresses(socketserver.BaseRequestHandler):
    """Answers as Docker's DNS does for a service with two containers."""

    def handle(self):
        query, channel = self.request
        record = b"\xc0\x0c" + struct.pack("!HHIH", 1, 1, 600, 4)
        head = query[:2] + struct.pack("!5H", 0x8180, 1, len(REPLICAS), 0, 0)
        records = b"".join(record + socket.inet_aton(address) for address in REPLICAS)
        channel.sendto(head + query[12:] + records, self.client_address)


class WhoAmI(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(self.server.server_address[0].encode())


def test_a_route_keeps_to_one_of_the_addresses_behind_the_replicas_name(tmp_path):
    port, proxy = free_port(), SimpleNamespace(port=free_port())
    with ExitStack() as stack:
        dns = socketserver.UDPServer(("127.0.0.1", 0), TwoAddresses)
        for server in (dns, *(HTTPServer((address, port), WhoAmI) for address in REPLICAS)):
            threading.Thread(target=stack.enter_context(server).serve_forever, args=[0.05]).start()
            stack.callback(server.shutdown)
        shipped = (REPO / "deploy/site/replicas.conf").read_text(encoding="utf-8")
        upstream = shipped.replace("127.0.0.11", f"127.0.0.1:{dns.server_address[1]}")
        command = nginx_command(tmp_path, proxy.port, upstream.replace("8765", str(port)))
        stack.enter_context(running(command, tmp_path / "log"))
        wait_until(lambda: answers(f"http://127.0.0.1:{proxy.port}/"), "nginx")
        reached = [{fetch(proxy, f"/?route={n}").body for _ in range(4)} for n in range(12)]
    assert {len(replicas) for replicas in reached} == {1}
    assert len(set.union(*reached)) == len(REPLICAS)


@pytest.mark.parametrize(
    "before", [None, "A=1", "# GOVLAB_CLIENT_SECRET=x\n", "GOVLAB_CLIENT_SECRET=\r\n"]
)
def test_a_secret_is_made_once_and_reaches_both_programs(project, before):
    if before:
        (project / ".env").write_bytes(before.encode())
    assert ensure_secret(project).returncode == 0
    written = (project / ".env").read_bytes()
    assert written.startswith((before or "").encode())
    ensure_secret(project)
    assert (project / ".env").read_bytes() == written
    [secret] = {one["environment"]["GOVLAB_CLIENT_SECRET"] for one in services(project).values()}
    assert re.fullmatch("[0-9a-f]{48}", secret)


def test_the_lab_secret_is_refused_before_anything_is_built(project):
    (project / ".env").write_bytes(b"GOVLAB_CLIENT_SECRET='lab-secret'\r\n")
    refused = ensure_secret(project)
    assert (refused.returncode, "published" in refused.stderr) == (2, True)


@pytest.mark.parametrize(("encoding", "status"), [("utf-8-sig", 0), ("cp1252", 0), ("utf-16", 2)])
def test_a_secret_that_is_there_is_left_alone(project, encoding, status):
    saved = 'A=1\rexport GOVLAB_CLIENT_SECRET="sênha"\r\n'.encode(encoding)
    (project / ".env").write_bytes(saved)
    assert ensure_secret(project).returncode == status
    assert (project / ".env").read_bytes() == saved
