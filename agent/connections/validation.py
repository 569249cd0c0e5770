"""Holds a value against a flattened schema, in a bounded time. In doubt, the server decides."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import Any

from agent.connections.schemas import Schema

SECONDS = 2
# The first takes quadratic time; the second is inexact for floats.
_UNCHECKED = ("uniqueItems", "multipleOf")
_CLASS_OF_LETTERS = re.compile(r"\\[wdsb]", re.IGNORECASE)
_deadline: ContextVar[float] = ContextVar("deadline")


class Validator:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def problems(self, value: object, quoting: bool = False) -> list[str]:
        """The first few, each with its place. A result's value is not quoted: it may be secret."""
        errors = self._validator.iter_errors(value)
        _deadline.set(time.monotonic() + SECONDS)
        problems = []
        with suppress(TimeoutError, RecursionError):
            for error in islice(errors, 5):
                said = error.message
                if not quoting and error.validator != "required":
                    said = f"does not meet {error.validator} {error.validator_value}"
                problems.append(f"{'.'.join(map(str, error.path))}: {said[:200]}".lstrip(": "))
        return problems

    @cached_property
    def _validator(self) -> Any:
        return _validator_class()(self._schema)


@cache
def _validator_class() -> Any:
    from jsonschema.validators import Draft202012Validator, extend

    keywords = dict(Draft202012Validator.VALIDATORS, pattern=_pattern)
    keywords |= dict.fromkeys(_UNCHECKED, lambda *_: ())
    timed = {keyword: _in_time(check) for keyword, check in keywords.items()}
    return extend(Draft202012Validator, timed)  # type: ignore[no-untyped-call]


def _in_time(check: Callable[..., Any]) -> Callable[..., Any]:
    """This runs in the event loop, where no other deadline could stop it."""

    def checked(*arguments: Any) -> Any:
        if time.monotonic() > _deadline.get():
            raise TimeoutError
        return check(*arguments)

    return checked


def _pattern(_validator: object, pattern: str, value: object, _schema: Schema) -> Iterator[Any]:
    from jsonschema import ValidationError

    # To some servers "ã" is a \w, and to others it is not.
    if not isinstance(value, str) or (not value.isascii() and _CLASS_OF_LETTERS.search(pattern)):
        return
    compiled = _compiled(pattern)
    if compiled and not compiled.search(value.encode(errors="replace")):
        yield ValidationError(f"{value[:100]!r} does not match {pattern!r}")


@lru_cache(256)
def _compiled(pattern: str) -> Any:
    """RE2 takes linear time. A pattern with a lookaround or a backreference gives None."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error:
        return None
