"""`govlab-api up` and `down`: the lab's server in the background.

Once the server has its port, it writes the pid file and locks it for as long as it lives. So a
stale file never makes us end another program, and another's server is never taken for ours.
"""

import gc
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException

from filelock import FileLock, Timeout, lock_descriptor, unlock_descriptor

from govlab_common.cli import run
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
_SERVE = [sys.executable, "-P", "-m", "internal_api.background"]
if sys.platform == "win32":
    _APART = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    _STOP_SIGNALS = [signal.SIGTERM]  # which ends a process at once there
    _PID_OFFSET = 1  # the lock is on the first byte, which nobody else may then read
else:
    _APART = 0
    _STOP_SIGNALS = [signal.SIGTERM, signal.SIGKILL]
    _PID_OFFSET = 0


class BackgroundServer:
    def __init__(self) -> None:
        self._settings = settings = read_settings(ServerSettings)
        home = home_dir()
        host = settings.host.strip("[]")
        self._host = "localhost" if host in ("0.0.0.0", "::") else host
        self._port = port = settings.port
        named = f"[{self._host}]" if ":" in self._host else self._host
        self._url = f"http://{named}:{port}"
        self._log = home / "logs" / f"server-{port}.log"
        self._pid_file = home / f"server-{port}.pid"
        self._data_file = home / f"server-{port}.data"  # the GOVLAB_DATA of the pid's process

    def up(self) -> str:
        with self._one_at_a_time():
            if self._pid():
                if _until(self._is_healthy, START_SECONDS):
                    self._check_data()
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
            if not (pid := self._pid()):
                if self._is_healthy():
                    return f"The server at {self._url} was not started by `up` here: it stays."
                return f"No server is up on port {self._port}."
            for stop in _STOP_SIGNALS:
                with suppress(ProcessLookupError):
                    os.kill(pid, stop)
                if _until(lambda: not self._pid(), STOP_SECONDS):
                    return "The server is stopped."
        raise GovlabError("The server did not stop.", f"Its process id is {pid}.")

    def serve(self) -> None:
        """What the process in the background runs."""
        gc.disable()  # until it serves: the imports make many objects and little garbage
        from internal_api.gateway.serving import serve
        from internal_api.lab_api import LAB, LabSettings

        def claim_pid_file() -> None:
            self._data_file.write_text(read_settings(LabSettings).data, encoding="utf-8")
            self._pid_file.write_bytes(b" %d\n" % os.getpid())
            lock_descriptor(os.open(self._pid_file, os.O_RDWR))

        serve(LAB, self._settings, workers=1, on_port=claim_pid_file)

    def _check_data(self) -> None:
        wanted = os.environ.get("GOVLAB_DATA", "").strip().lower()
        with suppress(FileNotFoundError):
            served = self._data_file.read_text(encoding="utf-8")
            if wanted not in ("", served):
                raise GovlabError(
                    f"The server at {self._url} is up with GOVLAB_DATA={served}, not {wanted}.",
                    "Run `govlab-api down`, and then `govlab-api up`.",
                )

    def _pid(self) -> int | None:
        with suppress(FileNotFoundError), self._pid_file.open("r+b") as file:
            if not lock_descriptor(file.fileno(), blocking=False):
                file.seek(_PID_OFFSET)
                return int(file.read())
            unlock_descriptor(file.fileno())
        return None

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
        with self._log.open("wb") as log:
            child = subprocess.Popen(
                _SERVE,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=_APART,
            )
        try:
            if not _until(lambda: self._has_started(child), START_SECONDS):
                cause = f"The server did not answer at {self._url} in {START_SECONDS} s."
                raise GovlabError(cause, f"Its log is {self._log}.")
        except BaseException:
            child.kill()
            raise

    def _has_started(self, child: "subprocess.Popen[bytes]") -> bool:
        if (status := child.poll()) is not None:
            said = decode(self._log.read_bytes()).rpartition("error: ")[2][-500:].strip()
            kind = ConfigError if status == ConfigError.exit_status else GovlabError
            cause = f"The server did not start: {said or f'it exited with status {status}.'}"
            raise kind(cause, f"Its log is {self._log}.")
        return self._pid() is not None and self._is_healthy()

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


def _until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


if __name__ == "__main__":
    run(lambda: BackgroundServer().serve())
