"""What a trace says, whoever recorded it: the question, the answer, tokens, waits and statuses."""

import re
from collections import Counter
from typing import Any

from agent.review.messages import Message, messages_in, tool_reply
from agent.tracing.runs import Run, Trace

_QUESTION_KEYS = ("question", "pergunta", "query", "input", "prompt", "message", "text")
_ANSWER_KEYS = ("answer", "resposta", "final_answer", "output", "response", "result", "text")
_PER_CAPITA = re.compile(r"per_capita$|por_habitante$")
_RATE_LIMITED = re.compile(r"(?<![\w.,-])429(?![\w-]|[.,]\d)|rate.?limit|too many requests", re.I)


def question_of(trace: Trace) -> str:
    return "" if _is_call_by_hand(trace) else _said(trace.root.inputs, _QUESTION_KEYS, "user")


def answer_of(trace: Trace) -> str:
    """Empty when the root run has none."""
    if _is_call_by_hand(trace):
        return ""
    outputs = trace.root.outputs
    # A program may answer with the bare figure.
    bare = (f"{key}: {item}" for key, item in outputs.items() if _PER_CAPITA.search(key) and item)
    return "\n".join(filter(None, [_said(outputs, _ANSWER_KEYS, "assistant"), *bare]))


def status_of(trace: Trace) -> str:
    """The status that `govlab ask` gave, or `incomplete`, or the like for other people's traces."""
    if trace.incomplete:
        return "incomplete"
    status = trace.root.outputs.get("status")
    if trace.by_govlab and isinstance(status, str):
        return status
    return "error" if trace.root.error else "answered" if answer_of(trace) else "finished"


def model_reply(run: Run) -> Message | None:
    replies = [message for message in messages_in(run.outputs) if message.role == "assistant"]
    return replies[-1] if replies else None


def tokens_of(run: Run) -> tuple[int, int] | None:
    """The tokens into and out of a model run, if it counted any."""
    if run.run_type != "llm":
        return None
    reply = model_reply(run)
    for holder in (run.outputs, run.metadata, reply.fields if reply else {}, run.raw):
        usage = holder.get("usage_metadata") or holder.get("usage") or holder.get("token_usage")
        usage = usage if isinstance(usage, dict) else holder
        read = usage.get("input_tokens") or usage.get("prompt_tokens")
        written = usage.get("output_tokens") or usage.get("completion_tokens") or 0
        if isinstance(read, int) and isinstance(written, int):
            return read, written
    return None


def total_tokens(trace: Trace) -> tuple[int, int] | None:
    counts = list(filter(None, map(tokens_of, trace.runs)))
    return (sum(read for read, _ in counts), sum(out for _, out in counts)) if counts else None


def http_status(run: Run) -> int | None:
    for holder in (run.metadata, run.outputs):
        for key in ("status", "status_code", "http_status"):
            if isinstance(status := holder.get(key), int) and 100 <= status < 600:
                return status
    return None


def was_rate_limited(run: Run) -> bool:
    if http_status(run) == 429 or _RATE_LIMITED.search(run.error or ""):
        return True
    if run.run_type != "tool":
        return False
    reply, failed = tool_reply(run.outputs)
    if isinstance(reply, dict) and 429 in (reply.get("status"), reply.get("status_code")):
        return True
    return failed and bool(_RATE_LIMITED.search(str(reply)))


def is_wait(run: Run) -> bool:
    return bool(re.match(r"(?:wait|sleep|backoff)(?![a-z])", run.name, re.IGNORECASE))


def is_request(run: Run) -> bool:
    return bool(re.match(r"(?:GET|POST|PUT|PATCH|DELETE) \S", run.name))


def kind_of(run: Run) -> str:
    """One of model, skill, request, wait, tool and step."""
    if run.run_type == "llm":
        return "model"
    if run.name.startswith("skill: "):
        return "skill"
    if is_request(run):
        return "request"
    return "wait" if is_wait(run) else "tool" if run.run_type == "tool" else "step"


def duration_text(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if abs(seconds) >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def tokens_text(tokens: tuple[int, int] | None) -> str:
    return f"{tokens[0]:,} tokens in, {tokens[1]:,} out" if tokens else ""


def in_parallel(trace: Trace) -> set[Run]:
    """The runs that overlap a sibling in time."""
    overlapping: set[Run] = set()
    for parent in trace.runs:
        longest: Run | None = None  # of those so far, the one that ends last
        for run in parent.children:
            if not (run.start and run.end):
                continue
            if longest and longest.end and run.start < longest.end:
                overlapping |= {run, longest}
            if not (longest and longest.end and longest.end >= run.end):
                longest = run
    return overlapping


def model_gist(run: Run) -> str:
    """What a model run did, in a few words."""
    if (reply := model_reply(run)) is None:
        return ""
    uses = Counter(name for _, name, _ in reply.calls)
    tools = ", ".join(name if count == 1 else f"{name} ×{count}" for name, count in uses.items())
    return f"calls {tools}" if tools else "writes its reply"


def _is_call_by_hand(trace: Trace) -> bool:
    return trace.by_govlab and "tool" in trace.root.inputs


def _said(fields: dict[str, Any], keys: tuple[str, ...], role: str) -> str:
    for key in keys:
        if isinstance(value := fields.get(key), str):
            return value
    if texts := [message.text for message in messages_in(fields) if message.role == role]:
        return texts[-1]
    for key in (*keys, "inputs", "state"):
        if isinstance(value := fields.get(key), dict):
            return _said(value, keys, role)
    strings = [value for value in fields.values() if isinstance(value, str)]
    return strings[0] if len(strings) == 1 and "status" not in fields else ""
