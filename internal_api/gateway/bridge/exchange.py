"""Hands a well-formed tool call straight to the SDK's runner.

For a request of the 2025 revisions, the SDK's stateless transport builds a session, with its
tasks and streams, that costs as much as the call. Here the same checks run without one.
Whatever is unusual or wrong is left to that transport, which words every refusal.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import anyio
from mcp import MCPError
from mcp.server import Server
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp.types import JSONRPCRequest, RequestId
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.types import Scope

from internal_api.gateway.requests import BODY, HEADERS

_USUAL_ACCEPT = (b"application/json, text/event-stream", b"text/event-stream, application/json")


async def answer_tool_call(server: Server[Any], scope: Scope) -> bytes | None:
    """The JSON-RPC reply, or None for a request that the SDK's transport must take."""
    headers = scope[HEADERS]
    if not (
        scope["method"] == "POST"
        and headers.get(b"content-type") == b"application/json"
        and headers.get(b"accept") in _USUAL_ACCEPT
        and len(headers) == len(scope["headers"])  # none is repeated
    ):
        return None
    try:
        body = from_json(scope[BODY])
        message = JSONRPCRequest.model_validate(body)
    except ValueError:
        return None
    if message.method != "tools/call" or not (connection := _connection(body, headers)):
        return None
    exchange = _Exchange(message.id, ServerMessageMetadata(request_context=Request(scope)))
    try:
        runner = ServerRunner(server, connection, {})
        result = await runner.on_request(exchange, message.method, message.params)
    except (MCPError, ValidationError):  # raised before any route runs
        return None
    return to_json({"jsonrpc": "2.0", "id": message.id, "result": result})


def _connection(body: dict[str, Any], raw_headers: dict[bytes, bytes]) -> Connection | None:
    headers = {k.decode("latin-1"): v.decode("latin-1") for k, v in raw_headers.items()}
    revision = headers.get("mcp-protocol-version", "")
    if revision in HANDSHAKE_PROTOCOL_VERSIONS:
        return Connection.from_envelope(revision, None, None)
    route = classify_inbound_request(body, headers=headers)
    if not isinstance(route, InboundModernRoute):
        return None
    # The runner validates the client's name and capabilities, and no tool reads them.
    return Connection.from_envelope(route.protocol_version, None, None)


@dataclass
class _Exchange:
    """The SDK's DispatchContext for one request and one reply, with nothing in between."""

    request_id: RequestId
    message_metadata: ServerMessageMetadata
    transport: ClassVar = TransportContext(kind="streamable-http", can_send_request=False)
    can_send_request: ClassVar = False

    @cached_property
    def cancel_requested(self) -> anyio.Event:
        return anyio.Event()

    async def send_raw_request(self, method: str, *_: Any, **__: Any) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, *_: Any, **__: Any) -> None:
        """A JSON reply has no room for notifications."""

    progress = notify
