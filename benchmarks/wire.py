"""An MCP client on bare sockets, light enough that a benchmark measures only the server."""

import json
import socket
from collections.abc import Iterator, Mapping
from typing import Any

MODERN, LEGACY, SSE = "2026-07-28", "2025-11-25", "sse"
Json = dict[str, Any]


class Http:
    """One kept-alive HTTP/1.1 connection to loopback."""

    def __init__(self, port: int, headers: Mapping[str, str]) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._file = self.socket.makefile("rb")
        self._common = {"Host": f"127.0.0.1:{port}", **headers}

    def send(self, method: str, target: str, headers: Mapping[str, str], body: bytes = b"") -> None:
        every = {**self._common, **headers, "Content-Length": len(body)}
        lines = "".join([f"{name}: {value}\r\n" for name, value in every.items()])
        self.socket.sendall(f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode() + body)

    def head(self) -> tuple[int, int]:
        """The reply's status and the length of its body."""
        status, length = int(self._file.readline().split()[1]), 0
        while line := self._file.readline().strip().lower():
            if line.startswith(b"content-length:"):
                length = int(line[15:])
        return status, length

    def reply(self) -> tuple[int, bytes]:
        status, length = self.head()
        return status, self._file.read(length)

    def events(self) -> Iterator[bytes]:
        """The data of each event, until the stream's last chunk. A cut stream raises."""
        while size := int(self._file.readline(), 16):
            for line in self._file.read(size + 2).splitlines():
                if line.startswith(b"data:"):
                    yield line[5:].strip()

    def close(self) -> None:
        self._file.close()
        self.socket.close()


class Session:
    """One client with one request in flight: `start` it, then take its `result`."""

    def __init__(self, port: int, path: str, transport: str, token: str | None = None) -> None:
        authorization = {"Authorization": f"Bearer {token}"} if token else {}
        self.transport, self.path, self._id = transport, path, 0
        self._headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self.http = Http(port, authorization)
        self.stream = None
        if transport == SSE:
            self.stream = Http(port, authorization)
            self.stream.send("GET", path, {"Accept": "text/event-stream"})
            _require(self.stream.head()[0] == 200, "the stream was refused")
            self.events = self.stream.events()
            self.path = next(self.events).decode()
        else:
            self._headers["MCP-Protocol-Version"] = transport
        if transport != MODERN:
            client = {"name": "wire", "version": "1"}
            hello = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": client}
            self.start("initialize", hello)
            self.result()
            self.post({"jsonrpc": "2.0", "method": "notifications/initialized"}, {})
            _require(self.http.reply()[0] == 202, "the handshake was refused")

    def start(self, method: str, params: Json) -> None:
        self._id += 1
        headers = {}
        if self.transport == MODERN:
            headers = {"Mcp-Method": method, "Mcp-Name": params.get("name", "")}
            envelope = {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientInfo": {"name": "wire", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": {},
            }
            params = params | {"_meta": envelope}
        self.post({"jsonrpc": "2.0", "id": self._id, "method": method, "params": params}, headers)

    def post(self, message: object, headers: Mapping[str, str]) -> None:
        self.http.send(
            "POST", self.path, {**self._headers, **headers}, json.dumps(message).encode()
        )

    def response(self) -> Json:
        status, body = self.http.reply()
        if self.stream:
            _require(status == 202, f"HTTP {status}: {body[:200]!r}")
            body = next(self.events)
        message: Json = json.loads(body)
        _require(message.get("id") == self._id, f"not the reply that was due: {body[:200]!r}")
        return message

    def result(self) -> Json:
        message = self.response()
        _require("result" in message, f"an error: {message.get('error')}")
        return dict(message["result"])

    def call(self, tool: str, **arguments: object) -> Json:
        self.start("tools/call", {"name": tool, "arguments": arguments})
        return self.result()

    def close(self) -> None:
        self.http.close()
        if self.stream:
            self.stream.close()


def fetch_token(port: int, client_id: str = "lab-client", secret: str = "lab-secret") -> str:
    http = Http(port, {"Content-Type": "application/x-www-form-urlencoded"})
    form = f"grant_type=client_credentials&client_id={client_id}&client_secret={secret}"
    http.send("POST", "/oauth/token", {}, form.encode())
    status, body = http.reply()
    http.close()
    _require(status == 200, f"no token: HTTP {status}")
    return str(json.loads(body)["access_token"])


def _require(condition: bool, failure: str) -> None:
    if not condition:
        raise RuntimeError(failure)
