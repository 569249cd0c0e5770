"""Keeps secrets out of a trace, a log or the audit: by their names, shapes and values."""

import base64
import json
import logging
import math
import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from govlab_common.known_secrets import KEY_SHAPES, MASK, NAMES, URL_PASSWORD, names_pattern

MAX_DEPTH = 60
MIN_SECRET = 4  # shorter values stand in too much honest text
MIN_DISTINCT = 8  # from this length a secret is hidden even inside a longer word

# Where a shape has a group named `secret`, the rest of the match stays.
SHAPES = (
    r"eyJ[\w-]{12,}(?:\.[\w-]+)*",  # JWT
    r"(?:[Bb]earer|BEARER)(?: +|%20)"
    r"(?P<secret>(?=[\w.~+/-]{0,40}[\d_.-]\w|\w{20})[\w.~+/-]{8,}+(?!=\\?\")=*)",
    r"Basic +(?P<secret>(?=[a-zA-Z+/]{1,40}[A-Z\d=])[a-zA-Z\d+/]{12,}=*)",
    r"sk-(?<![^\W_]sk-)[\w-]{16,}",
    *KEY_SHAPES,
    r"[Cc]ookie: *(?P<secret>[\w.-]{1,80}=[^\r\n\"']+)",
    URL_PASSWORD,
    r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:-----END [A-Z ]{0,30}-----|\Z)",
)
_ASSIGNED = (
    r"""(?P<sign>\\?["']?[ \t]{0,9}(?:=>?|:|%3[Dd])[ \t]{0,9})(?P<secret>"""
    r"""\\"[^"\n]+(?=\\")|"(?:[^"\\\n]|\\.)+|'[^'\n]+|"""
    r"""(?:(?:bearer|basic|token) +)?[^\s"'\\&,=(){}][^\s"'\\&,]*)"""
)
_PROSE_KEYS = {"secret", "token", "authorization", "credential", "credentials"}
_NO_SECRET = re.compile(r"(?:null|none|true|false)\b|\[redacted\]|\*+$", re.IGNORECASE)
_CACHED_LENGTH = 8_000
_RUN_STRUCTURE = {"id", "trace_id", "parent_run_id", "dotted_order", "start_time", "end_time"}


class Redactor:
    """Hides secrets in text and in data. `keys` and `patterns` extend the built-in list."""

    def __init__(self, keys: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        names = names_pattern((*NAMES, *keys))
        self._sensitive_name = re.compile(f"(?:{names})$", re.IGNORECASE)
        self._any_name = re.compile(names.lower())
        self._assignment = re.compile(f"(?P<key>{names}){_ASSIGNED}", re.IGNORECASE)
        self._shapes = [re.compile(shape) for shape in (*SHAPES, *patterns)]
        self._secrets: tuple[str, ...] = ()
        # Prompts and field names come back in every run.
        self._scrub_cached = lru_cache(1024)(self._scrub)
        self._key = lru_cache(1024)(lambda key: (self._scrub(key), self.is_sensitive(key)))

    @property
    def known(self) -> int:
        """Grows when a secret is added: what was redacted earlier may need another pass."""
        return len(self._secrets)

    def add_secret(self, value: str | None) -> None:
        """Hide this exact value from now on, also as a URL, JSON or Base64 would spell it."""
        value = (value or "").strip()
        if len(value) >= MIN_SECRET and value not in self._secrets and value not in MASK:
            spellings = {*self._secrets, *_spellings(value)}
            self._secrets = tuple(sorted(spellings, key=len, reverse=True))
            self._scrub_cached.cache_clear()
            self._key.cache_clear()

    def learn_environment(self, variables: Iterable[str] = ()) -> None:
        """Add `variables`, those with a sensitive name, and passwords inside URLs."""
        for name in variables:
            self.add_secret(os.environ.get(name))
        for client in os.environ.get("GOVLAB_EXTRA_CLIENTS", "").split(","):
            self.add_secret(client.partition(":")[2])
        for name, value in os.environ.items():
            # Short values are placeholders, such as OPENAI_API_KEY=ollama.
            if len(value) >= MIN_DISTINCT and (self.is_sensitive(name) or name.endswith("_KEY")):
                self.add_secret(value)
            elif password := URL_PASSWORD.search(value):
                self.add_secret(unquote(password[1]))

    def text(self, text: str) -> str:
        return self._scrub_cached(text) if len(text) <= _CACHED_LENGTH else self._scrub(text)

    def value(self, value: Any, within: tuple[int, ...] = ()) -> Any:
        """A copy as plain JSON data, with every key and value redacted."""
        if isinstance(value, str):
            return self.text(value)
        if value is None or value is True or value is False:
            return value
        if isinstance(value, (int, float)):
            written = str(value)
            if len(written) >= MIN_DISTINCT and written in self._secrets:
                return MASK
            return value if isinstance(value, int) or math.isfinite(value) else written
        if id(value) in within or len(within) >= MAX_DEPTH:
            return "[circular]" if id(value) in within else "[nested too deep]"
        within = (*within, id(value))
        if isinstance(value, (dict, Mapping)):
            copy = {}
            for key, item in value.items():
                name, is_sensitive = self._key(str(key))
                is_hidden = is_sensitive and not (item in (None, "") or isinstance(item, bool))
                copy[name] = MASK if is_hidden else self.value(item, within)
            return copy
        if isinstance(value, (list, tuple, set, frozenset)):
            if isinstance(value, tuple) and len(value) == 2 and self.is_sensitive(str(value[0])):
                return [self.value(value[0]), MASK]  # a header as a pair
            return [self.value(item, within) for item in value]
        if isinstance(value, bytes):
            return self.text(value.decode(errors="replace"))
        if hasattr(value, "model_dump") and not isinstance(value, type):
            return self.value(value.model_dump(), within)
        return self.text(str(value))

    def run(self, run: Mapping[str, Any]) -> dict[str, Any]:
        """A run with every field redacted but the ids and times that hold its tree together."""
        return {
            name: field if name in _RUN_STRUCTURE else self.value(field)
            for name, field in run.items()
        }

    def is_sensitive(self, name: str) -> bool:
        return bool(self._sensitive_name.search(name[-100:]))

    def _scrub(self, text: str) -> str:
        for secret in self._secrets:
            if secret not in text:
                continue
            if len(secret) >= MIN_DISTINCT:
                text = text.replace(secret, MASK)
            else:
                text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, text)
        for shape in self._shapes:
            text = shape.sub(_hide_shape, text)
        if self._any_name.search(text.lower()):  # several times quicker than the full pattern
            text = self._assignment.sub(_hide_assigned, text)
        return text


