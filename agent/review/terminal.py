"""Traces as text for a terminal. What a trace holds is redacted, and cannot steer the terminal."""

import json
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress

from typer import style

from agent.review import content
from agent.review.check import Check
from agent.review.content import on_one_line, shortened
from agent.review.kinds import http_status
from agent.review.outline import Row, outline
from agent.review.phrases import say
from agent.review.transcript import Transcript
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
        question = shortened(self.line(transcript.question or trace.root.name), 100)
        return (
            f"{self.line(trace.id)}  {_when(trace):19}  {style(f'{status:19}', fg=colour)} "
            f"{content.duration_text(trace.root.seconds):>8}  {question}"
        )

    def tree(
        self, transcript: Transcript, full: bool = False, everything: bool = False
    ) -> Iterator[str]:
        yield self._heading(transcript)
        if transcript.lack:
            yield style(transcript.lack.text(), fg="yellow")
        elif transcript.trace.incomplete:
            yield style(say("page.incomplete").text(), fg="yellow")
        if transcript.question:
            yield f"{style('Question:', bold=True)} {self.text(transcript.question)}"
        yield ""
        below: dict[Row, str] = {}
        rows = outline(transcript, everything or full)
        for row in rows:
            branch = below[row] = ""
            if row.parent:
                is_last = row is row.parent.children[-1]
                branch = below[row.parent] + ("└─ " if is_last else "├─ ")
                below[row] = below[row.parent] + ("   " if is_last else "│  ")
            yield style(branch, dim=True) + self._title(row)
            margin = below[row] + ("│  " if row.children else "   ")
            for detail in self._whole(row.run) if full else self._preview(row, len(margin)):
                yield style(margin, dim=True) + detail
        if folded := sum(len(row.folded) for row in rows):
            yield style(f"\n{say('page.folded', count=folded).text()}", dim=True)
        if transcript.answer:
            label = "Error:" if transcript.failed else "Answer:"
            yield f"\n{style(label, bold=True)} {self.text(transcript.answer)}"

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

    def _title(self, row: Row) -> str:
        run, status = row.run, http_status(row.run)
        notes = [
            content.duration_text(run.seconds) if run.finished else "unfinished",
            f"HTTP {status}" if status else "",
            "in parallel" if row.in_parallel else "",
            content.tokens_text(content.tokens_of(run)),
        ]
        colour = "red" if row.error else _COLOURS.get(row.kind)
        name = style(shortened(self.line(run.name), 200), fg=colour, bold=True)
        return f"{name}  {style(' · '.join(filter(None, notes)), dim=True)}"

    def _preview(self, row: Row, indent: int) -> Iterator[str]:
        width = max(20, self._width - indent - 2)
        given, got = self._gist(row)
        for sign, text in (("←", given), ("→", got), ("✗", row.error or "")):
            text = shortened(self.line(text), width * (PREVIEW_LINES + 1))
            lines = textwrap.wrap(
                text, width, max_lines=PREVIEW_LINES, placeholder=" …", break_on_hyphens=False
            )
            for at, line in enumerate(lines):
                yield style(f"{' ' if at else sign} {line}", fg="red" if sign == "✗" else None)

    def _gist(self, row: Row) -> tuple[str, str]:
        """What went into a run and what came out, each on one line."""
        if row.kind == "model":
            return "", content.model_gist(row.run)
        # The others say nothing that their name, their tool or the runs beneath them do not.
        is_leaf = row.kind in ("step", "boot") and row.parent and not row.children
        if not (row.call or (is_leaf and "messages" not in row.run.inputs)):
            return "", ""
        given, got = map(self._redactor.value, (row.arguments, row.result))
        return on_one_line(given), "" if row.error else on_one_line(got)

    def _whole(self, run: Run) -> Iterator[str]:
        fields = {"inputs": run.inputs, "outputs": run.outputs, "metadata": run.metadata}
        for name, value in (fields | {"error": run.error}).items():
            if value:
                written = json.dumps(self._redactor.value(value), indent=2, ensure_ascii=False)
                yield from printable(f"{name}: {written}").splitlines()


def _when(trace: Trace) -> str:
    with suppress(OSError):  # Windows has no local time for 1970 or the far future
        return f"{trace.root.start.astimezone():%Y-%m-%d %H:%M:%S}" if trace.root.start else ""
    return ""
