"""What `govlab-api inspect` prints: the tools, what was mended or skipped, and how to connect."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial

from internal_api.gateway.bridge.search import CALL_READ, DESCRIBE, SEARCH
from internal_api.gateway.bridge.tools import Endpoint, characters_of
from internal_api.gateway.oauth.settings import Scopes
from internal_api.gateway.openapi.document import Json, as_text
from internal_api.gateway.openapi.model import Operation, Skipped

WRITING_SECONDS = 20  # Stripe's 460 schemas take one

_ENTRY = """\
servers:
  {name}:
    transport: http
    url: {base_url}{path}
    timeout_seconds: {seconds:g}
    oauth:
      grant_type: client_credentials
      token_url: {base_url}/oauth/token
      client_id: ${{GOVLAB_CLIENT_ID:-lab-client}}
      client_secret: ${{GOVLAB_CLIENT_SECRET:-lab-secret}}
      scope: {scope}
"""
_SKILL = """\
---
name: {skill}
description: {description}
allowed-tools:
{tools}
  - divide
---

{steps}
Answer only from what the tools return. If a reply says that it was cut, ask for less.
To change a scale, as from cents, use `divide`.
"""


class Inspection:
    def __init__(
        self, endpoints: Mapping[str, Endpoint], scopes: Scopes, base_url: str, call_seconds: float
    ) -> None:
        self._seconds = min(call_seconds + 10, 3600)  # so that the gateway's own error arrives
        self._endpoints = endpoints
        self._scopes = scopes
        self._base_url = base_url
        self._path, self._first = next(iter(endpoints.items()))

    def as_json(self) -> Json:
        """`tools` has every operation on offer. `listed` is what a client's list holds."""
        listed = [tool for endpoint in self._endpoints.values() for tool in endpoint.tools]
        return {
            "tools": [
                each.as_tool() | {"method": each.method, "path": each.path, "mended": each.mended}
                for endpoint in self._endpoints.values()
                for each in _written(endpoint)
            ],
            "skipped": [asdict(each) for each in self._skipped()],
            "warnings": self._first.catalog.warnings,
            "mode": "search" if self._first.search else "all",
            "listed": [tool["name"] for tool in listed],
            "characters": characters_of(listed),
            "mcp_yaml": self._entry(),
            "skill": self._skill(),
        }

    def lines(self) -> Iterator[str]:
        for path, endpoint in self._endpoints.items():
            yield from _endpoint_lines(path, endpoint)
        by_reason = defaultdict(list)
        for each in self._skipped():
            by_reason[each.reason].append(each.operation)
        for reason, operations in by_reason.items():
            yield f"\nSkipped, since {reason} ({len(operations)}):\n  {', '.join(operations)}"
        yield from (f"\nWarning: {warning}" for warning in self._first.catalog.warnings)
        yield f"\nSave as config/mcp.yaml, or add to its servers:\n\n{self._entry()}"
        yield f"Save as skills/{self._skill_name()}/SKILL.md:\n\n{self._skill()}".rstrip()

    def _skipped(self) -> list[Skipped]:
        served = {
            (each.method, each.path)
            for endpoint in self._endpoints.values()
            if endpoint is not self._first
            for each in endpoint.catalog.operations
        }
        return [s for s in self._first.catalog.skipped if (s.method, s.path) not in served]

    def _entry(self) -> str:
        writes = any(operation.writes for operation in self._first.catalog.operations)
        scope = " ".join(self._scopes.names) if writes else self._scopes.read
        name = self._first.name
        return _ENTRY.format(
            name=name, base_url=self._base_url, path=self._path, scope=scope, seconds=self._seconds
        )

    def _skill_name(self) -> str:
        return "-".join(re.findall("[a-z0-9]+", self._first.name.lower()))

    def _skill(self) -> str:
        endpoint, prefix = self._first, f"{self._first.name}_"
        names = [prefix + tool["name"] for tool in endpoint.tools]
        if not all(re.fullmatch(r"[\w-]{1,64}", name) for name in names):
            names = [f"{prefix}*"]  # a client must respell such a name for its model
        steps = "Call the tool that fits the question. Ask for what it needs and you do not know."
        if endpoint.search:
            steps = (
                f"Find the operation with `{prefix}{SEARCH}`, read its arguments with "
                f"`{prefix}{DESCRIBE}`, and call it with `{prefix}{CALL_READ}` or the tool that "
                "its `call_with` names."
            )
        about = " ".join(endpoint.catalog.title.split()) or endpoint.name
        return _SKILL.format(
            skill=self._skill_name(),
            description=json.dumps(f"Questions and tasks for {about}.", ensure_ascii=False),
            tools="\n".join(f"  - {name}" for name in names),
            steps=steps,
        )


def _written(endpoint: Endpoint) -> Iterator[Operation]:
    """A search writes a schema only when asked. All could take minutes, so late ones are cut."""
    deadline = time.monotonic() + WRITING_SECONDS
    for each in endpoint.catalog.operations:
        if endpoint.search and time.monotonic() >= deadline:
            each = replace(each, write_schema=partial(each.write_schema, outline=True))
        yield each


def _endpoint_lines(path: str, endpoint: Endpoint) -> Iterator[str]:
    operations = endpoint.catalog.operations
    how = "through search, as" if endpoint.search else "as"
    yield (
        f"{endpoint.name}, at {path}: {len(operations)} operations, {how} "
        f"{len(endpoint.tools)} tools in {characters_of(endpoint.tools):,} characters."
    )
    width = min(max((len(operation.name) for operation in operations), default=0), 44)
    for operation in _written(endpoint):
        size = characters_of([operation.as_tool()])
        route = as_text(f"{operation.method} {operation.path}", 200)
        yield f"  {operation.name:<{width}} {size:>6,}  {route}"
        yield from (f"      note: {note}" for note in operation.mended)
