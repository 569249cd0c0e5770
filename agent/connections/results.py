"""An MCP result as one text. Each of its parts is there, or is named as left out."""

import json
from typing import Any

from mcp import MCPError
from mcp.types import CallToolResult, TextContent

from govlab_common.cutting import compact

OTHER_PARTS = "_content"  # beside the structured fields, which stay where programs look for them
TOOK_EFFECT = "took_effect"
_FIELDS = ("content", "structuredContent", "isError", "resultType", "_meta")


def repaired_result(reply: dict[str, Any]) -> dict[str, Any]:
    """With every part as text, since the SDK would refuse a whole result for one odd part."""
    blocks = reply.get("content") or []
    if isinstance(blocks, int | float):  # no result at all
        return reply
    blocks = blocks if isinstance(blocks, list) else [blocks]
    texts = [_text_of(block, is_alone=len(blocks) == 1) for block in blocks]
    if others := {name: value for name, value in reply.items() if value and name not in _FIELDS}:
        texts.append(compact(others))
    result = {
        "content": [{"type": "text", "text": text} for text in texts],
        "isError": reply.get("isError") not in (None, False, "false"),
        "resultType": "complete",
        "_meta": reply["_meta"] if isinstance(reply.get("_meta"), dict) else {},
    }
    structured = reply.get("structuredContent")
    if structured is not None:  # older revisions allow only an object
        is_object = isinstance(structured, dict)
        result["structuredContent"] = structured if is_object else {"result": structured}
    return result


def as_text(result: CallToolResult) -> str:
    data = _as_data(result)
    return data if isinstance(data, str) else compact(data)


def refusal_text(error: MCPError) -> str:
    return f"{error.message}\n{compact(error.data)}" if error.data else error.message


def unfit_result(result: CallToolResult, problem: str) -> str:
    """An error, so that nobody takes figures from it, which still says that the call was made."""
    error = f"The tool's result does not fit its own schema. {problem}."
    return compact({"error": error, TOOK_EFFECT: True, "result": _as_data(result)})


def _text_of(block: object, is_alone: bool) -> str:
    match block:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case {"type": "image" | "audio" as kind}:
            return f"[{kind}: not shown]"
        case {"type": "resource_link", "uri": uri, **rest}:
            about = [rest.get("title") or rest.get("name"), rest.get("description")]
            return f"[resource_link: {uri}] {' '.join(map(str, filter(None, about)))}"
        case {"type": "resource", "resource": {"uri": uri, "text": str(text)}}:
            return text if is_alone else f"[resource {uri}]\n{text}"
        case {"type": "resource", "resource": {"uri": uri, "blob": _}}:
            return f"[resource {uri}: not text, and not shown]"
    return compact(block)


def _as_data(result: CallToolResult) -> Any:
    parts = [block.text for block in result.content if isinstance(block, TextContent)]
    structured = result.structured_content
    if structured is None:
        return "\n".join(parts)
    others = _not_in(structured, parts)
    while OTHER_PARTS in structured and others:
        structured = {"result": structured}
    return structured | {OTHER_PARTS: "\n".join(others)} if others else structured


def _not_in(structured: dict[str, Any], parts: list[str]) -> list[str]:
    """Most servers repeat the structured content as text: whole, or unwrapped, or item by item."""
    wholes = [structured, *structured.values()] if len(structured) == 1 else [structured]
    values = [_parsed(part) for part in parts]
    if parts in wholes or values in wholes:
        return []
    pairs = zip(parts, values, strict=True)
    return [part for part, value in pairs if part and part not in wholes and value not in wholes]


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
