"""What the tree and the page say of a run: its time, its tokens and its gist."""

from collections import Counter
from typing import Any

from agent.review.messages import model_reply
from agent.review.phrases import Language, say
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


def duration_text(seconds: float | None, language: Language = "en") -> str:
    if seconds is None:
        return ""
    in_ms = f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"
    text = f"{seconds:.2f} s" if abs(seconds) >= 1 else in_ms
    return text.replace(".", ",") if language == "pt" else text


def tokens_text(tokens: tuple[int, int] | None, language: Language = "en") -> str:
    return say("run.tokens", read=tokens[0], written=tokens[1]).text(language) if tokens else ""


def model_gist(run: Run, language: Language = "en") -> str:
    """What a model run did, in a few words."""
    if (reply := model_reply(run)) is None:
        return ""
    uses = Counter(name for _, name, _ in reply.calls)
    tools = ", ".join(name if count == 1 else f"{name} ×{count}" for name, count in uses.items())
    return say("run.calls" if tools else "run.replies", tools=tools).text(language)


def on_one_line(data: Any) -> str:
    if isinstance(data, dict):
        shown = {key: item for key, item in data.items() if item not in (None, [], {})}
        return ", ".join(
            f"{key}: {{{on_one_line(item)}}}"
            if isinstance(item, dict)
            else f"{key}: {on_one_line(item)}"
            for key, item in shown.items()
        )
    if isinstance(data, list):
        return f"[{'; '.join(map(on_one_line, data))}]"
    return str(data)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
