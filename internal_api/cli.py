"""`govlab-api`: the server and its data."""

import typer

from govlab_common.cli import run_commands
from internal_api import mcp_server, store_commands

app = typer.Typer(
    help="Serves the lab's API, or your own, as MCP tools, and keeps the lab's data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("serve")(mcp_server.serve)
app.command("inspect")(mcp_server.inspect)


@app.command()
def up() -> None:
    """Start the lab's server in the background, and wait until it answers."""
    from internal_api.background import BackgroundServer

    print(BackgroundServer().up())


@app.command()
def down() -> None:
    """Stop the server that `up` started."""
    from internal_api.background import BackgroundServer

    print(BackgroundServer().down())


app.command("import")(store_commands.import_files)
app.command("status")(store_commands.status)
app.command("export")(store_commands.export)


def main() -> None:
    run_commands(app, taking_paths=("import", "export"))
