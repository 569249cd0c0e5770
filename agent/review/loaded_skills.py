"""The skills whose text reached a model, in whichever way the harness does that."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence

from agent.review.kinds import arguments_of, outcome_of
from agent.review.messages import Message
from agent.review.transcript import Call, LoadedSkill
from agent.tracing.files import Kind
from agent.tracing.runs import Run

_NAME = r"[\w.-]{1,64}"
_SKILL_FILE = re.compile(rf"({_NAME})[/\\]SKILL\.md")
_FRONT_MATTER = re.compile(rf"---\s*\n(?:.*\n){{0,20}}?[\s\d|]{{0,12}}name: *[\"']?({_NAME})")
# DeerFlow answers `/name` with a hidden message that holds the skill.
_COMMAND = re.compile(rf'<slash_skill_activation>.*?<skill name="({_NAME})"', re.DOTALL)
_LOADER = re.compile(r"(?:^|[_.-])(?:load|activate|use|read|get|carregar|ativar)_?skill$|^skill$")
# Many harnesses give a failure as an ordinary reply.
_NOT_FOUND = re.compile(
    r"(?i)\(empty\)|.{0,200}(?:not (?:found|exist)|no such|unknown|denied|não (?:encontr|exist)).*"
)
_NAME_KEYS = ("name", "skill", "skill_name", "nome", "command", "input")
_LABEL_KEYS = ("skill", "active_skill", "skill_name")


def own_skills(kinds: Mapping[Run, Kind]) -> list[LoadedSkill]:
    return [
        LoadedSkill(str(run.inputs.get("name")), run, "tool", str(run.outputs.get("body", "")))
        for run, kind in kinds.items()
        if kind == "skill" and not run.error
    ]


def other_skills(
    kinds: Mapping[Run, Kind], calls: Sequence[Call], read: Sequence[tuple[Run, Message]]
) -> list[LoadedSkill]:
    """`read` has the messages that each model run read."""
    first: dict[str, LoadedSkill] = {}
    for skill in (*_by_calls(calls), *_in_messages(read), *_by_runs(kinds)):
        first.setdefault(skill.name, skill)
    return sorted(first.values(), key=lambda skill: skill.how == "label")


def _by_calls(calls: Sequence[Call]) -> Iterator[LoadedSkill]:
    for call in calls:
        text = _text_of(call.output or "")
        if call.failed or not call.output or _NOT_FOUND.fullmatch(text.strip()):
            continue
        given = " ".join(
            value[-500:] for value in call.arguments.values() if isinstance(value, str)
        )
        declared, file = _FRONT_MATTER.search(text[:2000]), _SKILL_FILE.search(given)
        if _LOADER.search(call.name.lower()):
            if name := _named_in(call.arguments, call.output) or (declared and declared[1]):
                yield LoadedSkill(name, call.run, "tool", text, call)
        elif file and (declared or _is_read(call)):
            yield LoadedSkill((declared or file)[1], call.run, "file", text, call)


def _is_read(call: Call) -> bool:
    """Without front matter in the reply, only a reader's reply is known to be the file."""
    return call.name.lower().startswith(("read", "ler")) and isinstance(call.output, str)


def _in_messages(read: Sequence[tuple[Run, Message]]) -> Iterator[LoadedSkill]:
    seen = set()
    for run, message in read:
        if message.text in seen:
            continue
        seen.add(message.text)
        if message.is_hidden and (command := _COMMAND.match(message.text.lstrip())):
            yield LoadedSkill(command[1], run, "command", html.unescape(message.text))
        elif message.role == "system":
            for declared in _FRONT_MATTER.finditer(message.text):
                yield LoadedSkill(declared[1], run, "prompt", message.text[declared.start() :])


def _by_runs(kinds: Mapping[Run, Kind]) -> Iterator[LoadedSkill]:
    for run, kind in kinds.items():
        output, error = outcome_of(run.outputs) if kind == "skill" else (None, None)
        if kind == "skill" and not (run.error or error):
            name = _named_in(arguments_of(run)) or re.split(r"[:./ ] *", run.name)[-1]
            yield LoadedSkill(name, run, "tool" if output else "label", _text_of(output or ""))
    for run in kinds:
        tags = run.raw.get("tags")
        labels = [run.metadata.get(key) for key in _LABEL_KEYS]
        for tag in map(str, tags if isinstance(tags, list) else ()):
            labels += re.findall(rf"^skill[:=] *({_NAME})$", tag)
        yield from (LoadedSkill(str(name), run, "label") for name in labels if _is_name(name))


def _named_in(*holders: object) -> str | None:
    names = (each.get(key) for each in holders if isinstance(each, dict) for key in _NAME_KEYS)
    return next(filter(_is_name, names), None)


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(_NAME, value))


def _text_of(output: object) -> str:
    if isinstance(output, dict):
        return "\n".join(value for value in output.values() if isinstance(value, str))
    return str(output)
