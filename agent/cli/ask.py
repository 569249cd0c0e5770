"""`govlab ask`."""

import os
import sys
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
    tenant: Tenant = None,
    model: Model = None,
    yes: Yes = False,
) -> None:
    """Answer one question."""
    with importing():
        start_server(context)
        from agent.answer import Answer
        from agent.budget.export import figures_csv
        from agent.budget.findings import Findings
        from agent.harness import open_harness
        from agent.models import RULES

    async def answer_it() -> Answer:
        if csv and (csv.is_dir() or not csv.parent.is_dir()):
            raise ConfigError(f"Cannot write {csv}.", "Give --csv a file in a folder that exists.")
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
    if csv and isinstance(answer.findings, Findings) and answer.figures:
        csv.write_bytes(figures_csv(answer.findings.figures))
        print(f"wrote {csv}", file=sys.stderr)
    elif csv:
        print(f"{csv} was not written: the answer has no figure.", file=sys.stderr)
    raise typer.Exit(answer.exit_status)
