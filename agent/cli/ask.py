"""`govlab ask`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.approval import Yes, approver
from agent.cli.running import (
    Model,
    Tenant,
    agent_settings,
    importing,
    run_async,
    show,
    start_server,
)
from govlab_common.environment import typed_text
from govlab_common.errors import ConfigError, GovlabError


def ask(
    context: typer.Context,
    question: Annotated[list[str], typer.Argument(help="In Portuguese or English.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Also write the figures for Excel.")] = None,
    chart: Annotated[Path | None, typer.Option(help="Also draw them, as .svg or .png.")] = None,
    tenant: Tenant = None,
    model: Model = None,
    yes: Yes = False,
) -> None:
    """Answer one question."""
    with importing():
        start_server(context)
        from agent.answer import Answer
        from agent.harness import open_harness
        from agent.models import RULES

    async def answer_it() -> Answer:
        _check_files(csv, chart)
        asked = typed_text(" ".join(question))
        async with open_harness(agent_settings(model), approve=approver(yes)) as harness:
            answer = await harness.ask(asked, tenant and typed_text(tenant))
            show(answer, as_json)
        return answer

    try:
        answer = run_async(answer_it())
    except GovlabError as error:
        model = model or os.environ.get("GOVLAB_MODEL") or RULES
        answer = Answer("error", str(error), [], None, model, error)
        show(answer, as_json)
    if csv or chart:
        _write_files(answer.findings, csv, chart)
    raise typer.Exit(answer.exit_status)


def _check_files(csv: Path | None, chart: Path | None) -> None:
    for option, path in (("--csv", csv), ("--chart", chart)):
        if path and (path.is_dir() or not path.parent.is_dir()):
            remedy = f"Give {option} a file in a folder that exists."
            raise ConfigError(f"Cannot write {path}.", remedy)
    if chart and chart.suffix.lower() not in (".svg", ".png"):
        raise ConfigError(f"Cannot draw {chart}.", "Give --chart a name that ends in .svg or .png.")
    if chart and not find_spec("matplotlib"):
        raise ConfigError(
            "--chart needs matplotlib.",
            "In govlab's folder, run `uv sync --extra chart` or `pip install '.[chart]'`.",
        )


def _write_files(findings: object, csv: Path | None, chart: Path | None) -> None:
    from agent.budget.chart import write_chart
    from agent.budget.export import write_csv
    from agent.budget.findings import Findings

    for path, write in ((csv, write_csv), (chart, write_chart)):
        if path and isinstance(findings, Findings) and findings.figures:
            write(findings, path)
            print(f"wrote {path}", file=sys.stderr)
        elif path:
            print(f"{path} was not written: the answer has no figure.", file=sys.stderr)
