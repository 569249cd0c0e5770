"""`govlab-api import`, `status` and `export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer


def import_files(
    files: Annotated[list[Path], typer.Argument(help="FINBRA, IBGE or IPCA files, in any order.")],
    force: Annotated[
        bool, typer.Option("--force", help="Let an older edition replace a newer one.")
    ] = False,
) -> None:
    """Load official files into the store: all of them, or none."""
    from internal_api.sources.official.console import run_import

    run_import(files, force)


def status() -> None:
    """Show what the store holds."""
    from internal_api.sources.official.console import show_status

    show_status()


def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV to write.")],
    table: Annotated[Literal["spending", "population", "ipca"], typer.Option()] = "spending",
    year: Annotated[list[int] | None, typer.Option(help="Only this year. Repeatable.")] = None,
    uf: Annotated[str, typer.Option(help="Only this state.")] = "",
) -> None:
    """Write what the store holds as a CSV, each row with its source."""
    from internal_api.sources.official.console import run_export

    run_export(output, table, year or [], uf)
