"""The SDK's server over an endpoint's tools. It knows no transport."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from internal_api.gateway.bridge.calls import OperationCaller
from internal_api.gateway.bridge.results import json_result
from internal_api.gateway.bridge.search import DESCRIBE, SEARCH
from internal_api.gateway.bridge.tools import Endpoint
from internal_api.gateway.openapi.document import as_text
from internal_api.gateway.openapi.model import ArgumentError
from internal_api.gateway.requests import BEARER, REQUEST_ID, new_request_id


def create_server(endpoint: Endpoint, caller: OperationCaller) -> Server[Any]:
    names = dict.fromkeys(tool["name"] for tool in endpoint.tools)

    async def list_tools(_: object, params: types.PaginatedRequestParams | None) -> Any:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "Unknown cursor: the list has one page.")
        return types.ListToolsResult.model_validate({"tools": endpoint.tools})

    async def call_tool(context: ServerRequestContext, params: types.CallToolRequestParams) -> Any:
        name, arguments = params.name, params.arguments or {}
        if name not in names:
            message = f"Unknown tool {name[:80]!r}. The tools are: {as_text(', '.join(names))}."
            raise MCPError(types.INVALID_PARAMS, message)
        try:
            if not endpoint.search:
                operation = endpoint.operations[name]
            elif name == SEARCH:
                return json_result(endpoint.search.find(arguments))
            elif name == DESCRIBE:
                return json_result(endpoint.search.describe(arguments))
            else:
                operation, arguments = endpoint.search.chosen(name, arguments)
        except ArgumentError as error:
            return caller.refuse(error)
        if context.request is None:
            return await caller.call(operation, arguments, None, new_request_id())
        scope = context.request.scope
        return await caller.call(operation, arguments, scope[BEARER], scope[REQUEST_ID])

    server = Server(
        endpoint.name,
        version=endpoint.version(version("govlab")),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # Some clients ask for these lists unprompted, and take an error for a broken server.
        on_list_prompts=_always(types.ListPromptsResult(prompts=[])),
        on_list_resources=_always(types.ListResourcesResult(resources=[])),
        on_list_resource_templates=_always(
            types.ListResourceTemplatesResult(resource_templates=[])
        ),
        # No argument is mirrored in a header. Unless told, the SDK lists the tools to find out.
        get_tool_input_schema=lambda _: None,
    )
    server.middleware.clear()  # the SDK's OpenTelemetry spans, which nothing here exports
    return server


def _always(result: types.Result) -> Callable[..., Awaitable[Any]]:
    async def handle(*_: object) -> types.Result:
        return result

    return handle
