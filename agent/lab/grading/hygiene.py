"""Finds real secrets in a submission. A finding gives the place, and never the value."""

from collections.abc import Iterator

from agent.lab.grading.archives import MB
from agent.lab.grading.attempts import Attempts
from agent.lab.grading.finding import Finding, failed, passed, unchecked
from agent.lab.grading.submission import MAX_FILE_BYTES, MAX_TRACE_BYTES, File, Submission
from agent.lab.leaks import find_leak
from govlab_common.errors import ConfigError
from govlab_common.textfiles import decode

MAX_REPORTED = 5

_CODE = (".py", ".js", ".mjs", ".ts", ".tsx", ".lock", ".ipynb")
_OUTPUT = (".txt", ".log", ".out", ".md")


def check_secrets(submission: Submission, attempts: Attempts) -> list[Finding]:
    findings, leaky = [], set()
    for one in attempts.traces:
        submission.deadline.check()
        if one.trace.source not in leaky and one.work.secrets.status == "fail":
            leaky.add(one.trace.source)
            links = one.finding(one.work.secrets).links
            findings.append(failed("secrets.in_trace", *links, path=one.trace.source))
    files = [file for file in submission.files if not file.is_deerflow_s]
    for file in files:
        findings += [] if file.path in leaky else _check_file(file, file.path in attempts.files)
    findings.sort(key=lambda finding: finding.status != "fail")
    return findings[:MAX_REPORTED] or [passed("secrets.none", count=len(files))]


def _check_file(file: File, is_trace: bool) -> Iterator[Finding]:
    limit = MAX_TRACE_BYTES if is_trace else MAX_FILE_BYTES
    unread = unchecked("secrets.unread", path=file.path, mb=limit // MB)
    try:
        if "\0" in decode(file.read(4096)):
            return  # a picture, a database or the like
        text = decode(file.read(limit))
    except ConfigError:
        yield unread
        return
    is_test = file.is_aside or file.name.startswith("test_")
    leak = find_leak(
        text,
        keys_only=is_trace,
        is_test=is_test,
        is_code=file.name.endswith(_CODE),
        is_output=file.name.endswith(_OUTPUT),
    )
    if leak and leak.is_certain:
        yield failed("secrets.found", place=f"{file.path}:{leak.line}")
    elif leak:
        yield unchecked("secrets.perhaps", place=f"{file.path}:{leak.line}")
    elif file.size > limit:
        yield unread
