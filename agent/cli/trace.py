"""`govlab trace …`. Each command imports what it needs, so that `show` starts at once."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.running import agent_settings
from govlab_common.cli import printable
from govlab_common.environment import home_dir, typed_text
from govlab_common.errors import ConfigError

if TYPE_CHECKING:
    from agent.review.terminal import Terminal
    from agent.tracing.redact import Redactor
    from agent.tracing.runs import Trace

DEFAULT_DAYS = 30

app = typer.Typer(help="Review, verify and upload traces.", no_args_is_help=True)

Reference = Annotated[
    str | None,
    typer.Argument(
        metavar="ID or FILE",
        help="A trace's id or the end of it, a trace file, or a LangSmith export. "
        "The latest trace by default.",
        show_default=False,
    ),
]


@app.command("list")
def list_traces(
    file: Annotated[str | None, typer.Argument(help="List an export's traces instead.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 20,
) -> None:
    """List recent questions, latest first."""
    from agent.tracing.files import trace_files
    from agent.tracing.find import find_traces
    from agent.tracing.read import read_trace

    terminal = _terminal()
    if file:
        traces = find_traces(file)
        _print(map(terminal.row, traces[:limit]))
        total = len(traces)
    else:
        total = len(paths := trace_files(home_dir()))
        for path in paths[:limit]:
            try:
                typer.echo(terminal.row(read_trace(path)))
            except ConfigError as error:
                typer.echo(f"{path.stem}  unreadable: {terminal.line(error.cause)}")
    if not total:
        typer.echo("There is no trace yet. Ask a question first: make query", err=True)
    elif total > limit:
        typer.echo(f"{total - limit} older not shown: raise --limit.", err=True)


@app.command()
def show(
    reference: Reference = None,
    full: Annotated[bool, typer.Option("--full", help="Print every run whole.")] = False,
) -> None:
    """Print a trace's tree, with timings, arguments, results and retries."""
    _print(_terminal().tree(_trace(reference), full))


@app.command()
def html(
    reference: Reference = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the page.")
    ] = Path("trace.html"),
) -> None:
    """Write a trace as one self-contained page."""
    from agent.review.page import render_page

    trace = _trace(reference)
    if output.exists() and Path(trace.source).exists() and output.samefile(trace.source):
        raise ConfigError(f"{output} is the trace itself.", "Give the page another name.")
    page = render_page(trace, _configured_redactor())
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(page, encoding="utf-8")
    typer.echo(printable(typed_text(str(output))))


@app.command()
def verify(
    reference: Reference = None,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Also ask again, and show what differs.")
    ] = False,
) -> None:
    """Check a trace's tree, arithmetic and answer. This cannot prove who made it."""
    from agent.review.verify import verify as verify_trace

    trace, terminal = _trace(reference), _terminal()
    report = verify_trace(trace)
    _print(terminal.checks(report.checks))
    verdict = "No inconsistency found in" if report.ok else "Verification failed for"
    typer.echo(f"\n{verdict} trace {terminal.line(trace.id)}.")
    repeats = True
    if rerun:
        from agent.review.rerun import ask_again, compare

        comparison = compare(trace, ask_again(trace))
        repeats = comparison.same
        _print(["", *map(terminal.text, comparison.lines)])
    if not (report.ok and repeats):
        raise typer.Exit(1)


@app.command()
def push(reference: Reference = None) -> None:
    """Upload a trace to LangSmith, with its usual variables."""
    from agent.tracing import find

    trace = _trace(reference)
    project, url = find.push(trace, _configured_redactor())
    typer.echo(printable(f"Uploaded {len(trace.runs)} runs to the project {project}."))
    if url:
        typer.echo(printable(url))


@app.command()
def prune(
    older_than: Annotated[
        int | None, typer.Option(min=0, max=36_500, metavar="DAYS", help="Only older traces.")
    ] = None,
    keep: Annotated[int | None, typer.Option(min=0, help="Spare this many of the latest.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Delete old traces: with no option, those older than 30 days."""
    from agent.review.check import counted
    from agent.tracing.find import prunable

    paths = prunable(DEFAULT_DAYS if older_than is keep is None else older_than, keep or 0)
    if dry_run:
        _print([*(path.stem for path in paths), f"Would delete {counted(len(paths), 'trace')}."])
        return
    for path in paths:
        path.unlink(missing_ok=True)
        path.with_suffix(".tmp").unlink(missing_ok=True)
    typer.echo(f"Deleted {counted(len(paths), 'trace')}.")


def _trace(reference: str | None) -> "Trace":
    from agent.tracing.find import find_traces

    latest, *others = find_traces(reference)
    if others:
        typer.echo(
            f"The file holds {len(others) + 1} traces, and this is the latest. "
            "See them with `govlab trace list FILE`, and name one as FILE#ID.",
            err=True,
        )
    return latest


def _terminal() -> "Terminal":
    """With the built-in list alone: loading the settings would slow `show` down."""
    from agent.review.terminal import Terminal
    from agent.tracing.redact import Redactor

    redactor = Redactor()
    redactor.learn_environment()
    return Terminal(redactor)


def _configured_redactor() -> "Redactor":
    from agent.tracing.redact import load_redactor

    return load_redactor(agent_settings().config_dir)


def _print(lines: Iterable[str]) -> None:
    typer.echo("\n".join(lines))
