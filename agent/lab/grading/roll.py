"""Who handed in what: a class's folder as Moodle or a teacher lays it out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent.grounding.words import fold
from agent.lab.grading.archives import ARCHIVE
from agent.lab.grading.deerflow import clones_among
from agent.lab.grading.finding import UnreadableError
from agent.lab.grading.server_steps import lab_routes, mcp_module
from agent.lab.grading.source import read_source
from agent.lab.grading.submission import ASIDE, Submission, open_submission
from govlab_common.environment import typed_text

_MOODLE = re.compile(r"(?P<learner>.+?)_(?P<participant>\d+)_assignsubmission_")
_SKILL = r"skill\.md"
_CONFIG = r"mcp\.ya?ml|extensions_config\.json"
_PARTS = [re.compile(rf"(?i)(^|/)({name})$") for name in (r"[^/]*\.py", _SKILL, _CONFIG)]
_NO_LEARNER = re.compile(r"config|skills|deer-?flow(-main)?|[._].*", re.IGNORECASE)


@dataclass(frozen=True)
class HandIn:
    name: str
    paths: Sequence[Path]
    has_a_namesake: bool = False

    @property
    def label(self) -> str:
        """The shortest name that tells it from the others in the class."""
        if not self.has_a_namesake:
            return self.learner
        return f"{self.learner} ({self.participant})" if self.participant else self.name

    @property
    def learner(self) -> str:
        """The name without what Moodle adds to it."""
        moodle = _MOODLE.match(self.name)
        return moodle["learner"] if moodle else ARCHIVE.sub("", self.name).removesuffix(".tar")

    @property
    def participant(self) -> str:
        """Moodle's number for the learner in this assignment, if there is one."""
        moodle = _MOODLE.match(self.name)
        return moodle["participant"] if moodle else ""


def hand_ins(folders: Iterable[Path], teacher_s: Iterable[Path] = ()) -> list[HandIn]:
    """In Portuguese order. Moodle gives a learner's files and typed text a path each."""
    ours = {path.resolve() for path in teacher_s}
    found = {path.resolve(): path for folder in folders for path in _submissions_in(folder, ours)}
    groups: defaultdict[object, list[Path]] = defaultdict(list)
    for real, path in found.items():
        moodle = _MOODLE.match(real.name)
        groups[(real.parent, moodle[0]) if moodle else real].append(path)
    names = Counter(paths[0].resolve().name for paths in groups.values())
    named = [
        HandIn(typed_text(name if names[name] == 1 else str(paths[0])), paths)
        for paths in groups.values()
        for name in [paths[0].resolve().name]
    ]
    learners = Counter(one.learner for one in named)
    named = [replace(one, has_a_namesake=learners[one.learner] > 1) for one in named]
    return sorted(named, key=lambda one: _as_portuguese_sorts(one.learner))


def left_out(folder: Path, roll: Sequence[HandIn], teacher_s: Iterable[Path]) -> list[str]:
    """What lies in a class's folder and is part of nobody's submission."""
    used = {path.resolve() for path in (*teacher_s, *(p for one in roll for p in one.paths))}
    if not folder.is_dir() or folder.resolve() in used:
        return []
    loose = (one for one in sorted(folder.iterdir()) if one.resolve() not in used)
    return [typed_text(one.name) for one in loose if not one.name.startswith(".")]


def may_be_classmates(hand_in: HandIn) -> list[str]:
    """Folders graded together that nothing shows to be one person's, as `ana/` and `prints/`."""
    try:
        with open_submission(*hand_in.paths) as submission:
            files = submission.files
    except (UnreadableError, OSError):
        return []
    tops: defaultdict[str, list[str]] = defaultdict(list)
    for file in files:
        top, slash, _ = file.path.partition("/")
        tops[top if slash and _may_be_a_learner(top) else ""].append(file.path)
    if hand_in.participant or _has_a_part(tops.pop("", [])) or len(tops) < 2:
        return []
    return sorted(tops) if any(map(_is_whole, tops.values())) else []


