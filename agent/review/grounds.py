"""Where each figure of a trace's answer comes from, by the check of its subject's domain."""

from dataclasses import dataclass
from functools import cached_property

from agent.domain import domain_for
from agent.grounding.check import Verdict
from agent.grounding.numbers import Number
from agent.grounding.results import ToolResult
from agent.review.phrases import Phrase, say
from agent.review.places import Place, Places
from agent.review.quotients import terms_in, terms_of
from agent.review.transcript import Transcript

_MAX_WORKED_OUT = 50


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    end: int
    places: tuple[Place, ...]  # where it stands, then where its operands do


class Grounds:
    """Each part is worked out once, since verifying and the page both need them."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        # A skill's text is no source of figures, and a call that is repeated counts once.
        readers = {skill.call for skill in transcript.skills}
        distinct: dict[str, ToolResult] = {}
        for call in transcript.calls:
            if call not in readers:
                output = call.output or call.error if call.failed else call.output
                result = ToolResult(
                    call.name, call.arguments, output, call.id, call.failed, call.earlier
                )
                distinct.setdefault(repr((call.name, call.arguments, output)), result)
        self.results = list(distinct.values())
        self.domain = domain_for(self.results)

    @cached_property
    def figures(self) -> list[Figure]:
        answer, returned = self.transcript.answer, []
        for found in self._verdict.supported:
            line = answer[answer.rfind("\n", 0, found.start) + 1 : found.start]
            places = tuple(dict.fromkeys(self._places.of(found.quantity, line)))
            returned.append(Figure(found.text, found.start, found.end, places))
        return sorted([*returned, *self._worked_out], key=lambda figure: figure.start)

    @cached_property
    def asides(self) -> list[Number]:
        """What another agent's model adds to a right calculation: a legal minimum, a port."""
        if self.transcript.own or not any(len(figure.places) > 1 for figure in self.figures):
            return []
        placed = {figure.start for figure in self.figures}
        others = (number for number in self._unsourced if number.start not in placed)
        return [one for one in others if one.unit == "percent" or one.is_plain_integer]

    @cached_property
    def problems(self) -> list[Phrase]:
        excused = {one.start for one in self._worked_out} | {one.start for one in self.asides}
        return [
            say("answer.unsourced", figure=problem.figure.text)
            if problem.unsourced and problem.figure
            else say("answer.misstated", problem=str(problem))
            for problem in self._verdict.problems
            if not (problem.figure and problem.figure.start in excused)
        ]

    @cached_property
    def _places(self) -> Places:
        return Places(self.results)

    @cached_property
    def _verdict(self) -> Verdict:
        if self.transcript.failed:  # an error's port or status is no figure
            return Verdict()
        return self.domain.check(self.transcript.answer, self.results, self.transcript.question)

    @cached_property
    def _unsourced(self) -> list[Number]:
        return [one.figure for one in self._verdict.problems if one.unsourced and one.figure]

    @cached_property
    def _worked_out(self) -> list[Figure]:
        """govlab's model must calculate with a tool. Other agents' models may have none."""
        if self.transcript.own or not self._unsourced:
            return []
        terms = [term for result in self.results if not result.failed for term in terms_in(result)]
        figures = []
        for number in self._unsourced[:_MAX_WORKED_OUT]:
            places = tuple(self._places.at(t.result_id, t.path) for t in terms_of(number, terms))
            if places:
                figures.append(Figure(number.text, number.start, number.end, places))
        return figures
