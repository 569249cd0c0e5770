"""Letter case, accents and language, for reading answers."""

import re
import unicodedata
from functools import cache

_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_ENGLISH = re.compile(r"\b(the|in|of|on|and|was|is|what|how|did|spent?d?|spending|for|health)\b")
_PORTUGUESE = re.compile(r"\b(o|os|em|de|da|do|e|foi|qual|quanto|gast\w+|por|com|saude)\b")


@cache
def _plain(character: str) -> str:
    if character in "’`´":
        return "'"
    if character in "ºª²³":
        return character
    return unicodedata.normalize("NFKD", character)[0].lower()[0]


def fold(text: str) -> str:
    """Lower case with no accents, and the same length, so that positions carry over."""
    return _NOT_ASCII.sub(lambda one: _plain(one[0]), text).lower()


def is_english(text: str) -> bool:
    folded = fold(text)
    return len(_ENGLISH.findall(folded)) > len(_PORTUGUESE.findall(folded))
