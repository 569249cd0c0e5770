"""From a question to its answer: words → names → grammar → intent → tool calls → text."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache

from langchain_core.messages import BaseMessage

from agent.budget.findings import Findings
from agent.budget.planner.about import data_answer, population_answer, search_answer
from agent.budget.planner.answers import Answer, figures_answer
from agent.budget.planner.clauses import second_question
from agent.budget.planner.decline import Decline
from agent.budget.planner.dialogue import (
    Context,
    complete,
    given_way,
    has_topic,
    stands_alone,
    with_defaults,
)
from agent.budget.planner.fetch import fetch
from agent.budget.planner.grammar import parse
from agent.budget.planner.intent import Intent, read_intent
from agent.budget.planner.joins import settle
from agent.budget.planner.names import Names
from agent.budget.planner.results import TownInDoubt
from agent.budget.planner.sentences import without_purpose
from agent.budget.planner.tools import Data, Reply, Tools, call
from agent.budget.planner.vocabulary import Term, find_terms, language_of, split_words, tidy
from agent.budget.wording import Wording, town_name

MAX_WORDS = 200
MAX_QUOTED = 60  # characters of the user's text that an answer repeats
_BEYOND_US = ("unsupported", "near")
_ANSWERS = {"population": population_answer, "search": search_answer, "about": data_answer}
_NUMERALS = ("number", "ordinal", "scale")


def respond(asked: BaseMessage, stored: Data, tools: Tools, today: date) -> tuple[Answer, Data]:
    """The answer, and the context to store for the next question."""
    filters = asked.additional_kwargs.get("default_filters") or {}
    # An LLM gets the filters as a last paragraph of the question.
    question = asked.text.rpartition("\n\n")[0] if filters else asked.text
    turn = _Turn(question, _defaults(filters, today.year), Context.load(stored), tools, today.year)
    try:
        answer = turn.answer()
    except Decline as decline:
        answer = turn.declined(decline)
    return answer, turn.context.stored()


def _defaults(filters: Mapping[str, str], this_year: int) -> list[Term]:
    """The tenant's filters whose values are in the vocabulary."""
    defaults = []
    for name, value in filters.items():
        kind = "state" if name == "uf" else name
        text = {"uf": f"estado de {value.upper()}", "function": f"função {value}"}.get(name, value)
        terms = parse(find_terms(text, split_words(text), "pt"), this_year)
        defaults += [term for term in terms if term.kind == kind]
    return defaults


# Every step of a question reads it again, so the pure stages remember their last few results.
_read_intent = lru_cache(maxsize=8)(read_intent)


@lru_cache(maxsize=8)
def _scan(question: str, last_language: str) -> tuple[str, Names | None]:
    text = tidy(question)
    words = split_words(text)
    language = language_of(words, last_language)
    if len(words) > MAX_WORDS:
        return language, None
    return language, Names(text, find_terms(text, words, language), language)


@lru_cache(maxsize=8)
def _parse(terms: tuple[Term, ...], this_year: int, language: str) -> tuple[Term, ...]:
    said = without_purpose(terms)
    second = [Term("unsupported", "combination", it.text)] if (it := second_question(said)) else []
    return (*settle(parse(said, this_year), language), *second)


