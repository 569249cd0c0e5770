"""Finds real secrets in a submission. A finding gives the place, and never the value.

Redaction may hide too much at no cost. A mark may not, so the rules for files are narrower.
"""

import re
from collections.abc import Iterator, Sequence

from agent.lab.grading.finding import Finding, failed, passed, unchecked
from agent.lab.grading.submission import MAX_FILE_BYTES, MB, File, Submission
from agent.lab.grading.trace_steps import Reviewed
from govlab_common.errors import ConfigError
from govlab_common.known_secrets import KEY_SHAPES, MASK, PRIVATE_KEY, URL_PASSWORD, names_pattern
from govlab_common.textfiles import decode

MAX_REPORTED = 5

_KEY_SHAPES = (*KEY_SHAPES, PRIVATE_KEY)
_VALUE = r"(?P<value>[^\s\"'`\\,;(){}<>\[\]]{12,300})(?![^\s\"'`\\,;}])"
# Also as Python gives a default: getenv("SECRET", …), environ["SECRET"] = …, secret: str = …
_SIGN = r"""(?:["'],(?= ?["'])|: ?\w{0,9}[Ss]tr ?=|\\?["']?\]?[ \t]{0,9}(?::-|[:=]))"""
_ASSIGNED = re.compile(
    rf"(?:{names_pattern()})"
    rf"{_SIGN}[ \t]{{0,9}}(?:\$\{{\w+:-)?(?P<quote>\\?[\"'])?{_VALUE}"
    rf"|bearer {_VALUE.replace('value', 'bearer')}",
    re.IGNORECASE,
)
_MAY_ASSIGN = re.compile(f"{names_pattern()}|bearer")
_PLACEHOLDER = re.compile(
    r"(?i)x{6}|\*{3}|\.{3}|…|example|exemplo|placeholder|redacted|change.?me|troque"
    r"|(?<![a-z])(your|sua|seu|fake|dummy)(?![a-z])"
)
# Made up for the lab's local client, or for a test.
_MADE_UP = re.compile(r"(?i)(?<![a-z])(lab|dev|demo|mock|local|teste?)(?![a-z])")
_CANARY = re.compile(r"(?i)canary|planted|(?<![a-z])test|abcdef|01234|12345|(.{1,4})\1{3}")
_CODE = (".py", ".js", ".mjs", ".ts", ".tsx", ".lock")


def check_secrets(submission: Submission, traces: Sequence[Reviewed]) -> list[Finding]:
    """A trace gets redaction's own rules: whatever token stands there was in use."""
    leaky = {one.trace.source for one in traces if one.checks["secrets"].status == "fail"}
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
    if line := secret_line(text, is_test=is_test, is_code=file.name.endswith(_CODE)):
        yield failed("secrets.found", place=f"{file.path}:{line}")
    elif file.size > MAX_FILE_BYTES:
        yield unchecked("secrets.unread", path=file.path, mb=MAX_FILE_BYTES // MB)


def secret_line(text: str, *, is_test: bool = False, is_code: bool = False) -> int | None:
    """The line of a value that looks like a real secret, if there is one."""
    for start, value in _candidates(text, is_test, is_code):
        if not _PLACEHOLDER.search(value) and not (is_test and _CANARY.search(value)):
            return text.count("\n", 0, start) + 1
    return None


def _candidates(text: str, is_test: bool, is_code: bool) -> Iterator[tuple[int, str]]:
    for shape in _KEY_SHAPES:
        yield from ((found.start(), found[0]) for found in shape.finditer(text))
    if is_test:
        return  # tests make up passwords all the time
    assigned = _ASSIGNED.finditer(text) if _MAY_ASSIGN.search(text.lower()) else ()
    for found in assigned:
        is_expression = is_code and found["value"] and not found["quote"]
        if not is_expression and _looks_random(value := found["value"] or found["bearer"]):
            yield found.start(), value
    for found in URL_PASSWORD.finditer(text):
        if re.fullmatch(r"[^{}$']{12,100}", found["secret"]) and _looks_random(found["secret"]):
            yield found.start(), found["secret"]


def _looks_random(value: str) -> bool:
    if _MADE_UP.search(value) or re.match(r"\$|\w+://|[.~]?/|[A-Z\d]+(_[A-Z\d]+)+$", value):
        return False
    # Words with a number after them, like "super-secret-123", are what people invent for a lab.
    changes = re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", value)
    return len(changes) >= (3 if re.search(r"\d", value) else 6)


def without_keys(text: str) -> str:
    """For evidence that quotes a submission, in case a key stands where a name should."""
    for shape in _KEY_SHAPES:
        text = shape.sub(MASK, text)
    return text
