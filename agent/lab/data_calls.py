"""Which of a trace's calls fetched a budget or a population, under anyone's names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from agent.lab.question import LabQuestion, Mention
from agent.lab.readings import YEAR, Reading, readings_in
from agent.review.keys import words_of
from agent.review.transcript import Call, Transcript

Role = Literal["budget", "population"]

WORDS: dict[Role, re.Pattern[str]] = {
    "budget": re.compile(r"budget|orcament|despesa|gasto|spend|expens|expendit|financ"),
    "population": re.compile(r"popula|habitantes|inhabitants|censo|morador|demogra|\bpop\b"),
}
SERVER_NAME = r"internal[-_ ]?api"
# Harnesses put the server's name before a tool's, each in its own way.
SERVER_PREFIX = re.compile(rf"(mcp[_:./-]+)?{SERVER_NAME}[_:./-]+|mcp[:./]+", re.IGNORECASE)

# A harness's own tools reach the same figures with no MCP server.
_HARNESS_TOOL = re.compile(
    r"\b(?:files?|arquivos?|disk|disco|bash|shell|terminal|python|grep|web|tavily|todos|task)\b"
)
_HARNESS_ARGUMENTS = {"command", "cmd", "code", "script", "url", "file_path", "filename"}
_FILE = re.compile(r"\.(?:json|csv|txt|md|ya?ml|py)$", re.IGNORECASE)
_ITS = r"(?:nome|name|cod\w*|id|ibge|slug|uf|d[aeo])"
_TOWN_KEY = re.compile(rf"(?:{_ITS} )*(?:municip\w*|cidade|city|town|localidade)(?: {_ITS})*")
_OTHER_TOWN = re.compile(r"[a-z][a-z ]{2,59}|\d{6,7}")


@dataclass(frozen=True, eq=False)
class DataCall:
    call: Call
    readings: list[Reading]

    @cached_property
    def tool(self) -> str:
        """Without its server's name. A client's `call_tool` has it as an argument."""
        inputs = self.call.run.inputs if self.call.run.name == self.call.name else {}
        named = [inputs.get(key) for key in ("tool", "tool_name", "name", "nome")]
        is_generic = re.search("(?i)tool|mcp|ferramenta", bare_name(self.call.name))
        given = next((name for name in named if isinstance(name, str) and is_generic), None)
        return bare_name(given or self.call.name)

    @cached_property
    def asked(self) -> str:
        requests = [request.name for request in self.call.requests]
        return words_of([list(self.call.arguments.values()), requests])

    @cached_property
    def words(self) -> str:
        return f"{words_of(self.tool)} {self.asked} {words_of(self.call.output)}"

    @property
    def shown(self) -> str:
        given = ", ".join(str(value)[:40] for value in list(self.call.arguments.values())[:5])
        return f"{self.call.name}({given})"

    def roles(self, question: LabQuestion) -> set[Role]:
        """By its name, else by its figures' keys. If neither tells, the answer may."""
        keys = " ".join(reading.key for reading in self.readings)
        for words in (words_of(self.tool), self.asked, keys):
            if roles := {role for role in WORDS if WORDS[role].search(words)}:
                return roles
        if any(subject.is_in(self.words) for subject in question.subjects):
            return {"budget"}
        return set(WORDS) if question.town and question.town.is_in(self.words) else set()

    def is_of_another(self, town: Mention | None) -> bool:
        """The result's word counts before the call's: a server may answer with the wrong town."""
        if town is None or town.is_in(words_of(self.call.output)):
            return False
        fields = self.call.output.items() if isinstance(self.call.output, dict) else ()
        named = [value for key, value in fields if _TOWN_KEY.fullmatch(words_of(key))]
        if not town.is_in(self.asked):
            given = self.call.arguments
            keys = [key for key in given if _TOWN_KEY.fullmatch(words_of(key))] or given
            named += [given[key] for key in keys]
        return any(_OTHER_TOWN.fullmatch(words_of(value)) for value in named)

    def years_of(self, reading: Reading) -> frozenset[str]:
        return reading.years or frozenset(YEAR.findall(self.asked))


def bare_name(tool: str) -> str:
    prefix = SERVER_PREFIX.match(tool)
    return tool[prefix.end() :] if prefix else tool


def data_calls(transcript: Transcript) -> Iterator[DataCall]:
    """A call that a trace repeats, as one that tries the rate limit does, comes once."""
    seen = set()
    returned: set[Decimal] = set()
    for call in transcript.calls:
        told = repr((call.name, call.arguments, call.output))
        if call.failed or told in seen or _is_the_harness_s(call):
            continue
        seen.add(told)
        operands = {reading.value for reading in readings_in(call.arguments)}
        computes = len(operands) > 1 and operands & returned
        if not computes and (readings := readings_in(call.output)):
            returned |= {one.value for one in readings if one.value >= 100} - operands
            yield DataCall(call, readings)


def _is_the_harness_s(call: Call) -> bool:
    if SERVER_PREFIX.match(call.name):
        return False
    name = words_of(call.name)
    reads_a_file = any(_FILE.search(str(value)[-20:]) for value in call.arguments.values())
    runs_something = call.declared and _HARNESS_ARGUMENTS & call.arguments.keys()
    return bool(_HARNESS_TOOL.search(name) or "skill" in name or reads_a_file or runs_something)
