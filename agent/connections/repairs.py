"""Puts a server's replies in order before the SDK reads them.

The SDK would refuse a whole list for one odd tool, and a whole result for one odd part.
"""

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from mcp.types import ContentBlock
from pydantic import TypeAdapter, ValidationError

from agent.connections.schemas import Flattened

MAX_DESCRIPTION = 8_000
MAX_SCHEMA = 200_000  # characters, with its references written out

Json = dict[str, Any]
log = logging.getLogger("govlab")


class Repairs:
    """A middleware of the SDK's client."""

    def __init__(self, server: str) -> None:
        self._server = server

    async def __call__(self, message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
        reply = await call_next(message)
        if message.method == "tools/list" and isinstance(reply.get("tools"), list):
            return reply | {"tools": list(filter(None, map(self._tool, reply["tools"])))}
        if message.method == "tools/call" and reply.keys() & {"content", "structuredContent"}:
            return repaired_result(reply)
        return reply

    def _tool(self, listed: object) -> Json | None:
        """Only the fields that we use, each of the right type."""
        if not isinstance(listed, dict) or not _text(listed.get("name")):
            log.warning("%s: a tool with no name is left out", self._server)
            return None
        name = listed["name"]
        takes = Flattened(listed.get("inputSchema", {}))
        if len(json.dumps(takes.schema)) > MAX_SCHEMA:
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
            "description": description[:MAX_DESCRIPTION],
            "inputSchema": takes.schema | {"type": "object"},
            "annotations": {"readOnlyHint": is_read_only},
        }
        gives = Flattened(listed.get("outputSchema", {}))
        if gives.schema.get("type") == "object":
            tool["outputSchema"] = gives.schema
        if gives.flaws and listed["outputSchema"] is not None:
            self._warn(name, f"has its results checked in part: their schema has {gives.flaws[0]}")
        return tool

    def _warn(self, tool: str, what: str) -> None:
        log.warning("%s: the tool %.100s %s", self._server, tool, what)


def repaired_result(reply: Json) -> Json:
    blocks = reply.get("content") or []
    if not isinstance(blocks, list):
        return reply
    result = reply | {"content": [_block(block) for block in blocks]}
    structured = result.pop("structuredContent", None)
    if structured is not None:  # older revisions allow only an object
        is_object = isinstance(structured, dict)
        result["structuredContent"] = structured if is_object else {"result": structured}
    return result


def _block(block: object) -> object:
    if isinstance(block, dict) and block.get("type") == "text" and _text(block.get("text")):
        return {"type": "text", "text": block["text"]}
    if isinstance(block, dict) and "type" in block:
        try:
            _BLOCK.validate_python(block, by_name=False)
        except ValidationError:
            pass
        else:
            return block
    return {"type": "text", "text": _text(block) or json.dumps(block, ensure_ascii=False)}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


_BLOCK: TypeAdapter[ContentBlock] = TypeAdapter(ContentBlock, config={"defer_build": True})
