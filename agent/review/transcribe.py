"""Turns a trace into a transcript. Only here does it matter who recorded the trace."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agent.review.calls import other_calls, own_calls
from agent.review.kinds import http_status, kinds_of, status_in, tells_of_rate_limit
from agent.review.loaded_skills import other_skills, own_skills
from agent.review.messages import Message, messages_in, model_reply
from agent.review.transcript import Call, Edits, OwnRecord, Transcript
from agent.tracing.files import Kind, checksum
from agent.tracing.runs import Run, Trace

_QUESTION_KEYS = ("question", "pergunta", "query", "input", "prompt", "message", "text")
_ANSWER_KEYS = ("answer", "resposta", "final_answer", "output", "response", "result", "text")
_STORED_BY_LANGSMITH = ("session_id", "project_id", "app_path")


def transcribe(trace: Trace) -> Transcript:
    root, kinds = trace.root, kinds_of(trace)
    models = [run for run, kind in kinds.items() if kind == "model"]
    read = [(run, message) for run in models for message in messages_in(run.inputs)]
    if trace.format_version is None:
        # An export of the root alone may hold the question only in the final state.
        question = _said(root.inputs, _QUESTION_KEYS, "user") or _last(_shown(root.outputs), "user")
        answer = _answer_in(root)
        status = "error" if root.error else "answered" if answer else "finished"
        calls = other_calls(trace, kinds, answer)
        skills, own = other_skills(kinds, calls, read), None
    else:
        question, answer = _text(root.inputs.get("question")), _text(root.outputs.get("answer"))
        status = _text(root.outputs.get("status")) or ("error" if root.error else "finished")
        calls, skills, own = own_calls(kinds), own_skills(kinds), _own_record(trace, kinds)
    names = (run.metadata.get("ls_model_name") for run in models)
    named = root.metadata.get("model") or root.metadata.get("model_name") or next(names, None)
    return Transcript(
        trace=trace,
        kinds=kinds,
        question=question,
        answer=answer,
        replies=[one.text for one in _shown(root.outputs) if one.role == "assistant" and one.text],
        status="incomplete" if trace.incomplete else status,
        answer_run=next((run for run in reversed(models) if _wrote(run, answer)), root),
        model=_text(named) or None,
        calls=calls,
        skills=skills,
        refusals=list(dict.fromkeys(_refusals(kinds, calls))),
        own=own,
    )


def _answer_in(root: Run) -> str:
    if answer := _said(root.outputs, _ANSWER_KEYS, "assistant"):
        return answer
    # A program may answer with bare figures.
    figures = (item for item in root.outputs.items() if type(item[1]) in (int, float))
    return "\n".join(f"{key}: {figure}" for key, figure in figures)


def _said(fields: dict[str, Any], keys: tuple[str, ...], role: str) -> str:
    for key in keys:
        if isinstance(value := fields.get(key), str):
            return value
    if messages := _shown(fields):
        return _last(messages, role)
    for key in (*keys, "inputs", "state"):
        if isinstance(value := fields.get(key), dict):
            return _said(value, keys, role)
    strings = [value for value in fields.values() if isinstance(value, str)]
    return strings[0] if len(strings) == 1 and "status" not in fields else ""


def _shown(fields: dict[str, Any]) -> list[Message]:
    return [message for message in messages_in(fields) if not message.is_hidden]


def _last(messages: Sequence[Message], role: str) -> str:
    """The role's last words, unless a later question is still waiting for them."""
    last = next((each for each in reversed(messages) if each.role in (role, "user")), None)
    return last.text if last and last.role == role else ""


def _wrote(run: Run, answer: str) -> bool:
    reply = model_reply(run)
    return bool(reply and reply.text.strip() and reply.text.strip() in answer)


def _refusals(kinds: Mapping[Run, Kind], calls: Sequence[Call]) -> Iterator[Run]:
    refused = [run for run, kind in kinds.items() if kind == "request" and http_status(run) == 429]
    refused += [
        call.run
        for call in calls
        if call.failed and not call.requests and not call.earlier
        if 429 in (http_status(call.run), status_in(call.output)) or tells_of_rate_limit(call.error)
    ]
    yield from refused
    if not refused:  # some harnesses record only the wait
        waits = (run for run, kind in kinds.items() if kind == "wait")
        yield from (run for run in waits if tells_of_rate_limit(f"{run.name} {run.inputs}"))


def _own_record(trace: Trace, kinds: Mapping[Run, Kind]) -> OwnRecord:
    metadata = trace.root.metadata
    boots = (run.outputs.get("tools") for run, kind in kinds.items() if kind == "boot")
    inputs = {key: metadata.get(key) for key in ("model", "tenant")}
    inputs |= _mapping(metadata.get("hashes"))
    return OwnRecord(
        figures=list(map(_mapping, _listed(trace.root.outputs.get("figures")))),
        tools=list(map(str, _listed(next(boots, None)))),
        tenant=_text(metadata.get("tenant")) or None,
        follows_others=metadata.get("turn", 1) != 1,
        inputs={name: str(each) for name, each in inputs.items() if each},
        versions={name: str(its) for name, its in _mapping(metadata.get("versions")).items()},
        edits=_edits(trace),
    )


def _edits(trace: Trace) -> Edits | None:
    if not isinstance(recorded := trace.root.metadata.get("checksums"), dict):
        return None
    ids = {run.id for run in trace.runs}
    edits = Edits(
        changed=(),
        added=[run for run in trace.runs if run.id not in recorded],
        missing=[run_id for run_id in recorded if run_id not in ids],
        content_compared=not any(map(trace.root.raw.get, _STORED_BY_LANGSMITH)),
    )
    compared = [run for run in trace.runs if edits.content_compared and run.id in recorded]
    return replace(
        edits, changed=[run for run in compared if recorded[run.id] != checksum(run.raw)]
    )


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
