"""What the tools returned for a question, in the one shape that answers are written from."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from agent.budget.figures import Note, Source, Town
from agent.budget.planner.decline import Decline
from agent.budget.planner.query import Place, Query, Request
from agent.budget.planner.tools import Data, Reply
from agent.budget.replies import QueryReply, QueryRow
from agent.budget.replies import Reply as ReadReply

_ABOUT_A_NAME = ("unknown_municipality", "ambiguous_municipality", "invalid_request")


class TownInDoubt(Exception):
    """The server knows no town of that name, or several."""

    def __init__(self, place: Place, reply: Reply) -> None:
        self.place, self.reply = place, reply


class Result(NamedTuple):
    request: Request
    reply: QueryReply
    other_stages: tuple[QueryReply, ...] = ()  # of a figure on its own

    @property
    def query(self) -> Query:
        return self.request.query

    @property
    def rows(self) -> list[QueryRow]:
        """Those that the answer shows: a town's place in one year needs no leader beside it."""
        reply = self.reply
        listed = () if reply.focus and self.query.limit == 1 else reply.rows
        return list(dict.fromkeys([*listed, *reply.focus]))


class Gap(NamedTuple):
    """A figure that was asked for and is not there."""

    problem: str
    details: Data
    query: Query


@dataclass
class Found:
    results: list[Result] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)

    def main(self) -> Iterator[Result]:
        return (result for result in self.results if not result.request.is_aside)

    def cite(self, reply: ReadReply, town: Town | None = None) -> None:
        """`town` is the one that a reply on a single town leaves out of its notes."""
        about = asdict(town) if town else {}
        self.notes += [replace(note, values=about | note.values) for note in reply.notes]
        self.sources += reply.cited()

    def is_usable(self, reply: Reply, request: Request) -> bool:
        """Takes note of why a reply has no figure."""
        query, data = request.query, reply.data
        if reply.problem in _ABOUT_A_NAME:
            places = [*query.towns, *query.except_towns, *filter(None, [query.focus])]
            asked = [place for place in places if str(place) == data.get("municipio_asked")]
            for place in (asked or places)[:1]:
                raise TownInDoubt(place, reply)
            raise Decline("ask.invalid", cause=data["detail"])
        if reply.problem and not request.is_aside:
            self.gaps.append(Gap(reply.problem, data, query))
            about = data.get("municipio", {})
            self.notes += [
                Note(note["code"], note["text"], about | note["values"])
                for note in data.get("notes", ())
            ]
            self.sources += [Source(data["source"]["kind"])] if "source" in data else []
        return not reply.problem
