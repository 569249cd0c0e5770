"""What one check found, in no language yet. The `messages_*.yaml` files word it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agent.review.check import Status


@dataclass(frozen=True)
class Finding:
    status: Status
    message: str
    values: dict[str, object] = field(default_factory=dict)


def passed(message: str, **values: object) -> Finding:
    return Finding("pass", message, values)


def failed(message: str, **values: object) -> Finding:
    return Finding("fail", message, values)


def unchecked(message: str, **values: object) -> Finding:
    return Finding("not_checked", message, values)


def worst(findings: Iterable[Finding]) -> Status:
    """A row passes only if it has findings and all of them pass."""
    statuses = {finding.status for finding in findings}
    return "fail" if "fail" in statuses else "pass" if statuses == {"pass"} else "not_checked"


class UnreadableError(Exception):
    """A whole submission cannot be graded."""

    def __init__(self, message: str, **values: object) -> None:
        self.finding = unchecked(message, **values)
