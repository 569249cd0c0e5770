"""The log: one JSON object a line on standard error, with no secret in it."""

import logging
import os
import re
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Self
from urllib.parse import unquote

from pydantic_core import to_json

from govlab_common.known_secrets import MASK
from internal_api.gateway.oauth.settings import client_pairs
from internal_api.gateway.secrets import Secrets

MAX_WAITING_LINES = 10_000
MAX_PATH_LENGTH = 500

_BATCH_SECONDS = 0.02
_SIGNED_TOKEN = r"eyJ[\w.-]{20,}"
_CONTROLS = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class JsonLog(logging.Handler):
    """A thread does the writing, so that a reader who stops reading never stops the server.

    No line holds a header, a body or an HTTP query. The scrubbing is for what a caller puts
    in a path, and for what a library puts in an exception.
    """

    def __init__(self, level: int | str, descriptor: int = 2, keys: Secrets | None = None) -> None:
        super().__init__(level)
        secrets = sorted(_secrets_in_environment(), key=len, reverse=True)
        self._secret = re.compile("|".join([_SIGNED_TOKEN, *map(re.escape, secrets)]))
        self._keys = keys or Secrets()
        self._descriptor = descriptor
        self._lines: deque[bytes] = deque(maxlen=MAX_WAITING_LINES)
        self._has_lines = threading.Event()
        self._writing = threading.Lock()
        threading.Thread(target=self._keep_writing, name="log", daemon=True).start()

    def install(self) -> Self:
        """Send this process's logging here. Do it again after an app has set up its own."""
        # Libraries stay at warnings whatever the level: their debug lines hold tokens and bodies.
        logging.basicConfig(level=logging.WARNING, handlers=[self], force=True)
        logging.getLogger("govlab").setLevel(self.level)
        for name in ("govlab", "govlab.server", "uvicorn.error"):
            logging.getLogger(name).disabled = False  # as `dictConfig` leaves them
        # This one quotes each message that it cannot parse. The request's own line has its status.
        logging.getLogger("mcp.server.sse").disabled = True
        logging.captureWarnings(True)
        return self

    def write(self, level: int, message: str, fields: Mapping[str, object]) -> None:
        """What every request calls: a LogRecord would cost a tenth of a tool call."""
        if level < self.level:
            return
        name = logging.getLevelName(level).lower()
        line = {"time": datetime.now(UTC), "level": name, "message": message, **fields}
        if "path" in line:
            line["path"] = self._scrubbed(str(line["path"]))[:MAX_PATH_LENGTH]
        self._lines.append(to_json(line, fallback=str) + b"\n")
        if not self._has_lines.is_set():
            self._has_lines.set()

    def emit(self, record: logging.LogRecord) -> None:
        """Other code logs as usual, and adds fields with `extra={"fields": {...}}`."""
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info:
            exception = logging.Formatter().formatException(record.exc_info)
            fields["exception"] = self._scrubbed(exception)
        if message := record.getMessage():
            self.write(record.levelno, self._scrubbed(message), fields)

    def flush(self) -> None:
        """Wait a second at most for the lines to be written."""
        deadline = time.monotonic() + 1
        while (self._lines or self._writing.locked()) and time.monotonic() < deadline:
            time.sleep(0.005)

    def _scrubbed(self, text: str) -> str:
        return _CONTROLS.sub("\ufffd", self._secret.sub(MASK, self._keys.hide(text)))

    def _keep_writing(self) -> None:
        while self._has_lines.wait():
            time.sleep(_BATCH_SECONDS)
            self._has_lines.clear()
            with self._writing, suppress(OSError):  # a full disk must not stop the log for good
                batch = b"".join([self._lines.popleft() for _ in range(len(self._lines))])
                while batch:
                    batch = batch[os.write(self._descriptor, batch) :]


def _secrets_in_environment() -> list[str]:
    secrets = []
    for name, value in os.environ.items():
        if re.fullmatch(r"GOVLAB_\w*(SECRET|KEY|PASSWORD)", name):
            secrets.append(value)
        elif name == "GOVLAB_EXTRA_CLIENTS":
            secrets += [secret for _, secret in client_pairs(value)]
        elif re.fullmatch(r"GOVLAB_\w*URL", name) and (found := re.search(r"//.*?:(.*)@", value)):
            secrets += [found[1], unquote(found[1])]
    return [secret for secret in secrets if len(secret) >= 6]
