"""Checks on a running server. Every request goes to `--url`, and no redirect is followed.

Only a fault that the server shows lowers a mark. What cannot be seen from outside gets a note.
"""

import asyncio
import base64
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from agent.connections.network import Network, json_object
from agent.lab.grading.connection_steps import ToolList, tool_names
from agent.lab.grading.entry import Client
from agent.lab.grading.finding import Finding, failed, note, passed
from agent.lab.grading.rubric import RowId
from govlab_common.errors import GovlabError

REQUEST_SECONDS = 5
BURST = 40
BURST_SECONDS = 2  # over this, 40 requests may fit in a limit of 10 a second
ROUTES = ("/budget/{}/2024", "/population/{}")
SPELLINGS = ("florianopolis", "Florianópolis", "4205407")


@dataclass
class Observed:
    is_up: bool = True
    findings: defaultdict[RowId, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    tools: ToolList | None = None


async def observe(url: str, client: Client) -> Observed:
    probe = _Probe(url, client)
    try:
        await probe.run()
    finally:
        await probe.network.aclose()
    return probe.observed


class _Probe:
    def __init__(self, url: str, client: Client) -> None:
        parts = urlsplit(url)
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self._mcp = parts.path.rstrip("/").removesuffix("/tools") or "/mcp"
        self._client = client
        self._headers = {"Accept-Encoding": "identity"}
        self.network = Network()
        self.observed = Observed()

    async def run(self) -> None:
        found = self.observed.findings
        if await self._send(f"{self._mcp}/tools") is None and await self._send("/") is None:
            self.observed.is_up = False
            return
        found["config"] += await self._log_in(self._client)
        # A refused scope or secret costs its own row, and must not close the others.
        for fallback in dict.fromkeys([replace(self._client, scope=""), Client()]):
            if fallback != self._client and "Authorization" not in self._headers:
                await self._log_in(fallback)
        found["tools"] += await self._list_tools()
        found["mcp"].append(await self._open_stream())
        served = []
        for route in ROUTES:
            path, status = await self._try_route(route)
            # The routes may be private to the MCP server, or spelt otherwise: only a crash counts.
            if status >= 500:
                found["api"].append(failed("live.route_fails", route=path, status=status))
            elif status in (200, 429):
                served.append(path)
        found["bonus"].append(await self._find_limit(served))

    async def _log_in(self, client: Client) -> list[Finding]:
        grant = {"grant_type": "client_credentials"} | (
            {"scope": client.scope} if client.scope else {}
        )
        form = grant | {"client_id": client.id, "client_secret": client.secret}
        basic = base64.b64encode(f"{client.id}:{client.secret}".encode(errors="replace")).decode()
        ways: list[dict[str, Any]] = [
            {"data": form},
            {"data": grant, "headers": {"Authorization": f"Basic {basic}"}},
            {"json": form},
        ]
        for path in dict.fromkeys(filter(None, [client.token_path, "/oauth/token", "/token"])):
            statuses = []
            for way in ways:
                reply = await self._send(path, "POST", **way)
                token = json_object(reply).get("access_token") if reply else None
                if isinstance(token, str) and token.isascii() and token.isprintable():
                    self._headers["Authorization"] = f"Bearer {token.strip()}"
                    return [passed("live.token", path=path)]
                statuses.append(reply.status_code if reply else 0)
            if 401 in statuses and client.is_as_written:
                return [failed("live.wrong_client", path=path)]
            if 401 in statuses:
                return [note("live.secret_refused", path=path)]
        return []

    async def _list_tools(self) -> list[Finding]:
        path = f"{self._mcp}/tools"
        reply = await self._send(path)
        if reply and reply.status_code == 200 and (names := tool_names(_json(reply))) is not None:
            self.observed.tools = ToolList(f"GET {path}", names)
            return []
        return [self._closed(path, reply) or note("live.no_list", path=path, status=_status(reply))]

    async def _open_stream(self) -> Finding:
        usual = [self._mcp, f"{self._mcp}/", f"{self._mcp}/sse", "/sse"]
        paths = list(dict.fromkeys(filter(None, [self._client.mcp_path, *usual])))
        replies = await asyncio.gather(*(self._send(path, events=True) for path in paths))
        for path, reply in zip(paths, replies, strict=True):
            if reply and b"event:endpoint" in reply.content.replace(b" ", b""):
                return passed("live.sse", path=path)
        closed = (self._closed(*tried) for tried in zip(paths, replies, strict=True))
        no_stream = failed("live.no_sse", path=paths[0], status=_status(replies[0]))
        return next(filter(None, closed), no_stream)

    async def _try_route(self, route: str) -> tuple[str, int]:
        """A mock knows the town by one spelling, and may crash on the others."""
        tried = []
        for path in map(route.format, SPELLINGS):
            reply = await self._send(path)
            tried.append((path, reply.status_code if reply else 0))
        return min(tried, key=lambda one: (one[1] not in (200, 429), one[1] >= 500))

    async def _find_limit(self, served: list[str]) -> Finding:
        """The limit may be on the routes, or only on the MCP server's paths."""
        is_conclusive = bool(served)
        targets = [("GET", path) for path in (*served[-1:], self._client.mcp_path or self._mcp)]
        for method, path in [*targets, ("POST", "/messages/")]:
            clock = asyncio.get_running_loop().time
            start = clock()
            replies = await asyncio.gather(*(self._send(path, method) for _ in range(BURST)))
            statuses = [reply.status_code for reply in replies if reply]
            if 429 in statuses:
                return passed("live.limited", refused=statuses.count(429), count=BURST)
            if clock() - start > BURST_SECONDS or len(statuses) < BURST or 401 in statuses:
                is_conclusive = False
        return (
            failed("live.unlimited", count=BURST) if is_conclusive else note("live.no_limit_seen")
        )

    def _closed(self, path: str, reply: httpx2.Response | None) -> Finding | None:
        if reply and reply.status_code in (401, 403, 429):
            return note("live.closed", path=path, status=reply.status_code)
        return None

    async def _send(
        self, path: str, method: str = "GET", events: bool = False, **content: Any
    ) -> httpx2.Response | None:
        """The reply, or of a stream its first event. None if there is none in time."""
        accept = {"Accept": "text/event-stream" if events else "application/json"}
        headers = self._headers | accept | content.pop("headers", {})
        try:
            request = httpx2.Request(method, self._origin + path, headers=headers, **content)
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
        except (TimeoutError, GovlabError, httpx2.HTTPError, httpx2.InvalidURL):
            return None


def _status(reply: httpx2.Response | None) -> object:
    return reply.status_code if reply else "-"


def _json(reply: httpx2.Response) -> Any:
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return None
