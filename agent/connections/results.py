"""An MCP result as one text. Each of its parts is there, or is named as left out."""

import json
from typing import Any

from mcp.types import (
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ResourceLink,
    TextContent,
    TextResourceContents,
)

OTHER_PARTS = "_content"  # beside the structured fields, which stay where programs look for them
TOOK_EFFECT = "took_effect"


def as_text(result: CallToolResult) -> str:
    data = _as_data(result)
    return data if isinstance(data, str) else _json(data)


def unfit_result(result: CallToolResult, problem: str) -> str:
    """An error, so that nobody takes figures from it, which still says that the call was made."""
    error = f"The tool's result does not fit its own schema. {problem}."
    return _json({"error": error, TOOK_EFFECT: True, "result": _as_data(result)})


def _as_data(result: CallToolResult) -> Any:
    parts = [_text_of(block, is_alone=len(result.content) == 1) for block in result.content]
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


def _text_of(block: ContentBlock, is_alone: bool) -> str:
    if isinstance(block, TextContent):
        return block.text
    if isinstance(block, ResourceLink):
        about = " ".join(filter(None, [block.title or block.name, block.description]))
        return f"[resource_link: {block.uri}] {about}"
    if not isinstance(block, EmbeddedResource):
        return f"[{block.type}: not shown]"
    if isinstance(block.resource, TextResourceContents):
        text = block.resource.text
        return text if is_alone else f"[resource {block.resource.uri}]\n{text}"
    return f"[resource {block.resource.uri}: not text, and not shown]"


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
