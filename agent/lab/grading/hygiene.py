"""Finds real secrets in a submission. A finding gives the place, and never the value."""

from collections.abc import Iterator, Sequence

from agent.lab.grading.finding import Finding, failed, passed, unchecked
from agent.lab.grading.submission import MAX_FILE_BYTES, MB, File, Submission
from agent.lab.grading.trace_steps import Reviewed
from agent.lab.leaks import find_leak
from govlab_common.errors import ConfigError
from govlab_common.textfiles import decode

MAX_REPORTED = 5

_CODE = (".py", ".js", ".mjs", ".ts", ".tsx", ".lock")


def check_secrets(submission: Submission, traces: Sequence[Reviewed]) -> list[Finding]:
    leaky = {one.trace.source for one in traces if one.work.secrets.status == "fail"}
    findings = [failed("secrets.in_trace", path=path) for path in sorted(leaky)]
    for file in submission.files:
        findings += [] if file.path in leaky else _check_file(file)
    findings.sort(key=lambda finding: finding.status != "fail")
    return findings[:MAX_REPORTED] or [passed("secrets.none", count=len(submission.files))]


def _check_file(file: File) -> Iterator[Finding]:
    try:
        if "\0" in decode(file.read(4096)):
            return  # a picture, a database or the like
        text = decode(file.read(MAX_FILE_BYTES))
    except ConfigError:
        yield unchecked("secrets.unread", path=file.path, mb=MAX_FILE_BYTES // MB)
        return
    is_test = file.is_aside or file.name.startswith("test_")
    if leak := find_leak(text, is_test=is_test, is_code=file.name.endswith(_CODE)):
        yield failed("secrets.found", place=f"{file.path}:{leak.line}")
    elif file.size > MAX_FILE_BYTES:
        yield unchecked("secrets.unread", path=file.path, mb=MAX_FILE_BYTES // MB)
