"""The agent's log: plain lines on stderr, redacted."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from agent.tracing.redact import RedactingFilter, Redactor
from govlab_common.cli import printable

_REPEAT_SECONDS = 5


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        return printable(prefix + record.getMessage())


class _Once(logging.Filter):
    """Calls that are refused together would each say so. The trace keeps every one."""

    def __init__(self) -> None:
        super().__init__()
        self._recent: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        since = record.created - _REPEAT_SECONDS
        self._recent = {line: at for line, at in self._recent.items() if at > since}
        is_new = record.getMessage() not in self._recent
        self._recent.setdefault(record.getMessage(), record.created)
        return is_new


@contextmanager
def logging_to_stderr(redactor: Redactor) -> Iterator[None]:
    """Libraries' records are dropped: their faults reach the user as errors with a remedy."""
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter("govlab"))
    handler.addFilter(_Once())
    handler.addFilter(RedactingFilter(redactor))
    handler.setFormatter(_Lines())
    log = logging.getLogger("govlab")
    level_before = log.level
    log.setLevel(logging.INFO)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        log.setLevel(level_before)


@contextmanager
def logged_lines() -> Iterator[list[str]]:
    """Collect what the block logs."""
    lines: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        lines.append(record.getMessage())
        return True

    logging.getLogger("govlab").addFilter(keep)
    try:
        yield lines
    finally:
        logging.getLogger("govlab").removeFilter(keep)
