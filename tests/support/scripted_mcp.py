"""An MCP server and token endpoint, on real sockets or pipes, that fails when it is told to.

It is written by hand, since a real server will not misbehave at a chosen step. As a program it
serves stdio: `python scripted_mcp.py STATE_FOLDER [STEP=FAULT…]`.
"""

import asyncio
import json
import os
import sys
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl

CLIENT_SECRET = "scripted-canary-secret"
INSTRUCTIONS = "Read before you write."
PAGE = "<!doctype html><title>Welcome</title>"
_TAKES = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TOOLS = [
    {"name": "read", "inputSchema": _TAKES, "annotations": {"readOnlyHint": True}},
    {"name": "write", "inputSchema": _TAKES},
]


def result_of(message, tools):
    """One tool a page, so that every listing is paged."""
    params = message.get("params") or {}
    if message["method"] == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "instructions": INSTRUCTIONS,
            "serverInfo": {"name": "scripted", "version": f"{len(tools)} tools"},
        }
    if message["method"] == "tools/list":
        at = int(params.get("cursor", 0))
        more = {"nextCursor": str(at + 1)} if at + 1 < len(tools) else {}
        return {"tools": tools[at : at + 1], **more}
    if "result" in (params.get("arguments") or {}):  # so that stdio can be told what to return
        return json.loads(params["arguments"]["result"])
    return {"content": [{"type": "text", "text": json.dumps(params.get("arguments"))}]}


@dataclass
class Reply:
    """A fault: this HTTP reply in place of the right one."""

    status: int
    body: str | dict = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Result:
    """A fault: this JSON-RPC result in place of the right one."""

    value: object


