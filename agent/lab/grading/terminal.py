"""Grades in the terminal: one submission in full, or a class as a table."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from agent.lab.grading.grade import SHORT_NAMES
from agent.lab.grading.report import SIGNS, GradeReport, Worded

_COLOURS = {"pass": "green", "fail": "red", "not_checked": "yellow"}


def print_report(report: GradeReport) -> None:
    console = Console(highlight=False)
    if len(report.submissions) == 1:
        _print_one(console, report, report.submissions[0])
    else:
        _print_class(console, report)


def _print_one(console: Console, report: GradeReport, one: Worded) -> None:
    console.print(Text(one["name"], "bold"))
    width = max(len(report.label(status)) for status in _COLOURS)
    for row in [] if one["error"] else one["rows"]:
        status = Text(f"{report.label(row['status']):<{width}}", _COLOURS[row["status"]])
        points = f"  ({report.mark(row['points'], row['weight'])})"
        console.print(Text.assemble(status, "  ", (row["title"], "bold"), points))
        remedy = row["remedy"] and f"→ {row['remedy']}"
        for line in filter(None, [row["decision"], row["evidence"], remedy]):
            console.print(Text(" " * (width + 2) + line), soft_wrap=True)
    for note in _notes(one):
        console.print(Text(f"! {note}", "yellow"), soft_wrap=True)
    if one["comment"]:
        console.print(Text(one["comment"]), soft_wrap=True)
    mark = report.mark(one["score"], one["out_of"])
    result = filter(None, [mark, report.label(one["status"]), report.pending(one)])
    total = f"{report.label('score')}: {', '.join(result)}"
    console.print(Text(total, f"bold {_COLOURS[one['status']]}"))


def _print_class(console: Console, report: GradeReport) -> None:
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1), header_style="bold")
    table.add_column(report.label("submission"), overflow="fold")
    for head in (*SHORT_NAMES.values(), report.label("score")):
        table.add_column(head, justify="right", no_wrap=True)
    table.add_column(report.label("result"), no_wrap=True)
    for one in report.submissions:
        signs = [Text(SIGNS[row["status"]], _COLOURS[row["status"]]) for row in one["rows"]]
        result = report.label(one["status"]) + (" !" if _notes(one) else "")
        mark = f"{report.mark(one['score'], one['out_of'])}\n{report.pending(one)}".strip()
        table.add_row(Text(one["label"]), *signs, mark, Text(result))
    console.print(table)
    console.print(Text(f"\n{report.label('legend')}", "dim"))
    for one in report.submissions:
        for note in _notes(one):
            console.print(Text(f"! {one['label']}: {note}", "yellow"), soft_wrap=True)


def _notes(one: Worded) -> list[str]:
    return [*filter(None, [one["error"]]), *(flag["text"] for flag in one["flags"])]
