"""An MCP tool as a LangChain tool."""

import json
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from mcp import MCPError
from mcp.types import CallToolResult, EmbeddedResource, TextContent, Tool

from agent.connections.faults import Fault
from agent.connections.link import Link
from agent.connections.schemas import Schema
from agent.tracing.record import step

REQUEST_META = "govlab/request"


class McpTool(BaseTool):
    call: Callable[[dict[str, Any]], Awaitable[str]]

    def _run(self, /, **arguments: Any) -> str:
        raise NotImplementedError("MCP tools are asynchronous: use ainvoke.")

    async def _arun(self, /, **arguments: Any) -> str:
        return await self.call(arguments)


def langchain_tool(link: Link, tool: Tool) -> BaseTool:
    takes = Schema(tool.input_schema)
    gives = Schema(tool.output_schema) if tool.output_schema else None

    async def call(arguments: dict[str, Any]) -> str:
        # Arguments that are wrong never meet a token, or the network.
        arguments = takes.tidied(arguments)
        if problems := takes.problems(arguments):
            raise ToolException(f"Wrong arguments. {'; '.join(problems)}.")
        if not _can_be_sent(arguments):
            raise ToolException(
                "Wrong arguments. They hold text or numbers that JSON cannot carry."
            )
        try:
            result = await link.call(tool.name, arguments)
        except MCPError as error:
            raise ToolException(link.secrets.quote(error.message)) from None
        except Fault as fault:
            if fault.status:
                with step(
                    f"MCP tools/call {tool.name}", metadata={"status": fault.status}, kind="request"
                ) as run:
                    run.fail(f"HTTP {fault.status}")
            raise
        _record_request(result)
        text = link.secrets.hide(_text_of(result))
        if result.is_error:
            raise ToolException(text or "The tool failed, and did not say why.")
        if gives and (problems := gives.problems(result.structured_content)):
            wrong = link.secrets.quote(problems[0])
            raise ToolException(f"The tool's result does not fit its own schema. {wrong}.")
        return text

    return McpTool(
        # Model providers take no other characters in a tool's name, and no more of them.
        name=re.sub(r"[^A-Za-z0-9_-]", "_", f"{link.name}_{tool.name}")[:64],
        description=tool.description or tool.title or tool.name,
        args_schema={"properties": {}} | tool.input_schema,
        metadata={
            "server": link.name,
            "name": tool.name,  # as its server knows it
            "read_only": bool(tool.annotations and tool.annotations.read_only_hint),
        },
        handle_tool_error=True,
        call=call,
    )


def _can_be_sent(arguments: dict[str, Any]) -> bool:
    try:
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, TypeError, RecursionError):
        return False
    return True


def _text_of(result: CallToolResult) -> str:
    if result.structured_content is not None and not (result.is_error and result.content):
        return json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":"))
    return "\n".join(map(_text_of_block, result.content))


def _text_of_block(block: Any) -> str:
    if isinstance(block, TextContent):
        return block.text
    if isinstance(block, EmbeddedResource) and hasattr(block.resource, "text"):
        return block.resource.text
    return f"[{block.type}: {getattr(block, 'uri', 'not shown')}]"


def _record_request(result: CallToolResult) -> None:
    """A server may report the API request behind a call. It becomes a child run."""
    made = (result.meta or {}).get(REQUEST_META)
    if not isinstance(made, dict) or not {"method", "path"} <= made.keys():
        return
    took = made.get("duration_ms")
    started = time.perf_counter() - took / 1000 if isinstance(took, int | float) else None
    name = f"{made['method']} {made['path']}"[:300]
    with step(name, metadata=made, started=started, kind="request") as run:
        run.finish({"status": made.get("status")})
        if result.is_error:
            run.fail(f"HTTP {made.get('status')}")
