"""A description's text as JSON values.

YAML is read as version 1.2, which OpenAPI asks for: `NO`, `2024-01-01` and `010` are text.
Building the values from the parser's events is also several times faster than `yaml.load`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml
from yaml.reader import Reader

from govlab_common.errors import ConfigError
from internal_api.gateway.openapi.document import as_dict, as_text

MAX_DEPTH = 200

_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"], None),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,40})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")


def parse_description(text: str, name: object) -> Any:
    """`name` says in errors where the text came from."""
    try:
        if text.lstrip().startswith("{"):
            return _parse_json(text)
        return _parse_yaml(text)
    except json.JSONDecodeError as error:
        cause = f"{name}, line {error.lineno}: not valid JSON ({error.msg})."
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"{name}, line {line}: not valid YAML ({error.problem})."
    except ValueError:
        cause = f"{name} holds a number that is too long."
    except RecursionError:
        cause = f"{name} is nested deeper than the limit of {MAX_DEPTH} levels."
    raise ConfigError(cause, "Correct the description, or export it again.")


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False, object_pairs_hook=_mapping)
    except json.JSONDecodeError as error:
        try:
            return _parse_yaml(text)  # which allows a comma after the last item
        except yaml.YAMLError:
            raise error from None


def _parse_yaml(text: str) -> Any:
    # One control character, pasted into a description, must not cost every operation.
    text = Reader.NON_PRINTABLE.sub("\ufffd", text)
    events = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    for event in events:
        if isinstance(event, yaml.NodeEvent):
            return _read(event, events, {}, 0)
    return None


def _read(event: Any, events: Iterator[Any], anchors: dict[str, Any], depth: int) -> Any:
    """An alias shares its anchor's value, so a file cannot grow in the reading."""
    if depth > MAX_DEPTH:
        raise RecursionError
    value: Any
    if isinstance(event, yaml.ScalarEvent):
        value = event.value if event.style or event.tag else _plain_value(event.value)
    elif isinstance(event, yaml.MappingStartEvent):
        pairs = []
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            name = getattr(key, "value", None)
            if name is None:  # an example such as {{token}} has a mapping for its key
                name = as_text(_read(key, events, anchors, depth + 1))
            pairs.append((name, _read(next(events), events, anchors, depth + 1)))
        value = _mapping(pairs)
        if "<<" in value:
            value = _merged(value)
    elif isinstance(event, yaml.SequenceStartEvent):
        value = []
        while not isinstance(item := next(events), yaml.SequenceEndEvent):
            value.append(_read(item, events, anchors, depth + 1))
    else:
        return anchors.get(event.anchor, {})  # unknown only inside its own anchor
    if event.anchor:
        anchors[event.anchor] = value
    return value


def _plain_value(text: str) -> Any:
    return json.loads(text) if _NUMBER.fullmatch(text) else _WORDS.get(text, text)


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A path that is written twice keeps the operations of both."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for key, value in reversed(pairs):
            if key.startswith("/"):
                mapping[key] = as_dict(value) | as_dict(mapping[key])
    return mapping


def _merged(mapping: dict[str, Any]) -> dict[str, Any]:
    inherited = mapping.pop("<<")
    for defaults in inherited if isinstance(inherited, list) else [inherited]:
        if isinstance(defaults, dict):
            mapping = defaults | mapping
    return mapping
