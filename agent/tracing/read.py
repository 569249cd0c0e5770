"""Reads govlab's trace files and LangSmith's exports. It imports nothing heavy.

A file holds runs as JSON Lines, as a list, under a key such as "runs", or nested in `child_runs`.
"""

import json
import os
import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agent.tracing.files import FORMAT_VERSION, MAX_BYTES, MAX_RUNS, MAX_TREE_DEPTH
from agent.tracing.runs import MAX_NESTING, Run, Trace, is_run, parse_run, within_nesting
from govlab_common.errors import ConfigError, Fault, ParseError
from govlab_common.textfiles import decode_text, read_text

_CONTAINERS = ("runs", "traces", "trace", "run", "items", "data", "post", "patch")
_NESTED = ("child_runs", "children")
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]|```\w*)*+")  # a fence, if it was pasted from a chat
_NO_TIME = datetime.max.replace(tzinfo=UTC)
_EXPORT_AGAIN = "Give a file from `govlab trace list`, or runs exported from LangSmith as JSON."


def read_trace(path: Path) -> Trace:
    """The file's trace; the latest question's, if it holds several."""
    return read_traces(path)[0]


def read_traces(path: Path) -> list[Trace]:
    """Every trace in a file or folder: the latest question's first. There is at least one."""
    if path.is_dir():  # LangSmith's command line exports a file for each trace
        files = sorted(filter(Path.is_file, path.glob("*.json*")))
        if files and sum(file.stat().st_size for file in files) <= MAX_BYTES:
            traces = (trace for file in files for trace in read_traces(file))
            return sorted(traces, key=_likeness_to_a_question, reverse=True)
    if path.suffix.lower() == ".zip" and path.is_file():
        remedy = "Unpack it and name the trace inside, or use `govlab grade --pages`."
        raise ConfigError(f"{path} is an archive.", remedy)
    if os.access(path, os.R_OK) and path.is_file() and path.stat().st_size <= MAX_BYTES:
        # A file that was cut short may end inside an accented letter.
        text = decode_text(path.read_bytes().rstrip(bytes(range(128, 256))), path)
    else:
        text = read_text(path, MAX_BYTES)  # which says what is wrong
    return parse_traces(text, str(path))


def parse_traces(text: str, source: str) -> list[Trace]:
    reader = _Reader(source)
    decode = json.JSONDecoder().raw_decode
    at = end = 0
    while (start := _BETWEEN_VALUES.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        reader.line += text.count("\n", at, start)
        at = start
        try:
            value, end = decode(text, at)
        except json.JSONDecodeError as error:
            if reader.runs and _is_half_a_line(text[at:].rstrip(), error.msg, error.pos - at):
                return reader.traces(cut_short=True)
            line = reader.line if reader.runs and error.colno == 1 else error.lineno
            raise reader.error(f"not JSON ({error.msg})", "syntax", line) from None
        except RecursionError:
            raise reader.too_deep() from None
        except ValueError:
            raise reader.error("a number with too many digits", "limit") from None
        reader.add(value)
    return reader.traces()


def traces_from(runs: Iterable[dict[str, Any]], source: str) -> list[Trace]:
    """The same, from runs that are already data."""
    reader = _Reader(source)
    for run in runs:
        reader.add(run)
    return reader.traces()


class _Reader:
    def __init__(self, source: str) -> None:
        self.line = 1
        self.runs: dict[str, Run] = {}
        self._source = source
        self._conflicts: list[Run] = []

    def add(self, value: Any) -> None:
        try:
            for run in _runs_in(within_nesting(value)):
                self._keep(run)
        except RecursionError:
            raise self.too_deep() from None
        except ValueError as error:
            raise self.error(str(error), "no_runs") from None

    def traces(self, cut_short: bool = False) -> list[Trace]:
        if not self.runs:
            raise ParseError(f"{self._source} holds no runs.", _EXPORT_AGAIN, "no_runs")
        groups: defaultdict[str, list[Run]] = defaultdict(list)
        for top in self._link():
            groups[top.trace_id or top.parent_run_id or top.id] += top.walk()
        traces = {key: Trace(self._source, runs, cut_short) for key, runs in groups.items()}
        if self._conflicts:
            trace_of = {run.id: trace for trace in traces.values() for run in trace.runs}
            for run in self._conflicts:
                trace_of[run.id].conflicts.append(run)
        for trace in traces.values():
            self._check_version(trace)
        return sorted(traces.values(), key=_likeness_to_a_question, reverse=True)

    def error(self, cause: str, fault: Fault, line: int = 0) -> ParseError:
        line = line or self.line
        return ParseError(f"{self._source}, line {line}: {cause}.", _EXPORT_AGAIN, fault, line)

    def too_deep(self) -> ConfigError:
        return self.error(f"nested deeper than the limit of {MAX_NESTING} levels", "limit")

    def _keep(self, run: Run) -> None:
        if (earlier := self.runs.get(run.id)) is None:
            if len(self.runs) == MAX_RUNS:
                raise self.error(f"over the limit of {MAX_RUNS:,} runs", "limit")
        elif not earlier.finished:  # a run is written when it starts, and again when it ends
            news = {key: field for key, field in run.raw.items() if field is not None}
            run = parse_run(earlier.raw | news, earlier.parent_run_id)
        else:
            if run.finished and (run.inputs, run.outputs) != (earlier.inputs, earlier.outputs):
                self._conflicts.append(run)
            return
        self.runs[run.id] = run

    def _link(self) -> list[Run]:
        """Give each run its parent, and return those without one, true roots first."""
        ordered = sorted(self.runs.values(), key=lambda run: run.start or _NO_TIME)
        for run in ordered:
            run.parent = self.runs.get(run.parent_run_id or "")
            if run.parent:
                run.parent.children.append(run)
        tops = [run for run in ordered if run.parent is None]
        reached = {run for top in tops for run in top.walk()}
        for run in ordered:
            if run not in reached and run.parent:  # in a circle of parents, which is cut here
                run.parent.children.remove(run)
                run.parent = None
                tops.append(run)
                reached.update(run.walk())
        for run in (run for top in tops for run in top.walk()):
            run.depth = run.parent.depth + 1 if run.parent else 0
            if run.depth > MAX_TREE_DEPTH:
                cause = f"{self._source}: runs nested deeper than the limit of {MAX_TREE_DEPTH}."
                raise ParseError(cause, _EXPORT_AGAIN, "limit")
        return sorted(tops, key=lambda run: (run.id != run.trace_id, bool(run.parent_run_id)))

    def _check_version(self, trace: Trace) -> None:
        if trace.format_version not in (None, str(FORMAT_VERSION)):
            raise ParseError(
                f"{self._source} is not in version {FORMAT_VERSION} of the trace format.",
                "A newer govlab wrote it: upgrade this one.",
                "version",
            )


def _is_half_a_line(rest: str, fault: str, position: int) -> bool:
    """A process that is killed, or a disk that fills, can leave one at the end."""
    ran_out = not rest.endswith("}") or position >= len(rest) or fault.startswith("Unterminated")
    return rest.startswith("{") and "\n" not in rest and ran_out


def _likeness_to_a_question(trace: Trace) -> tuple[bool, bool, bool, float]:
    """A harness also calls its model alone, for a title or a memory, after the answer."""
    root = trace.root
    return (
        root.parent_run_id is None,
        root.run_type != "llm",
        trace.format_version is not None or any(run.run_type == "tool" for run in trace.runs),
        trace.started,
    )


def _runs_in(value: Any, enclosing_id: str | None = None) -> Iterator[Run]:
    if isinstance(value, list):
        for item in value:
            yield from _runs_in(item, enclosing_id)
    elif is_run(value):
        run = parse_run({key: value[key] for key in value if key not in _NESTED}, enclosing_id)
        yield run
        for key in _NESTED:
            yield from _runs_in(value.get(key) or [], run.id)
    elif isinstance(value, dict) and (keys := [key for key in _CONTAINERS if key in value]):
        for key in keys:
            yield from _runs_in(value[key] or [])
    elif isinstance(value, dict) and "inputs" in value and value.keys() & {"outputs", "error"}:
        # LangSmith's site downloads one run so: with no id, and no word on its parent.
        made_up = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(value, sort_keys=True))
        yield parse_run({**value, "id": str(made_up)})
    else:
        raise ValueError("not a run, which has an id and a run_type")
