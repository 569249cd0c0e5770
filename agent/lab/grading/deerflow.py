"""Tells DeerFlow's own files from those of a learner who works inside its clone."""

import posixpath
import re
from collections.abc import Sequence

from agent.lab.grading.archives import DAMAGE, Stored

_SIGN = re.compile(
    r"(|.*?/)(?:extensions_config\.example\.json|deer-flow\.code-workspace"
    r"|backend/langgraph\.json|backend/packages/harness/deerflow/.*)"
)
_ITS_OWN = re.compile(
    r"""(?: backend/(?:app|src|packages|tests|docs|scripts|samples|extension_test_fixtures)
          | frontend | docker | deploy | contracts | plans | pr-build | examples | skills/public
          | scripts | tests | docs/(?:pr-evidence|superpowers|plans) | \.github | \.agent
          | (?:backend/)?\.deer-flow )/.*
        | (?:backend/)?(?: (?:README_\w+|AGENTS|CLAUDE|CHANGELOG\w*|CONTRIBUTING|Install)\.md
                         | config\.example\.yaml | debug\.py | uv\.lock )""",
    re.VERBOSE,
)
_NAMED_FOR_THE_LAB = re.compile(r"internal[-_]api|skills/public/brazilian|/\.env(?:\.local)?$")
_SPEAKS_OF_THE_LAB = re.compile(rb"munic(?:i|\xc3\xad)pio|florian(?:o|\xc3\xb3)")


def clones_among(paths: Sequence[str]) -> set[str]:
    """The top of each clone: empty, or a folder's path with its slash."""
    signs = (_SIGN.fullmatch(path) for path in paths)
    # A learner may hand in the example configuration alone, with no clone around it.
    tops = {sign[1] for sign in signs if sign}
    return {top for top in tops if any(path.startswith(f"{top}backend") for path in paths)}


def came_with_the_clone(files: Sequence[Stored]) -> set[str]:
    """By their folders, less any folder in which a file speaks of the lab."""
    theirs = [
        file
        for top in clones_among([file.path for file in files])
        for file in files
        if file.path.startswith(top) and _ITS_OWN.fullmatch(file.path.removeprefix(top))
        if not _NAMED_FOR_THE_LAB.search(file.path)
    ]
    added = {posixpath.dirname(file.path) for file in theirs if _speaks_of_the_lab(file)}
    return {file.path for file in theirs if posixpath.dirname(file.path) not in added}


def _speaks_of_the_lab(file: Stored) -> bool:
    if not file.path.endswith((".py", ".json", "SKILL.md")):
        return False
    try:
        with file.open() as stream:
            return bool(_SPEAKS_OF_THE_LAB.search(stream.read(20_000).lower()))
    except DAMAGE:
        return False
