"""`govlab grade`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from agent.cli.running import agent_settings
from govlab_common.errors import ConfigError


def grade(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="DIR",
            help="Folders or zips, or one folder that holds them. By default, this folder.",
        ),
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="The submission's running server, for live checks.")
    ] = None,
    trace: Annotated[
        Path | None, typer.Option(help="A trace to use instead of those in the submission.")
    ] = None,
    rubric: Annotated[Path | None, typer.Option(help="Instead of config/rubric.yaml.")] = None,
    lang: Annotated[Literal["en", "pt"] | None, typer.Option(help="Of the feedback.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Also write a spreadsheet here.")] = None,
    html: Annotated[Path | None, typer.Option(help="Also write a page here.")] = None,
) -> None:
    """Grade lab deliverables, without running any of their code."""
    from rich.console import Console

    from agent.lab.grading.grader import Grader
    from agent.lab.grading.report import GradeReport
    from agent.lab.grading.rubric import load_rubric
    from agent.lab.grading.submission import submissions_in

    folders = folders or [Path()]
    if len(folders) == 1 and not folders[0].exists():
        raise ConfigError(f"There is no folder or zip {folders[0]}.", "Check the path.")
    for output in filter(None, [csv, html]):
        if output.is_dir() or not output.absolute().parent.is_dir():
            raise ConfigError(f"Cannot write {output}.", "Name a file in a folder that exists.")
    paths = [path for folder in folders for path in submissions_in(folder)]
    if len(paths) > 1 and (url or trace):
        print("warning: --url and --trace count for every submission alike.", file=sys.stderr)
    rules = load_rubric(rubric or _usual_rubric(paths))
    grades = Grader(rules, _checked(url), trace).grade_all(paths)
    report = GradeReport(grades, lang or rules.language)
    if csv:
        csv.write_bytes(report.as_csv())
    if html:
        html.write_text(report.as_html(), encoding="utf-8")
    if as_json:
        print(json.dumps(report.as_data(), ensure_ascii=False, indent=2))
    else:
        report.print(Console(highlight=False))
    if any(one.status == "fail" for one in grades):
        raise typer.Exit(1)


def _usual_rubric(submissions: list[Path]) -> Path:
    """The configuration's own, unless that folder is part of what is being graded."""
    from agent.settings import PACKAGED

    shipped = (PACKAGED / "config" / "rubric.yaml").resolve()
    own = agent_settings().config_dir / "rubric.yaml"
    if not own.exists() or own.resolve() == shipped:
        return shipped
    if any(own.parent.resolve().is_relative_to(path.resolve()) for path in submissions):
        print(f"warning: {own} is inside a submission; pass --rubric to use it.", file=sys.stderr)
        return shipped
    return own


def _checked(url: str | None) -> str | None:
    from agent.connections.addresses import checked_url

    try:
        return None if url is None else checked_url(url)
    except ValueError as error:
        raise ConfigError(f"--url: {error}.", "For example: http://localhost:8765") from None
