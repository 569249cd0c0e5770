"""Reads skills in the Agent Skills format: a folder with a `SKILL.md`.

They come from other programs' users too. What is odd is told with its line and fix; a skill that
cannot be understood is left out, and never stops the others.
"""

import difflib
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from govlab_common.errors import ConfigError
from govlab_common.textfiles import read_text
from govlab_common.yamlfiles import parse_yaml_data

MAX_SKILL_BYTES = 250_000
MAX_NAME = 64
MAX_DESCRIPTION = 1024
MAX_LEVELS = 3
FRONT_MATTER = re.compile(r"(\s*---[ \t]*\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)

# The last two are not in the specification, but usual in DeerFlow's skills.
_KEYS = (
    *("name", "description", "allowed-tools", "disallowed-tools"),
    *("license", "compatibility", "metadata", "version", "author"),
)
_UNQUOTED_VALUE = re.compile(r"""^([\w-]+): +(?=[^\s"'|>#]|"[^"\n\\]*" *[^\s#])""", re.MULTILINE)
_TOOL = re.compile(r"[^\s,()\[\]\"']+(?:\([^)]*\))?")  # `Bash(git add:*)` is one
_CLAUDE_CODE_TOOLS = {"Read": "read_file", "Grep": "grep", "Glob": "glob"}

Warn = Callable[[ConfigError], None]


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    allowed_tools: tuple[str, ...] | None  # None when the skill sets no limit
    disallowed_tools: tuple[str, ...] = ()
    bundle: Path | None = field(default=None, compare=False)  # its folder, if that holds more

    def allows(self, tool: str) -> bool:
        if any(fnmatchcase(tool, pattern) for pattern in self.disallowed_tools):
            return False
        patterns = ("*",) if self.allowed_tools is None else self.allowed_tools
        return any(fnmatchcase(tool, pattern) for pattern in patterns)

    def missing_tools(self, known: list[str]) -> list[str]:
        listed = self.allowed_tools or ()
        return [name for name in listed if not any(fnmatchcase(tool, name) for tool in known)]


def _log(problem: ConfigError) -> None:
    logging.getLogger("govlab").warning("%s %s", problem.cause, problem.remedy)


def _refuse(problem: ConfigError) -> None:
    raise problem


def load_skills(folder: Path, warn: Warn = _log) -> dict[str, Skill]:
    """Every skill in `folder`, or further down as in DeerFlow's `public/NAME`."""
    skills: dict[str, Skill] = {}
    for path in _skill_files(folder, MAX_LEVELS, warn):
        try:
            skill = parse_skill(read_text(path, MAX_SKILL_BYTES), path, warn)
            if skill.name in skills:
                raise ConfigError(f"{path}: a second skill named {skill.name!r}.", "Rename one.")
        except ConfigError as error:
            warn(ConfigError(f"{error.cause} The skill is left out.", error.remedy))
        else:
            has_more = len(_entries(path.parent)) > 1
            skills[skill.name] = replace(skill, bundle=path.parent) if has_more else skill
    return skills


def parse_skill(text: str, path: PurePath | str, warn: Warn = _refuse) -> Skill:
    """`path` is where the text came from. What is odd but can be understood goes to `warn`."""

    def problem(key: str, cause: str, remedy: str) -> ConfigError:
        found = re.search(rf"^{re.escape(key)} *:", text, re.MULTILINE)
        line = text.count("\n", 0, found.start()) + 1 if found else 1
        return ConfigError(f"{path}, line {line}: {cause}.", remedy)

    front, body = _split(text, path, warn)
    if not body:
        raise ConfigError(f"{path} has no instructions.", "Write them below the second --- line.")
    for key in [key for key in front if key not in _KEYS]:
        if meant := difflib.get_close_matches(key.lower(), _KEYS, n=1, cutoff=0.85):
            # Were a misspelt `allowed-tools` ignored, the skill would allow every tool.
            front.setdefault(meant[0], front[key])
            warn(problem(key, f"{key!r} is read as {meant[0]!r}", "Spell it so."))
        else:
            warn(problem(key, f"{key[:40]!r} is ignored", "Remove it, or put it under metadata."))
    for key in ("name", "description"):
        if not isinstance(front.get(key) or "", str):
            raise problem(key, f"the {key} is not text", "Put it in quotes.")

    folder = Path(path).parent.name
    name = " ".join(str(front.get("name") or folder).split())
    if (
        len(name) > MAX_NAME
        or name != name.lower()
        or not re.fullmatch(r"[^\W_]+(-[^\W_]+)*", name)
    ):
        remedy = f"Use up to {MAX_NAME} lower-case letters, digits and single hyphens."
        warn(problem("name", "the name is not one that every program takes", remedy))
    elif folder and name != folder:
        warn(problem("name", f"the name differs from its folder's, {folder!r}", "Rename one."))

    description = " ".join(str(front.get("description") or "").split())
    if not description:
        warn(problem("description", "no description", "Add one: the model chooses a skill by it."))
    elif len(description) > MAX_DESCRIPTION:
        cause = f"the description is cut to the limit of {MAX_DESCRIPTION:,} characters"
        warn(problem("description", cause, "Shorten it."))
    description = description or body.partition("\n")[0].lstrip("# ")

    def tools(key: str) -> tuple[str, ...]:
        listed = front.get(key) or []
        items = listed if isinstance(listed, list) else [listed]
        if not all(isinstance(item, str) for item in items):
            raise problem(
                key, f"{key} is not a list of names", "Write a line of `- name` for each."
            )
        return tuple(_our_name(name) for item in items for name in _TOOL.findall(str(item)))

    allowed = tools("allowed-tools") if "allowed-tools" in front else None
    denied = tools("disallowed-tools")
    return Skill(name[:MAX_NAME], description[:MAX_DESCRIPTION], body, allowed, denied)


def _split(text: str, path: PurePath | str, warn: Warn) -> tuple[dict[str, object], str]:
    """The front matter and the instructions."""
    no_front_matter = ConfigError(
        f"{path}, line 1: no front matter.",
        "Start the file with name: and description: lines between two --- lines.",
    )
    if not (match := FRONT_MATTER.match(text)):
        if "allowed-tools:" in text:  # it meant to set a limit
            raise no_front_matter
        warn(no_front_matter)
        return {"description": text.strip().partition("\n")[0].lstrip("# ")}, text.strip()
    source = "\n" * match[1].count("\n") + match[2]  # so that lines count as in the file
    try:
        front = parse_yaml_data(source, path)
    except ConfigError as error:
        # Claude Code takes `description: Use when: …`, which is not YAML, as text.
        try:
            front = parse_yaml_data(_UNQUOTED_VALUE.sub(r"\1: >-\n ", source), path)
        except ConfigError:
            raise error from None
        warn(error)
    if not isinstance(front or {}, dict):
        raise no_front_matter
    return front or {}, text[match.end() :].strip()


def _our_name(tool: str) -> str:
    """Claude Code writes `Read`, `mcp__SERVER__TOOL`, and `mcp__SERVER` for all of a server's."""
    if tool.startswith("mcp__"):
        server, _, name = tool.removeprefix("mcp__").partition("__")
        return f"{server}_{name or '*'}"
    return _CLAUDE_CODE_TOOLS.get(tool, tool)


def _skill_files(folder: Path, levels: int, warn: Warn) -> Iterator[Path]:
    for entry in _entries(folder):
        if entry.name.lower() == "skill.md":
            warn(ConfigError(f"{entry} is in no skill's folder.", "Move it to NAME/SKILL.md."))
        if entry.name.startswith("_") or not (inside := _entries(entry)):
            continue
        problems: list[ConfigError] = []
        found = [file for file in inside if file.name.lower() == "skill.md"][:1]
        if not found and levels > 1:
            found = list(_skill_files(entry, levels - 1, problems.append))
        if not found:
            remedy = "Name its file SKILL.md, or start the folder's name with _ to set it aside."
            problems = [
                ConfigError(f"{entry} has no SKILL.md (it holds {inside[0].name}).", remedy)
            ]
        for problem in problems:
            warn(problem)
        yield from found


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError:
        return []
