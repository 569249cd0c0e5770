"""Grades one submission after another. Whatever is wrong with one stays with that one."""

import asyncio
import signal
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from agent.lab.grading import server_steps, trace_steps
from agent.lab.grading.entry import Credentials, check_scope, read_entry
from agent.lab.grading.finding import Finding, UnreadableError, unchecked, worst
from agent.lab.grading.hygiene import check_secrets
from agent.lab.grading.rubric import ROW_IDS, RowId, Rubric, Rule
from agent.lab.grading.skill_step import KnownTools, bare_name, check_skill
from agent.lab.grading.source import MCP_SERVERS, Source, read_source
from agent.lab.grading.submission import Submission, open_submission
from agent.lab.grading.trace_steps import HandedIn, Reviewed
from agent.review.check import Status
from agent.tracing.files import MAX_BYTES
from agent.tracing.read import parse_traces
from govlab_common.environment import typed_text
from govlab_common.textfiles import read_text

if TYPE_CHECKING:
    from agent.lab.grading.live import Observed

CPU_SECONDS = 30  # for one submission


@dataclass(frozen=True)
class Row:
    id: RowId
    rule: Rule
    findings: Sequence[Finding]

    @property
    def status(self) -> Status:
        return worst(self.findings)

    @property
    def points(self) -> Decimal:
        return self.rule.weight if self.status == "pass" else Decimal(0)


@dataclass
class Grade:
    name: str
    path: Path
    rows: list[Row]
    error: Finding | None = None
    flags: list[Finding] = field(default_factory=list)  # for the teacher; they change no mark
    fingerprints: set[str] = field(default_factory=set)

    @property
    def score(self) -> Decimal:
        return sum((row.points for row in self.rows), Decimal(0))

    @property
    def out_of(self) -> Decimal:
        return sum((row.rule.weight for row in self.rows), Decimal(0))

    @property
    def status(self) -> Status:
        """Of the required rows together."""
        statuses = {row.status for row in self.rows if row.rule.required}
        if self.error or "fail" in statuses:
            return "fail"
        return "not_checked" if "not_checked" in statuses else "pass"


class Grader:
    """With `trace`, that file stands in for the traces inside each submission."""

    def __init__(self, rubric: Rubric, url: str | None = None, trace: Path | None = None) -> None:
        self._rubric = rubric
        self._url = url
        self._observed: dict[Credentials, Observed] = {}
        self._given: HandedIn | None = None
        if trace:
            traces = parse_traces(read_text(trace, MAX_BYTES), trace.name)[: trace_steps.MAX_TRACES]
            self._given = HandedIn([Reviewed(one, rubric.question_mentions) for one in traces])

    def grade_all(self, paths: Sequence[Path]) -> list[Grade]:
        paths = list({path.resolve(): path for path in paths}.values())
        names = Counter(path.resolve().name for path in paths)
        grades = [
            self.grade(path, name if names[name := path.resolve().name] == 1 else str(path))
            for path in paths
        ]
        _flag_duplicates(grades)
        return grades

    def grade(self, path: Path, name: str) -> Grade:
        grade = Grade(typed_text(name), path, [])
        findings: dict[RowId, list[Finding]] = {}
        try:
            with _cpu_limit(CPU_SECONDS), open_submission(path) as submission:
                findings = self._check(submission, grade)
        except UnreadableError as error:
            grade.error = error.finding
        except _OutOfTime:
            grade.error = unchecked("submission.too_slow", seconds=CPU_SECONDS)
        except Exception as error:  # a file that nobody foresaw must not cost the class its marks
            cause = error.strerror if isinstance(error, OSError) else type(error).__name__
            grade.error = unchecked("submission.unforeseen", cause=cause)
        if grade.error:
            findings = {row: [grade.error] for row in ROW_IDS}
        grade.rows = [Row(row, self._rubric.rows[row], findings[row]) for row in ROW_IDS]
        return grade

    def _check(self, submission: Submission, grade: Grade) -> dict[RowId, list[Finding]]:
        source, entry = read_source(submission), read_entry(submission)
        handed_in = self._given or trace_steps.find_traces(
            submission, self._rubric.question_mentions
        )
        live = self._observe(entry.credentials)
        saved = server_steps.saved_tool_list(submission)
        listed = (live.tools if live else []) or (saved[1] if saved else [])
        best = handed_in.best
        findings: dict[RowId, list[Finding]] = {
            "api": [*server_steps.check_api(submission, source)],
            "mcp": [*server_steps.check_mcp(submission, source)],
            "tools": [],
            "config": [entry.finding],
            "boot": [trace_steps.check_boot(submission, handed_in)],
            "skill": [
                check_skill(submission, _tools(source, listed, best), best.skill if best else None)
            ],
            "trace": trace_steps.check_trace(handed_in),
            "bonus": [trace_steps.check_survival(handed_in)],
            "hygiene": [*check_secrets(submission, handed_in.traces), check_scope(entry)],
        }
        if live:
            for row, seen in live.findings.items():
                findings[row] = [*findings[row], *seen]
        else:
            listing = server_steps.check_tool_list(*saved) if saved else unchecked("tools.no_url")
            findings["tools"].append(listing)
            findings["bonus"].append(server_steps.check_limiter(source))
        grade.fingerprints = {mark for one in handed_in.traces for mark in one.fingerprints}
        if best and best.trace.source.endswith(trace_steps.SAMPLE):
            grade.flags.append(unchecked("flag.sample", path=best.trace.source))
        if best and best.edits:
            grade.flags.append(unchecked("flag.edited", path=best.trace.source))
        return findings

    def _observe(self, credentials: Credentials) -> "Observed | None":
        if self._url and credentials not in self._observed:
            from agent.lab.grading.live import observe  # slow to import

            self._observed[credentials] = asyncio.run(observe(self._url, credentials))
        return self._observed.get(credentials)


def _tools(source: Source, listed: list[str], trace: Reviewed | None) -> KnownTools:
    declared = [
        name
        for module in source.modules
        if not module.uses("langchain_core.tools", "langchain.tools") or module.uses(*MCP_SERVERS)
        for name in module.tools
    ]
    called = trace.tools_called if trace else set()
    return KnownTools(set(map(bare_name, listed or declared)), set(map(bare_name, called)))


def _flag_duplicates(grades: Sequence[Grade]) -> None:
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for grade in grades:
        for mark in grade.fingerprints:
            holders[mark].append(grade.name)
    for grade in grades:
        # A whole class may share one trace: naming them all would grow with its square.
        others = {name for mark in grade.fingerprints for name in holders[mark][:5]} - {grade.name}
        if others:
            more = any(len(holders[mark]) > 5 for mark in grade.fingerprints)
            names = ", ".join(sorted(others)) + "…" * more
            grade.flags.append(unchecked("flag.duplicate", names=names))


class _OutOfTime(BaseException):
    """Not an Exception, so that no check can swallow it."""


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _OutOfTime

    previous = signal.signal(signal.SIGVTALRM, stop)
    # It repeats, since an exception that lands inside a finalizer is lost.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
