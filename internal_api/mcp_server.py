"""`govlab-api serve`, which `python -m internal_api.mcp_server` runs too, and `inspect`."""

import gc
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from govlab_common.cli import printable, run_commands
from govlab_common.environment import read_settings
from govlab_common.errors import ConfigError

if TYPE_CHECKING:
    from internal_api.gateway.options import Options

# For an API of the user's own: each flag's type, metavariable and help.
_FLAGS: dict[str, tuple[Any, str | None, str]] = {
    "app": (str, "MODULE:ATTRIBUTE", "A FastAPI app, to run in this process."),
    "openapi": (str, "FILE_OR_URL", "The description of a running service."),
    "upstream": (str, "URL", "Where that service runs."),
    "header": (list[str], "'Name: ${VARIABLE}'", "Sent to the API. Repeatable."),
    "name": (str, "TEXT", "Of the server and its scopes. By default, api."),
    "include": (list[str], "PATTERN", "Only these ids, tags or paths."),
    "exclude": (list[str], "PATTERN", "Not these ids, tags or paths."),
    "writes": (bool, None, "Also POST, PUT, PATCH and DELETE."),
    "tools": (str, "auto|all|search", "A tool for each operation, or a search."),
    "slashes": (list[str], "PARAMETER", "A path parameter that may hold a /."),
    "timeout": (float, "SECONDS", "For a call. By default, 30."),
    "max_reply": (int, "CHARACTERS", "A longer reply is cut. By default, 40000."),
    "config": (Path, "FILE", "These options, in YAML."),
}


def _with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's signature, so there each flag stands in for its `**flags`."""
    *parameters, _ = signature(command).parameters.values()
    for name, (kind, metavar, text) in _FLAGS.items():
        flag = f"--{name.replace('_', '-')}"
        option = typer.Option(
            None, flag, metavar=metavar, help=text, rich_help_panel="Your own API"
        )
        parameters.append(
            Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=kind | None)
        )
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return command


@_with_flags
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
    **flags: Any,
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

    if own := _own_options(**flags):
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


@_with_flags
def inspect(
    as_json: Annotated[bool, typer.Option("--json", help="Print it all as JSON.")] = False,
    **flags: Any,
) -> None:
    """Show what `serve` would offer with the same options, an mcp.yaml entry and a first skill."""
    gc.disable()
    import asyncio

    from internal_api.gateway.inspection import Inspection
    from internal_api.gateway.settings import ServerSettings

    base_url, lines = read_settings(ServerSettings).base_url, []
    if own := _own_options(**flags):
        from internal_api.gateway.own_api import describe, scopes_of

        with redirect_stdout(sys.stderr):  # an app may print
            described = asyncio.run(describe(*own))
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


def _own_options(config: Path | None = None, **flags: Any) -> "tuple[Options, Path] | None":
    """None if no option speaks of an API of the user's own."""
    given = {name: value for name, value in flags.items() if value not in (None, (), [])}
    if not (given or config):
        return None
    from internal_api.gateway.own_api import prepare

    return prepare(given, config)


if __name__ == "__main__":
    command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    command.command()(serve)
    run_commands(command)
