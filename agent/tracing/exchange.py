"""Takes a trace from LangSmith by its id or link, and sends one there as LangSmith wants it."""

import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from agent.threads import on_daemon_thread
from agent.tracing.read import traces_from
from agent.tracing.redact import Redactor
from agent.tracing.remote import LangSmith, variable
from agent.tracing.runs import ORIGINAL_END, ORIGINAL_START, Run, Trace
from govlab_common.errors import ConfigError, GovlabError

LANGSMITH_SECONDS = 30
MAX_AGE = timedelta(hours=23)  # LangSmith refuses a run that starts 24 hours from its own time
T = TypeVar("T")

_REGION = re.compile(r"https?://((?:[a-z]+\.)?)smith\.langchain\.com/")


@dataclass(frozen=True)
class Pushed:
    project: str
    url: str | None
    shift: timedelta  # by which the times were moved


def fetch(run_id: str, project_id: str | None) -> list[Trace]:
    if not variable("API_KEY"):
        remedy = "See `govlab trace list`. To look in LangSmith too, set LANGSMITH_API_KEY."
        raise ConfigError(f"There is no trace {run_id} on this machine.", remedy)
    service = LangSmith()
    if not (runs := _within_deadline(lambda: service.fetch(run_id, project_id))):
        remedy = "Check the id, LANGSMITH_PROJECT and the workspace of LANGSMITH_API_KEY."
        raise GovlabError(f"There is no trace {run_id} on this machine or in LangSmith.", remedy)
    return traces_from(runs, f"LangSmith trace {run_id}")


def fetch_shared(link: str, token: str) -> list[Trace]:
    service = LangSmith(endpoint_for(link))
    if not (runs := _within_deadline(lambda: service.fetch_shared(token))):
        remedy = "Ask for the trace to be shared again. LANGSMITH_ENDPOINT must be its region's."
        raise GovlabError("LangSmith shares no trace under that link.", remedy)
    return traces_from(runs, "a shared LangSmith trace")


def endpoint_for(link: str) -> str:
    """A link is anyone's text, so it may choose only among LangSmith's own regions."""
    if region := _REGION.match(link.lower()):
        return variable("ENDPOINT") or f"https://{region[1]}api.smith.langchain.com"
    if endpoint := variable("ENDPOINT"):
        return endpoint
    remedy = "For a LangSmith of your own, set LANGSMITH_ENDPOINT to its API."
    raise ConfigError("The link is not one of smith.langchain.com.", remedy)


def push(trace: Trace, redactor: Redactor) -> Pushed:
    """Upload a trace, redacted again by today's list."""
    service, shift = LangSmith(), _shift(trace)
    runs = [redactor.run(run) for run in _as_langsmith_takes(trace, shift)]

    def send() -> str | None:
        service.send(runs)
        return service.url(runs[0])

    return Pushed(service.project, _within_deadline(send), shift)


def _within_deadline(work: Callable[[], T]) -> T:
    try:
        return on_daemon_thread(work).result(LANGSMITH_SECONDS)
    except TimeoutError:
        cause = f"LangSmith did not answer in {LANGSMITH_SECONDS} s."
        raise GovlabError(cause, "Check LANGSMITH_ENDPOINT, or try later.") from None


def _shift(trace: Trace) -> timedelta:
    """Nothing for a recent trace; else what makes it end now."""
    now = datetime.now(UTC)
    times = [time for run in trace.runs for time in (run.start, run.end) if time]
    return now - max(times) if any(abs(now - time) > MAX_AGE for time in times) else timedelta()


def _as_langsmith_takes(trace: Trace, shift: timedelta) -> list[dict[str, Any]]:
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
        own = f"{run.start + shift:%Y%m%dT%H%M%S%fZ}{_uuid(run, trace)}"
        orders[run] = f"{orders[run.parent]}.{own}".lstrip(".")
        extra, metadata = run.raw.get("extra"), dict(run.metadata)
        if shift:
            metadata |= {ORIGINAL_START: _written(run.start), ORIGINAL_END: _written(run.end)}
        if thread := trace.root.metadata.get("thread_id"):
            metadata.setdefault("thread_id", thread)
        record = {
            "id": _uuid(run, trace),
            "trace_id": _uuid(trace.root, trace),
            "parent_run_id": run.parent and _uuid(run.parent, trace),
            "dotted_order": orders[run],
            "name": run.name,
            "run_type": run.run_type,
            "start_time": _written(run.start + shift),
            "end_time": _written(run.end and run.end + shift),
            "inputs": run.inputs,
            "outputs": run.outputs or None,
            "error": run.error,
            "status": run.raw["status"] if run.interrupted else None,
            "extra": (extra if isinstance(extra, dict) else {}) | {"metadata": metadata},
        }
        records.append(record | {key: run.raw.get(key) for key in ("tags", "events")})
    return records


def _written(time: datetime | None) -> str | None:
    return time.isoformat(timespec="microseconds") if time else None


def _uuid(run: Run, trace: Trace) -> str:
    try:
        return str(uuid.UUID(run.id))
    except ValueError:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{trace.root.start} {run.id!a}"))
