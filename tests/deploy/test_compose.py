"""The compose file, as Compose itself reads it. No Docker engine is involved."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.cluster import nginx_command
from tests.support.processes import CLOSED_URL, REPO, free_port
from tests.support.programs import program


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


def test_nginx_accepts_the_list_of_replicas_that_compose_mounts(tmp_path):
    upstream = (REPO / "deploy/site/replicas.conf").read_text(encoding="utf-8")
    with (tmp_path / "output").open("w+", encoding="utf-8") as output:
        command = [*nginx_command(tmp_path / "nginx", free_port(), upstream), "-t"]
        subprocess.run(command, stdout=output, stderr=output, timeout=60)
    assert "test is successful" in (tmp_path / "output").read_text(encoding="utf-8")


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
