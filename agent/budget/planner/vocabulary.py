"""Splits a question into words, and gives each phrase its meaning from the files in ../data/."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from agent.budget.vocabulary import LANGUAGES, capitals, expand, read_data

Meaning = tuple[str, str]  # a kind, and a value for the kinds that have one

_WORD = re.compile(
    r"(?<![\d.])(?:19|20)\d\d(?!\d)|\d+(?:[ºª°]|(?:st|nd|rd|th)\b)|\d+(?:[.,]\d+)*|[^\W\d_]+"
    r"|(?<![^\W\d_])-|-(?![^\W\d_])|[,;.?!:/(–—%$€£¥&+<>=|→÷*]"
)
_SIGNS = {
    sign: meaning
    for signs, meaning in (
        (",;|", ("comma", "")),
        (".?!:=", ("stop", "")),
        ("-–—(", ("dash", "")),
        ("/÷", ("slash", "")),
        ("&", ("and", "")),
        ("→", ("until", "")),
        ("%", ("percent", "")),
        (">", ("above", "")),
        ("<", ("below", "")),
        ("*", ("filler", "")),
        ("+", ("plus", "")),
        ("$€£¥", ("unsupported", "currency")),
    )
    for sign in signs
}
_TOLD_BY_ACCENT = re.compile(r"\b(é|pará|paranã|março|caém|caí|cortês|propriá)\b")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Kinds and words that are also names, as Paulista is: they count only after one of these kinds.
_ONLY_AFTER = {
    "salto": ("most", "least", "filler"),
    "nordestina": ("capital", "town"),
    "people": ("capital", "town", "towns"),
    "dweller": ("capital", "town", "per", "person", "budget"),
}
_LONGEST_PHRASE = 7  # words


class Term(NamedTuple):
    """A phrase of the question. For a place, `text` is its name and `value` its UF, if given."""

    kind: str
    value: str = ""
    text: str = ""
    start: int = 0
    end: int = 0


class Vocabulary(NamedTuple):
    phrases: dict[str, dict[str, Meaning]]  # by language
    open_names: frozenset[str]
    close_names: frozenset[str]
    links: frozenset[str]
    namesakes: frozenset[str]
    wordlike_codes: frozenset[str]
    abbreviations: dict[str, str]
    capitals: dict[str, str]
    regions: dict[str, list[str]]


def fold(text: str) -> str:
    """Lower case with no accents, but é is not e, and Pará is not para."""
    text = text.lower()
    if text.isascii():
        return text
    plain = unicodedata.normalize("NFKD", _TOLD_BY_ACCENT.sub(r"\1h", text))
    return _ACCENTS.sub("", plain)


def key_of(text: str) -> str:
    return " ".join(_WORD.findall(fold(text)))


@cache
def vocabulary() -> Vocabulary:
    places = read_data("places.toml")
    shared: dict[str, Meaning] = {}
    for code, region in places["regions"].items():
        shared |= dict.fromkeys(_folded(region["names"]), ("region", code))
    for uf, state in places["states"].items():
        shared |= dict.fromkeys(_folded(state["people"]), ("people", uf))
        shared |= dict.fromkeys(_folded(f"{uf}, {state['names']}"), ("state", uf))
        if key_of(state["capital"]) in shared:
            shared[key_of(state["capital"])] = ("city_or_state", uf)
    for uf, dwellers in places["dwellers"].items():
        shared |= dict.fromkeys(_folded(dwellers), ("dweller", uf))
    return Vocabulary(
        {language: shared | _phrases(language) for language in LANGUAGES},
        frozenset(_folded(places["open_names"])),
        frozenset(_folded(places["close_names"])),
        frozenset(_folded(places["links"])),
        frozenset(_folded(places["namesakes"])),
        frozenset(_folded(places["wordlike_codes"])),
        places["abbreviations"],
        capitals(),
        {code: region["states"].split() for code, region in places["regions"].items()},
    )


def _phrases(language: str) -> dict[str, Meaning]:
    found: dict[str, Meaning] = {}
    for table, rows in read_data(f"words.{language}.toml").items():
        for key, phrases in rows.items():
            meaning = {"kinds": (key, ""), "many": (key, "many")}.get(table, (table, key))
            found |= dict.fromkeys(_folded(phrases), meaning)
    return found


def _folded(listed: str) -> list[str]:
    return expand(fold(listed))


@cache
def _asides() -> list[tuple[frozenset[str], list[str]]]:
    return [
        (frozenset(fold(lists["stems"]).split()), ["", *fold(lists["endings"]).split()])
        for lists in read_data("asides.toml").values()
    ]


def is_aside(word: str) -> bool:
    """Whether a folded word is one of small talk, in either language."""
    return any(
        word.endswith(ending) and word.removesuffix(ending) in stems
        for stems, endings in _asides()
        for ending in endings
    )


def tidy(question: str) -> str:
    """Composed accents, nothing invisible, and Sta. Maria written out."""
    text = re.sub("[\u00ad\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFC", question))
    short = vocabulary().abbreviations

    def written_out(word: re.Match[str]) -> str:
        full = short.get(word[0].lower().strip()) or short.get(word[1].lower())
        return f"{full} " if full else word[0]

    return re.sub(r"(?<![\w'’])([A-Za-z]{1,4})[. ] ?(?=\w)", written_out, " ".join(text.split()))


def split_words(text: str) -> list[Term]:
    """Each word as a term of kind `word`, whose value is its folded form."""
    return [Term("word", fold(word[0]), word[0], *word.span()) for word in _WORD.finditer(text)]


def language_of(words: Sequence[Term], default: str) -> str:
    """The language that alone knows more of the words."""
    pt, en = (vocabulary().phrases[language] for language in LANGUAGES)
    lead = sum((word.value in en) - (word.value in pt) for word in words if len(word.value) > 1)
    return "en" if lead > 0 else "pt" if lead < 0 else default


def find_terms(text: str, words: Sequence[Term], language: str) -> list[Term]:
    """The longest known phrase at each point. What no phrase covers stays a `word`."""
    phrases = vocabulary().phrases
    own, other = phrases[language], phrases["en" if language == "pt" else "pt"]
    keys = [word.value if word.kind == "word" else "\0" for word in words]
    terms: list[Term] = []
    at = 0
    while at < len(words):
        term, length = _literal(text, words[at]), 1
        for size in range(min(_LONGEST_PHRASE, len(words) - at), term.kind != "word", -1):
            phrase = " ".join(keys[at : at + size])
            if meaning := own.get(phrase) or other.get(phrase):
                start, end = words[at].start, words[at + size - 1].end
                term, length = Term(*meaning, text[start:end], start, end), size
                break
        cues = _ONLY_AFTER.get(term.kind) or _ONLY_AFTER.get(term.text.lower())
        if cues and not (terms and terms[-1].kind in cues):
            term = term._replace(kind="word")
        terms.append(term)
        at += length
    return terms


def _literal(text: str, word: Term) -> Term:
    """Signs, numbers and state codes mean what they do by their form."""
    key = word.value
    if word.kind != "word":
        return word
    if key in _SIGNS:
        kind, value = _SIGNS[key]
        return word._replace(kind=kind, value=value)
    if key in vocabulary().wordlike_codes and _stands_as_code(text, word):
        return word._replace(kind="state", value=key.upper())
    if not (key[0].isdigit() and word.text[0].isascii()):
        return word
    if not key[-1].isdigit():
        return word._replace(kind="ordinal", value=re.sub(r"\D", "", key))
    return word._replace(kind="year" if re.fullmatch(r"(19|20)\d\d", key) else "number")


def _stands_as_code(text: str, word: Term) -> bool:
    if word.text.isupper() and not text.isupper():
        return True
    return text[: word.start].endswith(("/", "(", "/ ", " - ")) or not text[word.end :].strip(
        "?.! "
    )
