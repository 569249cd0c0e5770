"""What a question gives back."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from agent.domain import Status
from agent.grounding.evidence import Computed
from agent.middleware.writes import Write
from govlab_common.errors import GovlabError

NO_FIGURE = 3


@dataclass
class Answer:
    status: Status
    text: str
    figures: list[dict[str, Any]]
    skill: str | None
    model: str
    failure: GovlabError | None = None  # set when the run ended before any answer
    trace_id: str | None = None
    trace_path: Path | None = None
    trace_url: str | None = None
    computed: list[Computed] = field(default_factory=list)
    findings: object = None  # the figures in the domain's own types
    writes: list[Write] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        if self.failure:
            return self.failure.exit_status
        return {"answered": 0, "error": 1}.get(self.status, NO_FIGURE)

    def outputs(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "answer": self.text,
            "figures": self.figures,
            "computed": self.computed,
            "writes": [asdict(write) for write in self.writes],
            "skill": self.skill,
            "model": self.model,
        }

    def as_json(self) -> dict[str, Any]:
        path = self.trace_path and str(self.trace_path)
        return self.outputs() | {
            "trace": {"id": self.trace_id, "path": path, "url": self.trace_url}
        }
