"""Trace files: where they are, and how one is written so that it survives a kill."""

import hashlib
import json
import logging
import os
import re
import secrets
import time
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_json

FORMAT_VERSION = 1
# What a reader takes. A recording stays well inside these.
MAX_BYTES = 256 * 1024 * 1024
MAX_RUNS = 500_000
MAX_TREE_DEPTH = 100
# What sort of work a run is. It stands in the run's metadata, so that no reader goes by names.
Kind = Literal["step", "boot", "model", "tool", "skill", "request", "wait", "middleware"]
KIND_KEY = "govlab_kind"
CUT_KEY = "govlab_cut"  # set on a run that was too large to record whole
_OURS = re.compile(r"0[0-9a-f]{7}-[0-9a-f]{4}-7")
_CHECKED = ("parent_run_id", "name", "run_type", "inputs", "outputs", "error")

log = logging.getLogger("govlab")
_canonical = json.JSONEncoder(ensure_ascii=False, check_circular=False, sort_keys=True).encode


def traces_dir(home: Path) -> Path:
    return home / "traces"


def trace_files(home: Path) -> list[Path]:
    """Newest first: a file is named by its trace's id, and `TraceIds` keeps those in order."""
    return sorted(traces_dir(home).glob("????????-????-????-????-????????????.jsonl"), reverse=True)


def new_id(millisecond: int) -> str:
    """A UUID of version 7, which starts with its time."""
    start, rest = f"{millisecond:012x}", secrets.token_hex(9)
    return f"{start[:8]}-{start[8:]}-7{rest[:3]}-8{rest[3:6]}-{rest[6:]}"


class TraceIds:
    """Each id sorts after those in the folder, even if the clock was fast when they were made."""

    def __init__(self, home: Path) -> None:
        self._folder = traces_dir(home)
        self._latest = 0
        self._next_look = 0.0

    def after_all(self, millisecond: int) -> str:
        if time.monotonic() >= self._next_look:  # other processes write here too
            self._next_look = time.monotonic() + 1
            with suppress(OSError):
                newest = max(filter(_OURS.match, os.listdir(self._folder)), default="0")  # noqa: PTH208
                self._latest = max(self._latest, int(newest[:13].replace("-", ""), 16))
        self._latest = max(millisecond, self._latest + 1)
        return new_id(self._latest)


def encode_run(run: Mapping[str, Any]) -> bytes:
    """One line. Accents stay readable, unless an editor or `splitlines` would change the text."""
    try:
        line = to_json(run)  # several times quicker than `json`
    except ValueError:  # half of a surrogate pair
        line = json.dumps(run, ensure_ascii=False).encode(errors="replace")
    text = line.decode()
    if unicodedata.is_normalized("NFC", text) and not any(c in text for c in "\x85\u2028\u2029"):
        return line + b"\n"
    return json.dumps(run).encode() + b"\n"


def checksum(run: Mapping[str, Any]) -> str:
    """Tells whether a run was changed after it was recorded. Anyone can compute it anew."""
    content = [run.get(name) or None for name in _CHECKED]
    text = unicodedata.normalize("NFC", _canonical(content))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


class Journal:
    """Appends a run when it starts and again when it ends; `close` leaves one line for each.

    A disk that fails costs the trace and a warning, never the answer.
    """

    def __init__(self, path: Path) -> None:
        self.path: Path | None = path  # None once it is given up
        self._file: int | None = None
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file = _open_private(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        except OSError as error:
            self._give_up(path, error)

    def append(self, line: bytes) -> None:
        if self.path:
            try:
                while line and self._file is not None:
                    line = line[os.write(self._file, line) :]
            except OSError as error:
                self._give_up(self.path, error)

    def close(self, lines: Iterable[bytes]) -> None:
        if self.path is None:
            return
        self._release()
        whole, draft = b"".join(lines), self.path.with_suffix(".tmp")
        try:
            _write_private(draft, whole)
            draft.replace(self.path)
        except OSError:  # no room for two copies; or, on Windows, a reader has the file open
            try:
                draft.unlink(missing_ok=True)
                _write_private(self.path, whole)
            except OSError as error:
                self._give_up(self.path, error)

    def _release(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _give_up(self, path: Path, error: OSError) -> None:
        self._release()
        self.path = None
        with suppress(OSError):  # it would stand before the last good trace, and take its room
            path.unlink()
        log.warning(
            "cannot write the trace %s: %s. Free some space, or set GOVLAB_HOME to another folder.",
            path,
            error.strerror,
        )


def _write_private(path: Path, content: bytes) -> None:
    with open(path, "wb", opener=_open_private) as file:
        file.write(content)


def _open_private(path: str | Path, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_BINARY", 0), 0o600)
