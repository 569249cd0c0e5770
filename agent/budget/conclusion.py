"""The status and the figures of an LLM's answer about spending, and what code adds to its text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from decimal import Decimal

from agent.budget.facts import Fact
from agent.budget.figures import TOTAL, Figure, merged_by_key
from agent.budget.findings import Findings
from agent.budget.ledger import Ledger
from agent.budget.prose import idioms
from agent.budget.prose.claims import Claims
from agent.budget.prose.mentions import Dimension
from agent.budget.prose.towns import is_capital
from agent.budget.replies import QueryReply, RankingReply, Refusal, Reply
from agent.budget.vocabulary import DEFAULT_STAGE
from agent.budget.wording import Wording, note_sentence
from agent.domain import WITHHELD_NOTICE, Results, Status
from agent.grounding.numbers import PER_PERSON, written
from agent.grounding.quantities import rounded
from agent.grounding.words import Bilingual, fold, is_english

_MAX_LISTED = 40
_MAX_MISSING_NAMED = 15
# The notes that code adds, each with the words that show that the model gave it already.
_CAUTIONS = {
    "not_legal_minimum": ("minim", "piso"),
    "impossible_filing": (),
    "implausible_jump": (),
    "census_break": ("censo", "census"),
    "after_census": ("censo", "census"),
}
_WANTS_A_FIGURE = re.compile(
    r"\b(?:quant[oa]s?|qual|quais|compar\w+|how much|which|what was)\b|^gast"
)
_WANTS_WORDS = re.compile(r"\b(?:o que|por ?que|diferenca entre|signific\w+|expli\w+|why|mean)\b")
_MUNICIPAL = re.compile(r"munic[ií]p|prefeitura|cidade|capita(?:l|is)")
_RETURNED = Bilingual("As ferramentas devolveram:", "The tools returned:")
_PER_INHABITANT = Bilingual("por habitante", "per inhabitant")
_DEMO = Bilingual(
    "Fonte: dados de demonstração (demo), não oficiais.", "Source: demo data, not official."
)
_SOURCE = Bilingual("Fonte: {}.", "Source: {}.")
_NOTE = Bilingual("Nota: {}", "Note: {}")
_COVERAGE = Bilingual(
    "há dados de {counted} de {eligible} municípios, e falta de dado não é zero. Faltam: {}.",
    "the data covers {counted} of {eligible} municipalities, and no data is not zero. Missing: {}.",
)


class Concluding:
    def __init__(self, text: str, results: Results, question: str) -> None:
        self._text, self._question, self._english = text, question, is_english(question)
        self._ledger = Ledger.of(results)
        self._claims = Claims(text, self._ledger, question)
        self._results = [result for result in results if not result.earlier]

    def shown(self) -> tuple[str, Findings]:
        quantities = [support.quantity for support in self._claims.verdict().supported]
        facts = [quantity for quantity in quantities if isinstance(quantity, Fact)]
        if not quantities:
            return self._text, Findings(status=self._status_without_figure())
        derived = [fact for fact in facts if fact.operation not in (None, "per_capita")]
        stated = self._as_asked([figure for fact in facts for figure in fact.figures])
        went_in = [figure for fact in derived for figure in fact.figures]
        computed = [*self._ledger.calculated, *(f for f in derived if len(f.result_ids) == 1)]
        entries = (self._ledger.as_data(one, self._english) for one in computed)
        ids = {at for fact in facts for at in fact.result_ids}
        used = [reply for result, reply in self._ledger.replies if result.id in ids]
        notes = dict(self._notes(used))
        findings = Findings(
            status="answered" if facts or not self._refusals() else self._status_without_figure(),
            figures=merged_by_key([*stated, *went_in]),
            computed=list({entry["statement"]: entry for entry in entries}.values()),
            notes=list(notes),
            english=self._english,
        )
        lacking = [_NOTE.said(self._english).format(n) for n, said in notes.items() if not said]
        return "\n".join([self._text, *lacking, *self._source_line(used)]), findings

    def withheld(self) -> tuple[str, Findings]:
        """What the tools returned stands in for the answer."""
        ids = {result.id for result in self._results}
        per_person = bool(PER_PERSON.search(fold(self._question)))
        facts = [f for f in self._ledger.facts if f.unit == "money" and ids & set(f.result_ids)]
        found = [one for f in facts if per_person or not f.per_person for one in f.figures]
        figures = merged_by_key(self._as_asked([one for one in found if one.amount is not None]))
        figures = figures[:_MAX_LISTED]
        lines = [WITHHELD_NOTICE.said(self._english)]
        if figures:
            used = [reply for result, reply in self._ledger.replies if result.id in ids]
            lines += [_RETURNED.said(self._english), *map(self._line, figures)]
            lines += self._source_line(used)
        return "\n".join(lines), Findings(status="error", figures=figures)

    def _asked(self, dimension: Dimension) -> set[object]:
        mentions = (one for one in self._claims.asked if one.dimension == dimension)
        return {label for mention in mentions for label in mention.labels}

    def _as_asked(self, figures: list[Figure]) -> list[Figure]:
        """Answers and tools give other stages and the total too: keep what was asked for."""
        stages = self._asked("stage") or {DEFAULT_STAGE}
        figures = [figure for figure in figures if figure.stage in stages] or figures
        is_named = any(figure.account.code in self._asked("account") for figure in figures)
        if is_named and "total" not in fold(self._question):
            return [figure for figure in figures if figure.account != TOTAL]
        return figures

    def _refusals(self) -> list[Refusal]:
        found = (Refusal.read(result.output) for result in self._results if result.failed)
        return [refusal for refusal in found if refusal]

    def _status_without_figure(self) -> Status:
        refusals, question = self._refusals(), fold(self._question)
        if any(refusal.candidates for refusal in refusals):
            return "needs_clarification"
        if any(refusal.status == 404 for refusal in refusals):
            return "no_data"
        if any(refusal.status >= 500 for refusal in refusals):
            return "error"
        towns = [one for one in self._claims.asked if one.dimension == "town"]
        is_ours = idioms.speaks_of_money(question) and (
            self._ledger.replies
            or self._asked("account")
            or _MUNICIPAL.search(question)
            or any(is_capital(town.text) for town in towns)
        )
        if not is_ours or _WANTS_WORDS.search(question):
            return "answered"
        if idioms.asks_of_other_subject(question):
            return "unsupported"
        if any(not result.failed for result in self._results) or not _WANTS_A_FIGURE.search(
            question
        ):
            return "answered"
        return "unsupported" if towns and self._asked("year") else "needs_clarification"

    def _notes(self, used: Sequence[Reply]) -> Iterator[tuple[str, bool]]:
        """Each note that a reader must not miss, and whether the model gave it."""
        numbers = {reading for number in self._claims.numbers for reading in number.readings}
        for reply in used:
            if isinstance(reply, RankingReply | QueryReply) and reply.coverage.missing_count:
                coverage = reply.coverage
                names = [str(town) for town in coverage.missing[:_MAX_MISSING_NAMED]]
                names += ["…"] if coverage.missing_count > len(names) else []
                counts = {"counted": coverage.counted, "eligible": coverage.eligible}
                sentence = _COVERAGE.said(self._english).format(", ".join(names), **counts)
                is_counted = set(counts.values()) <= numbers or coverage.missing_count in numbers
                yield sentence, is_counted or all(t.name in self._text for t in coverage.missing)
            for note in (note for note in reply.notes if note.code in _CAUTIONS):
                is_said = any(word in fold(self._text) for word in _CAUTIONS[note.code])
                yield note_sentence(asdict(note), self._english), is_said

    def _source_line(self, used: Sequence[Reply]) -> list[str]:
        """A model may forget the source, and demo figures must never pass for official ones."""
        sources = [source for reply in used for source in reply.cited()]
        if any(source.kind == "demo" for source in sources):
            is_said = re.search(r"\bdemo(nstracao)?\b", fold(self._text))
            return [] if is_said else [_DEMO.said(self._english)]
        publishers = dict.fromkeys(source.publisher for source in sources)
        missing = [publisher for publisher in publishers if publisher not in self._text]
        return [_SOURCE.said(self._english).format("; ".join(missing))] if missing else []

    def _line(self, figure: Figure) -> str:
        say = Wording("en" if self._english else "pt")
        account = say.function(figure.account.code, figure.account.name)
        labels = [figure.town or figure.group, say.listed(figure.years), account, figure.stage]
        line = f"- {', '.join(map(str, filter(None, labels)))}: {self._money(figure.amount)}"
        if figure.per_capita is None:
            return line
        return f"{line} ({self._money(figure.per_capita)} {_PER_INHABITANT.said(self._english)})"

    def _money(self, value: Decimal | None) -> str:
        return f"R$ {written(rounded(value or Decimal(0)), self._english)}"
