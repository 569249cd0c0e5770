"""Hides secrets in text and in data: by their exact values, their shapes and their names."""

import json
import logging
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeGuard

from agent.tracing.redact_assignments import Assignments
from agent.tracing.redact_shapes import KEY_EDGE, PLACEHOLDER, Shapes
from agent.tracing.redact_tables import hide_columns, hide_in_rows
from agent.tracing.redact_values import MIN_DISTINCT, ExactValues, environment_secrets
from govlab_common.known_secrets import (
    DOUBTFUL_NAMES,
    MASK,
    NAMES,
    SHORT_NAMES,
    has_short_name,
    is_harmless_token,
    names_pattern,
)

MAX_DEPTH = 60
_CACHED_LENGTH = 8_000
_INNER_DOCUMENTS = 100
_RUN_STRUCTURE = {"id", "trace_id", "parent_run_id", "dotted_order", "start_time", "end_time"}
_DOUBTFUL_FIELD = re.compile(f'"(?:{"|".join(DOUBTFUL_NAMES)})"')
_LIKE_A_KEY = re.compile(r"(?!0x)(?=.*\d)(?=.*[A-Za-z])[\w.+/=-]{12,4000}")
_HEADERS = ("columns", "cols", "column_names", "columnNames", "header", "headers", "fields")
_SCHEMA_TYPES = ("string", "object", "array", "integer", "number", "boolean")


