"""The SDK's server over a set of route tools. It knows no transport."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from internal_api.gateway.bridge.calls import RouteCaller
from internal_api.gateway.bridge.tools import RouteTool, tools_version
from internal_api.gateway.requests import CLIENT_ID, REQUEST_ID, new_request_id

STDIO_CLIENT = "stdio"


def create_server(name: str, tools: Mapping[str, RouteTool], caller: RouteCaller) -> Server[Any]:
    async def list_tools(_: object, params: types.PaginatedRequestParams | None) -> Any:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "Unknown cursor: the list has one page.")
        return types.ListToolsResult(tools=[route.tool for route in tools.values()])

    async def call_tool(context: ServerRequestContext, params: types.CallToolRequestParams) -> Any:
        if params.name not in tools:
            message = f"Unknown tool {params.name[:80]!r}. The tools are: {', '.join(tools)}."
            raise MCPError(types.INVALID_PARAMS, message)
        if context.request is None:
            origin = STDIO_CLIENT, new_request_id()
        else:
            origin = context.request.scope[CLIENT_ID], context.request.scope[REQUEST_ID]
        return await caller.call(tools[params.name], params.arguments or {}, *origin)

    server = Server(
        name,
        version=tools_version(version("govlab"), tools.values()),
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
