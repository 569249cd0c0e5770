"""Where a text names a town, a year, a stage or a function."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from agent.budget.facts import Town
from agent.budget.vocabulary import (
    CAPITALS,
    FUNCTION_WORDS,
    FUNCTIONS,
    NICKNAMES,
    ORDINARY_WORDS,
    REGIONS,
    STAGE_WORDS,
    STAGES,
)
from agent.grounding.numbers import YEAR, Number
from agent.grounding.words import fold

Dimension = Literal["town", "year", "population_year", "stage", "function"]

_CAPITALISED = r"[A-ZÀ-Ý](?:[a-zà-ÿ]+|[A-ZÀ-Ý]{3,})"
_MORE_NAME = rf"(?:[ -](?:d[aeo]s? |d['’])?{_CAPITALISED})"
_NAME = re.compile(rf"(?!(?:Em|No|Na|In|Para|For|The)\b){_CAPITALISED}{_MORE_NAME}*")
_LONGER_NAME = re.compile(_MORE_NAME + "+")
_UF = re.compile(r"(?:/| ?- ?| \(|, )([A-Z]{2})\b")
_BEFORE_TOWN = re.compile(r"\b(?:de|em|para|por|in|of|for|by)[ *]+$", re.IGNORECASE)
_SPENDS = re.compile(
    r"\**(?:, (?:em|in) \d{4},)? "
    r"(?:\w+(?:ou|iu)|gasta|investe|te(?:m|ve)|tinha|spen(?:t|ds)|paid|allocated|invested|ha[sd])\b"
)
_AFTER_TOWN = re.compile(rf"\**(?:/[A-Z]{{2}}| \([A-Z]{{2}}\)|['’]s\b)|{_SPENDS.pattern}")
_ROW_LABEL = re.compile(r"\**(?::|\s*\|).*\d")
_ROW_START = re.compile(r"(?:^|\n)[-*•|\d.) ]*$")
_POPULATION_YEAR = re.compile(
    r"(?:popula\w+|estimat\w+|cens[ou]s?|ibge)(?:\W+(?:d[eoa]|em|para|of|in|for))*\W+$"
)
_POPULATION_AFTER = re.compile(r" (?:ibge )?(?:population|estimate|census)")
_PRICE_YEAR = re.compile(r"(?:precos|reais|valores|moeda|r\$) de $|(?:ipca|corrigid\w+) \w+ $")
_PRICE_AFTER = re.compile(r" (?:prices|money|reais|terms|values)|-\d\d-\d\d")


@dataclass(frozen=True)
class Mention:
    dimension: Dimension
    start: int
    end: int
    labels: frozenset[object]  # empty for a town that no tool returned
    text: str


def is_year(number: Number) -> bool:
    return number.is_plain_integer and bool(YEAR.fullmatch(number.digits))


def find_mentions(
    text: str, numbers: Iterable[Number], towns: Collection[Town], tool_words: Collection[str]
) -> list[Mention]:
    """`tool_words` are the folded words of the tools' results, which name no strange town."""
    folded = fold(text)
    named = list(_known_towns(text, folded, towns))
    # A town called Saúde is not the function, but only if the function is named as well.
    labels = [*_words(text, folded, "stage"), *_words(text, folded, "function")]
    labels = [label for label in labels if not _inside_longer(label, named)]
    strangers = _other_towns(text, [*named, *labels], tool_words)
    years = (_year(folded, number) for number in numbers if is_year(number))
    return sorted([*named, *labels, *strangers, *filter(None, years)], key=lambda at: at.start)


def _words(text: str, folded: str, dimension: Literal["stage", "function"]) -> Iterator[Mention]:
    pattern, keys = (STAGE_WORDS, STAGES) if dimension == "stage" else (FUNCTION_WORDS, FUNCTIONS)
    for match in pattern.finditer(folded):
        label = frozenset({list(keys)[(match.lastindex or 1) - 1]})
        yield Mention(dimension, *match.span(), label, text[match.start() : match.end()])


def _inside_longer(label: Mention, towns: Iterable[Mention]) -> bool:
    return any(town.start <= label.start < town.end and town.text != label.text for town in towns)


def _known_towns(text: str, folded: str, towns: Collection[Town]) -> Iterator[Mention]:
    by_name: dict[str, set[Town]] = {}
    for town in towns:
        names = {
            town.name,
            town.asked_as,
            NICKNAMES.get(fold(town.name)),
            str(town.ibge_code or ""),
        }
        for name in filter(None, names):
            by_name.setdefault(fold(name).replace("-", " "), set()).add(town)
    folded = folded.replace("-", " ")
    present = sorted((name for name in by_name if name in folded), key=len, reverse=True)
    if not present:
        return
    for match in re.finditer(rf"\b(?:{'|'.join(map(re.escape, present))})\b", folded):
        start, end = match.span()
        longer, uf = _LONGER_NAME.match(text, end), _UF.match(text, end)
        meant = {town for town in by_name[match[0]] if not uf or town.uf in (None, uf[1])}
        if longer and not _is_ordinary(longer[0], ()):
            meant, end = set(), longer.end()  # São José dos Campos is not São José
        yield Mention("town", start, end, frozenset(meant), text[start : uf.end() if uf else end])


def _other_towns(text: str, taken: list[Mention], tool_words: Collection[str]) -> Iterator[Mention]:
    covered = {at for mention in taken for at in range(mention.start, mention.end)}
    # The label of a row is a town's if other rows' are, or if the text names no town at all.
    towns = [mention for mention in taken if mention.dimension == "town"]
    lists_towns = not towns or any(_labels_row(text, town.start, town.end) for town in towns)
    for match in _NAME.finditer(text):
        start, end = match.span()
        if covered.intersection(range(start, end)):
            continue
        if CAPITALS.fullmatch(fold(match[0])):
            is_place = True
        elif REGIONS.fullmatch(fold(match[0])):
            is_place = bool(_SPENDS.match(text, end))
        else:
            is_place = not _is_ordinary(match[0], tool_words) and bool(
                (lists_towns and _labels_row(text, start, end))
                or _BEFORE_TOWN.search(text[max(0, start - 12) : start])
                or _AFTER_TOWN.match(text, end)
            )
        if is_place:
            yield Mention("town", start, end, frozenset(), match[0])


def _labels_row(text: str, start: int, end: int) -> bool:
    return bool(_ROW_LABEL.match(text, end) and _ROW_START.search(text[max(0, start - 80) : start]))


def _is_ordinary(name: str, tool_words: Collection[str]) -> bool:
    words = re.findall(r"[a-z]+", FUNCTION_WORDS.sub("", fold(name)))
    return bool(REGIONS.fullmatch(fold(name).strip(" -"))) or all(
        word in ORDINARY_WORDS or word in tool_words for word in words
    )


def _year(folded: str, number: Number) -> Mention | None:
    before = folded[max(0, number.start - 40) : number.start]
    if _PRICE_YEAR.search(before) or _PRICE_AFTER.match(folded, number.end):
        return None
    of_population = _POPULATION_YEAR.search(before) or _POPULATION_AFTER.match(folded, number.end)
    dimension: Dimension = "population_year" if of_population else "year"
    return Mention(dimension, number.start, number.end, frozenset({int(number.text)}), number.text)
