"""Plain ways to talk to our server, and a server whose data arrive when a test says so."""

import http.client
import json
import sys
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.wire import LEGACY, MODERN, SSE, Session, fetch_token
from tests.support.processes import REPO, Server, answers, isolated_env, running, wait_until

TRANSPORTS = [MODERN, LEGACY, SSE]
LAB_ARGUMENTS = {"municipio": "Florianópolis", "year": 2024, "function": "saúde"}
LAB_CALL = {"name": "get_budget", "arguments": LAB_ARGUMENTS}
LAB_AMOUNT = "571520675.12"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def fetch(server, path, method="GET", body=None, headers=None, address="127.0.0.1"):
    with closing(http.client.HTTPConnection(address, server.port, timeout=60)) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


def bearer(server):
    return {"Authorization": f"Bearer {fetch_token(server.port)}"}


def session(server, transport, path="/mcp"):
    return closing(Session(server.port, path, transport, fetch_token(server.port)))


def amount(result):
    return result["structuredContent"]["functions"][0]["liquidado"]


def problem(result):
    assert result["isError"] and "structuredContent" not in result
    return json.loads(result["content"][0]["text"])


def log_lines(server):
    """Every whole line of the log. One that is not JSON fails the test."""
    return [json.loads(line) for line in server.log.read_bytes().split(b"\n")[:-1]]


def metric(server, sample):
    lines = fetch(server, "/metrics").body.decode().splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(sample + " "))


# The real command, with each read of a report held until the file `release` exists.
_HELD_SERVER = """
import asyncio, os, pathlib, uuid
from internal_api import cli
from internal_api.gateway import serving
from internal_api.gateway.http import gate, protocol
from internal_api.gateway.bridge import streams
from internal_api.sources.demo import DemoSource

async def held(self, *arguments, read=DemoSource.filing):
    pathlib.Path(f"held-{uuid.uuid4()}").touch()
    while not os.path.exists("release"):
        await asyncio.sleep(0.02)
    return await read(self, *arguments)

DemoSource.filing = held
"""


@contextmanager
def held_server(home, constants=""):
    """`constants` is a line of Python that changes the server's deadlines."""
    env = isolated_env(home, GOVLAB_RATE_LIMIT=0, PYTHONPATH=REPO)
    command = [sys.executable, "-c", f"{_HELD_SERVER}\n{constants}\ncli.main()", "serve"]
    with running(command, home / "server.log", env=env, cwd=home) as process:
        server = Server(process, int(env["GOVLAB_PORT"]), home, home / "server.log")
        wait_until(lambda: process.poll() is not None or answers(f"{server.url}/healthz"), "it")
        assert process.poll() is None, server.log.read_text(encoding="utf-8")
        yield server


@contextmanager
def token_adding_proxy(server):
    """For clients that cannot send a token. Every other header passes as it came."""
    authorization = bearer(server)["Authorization"]

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as out:
                out.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
                for name, value in [*self.headers.items(), ("Authorization", authorization)]:
                    out.putheader(name, value)
                out.endheaders(body)
                response = out.getresponse()
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.read())

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()
