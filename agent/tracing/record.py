"""Records a question as a tree of LangSmith runs. Nothing is kept or sent before it is redacted.

with tracer.trace("govlab", {"question": question}) as trace:
    with step("boot") as run:
        run.finish({"tools": 2})
    trace.finish({"answer": answer})
"""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from langsmith.run_helpers import tracing_context
from langsmith.run_trees import RunTree

from agent.tracing.files import (
    FORMAT_VERSION,
    KIND_KEY,
    Journal,
    Kind,
    checksum,
    encode_run,
    traces_dir,
)
from agent.tracing.redact import Redactor
from agent.tracing.upload import Upload, Uploader, tracing_is_on
from govlab_common.cli import expected_failure

Fields = Mapping[str, Any]

_LONGEST_SECONDS = 30 * 86_400
_current: ContextVar["RecordedStep | None"] = ContextVar("current_step", default=None)


class Step:
    """What `step` yields. Outside a trace it is this class, which records nothing."""

    def finish(self, outputs: Fields) -> None:
        """Set the outputs. The run ends with its `with` block."""

    def fail(self, text: str) -> None:
        """Mark the run as failed. An exception that leaves the block does so too."""

    def add_metadata(self, metadata: Fields | None = None, **more: Any) -> None:
        """Add to the run's metadata."""


class RecordedStep(Step):
    def __init__(
        self, trace: "Recording", parent: "RecordedStep | None", tree: RunTree, metadata: Fields
    ) -> None:
        self.trace = trace
        self.parent = parent
        self.tree = tree
        self.record: dict[str, Any] = {
            "id": str(tree.id),
            "trace_id": str(tree.trace_id),
            "parent_run_id": parent and parent.record["id"],
            "dotted_order": tree.dotted_order,
            "name": tree.name,
            "run_type": tree.run_type,
            "start_time": tree.start_time.isoformat(timespec="microseconds"),
            "end_time": None,
            "inputs": tree.inputs,
            "outputs": None,
            "error": None,
            "extra": {"metadata": trace.redactor.value(metadata)},
        }
        self.line = b""

    @property
    def ended(self) -> bool:
        return self.record["end_time"] is not None

    def finish(self, outputs: Fields) -> None:
        self.record["outputs"] = self.trace.redactor.value(outputs)

    def fail(self, text: str) -> None:
        self.record["error"] = self.trace.redactor.text(text)

    def add_metadata(self, metadata: Fields | None = None, **more: Any) -> None:
        self.record["extra"]["metadata"] |= self.trace.redactor.value({**(metadata or {}), **more})

    def end(self, error: BaseException | None) -> None:
        if self.ended:
            return
        if isinstance(error, Exception):
            self.fail(str(expected_failure(error) or f"{type(error).__name__}: {error}"))
        elif error is not None:  # Ctrl-C, or a cancelled task
            self.fail("Interrupted before it finished.")
            self.record["status"] = "interrupted"
        self.record["end_time"] = self.trace.now().isoformat(timespec="microseconds")


class Recording(Step):
    """One trace while it is made. As a `Step`, it stands for the root run."""

    def __init__(
        self,
        home: Path,
        redactor: Redactor,
        name: str,
        inputs: Fields,
        metadata: Fields,
        started: float | None,
    ) -> None:
        self.redactor = redactor
        self.upload: Upload | None = None
        # Times come from one steady clock, so a change of the system's cannot disorder the tree.
        self._clock_zero = datetime.now(UTC) - timedelta(seconds=time.perf_counter())
        self._secrets_known = redactor.known
        self._steps: list[RecordedStep] = []
        metadata = {"format_version": FORMAT_VERSION, KIND_KEY: "step", **metadata}
        self.root = self.begin(None, name, "chain", inputs, metadata, started)
        self.id: str = self.root.record["id"]
        self.path = traces_dir(home) / f"{self.id}.jsonl"
        self._journal = Journal(self.path)
        self.write(self.root)

    @property
    def url(self) -> str | None:
        """The run's page in LangSmith, if it is known by now."""
        return self.upload.url if self.upload else None

    async def uploaded_url(self) -> str | None:
        """After the `with` block: wait for the upload, within its deadline, and give `url`."""
        if self.upload:
            await self.upload.settled()
        return self.url

    def finish(self, outputs: Fields) -> None:
        self.root.finish(outputs)

    def fail(self, text: str) -> None:
        self.root.fail(text)

    def add_metadata(self, metadata: Fields | None = None, **more: Any) -> None:
        self.root.add_metadata(metadata, **more)
        self.write(self.root)

    def now(self, or_earlier: float | None = None) -> datetime:
        counter = time.perf_counter()
        if or_earlier is not None:  # it may rest on what a server says, so it is kept in range
            counter = min(counter, max(counter - _LONGEST_SECONDS, or_earlier))
        return self._clock_zero + timedelta(seconds=counter)

    def begin(
        self,
        parent: RecordedStep | None,
        name: str,
        run_type: str,
        inputs: Fields,
        metadata: Fields,
        started: float | None,
    ) -> RecordedStep:
        start = self.now(started)
        tree = RunTree(
            name=self.redactor.text(name),
            run_type=run_type,
            inputs=self.redactor.value(inputs),
            start_time=max(start, parent.tree.start_time) if parent else start,
            parent_run=parent.tree if parent else None,
            project_name="govlab",  # the upload names the real one
            replicas=[],
        )
        self._steps.append(RecordedStep(self, parent, tree, metadata))
        return self._steps[-1]

    def write(self, run: RecordedStep) -> None:
        run.line = encode_run(run.record)
        self._journal.append(run.line)

    def close(self, error: BaseException | None) -> list[dict[str, Any]]:
        """End the trace, and give its runs in the order of the tree."""
        for run in reversed(self._steps[1:]):
            if not run.ended:
                run.end(asyncio.CancelledError())
                self.write(run)
        self.root.end(error)
        self._steps.sort(key=lambda run: run.tree.dotted_order)
        if self.redactor.known != self._secrets_known:
            for run in self._steps:
                run.record = self.redactor.run(run.record)
                run.line = encode_run(run.record)
        runs = [run.record for run in self._steps]
        _summarise(runs)
        self.root.line = encode_run(self.root.record)
        self._journal.close(run.line for run in self._steps)
        self._steps.clear()
        return runs


def _summarise(runs: list[dict[str, Any]]) -> None:
    """Add to the root each run's checksum, and the hash of the data that servers reported."""
    root, *others = (run["extra"]["metadata"] for run in runs)
    if data := sorted({str(metadata["data"]) for metadata in others if metadata.get("data")}):
        root["hashes"] = {**root.get("hashes", {}), "data": " ".join(data)}
    root["checksums"] = {run["id"]: checksum(run) for run in runs}


class Tracer:
    """Makes the traces of one process. It uploads them too when LangSmith's variables say so."""

    def __init__(self, home: Path, redactor: Redactor) -> None:
        self._home = home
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
        trace = Recording(self._home, self._redactor, name, inputs, metadata or {}, started)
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
    if parent is None:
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
