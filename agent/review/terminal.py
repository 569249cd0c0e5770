"""Traces as text for a terminal. What a trace holds is redacted, and cannot steer the terminal."""

import json
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from typer import style

from agent.review import content
from agent.review.check import Check
from agent.review.kinds import http_status
from agent.review.messages import tool_reply
from agent.review.phrases import say
from agent.review.transcript import Transcript
from agent.tracing.files import Kind
from agent.tracing.redact import Redactor
from agent.tracing.runs import Run, Trace
from govlab_common.cli import printable

PREVIEW_LINES = 3
_COLOURS = {"skill": "magenta", "tool": "cyan", "request": "green", "wait": "yellow"}
_MARKS = {"pass": ("ok  ", "green"), "fail": ("FAIL", "red"), "not_checked": ("--  ", None)}


class Terminal:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._width = max(40, shutil.get_terminal_size((100, 24)).columns)

    def text(self, text: str) -> str:
        return printable(self._redactor.text(text))

    def line(self, text: str) -> str:
        return " ".join(self.text(text).split())

    def row(self, transcript: Transcript) -> str:
        """One line of `govlab trace list`."""
        trace, status = transcript.trace, self.line(transcript.status)
        colour = {"answered": "green", "error": "red"}.get(status, "yellow")
        question = _cut(self.line(transcript.question or trace.root.name), 100)
        return (
            f"{self.line(trace.id)}  {_when(trace):19}  {style(f'{status:19}', fg=colour)} "
            f"{content.duration_text(trace.root.seconds):>8}  {question}"
        )

    def tree(self, transcript: Transcript, full: bool = False) -> Iterator[str]:
        trace = transcript.trace
        yield self._heading(transcript)
        if trace.incomplete:
            yield style("This trace is incomplete: it stopped before its end.", fg="yellow")
        if question := transcript.question:
            yield f"{style('Question:', bold=True)} {self.text(question)}"
        yield ""
        below: dict[Run | None, str] = {}
        parallel = content.in_parallel(trace)
        for run, kind in transcript.kinds.items():
            branch = below[run] = ""
            if run.parent:
                is_last = run is run.parent.children[-1]
                branch = below[run.parent] + ("└─ " if is_last else "├─ ")
                below[run] = below[run.parent] + ("   " if is_last else "│  ")
            yield style(branch, dim=True) + self._title(run, kind, run in parallel)
            margin = below[run] + ("│  " if run.children else "   ")
            for detail in self._whole(run) if full else self._preview(run, kind, len(margin)):
                yield style(margin, dim=True) + detail
        if answer := transcript.answer:
            yield f"\n{style('Answer:', bold=True)} {self.text(answer)}"

    def checks(self, checks: Iterable[Check]) -> Iterator[str]:
        for check in checks:
            mark, colour = _MARKS[check.status]
            yield f"{style(mark, fg=colour, bold=True)} {check.title.text()}"
            for detail in check.details:
                yield f"       {style(self.line(detail), dim=check.status != 'fail')}"

    def _heading(self, transcript: Transcript) -> str:
        trace, model = transcript.trace, transcript.model
        facts = [
            transcript.status,
            _when(trace),
            say("count.runs", count=len(trace.runs)).text(),
            f"model {model}" if model else "",
            content.tokens_text(content.total_tokens(trace)),
        ]
        title = style(f"Trace {self.line(trace.id)}", bold=True)
        return f"{title}\n{self.line(' · '.join(filter(None, facts)))}"

    def _title(self, run: Run, kind: Kind, in_parallel: bool) -> str:
        colour = "red" if run.error else _COLOURS.get(kind)
        status = http_status(run)
        notes = [
            content.duration_text(run.seconds) if run.finished else "unfinished",
            f"HTTP {status}" if status else "",
            "in parallel" if in_parallel else "",
            content.tokens_text(content.tokens_of(run)),
        ]
        name = style(_cut(self.line(run.name), 200), fg=colour, bold=True)
        return f"{name}  {style(' · '.join(filter(None, notes)), dim=True)}"

    def _preview(self, run: Run, kind: Kind, indent: int) -> Iterator[str]:
        width = max(20, self._width - indent - 2)
        given, got = self._gist(run, kind)
        for sign, text in (("←", given), ("→", got), ("✗", run.error or "")):
            text = _cut(self.line(text), width * (PREVIEW_LINES + 1))
            lines = textwrap.wrap(
                text, width, max_lines=PREVIEW_LINES, placeholder=" …", break_on_hyphens=False
            )
            for at, line in enumerate(lines):
                yield style(f"{' ' if at else sign} {line}", fg="red" if sign == "✗" else None)

    def _gist(self, run: Run, kind: Kind) -> tuple[str, str]:
        """What went into a run and what came out, each on one line."""
        if kind == "model":
            return "", content.model_gist(run)
        # These say nothing that their name, their tool or the runs beneath them do not.
        is_plumbing = kind in ("step", "middleware") and (run.children or "messages" in run.inputs)
        if run.parent is None or kind in ("request", "skill", "wait") or is_plumbing:
            return "", ""
        given, got = map(self._redactor.value, (run.inputs, tool_reply(run.outputs)[0]))
        return _flat(given), "" if run.error else _flat(got)

    def _whole(self, run: Run) -> Iterator[str]:
        fields = {"inputs": run.inputs, "outputs": run.outputs, "metadata": run.metadata}
        for name, value in (fields | {"error": run.error}).items():
            if value:
                written = json.dumps(self._redactor.value(value), indent=2, ensure_ascii=False)
                yield from printable(f"{name}: {written}").splitlines()


def _flat(data: Any) -> str:
    if isinstance(data, dict):
        shown = {key: item for key, item in data.items() if item not in (None, [], {})}
        return ", ".join(
            f"{key}: {{{_flat(item)}}}" if isinstance(item, dict) else f"{key}: {_flat(item)}"
            for key, item in shown.items()
        )
    if isinstance(data, list):
        return f"[{'; '.join(map(_flat, data))}]"
    return str(data)


def _when(trace: Trace) -> str:
    return f"{trace.root.start.astimezone():%Y-%m-%d %H:%M:%S}" if trace.root.start else ""


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
