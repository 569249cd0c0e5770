"""An MCP tool as a LangChain tool."""

import hashlib
import json
import re
import time
from collections.abc import Awaitable, Callable, Collection
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from mcp import MCPError
from mcp.types import CallToolResult, Tool

from agent.connections.faults import Fault
from agent.connections.link import Link
from agent.connections.results import as_text, refusal_text, unfit_result
from agent.connections.schemas import as_one_object
from agent.connections.validation import Validator
from agent.tracing.record import step

REQUEST_META = "govlab/request"
MAX_NAME = 64  # model providers take no more characters, and no others than those of _name_for


class McpTool(BaseTool):
    call: Callable[[dict[str, Any]], Awaitable[str]]

    def _run(self, /, **arguments: Any) -> str:
        raise NotImplementedError("MCP tools are asynchronous: use ainvoke.")

    async def _arun(self, /, **arguments: Any) -> str:
        return await self.call(arguments)


def langchain_tool(link: Link, tool: Tool, taken: Collection[str]) -> BaseTool:
    """`taken` are the names that other tools have."""
    takes = Validator(tool.input_schema)
    gives = Validator(tool.output_schema) if tool.output_schema else None

    async def call(arguments: dict[str, Any]) -> str:
        # Arguments that are wrong never meet a token, or the network.
        if problems := takes.problems(arguments, quoting=True):
            raise ToolException(f"Wrong arguments. {'; '.join(problems)}.")
        if not _can_be_sent(arguments):
            raise ToolException(
                "Wrong arguments. They hold text or numbers that JSON cannot carry."
            )
        try:
            result = await link.call(tool.name, arguments)
        except MCPError as error:
            raise ToolException(refusal_text(error)) from None
        except Fault as fault:
            if fault.status:
                with step(
                    f"MCP tools/call {tool.name}", metadata={"status": fault.status}, kind="request"
                ) as run:
                    run.fail(f"HTTP {fault.status}")
            raise
        _record_request(result)
        if result.is_error:
            raise ToolException(as_text(result) or "The tool failed, and did not say why.")
        if gives and (problems := gives.problems(result.structured_content)):
            raise ToolException(unfit_result(result, problems[0]))
        return as_text(result)

    return McpTool(
        name=_name_for(link.name, tool.name, taken),
        description=tool.description or tool.title or tool.name,
        args_schema=as_one_object(tool.input_schema),
        metadata={
            "server": link.name,
            "name": tool.name,  # as its server knows it
            "read_only": bool(tool.annotations and tool.annotations.read_only_hint),
        },
        handle_tool_error=True,
        call=call,
    )


def _name_for(server: str, tool: str, taken: Collection[str]) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}_{tool}")[:MAX_NAME]
    if name not in taken:
        return name
    mark = hashlib.sha256(f"{server} {tool}".encode()).hexdigest()[:8]
    return f"{name[: MAX_NAME - len(mark) - 1]}_{mark}"


def _can_be_sent(arguments: dict[str, Any]) -> bool:
    try:
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, TypeError, RecursionError):
        return False
    return True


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
