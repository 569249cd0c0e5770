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
_WORD = re.compile(r"[a-z]+")
_ENGLISH = word_set(
    "the in of on and was is are what which how many much did spend spent spending for health "
    "there we our with to"
)
_PORTUGUESE = word_set(
    "o os em de da do e foi qual quais quanto quantos gasto gastou por com saude que para"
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
    words = _WORD.findall(fold(text))
    return sum(word in _ENGLISH for word in words) > sum(word in _PORTUGUESE for word in words)
