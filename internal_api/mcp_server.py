"""`govlab-api serve`, which `python -m internal_api.mcp_server` runs too, and `inspect`."""

import gc
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from govlab_common.cli import printable, run_commands
from govlab_common.environment import read_settings
from govlab_common.errors import ConfigError

if TYPE_CHECKING:
    from internal_api.gateway.options import Options

_OWN_API = "Your own API"
_FLAGS = (
    *("app", "openapi", "upstream", "header", "name", "include", "exclude"),
    *("writes", "tools", "slashes", "timeout", "max_reply"),
)


def _flag(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=_OWN_API)


App = Annotated[str | None, _flag("MODULE:ATTRIBUTE", "A FastAPI app, to run in this process.")]
OpenApi = Annotated[str | None, _flag("FILE_OR_URL", "The description of a running service.")]
Upstream = Annotated[str | None, _flag("URL", "Where that service runs.")]
Header = Annotated[list[str] | None, _flag("'Name: ${VARIABLE}'", "Sent to the API. Repeatable.")]
Name = Annotated[str | None, _flag("TEXT", "Of the server and its scopes. By default, api.")]
Include = Annotated[list[str] | None, _flag("PATTERN", "Only these ids, tags or paths.")]
Exclude = Annotated[list[str] | None, _flag("PATTERN", "Not these ids, tags or paths.")]
Writes = Annotated[bool | None, _flag(None, "Also POST, PUT, PATCH and DELETE.", "--writes")]
Tools = Annotated[str | None, _flag("auto|all|search", "A tool for each operation, or a search.")]
Slashes = Annotated[list[str] | None, _flag("PARAMETER", "A path parameter that may hold a /.")]
Timeout = Annotated[float | None, _flag("SECONDS", "For a call. By default, 30.")]
MaxReply = Annotated[int | None, _flag("CHARACTERS", "A longer reply is cut. By default, 40000.")]
Config = Annotated[Path | None, _flag("FILE", "These options, in YAML.")]


def serve(
    context: typer.Context,
    workers: Annotated[
        int, typer.Option(min=1, max=64, help="Processes. Several serve no legacy SSE.")
    ] = 1,
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Serve MCP on standard input and output.")
    ] = False,
    analysis: Annotated[
        bool, typer.Option("--analysis", help="With --stdio: the analysis tools, not the lab's.")
    ] = False,
    app: App = None,
    openapi: OpenApi = None,
    upstream: Upstream = None,
    header: Header = None,
    name: Name = None,
    include: Include = None,
    exclude: Exclude = None,
    writes: Writes = None,
    tools: Tools = None,
    slashes: Slashes = None,
    timeout: Timeout = None,
    max_reply: MaxReply = None,
    config: Config = None,
) -> None:
    """Serve the lab's API or your own, in the foreground, at GOVLAB_HOST and GOVLAB_PORT."""
    if stdio and workers > 1:
        raise ConfigError("--stdio has one client and one process.", "Leave out --workers.")
    if analysis and not stdio:
        raise ConfigError("--analysis goes with --stdio.", "Over HTTP, use /analysis/mcp.")
    gc.disable()  # until it serves: the imports make many objects and little garbage
    import asyncio

    from internal_api.gateway import service, serving
    from internal_api.gateway.settings import ServerSettings

    if own := _own_options(context, config):
        from internal_api.gateway.own_api import plan_of

        if analysis:
            raise ConfigError("--analysis belongs to the lab's API.", "Leave it out.")
        plan = plan_of(*own)
    else:
        from internal_api.lab_api import LAB

        plan = LAB
    settings = read_settings(ServerSettings)
    if stdio:
        asyncio.run(service.serve_stdio(plan, settings, "/analysis/mcp" if analysis else "/mcp"))
    else:
        serving.serve(plan, settings, workers)


def inspect(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print it all as JSON.")] = False,
    app: App = None,
    openapi: OpenApi = None,
    upstream: Upstream = None,
    header: Header = None,
    name: Name = None,
    include: Include = None,
    exclude: Exclude = None,
    writes: Writes = None,
    tools: Tools = None,
    slashes: Slashes = None,
    timeout: Timeout = None,
    max_reply: MaxReply = None,
    config: Config = None,
) -> None:
    """Show what `serve` would offer with the same options, an mcp.yaml entry and a first skill."""
    gc.disable()
    import asyncio

    from internal_api.gateway.inspection import Inspection
    from internal_api.gateway.settings import ServerSettings

    base_url, lines = read_settings(ServerSettings).base_url, []
    if own := _own_options(context, config):
        from internal_api.gateway.own_api import describe, scopes_of

        with redirect_stdout(sys.stderr):  # an app may print as it is imported
            described = describe(*own)
        options = own[0]
        found = Inspection(
            {"/mcp": described.endpoint}, scopes_of(options), base_url, options.timeout
        )
        lines += [f"Requests go to {described.url}"] if described.url else []
    else:
        from internal_api.lab_api import LAB

        async def inspect_lab() -> Inspection:
            async with LAB.open() as api:
                return Inspection(api.endpoints, LAB.scopes, base_url, api.call_seconds)

        found = asyncio.run(inspect_lab())
    if as_json:
        print(json.dumps(found.as_json(), indent=2))
    else:
        print(printable("\n".join([*lines, *found.lines()])))


def _own_options(context: typer.Context, config: Path | None) -> "tuple[Options, Path] | None":
    """None if no option speaks of an API of the user's own."""
    flags = {name: context.params[name] for name in _FLAGS}
    given = {name: value for name, value in flags.items() if value not in (None, (), [])}
    if not (given or config):
        return None
    from internal_api.gateway.options import read_options

    return read_options(given, config)


if __name__ == "__main__":
    command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    command.command()(serve)
    run_commands(command)
