"""The outcome of one check on a trace."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from agent.review.phrases import Phrase, say

Status = Literal["pass", "fail", "not_checked"]
MAX_FINDINGS = 10


@dataclass(frozen=True)
class Check:
    key: str
    title: Phrase
    status: Status
    findings: tuple[Phrase, ...]  # the faults, or what was seen
    run_ids: tuple[str, ...] = ()

    @property
    def details(self) -> tuple[str, ...]:
        return tuple(finding.text() for finding in self.findings)


def judged(key: str, title: Phrase, faults: Iterable[Phrase], otherwise: Phrase) -> Check:
    """A failure if there is any fault; else a pass that says what was seen."""
    found = list({fault.text(): fault for fault in faults}.values())
    if len(found) > MAX_FINDINGS:
        found[MAX_FINDINGS:] = [say("check.more", count=len(found) - MAX_FINDINGS)]
    return Check(key, title, "fail" if found else "pass", tuple(found) or (otherwise,))


def not_checked(key: str, title: Phrase, reason: Phrase) -> Check:
    return Check(key, title, "not_checked", (reason,))
