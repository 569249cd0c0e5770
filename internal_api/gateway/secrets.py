"""Blanks an upstream's keys out of text, also where a reply has escaped or encoded them."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from govlab_common.known_secrets import MASK

SHORTEST_SECRET = 6  # a shorter one would be found in ordinary text

_ESCAPED_LETTER = re.compile(r"\\u00(3[0-9]|[46][1-9a-fA-F]|[57][0-9aA])")


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        keys = {key for value in values for key in _keys(value) if _is_long(key)}
        forms = {form for key in keys for form in _forms(key) if _is_long(form)}
        # Each with its longest run of letters, which is far quicker to look for than a pattern.
        self._patterns = [
            (max(re.split("[^A-Za-z0-9]", form), key=len), "".join(map(_spellings, form)))
            for form in sorted(forms, key=len, reverse=True)
        ]

    def hide(self, text: str) -> str:
        if not self._patterns:
            return text
        # JSON may escape even a letter.
        plain = _ESCAPED_LETTER.sub(lambda found: chr(int(found[1], 16)), text)
        hidden = plain
        for letters, pattern in self._patterns:
            if letters in hidden:
                hidden = re.sub(pattern, MASK, hidden)
        return text if hidden == plain else hidden


def _is_long(form: str) -> bool:
    return len(form) >= SHORTEST_SECRET


def _keys(value: str) -> list[str]:
    """`Bearer KEY` has its key, `a=KEY; b=KEY` its cookies, and `Basic …` its password."""
    scheme, _, credential = value.strip().partition(" ")
    if ";" in value or "=" in scheme.rstrip("="):
        return [value, *(cookie.partition("=")[2].strip() for cookie in value.split(";"))]
    keys = [value.strip(), credential.strip()]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(credential).decode().partition(":")
            keys.append(password or user)
    return keys


def _forms(key: str) -> Iterator[str]:
    raw = key.encode()
    for text in (key, raw.hex()):
        yield from (text, text.upper(), text.lower())
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        # Inside a longer text, the key may start at any place in a group of three bytes.
        yield from (encode(raw[skip:]).decode()[: len(raw[skip:]) * 4 // 3] for skip in range(3))


def _spellings(character: str) -> str:
    """As it is, or as JSON, a URL or HTML writes it."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    encoded = f"\\\\{{1,4}}u{code:04x}|%(?:25)?{code:02x}|&#x{code:x};|&#{code};|&[a-z]{{2,4}};"
    return f"(?:(?i:{encoded})|\\\\{{0,3}}{re.escape(character)})"
