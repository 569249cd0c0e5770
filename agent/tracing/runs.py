"""A run and a trace as they are read, from any of the ways in which LangSmith spells a run."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from agent.tracing.files import KIND_KEY

MAX_NESTING = 150  # of JSON; a level of `child_runs` takes two
# In the metadata of a run whose times were moved for LangSmith to take it.
ORIGINAL_START, ORIGINAL_END = "original_start_time", "original_end_time"


@dataclass(eq=False, slots=True)
class Run:
    id: str
    name: str
    run_type: str
    parent_run_id: str | None
    trace_id: str | None
    dotted_order: str | None
    start: datetime | None
    end: datetime | None
    inputs: dict[str, Any]
    outputs: dict[str, Any]
    error: str | None
    metadata: dict[str, Any]
    raw: dict[str, Any] = field(repr=False)  # as the file has it, less any nested runs
    parent: "Run | None" = field(default=None, repr=False)
    children: list["Run"] = field(default_factory=list, repr=False)
    depth: int = 0

    @property
    def seconds(self) -> float | None:
        return (self.end - self.start).total_seconds() if self.start and self.end else None

    @property
    def finished(self) -> bool:
        # Some exports leave the times out.
        return bool(self.end or ("end_time" not in self.raw and (self.outputs or self.error)))

    @property
    def interrupted(self) -> bool:
        return self.raw.get("status") in ("interrupted", "cancelled")

    @property
    def label(self) -> str:
        """Names the run in a message."""
        return f"{self.name[:80]!r} (…{self.id[-8:]})"

    def walk(self) -> Iterator["Run"]:
        """This run and all beneath it, in the order of the tree."""
        pending = [self]
        while pending:
            run = pending.pop()
            yield run
            pending.extend(reversed(run.children))


@dataclass(eq=False)
class Trace:
    """`runs` has every run in the order of the tree, `root` first, then any that lost a parent."""

    source: str
    runs: list[Run]
    cut_short: bool = False  # the file ends in the middle of a run
    conflicts: list[Run] = field(default_factory=list)  # other versions of a finished run

    @property
    def root(self) -> Run:
        return self.runs[0]

    @property
    def id(self) -> str:
        return self.root.trace_id or self.root.id

    @property
    def started(self) -> float:
        """For putting traces in order."""
        return self.root.start.timestamp() if self.root.start else 0

    @property
    def lost_an_end(self) -> bool:
        """Cut between two lines: the root is gone, or the last runs that it lists."""
        listed = self.root.metadata.get("checksums") if self.format_version else None
        if isinstance(listed, dict) and len(listed) > len(self.runs):
            return {run.id for run in self.runs} == set(list(listed)[: len(self.runs)])
        return bool(self.root.parent_run_id)

    @property
    def incomplete(self) -> bool:
        stopped = self.cut_short or self.root.interrupted or self.lost_an_end
        return stopped or not all(run.finished for run in self.runs)

    @property
    def format_version(self) -> str | None:
        """None for a trace that govlab did not record."""
        metadata = self.root.metadata
        is_ours = KIND_KEY in metadata or self.root.name.startswith("govlab")
        version = metadata.get("format_version") if is_ours else None
        return None if version is None else str(version).removesuffix(".0")


def is_run(data: Any) -> bool:
    return (
        isinstance(data, dict)
        and isinstance(data.get("id") or data.get("run_id"), str | int)
        and any(key in data for key in ("run_type", "dotted_order", "parent_run_id", "child_runs"))
    )


def parse_run(raw: dict[str, Any], enclosing_id: str | None = None) -> Run:
    """Raises ValueError for a time that cannot be read."""
    inside = _fields(raw.get("extra")).get("metadata")
    metadata = _fields(inside or raw.get("metadata") or raw.get("custom_metadata"))
    ancestors = raw.get("parent_run_ids")
    last_ancestor = ancestors[-1] if isinstance(ancestors, list) and ancestors else None
    return Run(
        id=str(raw.get("id") or raw["run_id"]),
        name=str(raw.get("name") or "unnamed"),
        run_type=str(raw.get("run_type") or "chain").lower(),
        parent_run_id=_text(raw.get("parent_run_id") or last_ancestor) or enclosing_id,
        trace_id=_text(raw.get("trace_id")),
        dotted_order=_text(raw.get("dotted_order")),
        start=_time(metadata, ORIGINAL_START) or _time(raw, "start_time"),
        end=_time(metadata, ORIGINAL_END) or _time(raw, "end_time"),
        inputs=_fields(raw.get("inputs"), "input"),
        outputs=_fields(raw.get("outputs"), "output"),
        error=_text(raw.get("error")),
        metadata=metadata,
        raw=raw,
    )


def within_nesting(value: Any) -> Any:
    """The value itself. Raises RecursionError for one that later code could not walk."""
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            item
            for holder in level
            if isinstance(holder, dict | list)
            for item in (holder.values() if isinstance(holder, dict) else holder)
        ]
        if not level:
            return value
    raise RecursionError


def _text(value: Any) -> str | None:
    # Scripts that export with `str(...)` write None out.
    return str(value) if value and value not in ("None", "null") else None


def _fields(value: Any, otherwise: str = "value") -> dict[str, Any]:
    if isinstance(value, str) and value.startswith("{"):  # bulk exports hold JSON as text
        try:
            return dict(within_nesting(json.loads(value)))
        except ValueError:
            pass
    if isinstance(value, dict):
        return value
    return {otherwise: value} if _text(value) else {}


def _time(raw: dict[str, Any], key: str) -> datetime | None:
    if not _text(value := raw.get(key)):
        return None
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        time = datetime.fromisoformat(str(value).strip().upper().removesuffix(" UTC"))
        if 1970 <= time.year < 9000:
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        pass
    raise ValueError(f"{key} is not a time such as 2025-03-31T14:05:09Z")
