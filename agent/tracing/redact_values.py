"""Secrets that are known by their exact value: those in use, and the environment's."""

import base64
import json
import os
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus, unquote

from govlab_common.known_secrets import MASK, URL_PASSWORD, is_secret_setting

MIN_SECRET = 4  # shorter values stand in too much honest text
MIN_DISTINCT = 8  # from this length a secret is hidden even inside a longer word


class ExactValues:
    def __init__(self) -> None:
        self.spellings: tuple[str, ...] = ()

    def add(self, value: str | None) -> None:
        """Also as a URL, JSON or Base64 would spell it."""
        value = (value or "").strip()
        if len(value) >= MIN_SECRET and value not in self.spellings and value not in MASK:
            longest_first = sorted({*self.spellings, *_spellings(value)}, key=len, reverse=True)
            self.spellings = tuple(longest_first)

    def hide(self, text: str) -> str:
        for secret in self.spellings:
            if secret not in text:
                continue
            if len(secret) >= MIN_DISTINCT:
                text = text.replace(secret, MASK)
            else:
                text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, text)
        return text


def environment_secrets(names: re.Pattern[str]) -> Iterator[tuple[str, bool]]:
    """Each value, and whether it is surely a secret. `names` matches a secret's name."""
    for client in os.environ.get("GOVLAB_EXTRA_CLIENTS", "").split(","):
        yield client.partition(":")[2], True
    for name, value in os.environ.items():
        # Short values are placeholders, such as OPENAI_API_KEY=ollama.
        if len(value) >= MIN_DISTINCT and name.endswith("_KEY"):
            yield value, is_secret_setting(name, value)
        elif len(value) >= MIN_DISTINCT and names.search(name):
            yield value, True
        elif password := URL_PASSWORD.search(value):
            yield unquote(password["secret"]), True


def _spellings(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    spellings = {secret, quote(raw), quote(raw, safe=""), quote_plus(raw), repr(secret)[1:-1]}
    spellings |= {json.dumps(secret, ensure_ascii=escape)[1:-1] for escape in (True, False)}
    if len(raw) >= MIN_DISTINCT:
        # Inside longer Base64 text a value has three spellings, by where it starts.
        for skip in range(3):
            whole_groups = raw[skip : len(raw) - (len(raw) - skip) % 3]
            spellings.add(base64.b64encode(whole_groups).decode())
    return spellings
