"""YAML files that people edit: bounded, checked against a model, with the line in every error.

Scalars stay text, so that `uf: NO` and `secret: 0123` mean what they say; the model converts them.
No message quotes a value, since it may be a secret.
"""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, ValidationError

from govlab_common.errors import ConfigError, Fault, ParseError
from govlab_common.textfiles import read_text
from govlab_common.variables import VariableError, expand_variables

MAX_DEPTH = 20
MAX_VALUES = 50_000  # an alias counts as all that it stands for

ModelT = TypeVar("ModelT", bound=BaseModel)
Place = tuple[str | int, ...]

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels", "Flatten it."
_QUOTE_IT = 'If the value holds ": " or starts with a symbol, put it in quotes.'
_ALIGN_IT = "Indent keys of the same level alike, with spaces, and close every quote and bracket."


def _known_version(version: int) -> int:
    if version != 1:
        raise ValueError("this govlab reads version 1 of the file; upgrade it, or write 1")
    return version


FormatVersion = Annotated[int, AfterValidator(_known_version)]


def load_yaml(path: Path, model: type[ModelT], expand: bool = False) -> ModelT:
    """Read a file into `model`. With `expand`, variables in its values are replaced."""
    return parse_yaml(read_text(path), path, model, expand)


def parse_yaml(text: str, name: object, model: type[ModelT], expand: bool = False) -> ModelT:
    document = Document(text, name, expand)
    return document.checked(document.data, model)


def parse_yaml_data(text: str, name: object) -> Any:
    """Dictionaries, lists, strings and None, with no model and no variables."""
    return Document(text, name).data


