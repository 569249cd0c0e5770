"""Glob patterns, matched one folder at a time so that no pattern can take long."""

import re
from fnmatch import fnmatchcase

MAX_GLOB_CHARS = 500
MAX_ALTERNATIVES = 64


def alternatives(pattern: str) -> list[str]:
    """`*.{md,py}` is `*.md` and `*.py`."""
    if len(pattern) > MAX_GLOB_CHARS or "\0" in pattern:
        raise ValueError(f"A glob is text of at most {MAX_GLOB_CHARS} characters.")
    pending, done = [pattern.replace("\\", "/").replace("[^", "[!")], []
    while pending:
        text = pending.pop()
        if group := re.search(r"\{([^{}]*)\}", text):
            before, after = text[: group.start()], text[group.end() :]
            pending += [before + choice + after for choice in group[1].split(",")]
        else:
            done.append(text)
        if len(pending) + len(done) > MAX_ALTERNATIVES:
            raise ValueError(f"The glob has over {MAX_ALTERNATIVES} alternatives. Use fewer.")
    return done


class Glob:
    """A pattern with no braces. `**` stands for any number of folders, none included."""

    def __init__(self, pattern: str) -> None:
        self.parts = [part for part in pattern.split("/") if part not in ("", ".")]
        if self.parts[-1:] == ["**"] or pattern.endswith("/"):
            self.parts += ["**", "*"]

    def matches(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if not self.parts or not fnmatchcase(name, self.parts[-1]):
            return False
        return len(self.parts) in self._positions(path)

    def may_match_inside(self, folder: str) -> bool:
        return bool(self._positions(folder) - {len(self.parts)})

    def _positions(self, path: str) -> set[int]:
        """Every place in the pattern at which one can stand after reading `path`."""
        positions = self._past_stars({0})
        for name in path.split("/"):
            positions = self._past_stars(
                {
                    at if part == "**" else at + 1
                    for at, part in enumerate(self.parts)
                    if at in positions and fnmatchcase(name, part)
                }
            )
        return positions

    def _past_stars(self, positions: set[int]) -> set[int]:
        for at, part in enumerate(self.parts):
            if part == "**" and at in positions:
                positions.add(at + 1)
        return positions