class RedactingFilter(logging.Filter):
    """Add it to a *handler*: a logger's own filters do not see the records of its children."""

    def __init__(self, redactor: Redactor) -> None:
        super().__init__()
        self._redactor = redactor

    def filter(self, record: logging.LogRecord) -> bool:
        try:
            message = record.getMessage()
        except (TypeError, ValueError):  # logging would print the raw arguments
            message = f"{record.msg} {record.args}"
        record.msg, record.args = self._redactor.text(message), None
        if record.exc_info:
            record.exc_text = logging.Formatter().formatException(record.exc_info)
            record.exc_info = None
        record.exc_text = record.exc_text and self._redactor.text(record.exc_text)
        record.stack_info = record.stack_info and self._redactor.text(record.stack_info)
        return True


def load_redactor(config_dir: Path) -> Redactor:
    """The built-in list, the additions of `redaction.yaml`, and the environment's secrets."""
    # Imported here because it brings YAML and models, which `govlab trace show` does without.
    from agent.tracing.redaction_config import load_additions

    additions = load_additions(config_dir / "redaction.yaml")
    redactor = Redactor(additions.keys or (), additions.patterns or ())
    redactor.learn_environment(additions.variables or ())
    return redactor


def _spellings(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    spellings = {secret, quote(raw), quote(raw, safe=""), quote_plus(raw), repr(secret)[1:-1]}
    spellings |= {json.dumps(secret, ensure_ascii=escape)[1:-1] for escape in (True, False)}
    if len(raw) >= MIN_DISTINCT:
        # Inside longer Base64 text a value has three spellings, by where it starts.
        for skip in range(3):
            whole_groups = raw[skip : len(raw) - (len(raw) - skip) % 3]
            spellings.add(base64.b64encode(whole_groups).decode())
    return spellings


def _hide_shape(match: re.Match[str]) -> str:
    start, end = match.span("secret" if match.groupdict().get("secret") else 0)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _hide_assigned(match: re.Match[str]) -> str:
    value = match["secret"].lstrip("\\\"'")
    quote_mark = match["secret"].removesuffix(value)
    if _NO_SECRET.match(value) or value.endswith(f" {MASK}") or _is_prose(match):
        return match[0]
    return match["key"] + match["sign"] + quote_mark + MASK


def _is_prose(match: re.Match[str]) -> bool:
    """In "cannot get a token: connection refused", the word after the colon is no secret."""
    before = match.string[max(0, match.start() - 20) : match.start()]
    return (
        match["key"].lower() in _PROSE_KEYS
        and match["sign"] == ": "
        and bool(re.search(r"(?:\w |/|(?:invalid|missing|expired)_)\Z", before))
        and bool(re.fullmatch(r"(?:[^\W\d]{1,24}|\d{3}|https?://\S+)[.:;]?", match["secret"]))
    )
