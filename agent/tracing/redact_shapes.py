"""Secrets that are known by their shape, wherever they stand in a text."""

import re
from collections.abc import Iterable

from govlab_common.known_secrets import KEY_SHAPES, MASK, URL_PASSWORD

# What stands in a secret's place: ${KEY}, $KEY, {token}, {{ key }}, <your key>, %s, YOUR_API_KEY.
PLACEHOLDER = re.compile(
    r"(?i:(?:bearer|basic|token) +)?"
    r"(?:\$?\{\{[^{}]*\}\}|[$#]?\{(?:env:|input:)?[\w.]*(?::[-?][^{}]*|[(\[][^{}]*)?\}|\$\([^()]*\)|\$[A-Z_][A-Z\d_]*"
    r"|<[^<>]*>|%s|%\(\w+\)s|%\w+%|\*+|\.{3}|…|\[redacted\]|(?:[A-Z]+_)+(?:KEY|TOKEN|HERE)"
    r"|(?i:your[_-][a-z_-]+))"
)

# Where a shape has a group named `secret`, the rest of the match stays.
_SURE = (
    *KEY_SHAPES,
    URL_PASSWORD,
    r"(?:[Bb]earer|BEARER)(?: +|%20)"
    r"(?P<secret>(?=[\w.~+/-]{0,40}[\d_.-]\w|\w{20})[\w.~+/-]{8,}+(?!=\\?\")=*)",
    r"Basic +(?P<secret>(?=[a-zA-Z+/]{1,40}[A-Z\d=])[a-zA-Z\d+/]{12,}=*)",
    r"--(?:[a-z]{1,20}-)?(?:password|token|secret|api-key) +"
    r"(?P<secret>(?=[^\s\"]{0,40}\d)\w[^\s\"]+)",
    r"(?:PASSWORD|IDENTIFIED BY) '(?P<secret>[^'\n]+)'",
    r"curl [^\n]{0,200}?(?:-u|--user) +['\"]?[^\s:]{1,80}:(?P<secret>[^\s'\"]+)",
    r"[Cc]ookie: *(?P<secret>[\w.-]{1,80}=[^\r\n\"']+)",
    # With its key, or a header of one, close behind: code and manuals quote the first line alone.
    r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?=.{0,40}?(?:[A-Za-z\d+/]{20}|Proc-Type|Version:))"
    r".*?(?:-----END [A-Z ]{0,30}-----|\Z)",
)
_LIKELY = (
    r"eyJ[\w-]{12,}(?:\.[\w-]+)*",  # a JWT's part, but many a cursor too
    r"sk-(?<![^\W_]sk-)[\w-]{16,}",
    r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:-----END [A-Z ]{0,30}-----|\Z)",
)
KEY_EDGE = re.compile(r"-----(?P<edge>BEGIN|END) [A-Z ]{0,20}PRIVATE KEY-----\s*")
_KEY_END = re.compile(r"-----END [A-Z ]{0,20}PRIVATE KEY")
_KEY_LINE = re.compile(r"[A-Za-z\d+/]{40,}=*|(?<![A-Za-z\d+/])[A-Za-z\d+/]++=*(?=\s+\S*\Z)")


class Shapes:
    """`patterns` are a user's own."""

    def __init__(self, patterns: Iterable[str], strict: bool) -> None:
        self._strict = strict
        self.patterns = [re.compile(pattern) for pattern in patterns]
        built_in = (*_LIKELY, *_SURE) if strict else _SURE
        self._built_in = [re.compile(shape) for shape in built_in]

    def hide(self, text: str) -> str:
        for shape in self._built_in:
            text = shape.sub(self._hide_match, text)
        end = _KEY_END.search(text)
        if end and "-----BEGIN" not in text[: end.start()]:  # a key that was read from its middle
            text = _KEY_LINE.sub(MASK, text[: end.start()]) + text[end.start() :]
        return self.hide_patterns(text)

    def hide_patterns(self, text: str) -> str:
        for pattern in self.patterns:
            text = pattern.sub(self._hide_match, text)
        return text

    def _hide_match(self, match: re.Match[str]) -> str:
        start, end = match.span("secret" if match.groupdict().get("secret") else 0)
        text = match.string
        if not self._strict and match.re in self.patterns:
            if _is_part_of_a_figure(text, start, end):
                return match[0]
        elif not self._strict and PLACEHOLDER.fullmatch(text, start, end):
            return match[0]
        return text[match.start() : start] + MASK + text[end : match.end()]


def _is_part_of_a_figure(text: str, start: int, end: int) -> bool:
    """A pattern for a CPF also finds eleven digits in 22752837820.49."""
    before, after = text[max(0, start - 30) : start], text[end : end + 30]
    has_a_fraction = re.match(r"\d*\.\d", after) or re.search(r"\d\.\d*\Z", before)
    return text[start:end].isdigit() and bool(has_a_fraction)
