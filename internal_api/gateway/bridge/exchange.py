"""Answers a well-formed tool call on Streamable HTTP, after the SDK's own checks.

The SDK's stateless transport and its runner build a session, with tasks and streams, that costs
as much as the call. Whatever is unusual or wrong is left to them, and they word every refusal.
"""

from mcp.shared.inbound import InboundModernRoute, classify_inbound_request
from mcp.types import SERVER_INFO_META_KEY, JSONRPCRequest
from mcp.types.methods import validate_client_request
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json, to_json
from starlette.types import Scope

from internal_api.gateway.bridge.server import ToolServer
from internal_api.gateway.requests import BODY, HEADERS

_USUAL_ACCEPT = (b"application/json, text/event-stream", b"text/event-stream, application/json")


async def answer_tool_call(tools: ToolServer, scope: Scope) -> bytes | None:
    """The JSON-RPC reply, or None for a request that the SDK must take. Then nothing has run."""
    headers = scope[HEADERS]
    if not (
        scope["method"] == "POST"
        and headers.get(b"content-type") == b"application/json"
        and headers.get(b"accept") in _USUAL_ACCEPT
        and len(headers) == len(scope["headers"])  # none is repeated
    ):
        return None
    revision = headers.get(b"mcp-protocol-version", b"").decode("latin-1")
    try:
        body = from_json(scope[BODY])
        message = JSONRPCRequest.model_validate(body)
        if message.method != "tools/call":
            return None
        validate_client_request(message.method, revision, message.params)
    except ValueError:
        return None
    is_modern = revision not in HANDSHAKE_PROTOCOL_VERSIONS
    if is_modern:
        named = {k.decode("latin-1"): v.decode("latin-1") for k, v in headers.items()}
        if not isinstance(classify_inbound_request(body, headers=named), InboundModernRoute):
            return None
    name, arguments = body["params"]["name"], body["params"].get("arguments") or {}
    if name not in tools.names:
        return None
    result = await tools.call(name, arguments, scope)
    if is_modern:
        result.setdefault("_meta", {})[SERVER_INFO_META_KEY] = tools.info
    else:
        del result["resultType"]
    return to_json({"jsonrpc": "2.0", "id": message.id, "result": result})
