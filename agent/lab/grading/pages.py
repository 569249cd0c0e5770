"""The class's page, and for each learner a folder with their feedback and their trace."""

import hashlib
import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from agent.lab.grading.attempts import Attempt
from agent.lab.grading.grade import SHORT_NAMES
from agent.lab.grading.report import SIGNS, GradeReport, Worded
from agent.lab.grading.roll import HandIn
from agent.review.keys import words_of
from agent.review.page import render_page
from agent.review.phrases import Language
from agent.tracing.redact import Redactor

INDEX = "index.html"

# A submission, the address of its folder, and the page of each trace in that folder.
_Entry = tuple[Worded, str, dict[str, str]]


class Pages:
    """A trace's page is written as soon as it is graded, so that no class is held in memory."""

    def __init__(self, folder: Path, language: Language) -> None:
        self.folder = folder
        self._language: Language = language
        self._traces: dict[str, dict[str, str]] = {}  # by submission, then by trace: the file

    def write_trace(self, hand_in: HandIn, attempt: Attempt) -> None:
        written = self._traces.setdefault(hand_in.name, {})
        name = f"trace-{len(written) + 1}.html" if written else "trace.html"
        written[attempt.trace.id] = name
        checks = [*attempt.work.steps, attempt.work.secrets, attempt.work.rate_limit]
        page = render_page(attempt.transcript, Redactor(), checks, self._language)
        _write(self.folder / folder_name(hand_in) / name, page)

    def write(self, report: GradeReport) -> None:
        for grade, one in zip(report.grades, report.submissions, strict=True):
            traces = self.traces_of(grade.hand_in)
            folder = self.folder / folder_name(grade.hand_in)
            for stale in folder.glob("trace*.html"):
                if stale.name not in traces.values():
                    stale.unlink()
            _write(folder / INDEX, _render(report, [(one, "", traces)], for_the_teacher=False))
        _write(self.folder / INDEX, class_page(report, self, self.folder))

    def traces_of(self, hand_in: HandIn) -> dict[str, str]:
        return self._traces.get(hand_in.name, {})


def class_page(report: GradeReport, pages: Pages | None = None, beside: Path = Path()) -> str:
    """`beside` is the folder in which it will be, from which its links start."""
    entries: list[_Entry] = []
    for grade, one in zip(report.grades, report.submissions, strict=True):
        if pages is None:
            entries.append((one, "", {}))
        else:
            address = _address(pages.folder / folder_name(grade.hand_in), beside)
            entries.append((one, f"{address}/", pages.traces_of(grade.hand_in)))
    return _render(report, entries, for_the_teacher=True)


def folder_name(hand_in: HandIn) -> str:
    """The same at every regrade, and safe on any system."""
    own = hashlib.sha256(hand_in.name.encode(errors="replace")).hexdigest()[:6]
    return "-".join(
        [*words_of(hand_in.learner).encode("ascii", "ignore").decode()[:60].split(), own]
    )


def _address(folder: Path, start: Path) -> str:
    try:
        return quote(os.fsencode(Path(os.path.relpath(folder, start)).as_posix()))
    except ValueError:  # on another drive
        return folder.absolute().as_uri()


def _render(report: GradeReport, entries: list[_Entry], for_the_teacher: bool) -> str:
    return _template().render(
        report=report,
        label=report.label,
        entries=entries,
        for_the_teacher=for_the_teacher,
        short_names=SHORT_NAMES,
        signs=SIGNS,
    )


@cache
def _template() -> Template:
    loader = PackageLoader("agent.lab.grading", "")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("report.html")


def _write(path: Path, page: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace")
