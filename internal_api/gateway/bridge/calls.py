"""A tool call is a real GET request, sent through the API's ASGI app without a socket."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from pydantic_core import from_json
from starlette.responses import Response
from starlette.types import ASGIApp, Message

from internal_api.gateway.bridge.tools import RouteTool
from internal_api.gateway.problems import refusal, server_failure
from internal_api.gateway.requests import CLIENT_ID, REQUEST_ID

CALL_SECONDS = 120
MAX_ARGUMENT_LENGTH = 4096


class ArgumentError(ValueError):
    """The arguments cannot be written as a request. The route itself checks their values."""


@dataclass(slots=True)
class Reply:
    status: int
    body: bytes = b""
    retry_after: int | None = None

    @classmethod
    def of(cls, response: Response) -> "Reply":
        return cls(response.status_code, bytes(response.body))


@dataclass(frozen=True)
class RouteCaller:
    api: ASGIApp
    data_version: Callable[[], str]
    # Told of each call: the tool, the client, and what the result's `_meta` says of the request.
    observe: Callable[[str, str, Mapping[str, Any]], None]
    _deadlines: set[asyncio.Timeout] = field(default_factory=set)  # of the calls under way

    async def call(
        self, route: RouteTool, arguments: Mapping[str, Any], client_id: str, request_id: str
    ) -> dict[str, Any]:
        """The tool's result, as it goes on the wire."""
        started = time.perf_counter()
        try:
            path, query = request_target(route, arguments)
        except ArgumentError as error:
            path, query = route.path, []
            reply = Reply.of(refusal(422, "invalid_request", str(error)))
        else:
            reply = await self._get(path, query, client_id, request_id)
        request = {
            "method": "GET",
            "path": f"{path}?{'&'.join(map('='.join, query))}" if query else path,
            "status": reply.status,
            "duration_ms": round((time.perf_counter() - started) * 1000, 3),
            "request_id": request_id,
            "data": self.data_version(),
        }
        self.observe(route.tool.name, client_id, request)
        failed = not 200 <= reply.status < 300
        text = _error_text(reply) if failed else reply.body.decode(errors="replace")
        result = {
            "content": [{"type": "text", "text": text}],
            "isError": failed,
            "resultType": "complete",
            "_meta": {"govlab/request": request},
        }
        if not failed and route.tool.output_schema:
            result["structuredContent"] = from_json(reply.body)
        return result

    async def finish(self, seconds: float) -> None:
        """Return when no call is under way. After `seconds`, those that are get an error."""
        last_moment = asyncio.get_running_loop().time() + seconds
        busy = True
        while busy or self._deadlines:
            # One quiet turn more, for a call that is on its way in or a reply on its way out.
            busy = bool(self._deadlines)
            for deadline in self._deadlines:
                if not deadline.expired():
                    deadline.reschedule(last_moment)
            await asyncio.sleep(0.1)

    async def _get(
        self, path: str, query: list[tuple[str, str]], client_id: str, request_id: str
    ) -> Reply:
        scope = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "http_version": "1.1",
            "method": "GET",
            "scheme": "http",
            "root_path": "",
            "path": path,
            "query_string": "&".join([f"{k}={quote(v, safe='')}" for k, v in query]).encode(),
            "headers": [(b"host", b"localhost")],
            CLIENT_ID: client_id,
            REQUEST_ID: request_id,
        }
        reply = Reply(500)

        async def send(message: Message) -> None:
            if message["type"] == "http.response.start":
                reply.status = message["status"]
                if reply.status >= 400:
                    wait = dict(message.get("headers", ())).get(b"retry-after", b"")
                    reply.retry_after = int(wait) if wait.isdigit() else None
            else:
                reply.body += message.get("body", b"")

        deadline = asyncio.timeout(CALL_SECONDS)
        self._deadlines.add(deadline)
        try:
            async with deadline:
                await self.api(scope, _empty_body, send)
        except TimeoutError:
            detail = f"The route took over {CALL_SECONDS} s, or the server is stopping. Try again."
            return Reply.of(refusal(504, "timeout", detail))
        except Exception:
            return Reply.of(server_failure(request_id))
        finally:
            self._deadlines.remove(deadline)
        return reply


def request_target(
    route: RouteTool, arguments: Mapping[str, Any]
) -> tuple[str, list[tuple[str, str]]]:
    """The request's path and query, neither percent-encoded. A null counts as left out."""
    known = route.tool.input_schema["properties"]
    in_path: dict[str, str] = {}
    query: list[tuple[str, str]] = []
    for name, value in arguments.items():
        # HTTP would ignore a misspelt filter, and answer another question than the one asked.
        if name not in known:
            raise ArgumentError(f"No argument is named {name[:40]!r}. Use: {', '.join(known)}.")
        if value is None:
            continue
        if name in route.path_names:
            in_path[name] = _as_text(name, value)
            # A slash in a year would move a part of it into the argument before.
            if "/" in in_path[name] and known[name].get("type") != "string":
                raise ArgumentError(f"{name} takes one value. Make one call for each.")
        elif isinstance(value, list) and known[name].get("type") == "array":
            query += [(name, _as_text(name, item)) for item in value]
        else:
            query.append((name, _as_text(name, value)))
    if missing := [name for name in route.path_names if not in_path.get(name)]:
        raise ArgumentError(f"Give a value for {' and '.join(sorted(missing))}.")
    return route.path.format_map(in_path), query


def _as_text(name: str, value: object) -> str:
    if isinstance(value, list | dict):
        raise ArgumentError(f"{name} takes one value. Make one call for each.")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if len(text) > MAX_ARGUMENT_LENGTH:
        raise ArgumentError(f"{name} is over the limit of {MAX_ARGUMENT_LENGTH:,} characters.")
    return text


def _error_text(reply: Reply) -> str:
    """The route's problem, with the status and the wait that HTTP gives outside the body."""
    try:
        problem = {**from_json(reply.body)}
    except (ValueError, TypeError):
        problem = {"detail": reply.body[:200].decode(errors="replace") or "Check the arguments."}
    problem["status"] = reply.status
    if reply.retry_after is not None:
        problem.setdefault("retry_after", reply.retry_after)
    return json.dumps(problem, ensure_ascii=False, separators=(",", ":"))


async def _empty_body() -> Message:
    return {"type": "http.request", "body": b"", "more_body": False}
