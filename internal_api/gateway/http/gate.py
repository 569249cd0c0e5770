"""The first thing that a request meets: its id, the Host and Origin checks, and size limits."""

import asyncio
import re
import time
from collections.abc import Callable
from itertools import accumulate

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from internal_api.gateway.problems import refusal, server_failure
from internal_api.gateway.requests import BODY, HEADERS, REQUEST_ID, new_request_id
from internal_api.gateway.settings import host_name

MAX_BODY_BYTES = 256 * 1024
MAX_NESTING = 32
BODY_SECONDS = 10

_PLAIN_ID = re.compile(rb"[\w-]{8,64}")
_NOT_A_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[^][{}"]++', re.DOTALL)


class Gate:
    """Pure ASGI, since the HTTP kind of middleware breaks SSE."""

    def __init__(
        self, app: ASGIApp, host_names: frozenset[str], observe: Callable[[Scope, int, float], None]
    ) -> None:
        self._app = app
        self._host_names = host_names
        self._observe = observe

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        headers = scope[HEADERS] = dict(scope["headers"])
        given_id = headers.get(b"x-request-id")
        request_id = given_id.decode() if given_id and _PLAIN_ID.fullmatch(given_id) else None
        request_id = scope[REQUEST_ID] = request_id or new_request_id()
        status = 0
        body_is_unread = True

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                id_header = (b"x-request-id", request_id.encode())
                message["headers"] = [*message.get("headers", ()), id_header]
            await send(message)

        async def receive_again() -> Message:
            nonlocal body_is_unread
            if not body_is_unread:
                return await receive()
            body_is_unread = False
            return {"type": "http.request", "body": scope[BODY], "more_body": False}

        try:
            refused = self._check_sender(scope) or await _read_body(scope, receive)
            await (refused or self._app)(scope, receive_again, send_with_id)
        except Exception:
            failure = server_failure(request_id)
            if not status:
                await failure(scope, receive, send_with_id)
        finally:
            self._observe(scope, status, time.perf_counter() - started)

    def _check_sender(self, scope: Scope) -> Response | None:
        """A web page must not reach a local server, even under a name that it points here."""
        remedy = "If the name is this server's, add it to GOVLAB_ALLOWED_HOSTS."
        headers = scope[HEADERS]
        if len(headers) < len(scope["headers"]):
            names = [name for name, _ in scope["headers"]]
            if names.count(b"host") > 1 or names.count(b"origin") > 1:
                return refusal(400, "repeated_header", "Send Host and Origin once each.")
        if host_name(headers.get(b"host", b"").decode("latin-1")) not in self._host_names:
            return refusal(421, "unknown_host", f"The Host header is not allowed. {remedy}")
        origin = headers.get(b"origin")
        if origin is not None and host_name(origin.decode("latin-1")) not in self._host_names:
            return refusal(403, "unknown_origin", f"The Origin header is not allowed. {remedy}")
        return None


async def _read_body(scope: Scope, receive: Receive) -> Response | None:
    """Put the whole body in the scope, or give the reason not to."""
    headers = scope[HEADERS]
    size = int(headers.get(b"content-length", 0))
    chunks = []
    if size <= MAX_BODY_BYTES and (size or b"transfer-encoding" in headers):
        size, more = 0, True
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while more and size <= MAX_BODY_BYTES:
                    message = await receive()
                    if message["type"] != "http.request":
                        return refusal(400, "incomplete_body", "The body was cut short.")
                    chunks.append(message.get("body", b""))
                    size += len(chunks[-1])
                    more = message.get("more_body", False)
        except TimeoutError:
            detail = f"The body did not arrive within {BODY_SECONDS} s."
            return refusal(408, "slow_body", detail, {"Connection": "close"})
    if size > MAX_BODY_BYTES:
        return refusal(413, "body_too_large", f"A body has at most {MAX_BODY_BYTES:,} bytes.")
    scope[BODY] = b"".join(chunks)
    if nests_too_deep(scope[BODY]):
        return refusal(400, "nested_too_deep", f"JSON nests at most {MAX_NESTING} levels deep.")
    return None


def nests_too_deep(body: bytes) -> bool:
    """Counts the brackets outside strings, so that no parser has to recurse to find out."""
    if body.count(b"[") + body.count(b"{") <= MAX_NESTING:
        return False
    steps = (1 if bracket in b"[{" else -1 for bracket in _NOT_A_BRACKET.sub(b"", body))
    return any(depth > MAX_NESTING for depth in accumulate(steps))
