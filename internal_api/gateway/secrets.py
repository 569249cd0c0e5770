"""Blanks an upstream's keys out of text, also where a reply has escaped or encoded them."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress

from govlab_common.known_secrets import MASK

SHORTEST_SECRET = 6  # a shorter one would be found in ordinary text

_ESCAPED_LETTER = re.compile(r"\\u00(3[0-9]|[46][1-9a-fA-F]|[57][0-9aA])")


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        forms = {form for value in values for form in _forms(value) if _is_long(form)}
        patterns = ["".join(map(_spellings, form)) for form in sorted(forms, key=len, reverse=True)]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def hide(self, text: str) -> str:
        if self._pattern is None:
            return text
        text = self._pattern.sub(MASK, text)
        # JSON may escape even a letter. A pattern that allowed for it would be far slower.
        plain, count = _ESCAPED_LETTER.subn(lambda found: chr(int(found[1], 16)), text)
        return self._pattern.sub(MASK, plain) if count and self._pattern.search(plain) else text


def _is_long(form: str) -> bool:
    return len(form) >= SHORTEST_SECRET


def _forms(value: str) -> list[str]:
    """`Bearer KEY` has its key, `a=KEY; b=KEY` its cookies, and `Basic …` its password."""
    scheme, _, credential = value.strip().partition(" ")
    if ";" in value or "=" in scheme.rstrip("="):
        return [value, *(cookie.partition("=")[2].strip() for cookie in value.split(";"))]
    forms = [value.strip(), credential.strip()]
    forms += [base64.b64encode(form.encode()).decode() for form in forms if _is_long(form)]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(credential).decode().partition(":")
            forms.append(password or user)
    return forms


def _spellings(character: str) -> str:
    """As it is, or as JSON, a URL or HTML writes it."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    encoded = f"\\\\{{1,4}}u{code:04x}|%(?:25)?{code:02x}|&#x{code:x};|&#{code};|&[a-z]{{2,4}};"
    return f"(?:(?i:{encoded})|\\\\{{0,3}}{re.escape(character)})"
