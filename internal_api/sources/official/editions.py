"""Decides, figure by figure, whether a file replaces what is held, and keeps the tally."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

from internal_api.sources.official import preview
from internal_api.sources.official.files.recognition import Document
from internal_api.sources.official.files.tables import FileRefused
from internal_api.sources.official.writer import Writer

Verdict = Literal["new", "changed", "unchanged", "outdated"]


@dataclass
class Outcome:
    """What one document did to the store."""

    document: Document
    source_id: int
    subject: str  # "FINBRA 2024"
    unit: str  # what is counted
    counts: Counter[Verdict] = field(default_factory=Counter)
    changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    newer: set[str] = field(default_factory=set)  # the sources that prevailed over it


class Editions:
    """Documents must come newest first: within one import, the first to bring a figure keeps it."""

    def __init__(self, writer: Writer, force: bool) -> None:
        self._force = force
        self._claims: dict[Hashable, Document] = {}
        rows = writer.db.execute("SELECT id, edition, reference FROM sources")
        self._held = {source_id: (edition, name) for source_id, edition, name in rows}

    def accepts(self, outcome: Outcome, figure: Hashable, held_id: int | None, same: bool) -> bool:
        """Whether to write the figure. An equal one is written too, to cite the newer file."""
        newer = self._newer_source(outcome.document, figure, held_id, same)
        if same:
            outcome.counts["unchanged"] += 1
            return newer is None and held_id != outcome.source_id
        if newer:
            outcome.counts["outdated"] += 1
            outcome.newer.add(newer)
            return False
        outcome.counts["new" if held_id is None else "changed"] += 1
        return True

    def _newer_source(
        self, document: Document, figure: Hashable, held_id: int | None, same: bool
    ) -> str | None:
        first = self._claims.setdefault(figure, document)
        if first is not document:
            if not same and first.dates == document.dates:
                raise FileRefused(
                    f"{first.name} and {document.name} disagree, and have the same date.",
                    "Import them one at a time, the revised one last.",
                )
            return f"{first.path.name} ({first.dates[0]})"
        edition, name = self._held.get(held_id, ("", ""))
        own = document.content.table.edition
        older = bool(own) and own < edition
        if own == preview.EDITION and held_id is not None:
            older = edition != own  # even than results that state no date
        if older and not self._force:
            return f"{name} ({edition or 'undated'})"
        return None
