"""The client scenarios of the MCP conformance suite that apply to us.

The suite runs a command with its server's URL. Ours only passes that on to the test and waits,
which saves starting the agent once for each scenario.
"""

import asyncio
import json
import shlex
import sys
from contextlib import suppress

import pytest

from govlab_common.errors import GovlabError
from tests.support.connecting import connected, log_in
from tests.support.programs import node_env, program

RELAY = """
import json, os, socket, sys
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as test:
    test.sendall(json.dumps([sys.argv[2], os.getenv("MCP_CONFORMANCE_CONTEXT")]).encode() + b"\\n")
    test.recv(1)
"""
OLD, NEW = "2025-11-25", "2026-07-28"
SCENARIOS = [
    (OLD, "initialize"),
    (OLD, "tools_call"),
    (OLD, "sse-retry"),
    (OLD, "auth/client-credentials-basic"),
    (OLD, "auth/pre-registration"),
    (NEW, "tools_call"),
    (NEW, "request-metadata"),
    (NEW, "json-schema-ref-no-deref"),
    (NEW, "auth/resource-mismatch"),
    (NEW, "auth/offline-access-scope"),
    (NEW, "auth/iss-supported-missing"),
    (NEW, "auth/iss-wrong-issuer"),
    (NEW, "auth/metadata-issuer-mismatch"),
    (NEW, "auth/scope-from-www-authenticate"),
    (NEW, "auth/token-endpoint-auth-post"),
    (NEW, "http-invalid-tool-headers"),
]


async def act_as_client(revision, scenario, url, context):
    entry = {"transport": "http", "url": url, "handshake": "discover" if revision == NEW else None}
    if scenario.startswith("auth/"):
        logs_in = "client-credentials" not in scenario
        entry["oauth"] = {
            "grant_type": "refresh_token" if logs_in else "client_credentials",
            "client_id": context.get("client_id", "test-client-id"),
            "client_secret": context.get("client_secret", "test-client-secret"),
        }
        if logs_in:
            await log_in(entry)
    async with connected(s=entry) as agent:
        for name, tool in agent.tools.items():
            await agent.call(name, **dict.fromkeys(tool.args_schema.get("required", []), 2))


@pytest.mark.parametrize(("revision", "scenario"), SCENARIOS)
async def test_scenario(revision, scenario, tmp_path):
    async def on_relay(reader, writer):
        url, context = json.loads(await reader.readline())
        try:
            with suppress(GovlabError):  # some scenarios want a refusal; the suite is the judge
                await act_as_client(revision, scenario, url, json.loads(context or "{}"))
        finally:
            writer.close()

    (tmp_path / "relay.py").write_text(RELAY, encoding="utf-8")
    async with await asyncio.start_server(on_relay, "127.0.0.1", 0) as relay:
        port = str(relay.sockets[0].getsockname()[1])
        command = shlex.join([sys.executable, "-IS", "relay.py", port])
        suite = await asyncio.create_subprocess_exec(
            program("conformance-2026" if revision == NEW else "conformance"),
            *["client", "--command", command, "--scenario", scenario, "--timeout", "90000"],
            *(["--spec-version", revision] if revision == NEW else []),
            env=node_env(),
            cwd=tmp_path,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        report = (await suite.communicate())[0].decode()
    assert suite.returncode == 0, report
    assert "OVERALL: PASSED" in report
    assert "Passed: 0/" not in report
