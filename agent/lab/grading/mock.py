"""The JSON that a submission's service reads, and whether a trace's figures come from it."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Context
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

from agent.lab.grading.finding import Finding, failed, passed, unchecked
from agent.lab.grading.source import Module, Source
from agent.lab.grading.submission import File, Submission
from agent.lab.question import LabQuestion
from agent.lab.quotient import Term
from agent.lab.readings import Reading, readings_in, sums_of
from agent.review.keys import words_of

MAX_FILES = 200

_NOT_DATA = re.compile(
    r"(?:(?:\w+_)?config|settings|package(?:-lock)?|(?:fast)?mcp|langgraph|tools|openapi|jwks)\.json"
)
_READS_JSON = {"load", "loads", "read_json", "model_validate_json", "validate_json"}
_DIGITS = Context(prec=7)
_UNIT_CHANGES = (0, 2, -2, 3, -3, 6, -6, 9, -9)  # as powers of ten


@dataclass(frozen=True)
class Mock:
    finding: Finding
    readings: Sequence[Reading] = ()

    def lacks(self, term: Term, question: LabQuestion) -> bool:
        """A server may change a figure's unit, add up its parts or take a share of the total."""
        if not self.readings or term.is_derived or term.lacks:
            return False
        town, year = question.town, question.year
        here = [one for one in self.readings if town is None or town.is_in(one.context)]
        # Figures under a key that the town also has belong to other towns.
        keys = {one.key for one in here}
        here += [one for one in self.readings if one.key not in keys]
        if year:
            here = [one for one in here if not one.years or year.is_in(" ".join(one.years))] or here
        values = [one.value for one in (*here, *sums_of(here))]
        for subject in question.subjects:
            named = [one.value for one in here if subject.is_in(one.context)]
            totals = [one.value for one in here if "total" in one.context]
            shares = [share * total for share in named[:20] if share < 100 for total in totals[:20]]
            values = [*(named or values), *shares, *(s.value for s in sums_of(here, subject.words))]
        given = _DIGITS.plus(term.reading.value)
        return set(map(_DIGITS.plus, values)).isdisjoint(map(given.scaleb, _UNIT_CHANGES))


def read_mock(
    submission: Submission, source: Source, question: LabQuestion, traces: Collection[str]
) -> Mock:
    code = [module for module in source.modules if not module.is_an_agent]
    names = _json_names(code)
    files = [file for file in submission.work(r".*\.json") if not _NOT_DATA.fullmatch(file.name)]
    files = [file for file in files if file.path not in traces][:MAX_FILES]
    named = [file for file in files if any(fnmatchcase(file.name, name) for name in names)]
    # A file that the code names is its data, wherever it lies.
    named = named or [file for file in submission.files if file.name in names][:MAX_FILES]
    if mock := _mock_among(named, question):
        return mock
    if named:
        return Mock(failed("api.bad_data", path=named[0].path, town=question.town))
    if lost := sorted(name for name in names if "*" not in name):
        # A script may write the data, or the service may take its name from a setting.
        writers = [one.path for one in code if "dump" in one.called and lost[0] in one.text.lower()]
        others = (file.path for file in files if _mock_among([file], question))
        if path := next(chain(others, writers), None):
            return Mock(unchecked("api.perhaps_data", name=lost[0], path=path))
        return Mock(failed("api.lost_data", name=lost[0]))
    if not files and (elsewhere := next(_other_data(submission, code, question), None)):
        return Mock(unchecked("api.other_data", path=elsewhere))
    return Mock(failed("api.no_data"))


def _mock_among(files: Sequence[File], question: LabQuestion) -> Mock | None:
    data = {file.path: _json_in(file) for file in files}
    readings = [one for path, held in data.items() for one in readings_in({path: held})]
    for path, held in data.items():
        if held and readings and _speaks_of(question, [path, held]):
            return Mock(passed("api.data", path=path), readings)
    return None


def _json_names(code: Sequence[Module]) -> set[str]:
    """As patterns, since a name may be only an ending, as in f"{town}_2024.json"."""
    texts = (text.lower() for module in code for text in module.strings)
    names = {re.split(r"[/\\]", text)[-1] for text in texts if re.fullmatch(r"\S*\.json", text)}
    names = {name for name in names if not _NOT_DATA.fullmatch(name)}
    if not names and any(module.called & _READS_JSON for module in code):
        return {"*.json"}  # the name comes from a setting
    return {re.sub(r"^(?=[._-])|\{\w*\}|%s", "*", name) for name in names}


def _other_data(
    submission: Submission, code: Sequence[Module], question: LabQuestion
) -> Iterator[str]:
    """A table or a database that the code names, or figures typed in the code itself."""
    tables = submission.work(r".*\.(csv|ya?ml|toml|jsonl|db|sqlite3?)")
    for module in code:
        texts = [text.lower() for text in module.strings]
        yield from (file.path for file in tables if any(t.endswith(file.name) for t in texts))
        if _speaks_of(question, texts) and re.search(r"\d[\d_]{5}", module.text):
            yield module.path


def _speaks_of(question: LabQuestion, data: object) -> bool:
    text = str(data)
    parts = (text[start : start + 10_100] for start in range(0, len(text), 10_000))
    return question.town is None or any(question.town.is_in(words_of(part)) for part in parts)


def _json_in(file: File) -> Any:
    try:
        return json.loads(file.text_if_any())
    except (ValueError, RecursionError):
        return None
