"""Whether a trace's runs fit together: the tree, the checksums, and calls against their replies."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from agent.review.calls import call_id
from agent.review.check import Check, judged, not_checked
from agent.review.kinds import outcome_of
from agent.review.messages import Message, as_data, messages_in, model_reply, tool_reply
from agent.review.phrases import Phrase, say
from agent.review.transcript import Call, Transcript
from agent.tracing.runs import Run, Trace
from govlab_common.known_secrets import MASK

CLOCK_SLACK = timedelta(seconds=2)  # other people's runs may come from several machines


def check_complete(trace: Trace) -> Check:
    faults = [say("complete.never_ended", run=run.label) for run in trace.runs if not run.finished]
    if trace.root.interrupted:
        faults.append(say("complete.interrupted"))
    if trace.cut_short:
        faults.append(say("complete.cut_short"))
    elif trace.lost_an_end:
        faults.append(say("complete.lost_an_end"))
    return judged("complete", say("complete.title"), faults, say("complete.seen"))


def check_tree(trace: Trace) -> Check:
    ids = {run.id for run in trace.runs}
    faults = [
        say(f"tree.{fault}", run=run.label)
        for run in trace.runs
        for fault in _tree_faults(run, trace, ids)
    ]
    faults += [say("tree.twice", run=run.label) for run in trace.conflicts]
    return judged("tree", say("tree.title"), faults, say("tree.seen", count=len(trace.runs)))


def check_unchanged(transcript: Transcript) -> Check:
    key, title = "unchanged", say("unchanged.title")
    if transcript.own is None:
        return not_checked(key, title, say("unchanged.not_ours"))
    if not transcript.trace.root.finished:
        return not_checked(key, title, say("unchanged.unfinished"))
    if (edits := transcript.own.edits) is None:
        return Check(key, title, "fail", (say("unchanged.no_checksums"),))
    faults = [say("unchanged.missing", id=run_id[-8:]) for run_id in edits.missing]
    faults += [say("unchanged.added", run=run.label) for run in edits.added]
    faults += [say("unchanged.changed", run=run.label) for run in edits.changed]
    seen = "unchanged.seen" if edits.content_compared else "unchanged.seen_in_export"
    return judged(key, title, faults, say(seen, count=len(transcript.trace.runs)))


def check_calls(transcript: Transcript) -> Check:
    """A call stands in a trace three times: asked for, run, and read back by the model."""
    key, title = "calls", say("calls.title")
    if not (asked := list(_asked(transcript))):
        return not_checked(key, title, say("calls.none"))
    tools = transcript.runs_of("tool")
    # Where tool runs do not carry their call's id, they can only be counted.
    can_tell = any(map(call_id, tools)) or len(tools) < sum(bool(one.read) for one in asked)
    calls = {call.id: call for call in transcript.calls}
    faults: list[Phrase] = []
    for one in asked:
        if one.run and one.run.id in calls:
            faults += _disagreements(one, calls[one.run.id], exact=transcript.own is not None)
        elif one.read and not one.run and can_tell and not _was_refused(one.read):
            faults.append(say("calls.run_missing", tool=one.tool))
    return judged(key, title, faults, say("calls.seen", count=len(asked)))


@dataclass
class _Asked:
    tool: str
    arguments: object
    run: Run | None = None
    read: Message | None = None


def _asked(transcript: Transcript) -> Iterator[_Asked]:
    """Filled in as the runs go by in time, since some providers use an id again at each step."""
    unread: dict[str, _Asked] = {}
    for run in sorted(transcript.kinds, key=lambda run: run.start.timestamp() if run.start else 0):
        if transcript.kinds[run] == "tool" and (one := unread.get(call_id(run))):
            one.run = run
        elif transcript.kinds[run] == "model":
            for message in reversed(list(messages_in(run.inputs))):
                if one := unread.pop(message.call_id, None):
                    one.read = message
            calls = reply.calls if (reply := model_reply(run)) else []
            uses = Counter(its_id for its_id, _, _ in calls)
            for its_id, tool, arguments in calls:
                if its_id and uses[its_id] == 1:
                    unread[its_id] = _Asked(tool, arguments)
                    yield unread[its_id]


def _disagreements(asked: _Asked, call: Call, exact: bool) -> Iterator[Phrase]:
    if asked.read and not call.failed and _differ(as_data(asked.read.text), call.output):
        yield say("calls.other_result", run=call.run.label)
    # Other harnesses add arguments of their own, and change their types.
    if exact and _differ(asked.arguments, call.arguments):
        yield say("calls.other_arguments", run=call.run.label)


def _tree_faults(run: Run, trace: Trace, ids: set[str]) -> Iterator[str]:
    parent = run.parent
    if parent is None and run.parent_run_id in ids:
        yield "circle"
    elif parent is None and run.parent_run_id:
        yield "no_parent"
    elif parent is None and run is not trace.root:
        yield "second_root"
    if run.trace_id not in (None, trace.id):
        yield "other_trace"
    if run.dotted_order and run.dotted_order.count("Z"):
        ancestry = [part.partition("Z")[2] for part in run.dotted_order.split(".")]
        if ancestry[-2:] != [*filter(None, [run.parent_run_id]), run.id]:
            yield "other_parent"
    if run.start and run.end and run.end < run.start - timedelta(milliseconds=1):
        yield "backwards"
    if parent and parent.start and run.start and run.start < parent.start - CLOCK_SLACK:
        yield "early"
    for field in ("child_run_ids", "direct_child_run_ids"):
        listed = run.raw.get(field)
        if isinstance(listed, list) and not ids.issuperset(map(str, listed)):
            yield "no_child"


def _was_refused(reply: Message) -> bool:
    """A harness may answer a bad call without running anything."""
    return outcome_of(reply.fields | {"role": "tool"})[1] is not None


def _differ(said: object, recorded: object) -> bool:
    """Only data is compared: text may have been cut, and redaction treats the two differently."""
    if not (isinstance(said, dict) and isinstance(recorded, dict)) or said == recorded:
        return False
    return tool_reply(said)[0] != recorded and MASK not in f"{said}{recorded}"
