"""The outcome of one check on a trace."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "fail", "not_checked"]
MAX_DETAILS = 10


@dataclass(frozen=True)
class Check:
    key: str
    title: str
    status: Status
    details: tuple[str, ...]  # the faults, or what was seen
    run_ids: tuple[str, ...] = ()

    @property
    def evidence(self) -> str:
        return " ".join(self.details)


def judged(key: str, title: str, faults: Iterable[str], otherwise: str) -> Check:
    """A failure if there is any fault; else a pass that says what was seen."""
    found = list(dict.fromkeys(faults))
    if len(found) > MAX_DETAILS:
        found[MAX_DETAILS:] = [f"And {len(found) - MAX_DETAILS:,} more."]
    return Check(key, title, "fail" if found else "pass", tuple(found) or (otherwise,))


def not_checked(key: str, title: str, reason: str) -> Check:
    return Check(key, title, "not_checked", (reason,))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
