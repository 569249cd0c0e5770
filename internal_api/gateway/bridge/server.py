"""The SDK's server over an endpoint's tools. It knows no transport."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from starlette.types import Scope

from internal_api.gateway.bridge.calls import OperationCaller
from internal_api.gateway.bridge.results import json_result
from internal_api.gateway.bridge.search import DESCRIBE, SEARCH
from internal_api.gateway.bridge.tools import Endpoint
from internal_api.gateway.openapi.document import Json, as_text
from internal_api.gateway.openapi.model import ArgumentError
from internal_api.gateway.requests import BEARER, REQUEST_ID, new_request_id


class ToolServer:
    def __init__(self, endpoint: Endpoint, caller: OperationCaller) -> None:
        self._endpoint = endpoint
        self._caller = caller
        self.names = dict.fromkeys(tool["name"] for tool in endpoint.tools)
        self.sdk: Server[Any] = Server(
            endpoint.name,
            version=endpoint.version(version("govlab")),
            on_list_tools=self._on_list,
            on_call_tool=self._on_call,
            # Some clients ask for these lists unprompted, and take an error for a broken server.
            on_list_prompts=_always(types.ListPromptsResult(prompts=[])),
            on_list_resources=_always(types.ListResourcesResult(resources=[])),
            on_list_resource_templates=_always(
                types.ListResourceTemplatesResult(resource_templates=[])
            ),
            # No argument is mirrored in a header. Unless told, the SDK lists the tools to find out.
            get_tool_input_schema=lambda _: None,
        )
        self.sdk.middleware.clear()  # the SDK's OpenTelemetry spans, which nothing here exports
        self.info = self.sdk.server_info_stamp

    async def call(self, name: str, arguments: Json, scope: Scope | None) -> Json:
        """The result of one of `names`. Stdio has no HTTP request, and so no `scope`."""
        search = self._endpoint.search
        try:
            if search is None:
                operation = self._endpoint.operations[name]
            elif name == SEARCH:
                return json_result(search.find(arguments))
            elif name == DESCRIBE:
                return json_result(search.describe(arguments))
            else:
                operation, arguments = search.chosen(name, arguments)
        except ArgumentError as error:
            return self._caller.refuse(error)
        if scope is None:
            return await self._caller.call(operation, arguments, None, new_request_id())
        return await self._caller.call(operation, arguments, scope[BEARER], scope[REQUEST_ID])

    async def _on_list(self, _: object, params: types.PaginatedRequestParams | None) -> Any:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "Unknown cursor: the list has one page.")
        return types.ListToolsResult.model_validate({"tools": self._endpoint.tools})

    async def _on_call(
        self, context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> Any:
        if params.name not in self.names:
            known = as_text(", ".join(self.names))
            message = f"Unknown tool {params.name[:80]!r}. The tools are: {known}."
            raise MCPError(types.INVALID_PARAMS, message)
        scope = None if context.request is None else context.request.scope
        return await self.call(params.name, params.arguments or {}, scope)


def _always(result: types.Result) -> Callable[..., Awaitable[Any]]:
    async def handle(*_: object) -> types.Result:
        return result

    return handle