class Document:
    """A file's data, and the line of each of its places."""

    def __init__(self, text: str, name: object, expand: bool = False) -> None:
        self._name = name
        self._expand = expand
        self._lines: dict[Place, int] = {(): 0}
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._deepest = 0
        self._events: Iterator[yaml.Event] = yaml.parse(
            text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        )
        try:
            self.data = self._read_document()
        except yaml.YAMLError as error:
            raise self._syntax_error(error, text) from None

    def checked(self, data: Any, model: type[ModelT], place: Place = ()) -> ModelT:
        """`data` stands for what the file has at `place`."""
        try:
            return model.model_validate({} if data is None else data)
        except ValidationError as error:
            raise self._explain(error, model, place) from None

    def error_at(self, place: Place, cause: str, remedy: str = "") -> ConfigError:
        place = self._written(place)
        return self._error(self._lines[place], f"{'.'.join(map(str, place))}: {cause}", remedy)

    def _written(self, place: Place) -> Place:
        """The members of a union add parts that are not in the file."""
        written: Place = ()
        for part in place:
            written = (*written, part) if (*written, part) in self._lines else written
        return written

    def _explain(
        self, error: ValidationError, model: type[BaseModel], within: Place
    ) -> ConfigError:
        # A misspelt key also shows as a missing one: name the spelling.
        fault = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        place = self._written((*within, *fault["loc"]))
        line, where = self._lines[place], ".".join(map(str, place)) or "the file"
        if fault["type"] == "extra_forbidden":
            key = str(fault["loc"][-1])
            return self._error(line, f"unknown key {key[:40]!r}", _spelling_help(key, model))
        if fault["type"] == "missing":
            return self._error(line, f"{where} lacks the key {fault['loc'][-1]!r}", "Add it.")
        if fault["type"] in ("model_type", "dict_type"):
            remedy = 'Write "key: value" lines, with a space after the colon, indented beneath it.'
            return self._error(line, f"{where} should hold keys and values", remedy)
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        return self._error(line, f"{where}: {message}", "Correct that value.")

    def _read_document(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if data is None:
                    data = self._read(event, ())
                elif self._read(event, ()) is not None:
                    raise self._error(_line(event), "a second document", "Remove the --- line.")
        return data

    def _read(self, event: yaml.Event, place: Place) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._read_alias(event, place)
        values_before, deepest_before, self._deepest = self._values, self._deepest, 0
        self._count(event, 1, len(place))
        if isinstance(event, yaml.ScalarEvent):
            value: Any = self._read_scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._read_list(place)
        else:
            value = self._read_mapping(place)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = value, self._values - values_before, self._deepest - len(place)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _read_alias(self, event: yaml.AliasEvent, place: Place) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(_line(event), "a * alias with no complete anchor above", _QUOTE_IT)
        value, values, depth = self._anchors[event.anchor]
        self._count(event, values, len(place) + depth)
        return value

    def _read_scalar(self, event: yaml.ScalarEvent) -> str | None:
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            raise self._error(_line(event), "YAML tags (!) are not read", _QUOTE_IT)
        if not event.style and event.value in ("", "~", "null", "Null", "NULL"):
            return None
        try:
            return expand_variables(event.value) if self._expand else event.value
        except VariableError as error:
            raise self._error(_line(event), *error.args) from None

    def _read_list(self, place: Place) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            self._lines[*place, len(items)] = _line(event)
            items.append(self._read(event, (*place, len(items))))
        return items

    def _read_mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(_line(event), "a key must be plain text", _QUOTE_IT)
            if event.value in mapping:
                cause = f"the key {event.value[:40]!r} stands twice"
                raise self._error(_line(event), cause, "Remove or rename one of them.", "repeated")
            self._lines[*place, event.value] = _line(event)
            mapping[event.value] = self._read(next(self._events), (*place, event.value))
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                line = self._lines[*place, "<<"]
                raise self._error(line, "<< needs keys and values", "Give it a mapping's alias.")
            mapping = defaults | mapping
        return mapping

    def _count(self, event: yaml.Event, values: int, depth: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._error(_line(event), *_TOO_DEEP, "limit")
        if self._values > MAX_VALUES:
            cause = f"over the limit of {MAX_VALUES:,} values, with aliases expanded"
            raise self._error(_line(event), cause, "Use fewer values or aliases.", "limit")

    def _syntax_error(self, error: yaml.YAMLError, text: str) -> ConfigError:
        lines = text.split("\n")
        if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
            control = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]", text)
            line = text.count("\n", 0, control.start()) if control else 0
            return self._error(line, "a control character", "Delete it.")
        problem, mark = error.problem or "", error.problem_mark
        if error.context_mark and re.search("quoted|simple key|flow", error.context or ""):
            mark = error.context_mark  # where the unfinished thing began
        line = min(mark.line, len(lines) - 1)
        if re.match(r"\s*[\t\xa0]", lines[line]):
            return self._error(
                line, "a tab or a hard space in the indentation", "Use spaces.", "tab"
            )
        if "mapping values" in problem:
            if re.search(r": .*:( |$)", lines[line]):
                return self._error(
                    line, "an unquoted colon in a value", "Put the value in quotes.", "colon"
                )
            remedy = "Check its indentation, and that the line above has a colon and a space."
            return self._error(line, "a key where none can stand", remedy)
        if "nesting depth" in problem:
            return self._error(line, *_TOO_DEEP, "limit")
        if "escape" in problem or "hexdecimal" in problem:
            return self._error(
                line, "a backslash inside double quotes", "Use single quotes.", "backslash"
            )
        remedy = _QUOTE_IT if "token" in problem else _ALIGN_IT
        return self._error(line, f"not valid YAML ({problem})", remedy)

    def _error(self, line: int, cause: str, remedy: str, fault: Fault = "syntax") -> ParseError:
        line += 1
        return ParseError(f"{self._name}, line {line}: {cause}.", remedy, fault, line)


def _line(event: yaml.Event) -> int:
    return event.start_mark.line if event.start_mark else 0


def _spelling_help(key: str, model: type[BaseModel]) -> str:
    schema = model.model_json_schema()
    parts = [schema, *schema.get("$defs", {}).values()]
    known = sorted({name for part in parts for name in part.get("properties", {})})
    if key in known:
        return "That key belongs at another level: check its indentation."
    if close := difflib.get_close_matches(key.lower(), known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Remove it. The file's keys are: {', '.join(known)}."
