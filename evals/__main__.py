"""`python -m evals [FILE…]`: asks each question through the whole agent, and scores the answers."""

import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from langgraph.checkpoint.memory import InMemorySaver

from agent.cli.running import Model, agent_settings, run_async
from agent.harness import open_harness
from agent.settings import Settings
from agent.tracing.redact import load_redactor
from evals import experiment
from evals.expected import Data, Figure
from evals.questions import Question, load_questions
from evals.scoring import Result, passed, report
from govlab_common.cli import printable, run
from govlab_common.environment import home_dir

QUESTIONS = Path(__file__).parent / "questions.yaml"
DEMO_FILE = Path(__file__).parents[1] / "internal_api" / "data" / "demo.json"

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    files: Annotated[list[Path] | None, typer.Argument(help="Labelled questions.")] = None,
    model: Model = None,
    langsmith: Annotated[bool, typer.Option("--langsmith", help="Record an experiment.")] = False,
) -> None:
    """Score a model. Exit 1 if an answer is wrong, or under 90% of the answerable are right."""
    data = Data(Path(os.environ.get("GOVLAB_DEMO_FILE") or DEMO_FILE))
    questions = [question for path in files or [QUESTIONS] for question in load_questions(path)]
    labelled = [(it, data.expected(it), data.computed(it)) for it in questions]
    if langsmith:
        experiment.check_settings()
    _use_own_server()
    settings = agent_settings(model)
    results = run_async(_ask_all(settings, labelled))
    print(printable("\n".join([f"model: {settings.model}\n", *report(results)])), flush=True)
    print(f"\ntraces: GOVLAB_HOME={settings.home}", file=sys.stderr)
    if langsmith:
        name = experiment.record(results, settings.model, load_redactor(settings.config_dir))
        print(f"experiment: {name}", file=sys.stderr)
    raise typer.Exit(0 if passed(results) else 1)


def _use_own_server() -> None:
    """The agent starts one when none answers. A running one might be serving other data."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        os.environ.update(
            GOVLAB_PORT=str(probe.getsockname()[1]),
            GOVLAB_DATA="demo",
            GOVLAB_RATE_LIMIT="0",
            GOVLAB_HOME=str(home_dir() / "evals"),
            LANGSMITH_TRACING="false",
        )


async def _ask_all(
    settings: Settings, labelled: Sequence[tuple[Question, list[Figure], str | None]]
) -> list[Result]:
    results = []
    async with open_harness(settings, InMemorySaver()) as harness:
        for number, (question, expected, value) in enumerate(labelled, 1):
            if sys.stderr.isatty():
                print(f"{number}/{len(labelled)}", end="\r", file=sys.stderr, flush=True)
            for text in question.ask:
                answer = await harness.ask(text, conversation=f"question-{number}")
            given = answer.status, answer.text, answer.figures, answer.trace_id
            computed = [item["value"] for item in answer.computed]
            results.append(Result(question, expected, *given, value, computed))
    return results


if __name__ == "__main__":
    run(app)
