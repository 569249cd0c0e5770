"""Records a question as a tree of LangSmith runs. Nothing is kept or sent before it is redacted.

with tracer.trace("govlab", {"question": question}) as trace:
    with step("boot") as run:
        run.finish({"tools": 2})
    trace.finish({"answer": answer})
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from langsmith.run_helpers import tracing_context

from agent.tracing.files import (
    KIND_KEY,
    Kind,
    TraceIds,
)
from agent.tracing.recording import Fields, RecordedStep, Recording, Step
from agent.tracing.redact import Redactor
from agent.tracing.upload import Uploader, tracing_is_on

_current: ContextVar[RecordedStep | None] = ContextVar("current_step", default=None)


class Tracer:
    """Makes the traces of one process. It uploads them too when LangSmith's variables say so."""

    def __init__(self, home: Path, redactor: Redactor) -> None:
        self._home = home
        self._ids = TraceIds(home)
        self._redactor = redactor
        self._uploader = Uploader(redactor) if tracing_is_on() else None

    @contextmanager
    def trace(
        self,
        name: str,
        inputs: Fields,
        metadata: Fields | None = None,
        *,
        started: float | None = None,
    ) -> Iterator[Recording]:
        """Record the block as a root run. `started` is as in `step`."""
        trace = Recording(
            self._home, self._ids, self._redactor, name, inputs, metadata or {}, started
        )
        reset = _current.set(trace.root)
        failure = None
        try:
            # LangChain's automatic tracing would upload around the redactor.
            with tracing_context(enabled=False):
                yield trace
        except BaseException as error:
            failure = error
            raise
        finally:
            runs = trace.close(failure)
            if self._uploader:
                trace.upload = self._uploader.submit(runs)
            _current.reset(reset)

    def close(self) -> None:
        """Wait for the last upload, no longer than its deadline."""
        if self._uploader:
            self._uploader.close()


@contextmanager
def step(
    name: str,
    run_type: str = "chain",
    inputs: Fields | None = None,
    metadata: Fields | None = None,
    *,
    started: float | None = None,
    kind: Kind | None = None,
) -> Iterator[Step]:
    """Record the block as a child of the current run.

    For work that began before the block, `started` is the `time.perf_counter()` of then.
    `kind` marks a boot, a skill, a request or a wait as such.
    """
    parent = _current.get()
    while parent and parent.ended:  # a task can outlive the run in which it was made
        parent = parent.parent
    if parent is None or not parent.trace.has_room_under(parent):
        with tracing_context(enabled=False):
            yield Step()
        return
    metadata = {**(metadata or {}), KIND_KEY: kind} if kind else metadata or {}
    run = parent.trace.begin(parent, name, run_type, inputs or {}, metadata, started)
    run.trace.write(run)
    reset = _current.set(run)
    failure = None
    try:
        yield run
    except BaseException as error:
        failure = error
        raise
    finally:
        run.end(failure)
        run.trace.write(run)
        _current.reset(reset)
