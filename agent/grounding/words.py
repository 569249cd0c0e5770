"""Letter case, accents and language."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple


class Bilingual(NamedTuple):
    portuguese: str
    english: str

    def said(self, english: bool) -> str:
        return self.english if english else self.portuguese


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_ENGLISH = re.compile(
    r"\b(?:in|of|on|and|was|is|are|what|which|how|many|much|did|for|we|our|to|it|spent"
    r"|who|when|where|does|can|has|have|my|any|list|show|set|give|get|by|per(?! capita)|at"
    r"|\w*th|th\w+|(?!ranking)\w+ing)\b"
)
_PORTUGUESE = re.compile(
    r"\b(?:o|os|em|de|da|do|e|foi|qua(?:l|is)|quant[oa]s?|por|com|que|para|\w+cao)\b"
)


@cache
def _plain(character: str) -> str:
    if character in "’`´":
        return "'"
    if character in "ºª²³":
        return character
    return unicodedata.normalize("NFKD", character)[0].lower()[0]


@lru_cache(maxsize=256)
def fold(text: str) -> str:
    """Lower case with no accents, and the same length, so that positions carry over."""
    return _NOT_ASCII.sub(lambda one: _plain(one[0]), text).lower()


def is_english(text: str) -> bool:
    folded = fold(text)
    return len(_ENGLISH.findall(folded)) > len(_PORTUGUESE.findall(folded))
