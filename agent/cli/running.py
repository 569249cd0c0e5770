"""What the commands that boot the agent share."""

import gc
import json
import signal
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from agent.cli.demo_warning import demo_warning
from govlab_common.cli import printable
from govlab_common.environment import read_settings
from govlab_common.errors import GovlabError

if TYPE_CHECKING:
    from agent.answer import Answer
    from agent.settings import Settings

T = TypeVar("T")
Model = Annotated[
    str | None, typer.Option(help="rules, or PROVIDER:MODEL. Overrides GOVLAB_MODEL.")
]
Tenant = Annotated[str | None, typer.Option(help="Apply this tenant's default filters.")]


@contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects and no garbage, so collecting during them only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def agent_settings(model: str | None = None) -> "Settings":
    from agent.settings import Settings

    settings = read_settings(Settings)
    return settings.model_copy(update={"model": model}) if model else settings


def start_server(context: typer.Context) -> None:
    """Call it before the slow imports: a server that the command needs then boots meanwhile."""
    from agent.connections.autostart import started_early

    with suppress(GovlabError):  # the boot tells of a wrong setting
        context.with_resource(started_early(agent_settings().config_dir))


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, but being terminated or hung up on cleans up as Ctrl-C does."""
    import asyncio

    async def until_signalled() -> T:
        task = asyncio.current_task()
        if task and sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) != signal.SIG_IGN:
                    asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await work

    try:
        return asyncio.run(until_signalled())
    except asyncio.CancelledError:
        raise typer.Exit(128 + signal.SIGTERM) from None


def show(answer: "Answer", as_json: bool = False) -> None:
    if as_json:
        print(json.dumps(answer.as_json(), ensure_ascii=False, indent=2), flush=True)
    if answer.failure:
        print(f"error: {printable(answer.text)}", file=sys.stderr)
    elif not as_json:
        print(printable(answer.text), flush=True)
    if warning := demo_warning(answer.figures):
        print(f"warning: {warning}", file=sys.stderr)
    saved = answer.trace_id if answer.trace_path else None
    for reference in filter(None, (saved, answer.trace_url)):
        print(f"trace: {reference}", file=sys.stderr)
