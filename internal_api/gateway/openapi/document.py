"""A description, with its references. Its parts may have any shape, so read them by `as_…`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urljoin

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from govlab_common.errors import ConfigError, GovlabError

Json = dict[str, Any]

MAX_REFERENCE_CHAIN = 32


class FlawError(Exception):
    """A part of the description cannot be used. The message says why, as a clause."""


class Document:
    def __init__(
        self, root: Any, name: str, uri: str = "", read: Callable[[str], Any] | None = None
    ) -> None:
        """`read` gives the content of another file, by its URI, or raises GovlabError."""
        self.root = as_dict(root)
        self.is_swagger = str(self.root.get("swagger")).startswith("2")
        if not (self.is_swagger or str(self.root.get("openapi")).startswith("3")):
            raise ConfigError(
                f"{name} is not a description in Swagger 2 or OpenAPI 3.",
                "Give the JSON or YAML itself, such as /openapi.json, and not its web page.",
            )
        self._read = read
        self._other_file = cache(self._read_other_file)
        registry: Registry[Any] = Registry(retrieve=self._retrieve)  # type: ignore[call-arg]
        self._resolver = registry.with_resource(uri, Resource.opaque(root)).resolver(uri)
        self.lookup = cache(self._lookup)
        self.has_other_files = any(part["$ref"][:1] != "#" for part in _references(root))

    def follow(self, part: Any) -> Json:
        """The part that a chain of references ends in, under the keys that stand beside them."""
        part = as_dict(part)
        for _ in range(MAX_REFERENCE_CHAIN):
            if "$ref" not in part:
                return dict(part)
            beside = {key: value for key, value in part.items() if key != "$ref"}
            part = as_dict(self.lookup(str(part["$ref"]))) | beside
        raise FlawError("a reference leads back to itself")

    def _lookup(self, reference: str) -> Any:
        try:
            return self._resolver.lookup(reference).contents
        except (Unresolvable, ValueError, TypeError) as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, GovlabError):
                cause = cause.__cause__
            why = "leads nowhere"
            if isinstance(cause, GovlabError):
                why = f"is not read: {cause.cause.rstrip('.')}"
            raise FlawError(f"the reference {reference[:120]} {why}") from None

    def _retrieve(self, uri: str) -> Resource[Any]:
        found = self._other_file(uri)
        if isinstance(found, GovlabError):
            raise found
        return Resource.opaque(found)

    def _read_other_file(self, uri: str) -> Any:
        """A failure is returned, so that it is remembered too."""
        if self._read is None:
            return GovlabError("it is outside the description")
        try:
            content = self._read(uri)
        except GovlabError as error:
            return error
        for part in _references(content):  # then a part means the same wherever it is used
            with suppress(ValueError):  # its lookup will say so
                part["$ref"] = urljoin(uri, part["$ref"])
        return content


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
