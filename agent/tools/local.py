"""The local tools as a model sees them.

Every question builds these, so each imports its workings only when it is called.
"""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from langchain_core.tools import BaseTool, tool
from pydantic import BaseModel, ConfigDict, Field

from agent.settings import Settings

if TYPE_CHECKING:
    from agent.tools.sandbox import Sandbox


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _GrepArguments(_Arguments):
    pattern: str = Field(description="A regular expression. Start it with (?i) to ignore case.")
    path: str | None = Field(default=None, description="A file or folder; by default, all.")
    glob: str | None = Field(default=None, description='Only such files, like "*.{md,py}".')
    output_mode: Literal["content", "files_with_matches", "count"] = "content"


class _GlobArguments(_Arguments):
    pattern: str = Field(description='Like "docs/**/*.md"; ** is any number of folders.')


class _ReadArguments(_Arguments):
    path: str
    start_line: int = Field(default=1, ge=1)
    end_line: int | None = Field(default=None, ge=1, description="The last line to return.")


def local_tools(settings: Settings) -> list[BaseTool]:
    return [*file_tools(settings.workspace, settings.home), _tenant_tool(settings)]


def file_tools(folder: Path, home: Path | None = None) -> list[BaseTool]:
    def sandbox() -> "Sandbox":
        from agent.tools.sandbox import Sandbox

        return Sandbox(folder, home)

    @tool(args_schema=_GrepArguments)
    async def grep(
        pattern: str, path: str | None = None, glob: str | None = None, output_mode: str = "content"
    ) -> str:
        """Search the workspace's files. Returns only the matches, as file:line:text."""
        from agent.tools.grep import find_ripgrep, grep

        return await grep(
            sandbox(), pattern, path or ".", glob, output_mode, ripgrep=find_ripgrep()
        )

    @tool(args_schema=_GlobArguments)
    async def glob(pattern: str) -> str:
        """List the workspace's files whose paths match, newest first."""
        from agent.tools.files import find_files

        return await asyncio.to_thread(find_files, sandbox(), pattern)

    @tool(args_schema=_ReadArguments)
    async def read_file(path: str, start_line: int = 1, end_line: int | None = None) -> str:
        """Read a range of lines from a file of the workspace or of a skill, as line:text."""
        from agent.tools.files import read_lines

        return await asyncio.to_thread(read_lines, sandbox(), path, start_line, end_line)

    for file_tool in (tools := [grep, glob, read_file]):
        file_tool.metadata = {"read_only": True}
    return tools


def _tenant_tool(settings: Settings) -> BaseTool:
    @tool(parse_docstring=True)
    async def enrich_query_with_config(query: str, tenant_id: str) -> str:
        """Append a tenant's default filters to a query.

        Args:
            query: The user's question, as it was asked.
            tenant_id: A tenant's name in tenants.yaml.
        """
        from agent.tools.tenants import UnknownTenantError, enrich

        try:
            return enrich(query, tenant_id, settings.config_dir)
        except UnknownTenantError as error:
            raise ValueError(str(error)) from None  # the caller can correct this one

    return enrich_query_with_config
