"""`govlab grade`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from agent.cli.running import agent_settings, importing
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
    client_id: Annotated[str | None, typer.Option(help="That server's OAuth client.")] = None,
    client_secret: Annotated[
        str | None,
        typer.Option(envvar="GOVLAB_GRADE_CLIENT_SECRET", help="The secret it was started with."),
    ] = None,
    trace: Annotated[
        Path | None, typer.Option(help="A trace to use instead of those in the submission.")
    ] = None,
    rubric: Annotated[Path | None, typer.Option(help="Instead of config/rubric.yaml.")] = None,
    overrides: Annotated[Path | None, typer.Option(help="Your own decisions, in YAML.")] = None,
    roster: Annotated[
        Path | None, typer.Option(help="A CSV from Moodle, for the learners' e-mail addresses.")
    ] = None,
    template: Annotated[
        Path | None, typer.Option(help="The code that the course gave everyone, which is no copy.")
    ] = None,
    lang: Annotated[Literal["en", "pt"] | None, typer.Option(help="Of the feedback.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Also write a spreadsheet here.")] = None,
    html: Annotated[Path | None, typer.Option(help="Also write the class's page here.")] = None,
    pages: Annotated[
        Path | None, typer.Option(help="A folder for each learner's feedback and trace pages.")
    ] = None,
) -> None:
    """Grade lab deliverables, without running any of their code."""
    with importing():
        from agent.lab.grading.grader import Grader, LiveServer
        from agent.lab.grading.overrides import Overrides, load_overrides
        from agent.lab.grading.pages import Pages, class_page
        from agent.lab.grading.report import GradeReport
        from agent.lab.grading.roll import hand_ins, left_out, may_be_classmates
        from agent.lab.grading.roster import Roster
        from agent.lab.grading.rubric import load_rubric
        from agent.lab.grading.terminal import print_report
        from agent.tracing.read import read_traces

    folders = folders or [Path()]
    _check_paths(folders, [csv, html], pages)
    roll = hand_ins(folders, filter(None, [pages, template]))
    ours = [path for path in (pages, template, csv, html, overrides, roster, rubric, trace) if path]
    for folder in folders:
        if loose := left_out(folder, roll, ours):
            _warn(f"not graded: {loose} in {folder}. Put a learner's files in a folder of theirs.")
    if len(roll) == 1 and (tops := may_be_classmates(roll[0])):
        _warn(f"{tops} get one mark together. If they are several learners, name each folder.")
    if len(roll) > 1 and (url or trace):
        _warn("--url and --trace count for every submission alike.")
    rules = load_rubric(rubric or _usual_rubric([path for one in roll for path in one.paths]))
    language = lang or rules.language
    decided, unknown = (load_overrides(overrides, rules) if overrides else Overrides()).for_each(
        roll
    )
    if unknown:
        _warn(f"{overrides} has decisions for {unknown}, which name no submission here.")
    addresses = Roster(roster) if roster else None
    if addresses and (absent := [one.learner for one in roll if not addresses.address_of(one)]):
        _warn(f"{roster} has no single address for {absent}: add theirs to the spreadsheet.")

    site = Pages(pages, language) if pages else None
    live = LiveServer(_checked(url), client_id, client_secret) if url is not None else None
    traces = read_traces(trace) if trace else ()
    grader = Grader(rules, live, traces, site.write_trace if site else None, template)
    grades = grader.grade_all(roll, decided)
    report = GradeReport(grades, language, addresses)
    if site:
        site.write(report)
    if csv:
        csv.write_bytes(report.as_csv())
    if html:
        html.write_text(class_page(report, site, html.parent), encoding="utf-8")
    if as_json:
        print(json.dumps(report.as_data(), ensure_ascii=False, indent=2))
    else:
        print_report(report)
    if any(one.status == "fail" or (one.error and one.open_rows) for one in grades):
        raise typer.Exit(1)


def _check_paths(folders: list[Path], files: list[Path | None], pages: Path | None) -> None:
    if len(folders) == 1 and not folders[0].exists():
        raise ConfigError(f"There is no folder or zip {folders[0]}.", "Check the path.")
    for output in filter(None, files):
        in_pages = pages and output.absolute().parent == pages.absolute()
        if output.is_dir() or not (in_pages or output.absolute().parent.is_dir()):
            raise ConfigError(f"Cannot write {output}.", "Name a file in a folder that exists.")
    if pages and (pages.is_file() or pages.resolve() in [one.resolve() for one in folders]):
        raise ConfigError(f"Cannot write the pages in {pages}.", "Give them a folder of their own.")


def _usual_rubric(submissions: list[Path]) -> Path:
    """The configuration's own, unless that folder is part of what is being graded."""
    from agent.lab.grading.rubric import shipped_rubric

    own, shipped = agent_settings().config_dir / "rubric.yaml", shipped_rubric()
    if not own.exists() or own.resolve() == shipped:
        return shipped
    if any(own.parent.resolve().is_relative_to(path.resolve()) for path in submissions):
        _warn(f"{own} is inside a submission; pass --rubric to use it.")
        return shipped
    return own


def _checked(url: str) -> str:
    from agent.connections.addresses import checked_url

    try:
        return checked_url(url)
    except ValueError as error:
        raise ConfigError(f"--url: {error}.", "For example: http://localhost:8765") from None


def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)
