"""What the harness needs to know of a subject, and the default, which knows of none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Literal, Protocol

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agent.graph import current_turn
from agent.grounding.check import Check, Verdict
from agent.grounding.evidence import CALCULATE, DIVIDE, Computed, Evidence
from agent.grounding.numbers import find_numbers
from agent.grounding.results import ToolResult, tool_results
from agent.grounding.words import Bilingual, is_english
from agent.middleware.grounding import WITHHELD

Status = Literal["answered", "needs_clarification", "no_data", "unsupported", "error"]
Results = Sequence[ToolResult]

WITHHELD_NOTICE = Bilingual(
    "A resposta do modelo foi retida: trazia um número que as ferramentas não sustentam. "
    "Veja o passo grounding em `govlab trace show`.",
    "The model's answer was withheld: it held a figure that the tools do not support. "
    "See the grounding step in `govlab trace show`.",
)


@dataclass(frozen=True)
class Conclusion:
    status: Status
    text: str
    figures: list[dict[str, Any]] = field(default_factory=list)
    computed: list[Computed] = field(default_factory=list)
    findings: object = None  # the same in the domain's own types


class Domain(Protocol):
    def owns(self, results: Results) -> bool:
        """Whether a question with these tool results is about this subject."""

    def wrote(self, reply: AIMessage) -> bool:
        """Whether a reply is of this subject's own model, whatever its tools returned."""

    def evidence(self, results: Results) -> Evidence:
        """The results' numbers, and what may be calculated from them."""

    def check(self, text: str, results: Results, question: str) -> Verdict:
        """Whether each figure of an answer is in the results, with the meaning it is given."""

    def conclude(self, reply: AIMessage, results: Results, question: str) -> Conclusion:
        """The status, the text and the figures of the model's last reply."""

    def abridged(self, output: str) -> str:
        """A tool's result, less what is of no use to an LLM."""


class Neutral:
    """Holds numbers in any unit against any result. An answer in words is an answer."""

    def owns(self, results: Results) -> bool:
        return True

    def wrote(self, reply: AIMessage) -> bool:
        return False

    def evidence(self, results: Results) -> Evidence:
        return Evidence.of(results)

    def check(self, text: str, results: Results, question: str) -> Verdict:
        has_number = any(find_numbers(text))  # long results are slow to read
        return Check(text, Evidence.of(results if has_number else []), question).verdict()

    def conclude(self, reply: AIMessage, results: Results, question: str) -> Conclusion:
        english = is_english(question)
        if reply.response_metadata.get(WITHHELD):
            return Conclusion("error", WITHHELD_NOTICE.said(english))
        has_calculation = any(result.name in (CALCULATE, DIVIDE) for result in results)
        evidence = Evidence.of(results if has_calculation else [])
        computed = [evidence.as_data(result, english) for result in evidence.calculated]
        return Conclusion("answered", reply.text.strip(), computed=computed)

    def abridged(self, output: str) -> str:
        return output


def domain_for(results: Results) -> Domain:
    return next((domain for domain in _installed() if domain.owns(results)), Neutral())


def problems_with(text: str, messages: Sequence[AnyMessage]) -> list[str]:
    """The check that the grounding middleware runs."""
    results, question = tool_results(messages), current_turn(messages)[0].text
    return [problem.text for problem in domain_for(results).check(text, results, question).problems]


def conclude(messages: Sequence[AnyMessage]) -> Conclusion:
    results, turn = tool_results(messages), current_turn(messages)
    reply = turn[-1]
    assert isinstance(reply, AIMessage)
    author = next((domain for domain in _installed() if domain.wrote(reply)), None)
    return (author or domain_for(results)).conclude(reply, results, turn[0].text)


def abridged(message: ToolMessage) -> ToolMessage:
    shorter = domain_for(tool_results([message])).abridged(message.text)
    return message if shorter == message.text else message.model_copy(update={"content": shorter})


@cache
def _installed() -> list[Domain]:
    return [entry.load()() for entry in entry_points(group="govlab.domains")]
