"""Secrets that a text gives a name to: `password: …`, `token=…`, `<secret>…`, a YAML block."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass

from agent.tracing.redact_shapes import PLACEHOLDER
from govlab_common.known_secrets import (
    MASK,
    NAMES,
    SHORT_NAMES,
    has_short_name,
    is_code_file,
    is_harmless_token,
    names_pattern,
)

_NAME_CHARACTERS = f"{string.ascii_letters}{string.digits}_.$-"
_LOOK = 200  # characters of a line, on either side of a name, that count as its context
_SIGN = (
    r"""(?:\\?["']\]?|\*\*)?[ \t]{0,40}(?:: ?(?:\w*str(?:ing)?(?: \| none)?|optional\[str\]) ?=|"""
    r"""=>|:[=-]|[:=](?![:=])|%3d)(?:\*\*(?= ))?[ \t]{0,40}|>(?=[^<>]+</)"""
    r"""|["']?,?\s{1,40}(?:\d+: *)?["']?value["']?[:=] ?"""  # name: DB_PASSWORD, value: …
)
# What read_file, grep and other programs put before each line of a file.
GUTTER = re.compile(r"(?:(?P<path>[^\s:]+):)?\d+:| *\d+[\t→]")
_QUOTED = re.compile(
    r'''(?i:[bfru]{0,2})(?:"""(?s:(.+?))(?:"""|\Z)|\\"([^"\n]*)\\"'''
    r"""|"((?:[^"\\\n]|\\.)*)|'((?:''|\\.|[^'\n])*)|`([^`\n]*))"""
)
_BRACKET_OR_STRING = re.compile(r"""[\[\]{}()]|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'""")
_BLOCK_START = re.compile(r"(?:[!&]\S+ ?)?(?:[|>][\d+-]{0,2})?[ \t]*(?:#[^\n]*)?\r?\n")
# A quote, a comma or an ampersand ends a value, unless it stands inside a word.
_PIECE = r"""(?:[^\s"'`\\&,;]|['&,;](?=\w++(?![\w.-]*[:=])))"""
_WORD = re.compile(rf"(?i:(?:bearer|basic|token) +)?(?![=){{}}]){_PIECE}+")
_MORE_WORDS = re.compile(rf"(?:,?[ \t]+(?![\w.-]+[:=]|#){_PIECE}+)*")
_REST_OF_LINE = re.compile(r"\S+(?:[ \t]+(?!# )\S+)*")
_NO_SECRET = re.compile(
    r"(?:null|none|nil|true|false|undefined)\b(?! (?!if |or |and )\w)|(?:bearer|basic) ?(?:[`.,]|$)"
    r"|\[redacted\]|\*+$|(?:include|same-origin|omit)$",  # the last are what `fetch` takes
    re.IGNORECASE,
)
_TYPE = re.compile(r"(?:\w*[Ss]tr(?:ing)?|int|bytes|bool(?:ean)?|number|[Aa]ny) *(?:[,;)|=#]|$)")
_CALL = re.compile(r"(?:await |new )?[A-Za-z_][\w.]*(?:\(.*\)|\[.*\]|[(\[]$)(?!\w)")
_ATTRIBUTE = re.compile(r"(?:self|this|process|os|settings|config|args|request|req)\.[A-Za-z_]")
# These are also everyday words.
_PROSE_NAMES = {"secret", "secrets", "token", "authorization", "credential", "credentials"}
_MAY_HAVE_SPACES = ("pass", "senha", "secret", "pwd")


@dataclass(frozen=True)
class _Place:
    """A name with its sign, and what stands around them on their line."""

    name: str  # all of it: `self.db_password`
    sign: str
    lead: str  # between the gutter and the name
    rest: str  # after the sign
    has_gutter: bool
    in_code: bool

    @property
    def starts_line(self) -> bool:
        return self.lead.strip() in ("", "-", '"', "'")

    @property
    def indent(self) -> int:
        return len(self.lead.rstrip("\"'"))

    @property
    def phrase(self) -> str:
        """The name, after the word before it if it is a bare "token": `next page token`."""
        word = re.search(r"[A-Za-z]+ \Z", self.lead) if self.name == "token" else None
        return f"{word[0] if word else ''}{self.name}"

    @property
    def is_quoted(self) -> bool:
        return self.sign[0] in "\\\"'"


class Assignments:
    """`strict` also hides what may well be code, a cursor or a placeholder.

    `in_code` says that the text is a program's source.
    """

    def __init__(
        self, keys: Iterable[str] = (), *, strict: bool = False, in_code: bool = False
    ) -> None:
        names = names_pattern((*NAMES, *keys, *SHORT_NAMES))
        self._strict = strict
        self._in_code = in_code
        self._own_name = re.compile(f"(?:{names_pattern(keys)})$", re.IGNORECASE)
        self._any_name = re.compile(names)
        self._assignment = re.compile(f"(?P<key>{names})(?P<sign>{_SIGN})", re.IGNORECASE)

    def may_stand_in(self, text: str) -> bool:
        return bool(self._any_name.search(text.lower()))  # far quicker than the full pattern

    def hide(self, text: str) -> str:
        """Every line stays in its place."""
        if not self.may_stand_in(text):
            return text
        parts, done, at = [], 0, 0
        while found := self._assignment.search(text, at):
            at = found.end()
            place = _place_of(found, self._in_code)
            if self._is_harmless(place, found["key"].lower()):
                continue
            for start, end in self._secret_spans(text, at, place):
                is_json = place.sign[0] == '"' and start == found.end()
                lines = "\n" * text.count("\n", start, end)
                parts += [text[done:start], f'"{MASK}"' if is_json else MASK, lines]
                done = at = end
        return "".join(parts) + text[done:]

    def _is_harmless(self, place: _Place, key: str) -> bool:
        if self._own_name.search(place.name):
            return False
        if key in SHORT_NAMES:
            is_other = place.name in ("PASS", "PWD") or (place.in_code and place.name == key)
            is_count_or_path = re.match(r"\d{1,3}\b|/", place.rest)
            return not has_short_name(place.name) or is_other or bool(is_count_or_path)
        return _is_prose(place, key) or (not self._strict and is_harmless_token(place.phrase))

    def _secret_spans(self, text: str, at: int, place: _Place) -> list[tuple[int, int]]:
        if place.sign == ">":
            return self._unless_placeholder(text, at, text.index("<", at))
        if quoted := _QUOTED.match(text, at):
            is_template = re.match(r"""(?:[fF]["']|`).*\{""", quoted[0]) and not self._strict
            if is_template or _closes_a_string(place):
                return []
            spans = self._unless_placeholder(text, *quoted.span(quoted.lastindex or 0))
            is_open = text.startswith(("\n", "\r"), quoted.end())
            return spans + _nested_lines(text, at, place) if is_open else spans
        if _NO_SECRET.match(place.rest) or (not self._strict and _is_code(place)):
            return []
        if place.rest.startswith(("{", "[", "(")):
            return self._unless_placeholder(text, at, _end_of_brackets(text, at))
        on_its_line = [] if _BLOCK_START.match(text, at) else self._bare_value(text, at, place)
        return on_its_line + _nested_lines(text, at, place)

    def _bare_value(self, text: str, at: int, place: _Place) -> list[tuple[int, int]]:
        word = _WORD.match(text, at)
        if place.starts_line and place.sign != "=" and not place.is_quoted:
            word = _REST_OF_LINE.match(text, at)
        if not word or re.match(rf"\w+ {re.escape(MASK)}", word[0]):
            return []
        if place.sign == ":-":  # ${PASSWORD:-default}
            return [(at, at + len(word[0].partition("}")[0]))]
        end = word.end()
        is_phrase = any(kind in place.name.lower() for kind in _MAY_HAVE_SPACES)
        if is_phrase and not looks_random(word[0]) and (more := _MORE_WORDS.match(text, end)):
            end = more.end()
        return [(at, end)]

    def _unless_placeholder(self, text: str, start: int, end: int) -> list[tuple[int, int]]:
        value = text[start:end]
        is_placeholder = not self._strict and PLACEHOLDER.fullmatch(value)
        is_hidden = re.fullmatch(rf"\w+ {re.escape(MASK)}", value) or _NO_SECRET.fullmatch(value)
        return [] if value in ("", "{}", "[]") or is_placeholder or is_hidden else [(start, end)]


def _place_of(found: re.Match[str], in_code: bool) -> _Place:
    text = found.string
    before = text[max(0, found.start() - _LOOK) : found.start()].rpartition("\n")[2]
    gutter = GUTTER.match(before)
    before = before[gutter.end() :] if gutter else before
    before = before.lstrip("\ufeff")
    prefix = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    return _Place(
        name=prefix + found["key"],
        sign=found["sign"],
        lead=before.removesuffix(prefix),
        rest=text[found.end() : found.end() + _LOOK].partition("\n")[0].rstrip(),
        has_gutter=bool(gutter),
        in_code=in_code or bool(gutter and is_code_file(gutter["path"] or "")),
    )


def _is_prose(place: _Place, key: str) -> bool:
    """In "cannot get a token: connection refused", the word after the colon is no secret."""
    before = place.lead + place.name[: -len(key)]
    return (
        key in _PROSE_NAMES
        and place.sign == ": "
        and bool(re.search(r"(?:\w |/|(?:invalid|missing|expired)_)\Z", before))
        and bool(re.match(r"(?:[^\W\d]{1,24}|\d{3}|https?://\S+)[.:;,]?(?:\s|$)", place.rest))
    )


def _is_code(place: _Place) -> bool:
    """Whether a value with no quotes computes a secret, or stands for one, and is none itself."""
    value = place.rest
    if any(form.match(value) for form in (_TYPE, _CALL, _ATTRIBUTE)):
        return True
    placeholder = PLACEHOLDER.match(value) or re.match(r"-?\d+\.\d+", value)
    if placeholder and not value[placeholder.end() :][:1].isalnum():
        return True
    word = re.split(r"[\s,;)}]", value)[0]
    if place.in_code:  # where a secret has no quotes of its own, it is in a comment or a string
        is_value = place.sign == " = " or place.is_quoted or bool(re.search(r"[_.(\[{]", word))
        return place.lead.strip() not in ("#", "//") and (is_value or not looks_random(word))
    is_variable = bool(re.fullmatch(r"[A-Za-z_][A-Za-z_.]*", word))
    is_argument = bool(re.search(r"\w\([^)]*\Z", place.lead))
    is_declared = bool(_ATTRIBUTE.match(place.name) or re.search(r"(const|let|var) \Z", place.lead))
    is_same_name = word.rpartition(".")[2].lower() == place.name.rpartition(".")[2].lower()
    return is_variable and (is_argument or is_declared or is_same_name)


def looks_random(word: str) -> bool:
    return len(word) >= 6 and bool(re.search(r"\d", word)) and not word.isdigit()


def _closes_a_string(place: _Place) -> bool:
    """As the last quote of `input("password: ")` does."""
    quote = place.rest[0]
    is_open = (place.lead + place.sign).count(quote) % 2 == 1
    return quote in "\"'" and is_open and place.rest[1:2] in ("", ")", ",", ";", " ")


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for part in _BRACKET_OR_STRING.finditer(text, start):
        if part[0] in ("{", "[", "("):
            depth += 1
        elif part[0] in ("}", "]", ")"):
            depth -= 1
        if depth == 0:
            return part.end()
    return len(text)


def _nested_lines(text: str, at: int, place: _Place) -> list[tuple[int, int]]:
    """What YAML nests beneath the name: a block, or the rest of a long value."""
    spans: list[tuple[int, int]] = []
    if not place.starts_line or place.sign.strip("\"' \t") != ":":
        return spans
    is_block = bool(_BLOCK_START.match(text, at))
    at = text.find("\n", at) + 1 or len(text)
    while at < len(text):
        end = text.find("\n", at)
        end = len(text) if end < 0 else end
        gutter = GUTTER.match(text, at, end) if place.has_gutter else None
        start = gutter.end() if gutter else at
        line = text[start:end].rstrip()
        written = line.lstrip()
        indent = len(line) - len(written)
        is_item = is_block and indent == place.indent and written.startswith("- ")
        if written and indent <= place.indent and not is_item:
            break
        if not is_block and (not written or re.match(r"""#|["']?[\w.-]+["']?: """, written)):
            break
        if not spans and written.startswith(("type:", "description:", "$ref:")):
            break  # the schema of a secret
        if written:
            spans.append((start + indent, start + len(line)))
        at = end + 1
    return spans
