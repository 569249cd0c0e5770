"""One JSON line for every tool call, local or MCP, allowed or refused."""

import errno
import json
import logging
import os
import sys
import tempfile
import time
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from pathlib import Path

from langchain_core.messages import ToolMessage

from agent.graph import CallTool, Middleware, ToolRequest
from agent.middleware.writes import may_write
from agent.tracing.redact import Redactor

FORMAT_VERSION = 1
_ROOM_FOR_A_LINE = 4096
_LOCK_SECONDS = 5
log = logging.getLogger("govlab")


class AuditMiddleware(Middleware):
    """When the file cannot be written, reading goes on with a warning, and writing does not."""

    def __init__(self, path: Path, redactor: Redactor) -> None:
        self._path = path
        self._redactor = redactor
        self._is_failing = False

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        now, started, outcome = datetime.now(UTC), time.perf_counter(), "interrupted"
        try:
            if may_write(request) and not self._can_record():
                cause = f"{request.name} was not run, since the audit cannot record it."
                reply = request.error(cause, refused=True)
            else:
                reply = await call(request)
            outcome = "ok" if reply.status == "success" else "error"
            outcome = "refused" if reply.response_metadata.get("refused") else outcome
            return reply
        except Exception:
            outcome = "error"
            raise
        finally:
            entry = {
                "version": FORMAT_VERSION,
                "time": now.isoformat(timespec="milliseconds"),
                "tool": self._redactor.text(request.name),
                "arguments": self._redactor.value(request.arguments),
                "outcome": outcome,
                "duration_ms": round((time.perf_counter() - started) * 1000, 1),
            }
            self._record(f"{json.dumps(entry, ensure_ascii=False)}\n".encode(errors="replace"))

    def _can_record(self) -> bool:
        try:
            _append(self._path, b"")
            with tempfile.TemporaryFile(dir=self._path.parent) as trial:
                trial.write(bytes(_ROOM_FOR_A_LINE))
        except OSError as error:
            self._warn(error)
            return False
        return True

    def _record(self, line: bytes) -> None:
        try:
            _append(self._path, line)
        except OSError as error:
            self._warn(error)
        else:
            self._is_failing = False

    def _warn(self, error: OSError) -> None:
        if not self._is_failing:
            remedy = "No tool may write until there is space, or another GOVLAB_HOME."
            cause = error.strerror or "another program holds it"
            log.warning("cannot write the audit, %s: %s. %s", self._path, cause, remedy)
        self._is_failing = True


def _append(path: Path, line: bytes) -> None:
    """All of the line, or none. One write keeps lines apart when processes share the file."""
    with _alone_with(path), open(path, "a+b", buffering=0, opener=_private) as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            line = line if file.read(1) == b"\n" else b"\n" + line  # after a crash's half line
        written = file.write(line)
        if written < len(line):
            file.truncate(file.tell() - written)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _alone_with(path: Path) -> AbstractContextManager[object]:
    """Windows appends by seeking and then writing, so two processes can write at one place."""
    if sys.platform == "win32":
        from filelock import FileLock

        return FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS, poll_interval=0.005)
    return nullcontext()


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