class Redactor:
    """For what is kept or sent away: traces, the log and the audit. When in doubt, it hides.

    `keys` and `patterns` extend the built-in list.
    """

    def __init__(
        self,
        keys: Iterable[str] = (),
        patterns: Iterable[str] = (),
        *,
        strict: bool = True,
        in_code: bool = False,
    ) -> None:
        self._keys, self._patterns, self._strict = tuple(keys), tuple(patterns), strict
        self._in_code = in_code
        self._names = re.compile(f"(?:{names_pattern((*NAMES, *self._keys))})[ :]*$", re.IGNORECASE)
        self._own_names = re.compile(f"(?:{names_pattern(self._keys)})$", re.IGNORECASE)
        every_name = names_pattern((*NAMES, *SHORT_NAMES, *self._keys))
        self._last_in_cell = re.compile(f"{every_name}[\"'`*]*(?: ?[|│\t;,\r\n\\]}}]|  )")
        self._assignments = Assignments(self._keys, strict=strict, in_code=in_code)
        self._shapes = Shapes(self._patterns, strict)
        self._secrets = ExactValues()
        self._doubtful = ExactValues()  # as that of SORT_KEY: hidden, but never in a field's name
        # Prompts and field names come back in every run. Each new secret starts the caches afresh.
        self._caches = lru_cache(1)(
            lambda _known: (lru_cache(1024)(self._text), lru_cache(1024)(self._name))
        )

    @cached_property
    def for_model(self) -> "Redactor":
        """For what a model or the user reads: code, cursors and figures stay as they are."""
        return self._lenient(in_code=False)

    @cached_property
    def for_source(self) -> "Redactor":
        """The same, where the text is known to be a program's source."""
        return self._lenient(in_code=True)

    @property
    def known(self) -> int:
        """Grows when a secret is added: what was redacted earlier may need another pass."""
        return len(self._secrets.spellings) + len(self._doubtful.spellings)

    def add_secret(self, value: str | None) -> None:
        """Hide this exact value from now on."""
        self._secrets.add(value)

    def learn_environment(self, variables: Iterable[str] = ()) -> None:
        """Add `variables`, those with a sensitive name, and passwords inside URLs."""
        for name in variables:
            self.add_secret(os.environ.get(name))
        for value, is_sure in environment_secrets(self._names):
            (self._secrets if is_sure else self._doubtful).add(value)

    def text(self, text: str) -> str:
        """JSON is redacted as data, and stays JSON. Text with no secret comes back as it was."""
        cached_text, _ = self._caches(self.known)
        return cached_text(text) if len(text) <= _CACHED_LENGTH else self._text(text)

    def value(self, value: Any, within: tuple[int, ...] = (), field: str = "") -> Any:
        """A copy as plain JSON data, with every key and value redacted. `field` holds it."""
        if isinstance(value, str):
            return self.text(value)
        if value is None or value is True or value is False:
            return value
        if isinstance(value, (int, float)):
            return self._number(value)
        if id(value) in within or len(within) >= MAX_DEPTH:
            return "[circular]" if id(value) in within else "[nested too deep]"
        within = (*within, id(value))
        if isinstance(value, (dict, Mapping)):
            return self._mapping(value, within, field)
        if isinstance(value, (list, tuple, set, frozenset)):
            if isinstance(value, (list, tuple)) and self._is_secret_pair(value):
                return [self.value(value[0]), MASK]
            if _is_table(value) and not self._is_secret_pair(value[0]):
                value = hide_in_rows(value, value[0], self._is_secret_title)
            return [self.value(item, within) for item in _without_key_lines(value)]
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
        if not self._strict and is_harmless_token(name):
            return bool(self._own_names.search(name[-100:]))
        return bool(self._names.search(name[-100:]))

    def _lenient(self, in_code: bool) -> "Redactor":
        lenient = Redactor(self._keys, self._patterns, strict=False, in_code=in_code)
        lenient._secrets = self._secrets
        return lenient

    def _text(self, text: str) -> str:
        if text.startswith("\ufeff"):
            return "\ufeff" + self._text(text.lstrip("\ufeff"))
        if not text.lstrip().startswith(("{", "[")):
            return self._scrub(text)
        has_a_name = self._assignments.may_stand_in(text) or _DOUBTFUL_FIELD.search(text)
        may_hide_one = has_a_name or "\\" in text or self._patterns
        if not may_hide_one and self._scrub(text) == text:
            return text
        try:
            data = json.loads(text, object_pairs_hook=_unless_repeated)
            redacted = self.value(data)
        except (ValueError, RecursionError):
            return self._scrub(text)
        if redacted != data:
            separators = (", ", ": ") if '": ' in text else (",", ":")
            text = json.dumps(redacted, ensure_ascii=False, separators=separators)
        return self._shapes.hide_patterns(text)  # one may span a field's name and its value

    def _scrub(self, text: str) -> str:
        if not self._in_code and self._last_in_cell.search(text.lower()):
            text = hide_columns(self._hide_in_inner_tables(text), self._is_secret_title)
        text = self._shapes.hide(self._doubtful.hide(self._secrets.hide(text)))
        return self._assignments.hide(text)

    def _hide_in_inner_tables(self, text: str) -> str:
        """JSON among other text, as in a result of several parts. Only as data has it rows."""
        for line in reversed(list(islice(re.finditer(r"^[{\[]", text, re.M), _INNER_DOCUMENTS))):
            with suppress(ValueError, RecursionError):
                data, end = json.JSONDecoder().raw_decode(text, start := line.start())
                if re.search(r"\[\s*\[", text[start:end]) and (safe := self.value(data)) != data:
                    text = text[:start] + json.dumps(safe, ensure_ascii=False) + text[end:]
        return text

    def _number(self, number: float) -> float | str:
        written = str(number)
        if len(written) >= MIN_DISTINCT and written in self._secrets.spellings:
            return MASK
        if self._shapes.patterns and self._shapes.hide_patterns(written) != written:
            return MASK
        return number if isinstance(number, int) or math.isfinite(number) else written

    def _mapping(
        self, mapping: Mapping[Any, Any], within: tuple[int, ...], field: str
    ) -> dict[str, Any]:
        copy: dict[str, Any] = {}
        cached_text, cached_name = self._caches(self.known)
        for key, item in mapping.items():
            name, may_be_secret = cached_name(str(key))
            if name in ("value", "Value"):  # {"name": "DB_PASSWORD", "value": …}
                labels = (mapping.get(label) for label in ("name", "key", "Name", "Key"))
                key, may_be_secret = next(filter(None, labels), key), True
            elif name == "token":  # {"pagination": {"token": …}}
                key = f"{field}.token"
            elif _is_table(item) and name not in _HEADERS:  # {"columns": […], "rows": [[…]]}
                for header in filter(None, map(mapping.get, _HEADERS)):
                    item = hide_in_rows(item, header, self._is_secret_title)
            while name in copy:  # two names that were both secrets
                name += f" {len(copy)}"
            is_hidden = may_be_secret and self._is_secret(str(key), item)
            is_hidden = is_hidden or (name in DOUBTFUL_NAMES and _holds_a_key(item))
            if type(item) is str and len(item) <= _CACHED_LENGTH and not is_hidden:
                copy[name] = cached_text(item)  # most fields: it saves three calls
            else:
                copy[name] = MASK if is_hidden else self.value(item, within, name)
        return copy

    def _name(self, name: str) -> tuple[str, bool]:
        """A field's name as it may be shown, and whether its value needs a look."""
        shown = self._assignments.hide(self._shapes.hide(self._secrets.hide(name)))
        return shown, self.is_sensitive(name) or has_short_name(name)

    def _is_secret(self, name: str, value: Any) -> bool:
        if value is None or isinstance(value, bool) or (isinstance(value, str) and not value):
            return False
        if not self.is_sensitive(name):
            return has_short_name(name) and isinstance(value, str) and not value.startswith("/")
        if self._strict or self._own_names.search(name[-100:]):
            return True
        if isinstance(value, str):
            return not PLACEHOLDER.fullmatch(value)
        is_count = isinstance(value, int) and name.lower().endswith("s")
        return not (is_count or isinstance(value, float) or value in ([], {}) or _is_schema(value))

    def _is_secret_title(self, title: str) -> bool:
        return self.is_sensitive(title) or has_short_name(title)

    def _is_secret_pair(self, items: list[Any] | tuple[Any, ...]) -> bool:
        """A header as a pair. Two names, as of a table's columns, are none."""
        if len(items) != 2 or not isinstance(items[0], str) or not self.is_sensitive(items[0]):
            return False
        is_two_names = isinstance(items, list) and re.fullmatch(r"[a-z_]+", str(items[1]))
        return not is_two_names and self._is_secret(items[0], items[1])


def _is_table(value: Any) -> TypeGuard[Sequence[Any]]:
    rows = (list, tuple)
    return isinstance(value, rows) and bool(value) and isinstance(value[0], rows)


def _unless_repeated(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """A field that stands twice would hide its first value from us, and not from a reader."""
    mapping = dict(fields)
    if len(mapping) < len(fields):
        raise ValueError("a repeated field")
    return mapping


def _without_key_lines(items: Iterable[Any]) -> Iterator[Any]:
    """A private key, in a file that comes as a list of lines."""
    is_inside = False
    for item in items:
        edge = KEY_EDGE.fullmatch(item) if isinstance(item, str) else None
        yield MASK if is_inside and not edge else item
        is_inside = edge["edge"] == "BEGIN" if edge else is_inside


def _holds_a_key(value: object) -> bool:
    items = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    )
    return any(isinstance(item, str) and _LIKE_A_KEY.fullmatch(item) for item in items)


def _is_schema(value: object) -> bool:
    """What an API's description says of a password is not the password."""
    keywords = {"type", "description", "title", "format", "minLength", "maxLength", "pattern"}
    if not isinstance(value, dict) or value.get("type") not in _SCHEMA_TYPES:
        return False
    return all(key in keywords or str(key).startswith("x-") for key in value)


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