class _Turn:
    def __init__(
        self, text: str, defaults: list[Term], before: Context, tools: Tools, this_year: int
    ) -> None:
        self._language, self._names = _scan(text, before.language)
        self._say = Wording(self._language)
        self._defaults, self._before = defaults, before
        self._tools, self._this_year = tools, this_year
        states = [term.value for term in defaults if term.kind == "state"]
        self._uf = states[0] if len(states) == 1 else ""
        self.context = before._replace(language=self._language)

    def answer(self) -> Answer:
        if self._names is None:
            raise Decline("unsupported.length")
        guessed = self._names.guessed
        try:
            return self._attempt(guessed, {})
        except TownInDoubt as doubt:
            if doubt.reply.problem == "ambiguous_municipality":
                raise self._which_town(*doubt.place, doubt.reply) from None
        except Decline as decline:
            if decline.status == "error" or any(term.kind in _BEYOND_US for term in guessed):
                raise
        # What stopped the answer may be a word that we took for a name.
        try:
            return self._attempt(*self._names.confirmed(self._tools))
        except TownInDoubt as doubt:
            if doubt.reply.problem == "invalid_request":  # and not for its name, which is known
                raise Decline("ask.invalid", cause=doubt.reply.data["detail"]) from None
            raise self._which_town(*doubt.place, doubt.reply) from None
        except Decline as decline:
            if decline.reason != "ask.unknown":
                raise
            name = decline.values["text"]
            [reply] = self._tools.run([call("get_population", municipio=name)])
            raise self._which_town(name, "", reply) from None

    def declined(self, decline: Decline) -> Answer:
        values = dict(decline.values)
        if text := values.get("text", ""):
            # No number of the user's is repeated: it would pass for a figure of ours.
            kinds = {term.kind for term in find_terms(text, split_words(text), self._language)}
            is_number = not kinds.isdisjoint(_NUMERALS) and "advice" not in values
            values["text"] = self._say("word.a_number") if is_number else text[:MAX_QUOTED]
        if "function" in values:
            values["function"] = self._say.function(values["function"])
        text = self._say(decline.reason, **values)
        if self._say.knows(f"shape.{values.get('tool')}") and decline.reason == "error.bad_reply":
            text += "\n" + self._say(f"shape.{values['tool']}")
        return Answer(text, Findings(status=decline.status))

    def _attempt(self, words: Sequence[Term], corrections: Mapping[str, str]) -> Answer:
        said = _parse(tuple(words), self._this_year, self._language)
        if all(term.kind in ("follow_up", "who", "some_object") for term in said):
            raise Decline("unsupported.topic")
        before = self._before
        try:
            intent = self._intent(said, before)
        except Decline as decline:
            # A follow-up that was declined must not hold up those after it.
            if stands_alone(said) or not before.answered or before.answered == before.terms:
                raise
            declined = self.context
            try:
                intent = self._intent(
                    said, Context(before.language, before.answered, answered=before.answered)
                )
            except Decline:
                self.context = declined
                raise decline from None
            intent = intent._replace(remarks=(*intent.remarks, ("passed_over", "")))
        if intent.kind != "spending":
            answer = _ANSWERS[intent.kind](intent, self._tools, self._say)
        else:
            found = fetch(intent, self._tools, self._this_year)
            answer = figures_answer(intent, found, corrections, self._say)
        assumed = [Term("year", str(answer.assumed_year))] if answer.assumed_year else []
        terms = [*self.context.terms, *assumed]
        self.context = self.context._replace(terms=terms, answered=terms, ranked=answer.ranked)
        if intent.kind == "about" and not stands_alone(said):
            self.context = before._replace(language=self._language)
        return answer

    def _intent(self, said: Sequence[Term], before: Context) -> Intent:
        terms = complete(said, before)
        self.context = Context(self._language, terms)
        if not stands_alone(said):
            earlier = given_way(terms, before)
            self.context = self.context._replace(answered=before.answered, earlier=earlier)
        if not has_topic(terms) and not any(term.kind == "place" for term in terms):
            self.context = before
        terms = with_defaults(self._in_tenant_state(terms), self._defaults)
        return _read_intent(tuple(terms), self._uf)

    def _in_tenant_state(self, terms: list[Term]) -> list[Term]:
        """A name with no UF is the tenant's town, if its state has one of that name."""
        names = [term for term in terms if self._uf and term.kind == "place" and not term.value]
        calls = [call("get_population", municipio=term.text, uf=self._uf) for term in names]
        replies = zip(names, self._tools.run(calls), strict=True)
        local = {term for term, reply in replies if "municipio" in reply.data}
        return [term._replace(value=self._uf) if term in local else term for term in terms]

    def _which_town(self, name: str, uf: str, reply: Reply) -> Decline:
        towns = reply.data.get("candidates", ())
        choices = [Term("place", town["uf"], town["name"]) for town in towns]
        self.context = self.context._replace(doubted=name, choices=choices)
        options = self._say.listed(map(town_name, towns), "or")
        if reply.problem == "ambiguous_municipality":
            return Decline("ask.homonyms", text=name, options=options)
        is_demo = reply.data.get("source", {}).get("kind") == "demo"
        advice = [self._say("ask.did_you_mean" if towns else "ask.rephrase", options=options)]
        if is_demo:
            advice.append(self._say("ask.demo_has_few"))
        reason = "ask.not_in_state" if uf else "ask.unknown"
        return Decline(reason, text=name, uf=uf, advice="\n".join(advice))
