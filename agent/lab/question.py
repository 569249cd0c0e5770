"""The lab's question, as the words that tell its town, its year and its subject."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.lab.readings import YEAR
from agent.review.keys import words_of

_FLORIANOPOLIS = [
    "florian",
    "floripa",
    "fpolis",
    "fln",
    "420540",
]  # the last is how its IBGE code starts


@dataclass(frozen=True)
class Mention:
    written: str  # as the rubric has it, with | between alternatives
    words: re.Pattern[str]

    def __str__(self) -> str:
        return self.written.partition("|")[0].strip()

    def is_in(self, words: str) -> bool:
        return bool(self.words.search(words))


@dataclass(frozen=True)
class LabQuestion:
    town: Mention | None
    year: Mention | None
    subjects: Sequence[Mention]

    @property
    def mentions(self) -> list[Mention]:
        return [mention for mention in (self.town, *self.subjects, self.year) if mention]

    @property
    def of_the_town(self) -> "LabQuestion":
        """A population has no subject, and may be of any year."""
        return LabQuestion(self.town, None, ())

    def as_asked_in(self, text: str) -> "LabQuestion":
        """A question that names no year leaves it to the figures that were fetched."""
        return self if YEAR.search(text) else LabQuestion(self.town, None, self.subjects)

    def missing_from(self, text: str) -> list[Mention]:
        words = words_of(text)
        return [mention for mention in self.mentions if not mention.is_in(words)]


def question_from(mentions: Sequence[str]) -> LabQuestion:
    """Of those that are no year, the first is the town."""
    years = [_mention(text) for text in mentions if YEAR.match(text.strip())]
    others = [_mention(text) for text in mentions if not YEAR.match(text.strip())]
    return LabQuestion(next(iter(others), None), next(iter(years), None), others[1:])


def _mention(written: str) -> Mention:
    spellings = [words_of(spelling) for spelling in written.split("|")]
    if "florianopolis" in spellings:
        spellings += _FLORIANOPOLIS
    return Mention(written, re.compile("|".join(one.replace(" ", " ?") for one in spellings)))


THE_LAB_S = question_from(["Florianópolis", "saúde|health", "2024"])
