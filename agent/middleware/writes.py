"""Asks before a tool that is not read-only runs, and tells the user what became of the call."""

import asyncio
import itertools
import json
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from langchain_core.messages import ToolMessage

from agent.connections.config import ServerConfig
from agent.connections.faults import Fault
from agent.connections.results import TOOK_EFFECT
from agent.graph import CallTool, Middleware, ToolRequest, tool_output
from agent.tracing.redact import Redactor

Outcome = Literal["done", "failed", "unknown", "refused"]
# Gets a tool's name and its arguments, and says whether it may run.
Approve = Callable[[str, dict[str, Any]], Awaitable[bool]]

_IN_WORDS: dict[Outcome, str] = {
    "done": "took effect",
    "failed": "ended in an error",
    "unknown": "may have taken effect: no reply came",
    "refused": "was refused, and not sent",
}
_NOBODY_TO_ASK = "It needs a person's yes: ask at a terminal, or give --yes."
WROTE = "wrote"  # in the metadata of a reply whose call took effect
_MAX_SHOWN = 300
log = logging.getLogger("govlab")


@dataclass(frozen=True)
class Write:
    tool: str
    arguments: dict[str, Any]
    outcome: Outcome


_recorded: ContextVar[list[Write] | None] = ContextVar("writes", default=None)


@contextmanager
def recorded_writes() -> Iterator[list[Write]]:
    """The writing calls of the block, in the order of their ends."""
    writes: list[Write] = []
    token = _recorded.set(writes)
    try:
        yield writes
    finally:
        _recorded.reset(token)


def may_write(request: ToolRequest) -> bool:
    """A server's tool does unless it says otherwise. A local one does only if it says so."""
    return bool(request.tool) and _metadata(request).get("read_only") is False


class WritesMiddleware(Middleware):
    """With no `approve`, nobody is there to ask."""

    def __init__(
        self, servers: Mapping[str, ServerConfig], approve: Approve | None, redactor: Redactor
    ) -> None:
        self._confirm = {name: server.confirm for name, server in servers.items()}
        self._approve = approve
        self._redactor = redactor.for_model
        self._one_at_a_time = asyncio.Lock()
        self._numbers = itertools.count(1)

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        if not may_write(request) or isinstance(request.arguments, str):
            return await call(request)
        arguments = self._redactor.value(request.arguments)
        confirm = self._confirm.get(_metadata(request).get("server", ""))
        if self._approve and confirm != "never":
            async with self._one_at_a_time:  # a person sees each outcome before the next question
                if not await self._approve(request.name, arguments):
                    return self._refuse(request, arguments, "The user said no.")
                return await self._run(request, arguments, call)
        if confirm == "writes":
            return self._refuse(request, arguments, _NOBODY_TO_ASK)
        return await self._run(request, arguments, call)

    async def _run(
        self, request: ToolRequest, arguments: dict[str, Any], call: CallTool
    ) -> ToolMessage:
        outcome: Outcome = "unknown"  # as it stays after Ctrl-C, a timeout or a lost connection
        try:
            reply = await call(request)
            outcome = _outcome_of(reply)
            reply.response_metadata[WROTE] = outcome == "done"
            return reply
        except Fault as fault:
            if fault.status and fault.status < 500 and fault.status != 408:
                outcome = "failed"
            raise
        finally:
            self._tell(Write(request.name, arguments, outcome))

    def _refuse(self, request: ToolRequest, arguments: dict[str, Any], why: str) -> ToolMessage:
        self._tell(Write(request.name, arguments, "refused"), why)
        return request.error(f"{request.name} was not run. {why}", refused=True)

    def _tell(self, write: Write, why: str = "") -> None:
        """At once, since there may never be an answer to carry it."""
        if (writes := _recorded.get()) is not None:
            writes.append(write)
        shown = json.dumps(write.arguments, ensure_ascii=False)
        shown = shown if len(shown) <= _MAX_SHOWN else f"{shown[:_MAX_SHOWN]}…"
        told = f"{write.tool} {shown} {_IN_WORDS[write.outcome]}. {why}".rstrip()
        log.info("write %d: %s", next(self._numbers), told)


def _metadata(request: ToolRequest) -> dict[str, Any]:
    return (request.tool and request.tool.metadata) or {}


def _outcome_of(reply: ToolMessage) -> Outcome:
    if reply.status == "success":
        return "done"
    if reply.response_metadata.get("refused"):
        return "refused"
    error = tool_output(reply)
    problem = error if isinstance(error, dict) else {}
    if problem.get("status") in (502, 504):  # a gateway's API fell silent, perhaps after acting
        return "unknown"
    return "done" if problem.get(TOOK_EFFECT) is True else "failed"
