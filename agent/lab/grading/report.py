"""Grades in words, then as JSON, CSV, a page or a table in the terminal."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from agent.lab.grading.finding import Finding
from agent.lab.grading.grader import Grade, Row
from agent.lab.grading.rubric import ROW_IDS, Language
from agent.lab.leaks import without_keys
from govlab_common.cli import printable
from govlab_common.spreadsheet import csv_bytes
from govlab_common.yamlfiles import parse_yaml_data

FORMAT_VERSION = 1
MAX_VALUE_CHARS = 200

_HERE = Path(__file__).parent
_COLOURS = {"pass": "green", "fail": "red", "not_checked": "yellow"}
_SIGNS = {"pass": "✓", "fail": "✗", "not_checked": "?"}
_SHORT_HEADS = ("1", "2", "3", "4", "5", "6", "7", "B", "H")


def load_messages(language: Language) -> dict[str, Any]:
    path = _HERE / f"messages_{language}.yaml"
    messages: dict[str, Any] = parse_yaml_data(path.read_text(encoding="utf-8"), path)
    return messages


class GradeReport:
    def __init__(self, grades: Sequence[Grade], language: Language) -> None:
        self._language = language
        messages = load_messages(language)
        self._labels: dict[str, str] = messages["labels"]
        self._findings: dict[str, str | list[str]] = messages["findings"]
        self._submissions = [self._worded(grade) for grade in grades]

    def as_data(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, "submissions": self._submissions}

    def as_csv(self) -> bytes:
        before, after = ("submission", "score", "out_of", "result"), ("flags", "feedback")
        header = [self._labels[key] for key in (*before, *ROW_IDS, *after)]
        return csv_bytes(
            header,
            (
                [
                    *(one["name"], one["score"], one["out_of"], self._labels[one["status"]]),
                    *(self._labels[row["status"]] for row in one["rows"]),
                    " ".join(flag["text"] for flag in one["flags"]),
                    one["error"] or "\n".join(map(_feedback, _to_mend(one))),
                ]
                for one in self._submissions
            ),
        )

    def as_html(self) -> str:
        from jinja2 import Environment, StrictUndefined

        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        page = environment.from_string((_HERE / "report.html").read_text(encoding="utf-8"))
        return page.render(
            submissions=self._submissions,
            labels=self._labels,
            language=self._language,
            row_ids=ROW_IDS,
            signs=_SIGNS,
            mark=self._mark,
        )

    def print(self, console: Console) -> None:
        if len(self._submissions) == 1:
            self._print_one(console, self._submissions[0])
        else:
            self._print_class(console)

    def _print_one(self, console: Console, one: dict[str, Any]) -> None:
        console.print(Text(one["name"], "bold"))
        width = max(len(self._labels[status]) for status in _COLOURS)
        for row in [] if one["error"] else one["rows"]:
            status = Text(f"{self._labels[row['status']]:<{width}}", _COLOURS[row["status"]])
            points = f"  ({self._number(row['points'])}/{self._number(row['weight'])})"
            console.print(Text.assemble(status, "  ", (row["title"], "bold"), points))
            for line in filter(None, [row["evidence"], row["remedy"] and f"→ {row['remedy']}"]):
                console.print(Text(" " * (width + 2) + line), soft_wrap=True)
        for note in _notes(one):
            console.print(Text(f"! {note}", "yellow"), soft_wrap=True)
        total = f"{self._labels['score']}: {self._mark(one)}, {self._labels[one['status']]}"
        console.print(Text(total, f"bold {_COLOURS[one['status']]}"))

    def _print_class(self, console: Console) -> None:
        table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1), header_style="bold")
        table.add_column(self._labels["submission"], overflow="fold")
        for head in (*_SHORT_HEADS, self._labels["score"]):
            table.add_column(head, justify="right", no_wrap=True)
        table.add_column(self._labels["result"], no_wrap=True)
        for one in self._submissions:
            signs = [Text(_SIGNS[row["status"]], _COLOURS[row["status"]]) for row in one["rows"]]
            result = Text(self._labels[one["status"]] + " !" * bool(_notes(one)))
            table.add_row(Text(one["name"]), *signs, self._mark(one), result)
        console.print(table)
        console.print(Text(f"\n{self._labels['legend']}", "dim"))
        for one in self._submissions:
            for note in _notes(one):
                console.print(Text(f"! {one['name']}: {note}", "yellow"), soft_wrap=True)

    def _mark(self, one: dict[str, Any]) -> str:
        return f"{self._number(one['score'])}/{self._number(one['out_of'])}"

    def _number(self, number: float) -> str:
        return str(number).replace(".", "," if self._language == "pt" else ".")

    def _worded(self, grade: Grade) -> dict[str, Any]:
        return {
            "name": _plain(grade.name),
            "path": _plain(grade.path),
            "status": grade.status,
            "score": _exact(grade.score),
            "out_of": _exact(grade.out_of),
            "error": " ".join(self._say(grade.error)) if grade.error else None,
            "flags": [
                {"code": flag.message.removeprefix("flag."), "text": self._say(flag)[0]}
                for flag in grade.flags
            ],
            "rows": [self._worded_row(row) for row in grade.rows],
        }

    def _worded_row(self, row: Row) -> dict[str, Any]:
        # What decided the row comes first, and a row that fails does not list what went well.
        deciding = [finding for finding in row.findings if finding.status == row.status]
        rest = [finding for finding in row.findings if finding.status not in (row.status, "pass")]
        said = [self._say(finding) for finding in deciding + rest]
        return {
            "id": row.id,
            "title": self._labels[row.id],
            "status": row.status,
            "required": row.rule.required,
            "weight": _exact(row.rule.weight),
            "points": _exact(row.points),
            "evidence": " ".join(dict.fromkeys(words[0] for words in said)),
            "remedy": " ".join(dict.fromkeys(remedy for words in said for remedy in words[1:])),
        }

    def _say(self, finding: Finding) -> list[str]:
        """The evidence, then the remedy if there is one."""
        templates = self._findings[finding.message]
        values = {key: _plain(value)[:MAX_VALUE_CHARS] for key, value in finding.values.items()}
        templates = [templates] if isinstance(templates, str) else templates
        return [template.format(**values) for template in templates]


def _plain(value: object) -> str:
    """A learner's text on one line, with no key in it and nothing that steers a terminal."""
    return " ".join(printable(without_keys(str(value))).split())


def _exact(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)


def _notes(one: dict[str, Any]) -> list[str]:
    return [*filter(None, [one["error"]]), *(flag["text"] for flag in one["flags"])]


def _to_mend(one: dict[str, Any]) -> list[dict[str, Any]]:
    return [row for row in one["rows"] if row["status"] != "pass"]


def _feedback(row: dict[str, Any]) -> str:
    return f"{row['title']}: {row['evidence']} {row['remedy']}"
