"""Step 6: a skill that names the tools which the submission's own server has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from agent.lab.checks import LAB_SKILL
from agent.lab.grading.entry import SERVER_NAME
from agent.lab.grading.finding import Finding, failed, passed
from agent.lab.grading.submission import File, Submission
from agent.skills import FRONT_MATTER
from govlab_common.errors import ConfigError
from govlab_common.yamlfiles import parse_yaml_data

# Harnesses put the server's name before a tool's, each in its own way.
_PREFIX = re.compile(rf"(mcp[_:./-]+)?{SERVER_NAME}[_:./-]+|mcp[:./]+", re.IGNORECASE)
_WORD = re.compile(r"[\w*-]+(?:[:./]+[\w*-]+)*")


@dataclass(frozen=True)
class KnownTools:
    """Names without their server's. `called` are the two that the trace shows in use."""

    offered: set[str]
    called: set[str]


def bare_name(tool: str) -> str:
    prefix = _PREFIX.match(tool)
    return tool[prefix.end() :] if prefix else tool


def check_skill(submission: Submission, tools: KnownTools, activated: str | None) -> Finding:
    files = submission.work(r"skill\.md")
    for name in filter(None, [activated, LAB_SKILL]):
        if named := [file for file in files if _is_named(file, name)]:
            files = named
            break
    else:
        if activated and files:
            return failed("skill.other", name=activated)
    findings = [_check_file(file, tools) for file in files[:200]]
    return min(findings, key=lambda found: found.status != "pass", default=failed("skill.absent"))


def _is_named(file: File, name: str) -> bool:
    if f"/{name.lower()}/" in f"/{file.path.lower()}":
        return True
    try:
        return bool(re.search(rf"^name:\W*{re.escape(name)}\W*$", file.text(), re.MULTILINE))
    except ConfigError:
        return False


def _check_file(file: File, tools: KnownTools) -> Finding:
    try:
        text = file.text()
        match = FRONT_MATTER.match(text)
        front = parse_yaml_data(match[2], file.path) if match else None
    except ConfigError:
        front = None
    if not (isinstance(front, dict) and front.get("name") and front.get("description")):
        return failed("skill.malformed", path=file.path)
    # A harness withholds whatever is not in this list, whatever the body says.
    allowed = front.get("allowed-tools") or front.get("allowed_tools")
    named = _tools_among(_WORD.findall(str(allowed)), tools) if allowed else None
    if named is None:
        named = _tools_among([word.strip("*") for word in _WORD.findall(text)], tools, prose=True)
    if len(named) < 2:
        expected = ", ".join(sorted(tools.called or tools.offered)[:6]) or "?"
        return failed("skill.no_tools", path=file.path, names=expected)
    return passed("skill.tools", path=file.path, names=", ".join(named[:6]))


def _tools_among(words: Sequence[str], tools: KnownTools, prose: bool = False) -> list[str]:
    written = {bare_name(word) for word in words}
    if not prose and any(re.fullmatch(f"(mcp_+)?{SERVER_NAME}", word) for word in words):
        written.add("*")
    if not (tools.called or tools.offered):
        return sorted({bare_name(word) for word in words if _PREFIX.match(word)})
    patterns = [word for word in written if "*" in word and not prose]

    def is_named(tool: str) -> bool:
        return tool in written or any(fnmatchcase(tool, pattern) for pattern in patterns)

    # A client may wrap the server's tools under names of its own.
    expected = tools.called if tools.called and tools.called <= tools.offered else None
    return sorted(filter(is_named, expected or tools.called | tools.offered))
