"""What a check finds, as a key and its fields. It is put into words only when it is shown."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import Formatter
from typing import Any, Literal

Language = Literal["en", "pt"]


class Phrasebook:
    """A TOML file with `name.en` and `name.pt` under `[group]`, for the key `group.name`."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __call__(self, key: str, /, **fields: object) -> "Phrase":
        return Phrase(key, fields, self)

    @cached_property
    def templates(self) -> dict[str, dict[Language, str]]:
        groups = tomllib.loads(self._path.read_text(encoding="utf-8"))
        return {f"{group}.{name}": each for group in groups for name, each in groups[group].items()}


@dataclass(frozen=True)
class Phrase:
    key: str
    fields: Mapping[str, object]
    book: Phrasebook = field(compare=False, repr=False)

    def text(self, language: Language = "en") -> str:
        template = self.book.templates[self.key][language]
        return _Wording(language).vformat(template, (), self.fields)


class _Wording(Formatter):
    """`{count:run|runs}` gives "1 run" or "1,200 runs". A field may be a phrase itself."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Phrase):
            return value.text(self._language)
        one, is_counted, many = format_spec.partition("|")
        if is_counted:
            return f"{self.format_field(value, ',')} {one if value == 1 else many}"
        text = format(value, format_spec)
        return text.replace(",", ".") if format_spec == "," and self._language == "pt" else text


say = Phrasebook(Path(__file__).with_name("phrases.toml"))
