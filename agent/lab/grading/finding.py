"""What a check found, in no language yet. `phrases.toml` words it."""

from collections.abc import Iterable
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import Literal

from agent.review.check import Status
from agent.review.content import shortened
from agent.review.phrases import Phrase, Phrasebook
from govlab_common.errors import ConfigError, ParseError

MAX_VALUE_CHARS = 300

FlagCode = Literal["review", "copied", "hollow", "foreign-trace", "duplicate", "sample", "edited"]

_book = Phrasebook(Path(__file__).with_name("phrases.toml"))


@dataclass(frozen=True)
class Link:
    """To one run, on the page of its trace."""

    trace_id: str
    anchor: str
    run: str


@dataclass(frozen=True)
class Finding:
    status: Status | Literal["note"]  # a note decides nothing
    phrase: Phrase
    links: tuple[Link, ...] = ()

    @property
    def message(self) -> str:
        return self.phrase.key

    @property
    def remedy(self) -> Phrase | None:
        book, key = self.phrase.book, f"{self.phrase.key}_fix"
        return book(key, **self.phrase.fields) if key in book.templates else None


@dataclass(frozen=True)
class Flag:
    """For the teacher to judge. It changes no mark."""

    code: FlagCode
    phrase: Phrase


def say(key: str, /, **values: object) -> Phrase:
    texts = {name: one for name, one in values.items() if isinstance(one, str)}
    return _book(key, **values | {name: shortened(texts[name], MAX_VALUE_CHARS) for name in texts})


def passed(message: str, *links: Link, **values: object) -> Finding:
    return Finding("pass", say(message, **values), links)


def failed(message: str, *links: Link, **values: object) -> Finding:
    return Finding("fail", say(message, **values), links)


def unchecked(message: str, *links: Link, **values: object) -> Finding:
    return Finding("not_checked", say(message, **values), links)


def note(message: str, *links: Link, **values: object) -> Finding:
    return Finding("note", say(message, **values), links)


def why_unreadable(error: Exception) -> Phrase:
    """In place of a parser's own words, which are in English."""
    if not isinstance(error, ParseError | JSONDecodeError):
        return say("fault.no_text" if isinstance(error, ConfigError) else "fault.syntax")
    fault = say(f"fault.{error.fault if isinstance(error, ParseError) else 'syntax'}")
    return say("fault.at", line=error.lineno, fault=fault) if error.lineno else fault


def worst(findings: Iterable[Finding]) -> Status:
    """A row passes only if it has findings and all of them pass."""
    statuses = {finding.status for finding in findings} - {"note"}
    return "fail" if "fail" in statuses else "pass" if statuses == {"pass"} else "not_checked"


class UnreadableError(Exception):
    """A whole submission cannot be graded."""

    def __init__(self, message: str, status: Status = "not_checked", **values: object) -> None:
        self.finding = Finding(status, say(message, **values))
