"""The agent's log: plain lines on stderr, redacted."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from agent.tracing.redact import RedactingFilter, Redactor
from govlab_common.cli import printable


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        return printable(prefix + record.getMessage())


@contextmanager
def logging_to_stderr(redactor: Redactor) -> Iterator[None]:
    """Libraries' records are dropped: their faults reach the user as errors with a remedy."""
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter("govlab"))
    handler.addFilter(RedactingFilter(redactor))
    handler.setFormatter(_Lines())
    logging.getLogger("govlab").setLevel(logging.INFO)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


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
