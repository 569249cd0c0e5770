"""Connects and calls as the agent does, with no model."""

import asyncio
import gc
import itertools
import logging
import os
import resource
import threading
from contextlib import aclosing, asynccontextmanager, contextmanager
from pathlib import Path

import pytest

from agent.connections.config import McpConfig, ServerConfig
from agent.connections.network import Network
from agent.connections.oauth.issuer import Issuer
from agent.connections.oauth.login import Login
from agent.connections.pool import connect
from agent.connections.secrets import Secrets
from agent.graph import ToolRequest, tool_caller
from agent.middleware.arguments import ArgumentsMiddleware
from agent.middleware.retry import RetryMiddleware
from agent.middleware.secrets import SecretsMiddleware
from agent.tracing.redact import Redactor
from govlab_common.retries import RetryPolicy
from tests.support.oidc import browse
from tests.support.scripted_mcp import scripted_server

# Short waits. A test that must recover has the usual deadlines, whatever the machine's load.
PATIENT = RetryPolicy(first_wait=0.01, longest_wait=0.1)
HASTY = RetryPolicy(rate_limit_deadline=0.05, fault_deadline=0.05, first_wait=0.02)
_ids = itertools.count()


class Connected:
    def __init__(self, connections, policy, redactor):
        self.tools = {tool.name: tool for tool in connections.tools}
        self.failures = connections.failures
        self.versions = connections.versions
        self._call = tool_caller(
            [SecretsMiddleware(redactor), ArgumentsMiddleware(), RetryMiddleware(policy)]
        )

    async def call(self, tool, /, **arguments):
        """A failure of the boot is raised here, as one of the call would be."""
        if tool not in self.tools:
            raise next(iter(self.failures.values()))
        return await self._call(ToolRequest(f"c{next(_ids)}", tool, arguments, self.tools[tool]))


@asynccontextmanager
async def connected(policy=PATIENT, autostart=None, **servers):
    """Keywords are entries of mcp.yaml."""
    config = McpConfig.model_validate({"servers": servers, "autostart": autostart})
    redactor = Redactor()
    async with connect(
        config, Path(os.environ["GOVLAB_HOME"]), redactor.add_secret, policy
    ) as made:
        yield Connected(made, policy, redactor)


@asynccontextmanager
async def account(entry):
    """The login of an entry that is named "s"."""
    server, secrets = ServerConfig(**entry), Secrets(lambda _: None)
    async with aclosing(Network()) as network:
        issuer = Issuer(server, network, secrets)
        yield Login("s", server, issuer, Path(os.environ["GOVLAB_HOME"]), secrets)


async def log_in(entry):
    async with account(entry) as login:
        await login.log_in(lambda url: threading.Thread(target=browse, args=[url]).start(), 60)


def lab_entry(url, transport="http", **oauth):
    client = {"client_id": "lab-client", "client_secret": "lab-secret", "scope": "gov:read"}
    return {"transport": transport, "url": f"{url}/mcp", "oauth": client | oauth}


@contextmanager
def full_disk(room):
    """No file of this process can grow past `room` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.fixture
async def server(caplog):
    """A scripted server. The test must leave no task running and log no traceback."""
    before = asyncio.all_tasks()
    async with scripted_server() as scripted:
        yield scripted
    # The one new task is the test runner's, which waits for this fixture.
    await until(lambda: len(asyncio.all_tasks() - before) <= 1, seconds=10)
    gc.collect(1)  # a task's lost exception is logged when it is collected
    records = [*caplog.get_records("call"), *caplog.records]
    assert [r.getMessage() for r in records if r.exc_info or r.levelno >= logging.ERROR] == []
