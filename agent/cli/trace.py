"""`govlab trace …`. Each command imports what it needs, so that `show` starts at once."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.running import agent_settings, run_async
from govlab_common.cli import printable
from govlab_common.environment import home_dir, typed_text
from govlab_common.errors import ConfigError, GovlabError

if TYPE_CHECKING:
    from agent.review.phrases import Language
    from agent.review.terminal import Terminal
    from agent.review.transcript import Transcript
    from agent.tracing.redact import Redactor
    from agent.tracing.runs import Trace

DEFAULT_DAYS = 30

app = typer.Typer(help="Review, verify and upload traces.", no_args_is_help=True)

Reference = Annotated[
    str | None,
    typer.Argument(
        metavar="ID or FILE",
        help="A trace's id or the end of it, a trace file, or a LangSmith export or link. "
        "The latest trace by default.",
        show_default=False,
    ),
]
Everything = Annotated[bool, typer.Option("--all", help="Also show the middleware's runs.")]


@app.command("list")
def list_traces(
    file: Annotated[str | None, typer.Argument(help="List an export's traces instead.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 20,
) -> None:
    """List recent questions, latest first."""
    from agent.review.transcribe import transcribe
    from agent.tracing.files import trace_files
    from agent.tracing.find import find_traces
    from agent.tracing.read import read_trace

    terminal = _terminal()
    if file:
        traces = sorted(find_traces(file), key=lambda trace: trace.started, reverse=True)
        _print(terminal.row(transcribe(trace)) for trace in traces[:limit])
        total = len(traces)
    else:
        total = len(paths := trace_files(home_dir()))
        for path in paths[:limit]:
            try:
                typer.echo(terminal.row(transcribe(read_trace(path))))
            except ConfigError as error:
                typer.echo(f"{path.stem}  unreadable: {terminal.line(error.cause)}")
    if not total:
        typer.echo("There is no trace yet. Ask a question first, with `govlab ask`.", err=True)
    elif total > limit:
        typer.echo(f"{total - limit} older not shown: raise --limit.", err=True)


@app.command()
def show(
    reference: Reference = None,
    full: Annotated[bool, typer.Option("--full", help="Print every run whole.")] = False,
    everything: Everything = False,
) -> None:
    """Print a trace's tree, with timings, arguments, results and retries."""
    _print(_terminal().tree(_transcript(reference), full, everything))


@app.command()
def html(
    reference: Reference = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the page.")
    ] = Path("trace.html"),
    lang: Annotated[str, typer.Option(metavar="en|pt", help="The page's language.")] = "en",
    everything: Everything = False,
) -> None:
    """Write a trace as one self-contained page."""
    from agent.lab.checks import is_lab_question, lab_checks
    from agent.review.page import render_page

    if not lang.lower().startswith(("en", "pt")):
        raise ConfigError(f"There is no page in {lang[:20]!r}.", "Give --lang en or --lang pt.")
    language: Language = "pt" if lang.lower().startswith("pt") else "en"
    transcript = _transcript(reference)
    source = Path(transcript.trace.source)
    if output.exists() and source.exists() and output.samefile(source):
        raise ConfigError(f"{output} is the trace itself.", "Give the page another name.")
    lab = list(lab_checks(transcript).values()) if is_lab_question(transcript) else []
    page = render_page(transcript, _configured_redactor(), lab, language, everything)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(page, encoding="utf-8")
    typer.echo(printable(typed_text(str(output))))
    if transcript.lack:
        typer.echo(transcript.lack.text(language), err=True)


@app.command()
def verify(
    reference: Reference = None,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Also ask again, and show what differs.")
    ] = False,
) -> None:
    """Check a trace's tree, arithmetic and answer. This cannot prove who made it."""
    from agent.review.verify import verify as verify_trace

    transcript, terminal = _transcript(reference), _terminal()
    report = verify_trace(transcript)
    _print(terminal.checks(report.checks))
    if transcript.lack:
        typer.echo(f"\n{transcript.lack.text()}")
        raise typer.Exit(1)
    verdict = "No inconsistency found in" if report.ok else "Verification failed for"
    typer.echo(f"\n{verdict} trace {terminal.line(transcript.trace.id)}.")
    repeats = True
    if rerun:
        from agent.review.rerun import compare

        comparison = compare(transcript, _ask_again(transcript))
        repeats = comparison.same
        _print(["", *map(terminal.text, comparison.lines)])
    if not (report.ok and repeats):
        raise typer.Exit(1)


@app.command()
def push(reference: Reference = None) -> None:
    """Upload a trace to LangSmith, with its usual variables."""
    from agent.tracing.exchange import push as push_trace

    trace = _trace(reference)
    pushed = push_trace(trace, _configured_redactor())
    typer.echo(printable(f"Uploaded {len(trace.runs)} runs to the project {pushed.project}."))
    if pushed.shift:
        typer.echo(
            "LangSmith takes only runs of the last 24 hours, so the times were shifted to end now. "
            "Each run's metadata keeps original_start_time and original_end_time."
        )
    if pushed.url:
        typer.echo(printable(pushed.url))


@app.command()
def prune(
    older_than: Annotated[
        int | None, typer.Option(min=0, max=36_500, metavar="DAYS", help="Only older traces.")
    ] = None,
    keep: Annotated[int | None, typer.Option(min=0, help="Spare this many of the latest.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Delete old traces: with no option, those older than 30 days."""
    from agent.review.phrases import say
    from agent.tracing.find import prunable

    paths = prunable(DEFAULT_DAYS if older_than is keep is None else older_than, keep or 0)
    counted = say("count.traces", count=len(paths)).text()
    if dry_run:
        _print([*(path.stem for path in paths), f"Would delete {counted}."])
        return
    for path in paths:
        path.unlink(missing_ok=True)
        path.with_suffix(".tmp").unlink(missing_ok=True)
    typer.echo(f"Deleted {counted}.")


def _ask_again(then: "Transcript") -> "Transcript":
    """With today's model and configuration: a trace is data, and chooses neither."""
    from agent.harness import open_harness

    if not then.question:
        raise GovlabError("The trace holds no question to ask again.", "Leave --rerun out.")
    if then.own and then.own.follows_others:
        cause = "This question followed others in a conversation, and cannot be asked alone."
        raise GovlabError(cause, "Leave --rerun out.")

    async def ask() -> Path | None:
        async with open_harness(agent_settings()) as harness:
            tenant = then.own.tenant if then.own else None
            return (await harness.ask(then.question, tenant=tenant)).trace_path

    if (path := run_async(ask())) is None:
        raise GovlabError("The new trace could not be written.", "Free some space in GOVLAB_HOME.")
    return _transcript(str(path))


def _transcript(reference: str | None) -> "Transcript":
    from agent.review.transcribe import transcribe

    return transcribe(_trace(reference))


def _trace(reference: str | None) -> "Trace":
    from agent.tracing.find import find_traces

    latest, *others = find_traces(reference)
    if others:
        typer.echo(
            f"The file holds {len(others) + 1} traces, and this is the latest question's. "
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
