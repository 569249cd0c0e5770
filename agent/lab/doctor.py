"""Walks from the configuration to LangSmith, and stops at the first link that is broken."""

import asyncio
import difflib
import logging
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import httpx2
from langchain_core.messages import AIMessage, HumanMessage

from agent.calculator import calculate, divide
from agent.connections.addresses import is_loopback, origin, shown
from agent.connections.config import ServerConfig, load_mcp_config
from agent.connections.faults import Fault, status_fault
from agent.connections.network import Network, is_event_stream
from agent.connections.oauth.issuer import Issuer
from agent.connections.oauth.login import Login
from agent.connections.pool import connect
from agent.connections.probes import is_listening
from agent.connections.secrets import Secrets
from agent.graph import ModelRequest
from agent.middleware.provider import ProviderMiddleware
from agent.models import RULES, load_model
from agent.settings import Settings
from agent.skills import load_skills
from agent.threads import on_daemon_thread
from agent.tools.custom import load_extensions
from agent.tools.grep import find_ripgrep, grep
from agent.tools.local import local_tools
from agent.tools.sandbox import Sandbox
from agent.tools.tenants import load_tenants
from agent.tracing.redact import Redactor, load_redactor
from agent.tracing.remote import LangSmith, variable
from agent.tracing.upload import tracing_is_on
from govlab_common.environment import home_dir, read_settings
from govlab_common.errors import ConfigError, GovlabError

PROBE_SECONDS = 5
MODEL_SECONDS = 60
# How an MCP endpoint may answer a plain GET that has no token.
_MCP_STATUSES = (400, 401, 403, 405, 406, 429)


@dataclass(frozen=True)
class Diagnosis:
    link: str
    state: Literal["ok", "warning", "broken", "not checked"]
    text: str = ""
    remedy: str = ""
    exit_status: int = 0


class _Weak(GovlabError):
    """Worth mending, though questions are answered all the same."""


