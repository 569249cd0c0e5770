"""The folder that grep, glob and read_file may read, and what stays hidden inside it."""

import codecs
import io
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from govlab_common.environment import typed_text
from govlab_common.known_secrets import holds_private_key, is_secret_file
from govlab_common.textfiles import decode

# Passed over in a search, unless its path starts inside one.
BULK_FOLDERS = frozenset(
    {".git", ".venv", "venv", ".tools", ".tox", "node_modules", "__pycache__", ".hypothesis"}
    | {f".{tool}_cache" for tool in ("mypy", "ruff", "pytest", "import_linter", "grimp")}
)
MAX_UTF16_BYTES = 16 * 1024 * 1024
KEY_SEARCH_BYTES = 1024 * 1024
_CUT_CHARACTER = re.compile(rb"\A[\x80-\xbf]{1,3}|[\xc0-\xff][\x80-\xbf]{0,2}\Z")


class Sandbox:
    """Paths given and returned are relative to `root`. `home` is govlab's own data folder."""

    def __init__(self, root: Path, home: Path | None = None) -> None:
        self.root = Path(os.path.realpath(root.expanduser()))
        if not self.root.is_dir():
            raise ValueError(f"The workspace {root} is not a folder. Correct GOVLAB_WORKSPACE.")
        home = Path(os.path.realpath(home or self.root))
        inside = self.root in home.parents
        self._home = f"{home.relative_to(self.root).as_posix()}/".casefold() if inside else None

    def locate(self, path: str) -> str:
        """Where a path really leads. A refusal does not tell whether the file exists."""
        if "\0" in path or len(path) > 4096:
            raise ValueError("That is not a path.")
        outside = ValueError(f"{path!r} is outside the workspace. Give a path inside it.")
        # Windows would log in to the machine of a network path, only to resolve it.
        if (self.root / path).drive.casefold() != self.root.drive.casefold():
            raise outside
        real = Path(os.path.realpath(_as_saved(self.root / path)))
        # Through a loop of links realpath gives up, and what it returns may still hold one.
        if not real.is_relative_to(self.root) or Path(os.path.realpath(real)) != real:
            raise outside
        relative = real.relative_to(self.root).as_posix()
        if self.hides(relative):
            raise ValueError(f"{path!r} is hidden, since it may hold secrets.")
        return relative

    def existing(self, path: str) -> str:
        relative = self.locate(path)
        real = self.root / relative
        # Opening a named pipe or a device could wait for ever.
        if not (real.is_dir() or real.is_file()):
            raise ValueError(f"There is no file or folder {path!r}. Find it with glob.")
        if real.is_file() and not is_text(real):
            raise ValueError(f"{path!r} is not a text file.")
        return relative

    def hides(self, relative: str) -> bool:
        if self._home and f"{relative}/".casefold().startswith(self._home):
            return True
        return is_secret_file(relative) or _holds_private_key(self.root / relative)


def composed(name: str) -> str:
    """A file's name as people type it. A Mac saves an accent apart from its letter."""
    return unicodedata.normalize("NFC", typed_text(name))


def _as_saved(path: Path) -> Path:
    if str(path).isascii() or os.path.lexists(path):
        return path
    found = Path(path.anchor)
    for part in path.parts[1:]:
        alike = (entry for entry in _entries(found) if composed(entry.name) == composed(part))
        found /= part if part.isascii() else next((entry.name for entry in alike), part)
    return found


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return sorted(listing, key=lambda entry: entry.name, reverse=True)
    except OSError:
        return []


def walk(root: Path, start: str, enter: Callable[[str], bool] = lambda _: True) -> Iterator[str]:
    """The regular files beneath `start`, in order of name. No link is followed."""
    pending = [(start, True)]
    while pending:
        path, is_folder = pending.pop()
        if not is_folder:
            yield path
            continue
        for entry in _entries(root / path):
            child = entry.name if path == "." else f"{path}/{entry.name}"
            if entry.is_file(follow_symlinks=False):
                pending.append((child, False))
            elif _is_folder(entry) and entry.name not in BULK_FOLDERS and enter(child):
                pending.append((child, True))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":  # a junction is a link that passes for a folder
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        if tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
            return False
    return entry.is_dir(follow_symlinks=False)


def open_text(path: Path) -> BinaryIO:
    """A file's bytes as ripgrep sees them: past a byte order mark, and UTF-16 as UTF-8."""
    file = path.open("rb")
    mark = file.read(3)
    if mark.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with file:
            raw = mark + file.read(MAX_UTF16_BYTES - 3)
        return io.BytesIO(raw.decode("utf-16", "replace").encode())
    file.seek(3 if mark == codecs.BOM_UTF8 else 0)
    return file


def is_text(path: Path) -> bool:
    with open_text(path) as file:
        return b"\0" not in file.read(1 << 16)


def decode_part(part: bytes) -> str:
    """A piece of a line, less any character that was cut at either end."""
    return decode(_CUT_CHARACTER.sub(b"", part))


def _holds_private_key(path: Path) -> bool:
    """A key can have any name. It is ASCII, with zeros between its letters in UTF-16 or UTF-32."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(KEY_SEARCH_BYTES)
    except OSError:
        return False
    return holds_private_key(head.replace(b"\0", b"").decode("ascii", "ignore"))
