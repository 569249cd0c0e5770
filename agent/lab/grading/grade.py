"""One submission's grade: what the checks found, and what the teacher decided."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from agent.lab.grading.finding import Finding, Flag, say, worst
from agent.lab.grading.overrides import Decision, Decisions
from agent.lab.grading.roll import HandIn
from agent.lab.grading.rubric import ROW_IDS, RowId, Rule
from agent.review.check import Status

SHORT_NAMES = dict(zip(ROW_IDS, "1234567BH", strict=True))


@dataclass(frozen=True)
class Row:
    id: RowId
    rule: Rule
    findings: Sequence[Finding]
    decision: Decision | None = None

    @property
    def found(self) -> Status:
        return worst(self.findings)

    @property
    def status(self) -> Status:
        return self.decision.status if self.decision else self.found

    @property
    def points(self) -> Decimal:
        if self.decision:
            return self.decision.earns(self.rule.weight)
        return self.rule.weight if self.status == "pass" else Decimal(0)


@dataclass
class Grade:
    hand_in: HandIn
    decisions: Decisions
    rows: list[Row] = field(default_factory=list)
    error: Finding | None = None
    raised: list[Flag] = field(default_factory=list)

    @property
    def open_rows(self) -> list[Row]:
        return [row for row in self.rows if row.rule.required and row.status == "not_checked"]

    @property
    def flags(self) -> list[Flag]:
        """Those that still wait for the teacher."""
        flags = list(self.raised)
        if rows := ", ".join(SHORT_NAMES[row.id] for row in self.open_rows):
            flags.append(Flag("review", say("flag.review", rows=rows)))
        return [flag for flag in flags if flag.code not in self.decisions.dismiss]

    @property
    def score(self) -> Decimal:
        return sum((row.points for row in self.rows), Decimal(0))

    @property
    def out_of(self) -> Decimal:
        return sum((row.rule.weight for row in self.rows), Decimal(0))

    @property
    def status(self) -> Status:
        """Of the required rows together."""
        statuses = {row.status for row in self.rows if row.rule.required}
        if "fail" in statuses or (self.error and not statuses):
            return "fail"
        return "not_checked" if "not_checked" in statuses else "pass"
