"""A real Gitea, served from its own description, through OAuth."""

import base64
import json
import subprocess
from contextlib import closing

import httpx2
import pytest

from benchmarks.wire import MODERN, Session
from tests.support.gitea import USER, running_gitea
from tests.support.oauth import Caller
from tests.support.processes import run, running_server
from tests.support.programs import node_env, program
from tests.support.scripted_model import activate, scripted_model
from tests.support.serving import problem

CONFIG = """
name: gitea
openapi: {url}/swagger.v1.json
header:
  - "Authorization: token ${{GITEA_TOKEN}}"
writes: true
slashes: [filepath]
"""


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as gitea:
        yield gitea


@pytest.fixture(scope="module")
def gateway(gitea, tmp_path_factory):
    home = tmp_path_factory.mktemp("gateway")
    (home / "gitea.yaml").write_text(CONFIG.format(url=gitea.url), encoding="utf-8")
    with running_server(home, "--config", "gitea.yaml", GITEA_TOKEN=gitea.token) as server:
        yield server


@pytest.fixture(scope="module")
def inspected(gitea, gateway):
    options = ["--json", "--config", gateway.home / "gitea.yaml"]
    done = run("govlab-api", "inspect", *options, GITEA_TOKEN=gitea.token, GOVLAB_PORT=gateway.port)
    return json.loads(done.stdout)


def direct(gitea, path):
    headers = {"Authorization": f"token {gitea.token}"}
    return httpx2.get(gitea.url + path, headers=headers, trust_env=False)


def ask(gateway, inspected, home, steps, scope="gitea:read gitea:write"):
    """Our agent, with the entry and the skill that `inspect` printed."""
    (home / "skills/gitea").mkdir(parents=True)
    (home / "skills/gitea/SKILL.md").write_text(inspected["skill"], encoding="utf-8")
    entry = inspected["mcp_yaml"].replace("gitea:read gitea:write", scope)
    (home / "config").mkdir()
    (home / "config/mcp.yaml").write_text(entry, encoding="utf-8")
    with scripted_model(activate("gitea"), *([step] for step in steps), "Done.") as script:
        options = ["--model", "openai:m", "--yes"]
        done = run("govlab", "ask", *options, "Do it.", OPENAI_BASE_URL=f"{script.url}/v1")
    assert done.returncode == 0, done.stdout + done.stderr
    return [script.last_message(number + 2) for number in range(len(steps))]


def write(name, **arguments):
    return "gitea_call_write_operation", {"name": name, "arguments": arguments}


def test_every_operation_is_served(gitea, inspected):
    paths = direct(gitea, "/swagger.v1.json").json()["paths"]
    assert len(inspected["tools"]) == sum(map(len, paths.values())) > 400
    assert inspected["skipped"] == [] and inspected["characters"] < 20_000


def test_the_inspector_lists_its_tools(gateway, inspected, home):
    with Caller(gateway.url) as caller:
        header = ["--header", f"Authorization: Bearer {caller.token()}"]
    command = [program("inspector"), "--cli", f"{gateway.url}/mcp", *header]
    listed = subprocess.check_output(
        [*command, "--method", "tools/list", "--strict"],
        env=node_env() | {"HOME": str(home)},
        stdin=subprocess.DEVNULL,
        timeout=120,
    )
    assert [tool["name"] for tool in json.loads(listed)["tools"]] == inspected["listed"]


def test_our_agent_creates_a_repository_reads_it_and_deletes_it(gitea, gateway, inspected, home):
    repo = {"owner": USER, "repo": "notes"}
    steps = [
        ("gitea_search_operations", {"query": "create a repository"}),
        ("gitea_describe_operation", {"name": "createCurrentUserRepo"}),
        write("createCurrentUserRepo", body={"name": "notes", "description": "Anotações"}),
        ("gitea_call_read_operation", {"name": "repoGet", "arguments": repo}),
        write("repoDelete", **repo),
    ]
    found, described, created, read, deleted = ask(gateway, inspected, home, steps)
    assert "createCurrentUserRepo" in found and "auto_init" in described
    assert "tester/notes" in created and "Anotações" in read and "204" in deleted
    assert direct(gitea, f"/api/v1/repos/{USER}/notes").status_code == 404
    [trace] = [path.read_text(encoding="utf-8") for path in home.glob("traces/*.jsonl")]
    assert "DELETE /repos/tester/notes" in trace
    assert gitea.token not in trace + gateway.log.read_text(encoding="utf-8")


def test_a_token_that_only_reads_cannot(gitea, gateway, inspected, home):
    steps = [write("createCurrentUserRepo", body={"name": "refused"})]
    [refused] = ask(gateway, inspected, home, steps, scope="gitea:read")
    assert "lacks the scope gitea:write" in refused
    assert direct(gitea, f"/api/v1/repos/{USER}/refused").status_code == 404


def test_a_file_in_a_folder_and_a_name_that_is_another_route(gateway):
    with Caller(gateway.url) as caller:
        token = caller.token(scope="gitea:read gitea:write")
    with closing(Session(gateway.port, "/mcp", MODERN, token)) as client:

        def call(kind, name, **arguments):
            return client.call(f"call_{kind}_operation", name=name, arguments=arguments)

        file = {"owner": USER, "repo": "files", "filepath": "docs/ação 1.txt"}
        call("write", "createCurrentUserRepo", body={"name": "files"})
        call("write", "repoCreateFile", **file, body={"content": base64.b64encode(b"oi").decode()})
        assert call("read", "repoGetRawFile", **file)["content"][0]["text"] == "oi"
        assert "another route" in problem(call("read", "userGet", username="search"))["detail"]
