"""`govlab-api up` and `down`: the lab's server in the background.

A process is taken for ours only if the pid file names it and it listens on the port. So a stale
file never makes us end another program, and another's server is never reported as the one started.
"""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException

import psutil
from filelock import FileLock, Timeout

from govlab_common.environment import home_dir, read_settings
from govlab_common.errors import ConfigError, GovlabError
from govlab_common.textfiles import decode
from internal_api.gateway.settings import ServerSettings

START_SECONDS = 60
STOP_SECONDS = 15
_POLL_SECONDS = 0.03
_CONNECT_SECONDS = 0.25  # a listener on this machine accepts at once; Windows takes 2 s to refuse
_REPLY_SECONDS = 2
# With -P, no file in the working folder is imported in place of one of ours.
_SERVE = [sys.executable, "-P", "-m", "internal_api.mcp_server"]


class BackgroundServer:
    def __init__(self) -> None:
        settings, home = read_settings(ServerSettings), home_dir()
        host = settings.host.strip("[]")
        self._host = "localhost" if host in ("0.0.0.0", "::") else host
        self._port = port = settings.port
        named = f"[{self._host}]" if ":" in self._host else self._host
        self._url = f"http://{named}:{port}"
        self._log = home / "logs" / f"server-{port}.log"
        self._pid_file = home / f"server-{port}.pid"

    def up(self) -> str:
        with self._one_at_a_time():
            if self._own_process():
                if _until(self._is_healthy, START_SECONDS):
                    return f"The server is already up at {self._url}/mcp"
                remedy = f"See {self._log}, then run `govlab-api down` and `govlab-api up`."
                raise GovlabError(f"The server at {self._url} does not answer.", remedy)
            if self._is_healthy():
                return (
                    f"A server is already up at {self._url}/mcp. It was started another way, or "
                    "with another GOVLAB_HOME, so its data and keys may differ."
                )
            # Windows and macOS would let us listen on loopback beside a program on all addresses.
            with suppress(OSError, UnicodeError), self._connect():
                raise GovlabError(
                    f"Port {self._port} is in use by another program.",
                    "Stop that program, or set GOVLAB_PORT to a free port.",
                )
            self._start()
        return f"The server is up at {self._url}/mcp; its log is {self._log}"

    def down(self) -> str:
        with self._one_at_a_time():
            if not (server := self._own_process()):
                if self._is_healthy():
                    return f"The server at {self._url} was not started by `up` here: it stays."
                return f"No server is up on port {self._port}."
            if not _stop(server):
                raise GovlabError("The server did not stop.", f"Its process id is {server.pid}.")
            self._pid_file.unlink()
        return "The server is stopped."

    @contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        try:
            with FileLock(self._pid_file.with_suffix(".lock"), timeout=2 * START_SECONDS):
                yield
        except Timeout:
            cause = f"Another `up` or `down` on port {self._port} has not ended."
            raise GovlabError(cause, "End it, and try again.") from None

    def _start(self) -> None:
        self._log.parent.mkdir(mode=0o700, exist_ok=True)
        flags = 0
        if sys.platform == "win32":  # apart from this console, its Ctrl-C and its closing
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        with self._log.open("wb") as log:
            child = psutil.Popen(
                _SERVE,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=flags,
            )
        try:
            self._pid_file.write_text(f"{child.pid}\n", encoding="utf-8")
            if not _until(lambda: self._has_started(child), START_SECONDS):
                cause = f"The server did not answer at {self._url} in {START_SECONDS} s."
                raise GovlabError(cause, f"Its log is {self._log}.")
        except BaseException:
            _stop(child)
            raise

    def _has_started(self, child: psutil.Popen) -> bool:
        if (status := child.poll()) is not None:
            said = decode(self._log.read_bytes()).rpartition("error: ")[2][-500:].strip()
            kind = ConfigError if status == ConfigError.exit_status else GovlabError
            cause = f"The server did not start: {said or f'it exited with status {status}.'}"
            raise kind(cause, f"Its log is {self._log}.")
        # On Windows an environment's Python is a launcher, and the server is its child.
        server = next(filter(self._listens, _family(child)), None)
        if server is None:
            return False
        self._pid_file.write_text(f"{server.pid}\n", encoding="utf-8")
        return self._is_healthy()

    def _own_process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(self._pid_file.read_bytes()))
            return process if self._listens(process) else None
        return None

    def _listens(self, process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            sockets = process.net_connections("tcp")
            return any(
                s.status == psutil.CONN_LISTEN and s.laddr.port == self._port for s in sockets
            )
        return False

    def _is_healthy(self) -> bool:
        # Many programs answer 200 at /healthz; few list tools too.
        return self._get("/healthz") != b"" and b'"inputSchema"' in self._get("/mcp/tools")

    def _get(self, path: str) -> bytes:
        """The start of a reply whose status is 200, or nothing."""
        with (
            suppress(OSError, UnicodeError, HTTPException),
            closing(HTTPConnection(self._host, self._port)) as connection,
        ):
            connection.sock = self._connect()
            connection.sock.settimeout(_REPLY_SECONDS)
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.read1(1 << 16) if reply.status == 200 else b""
        return b""

    def _connect(self) -> socket.socket:
        return socket.create_connection((self._host, self._port), _CONNECT_SECONDS)


def _family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def _stop(server: psutil.Process) -> bool:
    family = _family(server)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.Error):
                end(process)
        if _until(lambda: not any(map(_runs, family)), STOP_SECONDS):
            return True
    return False


def _runs(process: psutil.Process) -> bool:
    """A container may have nothing that reaps an orphan, which then stays as a zombie."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
