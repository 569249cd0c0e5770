"""One JSON line for every tool call, local or MCP, allowed or refused."""

import json
import os
import time
from datetime import UTC, datetime
from pathlib import Path

from langchain_core.messages import ToolMessage

from agent.graph import CallTool, Middleware, ToolRequest
from agent.tracing.redact import Redactor

FORMAT_VERSION = 1


class AuditMiddleware(Middleware):
    def __init__(self, path: Path, redactor: Redactor) -> None:
        self._path = path
        self._redactor = redactor

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        # Opened first: a call that cannot be recorded is not made.
        audit = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        now, started, outcome = datetime.now(UTC), time.perf_counter(), "interrupted"
        try:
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
            # One write to an appending file keeps lines whole when processes share it.
            with os.fdopen(audit, "wb", buffering=0) as file:
                file.write(f"{json.dumps(entry, ensure_ascii=False)}\n".encode(errors="replace"))
