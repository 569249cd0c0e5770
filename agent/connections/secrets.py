"""The secrets that the connections hold, so that none comes back in a server's words."""

import re
from collections.abc import Callable, Mapping
from urllib.parse import parse_qsl, urlsplit

from agent.connections.config import ServerConfig
from govlab_common.known_secrets import KEY_SHAPES, MASK, is_secret_setting

# Hiding a shorter value could alter an honest result.
_SHORTEST_HIDDEN = 8
_OPTION = re.compile(r"(?<!\S)--([\w-]+)[ =](?!-)(\S+)")


class Secrets:
    def __init__(self, on_secret: Callable[[str], object]) -> None:
        self._on_secret = on_secret
        self._values: set[str] = set()

    def add(self, value: str | None) -> None:
        if value and value not in self._values:
            self._values.add(value)
            self._on_secret(value)

    def add_named(self, values: Mapping[str, str]) -> None:
        """Of variables or headers, those that hold a secret."""
        for name, value in values.items():
            if len(value) >= _SHORTEST_HIDDEN and is_secret_setting(name, value):
                self.add(re.sub(r"(?i)^(bearer|basic) +", "", value))

    def add_configured(self, server: ServerConfig) -> None:
        self.add_named(server.env | server.headers | dict(parse_qsl(urlsplit(server.url).query)))
        self.add_named(dict(_OPTION.findall(" ".join(server.args))))
        if oauth := server.oauth:
            self.add_named(oauth.extra_token_params)
            for secret in filter(None, (oauth.client_secret, oauth.refresh_token)):
                self.add(secret.get_secret_value())

    def hide(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            if len(value) >= _SHORTEST_HIDDEN:
                text = text.replace(value, MASK)
        for shape in KEY_SHAPES:  # a server has keys that we did not give it
            text = shape.sub(MASK, text)
        return text

    def quote(self, words: object) -> str:
        """Another program's words, fit for one line of a message."""
        return " ".join(self.hide(str(words)).split())[:300]