class ScriptedServer:
    """Steps are "token", "stream" (SSE's GET), a JSON-RPC method, or the path of any other GET.

    A fault is a `Reply`, a `Result`, "silence", "mute" (accept, and never reply), "drop", "cut"
    (half a reply), "restart", "garbage" (not HTTP), "junk" (not JSON), or a maker of one.
    """

    def __init__(self, host="127.0.0.1"):
        self.host = host
        self.port = 0
        self.tools = list(TOOLS)
        self.token_life = 3600
        self.tokens = []
        self.seen = Counter()
        self.requests = []  # (step, headers, body, time)
        self._faults = {}
        self._sessions = {}  # id: the writer of its SSE stream, if it has one
        self._visits = set()

    @property
    def url(self):
        return f"http://localhost:{self.port}"

    def entry(self, transport, oauth=(), **more):
        """This server as an entry of mcp.yaml."""
        client = {
            "token_url": f"{self.url}/token",
            "client_id": "c",
            "client_secret": CLIENT_SECRET,
        }
        return {
            "transport": transport,
            "url": f"{self.url}/mcp",
            "oauth": client | dict(oauth),
            **more,
        }

    def fail(self, step, fault, times=10**9):
        self._faults[step] = [fault, times]

    async def start(self):
        self._listener = await asyncio.start_server(self._accept, self.host, self.port)
        self.port = self._listener.sockets[0].getsockname()[1]

    async def stop(self):
        self._listener.close()
        self.forget_everyone()
        await asyncio.gather(*self._visits, return_exceptions=True)

    def forget_everyone(self):
        self._sessions.clear()
        for visit in self._visits:
            visit.cancel()

    def _accept(self, reader, writer):
        visit = asyncio.create_task(self._serve(reader, writer))
        visit.add_done_callback(lambda _: writer.close())
        self._visits.add(visit)

    async def _serve(self, reader, writer):
        with suppress(EOFError, ConnectionError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v for k, v in (line.split(": ", 1) for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                method, target, _ = first.split(" ")
                if reply := await self._answer(method, target, headers, body.decode(), writer):
                    writer.write(_http(reply))

    async def _answer(self, method, target, headers, body, writer):
        message = json.loads(body) if body.startswith("{") else {}
        opens_stream = method == "GET" and target == "/mcp" and "mcp-session-id" not in headers
        step = "token" if target == "/token" else "stream" if opens_stream else None
        step = step or message.get("method") or target
        self.seen[step] += 1
        self.requests.append((step, headers, message or dict(parse_qsl(body)), time.monotonic()))
        fault = self._fault_at(step)
        if isinstance(fault, Reply):
            return fault
        if fault in ("silence", "drop", "cut", "restart", "garbage"):
            await self._break(fault, writer)
        if step == "token":
            self.tokens.append(f"scripted-token-{self.seen['token']:04}")
            return Reply(200, {"access_token": self.tokens[-1], "expires_in": self.token_life})
        if not (message or opens_stream):
            return Reply(404 if ".well-known" in target else 405)
        if headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return Reply(401, headers={"WWW-Authenticate": 'Bearer error="invalid_token"'})
        if opens_stream:
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            writer.write(f"event: endpoint\ndata: /messages?{self._open(writer)}\n\n".encode())
            return None
        session = target.partition("?")[2] or headers.get("mcp-session-id") or self._open(None)
        return await self._reply_in(session, message, fault, writer)

    async def _reply_in(self, session, message, fault, writer):
        if session not in self._sessions:
            return Reply(404, "no such session")
        stream = self._sessions[session]
        if "id" not in message or (stream and fault == "mute"):
            return Reply(202)
        if fault == "mute":
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            return None
        result = fault.value if isinstance(fault, Result) else result_of(message, self.tools)
        reply = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
        reply = PAGE if fault == "junk" else reply
        if stream is None:
            return Reply(
                200, reply, {"Mcp-Session-Id": session, "Content-Type": "application/json"}
            )
        stream.write(f"event: message\ndata: {reply}\n\n".encode())
        return Reply(202)

    async def _break(self, fault, writer):
        if fault == "silence":
            await asyncio.Event().wait()
        if fault == "restart":
            self.forget_everyone()
        cut = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"
        writer.write({"cut": cut, "garbage": b"-ERR unknown command\r\n\r\n"}.get(fault, b""))
        raise ConnectionError

    def _open(self, stream):
        session = f"s{len(self.requests)}"
        self._sessions[session] = stream
        return session

    def _fault_at(self, step):
        fault, times = self._faults.get(step, (None, 0))
        if times <= 0:
            return None
        self._faults[step][1] -= 1
        return fault() if callable(fault) else fault


def _http(reply):
    is_json = isinstance(reply.body, dict)
    body = (json.dumps(reply.body) if is_json else reply.body).encode()
    kind = "application/json" if is_json else "text/html"
    headers = {"Content-Type": kind, "Content-Length": len(body)} | reply.headers
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {reply.status} X\r\n{head}\r\n".encode() + body


@asynccontextmanager
async def scripted_server(**options):
    server = ScriptedServer(**options)
    await server.start()
    try:
        yield server
    finally:
        await server.stop()


def stdio_entry(folder, *faults, **more):
    """Faults are STEP=die, die-once, junk, silence, slow or stubborn. Children leave pid files."""
    arguments = ["-I", "-S", __file__, str(folder), *faults]
    return {"transport": "stdio", "command": sys.executable, "args": arguments, **more}


def _serve_stdio(folder, faults):
    first = not any(folder.glob("*.pid"))
    (folder / f"{os.getpid()}.pid").touch()
    for line in sys.stdin:
        message = json.loads(line)
        fault = faults.get(message["method"])
        if fault == "die" or (fault == "die-once" and first):
            sys.exit(f"out of luck, with {os.environ.get('API_KEY')}")
        if fault == "junk":
            os.write(1, b"Starting up...\n\xff\xfe\n{}\n\n")
        for done in range(8 if fault == "slow" else 0):
            report = {
                "progressToken": message["params"]["_meta"]["progressToken"],
                "progress": done,
            }
            notice = {"jsonrpc": "2.0", "method": "notifications/progress", "params": report}
            print(json.dumps(notice), flush=True)
            time.sleep(0.25)
        if fault == "stubborn":
            (folder / "stuck").touch()
            time.sleep(600)
        if "id" in message and fault != "silence":
            reply = {"jsonrpc": "2.0", "id": message["id"], "result": result_of(message, TOOLS)}
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve_stdio(Path(sys.argv[1]), dict(fault.split("=") for fault in sys.argv[2:]))
