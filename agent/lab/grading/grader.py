"""Grades one submission after another. Whatever is wrong with one stays with that one."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from agent.lab.data_calls import bare_name
from agent.lab.grading import connection_steps, server_steps, trace_steps
from agent.lab.grading.attempts import Attempt, Attempts, find_attempts
from agent.lab.grading.connection_steps import ToolList
from agent.lab.grading.copies import (
    Authorship,
    authorship_of,
    code_of,
    copies_among,
    is_the_reference_s,
)
from agent.lab.grading.entry import Client, Entry, check_scope, flag_port, read_entry
from agent.lab.grading.finding import (
    Finding,
    Flag,
    UnreadableError,
    failed,
    note,
    say,
    unchecked,
    worst,
)
from agent.lab.grading.grade import Grade, Row
from agent.lab.grading.hygiene import check_secrets
from agent.lab.grading.mock import read_mock
from agent.lab.grading.overrides import Decisions
from agent.lab.grading.roll import HandIn, holds_several
from agent.lab.grading.rubric import ROW_IDS, RowId, Rubric
from agent.lab.grading.skill_step import KnownTools, check_skill, read_skills
from agent.lab.grading.source import Source, read_source
from agent.lab.grading.submission import Submission, open_submission
from agent.lab.question import question_from
from agent.tracing.runs import Trace
from govlab_common.errors import ConfigError

if TYPE_CHECKING:
    from agent.lab.grading.live import Observed

MAX_NAMED = 3  # a whole class may share one trace: naming them all would grow with its square


@dataclass(frozen=True)
class LiveServer:
    url: str
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)


@dataclass
class _Checked:
    """What the checks leave of a submission once its files and traces are let go."""

    rows: dict[RowId, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    flags: list[Flag] = field(default_factory=list)
    authorship: Authorship = field(default_factory=Authorship)
    fingerprints: set[str] = field(default_factory=set)

    def add(self, row: RowId, found: Iterable[Finding | Flag]) -> None:
        for one in found:
            if isinstance(one, Flag):
                self.flags.append(one)
            else:
                self.rows[row].append(one)


class Grader:
    """`traces` stand in for those inside each submission. `show` gets each trace that is cited."""

    def __init__(
        self,
        rubric: Rubric,
        live: LiveServer | None = None,
        traces: Sequence[Trace] = (),
        show: Callable[[HandIn, Attempt], None] | None = None,
        template: Path | None = None,
    ) -> None:
        self._template = _read_template(template) if template else None
        self._rubric = rubric
        self._question = question_from(rubric.question_mentions)
        self._live = live
        self._traces = traces
        self._show = show
        self._observed: dict[Client, Observed] = {}

    def grade_all(
        self, hand_ins: Sequence[HandIn], decided: Mapping[str, Decisions] | None = None
    ) -> list[Grade]:
        grades = [Grade(one, (decided or {}).get(one.name, Decisions())) for one in hand_ins]
        checked = [self._fill_in(grade) for grade in grades]
        _flag_classmates(grades, checked)
        return grades

    def _fill_in(self, grade: Grade) -> _Checked:
        checked, attempts = _Checked(), Attempts()
        try:
            with open_submission(*grade.hand_in.paths) as submission:
                if not grade.hand_in.participant and holds_several(submission):
                    raise UnreadableError("submission.several")
                checked, attempts = self._check(submission)
        except UnreadableError as error:
            grade.error = error.finding
        except Exception as error:  # a file that nobody foresaw must not cost the class its marks
            cause = error.strerror if isinstance(error, OSError) else type(error).__name__
            grade.error = unchecked("submission.unforeseen", cause=cause)
        for row in ROW_IDS:
            findings = [grade.error] if grade.error else checked.rows[row]
            decision = grade.decisions.rows.get(row)
            grade.rows.append(Row(row, self._rubric.rows[row], findings, decision))
        grade.raised = checked.flags
        cited = {link.trace_id for row in grade.rows for one in row.findings for link in one.links}
        for attempt in [attempts.best, *attempts.traces]:
            if self._show and attempt and attempt.trace.id in cited:
                cited.remove(attempt.trace.id)
                self._show(grade.hand_in, attempt)
        return checked

    def _check(self, submission: Submission) -> tuple[_Checked, Attempts]:
        checked = _Checked()
        source, entry, skills = (
            read_source(submission),
            read_entry(submission),
            read_skills(submission),
        )
        _check_authorship(source, self._template, checked)
        bodies = {name: skill.body for skill in skills for name in skill.names}
        attempts = find_attempts(submission, self._question, bodies, self._traces)
        mock = read_mock(submission, source, self._question, attempts.files)
        best, live = attempts.best, self._observe(entry)
        calls = best.calls if best else []
        listed = (live and live.tools) or connection_steps.saved_tool_list(submission)
        boot = connection_steps.best_boot(submission, attempts)
        loaded = best.work.skill if best else None
        links = best.links([loaded.run]) if best and loaded else []
        tools = _known_tools(source, listed, best)

        checked.add("api", server_steps.check_api(source, mock, calls))
        checked.add("mcp", server_steps.check_mcp(submission, source, calls))
        checked.add("tools", connection_steps.check_tools(listed, boot, attempts))
        checked.add("config", [entry.finding, *flag_port(entry, submission, source)])
        checked.add("boot", connection_steps.check_boot(boot, attempts))
        checked.add("skill", [check_skill(skills, tools, loaded.name if loaded else None, links)])
        checked.add("trace", trace_steps.check_trace(submission, attempts))
        checked.add(
            "bonus", [server_steps.check_limiter(source), trace_steps.check_survival(attempts)]
        )
        checked.add("hygiene", [*check_secrets(submission, attempts), check_scope(entry)])
        checked.flags += server_steps.flag_hollow(source)
        if best:
            checked.add("trace", trace_steps.check_through_mcp(best, source))
            checked.flags += trace_steps.flag_trace(best, mock)
            checked.fingerprints = best.fingerprints
        if live and self._live:
            _add_live(checked, live, self._live.url)
        if not (source.modules or source.unparsed):
            _leave_to_the_teacher(checked, trace_steps.out_of_sight(submission, "submission"))
        return checked, attempts

    def _observe(self, entry: Entry) -> "Observed | None":
        if self._live is None:
            return None
        from agent.lab.grading.live import observe  # slow to import

        client = entry.client(self._live.client_id, self._live.client_secret)
        if client not in self._observed:
            self._observed[client] = asyncio.run(observe(self._live.url, client))
        return self._observed[client]


def _read_template(path: Path) -> Authorship:
    remedy = "Give the folder or zip of the code that every learner was given."
    try:
        with open_submission(path) as given:
            code = code_of([module for module in read_source(given).modules if module.serves])
    except UnreadableError as error:
        raise ConfigError(f"--template {path}: {error.finding.phrase.text()}", remedy) from None
    if not code.shapes:
        raise ConfigError(f"--template {path} has no server written in Python.", remedy)
    return code


def _check_authorship(source: Source, template: Authorship | None, checked: _Checked) -> None:
    """Puts the reference's modules last, so that a learner's own beside them are what counts."""
    theirs = {module for module in source.modules if module.serves and is_the_reference_s(module)}
    source.modules.sort(key=lambda module: module in theirs)
    used = [module for module, _ in server_steps.lab_routes(source).values()]
    for module in [*used, server_steps.mcp_module(source)]:
        if module and module in theirs:
            checked.flags.append(Flag("copied", say("flag.reference", path=module.path)))
            return
    own = [module for module in source.modules if module.serves and module not in theirs]
    checked.authorship = authorship_of(own, template)
    if checked.authorship.is_the_bare_starter:
        checked.flags.append(Flag("copied", say("flag.starter")))


def _known_tools(source: Source, listed: ToolList | None, best: Attempt | None) -> KnownTools:
    offered = [tool.name for _, tool in source.tools]
    names = listed.names if listed else []
    are_routes = not (offered or names)
    offered = offered or [name for _, route in source.routes for name in route.function.split()]
    called = {call.tool for call in best.work.calls} if best else set()
    return KnownTools(set(map(bare_name, [*names, *offered])), called, are_routes)


def _add_live(checked: _Checked, live: "Observed", url: str) -> None:
    if not live.is_up:
        judge = note if worst(checked.rows["tools"]) == "pass" else failed
        down = judge("live.down", url=url)
        checked.add("tools", [down, Flag("review", down.phrase)])
    if worst(live.findings["bonus"]) == "pass":
        del checked.rows["bonus"][0]  # a limit that was seen, in place of one in the code
    if worst(live.findings["mcp"]) == "pass" and checked.rows["mcp"][0].status == "not_checked":
        del checked.rows["mcp"][0]
    for row, seen in live.findings.items():
        checked.add(row, seen)


def _leave_to_the_teacher(checked: _Checked, elsewhere: Finding | None) -> None:
    """What is missing may be at the other end of a link, or in a document."""
    for row, findings in checked.rows.items():
        if elsewhere and row != "hygiene" and worst(findings) == "fail":
            checked.rows[row] = [elsewhere]


def _flag_classmates(grades: Sequence[Grade], checked: Sequence[_Checked]) -> None:
    names = [grade.hand_in.label for grade in grades]
    copies = copies_among([each.authorship for each in checked])
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for position, each in enumerate(checked):
        for mark in each.fingerprints:
            holders[mark].append(position)
    for position, grade in enumerate(grades):
        if copy := copies.get(position):
            message = "flag.common" if copy.is_common else "flag.classmate"
            listed = _few([names[at] for at in copy.like])
            grade.raised.append(Flag("copied", say(message, names=listed)))
        marks = checked[position].fingerprints
        if twins := {at for mark in marks for at in holders[mark][: MAX_NAMED + 2]} - {position}:
            listed = _few([names[at] for at in sorted(twins)])
            grade.raised.append(Flag("duplicate", say("flag.duplicate", names=listed)))


def _few(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + (", etc" if len(names) > MAX_NAMED else "")