class Doctor:
    """Each link's method says what it found, or raises GovlabError."""

    def __init__(self) -> None:
        self._redactor = Redactor()

    async def examine(self) -> AsyncIterator[Diagnosis]:
        links: dict[str, Callable[[], Awaitable[str]]] = {
            "configuration": self._configuration,
            "port": self._port,
            "server": self._server,
            "token": self._token,
            "initialize": self._initialize,
            "tools": self._tools,
            "skill": self._skill,
            "ripgrep": self._ripgrep,
            "model": self._model,
            "LangSmith": self._langsmith,
        }
        logging.getLogger("govlab").addHandler(logging.NullHandler())
        broken = False
        async with aclosing(Network()) as self._network:
            for link, check in links.items():
                found = Diagnosis(link, "not checked") if broken else await self._try(link, check)
                broken = broken or found.state == "broken"
                yield found

    async def _try(self, link: str, check: Callable[[], Awaitable[str]]) -> Diagnosis:
        try:
            found = await check()
        except GovlabError as error:
            cause, remedy = map(self._redactor.text, (error.cause, error.remedy))
            if isinstance(error, _Weak):
                return Diagnosis(link, "warning", cause, remedy)
            return Diagnosis(link, "broken", cause, remedy, error.exit_status)
        return Diagnosis(link, "ok", self._redactor.text(found))

    async def _configuration(self) -> str:
        self._settings = settings = read_settings(Settings)
        self._home = home_dir()
        self._redactor = load_redactor(settings.config_dir)
        self._config = load_mcp_config(path := settings.config_dir / "mcp.yaml")
        self._servers = self._config.enabled_servers
        self._secrets = Secrets(self._redactor.add_secret)
        for server in self._servers.values():
            self._secrets.add_configured(server)
        built_in = [divide, *local_tools(settings)]
        own = load_extensions(settings.config_dir, {tool.name for tool in built_in})
        self._local_tools = [*built_in, calculate, *own.tools]
        if (settings.config_dir / "tenants.yaml").exists():
            load_tenants(settings.config_dir)
        if not self._servers:
            cause = " ".join([*self._config.warnings, f"{path} has no enabled server."])
            raise ConfigError(cause, "Add one under servers.")
        if self._config.warnings:
            raise _Weak("\n".join(self._config.warnings))
        return f"{path}: {', '.join(self._servers)}"

    async def _port(self) -> str:
        """Free, or held by something that answers as an MCP server does."""
        by_port: dict[int, list[str]] = {}
        for server in self._servers.values():
            if server.url and is_loopback(origin(server.url)[1]):
                by_port.setdefault(origin(server.url)[2], []).append(server.url)
        states = []
        for port, urls in by_port.items():
            in_use = await is_listening(f"http://{httpx2.URL(urls[0]).netloc.decode()}")
            if in_use and urls[0].startswith("http:") and not await self._serves_mcp(urls):
                raise GovlabError(
                    f"Port {port} is held by a program that does not answer as an MCP server.",
                    f"Stop it, or write GOVLAB_PORT={port + 1 if port < 65535 else 8765} in .env. "
                    "Then run `govlab-api up`.",
                )
            states.append(f"{port} is {'in use by a server' if in_use else 'free'}")
        return ", ".join(states) or "no server is on this machine's ports"

    async def _serves_mcp(self, urls: list[str]) -> bool:
        # With a wrong path in mcp.yaml, the port is still the right program's.
        usual = str(httpx2.URL(urls[0]).copy_with(path="/mcp"))
        tries = [self._knock(url) for url in dict.fromkeys([*urls, usual])]
        faults = await asyncio.gather(*tries, return_exceptions=True)
        return any(fault is None or (getattr(fault, "status", 0) or 0) >= 500 for fault in faults)

    async def _knock(self, url: str) -> None:
        request = httpx2.Request("GET", url, headers={"Accept": "text/event-stream"})
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                reply = await self._network.send(request, streams=True)
                await reply.aclose()
        except TimeoutError:
            cause = f"{shown(url)} did not answer in {PROBE_SECONDS} s."
            raise Fault(cause, "Restart it (the lab's: `govlab-api down`, then `up`).") from None
        if not (is_event_stream(reply) or reply.status_code in _MCP_STATUSES):
            raise status_fault(request.url, reply)

    async def _server(self) -> str:
        urls = [server.url for server in self._servers.values() if server.url]
        for url in urls:
            try:
                await self._knock(url)
            except Fault as fault:
                start = self._config.autostart
                if fault.absent and start and origin(url) == origin(start.health_url):
                    fault.remedy += " Until then, `govlab ask` starts one for each question."
                raise
        return ", ".join(map(shown, urls)) or "each is a program, started at the next link"

    async def _token(self) -> str:
        guarded = {name: server for name, server in self._servers.items() if server.oauth}
        for name, server in guarded.items():
            await self._get_token(name, server)
        return f"issued for {', '.join(guarded)}" if guarded else "no server asks for one"

    async def _get_token(self, name: str, server: ServerConfig) -> None:
        issuer = Issuer(server, self._network, self._secrets)
        if issuer.oauth.grant_type == "client_credentials":
            await issuer.client_credentials()
        else:
            await Login(name, server, issuer, self._home, self._secrets).renew(None)

    async def _initialize(self) -> str:
        config = self._config.model_copy(update={"autostart": None})
        async with connect(config, self._home, self._redactor.add_secret) as servers:
            self._served = servers.tools
        for failure in servers.failures.values():
            raise failure
        return ", ".join(f"{name} {version}".strip() for name, version in servers.versions.items())

    async def _tools(self) -> str:
        owners = [(tool.metadata or {})["server"] for tool in self._served]
        for name in self._servers:
            if name not in owners:
                remedy = "Register its tools and restart it; `govlab tools list` shows them."
                raise GovlabError(f"{name} lists no tools.", remedy)
        counts = [f"{owners.count(name)} from {name}" for name in self._servers]
        return ", ".join([*counts, f"{len(self._local_tools)} local"])

    async def _skill(self) -> str:
        folder = self._settings.skills_dir
        problems: list[ConfigError] = []
        if not (skills := load_skills(folder, problems.append)):
            remedy = "Restore it (`git restore skills`), or set GOVLAB_SKILLS_DIR."
            problems.append(ConfigError(f"There is no skill in {folder}.", remedy))
            raise problems[0]
        known = [tool.name for tool in (*self._served, *self._local_tools)]
        for skill in skills.values():
            for name in (missing := skill.missing_tools(known)):
                if meant := _meant_tool(name, known):
                    raise GovlabError(
                        f"The skill {skill.name} names the tool {name}, which does not exist.",
                        f"Correct allowed-tools in its SKILL.md (to {meant}?); "
                        "`govlab tools list` shows the names.",
                    )
            if missing:
                cause = f"The skill {skill.name} names tools that are absent: {', '.join(missing)}."
                problems.append(ConfigError(cause, "To use them, add their server to mcp.yaml."))
        if problems:
            raise _Weak("\n".join(f"{problem.cause} {problem.remedy}" for problem in problems))
        return f"{', '.join(skills)}: every tool that they name exists"

    async def _ripgrep(self) -> str:
        remedy = "Install ripgrep with your package manager."
        if sys.platform != "win32":
            remedy += f" Or run `scripts/get-ripgrep.sh {Path(sys.executable).parent}`."
        if not (program := find_ripgrep()):
            raise _Weak("Not found, so grep uses its slower Python search.", remedy)
        try:
            Sandbox(self._settings.workspace)
        except ValueError as error:
            raise ConfigError(str(error)) from None
        with suppress(ValueError, OSError):
            here = Path(__file__)
            if ":" in await grep(Sandbox(here.parent), "class Doctor", here.name, ripgrep=program):
                return program
        raise GovlabError(f"{program} cannot search.", f"Remove it. {remedy}")

    async def _model(self) -> str:
        model, name = load_model(self._settings), self._settings.model
        if name == RULES:
            return "rules, which needs no key"

        async def call(request: ModelRequest) -> AIMessage:
            return await model.ainvoke(list(request.messages))

        request = ModelRequest("", [HumanMessage("Reply with the word ok.")], [])
        try:
            async with asyncio.timeout(MODEL_SECONDS):
                await ProviderMiddleware(name).wrap_model_call(request, call)
        except TimeoutError:
            cause = f"{name} did not answer in {MODEL_SECONDS} s."
            raise GovlabError(cause, "Check its server, or set GOVLAB_MODEL=rules.") from None
        return f"{name} answered"

    async def _langsmith(self) -> str:
        if not tracing_is_on():
            if variable("API_KEY"):
                cause = "A key is set, but tracing is off, so traces stay on this machine."
                raise _Weak(cause, "To upload them, set LANGSMITH_TRACING=true.")
            return "off; traces stay on this machine"
        service = LangSmith()
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                lookup = on_daemon_thread(service.check_key)
                await asyncio.wrap_future(lookup)
        except TimeoutError:
            cause = f"LangSmith did not answer in {PROBE_SECONDS} s."
            remedy = "Check LANGSMITH_ENDPOINT, or set LANGSMITH_TRACING=false."
            raise GovlabError(cause, remedy) from None
        return f"the key is accepted; project {service.project}"


def _meant_tool(name: str, known: list[str]) -> str | None:
    """The same tool under another server's name, or one that is spelt nearly alike."""
    same = [other for other in known if other.endswith(f"_{name.partition('_')[2] or name}")]
    return next(iter(same or difflib.get_close_matches(name, known, cutoff=0.85)), None)
