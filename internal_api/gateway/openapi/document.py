"""A description, with its references. Its parts may have any shape, so read them by `as_…`."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urldefrag, urljoin

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from govlab_common.errors import ConfigError

Json = dict[str, Any]

MAX_REFERENCE_CHAIN = 32


class FlawError(Exception):
    """A part of the description cannot be used. The message says why, as a clause."""


class Document:
    def __init__(self, root: Any, name: str, uri: str = "") -> None:
        self.root = as_dict(root)
        self.is_swagger = str(self.root.get("swagger")).startswith("2")
        if not (self.is_swagger or str(self.root.get("openapi")).startswith("3")):
            raise ConfigError(
                f"{name} is not a description in Swagger 2 or OpenAPI 3.",
                "Give the JSON or YAML itself, such as /openapi.json, and not its web page.",
            )
        self.unread: dict[str, str] = {}  # why not, by the URI of a file that is referred to
        self.uri = uri
        self._registry: Registry[Any] = Registry().with_resource(uri, Resource.opaque(root))
        self.lookup = cache(self._lookup)

    def add(self, uri: str, content: Any) -> set[str]:
        """Take in one of the description's files. Gives the URIs of those that it refers to."""
        self._registry = self._registry.with_resource(uri, Resource.opaque(content))
        files = set()
        for part in _references(content):
            if uri != self.uri or not part["$ref"].startswith("#"):
                with suppress(ValueError):  # its lookup will say so
                    part["$ref"] = urljoin(uri, part["$ref"])  # to mean the same wherever used
                    files.add(urldefrag(part["$ref"]).url)
        return files

    def follow(self, part: Any) -> Json:
        """The part that a chain of references ends in, under the keys that stand beside them."""
        part = as_dict(part)
        for _ in range(MAX_REFERENCE_CHAIN):
            if "$ref" not in part:
                return dict(part)
            beside = {key: value for key, value in part.items() if key != "$ref"}
            part = as_dict(self.lookup(str(part["$ref"]))) | beside
        raise FlawError("a reference leads back to itself")

    def follow_or_empty(self, part: Any) -> Json:
        with suppress(FlawError):
            return self.follow(part)
        return {}

    def _lookup(self, reference: str) -> Any:
        try:
            return self._registry.resolver(self.uri).lookup(reference).contents
        except (Unresolvable, ValueError, TypeError):
            cause = self.unread.get(reference.partition("#")[0], "").rstrip(".")
            why = f"is not read: {cause}" if cause else "leads nowhere"
            shown = reference.rpartition("@")[2]  # with no password
            raise FlawError(f"the reference {shown[-120:]} {why}") from None


def _references(root: Any) -> Iterator[Json]:
    """Each part that has a `$ref`, once, however many YAML aliases share it."""
    waiting: list[Any] = [[root]]
    seen = set()
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict) and isinstance(part.get("$ref"), str):
            yield part
        for inner in part.values() if isinstance(part, dict) else part:
            if isinstance(inner, dict | list) and id(inner) not in seen:
                seen.add(id(inner))
                waiting.append(inner)


def as_dict(part: Any) -> Json:
    return part if isinstance(part, dict) else {}


def as_list(part: Any) -> list[Any]:
    return part if isinstance(part, list) else []


def as_text(part: Any, limit: int = 1000) -> str:
    if type(part) not in (str, int):  # YAML reads an unquoted id or tag such as 2024 as a number
        return ""
    text = str(part).strip().encode(errors="replace").decode()  # JSON can hold half an emoji
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def is_true(part: Any) -> bool:
    return part is True or as_text(part).lower() in ("true", "yes")
