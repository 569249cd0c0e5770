"""Whether a trace's runs fit together: the tree, the checksums, and calls against their replies."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from agent.review.check import Check, counted, judged, not_checked
from agent.review.content import model_reply
from agent.review.messages import Message, as_data, messages_in, tool_reply
from agent.tracing.files import checksum
from agent.tracing.runs import Run, Trace
from govlab_common.known_secrets import MASK

CLOCK_SLACK = timedelta(seconds=2)  # other people's runs may come from several machines
_STORED_BY_LANGSMITH = ("session_id", "project_id", "app_path")


def check_complete(trace: Trace) -> Check:
    faults = [f"{run.label} never ended." for run in trace.runs if not run.finished]
    if trace.root.interrupted:
        faults.append("The question was interrupted.")
    if trace.cut_short:
        faults.append("The file ends in the middle of a run.")
    elif trace.lost_an_end:
        faults.append("The first or the last runs are not in the file.")
    return judged("complete", "The trace is complete", faults, "Every run ended.")


def check_tree(trace: Trace) -> Check:
    ids = {run.id for run in trace.runs}
    faults = [fault for run in trace.runs for fault in _tree_faults(run, trace, ids)]
    faults += [f"{run.label} stands twice, with different content." for run in trace.conflicts]
    seen = f"{counted(len(trace.runs), 'run')} under one root."
    return judged("tree", "The runs form one tree", faults, seen)


def check_unchanged(trace: Trace) -> Check:
    key, title = "unchanged", "The runs are as recorded"
    recorded = trace.root.metadata.get("checksums")
    if not trace.by_govlab:
        return not_checked(key, title, "Only govlab's own traces carry checksums.")
    if not trace.root.finished:
        return not_checked(key, title, "Checksums are written when a trace ends.")
    if not isinstance(recorded, dict):
        return judged(key, title, ["The root run has lost its checksums."], "")
    ids = {run.id for run in trace.runs}
    faults = [f"Run …{run_id[-8:]} is missing." for run_id in recorded if run_id not in ids]
    faults += [f"{run.label} was added." for run in trace.runs if run.id not in recorded]
    if any(trace.root.raw.get(field) for field in _STORED_BY_LANGSMITH):
        # LangSmith adds to runs and can be told to hide parts of them.
        return judged(key, title, faults, "No run is missing. An export's content is not compared.")
    faults += [
        f"{run.label} was changed."
        for run in trace.runs
        if run.id in recorded and recorded[run.id] != checksum(run.raw)
    ]
    return judged(key, title, faults, f"{counted(len(ids), 'checksum')} match.")


def check_calls(trace: Trace) -> Check:
    """A call stands in a trace three times: asked for, run, and read back by the model."""
    key, title = "calls", "Tool runs agree with the model's messages"
    calls = list(_calls(trace))
    if not calls:
        return not_checked(key, title, "No model in this trace asks for a tool.")
    tools = [run for run in trace.runs if run.run_type == "tool"]
    # Where tool runs do not carry their call's id, they can only be counted.
    can_tell = any(map(_call_id, tools)) or len(tools) < sum(bool(call.read) for call in calls)
    faults = []
    for call in calls:
        if call.run is None:
            if call.read and can_tell and not _was_refused(call.read, trace):
                faults.append(f"The model read a reply from {call.tool!r}, whose run is missing.")
            continue
        if call.read and _differ(as_data(call.read.text), _reply(call.run, trace)):
            faults.append(f"The result of {call.run.label} is not the one that the model read.")
        if trace.by_govlab and _differ(call.arguments, call.run.inputs):
            faults.append(f"The arguments of {call.run.label} are not those that the model gave.")
    return judged(key, title, faults, f"{counted(len(calls), 'call')} compared.")


@dataclass
class _Call:
    tool: str
    arguments: object
    run: Run | None = None
    read: Message | None = None


def _calls(trace: Trace) -> Iterator[_Call]:
    """Filled in as the runs go by in time, since some providers use an id again at each step."""
    unread: dict[str, _Call] = {}
    for run in sorted(trace.runs, key=lambda run: run.start.timestamp() if run.start else 0):
        if run.run_type == "tool" and (call := unread.get(_call_id(run))):
            call.run = run
        elif run.run_type == "llm":
            for message in reversed(list(messages_in(run.inputs))):
                if call := unread.pop(message.call_id, None):
                    call.read = message
            asked = reply.calls if (reply := model_reply(run)) else []
            uses = Counter(call_id for call_id, _, _ in asked)
            for call_id, tool, arguments in asked:
                if call_id and uses[call_id] == 1:
                    unread[call_id] = _Call(tool, arguments)
                    yield unread[call_id]


def _tree_faults(run: Run, trace: Trace, ids: set[str]) -> Iterator[str]:
    parent = run.parent
    if parent is None and run.parent_run_id in ids:
        yield f"{run.label} is beneath itself."
    elif parent is None and run.parent_run_id:
        yield f"The parent of {run.label} is missing."
    elif parent is None and run is not trace.root:
        yield f"{run.label} is a second root."
    if run.trace_id not in (None, trace.id):
        yield f"{run.label} belongs to another trace."
    if run.dotted_order and run.dotted_order.count("Z"):
        ancestry = [part.partition("Z")[2] for part in run.dotted_order.split(".")]
        if ancestry[-2:] != [*filter(None, [run.parent_run_id]), run.id]:
            yield f"The parent of {run.label} is not the one that its dotted_order names."
    if run.start and run.end and run.end < run.start - timedelta(milliseconds=1):
        yield f"{run.label} ends before it starts."
    if parent and parent.start and run.start and run.start < parent.start - CLOCK_SLACK:
        yield f"{run.label} starts before its parent."
    for field in ("child_run_ids", "direct_child_run_ids"):
        listed = run.raw.get(field)
        if isinstance(listed, list) and not ids.issuperset(map(str, listed)):
            yield f"A child of {run.label} is missing."


def _call_id(run: Run) -> str:
    extra = run.raw.get("extra")
    stated = run.metadata.get("tool_call_id") or (
        extra.get("tool_call_id") if isinstance(extra, dict) else None
    )
    return str(stated or next((message.call_id for message in messages_in(run.outputs)), ""))


def _reply(run: Run, trace: Trace) -> object:
    return run.outputs.get("output") if trace.by_govlab else tool_reply(run.outputs)[0]


def _was_refused(reply: Message, trace: Trace) -> bool:
    """Other harnesses answer a bad call without running anything."""
    is_error = reply.fields.get("status") == "error" or reply.text.startswith("Error")
    return is_error and not trace.by_govlab


def _differ(said: object, recorded: object) -> bool:
    """Only data is compared: text may have been cut, and redaction treats the two differently."""
    if not (isinstance(said, dict) and isinstance(recorded, dict)) or said == recorded:
        return False
    return tool_reply(said)[0] != recorded and MASK not in f"{said}{recorded}"
