"""Step 7 and the 429 of the bonus, with what a trace gives the teacher to look into."""

import re
import uuid
from collections.abc import Iterator

from agent.lab.data_calls import bare_name
from agent.lab.grading.attempts import SAMPLE, Attempt, Attempts
from agent.lab.grading.finding import Finding, Flag, failed, note, say, unchecked, worst
from agent.lab.grading.mock import Mock
from agent.lab.grading.skill_step import STAND_IN
from agent.lab.grading.source import Module, Source
from agent.lab.grading.submission import Submission
from agent.lab.quotient import find_quotient, gives_a_sum
from agent.review.messages import model_reply
from agent.review.structure import check_calls
from agent.tracing.runs import Run

_FOR_A_PERSON = (
    r".*\.(png|jpe?g|gif|webp|heic|bmp|pdf|mp4|mov|webm|docx?|pptx?|od[tp]|rar|7z|zip)"
    r"|.*(trace|langsmith).*\.(m?html?|md|log|ya?ml|xlsx|parquet)"
)
_NOTES = r".*\.(md|txt|html?|url|webloc|rst)|readme|link"
_LINK = r"(?:https?://|\b(?=(?:github|gitlab|drive\.google)\.com/))(?:[\w-]{1,63}\.){1,5}[a-z]+/[\w./-]+"
_LINK_TO_A_TRACE = rf"(?i)smith\.langchain\.com/(?:public|o)/[\w-]|\btrace\b.{{0,45}}?\s*{_LINK}"
_MCP_CLIENT = re.compile(
    r"(?i)mcp_adapters|mcp.*client|^mcp$|^mcp\.(?!server|types)|fastmcp\.Client|\w\.mcp\b"
)


def check_trace(submission: Submission, attempts: Attempts) -> list[Finding]:
    best = attempts.best
    if best and best.is_on_the_question:
        others = best.work.other_figures if worst(best.findings) == "pass" else []
        answer = best.links([best.transcript.answer_run])
        noted = note("trace.other_figures", *answer, figures=", ".join(others[:8]))
        return [*best.findings, noted] if others else best.findings
    if best and best.transcript.lack:
        return best.findings
    if elsewhere := out_of_sight(submission, "trace", _LINK_TO_A_TRACE):
        return [elsewhere, *attempts.unreadable[:1]]
    return attempts.unreadable[:1] or (best.findings if best else [failed("trace.absent")])


def out_of_sight(submission: Submission, what: str, link: str = _LINK) -> Finding | None:
    """A link, or a file that only a person can read, may hold the `trace` or the `submission`."""
    for file in submission.work(_NOTES):
        if found := re.search(link, file.text_if_any()):
            return unchecked(f"{what}.link", path=file.path, link=found[0])
    paths = (file.path for file in submission.work(_FOR_A_PERSON))
    path = min(paths, key=lambda path: not re.search("(?i)trace|smith", path), default=None)
    return unchecked(f"{what}.picture", path=path) if path else None


def check_survival(attempts: Attempts) -> Finding:
    checks = [(one, one.work.rate_limit) for one in attempts.traces if not one.edits]
    for status in ("pass", "fail"):
        for one, check in checks:
            if check.status == status:
                return one.finding(check)
    return unchecked("bonus.no_429")


def check_through_mcp(best: Attempt, source: Source) -> Iterator[Finding | Flag]:
    """A trace cannot tell the server's tools from a harness's own, or from somebody else's."""
    clients = [one for one in source.modules if not one.serves and _speaks_mcp(one)]
    unknown = []
    for call, link in zip(best.work.calls, best.calls, strict=True):
        holders = [one for one in source.modules if _names_the_tool(one, call.tool)]
        agents = [one for one in holders if one.is_an_agent and _defines(one, call.call.name)]
        stand_ins = holders if STAND_IN.search(call.tool) else []
        is_served = any(one.serves or one.tools for one in stand_ins if one not in agents)
        if own := ([] if clients else agents) or ([] if is_served else stand_ins):
            yield unchecked("trace.own_tool", link, tool=call.call.name, path=own[0].path)
        elif not holders and " " not in call.tool:  # with a space, it is a bare request
            unknown.append(call.tool)
    if unknown and source.modules and not source.unparsed:
        path, names = best.trace.source, ", ".join(unknown)
        yield Flag("foreign-trace", say("flag.foreign_tools", path=path, names=names))


def flag_trace(best: Attempt, mock: Mock) -> Iterator[Flag]:
    path = best.trace.source
    if path.endswith(SAMPLE):
        yield Flag("sample", say("flag.sample", path=path))
    if best.edits or check_calls(best.transcript).status == "fail" or _has_another_answer(best):
        yield Flag("edited", say("flag.edited", path=path))
    if len(best.trace.runs) > 1 and not any(map(_looks_recorded, best.trace.runs)):
        yield Flag("review", say("flag.typed", path=path))
    if rival := best.work.rival:
        yield Flag("review", say("flag.rival", path=path, figure=rival.text))
    question = best.work.question
    terms = zip(best.work.terms or (), (question, question.of_the_town), strict=False)
    if strange := [f"{term.reading.value:f}" for term, about in terms if mock.lacks(term, about)]:
        figures = ", ".join(strange)
        yield Flag("foreign-trace", say("flag.foreign_figures", path=path, figures=figures))


def _has_another_answer(best: Attempt) -> bool:
    """The model last wrote a sum of money, and not the one that the trace ends with."""
    work = best.work
    replies = [model_reply(run) for run in best.transcript.runs_of("model")]
    text = "\n".join(reply.text for reply in replies if reply)[-20_000:]
    is_last = bool(work.quotient) and work.answer == best.transcript.answer
    return is_last and gives_a_sum(text) and not find_quotient(text, work.amounts, work.people)


def _looks_recorded(run: Run) -> bool:
    """A tracer gives a run a UUID, and times finer than a second."""
    try:
        uuid.UUID(run.id)
    except ValueError:
        return False
    return not run.start or any(time and time.microsecond for time in (run.start, run.end))


def _speaks_mcp(module: Module) -> bool:
    return any(map(_MCP_CLIENT.search, module.imports)) or "tools/call" in module.strings


def _defines(module: Module, name: str) -> bool:
    return name in module.functions or name in module.strings


def _names_the_tool(module: Module, tool: str) -> bool:
    """A tool made from a route is named after its function, and then its path."""
    names = (*module.functions, *module.strings, *(one.name for one in module.tools))
    spellings = (f"{tool}_", f"{tool.removeprefix('mcp_')}_")
    return any(one.startswith(f"{bare_name(name)}_") for name in names if name for one in spellings)
