"""The words for stages, functions, states and capitals, in questions and in answers alike."""

import tomllib
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from agent.grounding.words import fold

LANGUAGES = ("pt", "en")
DEFAULT_STAGE = "liquidado"


@cache
def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / name).read_text(encoding="utf-8"))


def expand(listed: str) -> list[str]:
    """`a/b c(s) d?` stands for a or b, then c or cs, then d or nothing."""
    found = []
    for phrase in listed.split(","):
        if "/" in phrase or "(" in phrase or "?" in phrase:
            choices = product(*map(_forms, phrase.split()))
            found += [" ".join(filter(None, words)) for words in choices]
        else:
            found.append(phrase.strip())
    return found


def _forms(word: str) -> list[str]:
    forms = []
    for choice in word.replace("?", "/").split("/"):
        stem, _, ending = choice.partition("(")
        forms += [stem, stem + ending[:-1]] if ending else [stem]
    return forms


@cache
def phrases(table: str) -> dict[str, str]:
    """Each folded phrase of a table such as `function` or `stage`, with the code it stands for."""
    return {
        phrase: code
        for language in LANGUAGES
        for code, listed in read_data(f"words.{language}.toml")[table].items()
        for phrase in expand(fold(listed))
    }


def capitals() -> dict[str, str]:
    """Each capital's official name, by UF."""
    return {uf: state["capital"] for uf, state in read_data("places.toml")["states"].items()}


@cache
def state_names() -> dict[str, str]:
    """Each folded name of a state, with its UF."""
    states = read_data("places.toml")["states"]
    return {name: uf for uf, state in states.items() for name in expand(fold(state["names"]))}
