"""Other people's clients and checkers, against our server."""

import json
import re
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.processes import BIN, REPO, free_port, running_server
from tests.support.programs import node_env, program
from tests.support.serving import (
    LAB_AMOUNT,
    LAB_ARGUMENTS,
    LAB_CALL,
    amount,
    bearer,
    problem,
    token_adding_proxy,
)

SCENARIOS = {
    "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
    "2026-07-28": [
        "tools-list",
        "dns-rebinding-protection",
        "caching",
        "http-header-validation",
        "server-stateless",
    ],
}
# These call diagnostic tools that only the suite's own server has.
NEED_A_FIXTURE = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}


def output_of(command, home, env=None):
    return subprocess.run(
        list(map(str, command)),
        env=env,
        cwd=home,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=170,
        check=False,
    )


def inspector(home, *arguments):
    command = [program("inspector"), "--cli", *arguments]
    done = output_of(command, home, node_env() | {"HOME": str(home)})
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("revision", "scenario"), [(r, scenario) for r in SCENARIOS for scenario in SCENARIOS[r]]
)
def test_the_conformance_suite(lab_server, home, revision, scenario):
    suite = program("conformance-2026" if revision == "2026-07-28" else "conformance")
    options = ["--scenario", scenario, "--spec-version", revision, "--output-dir", home]
    with token_adding_proxy(lab_server) as url:
        done = output_of([suite, "server", "--url", f"{url}/mcp", *options], home, node_env())
    [report] = home.rglob("checks.json")
    checks = json.loads(report.read_text(encoding="utf-8"))
    assert any(check["status"] == "SUCCESS" for check in checks), done.stdout
    failed = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
    excused = [c for c in failed if c["id"] in NEED_A_FIXTURE and "Not testable" in str(c)]
    assert failed == excused


CALL_OPTIONS = ["--method", "tools/call", "--tool-name", "get_budget"]
CALL_OPTIONS += ["--tool-args-json", json.dumps(LAB_ARGUMENTS)]


def at(server, path):
    return [server.url + path, "--header", f"Authorization: {bearer(server)['Authorization']}"]


@pytest.mark.parametrize(
    ("transport", "era"), [("sse", "legacy"), ("http", "legacy"), ("http", "modern")]
)
def test_the_inspector_calls_a_tool(lab_server, home, transport, era):
    options = ["--transport", transport, "--protocol-era", era, *CALL_OPTIONS]
    assert amount(inspector(home, *at(lab_server, "/mcp"), *options)) == LAB_AMOUNT


@pytest.mark.parametrize("path", ["/mcp", "/analysis/mcp"])
def test_the_inspector_finds_the_schemas_portable(lab_server, home, path):
    listed = inspector(home, *at(lab_server, path), "--method", "tools/list", "--strict")
    assert len(listed["tools"]) >= 2


def test_the_documented_stdio_entry_works_in_the_inspector(home):
    page = (REPO / "docs/clients.md").read_text(encoding="utf-8")
    [block] = [b for b in re.findall(r"```json\n(.*?)```", page, re.DOTALL) if "--stdio" in b]
    config = json.loads(block.replace("/path/to/govlab/.venv/bin", str(BIN)))
    config["mcpServers"]["internal-api"]["env"]["GOVLAB_HOME"] = str(home)
    (home / "config.json").write_text(json.dumps(config), encoding="utf-8")
    options = ["--config", "config.json", "--server", "internal-api", "--connect-timeout", 90_000]
    assert amount(inspector(home, *options, *CALL_OPTIONS)) == LAB_AMOUNT


def test_an_mcp_1_client_gets_past_the_rate_limit_and_across_a_restart(home):
    settings = {"GOVLAB_PORT": free_port(), "GOVLAB_RATE_LIMIT": 2}
    script = [program("mcp1-python"), "-P", REPO / "tests/support/mcp1_client.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}

    def results(client, count):
        print(count, file=client.stdin, flush=True)
        return json.loads(client.stdout.readline())

    with ExitStack() as stack:
        with running_server(home, **settings) as server:
            commands = [[*script, t, server.url, json.dumps(LAB_CALL)] for t in ("sse", "http")]
            clients = [stack.enter_context(subprocess.Popen(c, **pipes)) for c in commands]
            for client in clients:
                burst = results(client, 12)
                refused = [problem(result) for result in burst if result["isError"]]
                assert {(each["status"], each["retry_after"]) for each in refused} == {(429, 1)}
                assert all(amount(r) == LAB_AMOUNT for r in burst if not r["isError"])
        with running_server(home, **settings):
            assert [amount(results(client, 1)[0]) for client in clients] == [LAB_AMOUNT] * 2


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(lab_server, home):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = ["--checks", checks, "--seed", 1, "--max-examples", 15, "--no-shrink"]
    options += ["--phases", "coverage,fuzzing", "--suppress-health-check", "all"]
    options += ["--header", f"Authorization: {bearer(lab_server)['Authorization']}"]
    schema = f"{lab_server.url}/openapi.json"
    done = output_of([program("schemathesis"), "run", schema, *options], home)
    assert done.returncode == 0, done.stdout[-4000:]
    assert int(re.search(r"(\d+) generated", done.stdout)[1]) > 100
