"""Finds the trace that a command names, here or in LangSmith, and the old ones to delete."""

import re
import time
from pathlib import Path
from typing import TypeVar

from agent.tracing.files import trace_files
from agent.tracing.read import read_traces
from agent.tracing.runs import Trace
from govlab_common.environment import home_dir
from govlab_common.errors import ConfigError, GovlabError

T = TypeVar("T")

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Of a page's address, only the ids are used: it is never opened.
_RUN = re.compile(rf"(?:https?://\S+?(?:/r/|[?&]peek=))?({_UUID})(?:[/?&#]\S*)?")
_PROJECT = re.compile(rf"/projects/p/({_UUID})")
_SHARED = re.compile(rf"https?://\S+?/public/({_UUID})/r(?:[/?#]\S*)?")
_SEE_THE_LIST = "See the ids with `govlab trace list`, or give the path of a file."


def find_traces(reference: str | None) -> list[Trace]:
    """By file, by `FILE#ID`, by the start or end of an id, by a link, or else the latest."""
    if not reference:
        if not (files := trace_files(home_dir())):
            raise GovlabError("There is no trace yet.", "Ask a question first, with `govlab ask`.")
        return read_traces(files[0])
    file, _, part = reference.rpartition("#")
    if _exists(reference):
        return read_traces(Path(reference))
    if file and _exists(file):
        return [_only(part, {trace.id: trace for trace in read_traces(Path(file))})]
    local = {path.stem: path for path in trace_files(home_dir())}
    if any(_names(reference, trace_id) for trace_id in local):
        return read_traces(_only(reference, local))
    if found := _in_langsmith(reference.strip().lower()):
        return found
    raise ConfigError(f"There is no file or trace {reference[:200]!r}.", _SEE_THE_LIST)


def prunable(days: float | None, keep: int) -> list[Path]:
    """The traces beyond the latest `keep` that are also older than `days`."""
    files = trace_files(home_dir())[keep:]
    limit = time.time() - (days or 0) * 86_400
    return [path for path in files if days is None or path.stat().st_mtime <= limit]


def _in_langsmith(reference: str) -> list[Trace]:
    if shared := _SHARED.fullmatch(reference):
        from agent.tracing.exchange import fetch_shared  # slow to import

        return fetch_shared(reference, shared[1])
    if run := _RUN.fullmatch(reference):
        from agent.tracing.exchange import fetch

        project = _PROJECT.search(reference)
        return fetch(run[1], project[1] if project else None)
    return []


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:  # too long for a path
        return False


def _names(part: str, trace_id: str) -> bool:
    part = part.strip("… ").lower()
    return len(part) >= 4 and (trace_id.startswith(part) or trace_id.endswith(part))


def _only(part: str, by_id: dict[str, T]) -> T:
    matches = [key for key in by_id if key == part] or [key for key in by_id if _names(part, key)]
    if len(matches) == 1:
        return by_id[matches[0]]
    if not matches:
        raise ConfigError(f"The file has no trace {part!r}.", "See `govlab trace list FILE`.")
    raise ConfigError(
        f"{len(matches)} traces match {part!r}: {', '.join(matches[:5])}.",
        "Give the whole id, or its last characters.",
    )
