"""The `govlab` command. Each subcommand imports its libraries only when it runs."""

from typing import Annotated

import typer

from agent.cli import ask, chat, doctor, grade, lab, login, tools, trace
from govlab_common.cli import run_commands

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(ask.ask)
app.command()(chat.chat)
app.command()(grade.grade)
app.add_typer(lab.app, name="lab")
app.command()(doctor.doctor)
app.add_typer(tools.app, name="tools")
app.add_typer(trace.app, name="trace")
app.command()(login.login)
app.command()(login.logout)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"govlab {version('govlab')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Answers questions on Brazilian municipal spending, through MCP, and traces every step."""


def main() -> None:
    run_commands(app, taking_paths=("grade", "lab", "trace"))
