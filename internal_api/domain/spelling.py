"""Compares names whatever their case, accents and punctuation."""

import re
import unicodedata
from functools import lru_cache

# Keyboards offer many apostrophes. NFKC would turn the acute one into a space and an accent.
_APOSTROPHES = re.compile("[’‘`´ʼ′]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")


def tidy(text: str) -> str:
    """Composed accents, one kind of apostrophe, single spaces and nothing invisible."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", _APOSTROPHES.sub("'", text)))
    return " ".join(text.split())


def words(text: str) -> str:
    """`Olho-d'Água` gives `olho d água`."""
    return " ".join(_WORD.findall(tidy(text).lower()))


@lru_cache(maxsize=4096)  # requests and files repeat the same few texts
def fold(text: str) -> str:
    """`Olho-d'Água` gives `olho d agua`."""
    text = words(text)
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text))
