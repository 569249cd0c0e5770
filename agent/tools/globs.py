"""Glob patterns, which match a name however its accents were saved."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import bracex
from wcmatch import glob

MAX_GLOB_CHARS = 500
MAX_ALTERNATIVES = 64


def alternatives(pattern: str, root: Path) -> list[str]:
    """`*.{md,py}` is `*.md` and `*.py`. One that starts with `root` starts with `./` instead."""
    if len(pattern) > MAX_GLOB_CHARS or "\0" in pattern:
        raise ValueError(f"A glob is text of at most {MAX_GLOB_CHARS} characters.")
    pattern = pattern.replace("\\", "/").replace(f"{root.as_posix()}/", "./")
    try:
        return bracex.expand(pattern, limit=MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        raise ValueError(f"The glob has over {MAX_ALTERNATIVES} alternatives. Use fewer.") from None


class Glob:
    """Patterns with no braces. `[id]` is one of two letters, or a name with brackets in it."""

    def __init__(self, patterns: Sequence[str]) -> None:
        forms = [_plain(pattern) for pattern in patterns]
        forms += [form.replace("[", r"\[") for form in forms]
        flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.CASE
        self._matcher = glob.compile(forms, flags=flags)

    def matches(self, path: str) -> bool:
        return self._matcher.match(unicodedata.normalize("NFC", path))


def _plain(pattern: str) -> str:
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    if pattern.endswith("/"):
        parts.append("**")
    return unicodedata.normalize("NFC", "/".join(parts))
