"""Tries a tool call again after a rate limit, a passing 5xx or a lost connection."""

import re

from langchain_core.messages import ToolMessage

from agent.connections.backoff import back_off
from agent.connections.faults import WAIT_OR_RAISE_LIMIT, Fault, Retry
from agent.graph import CallTool, Middleware, ToolRequest, tool_output
from govlab_common.retries import Attempts, RetryPolicy
from govlab_common.retry_after import parse_retry_after

_LIMIT_IN_WORDS = re.compile(r"\b429\b.{0,40}(too many requests|rate.limit)", re.IGNORECASE)
_WAIT_IN_WORDS = re.compile(r"retry.after\W{0,3}(\w{3}, .{20} GMT|\d+(?:\.\d+)?)", re.IGNORECASE)


class RetryMiddleware(Middleware):
    def __init__(self, policy: RetryPolicy | None = None) -> None:
        self._policy = policy or RetryPolicy()

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        metadata = (request.tool and request.tool.metadata) or {}
        if "server" not in metadata:
            # A fault from here is a failed boot, told late: no retry would connect again.
            return await call(request)
        attempts = Attempts(self._policy)
        while True:
            try:
                reply = await call(request)
            except Fault as fault:
                if fault.retry is Retry.NEVER:
                    raise
                if fault.retry is Retry.IF_READ_ONLY and not metadata.get("read_only"):
                    why = f"{request.name} may have taken effect, so it was not tried again."
                    raise Fault(f"{fault.cause} {why}", fault.remedy) from None
                await back_off(request.name, fault, attempts)
                continue
            limit = _rate_limit(request, reply)
            if limit is None:
                return reply
            await back_off(request.name, limit, attempts)


def _rate_limit(request: ToolRequest, reply: ToolMessage) -> Fault | None:
    """A 429 that came as a tool error: a problem in JSON, or words."""
    if reply.status != "error":
        return None
    error = tool_output(reply)
    if isinstance(error, dict):
        if error.get("status") not in (429, "429"):
            return None
        waits = [wait for key, wait in error.items() if re.fullmatch("(?i)retry.?after", key)]
    elif _LIMIT_IN_WORDS.search(reply.text[:500]):
        waits = _WAIT_IN_WORDS.findall(reply.text[:500])
    else:
        return None
    return Fault(
        f"{request.name} is over its server's rate limit (HTTP 429).",
        WAIT_OR_RAISE_LIMIT,
        Retry.ALWAYS,
        status=429,
        retry_after=parse_retry_after(waits[0]) if waits else None,
    )
