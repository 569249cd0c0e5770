"""The log: one JSON object a line on standard error, with no secret in it."""

import json
import logging
import os
import re
import sys
import time
from urllib.parse import unquote

_SIGNED_TOKEN = r"eyJ[\w-]+\.[\w-]+\.[\w-]*"


class JsonFormatter(logging.Formatter):
    """Add fields to a line with `extra={"fields": {...}}`.

    No line holds a header, a body or an HTTP query. The scrubbing is for what a caller
    puts in a path, and for what a library puts in an exception.
    """

    def __init__(self, secrets: list[str]) -> None:
        super().__init__()
        written = [json.dumps(secret)[1:-1] for secret in sorted(secrets, key=len, reverse=True)]
        self._secret = re.compile("|".join([_SIGNED_TOKEN, *map(re.escape, written)]))

    def format(self, record: logging.LogRecord) -> str:
        moment = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(record.created))
        line = {
            "time": f"{moment}.{int(record.msecs):03d}Z",
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return self._secret.sub("[redacted]", json.dumps(line, default=str))


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter(_secrets_in_environment()))
    # Libraries stay at warnings whatever the level: their debug lines hold tokens and bodies.
    logging.basicConfig(level=max(logging.WARNING, _number(level)), handlers=[handler], force=True)
    logging.getLogger("govlab").setLevel(_number(level))
    logging.captureWarnings(True)


def _number(level: str) -> int:
    return logging.getLevelNamesMapping()[level.upper()]


def _secrets_in_environment() -> list[str]:
    secrets = []
    for name, value in os.environ.items():
        if re.fullmatch(r"GOVLAB_\w*(SECRET|KEY|PASSWORD)", name):
            secrets.append(value)
        elif re.fullmatch(r"GOVLAB_\w*URL", name) and (found := re.search(r"//.*?:(.*)@", value)):
            secrets += [found[1], unquote(found[1])]
    return [secret for secret in secrets if len(secret) >= 6]
