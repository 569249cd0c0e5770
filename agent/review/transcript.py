"""What happened in a trace, in the same types whoever recorded it. `transcribe` makes one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from agent.review.phrases import Phrase, say
from agent.tracing.files import Kind
from agent.tracing.runs import Run, Trace

# A label, such as a tag, only names a skill. By every other way the model got its text.
Loading = Literal["tool", "file", "command", "prompt", "label"]


@dataclass(frozen=True, eq=False)
class Call:
    id: str  # its run's, or the model's own id for a call that has no run
    run: Run  # its own, or else the model's that asked for it, or one whose messages tell of it
    name: str
    arguments: dict[str, Any]
    output: Any  # parsed, out of its wrappings
    error: str | None
    declared: bool = True  # as a tool; otherwise it is a traced function, a node or a request
    earlier: bool = False  # made for an earlier question of the conversation
    requests: Sequence[Run] = ()  # the HTTP requests behind it

    @property
    def has_run(self) -> bool:
        return self.id == self.run.id

    @property
    def failed(self) -> bool:
        return self.error is not None


@dataclass(frozen=True)
class LoadedSkill:
    name: str
    run: Run
    how: Loading
    text: str = ""
    call: Call | None = None  # the one that fetched it


@dataclass(frozen=True)
class Edits:
    """Where the runs differ from the checksums that were written with them."""

    changed: Sequence[Run]
    added: Sequence[Run]
    missing: Sequence[str]  # ids
    content_compared: bool  # not once LangSmith has stored the runs, since it may alter them


@dataclass(frozen=True)
class OwnRecord:
    """What govlab records, and other agents do not."""

    figures: Sequence[dict[str, Any]]  # as `govlab ask --json` gives them
    tools: Sequence[str]  # registered at boot
    tenant: str | None
    follows_others: bool  # in a conversation
    inputs: Mapping[str, str]  # the model, the tenant and hashes
    versions: Mapping[str, str]
    edits: Edits | None  # None when the root has no checksums


@dataclass(frozen=True, eq=False)
class Transcript:
    trace: Trace
    kinds: Mapping[Run, Kind] = field(repr=False)
    question: str
    answer: str  # empty when there is none
    replies: Sequence[str]  # all that the model said, in the conversation that the root holds
    status: str  # that of `govlab ask`, or answered, error, finished or incomplete
    answer_run: Run  # the model's run that wrote the answer, or the root
    model: str | None
    calls: Sequence[Call]
    skills: Sequence[LoadedSkill]  # labels last
    refusals: Sequence[Run]  # by a rate limit
    own: OwnRecord | None

    @property
    def failed(self) -> bool:
        """What stands as the answer is then an error's message."""
        return self.status == "error" and not (self.own and self.own.figures)

    @property
    def has_content(self) -> bool:
        """An export may hold only the runs' names and times."""
        return any(run.inputs or run.outputs for run in self.trace.runs)

    @property
    def lack(self) -> Phrase | None:
        """Why there is nothing to check, with how to export again."""
        if not self.has_content:
            return say("export.no_content")
        is_whole_and_ours = self.own and not self.trace.lost_an_end
        if any(call.output or call.failed for call in self.calls) or is_whole_and_ours:
            return None
        if len(self.trace.runs) == 1:
            return say("export.one_run")
        return None if self.answer or self.failed or self.own else say("export.no_results")

    @property
    def waits(self) -> list[Run]:
        return self.runs_of("wait")

    def runs_of(self, kind: Kind) -> list[Run]:
        return [run for run, its_kind in self.kinds.items() if its_kind == kind]
