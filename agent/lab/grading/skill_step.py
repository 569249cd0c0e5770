"""Step 6: a skill that points at the tools which the submission's own server has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from agent.lab.checks import LAB_SKILL
from agent.lab.data_calls import SERVER_NAME, SERVER_PREFIX, bare_name
from agent.lab.grading.finding import Finding, Link, failed, passed, unchecked
from agent.lab.grading.submission import Submission
from agent.review.keys import words_of
from govlab_common.errors import ConfigError
from govlab_common.yamlfiles import parse_yaml_data

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"[\w*-]+(?:[:./]+[\w*-]+)*")
_COMMENT = re.compile(r"<!--[^>]*>")
STAND_IN = re.compile(r"(?i)\b(?:fake|mock|stub|dummy)[_-]\w|\w[_-](?:fake|mock|stub)\b")


@dataclass(frozen=True)
class SkillFile:
    path: str
    name: str
    front: dict[str, Any]  # empty if it cannot be read
    text: str
    body: str

    @property
    def names(self) -> list[str]:
        """A harness may call it by its folder or by its front matter."""
        return [self.name, str(self.front.get("name") or self.name)]


@dataclass(frozen=True)
class KnownTools:
    """Names without their server's. `called` are the two that the trace shows in use."""

    offered: set[str]
    called: set[str]
    are_routes: bool = False  # no tool was seen, so `offered` has what might be made into one


def read_skills(submission: Submission) -> list[SkillFile]:
    files = submission.work(rf"skill\.(md|ya?ml)|{LAB_SKILL}\.(md|ya?ml)|.*\.skill\.md")[:200]
    skills = []
    for file in files:
        text = file.text_if_any()
        match = _FRONT_MATTER.match(text)
        try:
            written = match[1] if match else text if file.name.endswith("ml") else ""
            front = parse_yaml_data(written, file.path)
        except ConfigError:
            front = None
        front = front if isinstance(front, dict) else {}
        folder = file.path.split("/")[-2:][0]
        name = LAB_SKILL if LAB_SKILL in file.path else str(front.get("name") or folder)
        body = text[match.end() :] if match else text
        skills.append(SkillFile(file.path, name, front, _COMMENT.sub("", text), body))
    return skills


def check_skill(
    skills: Sequence[SkillFile], tools: KnownTools, loaded: str | None, links: Sequence[Link]
) -> Finding:
    """`loaded` is the skill that the trace shows, and `links` go to that run."""
    for name in map(words_of, filter(None, [loaded, LAB_SKILL])):
        if named := [one for one in skills if name in map(words_of, one.names)]:
            skills = named
            break
    else:
        if loaded:
            return failed("skill.other", *links, name=loaded)
    findings = [_check_file(skill, tools, links) for skill in skills]
    return min(findings, key=_rank, default=failed("skill.absent"))


def _rank(finding: Finding) -> tuple[bool, bool]:
    return finding.status != "pass", finding.status == "fail"


def _check_file(skill: SkillFile, tools: KnownTools, links: Sequence[Link]) -> Finding:
    if not (links or (skill.front.get("name") and skill.front.get("description"))):
        return failed("skill.malformed", path=skill.path)
    # A harness withholds whatever is not in this list, whatever the body says.
    allowed = skill.front.get("allowed-tools") or skill.front.get("allowed_tools")
    in_prose = _tools_among(
        [word.strip("*_") for word in _WORD.findall(skill.text.replace("\\", ""))], tools
    )
    named = _allowed(_WORD.findall(str(allowed)), tools) if allowed else in_prose
    if len(named) > 1:
        return passed("skill.tools", *links, path=skill.path, names=", ".join(named[:6]))
    # It may send the model to the server, and leave the names to the tools' own descriptions.
    is_vague = not (allowed or named or STAND_IN.search(skill.text))
    if is_vague and re.search(f"(?i){SERVER_NAME}", skill.text):
        return unchecked("skill.server_only", *links, path=skill.path)
    known = tools.called or (set() if tools.are_routes else tools.offered)
    expected = ", ".join(sorted(known)[:6]) or "get_budget, get_population"
    return failed("skill.no_tools", *links, path=skill.path, names=expected)


def _allowed(words: Sequence[str], tools: KnownTools) -> list[str]:
    patterns = [bare_name(word) for word in words if "*" in word]
    if any(re.fullmatch(rf"(mcp[_:]+)?{SERVER_NAME}|mcp", word) for word in words):
        patterns.append("*")
    known = tools.called | tools.offered or {"get_budget", "get_population"}
    matched = [tool for tool in known if any(fnmatchcase(tool, one) for one in patterns)]
    return _tools_among([*words, *matched], tools) or matched


def _tools_among(words: Sequence[str], tools: KnownTools) -> list[str]:
    written = {bare_name(word) for word in words}
    if not (tools.called or tools.offered):
        return sorted({bare_name(word) for word in words if SERVER_PREFIX.match(word)})
    # A client may wrap the server's tools under names of its own.
    expected = tools.called if tools.called <= tools.offered else set()
    return sorted(written & (expected or tools.called | tools.offered))
