"""Turns a question's messages into its status, its text and its figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agent.budget.claims import check_answer
from agent.budget.facts import ToolResult
from agent.budget.figures import Figure, FigureKey, Figures, key_of
from agent.budget.vocabulary import (
    DEFAULT_STAGE,
    FUNCTION_WORDS,
    FUNCTIONS,
    STAGE_WORDS,
    STAGES,
    labels_in,
)
from agent.graph import tool_output
from agent.grounding.numbers import PER_PERSON, written
from agent.grounding.words import fold, is_english
from agent.middleware.grounding import WITHHELD
from agent.middleware.skills import ACTIVATE

Status = Literal["answered", "needs_clarification", "no_data", "unsupported", "error"]

_MAX_LISTED = 40
# A list in a question may name a function by a word that the vocabulary lacks.
_MAY_NAME_MORE = re.compile(r"\b(?:e|and|vs|versus|ou|or)\b")
_WORDING = {
    "withheld": (
        "A resposta do modelo foi retida: trazia um número que as ferramentas não sustentam. "
        "Veja o passo grounding em `govlab trace show`, ou use --model rules.",
        "The model's answer was withheld: it held a figure that the tools do not support. "
        "See the grounding step in `govlab trace show`, or use --model rules.",
    ),
    "returned": ("As ferramentas devolveram:", "The tools returned:"),
    "per inhabitant": ("por habitante", "per inhabitant"),
    "demo": (
        "Fonte: dados de demonstração (demo), não oficiais.",
        "Source: demo data, not official.",
    ),
    "official": ("Fonte: ", "Source: "),
}


@dataclass(frozen=True)
class Conclusion:
    status: Status
    text: str
    figures: list[Figure] = field(default_factory=list)


def tool_results(turn: Sequence[AnyMessage]) -> list[ToolResult]:
    results: list[ToolResult] = []
    arguments = {}
    for message in turn:
        if isinstance(message, AIMessage):
            arguments = {call["id"]: call["args"] for call in message.tool_calls}
        elif isinstance(message, ToolMessage) and message.name != ACTIVATE:
            call_id, failed = message.tool_call_id, message.status == "error"
            name, output = message.name or "", tool_output(message)
            # Some providers number their calls afresh at each step.
            unique_id = f"{len(results)}:{call_id}"
            results.append(ToolResult(name, arguments.get(call_id, {}), output, unique_id, failed))
    return results


def unsupported_figures(text: str, turn: Sequence[AnyMessage]) -> list[str]:
    """The check that the grounding middleware runs."""
    return check_answer(text, tool_results(turn), turn[0].text).problems


def conclude(turn: Sequence[AnyMessage]) -> Conclusion:
    question, reply, results = turn[0].text, turn[-1], tool_results(turn)
    figures = Figures(results)
    if reply.response_metadata.get(WITHHELD):
        return _withheld(question, figures)
    if declared := reply.response_metadata.get("govlab"):
        wanted = (
            (
                FigureKey(key["ibge_code"], key["year"], key["function"], key["stage"]),
                key["per_capita"],
            )
            for key in declared.get("figures", [])
        )
        return Conclusion(declared["status"], reply.text, figures.select(wanted))
    return _from_free_text(question, reply.text.strip(), results, figures)


def _from_free_text(
    question: str, text: str, results: Sequence[ToolResult], figures: Figures
) -> Conclusion:
    facts = [support.fact for support in check_answer(text, results, question).supported]
    if not facts:
        return Conclusion(_status_without_figure(text, results, figures), text)
    spending = [fact for fact in facts if fact.kind in ("amount", "per_capita", "percent")]
    if any(fact.kind == "percent" for fact in spending):
        spending = [fact for fact in spending if fact.function != "total"]
    per_capita = {key_of(fact) for fact in spending if fact.kind == "per_capita"}
    keys = _as_asked(question, list(dict.fromkeys(map(key_of, spending))))
    selected = figures.select((key, key in per_capita) for key in keys)
    is_demo = any(fact.source == "demo" for fact in facts)
    return Conclusion("answered", _with_source(text, question, selected, is_demo), selected)


def _status_without_figure(text: str, results: Sequence[ToolResult], figures: Figures) -> Status:
    problems = [r.output for r in results if r.failed and isinstance(r.output, dict)]
    if any(problem.get("candidates") for problem in problems):
        return "needs_clarification"
    if any(problem.get("status") == 404 for problem in problems):
        return "no_data"
    if any(str(problem.get("status")).startswith("5") for problem in problems):
        return "error"
    if any(not result.failed for result in results) and not figures.available():
        return "answered"  # by tools that are not about spending
    return "needs_clarification" if "?" in text else "unsupported"


def _withheld(question: str, figures: Figures) -> Conclusion:
    english = is_english(question)
    keys = _as_asked(question, figures.available())
    per_capita = bool(PER_PERSON.search(fold(question)))
    selected = figures.select((key, per_capita) for key in keys[:_MAX_LISTED])
    lines = [_WORDING["withheld"][english]]
    if selected:
        lines += [_WORDING["returned"][english], *(_line(item, english) for item in selected)]
    is_demo = any(figure.values["source"] == "demo" for figure in selected)
    return Conclusion(
        "error", _with_source("\n".join(lines), question, selected, is_demo), selected
    )


def _line(figure: Figure, english: bool) -> str:
    values = figure.values
    town = "/".join(filter(None, [values["municipio"], values["uf"]]))
    labels = [town, values["year"], figure.function_name or values["function"], values["stage"]]
    line = f"- {', '.join(map(str, filter(None, labels)))}: "
    line += f"R$ {written(Decimal(values['amount']), english)}"
    if values["per_capita"]:
        each = written(Decimal(values["per_capita"]), english)
        line += f" (R$ {each} {_WORDING['per inhabitant'][english]})"
    return line


def _as_asked(question: str, keys: list[FigureKey]) -> list[FigureKey]:
    """Answers and tools give other stages and functions too: keep those that were asked for."""
    asked = fold(question)
    stages = labels_in(asked, STAGE_WORDS, STAGES) or {DEFAULT_STAGE}
    keys = [key for key in keys if key.stage in (None, *stages)] or keys
    functions = labels_in(asked, FUNCTION_WORDS, FUNCTIONS)
    named = [key for key in keys if str(key.function)[:2] in functions]
    if named and not _MAY_NAME_MORE.search(asked):
        return named
    parts = [key for key in keys if key.function != "total"]
    return keys if "total" in asked or not named else parts


def _with_source(text: str, question: str, figures: Sequence[Figure], is_demo: bool) -> str:
    """A model may forget the source, and demo figures must never pass for official ones."""
    english = is_english(question)
    if is_demo:
        said = re.search(r"\bdemo(nstracao)?\b", fold(text))
        return text if said else f"{text}\n{_WORDING['demo'][english]}"
    cited = (str(source.get("publisher", "")) for item in figures for source in item.sources)
    missing = [publisher for publisher in dict.fromkeys(cited) if publisher not in text]
    return f"{text}\n{_WORDING['official'][english]}{'; '.join(missing)}." if missing else text
