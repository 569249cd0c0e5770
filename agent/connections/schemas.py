"""Holds arguments and results against the JSON Schemas that a server publishes."""

import re
from functools import cached_property
from itertools import islice
from typing import Any


class Schema:
    def __init__(self, schema: dict[str, Any]) -> None:
        self._schema = schema

    def problems(self, value: object) -> list[str]:
        """The first few, each with its place."""
        try:
            errors = list(islice(self._validator.iter_errors(value), 5))
        except Exception:
            return []  # a broken schema, or one that refers to another document: the server decides
        return [f"{'.'.join(map(str, e.path))}: {e.message[:200]}".lstrip(": ") for e in errors]

    def tidied(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Undo slips that have one reading: "2024" for 2024, the reverse, a needless null."""
        tidy = dict(arguments)
        for name, value in arguments.items():
            if not (types := self._types(name)):
                continue
            if value is None and "null" not in types:
                del tidy[name]
            elif type(value) is int and types - {"null"} == {"string"}:
                tidy[name] = str(value)
            elif isinstance(value, str) and "string" not in types:
                if types & {"integer", "number"} and re.fullmatch(r"-?[0-9]{1,15}", value):
                    tidy[name] = int(value)
                elif "boolean" in types and value.lower() in ("true", "false"):
                    tidy[name] = value.lower() == "true"
        return tidy

    def _types(self, name: str) -> set[str]:
        try:
            declared = self._schema["properties"][name]
            named = [option["type"] for option in declared.get("anyOf", [declared])]
            return {kind for kinds in named for kind in ([kinds] if type(kinds) is str else kinds)}
        except (KeyError, TypeError, AttributeError):
            return set()

    @cached_property
    def _validator(self) -> Any:
        from jsonschema.validators import Draft202012Validator, validator_for
        from referencing import Registry

        kind = validator_for(self._schema, default=Draft202012Validator)
        return kind(self._schema, registry=Registry())  # an empty registry fetches no $ref
