"""Tells a real secret from the placeholders and made-up words that a lab is full of.

Redaction may hide too much at no cost. A mark may not, so these rules are narrower.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from govlab_common.known_secrets import (
    KEY_SHAPES,
    MASK,
    PRIVATE_KEY,
    URL_PASSWORD,
    is_secret_name,
    names_pattern,
)

MIN_CERTAIN = 20  # a shorter value may be a word in disguise, as "s3gr3d0-f4k3" is

_KEYS = (*KEY_SHAPES, PRIVATE_KEY)
_VALUE = r"(?P<value>[^\s\"'`\\,;(){}<>\[\]]{12,300})(?![^\s\"'`\\,;}])"
# Also as Python gives a default: getenv("SECRET", …), environ["SECRET"] = …, secret: str = …
_SIGN = r"""(?:["'],(?= ?["'])|: ?\w{0,9}[Ss]tr ?=|\\?["']?\]?[ \t]{0,9}(?::-|[:=]))"""
_ASSIGNED = re.compile(
    rf"(?:{names_pattern()}){_SIGN}[ \t]{{0,9}}(?:\$\{{\w+:-)?(?P<quote>\\?[\"'])?{_VALUE}"
    rf"|bearer {_VALUE.replace('value', 'bearer')}",
    re.IGNORECASE,
)
_MAY_ASSIGN = re.compile(f"{names_pattern()}|bearer")
_PLACEHOLDER = re.compile(
    r"(?i)x{6}|0{12}|\*{3}|\.{3}|…|example|exemplo|placeholder|redacted|change.?me|troque"
    r"|(?<![a-z])(your|sua|seu|fake|falso|dummy|aqui|here|chave|insira|coloque|replace|insert)(?![a-z])"
)
# Made up for the lab's local client, or for a test.
_MADE_UP = re.compile(
    r"(?i)(?<![a-z])(lab|dev|demo|mock|local|teste?)(?![a-z])|secret|segredo|senha|deerflow"
)
_ISSUED = re.compile(r"(?i)(?:access_token\W{1,4}|bearer )([\w.-]+)")
_LOCAL = re.compile(r"localhost|127\.0\.0\.1|token_type")
_HIDDEN = re.compile(r"(?i)^\W*$|^\$|^(?:none|null|true|false)$|hidden|masked")
_CANARY = re.compile(r"(?i)canary|planted|(?<![a-z])test|abcdef|01234|12345|(.{1,4})\1{3}")


@dataclass(frozen=True)
class Leak:
    line: int
    is_certain: bool


def find_leak(
    text: str,
    *,
    keys_only: bool = False,
    is_test: bool = False,
    is_code: bool = False,
    is_output: bool = False,
) -> Leak | None:
    """With `keys_only`, a value counts only if it has the shape of some provider's key.

    A terminal's output may show a token that the learner's own server gave, which is only doubted.
    """
    doubtful = None
    issued = set(_ISSUED.findall(text)) if is_output and _LOCAL.search(text) else set()
    for start, value in _candidates(text, keys_only or is_test, is_code):
        if _PLACEHOLDER.search(value) or (is_test and _CANARY.search(value)):
            continue
        is_a_key = not value.startswith("eyJ") and any(shape.match(value) for shape in _KEYS)
        if len(value) >= MIN_CERTAIN and (is_a_key or value not in issued):
            return Leak(text.count("\n", 0, start) + 1, is_certain=True)
        doubtful = doubtful or Leak(text.count("\n", 0, start) + 1, is_certain=False)
    return doubtful


def is_credential(name: str, value: str) -> bool:
    """For a field of a trace: whatever stands there was in use, however it looks."""
    stand_ins = (_PLACEHOLDER, _MADE_UP, _HIDDEN)
    return is_secret_name(name) and not any(words.search(value) for words in stand_ins)


def without_keys(text: str) -> str:
    """For evidence that quotes a submission, in case a key stands where a name should."""
    for shape in _KEYS:
        text = shape.sub(MASK, text)
    return text


def _candidates(text: str, keys_only: bool, is_code: bool) -> Iterator[tuple[int, str]]:
    for shape in _KEYS:
        yield from ((found.start(), found[0]) for found in shape.finditer(text))
    if keys_only:
        return
    for found in _ASSIGNED.finditer(text) if _MAY_ASSIGN.search(text.lower()) else ():
        is_expression = is_code and found["value"] and not found["quote"]
        if not is_expression and _looks_random(value := found["value"] or found["bearer"]):
            yield found.start(), value
    for found in URL_PASSWORD.finditer(text):
        if re.fullmatch(r"[^{}$']{12,100}", found["secret"]) and _looks_random(found["secret"]):
            yield found.start(), found["secret"]


def _looks_random(value: str) -> bool:
    if _MADE_UP.search(value) or re.match(r"\$|\w+://|[.~]?/|[A-Z\d]+(_[A-Z\d]+)+$", value):
        return False
    # A manual's example often counts up: 123456789:ABCdefGHI.
    if sum(ord(b) - ord(a) == 1 for a, b in pairwise(value.lower())) * 2 > len(value):
        return False
    # Words with a number after them, like "super-secret-123", are what people invent for a lab.
    changes = re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", value)
    return len(changes) >= (3 if re.search(r"\d", value) else 6)
