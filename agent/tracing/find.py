"""Finds the trace that a command names, here or in LangSmith; sends one there; deletes old ones."""

import re
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from agent.tracing.files import trace_files
from agent.tracing.read import read_traces, traces_from
from agent.tracing.redact import Redactor
from agent.tracing.runs import Run, Trace
from govlab_common.environment import home_dir
from govlab_common.errors import ConfigError, GovlabError

LANGSMITH_SECONDS = 30
T = TypeVar("T")

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Of a run's page, only the id is used: the address is never opened.
_REMOTE = re.compile(rf"(?:https?://\S+?(?:/r/|[?&]peek=))?({_UUID})(?:[/?&#]\S*)?", re.IGNORECASE)
_SEE_THE_LIST = "See the ids with `govlab trace list`, or give the path of a file."


def find_traces(reference: str | None) -> list[Trace]:
    """By file, by `FILE#ID`, by the start or end of an id, or else the latest. Latest first."""
    if not reference:
        if not (files := trace_files(home_dir())):
            raise GovlabError("There is no trace yet.", "Ask a question first: make query")
        return read_traces(files[0])
    file, _, part = reference.rpartition("#")
    if _exists(reference):
        return read_traces(Path(reference))
    if file and _exists(file):
        return [_only(part, {trace.id: trace for trace in read_traces(Path(file))})]
    local = {path.stem: path for path in trace_files(home_dir())}
    if any(_names(reference, trace_id) for trace_id in local):
        return read_traces(_only(reference, local))
    if remote := _REMOTE.fullmatch(reference):
        return _fetch(remote[1].lower())
    raise ConfigError(f"There is no file or trace {reference[:200]!r}.", _SEE_THE_LIST)


def push(trace: Trace, redactor: Redactor) -> tuple[str, str | None]:
    """Upload a trace, redacted again by today's list. Gives the project and the run's URL."""
    from agent.tracing.remote import LangSmith

    service = LangSmith()
    runs = [redactor.run(run) for run in _as_langsmith_takes(trace)]

    def send() -> str | None:
        service.send(runs)
        return service.url(runs[0])

    return service.project, _within_deadline(send)


def prunable(days: float | None, keep: int) -> list[Path]:
    """The traces beyond the latest `keep` that are also older than `days`."""
    files = trace_files(home_dir())[keep:]
    limit = time.time() - (days or 0) * 86_400
    return [path for path in files if days is None or path.stat().st_mtime <= limit]


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:  # too long for a path
        return False


def _names(part: str, trace_id: str) -> bool:
    part = part.strip("… ").lower()
    return len(part) >= 4 and (trace_id.startswith(part) or trace_id.endswith(part))


def _only(part: str, by_id: dict[str, T]) -> T:
    matches = [key for key in by_id if key == part] or [key for key in by_id if _names(part, key)]
    if len(matches) == 1:
        return by_id[matches[0]]
    if not matches:
        raise ConfigError(f"The file has no trace {part!r}.", "See `govlab trace list FILE`.")
    raise ConfigError(
        f"{len(matches)} traces match {part!r}: {', '.join(matches[:5])}.",
        "Give the whole id, or its last characters.",
    )


def _fetch(run_id: str) -> list[Trace]:
    from agent.tracing.remote import LangSmith, variable

    if not variable("API_KEY"):
        remedy = f"{_SEE_THE_LIST} To look in LangSmith too, set LANGSMITH_API_KEY."
        raise ConfigError(f"There is no trace {run_id} on this machine.", remedy)
    service = LangSmith()
    if not (runs := _within_deadline(lambda: service.fetch(run_id))):
        remedy = "Check the id, LANGSMITH_PROJECT and the workspace of LANGSMITH_API_KEY."
        raise GovlabError(f"There is no trace {run_id} on this machine or in LangSmith.", remedy)
    return traces_from(runs, f"LangSmith trace {run_id}")


def _within_deadline(work: Callable[[], T]) -> T:
    from agent.threads import on_daemon_thread

    try:
        return on_daemon_thread(work).result(LANGSMITH_SECONDS)
    except TimeoutError:
        cause = f"LangSmith did not answer in {LANGSMITH_SECONDS} s."
        raise GovlabError(cause, "Check LANGSMITH_ENDPOINT, or try later.") from None


def _as_langsmith_takes(trace: Trace) -> list[dict[str, Any]]:
    """An export may lack dotted orders or UUIDs, and has fields that only the server may set."""
    orders: dict[Run | None, str] = {None: ""}
    records = []
    for run in trace.runs:
        if run.start is None or (run.parent is None and run is not trace.root):
            raise GovlabError(
                f"{run.label} has no {'parent' if run.start else 'start time'}, "
                "which LangSmith requires.",
                "Export the whole trace again. `govlab trace verify` lists its faults.",
            )
        own = f"{run.start:%Y%m%dT%H%M%S%fZ}{_uuid(run, trace)}"
        orders[run] = f"{orders[run.parent]}.{own}".lstrip(".")
        extra = run.raw.get("extra")
        record = {
            "id": _uuid(run, trace),
            "trace_id": _uuid(trace.root, trace),
            "parent_run_id": run.parent and _uuid(run.parent, trace),
            "dotted_order": orders[run],
            "name": run.name,
            "run_type": run.run_type,
            "start_time": run.start.isoformat(timespec="microseconds"),
            "end_time": run.end and run.end.isoformat(timespec="microseconds"),
            "inputs": run.inputs,
            "outputs": run.outputs or None,
            "error": run.error,
            "status": run.raw["status"] if run.interrupted else None,
            "extra": (extra if isinstance(extra, dict) else {}) | {"metadata": run.metadata},
        }
        records.append(record | {key: run.raw.get(key) for key in ("tags", "events")})
    return records


def _uuid(run: Run, trace: Trace) -> str:
    try:
        return str(uuid.UUID(run.id))
    except ValueError:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{trace.root.start} {run.id!a}"))
