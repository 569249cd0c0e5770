"""Connects to every server of `mcp.yaml` at once, and gathers their tools."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from langchain_core.tools import BaseTool

from agent.connections.autostart import autostarted
from agent.connections.config import McpConfig
from agent.connections.link import Link
from agent.connections.network import Network
from agent.connections.secrets import Secrets
from agent.connections.session import Session
from agent.connections.tools import langchain_tool
from govlab_common.errors import GovlabError
from govlab_common.retries import RetryPolicy

log = logging.getLogger("govlab")


@dataclass
class Connections:
    """In the order of the file. A server is in `versions` or in `failures`."""

    tools: list[BaseTool] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    failures: dict[str, GovlabError] = field(default_factory=dict)
    instructions: dict[str, str] = field(default_factory=dict)  # of the servers that give any


@asynccontextmanager
async def connect(
    config: McpConfig,
    home: Path,
    on_secret: Callable[[str], object] = lambda _: None,
    policy: RetryPolicy | None = None,
    local_names: Collection[str] = (),
) -> AsyncIterator[Connections]:
    """The tools work until the block ends. `on_secret` is told every secret and token in use.

    No server's tool is given one of `local_names`.
    """
    _quiet_sdk()
    for warning in config.warnings:
        log.warning("%s", warning)
    secrets = Secrets(on_secret)
    servers = config.enabled_servers
    for server in servers.values():
        secrets.add_configured(server)

    async with AsyncExitStack() as stack:
        starting = autostarted(config.autostart, servers, secrets)
        servers, failures = await stack.enter_async_context(starting)
        network = Network()
        stack.push_async_callback(network.aclose)
        links = [Link(name, server, home, network, secrets) for name, server in servers.items()]
        stack.push_async_callback(_close, links)

        connections = Connections(failures=failures)
        openings = [asyncio.create_task(_open(link, policy or RetryPolicy())) for link in links]
        for opening in openings:
            stack.callback(opening.cancel)
        for link, opening in zip(links, openings, strict=True):
            _register(connections, link, await opening, local_names)
        yield connections


async def _open(link: Link, policy: RetryPolicy) -> Session | GovlabError:
    try:
        return await link.open(policy)
    except GovlabError as error:
        return error


def _register(
    connections: Connections,
    link: Link,
    outcome: Session | GovlabError,
    local_names: Collection[str],
) -> None:
    if isinstance(outcome, GovlabError):
        connections.failures[link.name] = outcome
        return
    log.info("mcp client connected: %s (%d tools)", link.name, len(outcome.tools))
    connections.versions[link.name] = outcome.version
    if outcome.instructions.strip():
        connections.instructions[link.name] = outcome.instructions
    taken = {*local_names, *(tool.name for tool in connections.tools)}
    seen = set()
    for listed in outcome.tools:
        if listed.name in seen:
            log.warning("%s: a second tool named %.100s is left out", link.name, listed.name)
            continue
        tool = langchain_tool(link, listed, taken)
        seen.add(listed.name)
        taken.add(tool.name)
        connections.tools.append(tool)


async def _close(links: list[Link]) -> None:
    await asyncio.gather(*(link.aclose() for link in links))


def _quiet_sdk() -> None:
    """The SDK logs tracebacks and whole messages, unredacted, for faults that we report."""
    for name in ("mcp.client", "mcp.shared", "client"):
        logger = logging.getLogger(name)
        logger.setLevel(logging.CRITICAL)
