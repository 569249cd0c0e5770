"""`govlab-api import` and `govlab-api status`."""

from pathlib import Path
from typing import Annotated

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
