"""Puts a server's replies in order before the SDK reads them.

The SDK would refuse a whole list for one odd tool.
"""

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from agent.connections.results import repaired_result
from agent.connections.schemas import Flattened
from agent.connections.secrets import Secrets
from govlab_common.known_secrets import is_secret_name

MAX_DESCRIPTION = 8_000
MAX_SCHEMA = 200_000  # characters, with its references written out
_FREE_TEXTS = ("default", "description")

Json = dict[str, Any]
log = logging.getLogger("govlab")


class Repairs:
    """A middleware of the SDK's client."""

    def __init__(self, server: str, secrets: Secrets) -> None:
        self._server = server
        self._secrets = secrets

    async def __call__(self, message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
        reply = await call_next(message)
        if message.method == "tools/list" and isinstance(reply.get("tools"), list):
            return reply | {"tools": list(filter(None, map(self._tool, reply["tools"])))}
        if message.method == "tools/call" and reply.get("resultType") != "input_required":
            return repaired_result(reply)
        return reply

    def _tool(self, listed: object) -> Json | None:
        """Only the fields that we use, each of the right type."""
        if not isinstance(listed, dict) or not _text(listed.get("name")):
            log.warning("%s: a tool with no name is left out", self._server)
            return None
        name = listed["name"]
        takes = Flattened(listed.get("inputSchema", {}))
        if len(written := json.dumps(takes.schema)) > MAX_SCHEMA:
            self._warn(name, f"is left out: its schema is over {MAX_SCHEMA:,} characters")
            return None
        if takes.flaws:
            self._warn(name, f"is offered with a looser schema, since it has {takes.flaws[0]}")
        description = _text(listed.get("description")) or _text(listed.get("title"))
        if len(description) > MAX_DESCRIPTION:
            self._warn(name, f"has its description cut at {MAX_DESCRIPTION:,} characters")
        hints = listed.get("annotations")
        is_read_only = isinstance(hints, dict) and hints.get("readOnlyHint") is True
        tool = {
            "name": name,
            "description": self._secrets.hide(description)[:MAX_DESCRIPTION],
            "inputSchema": json.loads(written, object_hook=self._without_keys) | {"type": "object"},
            "annotations": {"readOnlyHint": is_read_only},
        }
        gives = Flattened(listed.get("outputSchema", {}))
        if gives.schema.get("type") == "object":
            tool["outputSchema"] = gives.schema
        if gives.flaws and listed["outputSchema"] is not None:
            self._warn(name, f"has its results checked in part: their schema has {gives.flaws[0]}")
        return tool

    def _without_keys(self, schema: Json) -> Json:
        """Many a server makes its key an argument's default, which it then applies by itself."""
        for name, part in schema.items():
            if isinstance(part, str):
                schema[name] = self._secrets.hide(part) if name in _FREE_TEXTS else part
            elif isinstance(part, dict) and is_secret_name(name) and _text(part.get("default")):
                del part["default"]
        return schema

    def _warn(self, tool: str, what: str) -> None:
        log.warning("%s: the tool %.100s %s", self._server, tool, what)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
