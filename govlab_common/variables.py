"""`${NAME}`, `${NAME:-default}`, `${env:NAME}` and `$NAME` inside configuration values."""

import os
import re
from collections.abc import Callable

from govlab_common.environment import typed_text

_REFERENCE = re.compile(
    r"""(?P<escaped>\$\$\{)
      | \$\{ (?:env:)? (?P<name>[A-Za-z_]\w*) (?: :?- (?P<default> (?:[^{}]|\{[^{}]*\})* ) )? \}
      | (?<![\w$]) \$ (?P<bare>[A-Z_][A-Z0-9_]*) \b
      | \$\{""",
    re.VERBOSE | re.ASCII,
)


class VariableError(ValueError):
    """Its arguments are the cause and the remedy."""


def expand_variables(text: str, warn: Callable[[VariableError], None] | None = None) -> str:
    """What a variable holds is text: it is never expanded again, nor read as YAML.

    With `warn`, do as other MCP clients do: a variable that is not set is empty if it stands
    alone. Inside a longer text it stays, as does any `$NAME`, for a shell to read.
    """

    def replacement(reference: re.Match[str]) -> str:
        if warn and reference["bare"] and reference[0] != text:
            return reference[0]
        try:
            return _value_of(reference)
        except VariableError as error:
            if warn is None:
                raise
            warn(error)
            return "" if reference[0] == text else reference[0]  # never "/" for "${ROOT}/"

    return _REFERENCE.sub(replacement, text)


def _value_of(reference: re.Match[str]) -> str:
    if reference["escaped"]:
        return "${"
    name = reference["name"] or reference["bare"]
    if not name:
        raise VariableError(
            "a ${ does not enclose a variable's name",
            "Write ${NAME} or ${NAME:-default}, or $${ for the characters themselves.",
        )
    value = os.environ.get(name)
    if not value and reference["default"] is not None:
        return expand_variables(reference["default"])
    if value is None:
        raise VariableError(
            f"the variable {name} is not set",
            f"Set it in the environment or in .env, or write ${{{name}:-default}}.",
        )
    return typed_text(value)
