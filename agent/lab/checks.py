"""What the lab asks of a trace: the skill, both API calls, and their quotient in the answer."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

from agent.grounding.numbers import Number
from agent.lab.data_calls import DataCall, Role, data_calls
from agent.lab.leaks import find_leak, is_credential
from agent.lab.question import THE_LAB_S, LabQuestion
from agent.lab.quotient import (
    MAX_NUMBERS,
    Quotient,
    Term,
    amounts_of,
    find_quotient,
    gives_a_sum,
    may_be_the_answer,
    numbers_in,
    people_of,
    quotients_of,
)
from agent.review.check import Check, Status
from agent.review.keys import words_of
from agent.review.phrases import Phrasebook
from agent.review.transcript import LoadedSkill, Transcript
from agent.tracing.runs import Run

LAB_SKILL = "brazilian-gov-research"
MAX_REPLIES = 10
SKILL_OPENING = 200  # so many characters of a skill's body show that a model read it

say = Phrasebook(Path(__file__).with_name("phrases.toml"))


def is_lab_question(transcript: Transcript) -> bool:
    return not THE_LAB_S.missing_from(transcript.question)


def lab_checks(transcript: Transcript) -> dict[str, Check]:
    """By key: skill, budget, population, combination, secrets and rate_limit (the bonus)."""
    work = LabWork(transcript)
    return {check.key: check for check in (*work.steps, work.secrets, work.rate_limit)}


class LabWork:
    """One trace, read as an attempt at the lab. `skills` has the bodies of those handed in."""

    def __init__(
        self,
        transcript: Transcript,
        question: LabQuestion = THE_LAB_S,
        skills: Mapping[str, str] | None = None,
    ) -> None:
        self.transcript = transcript
        self.question = question
        self._bodies = {} if transcript.own else skills or {}  # govlab records each loading
        roles = {call: call.roles(question) for call in data_calls(transcript)}
        self.amounts = amounts_of([call for call in roles if "budget" in roles[call]], question)
        self.people = people_of([call for call in roles if "population" in roles[call]], question)
        # The chat may go on after the figure, or the model may end with a closing word.
        is_last = gives_a_sum(transcript.answer) and not question.missing_from(transcript.question)
        answers = [transcript.answer, *([] if is_last else transcript.replies[-MAX_REPLIES:])]
        found = [(text, find_quotient(text, self.amounts, self.people)) for text in answers]
        self.answer, self.quotient = min(
            found, key=lambda it: (not it[1], it[1].doubts if it[1] else ())
        )

    @cached_property
    def terms(self) -> tuple[Term, Term] | None:
        """The spending and the population, out of two calls."""
        if self.quotient:
            return self.quotient.amount, self.quotient.people
        pairs = ((top, bottom) for top in self.amounts for bottom in self.people)
        return next((pair for pair in pairs if pair[0].source is not pair[1].source), None)

    @property
    def calls(self) -> list[DataCall]:
        """Both, or none."""
        return [term.source for term in self.terms or ()]

    @cached_property
    def skill(self) -> LoadedSkill | None:
        """The lab's, if a model got its text.

        Under another name, it must be among those handed in, and point at both tools.
        """
        loaded = [skill for skill in self.transcript.skills if skill.how != "label"]
        for skill in (*loaded, *self._skills_by_text(loaded)):
            text = f"{skill.text} {self._bodies.get(skill.name, '')}"
            points_at_both = self.calls and all(call.tool in text for call in self.calls)
            is_handed_in = not self._bodies or skill.name in self._bodies
            if words_of(skill.name) == words_of(LAB_SKILL) or (points_at_both and is_handed_in):
                return skill
        return None

    @cached_property
    def steps(self) -> list[Check]:
        amounts, people = self.amounts, self.people
        if not self.terms and amounts:
            people = []  # one call cannot stand for both
        calls = [self._check_call("budget", amounts), self._check_call("population", people)]
        return [self._check_skill(), *calls, self._check_combination()]

    @cached_property
    def secrets(self) -> Check:
        seen: set[tuple[str, str]] = set()
        for run in self.transcript.trace.runs:
            fields = set(_texts_in(run.raw)) - seen
            seen |= fields
            leak = find_leak("\n".join(text for _, text in fields))
            if (leak and leak.is_certain) or any(is_credential(*field) for field in fields):
                return _check("secrets", "fail", "found", [run], run=run.name)
        return _check("secrets", "pass", "none")

    @property
    def rate_limit(self) -> Check:
        refused = self.transcript.refusals
        if not refused:
            return _check("rate_limit", "not_checked", "none")
        if self.transcript.status != "answered" or not self.calls:
            return _check("rate_limit", "fail", "fatal", refused)
        return _check("rate_limit", "pass", "survived", refused, count=len(refused))

    @property
    def other_figures(self) -> list[str]:
        """Sums and shares in the answer that no tool returned. The lab does not ask for them."""
        readings = [term.reading for term in (*self.amounts, *self.people)]
        known = {
            reading.value.scaleb(power) for reading in readings for power in (0, reading.power)
        }
        known |= {self.quotient.exact} if self.quotient else set()
        numbers = [
            number
            for number in numbers_in(self.answer)
            if number.unit in ("money", "percent") and not any(map(number.stands_for, known))
            if not self.quotient or number.text != self.quotient.number.text
        ]
        return list(dict.fromkeys(number.text for number in numbers))

    @property
    def rival(self) -> Number | None:
        """Another figure per inhabitant that a reader would take for the answer."""
        if self.quotient is None:
            return None
        ours = self.quotient.number
        for number in filter(may_be_the_answer, numbers_in(self.answer)[:MAX_NUMBERS]):
            stands_out = number.start < ours.start or not ours.per_person
            if number.unit == "money" and number.per_person and stands_out:
                its = find_quotient(number.text, self.amounts, self.people)
                if its is None or its.amount.lacks:
                    return number
        return None

    def _skills_by_text(self, loaded: Sequence[LoadedSkill]) -> Iterator[LoadedSkill]:
        """A harness of the learner's own may put a skill's body anywhere."""
        openings = {name: words_of(body)[:SKILL_OPENING] for name, body in self._bodies.items()}
        known = " ".join(words_of(skill.text) for skill in loaded)  # under their own names
        openings = {name: opening for name, opening in openings.items() if opening not in known}
        seen: set[str] = set()
        for run in self.transcript.trace.runs if openings else ():
            given = run.inputs if self.transcript.kinds[run] == "model" else run.outputs
            for text in {text for _, text in _texts_in(given)} - seen:
                seen.add(text)
                words = " ".join(words_of(part) for part in text.splitlines() if part.strip())
                for name, opening in openings.items():
                    if len(opening) > 20 and opening in " ".join(words.split()):
                        yield LoadedSkill(name, run, "prompt", self._bodies[name])

    def _check_skill(self) -> Check:
        if self.skill:
            return _check("skill", "pass", "loaded", [self.skill.run], name=self.skill.name)
        for skill in self.transcript.skills:
            if skill.how == "label" and skill.name in (LAB_SKILL, *self._bodies):
                return _check("skill", "not_checked", "label", [skill.run], name=skill.name)
        for skill in self.transcript.skills:
            return _check("skill", "fail", "other", [skill.run], name=skill.name)
        return _check("skill", "fail", "none")

    def _check_call(self, role: Role, terms: Sequence[Term]) -> Check:
        if not terms:
            return _check(role, "fail", "none")
        used = next((term for term in self.terms or () if term in terms and not term.lacks), None)
        term = used or terms[0]
        call, runs = term.source.shown, [term.source.call.run]
        if term.lacks:
            return _check(role, "fail", "other", runs, call=call, word=term.lacks)
        return _check(role, "pass", "fetched", runs, call=call)

    def _check_combination(self) -> Check:
        key, answer, runs = "combination", self.answer, [self.transcript.answer_run]
        if self.quotient:
            return _check_quotient(self.quotient, runs)
        if not answer or self.transcript.failed:
            return _check(key, "fail", "no_answer", runs)
        if not self.terms:
            return _check(key, "fail", "no_terms", runs)
        for call in [] if gives_a_sum(answer) else self.transcript.calls:
            texts = [text for text in call.arguments.values() if isinstance(text, str)]
            if find_quotient("\n".join(texts), self.amounts, self.people):
                return _check(key, "not_checked", "elsewhere", [call.run], call=call.name)
        division = _division(*self.terms, quotients_of(*self.terms)[0])
        return _check(key, "fail", "wrong", runs, division=division)


def _check_quotient(quotient: Quotient, runs: Sequence[Run]) -> Check:
    key, amount = "combination", quotient.amount
    fields = {
        "figure": quotient.number.text,
        "division": _division(amount, quotient.people, quotient.exact),
    }
    if lacks := amount.lacks or quotient.people.lacks:
        return _check(key, "fail", "other", runs, word=lacks, **fields)
    if quotient.closeness == "slip":
        return _check(key, "not_checked", "slip", runs, **fields)
    if amount.unstated:
        return _check(key, "not_checked", "unstated", runs, word=amount.unstated, **fields)
    return _check(key, "pass", "right", runs, **fields)


def _division(amount: Term, people: Term, exact: Decimal) -> object:
    def shown(value: Decimal) -> object:
        whole, _, decimals = f"{value:.2f}".partition(".")
        key = "number.whole" if decimals == "00" else "number.decimal"
        return say(key, whole=int(whole), decimals=decimals)

    top, bottom = (term.reading.value.scaleb(term.reading.power) for term in (amount, people))
    return say("number.division", top=shown(top), bottom=shown(bottom), result=shown(exact))


def _check(
    key: str, status: Status, finding: str, runs: Sequence[Run] = (), **fields: object
) -> Check:
    found = (say(f"{key}.{finding}", **fields),)
    return Check(key, say(f"{key}.title"), status, found, tuple(run.id for run in runs))


def _texts_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each after its key."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _texts_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif isinstance(value, str):
        yield key, value
