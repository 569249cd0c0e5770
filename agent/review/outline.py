"""The rows that the tree and the page show: the runs, with a harness's middleware folded away."""

import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agent.review.messages import tool_reply
from agent.review.transcript import Call, Transcript
from agent.tracing.files import Kind
from agent.tracing.runs import Run, parse_run


@dataclass(eq=False)
class Row:
    run: Run
    kind: Kind
    parent: "Row | None" = field(repr=False)
    call: Call | None = None
    depth: int = 0
    in_parallel: bool = False
    children: list["Row"] = field(default_factory=list, repr=False)
    folded: list[Run] = field(default_factory=list, repr=False)  # the runs that it stands for

    @property
    def arguments(self) -> dict[str, Any]:
        return self.call.arguments if self.call else self.run.inputs

    @property
    def result(self) -> Any:
        return self.call.output if self.call else tool_reply(self.run.outputs)[0]

    @property
    def error(self) -> str | None:
        return self.call.error if self.call else self.run.error


def anchor(run: Run) -> str:
    """The same on every page of a trace. A run's id is anyone's text, so odd ones are hashed."""
    is_plain = re.fullmatch(r"[A-Za-z0-9-]{1,64}", run.id)
    return f"run-{run.id if is_plain else uuid.uuid5(uuid.NAMESPACE_OID, ascii(run.id))}"


def outline(transcript: Transcript, everything: bool = False) -> list[Row]:
    """In the order of the tree. A call that only messages tell of gets a row too."""
    calls = {call.run: call for call in transcript.calls if call.has_run}
    row_of: dict[Run | None, Row] = {}
    tops = []
    for run, kind in transcript.kinds.items():
        parent = row_of.get(run.parent)
        if parent and not everything and run not in calls and _is_plumbing(run, transcript):
            row_of[run] = parent
            parent.folded.append(run)
        else:
            row_of[run] = _add(Row(run, kind, parent, calls.get(run)))
            if parent is None:
                tops.append(row_of[run])
    told = (call for call in transcript.calls if not call.has_run)
    for number, call in enumerate(told, 1):
        _add(Row(_as_run(call, f"{call.run.id}-{number}"), "tool", row_of[call.run], call))
    rows = [row for top in tops for row in _walk(top)]
    loaders = {skill.call for skill in transcript.skills if skill.call}
    for row in rows:
        row.kind = "skill" if row.call in loaders else row.kind
        _mark_overlaps(row.children)
    return rows


def _is_plumbing(run: Run, transcript: Transcript) -> bool:
    """Middleware, and the node that only holds it; unless a failure began there."""
    if run.error and not any(child.error for child in run.children):
        return False
    kinds = transcript.kinds
    holds_middleware = any(kinds[child] == "middleware" for child in run.children)
    return kinds[run] == "middleware" or (kinds[run] == "step" and holds_middleware)


def _add(row: Row) -> Row:
    if row.parent:
        row.depth = row.parent.depth + 1
        row.parent.children.append(row)
    return row


def _as_run(call: Call, run_id: str) -> Run:
    fields = {"inputs": call.arguments, "outputs": {"output": call.output}, "error": call.error}
    return parse_run({"id": run_id, "name": call.name, "run_type": "tool", **fields})


def _walk(row: Row) -> Iterator[Row]:
    yield row
    for child in row.children:
        yield from _walk(child)


def _mark_overlaps(siblings: list[Row]) -> None:
    timed = [(row.run.start, row.run.end, row) for row in siblings if row.run.start and row.run.end]
    timed.sort(key=lambda each: each[0])
    longest = None  # of those so far, the one that ends last
    for start, end, row in timed:
        if longest and start < longest[0]:
            row.in_parallel = longest[1].in_parallel = True
        if not longest or end > longest[0]:
            longest = end, row
