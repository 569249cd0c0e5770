"""Sentences and numbers in the question's language. The sentences are in data/wording.toml."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from agent.budget.vocabulary import LANGUAGES, read_data
from agent.grounding.numbers import written

STAGES = ("empenhado", "liquidado", "pago")


class Wording:
    def __init__(self, language: str) -> None:
        self.language = language

    def knows(self, key: str) -> bool:
        table, _, name = key.partition(".")
        return name in read_data("wording.toml")[table]

    def __call__(self, key: str, /, **values: Any) -> str:
        table, _, name = key.partition(".")
        sentence: str = read_data("wording.toml")[table][name].split(" | ")[
            LANGUAGES.index(self.language)
        ]
        return sentence.strip().format(**values)

    def number(self, value: str | int) -> str:
        return written(Decimal(value), english=self.language == "en")

    def money(self, value: str | None) -> str:
        return "-" if value is None else f"R$ {self.number(value)}"

    def ordinal(self, rank: int) -> str:
        if self.language == "pt":
            return f"{rank}º"
        is_teen = rank % 100 in (11, 12, 13)
        return f"{rank}{'th' if is_teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(rank % 10, 'th')}"

    def listed(self, items: Iterable[object], joiner: str = "and") -> str:
        *first, last = [str(item) for item in items] or [""]
        return f"{', '.join(first)} {self(f'word.{joiner}')} {last}" if first else last

    def function(self, code: str, name: str = "") -> str:
        """The official name, with its translation in an English answer."""
        if code == "total":
            return self("word.all_functions")
        function, _, subfunction = code.partition(".")
        if not self.knows(f"function.{function}"):
            return name
        own = self(f"function.{function}")
        if subfunction:
            return self(
                "word.subfunction" if name else "word.a_subfunction", function=own, name=name
            )
        official = Wording("pt")(f"function.{function}")
        return own if own == official else f"{own} ({official})"


def town_name(town: Mapping[str, Any]) -> str:
    return f"{town['name']}/{town['uf']}"


def note_sentence(note: Mapping[str, Any], english: bool) -> str:
    """One of a reply's notes. One that is new to us is given in the server's words."""
    say = Wording("en" if english else "pt")
    if not say.knows(f"note.{note['code']}"):
        return str(note["text"])
    values = dict(note["values"])
    values["town"] = (
        town_name(note.get("municipio") or values) if "municipio" in note or "uf" in values else ""
    )
    values["others"] = say.listed(map(town_name, values.get("others", ())), "or")
    values["years"] = say.listed(values.get("years", ()))
    values["stages"] = say.listed(values.get("stages", ()))
    values["function"] = say.function(values.get("function", "total"))
    values["reason"] = say(f"reason.{values['reason']}") if "reason" in values else ""
    return say(f"note.{note['code']}", **values)
