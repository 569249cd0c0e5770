"""`govlab-api`: the server and its data."""

from typing import Annotated

import typer

from govlab_common.cli import run
from govlab_common.environment import read_settings
from govlab_common.errors import ConfigError
from internal_api import store_commands

app = typer.Typer(
    help="The lab's REST API and MCP server, and its data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def serve(
    workers: Annotated[
        int, typer.Option(min=1, max=64, help="Processes. Several serve no legacy SSE.")
    ] = 1,
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Serve MCP on standard input and output.")
    ] = False,
    analysis: Annotated[
        bool, typer.Option("--analysis", help="With --stdio: the analysis tools, not the lab's.")
    ] = False,
) -> None:
    """Serve in the foreground, at GOVLAB_HOST and GOVLAB_PORT."""
    if stdio and workers > 1:
        raise ConfigError("--stdio has one client and one process.", "Leave out --workers.")
    if analysis and not stdio:
        raise ConfigError("--analysis goes with --stdio.", "Over HTTP, use /analysis/mcp.")
    import asyncio

    from internal_api import mcp_server
    from internal_api.operation import serving
    from internal_api.settings import ServerSettings

    settings = read_settings(ServerSettings)
    if stdio:
        asyncio.run(mcp_server.serve_stdio(settings, "analysis" if analysis else "lab"))
    else:
        serving.serve(mcp_server.open_service, settings, workers)


app.command("import")(store_commands.import_files)
app.command("status")(store_commands.status)


def main() -> None:
    run(app)
