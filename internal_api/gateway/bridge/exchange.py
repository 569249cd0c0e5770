"""Answers a well-formed tool call, after the SDK's own checks.

The SDK's transports and its runner pass each request through sessions, tasks and streams that
cost as much as the call. Whatever is unusual or wrong is left to them to refuse.
"""

from mcp.shared.inbound import InboundModernRoute, classify_inbound_request
from mcp.types import SERVER_INFO_META_KEY, JSONRPCRequest
from mcp.types.methods import validate_client_request
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json, to_json
from starlette.types import Scope

from internal_api.gateway.bridge.server import ToolServer
from internal_api.gateway.openapi.document import Json, as_dict
from internal_api.gateway.requests import BODY, HEADERS

_USUAL_ACCEPT = (b"application/json, text/event-stream", b"text/event-stream, application/json")


def read_message(scope: Scope) -> Json:
    """The JSON-RPC message of a plain POST, or an empty one."""
    headers = scope[HEADERS]
    is_plain = (
        scope["method"] == "POST"
        and headers.get(b"content-type") == b"application/json"
        and len(headers) == len(scope["headers"])  # none is repeated
    )
    try:
        return as_dict(from_json(scope[BODY])) if is_plain else {}
    except ValueError:
        return {}


def is_tool_call(tools: ToolServer, message: Json, revision: str) -> bool:
    if message.get("method") != "tools/call":
        return False
    try:
        request = JSONRPCRequest.model_validate(message)
        validate_client_request(request.method, revision, request.params)
    except ValueError:
        return False
    return message["params"]["name"] in tools.names


async def reply_to(tools: ToolServer, call: Json, scope: Scope, revision: str) -> Json:
    result = await tools.call(call["params"]["name"], call["params"].get("arguments") or {}, scope)
    if revision in HANDSHAKE_PROTOCOL_VERSIONS:
        del result["resultType"]
    else:
        result.setdefault("_meta", {})[SERVER_INFO_META_KEY] = tools.info
    return {"jsonrpc": "2.0", "id": call["id"], "result": result}


async def answer_tool_call(tools: ToolServer, scope: Scope) -> bytes | None:
    """On Streamable HTTP. None for a request that the SDK must take, of which nothing has run."""
    headers, message = scope[HEADERS], read_message(scope)
    revision = headers.get(b"mcp-protocol-version", b"").decode("latin-1")
    if headers.get(b"accept") not in _USUAL_ACCEPT or not is_tool_call(tools, message, revision):
        return None
    if revision not in HANDSHAKE_PROTOCOL_VERSIONS:
        named = {k.decode("latin-1"): v.decode("latin-1") for k, v in headers.items()}
        if not isinstance(classify_inbound_request(message, headers=named), InboundModernRoute):
            return None
    return to_json(await reply_to(tools, message, scope, revision))
