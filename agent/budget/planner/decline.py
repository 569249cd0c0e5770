"""How the planner says that it has no figure to give."""

from typing import Any

from agent.domain import Status

_STATUS: dict[str, Status] = {
    "ask": "needs_clarification",
    "unsupported": "unsupported",
    "error": "error",
}


class Decline(Exception):
    """No figure can be given. `reason` is the key of the sentence that says why."""

    def __init__(self, reason: str, **values: Any) -> None:
        super().__init__(reason)
        self.reason, self.values = reason, values
        self.status = _STATUS[reason.partition(".")[0]]
