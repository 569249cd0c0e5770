"""One trace while it is made: its runs, redacted as they come, and its file."""

import asyncio
import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from agent.tracing.files import (
    CUT_KEY,
    FORMAT_VERSION,
    KIND_KEY,
    MAX_TREE_DEPTH,
    Journal,
    TraceIds,
    checksum,
    encode_run,
    new_id,
    traces_dir,
)
from agent.tracing.redact import Redactor
from agent.tracing.upload import Upload
from govlab_common.cli import expected_failure

Fields = Mapping[str, Any]

MAX_RECORDED_RUNS = 25_000  # LangSmith's limit too
MAX_RUN_BYTES = 16_000_000
MAX_TRACE_BYTES = 64_000_000

_NO_PUNCTUATION = str.maketrans("", "", "-:.")
_KEPT_OF_A_CUT = 300
_LONGEST_SECONDS = 30 * 86_400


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
        self, trace: "Recording", parent: "RecordedStep | None", record: dict[str, Any]
    ) -> None:
        self.trace = trace
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.record = record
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
        ids: TraceIds,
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
        self._room = MAX_TRACE_BYTES
        self.id = ids.after_all(int(self.now(started).timestamp() * 1000))
        metadata = {"format_version": FORMAT_VERSION, KIND_KEY: "step", **metadata}
        self.root = self.begin(None, name, "chain", inputs, metadata, started)
        self._journal = Journal(traces_dir(home) / f"{self.id}.jsonl")
        self.write(self.root)

    @property
    def path(self) -> Path | None:
        """None if the file could not be written."""
        return self._journal.path

    async def uploaded_url(self) -> str | None:
        """After the `with` block: wait for the upload, within its deadline, and give its page."""
        if self.upload:
            await self.upload.settled()
        return self.upload.url if self.upload else None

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
        start, above = self.now(started), parent.record if parent else {}
        start = max(start, datetime.fromisoformat(above["start_time"])) if parent else start
        run_id = new_id(int(start.timestamp() * 1000)) if parent else self.id
        start_time = start.isoformat(timespec="microseconds")
        order = f"{start_time[:26].translate(_NO_PUNCTUATION)}Z{run_id}"
        record = {
            "id": run_id,
            "trace_id": self.id,
            "parent_run_id": above.get("id"),
            "dotted_order": f"{above['dotted_order']}.{order}" if parent else order,
            "name": self.redactor.text(name),
            "run_type": run_type,
            "start_time": start_time,
            "end_time": None,
            "inputs": self.redactor.value(inputs),
            "outputs": None,
            "error": None,
            "extra": {"metadata": self.redactor.value(metadata)},
        }
        self._steps.append(RecordedStep(self, parent, record))
        return self._steps[-1]

    def has_room_under(self, parent: RecordedStep) -> bool:
        return len(self._steps) < MAX_RECORDED_RUNS and parent.depth < MAX_TREE_DEPTH

    def write(self, run: RecordedStep) -> None:
        self._encode(run)
        self._journal.append(run.line)

    def _encode(self, run: RecordedStep) -> None:
        """What is too large to be read back, or for LangSmith, is cut."""
        self._room += len(run.line)
        run.line = encode_run(run.record)
        if len(run.line) > (MAX_RUN_BYTES if run is self.root else min(MAX_RUN_BYTES, self._room)):
            _cut(run.record)
            run.line = encode_run(run.record)
        self._room -= len(run.line)

    def close(self, error: BaseException | None) -> list[dict[str, Any]]:
        """End the trace, and give its runs in the order of the tree."""
        for run in reversed(self._steps[1:]):
            if not run.ended:
                run.end(asyncio.CancelledError())
                self.write(run)
        self.root.end(error)
        self._steps.sort(key=lambda run: run.record["dotted_order"])
        thread = self.root.record["extra"]["metadata"].get("thread_id")
        has_learnt = self.redactor.known != self._secrets_known
        for run in self._steps if thread or has_learnt else [self.root]:
            if thread:  # LangSmith adds up a thread's tokens and cost from the runs that name it
                run.add_metadata(thread_id=thread)
            if has_learnt:
                run.record = self.redactor.run(run.record)
            self._encode(run)
        runs = [run.record for run in self._steps]
        _summarise(runs)
        self.root.line = encode_run(self.root.record)
        self._journal.close(run.line for run in self._steps)
        self._steps.clear()
        return runs


def _cut(record: dict[str, Any]) -> None:
    metadata = record["extra"]["metadata"]
    for fields in (record["inputs"], record["outputs"] or {}, metadata):
        for name, value in fields.items():
            fields[name] = _start_of(value)
    record["error"] = _start_of(record["error"])
    metadata[CUT_KEY] = True


def _start_of(value: Any) -> Any:
    if len(text := str(value)) <= 2 * _KEPT_OF_A_CUT:
        return value
    return f"{text[:_KEPT_OF_A_CUT]}… [cut: {len(text):,} characters in all]"


def _summarise(runs: list[dict[str, Any]]) -> None:
    """Add to the root each run's checksum, and the hash of the data that servers reported."""
    root, *others = (run["extra"]["metadata"] for run in runs)
    if data := sorted({str(metadata["data"]) for metadata in others if metadata.get("data")}):
        root["hashes"] = {**root.get("hashes", {}), "data": " ".join(data)}
    root["checksums"] = {run["id"]: checksum(run) for run in runs}
