"""Sentences and numbers in the question's language. The sentences are in data/wording.toml."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from agent.budget.figures import Source
from agent.budget.vocabulary import LANGUAGES, expand, read_data
from agent.grounding.numbers import written
from agent.grounding.quantities import rounded

STAGES = ("empenhado", "liquidado", "pago")
_AMOUNTS = ("amount", "other_amount", "limit")  # among a note's values


class Wording:
    def __init__(self, language: str) -> None:
        self.language = language

    def knows(self, key: str) -> bool:
        table, _, name = key.partition(".")
        return name in read_data("wording.toml")[table]

    def __call__(self, key: str, /, **values: Any) -> str:
        table, _, name = key.partition(".")
        both: str = read_data("wording.toml")[table][name]
        sentence = both.split(" | ")[LANGUAGES.index(self.language)]
        return sentence.strip().format(**values)

    def number(self, value: Decimal | str | int) -> str:
        return written(Decimal(value), english=self.language == "en")

    def money(self, value: Decimal | str | None) -> str:
        if value is None:
            return "-"
        amount = rounded(Decimal(value))
        return f"{'-' if amount < 0 else ''}R$ {self.number(abs(amount))}"

    def decimal(self, value: Decimal) -> str:
        return self.number(rounded(value))

    def percent(self, value: Decimal) -> str:
        return f"{self.number(value)}%"

    def years(self, years: Sequence[int]) -> str:
        """As "2024", "2020 e 2024" or "2020 a 2024"."""
        if len(years) > 2 and max(years) - min(years) + 1 == len(years):
            return self("word.range", first=min(years), last=max(years))
        return self.listed(sorted(years))

    def sources(self, sources: Sequence[Source]) -> list[str]:
        """The line that ends an answer, if there is a source to name."""
        if any(source.kind == "demo" for source in sources):
            return [self("answer.demo")]
        cited = dict.fromkeys(f"{it.publisher}, {it.dataset}" for it in sources if it.publisher)
        key = "answer.sources" if len(cited) > 1 else "answer.source"
        return [self(key, sources="; ".join(cited))] if cited else []

    def citation(self, source: Source) -> str:
        if source.kind == "demo":
            return self("word.demo")
        cited = ". ".join(filter(None, [source.publisher, source.dataset, source.reference]))
        date = (source.retrieved_at or "")[:10]
        return f"{cited}. {self('word.retrieved', date=date)}." if date else f"{cited}."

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
            named = self("word.subfunction", name=name, code=code)
            return named if name else _subfunction_name(code) or self("word.coded", code=code)
        if not code.isdigit():
            return own
        official = Wording("pt")(f"function.{function}")
        return own if own == official else f"{own} ({official})"


def _subfunction_name(code: str) -> str:
    """The first phrase that stands for it, where no reply gave its name and code."""
    phrases = read_data("words.pt.toml")["function"].get(code, "")
    return expand(phrases)[0].capitalize()


def town_name(town: Mapping[str, Any]) -> str:
    return f"{town['name']}/{town['uf']}"


def note_sentence(note: Mapping[str, Any], english: bool) -> str:
    """One of a reply's notes. One that is new to us is given in the server's words."""
    say = Wording("en" if english else "pt")
    if not say.knows(f"note.{note['code']}"):
        return str(note["text"])
    values = dict(note["values"])
    town = values.get("town") or values
    values["town"] = town_name(town) if "uf" in town else ""
    values["others"] = say.listed(map(town_name, values.get("others", ())), "or")
    values["years"] = say.years(values.get("years", ()))
    values["stages"] = say.listed(values.get("stages", ()))
    values["function"] = say.function(values.get("function") or values.get("group", "total"))
    accounts = values.get("accounts", ())
    values["accounts"] = say.listed(one["name"] for one in accounts)
    values["coded"] = say.listed(f"{one['name']} ({one['code']})" for one in accounts)
    values["reason"] = say(f"reason.{values['reason']}") if "reason" in values else ""
    values |= {name: say.money(values[name]) for name in _AMOUNTS if name in values}
    is_exact = note["code"] == "intra_excluded" and "amount" in values
    return say("note.intra_amount" if is_exact else f"note.{note['code']}", **values)
