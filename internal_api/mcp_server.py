"""`govlab-api serve`, which `python -m internal_api.mcp_server` runs too."""

from typing import Annotated

import typer

from govlab_common.cli import run
from govlab_common.environment import read_settings
from govlab_common.errors import ConfigError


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

    from internal_api.gateway import service, serving
    from internal_api.gateway.settings import ServerSettings
    from internal_api.lab_api import open_lab

    settings = read_settings(ServerSettings)
    if stdio:
        path = "/analysis/mcp" if analysis else "/mcp"
        asyncio.run(service.serve_stdio(open_lab, settings, path))
    else:
        serving.serve(open_lab, settings, workers)


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(serve)
    run(app)
