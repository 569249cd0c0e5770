"""A real nginx that mounts the server under /gov/, with and without taking the prefix off."""

import json

import pytest

from tests.support.cluster import nginx_command
from tests.support.oauth import Caller
from tests.support.processes import answers, free_port, run, running, running_server, wait_until

ENTRY = """
  {transport}:
    transport: {transport}
    url: {url}/mcp
    oauth: {{client_id: lab-client, client_secret: lab-secret}}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    port = free_port()
    url = f"http://127.0.0.1:{port}/gov"
    with running_server(tmp_path_factory.mktemp("mounted"), GOVLAB_PUBLIC_URL=f"{url}/") as server:
        yield server, port, url


@pytest.mark.parametrize("passed_as", ["/", "/gov/"])
def test_discovery_and_both_transports_work_under_a_prefix(server, home, passed_as):
    server, port, url = server
    command = nginx_command(home / "nginx", port, "")
    location = f"location /gov/ {{ proxy_pass {server.url}{passed_as}; proxy_buffering off; }}"
    config = (
        f"events {{}} http {{ access_log off; server {{ include site/server.conf; {location} }} }}"
    )
    (home / "nginx/nginx.conf").write_text(config, encoding="utf-8")
    entries = "".join(ENTRY.format(transport=name, url=url) for name in ("sse", "http"))
    (home / "config").mkdir()
    (home / "config/mcp.yaml").write_text(f"servers:{entries}", encoding="utf-8")
    with running(command, home / "log"), Caller(url) as caller:
        wait_until(lambda: answers(f"{url}/healthz"), "nginx")
        done = run("govlab", "tools", "list", "--json")
        assert done.returncode == 0, done.stderr
        names = {tool["name"] for tool in json.loads(done.stdout)}
        assert {"sse_get_budget", "http_get_budget"} <= names
        assert caller.budget().status_code == 200
        assert "/gov/openapi.json" in caller.get("/docs").text
        assert caller.get("/openapi.json").json()["servers"] == [{"url": "/gov"}]
