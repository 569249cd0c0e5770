"""The tool calls of a trace: from their own runs, and else from the messages that tell of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agent.review.kinds import arguments_of, http_status, outcome_of
from agent.review.messages import Message, messages_in, model_reply
from agent.review.transcript import Call
from agent.tracing.files import Kind
from agent.tracing.runs import Run, Trace

Kinds = Mapping[Run, Kind]


def own_calls(kinds: Kinds) -> list[Call]:
    return [
        Call(
            run.id,
            run,
            run.name,
            run.inputs,
            run.outputs.get("output"),
            run.error,
            requests=_requests(run, kinds),
        )
        for run, kind in kinds.items()
        if kind == "tool"
    ]


def other_calls(trace: Trace, kinds: Kinds, answer: str) -> list[Call]:
    recorded = [_recorded(run, kinds) for run in _callers(trace.root, kinds)]
    # A function that only words the answer would vouch for every number in it.
    recorded = [call for call in recorded if call.declared or not _holds(call.output, answer)]
    told = list(_told(trace, kinds, recorded))
    return sorted([*recorded, *told], key=lambda call: not call.earlier)


def call_id(run: Run) -> str:
    """The model's id for the call that this run made, if the run has it."""
    extra = run.raw.get("extra")
    stated = run.metadata.get("tool_call_id") or (
        extra.get("tool_call_id") if isinstance(extra, dict) else None
    )
    return str(stated or next((message.call_id for message in messages_in(run.outputs)), ""))


def _callers(root: Run, kinds: Kinds) -> Iterator[Run]:
    """Tools, and the innermost functions and requests of a harness that declares none."""
    taken: set[Run | None] = set()
    for run, kind in kinds.items():
        if run.parent in taken:
            taken.add(run)
        elif (kind == "tool" or run is not root) and _is_call(run, kinds):
            taken.add(run)
            yield run


def _is_call(run: Run, kinds: Kinds) -> bool:
    if kinds[run] == "tool":  # a sub-agent's words are no result, but its own calls are
        return all(kinds[inner] != "model" for inner in run.walk())
    is_innermost = all(kinds[child] in ("request", "wait") for child in run.children)
    if kinds[run] not in ("step", "request") or not is_innermost:
        return False
    said = {message.role for message in messages_in([run.inputs, run.outputs])}
    return said <= {"tool"} and bool(run.outputs or run.error)


def _recorded(run: Run, kinds: Kinds) -> Call:
    output, error = outcome_of(run.outputs)
    if (status := http_status(run) or 0) >= 400:
        error = error or f"HTTP {status}"
    return Call(
        run.id,
        run,
        run.name,
        arguments_of(run),
        output,
        run.error or error,
        declared=kinds[run] == "tool",
        requests=_requests(run, kinds),
    )


def _told(trace: Trace, kinds: Kinds, recorded: Sequence[Call]) -> Iterator[Call]:
    """An export of the root alone has no other record of its calls, nor has an earlier turn."""
    holders = [(trace.root, trace.root.outputs)]
    holders += [(run, run.inputs) for run, kind in kinds.items() if kind == "model"]
    conversations = ((run, list(messages_in(fields))) for run, fields in holders)
    run, messages = max(conversations, key=lambda each: sum(m.role == "tool" for m in each[1]))
    questions = (
        at for at, said in enumerate(messages) if said.role == "user" and not said.is_hidden
    )
    asked_at = max(questions, default=0)
    with_a_run = Counter(call_id(call.run) or call.name for call in recorded)
    delegated = {call_id(each) for each, kind in kinds.items() if kind == "tool"} - {*with_a_run}
    replies = ((each, model_reply(each)) for each, kind in kinds.items() if kind == "model")
    asker = {call[0]: each for each, reply in replies if reply for call in reply.calls}
    asked: dict[str, tuple[str, Any]] = {}
    for at, message in enumerate(messages):
        asked |= {its_id: (name, arguments) for its_id, name, arguments in message.calls}
        if message.role != "tool" or (message.call_id and message.call_id in delegated):
            continue
        name, arguments = asked.get(message.call_id, (str(message.fields.get("name")), {}))
        known = next((key for key in (message.call_id, name) if with_a_run[key]), None)
        if known and at > asked_at:
            with_a_run[known] -= 1
        else:
            holder = asker.get(message.call_id, run)
            yield _from_message(message, at, holder, name, arguments, earlier=at < asked_at)


def _from_message(
    message: Message, at: int, run: Run, name: str, arguments: Any, earlier: bool
) -> Call:
    output, error = outcome_of(message.fields | {"role": "tool"})
    given = arguments if isinstance(arguments, dict) else {}
    return Call(f"{message.call_id}@{at}", run, name, given, output, error, earlier=earlier)


def _requests(run: Run, kinds: Kinds) -> list[Run]:
    return [inner for inner in run.walk() if kinds[inner] == "request"]


def _holds(output: Any, answer: str) -> bool:
    texts = output.values() if isinstance(output, dict) else [output]
    return bool(answer) and any(isinstance(text, str) and answer in text for text in texts)
