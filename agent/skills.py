"""Reads skills in the Agent Skills format: a folder with a `SKILL.md`."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, field_validator

from govlab_common.errors import ConfigError
from govlab_common.textfiles import read_text
from govlab_common.yamlfiles import parse_yaml

MAX_SKILL_BYTES = 100_000
FRONT_MATTER = re.compile(r"(\s*---[ \t]*\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    allowed_tools: tuple[str, ...] | None  # None when the skill sets no limit


class _FrontMatter(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(max_length=64)
    description: str = Field(min_length=1, max_length=1024)
    allowed_tools: list[str] | None = Field(default=None, alias="allowed-tools")
    license: str | None = None
    compatibility: str | None = None
    metadata: dict[str, object] | None = None
    # Not in the specification, but usual in DeerFlow's skills.
    version: str | None = None
    author: str | None = None

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name != name.lower() or not re.fullmatch(r"[^\W_]+(-[^\W_]+)*", name):
            raise ValueError("use lower-case letters, digits and single hyphens")
        return name

    @field_validator("allowed_tools", mode="before")
    @classmethod
    def _split(cls, tools: object) -> object:
        return tools.replace(",", " ").split() if isinstance(tools, str) else tools or []


def parse_skill(text: str, name: object) -> Skill:
    """`name` says in errors where the text came from."""
    match = FRONT_MATTER.match(text)
    if not match:
        raise ConfigError(
            f"{name}, line 1: no front matter.",
            "Start the file with name: and description: lines between two --- lines.",
        )
    front = parse_yaml(match[2], name, _FrontMatter, first_line=match[1].count("\n") + 1)
    body = text[match.end() :].strip()
    if not body:
        raise ConfigError(f"{name} has no instructions.", "Write them below the second --- line.")
    tools = None if front.allowed_tools is None else tuple(front.allowed_tools)
    return Skill(front.name, " ".join(front.description.split()), body, tools)


def load_skills(folder: Path) -> dict[str, Skill]:
    """Every skill in `folder`, or one level down as in DeerFlow. A broken one is an error."""
    skills: dict[str, Skill] = {}
    for path in skill_files(folder):
        skill = parse_skill(read_text(path, MAX_SKILL_BYTES), path)
        if skill.name != path.parent.name:
            raise ConfigError(
                f"{path}: the name {skill.name!r} differs from its folder's, {path.parent.name!r}.",
                "Rename one of them.",
            )
        if skills.setdefault(skill.name, skill) is not skill:
            raise ConfigError(f"{path}: a second skill named {skill.name!r}.", "Remove one.")
    return skills


def skill_files(folder: Path, levels: int = 2) -> list[Path]:
    found: list[Path] = []
    for entry in sorted(folder.glob("[!._]*")):
        if entry.name.lower() == "skill.md":
            raise ConfigError(f"{entry} is in no skill's folder.", "Move it to NAME/SKILL.md.")
        if not entry.is_dir():
            continue
        files = sorted(file for file in entry.iterdir() if not file.name.startswith("."))
        if named := [file for file in files if file.name.lower() == "skill.md"]:
            found.append(named[0])
        elif levels > 1 and (nested := skill_files(entry, levels - 1)):
            found += nested
        elif files:
            raise ConfigError(
                f"{entry} has no SKILL.md (it holds {files[0].name}).",
                "Name its file SKILL.md, or start the folder's name with _ to set it aside.",
            )
    return found
