"""Steps 5 and 7 and the 429 of the bonus, from the traces and logs that were handed in."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from agent.lab.checks import LabWork
from agent.lab.grading.entry import SERVER_NAME
from agent.lab.grading.finding import Finding, failed, passed, unchecked, worst
from agent.lab.grading.submission import File, Submission
from agent.lab.question import question_from
from agent.review.structure import check_complete
from agent.review.transcribe import transcribe
from agent.review.transcript import Edits
from agent.tracing.read import parse_traces
from agent.tracing.runs import Trace
from govlab_common.errors import ConfigError

MAX_TRACES = 50
SAMPLE = "sample-trace.jsonl"

_BOOT_LINE = re.compile(rf"mcp client connected:? {SERVER_NAME} \((\d{{1,6}}) tools?\)", re.I)
_RUN_KEY = re.compile(r'"(run_type|dotted_order|parent_run_id|child_runs)"')


class Reviewed:
    """One trace, with the lab's checks on it."""

    def __init__(self, trace: Trace, question_mentions: Sequence[str]) -> None:
        self.trace = trace
        self.transcript = transcribe(trace)
        self.work = LabWork(self.transcript, question_from(question_mentions))
        self.checks = {check.key: check for check in self.work.steps}

    @property
    def edits(self) -> Edits | None:
        """What a govlab trace's checksums say was changed after it was recorded."""
        edits = self.transcript.own.edits if self.transcript.own else None
        return edits if edits and (edits.changed or edits.added or edits.missing) else None

    @cached_property
    def faults(self) -> list[Finding]:
        """Where the trace disagrees with itself."""
        ending = check_complete(self.trace)
        faults = (
            [failed("trace.incomplete", detail=ending.details[0])]
            if ending.status == "fail"
            else []
        )
        # Scrubbing or converting a trace is honest, and only flagged. Rewording the answer is not.
        changed = self.edits.changed if self.edits else []
        if self.trace.root in changed and all(run.run_type != "tool" for run in changed):
            faults.append(failed("trace.answer_edited"))
        if self.edits and self.edits.missing:
            faults += self._taken_out()
        return faults[:1]

    def _taken_out(self) -> Iterator[Finding]:
        """govlab records the skill and both requests. An export may leave out every request."""
        if not self.transcript.skills:
            yield failed("trace.no_skill", detail="")
        bare = {call.id for call in self.transcript.calls if not call.requests}
        lost = [key for key in ("budget", "population") if bare >= {*self.checks[key].run_ids}]
        if len(lost) == 1:
            yield failed(f"trace.no_{lost[0]}", detail="")

    @cached_property
    def findings(self) -> list[Finding]:
        asked = self.transcript.question or self.trace.root.inputs  # a program may take fields
        seen = {key: check.details[0] for key, check in self.checks.items()}
        lacks = [
            failed("trace.other_question", word=mention)
            for mention in self.work.question.missing_from(f"{asked} {self.transcript.answer}")
        ]
        lacks += [
            failed(f"trace.no_{key}", detail=seen[key])
            for key, check in self.checks.items()
            if check.status != "pass"
        ]
        return self.faults or lacks[:1] or [passed("trace.whole", path=self.trace.source, **seen)]

    @property
    def skill(self) -> str | None:
        return next((skill.name for skill in self.transcript.skills), None)

    @property
    def tools_called(self) -> set[str]:
        """The names of the two tools; none unless both were called."""
        return {call.tool for call in self.work.calls}

    @property
    def fingerprints(self) -> set[str]:
        """Traces that share one are the same: by id, by content, or by their runs' exact times."""
        times = sorted(run.start.isoformat() for run in self.trace.runs if run.start)
        marks = {self.trace.id} if len(self.trace.id) >= 16 else set()
        marks.add(str([(run.name, run.inputs, run.outputs, run.start) for run in self.trace.runs]))
        if sum("." in time for time in times) > 1:
            marks.add(str(times))
        return {hashlib.sha256(mark.encode(errors="replace")).hexdigest() for mark in marks}


