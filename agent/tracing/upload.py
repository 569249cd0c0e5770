"""Sends finished traces to LangSmith in the background, without ever holding up the exit.

The SDK's own background thread is not used: at exit it waits minutes for a silent server.
"""

import asyncio
import logging
import os
import queue
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from agent.tracing.redact import Redactor
from agent.tracing.remote import LangSmith, variable
from govlab_common.errors import GovlabError

PATIENCE_SECONDS = 2.0
MAX_WAITING = 100

log = logging.getLogger("govlab")


def tracing_is_on() -> bool:
    # LangChain refuses to run when it sees this old name while its own tracing is off.
    if old := os.environ.pop("LANGCHAIN_TRACING", None):
        os.environ.setdefault("LANGSMITH_TRACING", old)
    return (variable("TRACING_V2") or variable("TRACING")).lower() in ("true", "1")


@dataclass
class Upload:
    trace_id: str
    deadline: float
    awaited: bool
    sent: bool = False
    url: str | None = None
    done: threading.Event = field(default_factory=threading.Event)

    async def settled(self) -> None:
        if self.awaited:
            await asyncio.to_thread(self.wait)

    def wait(self) -> None:
        self.done.wait(max(0, self.deadline - time.monotonic()))


class Uploader:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._queue: queue.SimpleQueue[tuple[Upload, list[dict[str, Any]]] | None]
        self._queue = queue.SimpleQueue()
        self._pending: list[Upload] = []
        self._closed = False
        threading.Thread(target=self._work, name="langsmith", daemon=True).start()

    def submit(self, runs: list[dict[str, Any]]) -> Upload:
        now = time.monotonic()
        self._pending = [upload for upload in self._pending if not upload.done.is_set()]
        # While LangSmith is behind, a conversation does not wait for it at each question.
        behind = bool(self._pending) and self._pending[0].deadline <= now
        upload = Upload(runs[0]["id"], now + PATIENCE_SECONDS, awaited=not behind)
        if len(self._pending) >= MAX_WAITING:
            self._warn(upload, f"{MAX_WAITING} traces are waiting for LangSmith.")
            upload.done.set()
        else:
            self._pending.append(upload)
            self._queue.put((upload, runs))
        return upload

    def close(self) -> None:
        self._queue.put(None)
        if self._pending:
            self._pending[-1].wait()
        self._closed = True
        for upload in self._pending:
            if not (upload.sent or upload.done.is_set()):
                self._warn(upload, f"LangSmith did not answer in {PATIENCE_SECONDS:g} s.")
        self._pending = []

    def _work(self) -> None:
        service = None
        while job := self._queue.get():
            upload, runs = job
            try:
                service = service or LangSmith()
                service.send(runs)
                upload.sent = True
                upload.url = service.url(runs[0])
            except GovlabError as error:
                if not self._closed:
                    self._warn(upload, f"{error.cause} {error.remedy}")
            finally:
                upload.done.set()

    def _warn(self, upload: Upload, cause: str) -> None:
        log.warning(
            "the trace was not uploaded. %s To send the local one later: govlab trace push %s",
            self._redactor.text(cause),
            upload.trace_id,
        )
