"""Finds a file that a skill's instructions name, within that skill's folder."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agent.tools.sandbox import Sandbox, walk

MAX_LISTED = 30


def find_bundled(path: str, folders: Sequence[Path]) -> tuple[Path, str] | None:
    """The first of the folders that holds the file, and the file's path from there."""
    for folder in folders:
        # Other programs' skills write `${CLAUDE_SKILL_DIR}/x` or `/mnt/skills/public/NAME/x`.
        own_folder = rf"\$?\{{\w+\}}|(?:.*/)?skills/(?:[^/]+/)?{re.escape(folder.name)}"
        inside = re.sub(rf"^(?:{own_folder})/", "", path.replace("\\", "/"))
        with suppress(ValueError, OSError):
            sandbox = Sandbox(folder)
            if (sandbox.root / (relative := sandbox.locate(inside))).is_file():
                return folder, relative
    return None


def bundled_files(folder: Path) -> list[str]:
    sandbox = Sandbox(folder)
    paths = (path for path in walk(sandbox.root, ".") if path.lower() != "skill.md")
    return list(islice((path for path in paths if not sandbox.hides(path)), MAX_LISTED))
