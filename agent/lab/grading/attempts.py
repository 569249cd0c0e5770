"""The traces that were handed in, each read as an attempt at the lab."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from agent.lab.checks import LabWork
from agent.lab.grading.finding import Finding, Link, failed, passed, unchecked, why_unreadable
from agent.lab.grading.submission import MAX_TRACE_BYTES, File, Submission
from agent.lab.question import LabQuestion
from agent.review.check import Check
from agent.review.keys import words_of
from agent.review.messages import messages_in
from agent.review.outline import anchor
from agent.review.transcribe import transcribe
from agent.review.transcript import Edits
from agent.tracing.read import parse_traces
from agent.tracing.runs import Run, Trace
from govlab_common.errors import ConfigError
from govlab_common.textfiles import decode

MAX_TRACES = 50
SAMPLE = "sample-trace.jsonl"

_TRACE_FILES = r".*\.(jsonl?|ndjson|txt|csv)|[^.]*|trace[^.]*\.log"
_RUN_KEY = re.compile(r'\b(run_type|dotted_order|parent_run_id|child_runs|tool_calls?(_id)?)"?[:,]')
_NAMED_AS_ONE = re.compile(r"trace|langsmith|^runs?[-_.]")


class Attempt:
    def __init__(self, trace: Trace, question: LabQuestion, skills: Mapping[str, str]) -> None:
        self.trace = trace
        self.transcript = transcribe(trace)
        self.work = LabWork(self.transcript, question, skills)

    def links(self, runs: Iterable[Run]) -> list[Link]:
        return [Link(self.trace.id, anchor(run), run.name[:80]) for run in runs]

    def finding(self, check: Check) -> Finding:
        runs = [run for run in self.trace.runs if run.id in check.run_ids[:3]]
        return Finding(check.status, check.findings[0], tuple(self.links(runs)))

    @cached_property
    def calls(self) -> list[Link]:
        """To the budget call and the population call, if both were made."""
        return self.links(one.call.run for one in self.work.calls)

    @cached_property
    def edits(self) -> Edits | None:
        """What a govlab trace's checksums say was changed after it was recorded."""
        edits = self.transcript.own.edits if self.transcript.own else None
        return edits if edits and (edits.changed or edits.added or edits.missing) else None

    @cached_property
    def is_on_the_question(self) -> bool:
        return not self._missing_words

    @cached_property
    def findings(self) -> list[Finding]:
        """Step 7."""
        path, root = self.trace.source, self.links([self.trace.root])
        if self.transcript.failed and self.transcript.has_content and not self.calls:
            error = self.transcript.answer or self.trace.root.error
            return [failed("trace.error", *root, path=path, error=error)]
        if lack := self.transcript.lack:
            return [unchecked("trace.no_content", path=path, lack=lack)]
        if self._missing_words and self.transcript.question:
            return [failed("trace.other_question", *root, path=path, word=self._missing_words[0])]
        steps = [self.finding(check) for check in self.work.steps]
        if any(step.status == "fail" for step in steps[1:3]):
            steps = steps[:3]  # the answer then has nothing to rest on, which goes without saying
        return [passed("trace.read", path=path), *steps, *self._tampering, *self._no_year]

    @property
    def fingerprints(self) -> set[str]:
        """Traces that share one are the same: by id, by content, or by their runs' exact times."""
        runs = self.trace.runs
        times = sorted(run.start.isoformat() for run in runs if run.start)
        marks = {self.trace.id} if len(self.trace.id) >= 16 else set()
        marks.add(str([self.trace.root.outputs, times]))
        if sum("." in time for time in times) > 1:
            marks.add(str(times))
        return {hashlib.sha256(mark.encode(errors="replace")).hexdigest() for mark in marks}

    @cached_property
    def _said(self) -> str:
        # A program may take the question as fields, and a chat may have it in an earlier turn.
        root = self.trace.root
        turns = [one.text[:1000] for one in messages_in(root.outputs) if one.role == "user"]
        said = [self.transcript.question, self.transcript.answer[:5000], *turns, root.inputs]
        return " ".join(map(str, said))

    @cached_property
    def _missing_words(self) -> Sequence[object]:
        return self.work.question.as_asked_in(self.transcript.question).missing_from(self._said)

    @property
    def _no_year(self) -> list[Finding]:
        year, calls = self.work.question.year, self.work.calls
        if year and calls and not year.is_in(f"{words_of(self._said)} {calls[0].words}"):
            return [unchecked("trace.no_year", *self.calls[:1], year=year)]
        return []

    @property
    def _tampering(self) -> list[Finding]:
        """Scrubbing or converting a govlab trace is honest, and only flagged. These are not."""
        if self.edits is None:
            return []
        root, changed = self.trace.root, self.edits.changed
        if root in changed and all(run.run_type != "tool" for run in changed):
            return [failed("trace.answer_edited", *self.links([root]))]
        # An export may leave out every request, but not just one.
        bare = [one.call for one in self.work.calls if not one.call.requests]
        if self.edits.missing and len(bare) == 1:
            return [failed("trace.request_gone", *self.links([bare[0].run]), tool=bare[0].name)]
        return []


@dataclass
class Attempts:
    traces: list[Attempt] = field(default_factory=list)
    files: set[str] = field(default_factory=set)  # those that held them
    unreadable: list[Finding] = field(default_factory=list)

    @cached_property
    def best(self) -> Attempt | None:
        """A learner may hand in several, or a whole project's."""

        def rank(one: Attempt) -> tuple[bool, bool, int, int]:
            statuses = [finding.status for finding in one.findings]
            is_off = not one.is_on_the_question
            return is_off, not one.calls, statuses.count("fail"), statuses.count("not_checked")

        return min(self.traces, key=rank, default=None)


def find_attempts(
    submission: Submission,
    question: LabQuestion,
    skills: Mapping[str, str],
    given: Sequence[Trace] = (),
) -> Attempts:
    """`given` stands in for the traces inside the submission."""
    attempts, traces = Attempts(), list(given)
    # A trace kept with the tests is the learner's too, if there is code that they could test.
    has_code = bool(submission.work(r".*\.(py|ipynb)"))
    files = [] if given else submission.work(_TRACE_FILES, with_tests=has_code)
    files = [file for file in files if _may_hold_runs(file)]
    # A copy of this workspace comes with its sample, which must not cover for the learner's own.
    for file in sorted(files, key=lambda file: file.name == SAMPLE):
        if file.name == SAMPLE and (traces or attempts.unreadable):
            break
        try:
            traces += parse_traces(file.text(MAX_TRACE_BYTES), file.path)
            attempts.files.add(file.path)
        except ConfigError as error:
            unread = unchecked("trace.unreadable", path=file.path, cause=why_unreadable(error))
            attempts.unreadable += [] if file.is_aside else [unread]  # it may be any test's data
    traces.sort(key=lambda trace: len(question.missing_from(str(trace.root.inputs))))
    for trace in traces[:MAX_TRACES]:
        submission.deadline.check()
        attempts.traces.append(Attempt(trace, question, skills))
    return attempts


def _may_hold_runs(file: File) -> bool:
    try:
        head = decode(file.read(100_000))
    except ConfigError:
        head = "damaged"
    is_empty = not head.strip("\ufeff[]{} \r\n")
    return not is_empty and bool(_NAMED_AS_ONE.search(file.name) or _RUN_KEY.search(head))
