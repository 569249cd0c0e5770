"""A tool call is one HTTP request to the API, within a scope, a rate and a deadline."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from internal_api.gateway.bridge.api import Api
from internal_api.gateway.bridge.results import result_of
from internal_api.gateway.oauth.guard import CallGuard
from internal_api.gateway.oauth.tokens import Bearer
from internal_api.gateway.openapi.arguments import build_request
from internal_api.gateway.openapi.document import Json
from internal_api.gateway.openapi.model import ArgumentError, Operation, Request
from internal_api.gateway.problems import Problem, refusal
from internal_api.gateway.secrets import Secrets
from internal_api.gateway.upstreams.protocol import UNSURE_WRITE, Reply

STDIO_CLIENT = "stdio"


@dataclass(frozen=True)
class OperationCaller:
    api: Api
    secrets: Secrets
    # Told of each call: the tool, the client, and what the result's `_meta` says of the request.
    observe: Callable[[str, str, Mapping[str, Any]], None]
    guard: CallGuard | None = None  # stdio has none
    _deadlines: set[asyncio.Timeout] = field(default_factory=set)  # of the calls under way

    async def call(
        self,
        operation: Operation,
        arguments: Mapping[str, Any],
        bearer: Bearer | None,
        request_id: str,
    ) -> Json:
        """The tool's result, as it goes on the wire."""
        started, path = time.perf_counter(), operation.path
        try:
            if self.guard:
                await self.guard.admit_call(bearer, operation.writes)
            request = build_request(operation, arguments)
            self.api.upstream.check_route(operation, request)
            path = unquote(request.target)
            reply = await self._send(request, request_id, operation.writes)
        except ArgumentError as error:
            reply = _wrong(error)
        except Problem as problem:
            reply = Reply.of(problem.response())
        made = {
            "method": operation.method,
            "path": self.secrets.hide(path),
            "status": reply.status,
            "duration_ms": round((time.perf_counter() - started) * 1000, 3),
            "request_id": request_id,
        }
        if self.api.data_version:
            made["data"] = self.api.data_version()
        self.observe(operation.name, bearer.client_id if bearer else STDIO_CLIENT, made)
        result = result_of(reply, self.api.reply_characters, self.secrets)
        result["_meta"] = {"govlab/request": made}
        return result

    def refuse(self, error: ArgumentError) -> Json:
        return result_of(_wrong(error), self.api.reply_characters, self.secrets)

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

    async def _send(self, request: Request, request_id: str, writes: bool) -> Reply:
        deadline = asyncio.timeout(self.api.call_seconds)
        self._deadlines.add(deadline)
        try:
            async with deadline:
                return await self.api.upstream.send(request, request_id)
        except TimeoutError:
            detail = (
                f"The API did not answer within {self.api.call_seconds:g} s, or the server is "
                f"stopping. {UNSURE_WRITE if writes else 'Try again.'}"
            )
            return Reply.of(refusal(504, "timeout", detail))
        finally:
            self._deadlines.remove(deadline)


def _wrong(error: ArgumentError) -> Reply:
    return Reply.of(refusal(422, "invalid_request", str(error)))
