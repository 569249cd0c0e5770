"""What the tree and the page say of a run: its time, its tokens and its gist."""

from collections import Counter

from agent.review.messages import model_reply
from agent.tracing.runs import Run, Trace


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
