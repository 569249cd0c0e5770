"""Puts the server together. Run it with `python -m internal_api.mcp_server`.

A request passes the gate (Host, Origin, limits) and goes to an MCP endpoint, to OAuth, to a
probe, or to the REST API. An MCP tool call becomes a request to that same API.
"""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from govlab_common.errors import GovlabError
from internal_api.bridge.calls import RouteCaller
from internal_api.bridge.endpoint import open_endpoint
from internal_api.bridge.server import create_server
from internal_api.bridge.stdio import run_on_stdio
from internal_api.bridge.streams import Streams
from internal_api.bridge.tools import listing, tools_from_openapi
from internal_api.oauth import open_security
from internal_api.operation.gate import Gate
from internal_api.operation.logs import configure_logs
from internal_api.operation.monitor import QUIET, ROUTE, Monitor
from internal_api.operation.replies import refusal
from internal_api.operation.serving import Service
from internal_api.routes import create_api
from internal_api.settings import ServerSettings
from internal_api.sources import open_source

# A GET route with this tag becomes a tool of the server with this name, at this path.
ENDPOINTS = {"lab": ("internal-api", "/mcp"), "analysis": ("analysis-api", "/analysis/mcp")}


@asynccontextmanager
async def open_service(
    settings: ServerSettings, monitor: Monitor, workers: int
) -> AsyncIterator[Service]:
    async with AsyncExitStack() as stack:
        source = await stack.enter_async_context(open_source(settings.data))
        security = await stack.enter_async_context(open_security(settings))
        api = create_api(source, security.data_dependencies)
        streams = Streams(settings.max_streams, workers, monitor.streams)
        caller = RouteCaller(api, lambda: source.fingerprint, monitor.tool_call)

        async def readiness(_: object) -> Response:
            try:
                await source.directory()
            except GovlabError as error:
                return refusal(503, "data_unavailable", f"{error.cause} {error.remedy}")
            if not await security.ready():
                return refusal(503, "state_unavailable", "GOVLAB_REDIS_URL does not answer.")
            return JSONResponse({"status": "ready"})

        routes = [
            Route("/healthz", _constant({"status": "ok"})),
            Route("/readyz", readiness),
            Route("/metrics", monitor.metrics),
        ]
        quiet = {route.path for route in routes}
        mounted: dict[str, ASGIApp] = {}
        for tag, (name, path) in ENDPOINTS.items():
            tools = tools_from_openapi(api.openapi(), tag)
            server = create_server(name, tools, caller)
            endpoint = await stack.enter_async_context(open_endpoint(server, path, streams))
            paths = [path, f"{path}/", f"{path}/messages", f"{path}/messages/"]
            mounted |= dict.fromkeys(paths, security.protect(endpoint, path))
            described = {"name": name, "version": server.version, "tools": listing(tools.values())}
            routes.append(Route(f"{path}/tools", _constant(described)))
        quiet |= mounted.keys()
        others = Router([*routes, *security.routes], redirect_slashes=False, default=api)

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            path = scope["path"]
            scope[QUIET] = path in quiet
            if path in mounted:
                scope[ROUTE] = path
            await mounted.get(path, others)(scope, receive, send)

        async def drain(seconds: float) -> None:
            await caller.finish(seconds)
            streams.end_all()

        yield Service(Gate(app, settings.host_names, monitor.request), drain)


async def serve_stdio(settings: ServerSettings, tag: str) -> None:
    """Whoever starts the process already has its user's rights, so there is no token or limit."""
    monitor = Monitor(configure_logs(settings.log_level))
    async with open_source(settings.data) as source:
        api = create_api(source)
        caller = RouteCaller(api, lambda: source.fingerprint, monitor.tool_call)
        tools = tools_from_openapi(api.openapi(), tag)
        await run_on_stdio(create_server(ENDPOINTS[tag][0], tools, caller))


def _constant(content: object) -> Callable[[object], Awaitable[Response]]:
    async def reply(_: object) -> Response:
        return JSONResponse(content)

    return reply


if __name__ == "__main__":
    from internal_api.cli import main

    sys.argv.insert(1, "serve")
    main()
