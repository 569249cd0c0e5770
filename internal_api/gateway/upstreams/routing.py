"""Keeps a path's values in their place: `A-100/cost` must not reach `/items/{sku}/cost`.

Encoding the slash is not enough, since many servers decode a path before they route it.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from internal_api.gateway.openapi.model import PLACEHOLDER, ArgumentError, Operation, Request

if TYPE_CHECKING:
    from fastapi import FastAPI

_ELSEWHERE = "With these values, the path would lead to another route than this operation's."


class DescribedRoutes:
    """For a service. It may have routes that it does not describe, so a slash needs leave."""

    def __init__(self, routes: Iterable[tuple[str, str]]) -> None:
        """Each method and path of the description, served or not."""
        self._routes = [(method, re.split("[?#]", path.lower())[0]) for method, path in routes]
        self._rivals = cache(self._find_rivals)

    def check(self, operation: Operation, request: Request) -> None:
        for argument, parameter in operation.parameters.items():
            value = request.path_values.get(parameter.name, "")
            if parameter.location == "path" and not parameter.takes_slashes and _splits(value):
                raise ArgumentError(
                    f"{argument} cannot hold a slash, which could lead to another route. "
                    f"If the API takes one there, serve it with --slashes {parameter.name}."
                )
        if request.path_values:
            # As the most lenient of servers would read it.
            path = re.sub(r"[/\\]+", "/", unquote(request.path)).strip().rstrip("/")
            if any(rival.fullmatch(path) for rival in self._rivals(operation)):
                raise ArgumentError(_ELSEWHERE)

    def _find_rivals(self, operation: Operation) -> list[re.Pattern[str]]:
        """Those that only some values lead to. Which of two a router prefers is not described."""
        start = operation.path.partition("{")[0].lower().split("/")[:-1]
        patterns = (
            _pattern(path)
            for method, path in self._routes
            if method == operation.method
            and all(a == b or "{" in b for a, b in zip(start, path.split("/"), strict=False))
        )
        return [each for each in patterns if not each.fullmatch(operation.path.rstrip("/"))]


class AppRoutes:
    """For an app, whose router can be asked, hidden routes and mounts included."""

    def __init__(self, app: "FastAPI") -> None:
        from fastapi.routing import iter_route_contexts

        routes = iter_route_contexts(app.routes)
        self._routes: list[Any] = [route for route in routes if hasattr(route, "path_regex")]
        self._candidates = cache(self._find_candidates)

    def check(self, operation: Operation, request: Request) -> None:
        own, earlier = self._candidates(operation)
        path = unquote(request.path)
        found = own.match(path) if own else None
        if not found or found.groupdict() != request.path_values:
            names = " and ".join(request.path_values) or "it"
            raise ArgumentError(
                f"The path {operation.path} does not take the value of {names}. "
                "Give one value for each, with no stray slash."
            )
        for rival in earlier:
            if rival.match(path):
                raise ArgumentError(_ELSEWHERE)

    def _find_candidates(
        self, operation: Operation
    ) -> tuple[re.Pattern[str] | None, list[re.Pattern[str]]]:
        """The pattern of the operation's own route, and of those that the router tries first."""
        earlier: list[re.Pattern[str]] = []
        for route in self._routes:
            if not route.methods or operation.method in route.methods:
                if route.path_format == operation.path:
                    return route.path_regex, earlier
                earlier.append(route.path_regex)
        return None, earlier


def _splits(value: str) -> bool:
    """A proxy and the server behind it may each decode once."""
    return bool(re.search(r"[/\\]|%(25)*(2f|5c)", value, re.IGNORECASE))


def _pattern(path: str) -> re.Pattern[str]:
    texts = PLACEHOLDER.split(path.rstrip("/"))[::2]
    return re.compile("[^/]+".join(map(re.escape, texts)), re.IGNORECASE)