@dataclass
class HandedIn:
    traces: list[Reviewed] = field(default_factory=list)
    unreadable: list[Finding] = field(default_factory=list)

    @cached_property
    def best(self) -> Reviewed | None:
        """A learner may hand in several attempts."""
        return min(
            self.traces,
            key=lambda one: (worst(one.findings) != "pass", not one.tools_called),
            default=None,
        )


def find_traces(submission: Submission, question_mentions: Sequence[str]) -> HandedIn:
    files = [file for file in submission.work(r".*\.(jsonl?|ndjson)") if _may_hold_runs(file)]
    handed_in = HandedIn()
    # A copy of this workspace comes with its sample, which must not cover for the learner's own.
    for file in [file for file in files if file.name != SAMPLE] or files:
        try:
            traces = parse_traces(file.text(), file.path)
        except ConfigError as error:
            handed_in.unreadable.append(
                failed("trace.unreadable", path=file.path, cause=error.cause)
            )
            continue
        room = MAX_TRACES - len(handed_in.traces)
        handed_in.traces += [Reviewed(trace, question_mentions) for trace in traces[:room]]
    return handed_in


def _may_hold_runs(file: File) -> bool:
    try:
        return file.name.startswith("trace") or bool(_RUN_KEY.search(file.text()))
    except ConfigError:
        return "trace" in file.path.lower()


def check_trace(handed_in: HandedIn) -> list[Finding]:
    if handed_in.best:
        return handed_in.best.findings
    return handed_in.unreadable[:1] or [failed("trace.absent")]


def check_boot(submission: Submission, handed_in: HandedIn) -> Finding:
    records = list(_boot_records(submission, handed_in))
    counts = [(int(count), where) for where, text in records for count in _BOOT_LINE.findall(text)]
    seen = [(count, where, "boot.line") for count, where in counts] + [*_registered(handed_in)]
    if seen:
        count, where, message = max(seen, key=lambda sighting: sighting[0])
        if count < 2:
            return failed("boot.too_few", where=where, count=count)
        return passed(message, where=where, count=count)
    # Another program's log says nothing either way.
    ours = [where for where, text in records if "boot" in where or "mcp client" in text.lower()]
    return failed("boot.no_line", where=ours[0]) if ours else unchecked("boot.no_log")


def _registered(handed_in: HandedIn) -> Iterator[tuple[int, str, str]]:
    """A govlab trace lists the tools that the line counts."""
    for one in handed_in.traces:
        if own := one.transcript.own:
            count = sum(bool(re.match(SERVER_NAME, tool)) for tool in own.tools)
            yield count, one.trace.source, "boot.registered"


def _boot_records(submission: Submission, handed_in: HandedIn) -> Iterator[tuple[str, str]]:
    """Logs and traces count. A README or source code that quotes the line does not."""
    for one in handed_in.traces:
        for run in one.transcript.runs_of("boot"):
            yield one.trace.source, f"{run.name} {run.outputs} {run.metadata}"
    for file in submission.work(r".*\.(log|out|txt)"):
        try:
            # A log copied from a terminal has colours, and lines wrapped at its width.
            text = " ".join(re.sub(r"\x1b\[[\d;]*m", "", file.text()).split())
        except ConfigError:
            continue
        if file.name.endswith(".log") or "boot" in file.name or _BOOT_LINE.search(text):
            yield file.path, text


def check_survival(handed_in: HandedIn) -> Finding:
    for one in handed_in.traces:
        if one.work.rate_limit.status == "pass" and not one.faults:
            return passed("bonus.survived", path=one.trace.source)
    for one in handed_in.traces:
        if one.work.rate_limit.status == "fail":
            return failed("bonus.not_survived", path=one.trace.source)
    return unchecked("bonus.no_429")
