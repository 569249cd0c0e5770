"""Keeps a tool's result to a size that a model and a trace can take, and says what was cut."""

import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any

from langchain_core.messages import ToolMessage

from agent.graph import CallTool, Middleware, ToolRequest, tool_output

_NOTICE = "[truncated: the result has {:,} characters, and the limit is {:,}. Ask for less.]"
_NOTICE_ROOM = 200
_MARK_ROOM = 40
_MAX_DEPTH = 10  # each level measures all that is beneath it
_LAST_WORD = re.compile(r"""(?<![^\s"',])[^\s"',]{1,4000}\Z""")


class ResultsMiddleware(Middleware):
    def __init__(self, max_characters: int) -> None:
        self._limit = max_characters

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        reply = await call(request)
        if len(reply.text) <= self._limit:
            return reply
        notice, room = _NOTICE.format(len(reply.text), self._limit), self._limit - _NOTICE_ROOM
        output = tool_output(reply)
        content = f"{_start_of(reply.text, room)}\n{notice}"
        if isinstance(output, dict | list):
            with suppress(RecursionError):
                # In a shape of its own, so that no program takes the part for the whole.
                content = _json({"notice": notice, "part": _part_of(output, room)})
        return reply.model_copy(update={"content": content})


def _part_of(value: Any, room: int, depth: int = 0) -> Any:
    """Whole items from a list's start, and a share of each field, within `room` characters."""
    if len(_json(value)) <= room:
        return value
    if isinstance(value, list) and depth < _MAX_DEPTH:
        return _first_items(value, room - _MARK_ROOM, depth + 1)
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        return _shared_fields(value, room - _MARK_ROOM, depth + 1)
    if not isinstance(value, str):
        return "…"
    start = _start_of(value, room - 3)
    while start and (excess := len(_json(start)) + 1 - room) > 0:  # escapes take room too
        start = _start_of(start, len(start) - excess // 6 - 1)
    return f"{start}…"


def _first_items(items: list[Any], room: int, depth: int) -> list[Any]:
    kept: list[Any] = []
    for item in items:
        size = len(_json(item)) + 1
        if size > room:
            if not kept and room > _MARK_ROOM:
                kept.append(_part_of(item, room, depth))
            break
        kept.append(item)
        room -= size
    return kept if len(kept) == len(items) else [*kept, f"… {len(items) - len(kept):,} more items"]


def _shared_fields(fields: dict[str, Any], room: int, depth: int) -> dict[str, Any]:
    """Small fields come first, so that a total or a cursor after a long list is kept."""
    sizes = {name: len(_json(value)) for name, value in islice(fields.items(), room)}
    kept: dict[str, Any] = {}
    for name in sorted(sizes, key=sizes.__getitem__):
        overhead = len(_json(name)) + 2
        share = min(room, max(room // (len(fields) - len(kept)), 1000)) - overhead
        if share < min(sizes[name], 2 * _MARK_ROOM):
            break
        kept[name] = _part_of(fields[name], share, depth)
        room -= overhead + len(_json(kept[name]))
    in_order = {name: kept[name] for name in sizes if name in kept}
    left_out = len(fields) - len(kept)
    return in_order | {"…": f"{left_out:,} more fields"} if left_out else in_order


def _start_of(text: str, length: int) -> str:
    """Cut between words: half a number is a wrong one, and half a secret is not recognised."""
    start = text[: max(0, length)]
    cut_word = _LAST_WORD.search(start, max(0, len(start) - 4000)) if start != text else None
    return start[: cut_word.start()] if cut_word else start


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
