"""What sort of work each run is. We mark ours as we record them; others follow conventions."""

import re
from typing import Any, cast, get_args

from agent.review.messages import as_data, tool_reply
from agent.tracing.files import KIND_KEY, Kind
from agent.tracing.runs import Run, Trace

# LangChain names a middleware's run after its hook.
_HOOK = re.compile(r"\.a?(?:wrap_(?:model|tool)_call|(?:before|after)_(?:agent|model))$")
# Before runs were marked, govlab told these by their names, as hand-made harnesses do.
_BY_NAME: dict[Kind, re.Pattern[str]] = {
    "boot": re.compile(r"boot$"),
    "skill": re.compile(r"skill[:./ ] *[\w-]+$", re.IGNORECASE),
    "request": re.compile(r"(?:GET|POST|PUT|PATCH|DELETE) \S|MCP tools/call "),
    "wait": re.compile(r"(?:wait|sleep|backoff)(?![a-z])", re.IGNORECASE),
}
_RATE_LIMITED = re.compile(r"(?<![\w.,-])429(?![\w-]|[.,]\d)|rate.?limit|too many requests", re.I)


def kinds_of(trace: Trace) -> dict[Run, Kind]:
    return {run: _kind(run) for run in trace.runs}


def _kind(run: Run) -> Kind:
    if (mark := run.metadata.get(KIND_KEY)) in get_args(Kind):
        return cast(Kind, mark)
    if run.run_type == "llm":
        return "model"
    if _HOOK.search(run.name):
        return "middleware"
    named = next((kind for kind, name in _BY_NAME.items() if name.match(run.name)), None)
    if run.run_type == "tool" and named in (None, "boot", "wait"):
        return "tool"
    return named or "step"


def http_status(run: Run) -> int | None:
    return status_in(run.metadata) or status_in(run.outputs)


def status_in(fields: Any) -> int | None:
    for key in ("status", "status_code", "http_status") if isinstance(fields, dict) else ():
        if isinstance(status := fields.get(key), int) and 100 <= status < 600:
            return status
    return None


def tells_of_rate_limit(error: str | None) -> bool:
    """Other people's tools give a refusal only as text."""
    return bool(error and _RATE_LIMITED.search(error))


def arguments_of(run: Run) -> dict[str, Any]:
    """A run's arguments, which LangChain and MCP clients often wrap in one key."""
    for key in ("input", "arguments", "args", "kwargs"):
        if isinstance(inner := as_data(run.inputs.get(key)), dict):
            return inner["args"] if isinstance(inner.get("args"), dict) else inner
    return run.inputs


def outcome_of(reply: Any) -> tuple[Any, str | None]:
    """What another agent's tool returned, and its error if the reply is one."""
    output, failed = tool_reply(reply)
    if isinstance(output, dict):
        failed = failed or bool(output.get("error")) or (status_in(output) or 0) >= 400
    elif isinstance(output, str):
        failed = failed or output.startswith(("Error:", "Error executing", "Erro:"))
    return output, str(output) if failed else None