def holds_several(submission: Submission) -> bool:
    """As a whole class in one zip does. Graded as one, it would mix their work."""
    paths = [file.path for file in submission.files]
    by_top: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        by_top[path.partition("/")[0]].append(path)
    learners = {moodle[0] for top in by_top if (moodle := _MOODLE.match(top))}
    whole = [top for top in by_top if _may_be_a_learner(top) and _is_whole(by_top[top])]
    rest = [path for top in by_top if top not in whole for path in by_top[top]]
    return len(learners) > 1 or ("" not in clones_among(paths) and _are_several(len(whole), rest))


def _submissions_in(folder: Path, ours: set[Path]) -> list[Path]:
    if not folder.is_dir() or _MOODLE.match(folder.resolve().name):
        return [folder]
    entries = [one for one in sorted(folder.iterdir()) if not one.is_symlink()]
    if "" in clones_among([entry.name for entry in entries]):
        return [folder]
    children = [
        child
        for child in entries
        if child.is_dir() or ARCHIVE.search(child.name) or _MOODLE.match(child.name)
        if not _NO_LEARNER.fullmatch(child.name) and child.resolve() not in ours
    ]
    if any(_MOODLE.match(child.name) for child in children):
        return children
    whole, rest = 0, [f"{entry.name}/" for entry in entries if entry.name == "skills"]
    for child in children:
        paths = _paths_in(child)
        if _may_be_a_learner(child.name) and (paths is None or _is_whole(paths)):
            whole += 1
        else:
            rest += paths or []
        if whole > 2:
            break
    rest += [entry.name for entry in entries if entry.is_file()]
    if _are_several(whole, rest):
        return children
    people = [child for child in children if _may_be_a_learner(child.name)]
    own = [one for one in entries if one not in people and one.resolve() not in ours]
    if len(people) < 2 or any(map(_is_a_project_s, own)):
        return [folder]
    return children if _did_the_same_step(people) else [folder]


def _is_a_project_s(entry: Path) -> bool:
    if entry.name.startswith((".", "_")) or ASIDE.match(f"{entry.name}/"):
        return False
    return _has_a_part([entry.name] if entry.is_file() else _paths_in(entry) or [])


def _did_the_same_step(folders: Sequence[Path]) -> bool:
    """The folders of one project share out the steps; those of a class repeat them."""
    done = sorted(map(_steps_in, folders), key=len)
    fullest = done.pop()
    return any(steps & fullest for steps in done)


def _steps_in(path: Path) -> set[str]:
    try:
        with open_submission(path) as submission:
            source = read_source(submission)
            signs = {
                "api": "budget" in lab_routes(source),
                "mcp": mcp_module(source),
                "config": submission.work(_CONFIG),
                "skill": submission.work(_SKILL),
            }
    except (UnreadableError, OSError):
        return set()
    return {step for step, sign in signs.items() if sign}


def _are_several(whole: int, rest: Sequence[str]) -> bool:
    """A project with a skill and code of its own may keep an earlier version or two beside it."""
    has_a_skill = any(path.startswith("skills/") for path in rest)
    return whole > (2 if has_a_skill and any(path.endswith(".py") for path in rest) else 1)


def _may_be_a_learner(name: str) -> bool:
    return not (_NO_LEARNER.fullmatch(name) or ASIDE.match(f"{name}/"))


def _paths_in(path: Path) -> list[str] | None:
    """None for an archive that cannot be read, which somebody handed in all the same."""
    try:
        with open_submission(path) as submission:
            return [file.path for file in submission.files]
    except (UnreadableError, OSError):
        return None if path.is_file() else []


def _has_a_part(paths: Sequence[str]) -> bool:
    return any(part.search(path) for path in paths if not ASIDE.search(path) for part in _PARTS)


def _is_whole(paths: Sequence[str]) -> bool:
    """No one folder of a project holds two of these: code, the skill and the configuration."""
    return sum(any(map(part.search, paths)) for part in _PARTS) > 1


def _as_portuguese_sorts(name: str) -> tuple[str, str]:
    """Accents and case only break ties, and aluno-2 comes before aluno-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), fold(name)), name
