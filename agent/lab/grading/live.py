"""Checks on a running server. Every request goes to `--url`, and no redirect is followed."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from agent.connections.network import Network, json_object
from agent.lab.grading.entry import Credentials
from agent.lab.grading.finding import Finding, failed, passed, unchecked
from agent.lab.grading.rubric import RowId
from agent.lab.grading.server_steps import check_tool_list, tool_names
from govlab_common.errors import GovlabError

REQUEST_SECONDS = 5
BURST = 40
BURST_SECONDS = 2  # over this, 40 requests may fit in a limit of 10 a second
ROUTES = ("/budget/florianopolis/2024", "/population/florianopolis")


@dataclass
class Observed:
    findings: defaultdict[RowId, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    tools: list[str] = field(default_factory=list)


async def observe(url: str, credentials: Credentials) -> Observed:
    probe = _Probe(url)
    try:
        await probe.run(credentials)
    finally:
        await probe.network.aclose()
    return probe.observed


class _Probe:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self._mcp = parts.path.rstrip("/").removesuffix("/tools") or "/mcp"
        self._headers = {"Accept-Encoding": "identity"}
        self.network = Network()
        self.observed = Observed()

    async def run(self, credentials: Credentials) -> None:
        found = self.observed.findings
        if await self._send(f"{self._mcp}/tools") is None:
            found["tools"].append(failed("live.down", url=self._origin))
            found["bonus"].append(unchecked("live.down", url=self._origin))
            return
        found["config"] += await self._log_in(credentials)
        # A refused scope or secret costs its own row, and must not close the others.
        for fallback in dict.fromkeys([replace(credentials, scope=""), Credentials()]):
            if fallback != credentials and "Authorization" not in self._headers:
                await self._log_in(fallback)
        found["tools"].append(await self._list_tools())
        found["mcp"].append(await self._open_stream())
        served = []
        for route in ROUTES:
            reply = await self._send(route)
            status = reply.status_code if reply else 0
            # The routes may be private to the MCP server, or spelt otherwise: only a crash counts.
            if status >= 500:
                found["api"].append(failed("live.route_fails", route=route, status=status))
            elif status in (200, 429):
                served.append(route)
        found["bonus"].append(await self._burst(served[-1] if served else None))

    async def _log_in(self, credentials: Credentials) -> list[Finding]:
        form = {
            "grant_type": "client_credentials",
            "client_id": credentials.client_id,
            "client_secret": credentials.client_secret,
            **({"scope": credentials.scope} if credentials.scope else {}),
        }
        for path in ("/oauth/token", "/token"):
            reply = await self._send(path, data=form)
            token = json_object(reply).get("access_token") if reply else None
            if isinstance(token, str) and token.isascii() and token.isprintable():
                self._headers["Authorization"] = f"Bearer {token.strip()}"
                return [passed("live.token", path=path)]
            if reply and reply.status_code == 401 and credentials.literal:
                return [failed("live.no_token", path=path)]
        return []

    async def _list_tools(self) -> Finding:
        path = f"{self._mcp}/tools"
        reply = await self._send(path)
        if reply is None or reply.status_code != 200:
            return self._refusal("live.no_list", path, reply)
        self.observed.tools = tool_names(_json(reply))
        return check_tool_list(f"GET {path}", self.observed.tools)

    async def _open_stream(self) -> Finding:
        paths = [self._mcp, f"{self._mcp}/", f"{self._mcp}/sse", "/sse"]
        replies = await asyncio.gather(*(self._send(path, events=True) for path in paths))
        for path, reply in zip(paths, replies, strict=True):
            if reply and b"event:endpoint" in reply.content.replace(b" ", b""):
                return passed("live.sse", path=path)
        return self._refusal("live.no_sse", self._mcp, replies[0])

    async def _burst(self, route: str | None) -> Finding:
        if route is None:
            return unchecked("live.no_route")
        clock = asyncio.get_running_loop().time
        start = clock()
        replies = await asyncio.gather(*(self._send(route) for _ in range(BURST)))
        statuses = [reply.status_code for reply in replies if reply]
        if 429 in statuses:
            return passed("live.limited", refused=statuses.count(429), count=BURST)
        if clock() - start > BURST_SECONDS or statuses != [200] * BURST:
            return unchecked("live.too_slow", count=BURST)
        return failed("live.unlimited", count=BURST)

    def _refusal(self, message: str, path: str, reply: httpx2.Response | None) -> Finding:
        status = reply.status_code if reply else None
        if status == 429 or (status in (401, 403) and "Authorization" not in self._headers):
            return unchecked("live.closed", path=path, status=status)
        return failed(message, path=path, status=status or "-")

    async def _send(
        self, path: str, data: dict[str, str] | None = None, events: bool = False
    ) -> httpx2.Response | None:
        """The reply, or of a stream its first event. None if there is none in time."""
        headers = self._headers | {"Accept": "text/event-stream" if events else "application/json"}
        method = "POST" if data else "GET"
        request = httpx2.Request(method, self._origin + path, headers=headers, data=data)
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                reply = await self.network.send(request, streams=True)
                try:
                    body = b""
                    async for chunk in reply.aiter_bytes():
                        body += chunk
                        if b"data:" in body or len(body) > 1 << 16:
                            break
                finally:
                    await reply.aclose()
                return httpx2.Response(reply.status_code, content=body)
        except (TimeoutError, GovlabError, httpx2.HTTPError):
            return None


def _json(reply: httpx2.Response) -> Any:
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return None
