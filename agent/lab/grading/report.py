"""Grades in words: the data of `--json`, from which every other form is made."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from agent.lab.grading.finding import Finding, Link, say
from agent.lab.grading.grade import Grade, Row
from agent.lab.grading.roster import Roster
from agent.lab.grading.rubric import ROW_IDS
from agent.lab.leaks import without_keys
from agent.review.phrases import Language, Phrase
from govlab_common.cli import printable
from govlab_common.spreadsheet import Cell, csv_bytes

FORMAT_VERSION = 1
SIGNS = {"pass": "✓", "fail": "✗", "not_checked": "?"}

Worded = dict[str, Any]


class GradeReport:
    def __init__(
        self, grades: Sequence[Grade], language: Language, roster: Roster | None = None
    ) -> None:
        self.language: Language = language
        self.grades = grades
        self._roster = roster
        self.submissions = [self._worded(grade) for grade in grades]

    def label(self, name: str) -> str:
        return say(f"label.{name}").text(self.language)

    def mark(self, points: float, out_of: float) -> str:
        return self._with_its_decimals(f"{points}/{out_of}")

    def pending(self, one: Worded) -> str:
        """Stands beside a mark that may still rise."""
        points = self._with_its_decimals(f"+{one['pending']}")
        return f"{points} {self.label('pending')}" if one["pending"] else ""

    def _with_its_decimals(self, text: str) -> str:
        return text.replace(".", ",") if self.language == "pt" else text

    def as_data(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, "submissions": self.submissions}

    def as_csv(self) -> bytes:
        before = ("submission", "score", "out_of", "result")
        after = ("flags", "feedback", "learner", "identifier", "email")
        header = [self.label(name) for name in (*before, *ROW_IDS, *after)]
        return csv_bytes(header, map(self._cells, self.submissions))

    def _cells(self, one: Worded) -> list[Cell]:
        lines = [one["pending"] and self.label("provisional"), one["comment"], one["error"]]
        for row in one["rows"]:
            said = (
                [row["decision"]]
                if one["error"]
                else [row["decision"], row["evidence"], row["remedy"]]
            )
            if any(said) and (row["status"] != "pass" or row["decision"]):
                lines.append(" ".join(filter(None, [f"{row['title']}:", *said])))
        return [
            *(one["name"], one["score"], one["out_of"], self.label(one["status"])),
            *(self.label(row["status"]) for row in one["rows"]),
            " ".join(flag["text"] for flag in one["flags"]),
            "\n".join(filter(None, lines)),
            one["learner"],
            one["participant"] and f"{self.label('participant')} {one['participant']}",
            one["email"],
        ]

    def _worded(self, grade: Grade) -> Worded:
        hand_in, error = grade.hand_in, grade.error
        return {
            "name": _plain(hand_in.name),
            "path": _plain(hand_in.paths[0]),
            "learner": _plain(hand_in.learner),
            "label": _plain(hand_in.label),
            "participant": hand_in.participant,
            "email": self._roster.address_of(hand_in) if self._roster else "",
            "status": grade.status,
            "score": _exact(grade.score),
            "out_of": _exact(grade.out_of),
            "pending": _exact(sum((row.rule.weight for row in grade.open_rows), Decimal(0))),
            "error": self._say([error.phrase, error.remedy]) if error else None,
            "comment": _plain(grade.decisions.comment),
            "flags": [
                {"code": flag.code, "text": self._say([flag.phrase])} for flag in grade.flags
            ],
            "rows": [self._worded_row(row) for row in grade.rows],
        }

    def _worded_row(self, row: Row) -> Worded:
        # What decided the row comes first, and a row that fails does not list what went well.
        deciding = [finding for finding in row.findings if finding.status == row.found]
        rest = [finding for finding in row.findings if finding.status not in (row.found, "pass")]
        told = deciding + rest
        is_settled = row.decision and row.status == "pass"
        return {
            "id": row.id,
            "title": self.label(row.id),
            "status": row.status,
            "required": row.rule.required,
            "weight": _exact(row.rule.weight),
            "points": _exact(row.points),
            "evidence": self._say([finding.phrase for finding in told]),
            "remedy": "" if is_settled else self._say([finding.remedy for finding in told]),
            "decision": self._decision(row),
            "runs": [
                vars(link) | {"run": _plain(link.run)} for link in _links([*told, *row.findings])
            ],
        }

    def _decision(self, row: Row) -> str:
        if row.decision is None:
            return ""
        status = say(f"label.{row.status}")
        return _plain(f"{self._say([say('label.decided', status=status)])} {row.decision.comment}")

    def _say(self, phrases: Sequence[Phrase | None]) -> str:
        texts = (_plain(phrase.text(self.language)) for phrase in phrases if phrase)
        return " ".join(dict.fromkeys(texts))


def _links(findings: Sequence[Finding]) -> list[Link]:
    return list(dict.fromkeys(link for finding in findings for link in finding.links))


def _plain(value: object) -> str:
    """A learner's text on one line, with no key in it and nothing that steers a terminal."""
    return " ".join(printable(without_keys(str(value))).split())


def _exact(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)
