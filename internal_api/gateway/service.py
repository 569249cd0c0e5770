"""Puts a server together around an API, for as long as it runs.

A request passes the gate (Host, Origin, limits) and goes to an MCP endpoint, to OAuth, to a
probe, or to the API's REST routes. An MCP tool call becomes a request to that same API.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from fastapi import params
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from govlab_common.errors import GovlabError
from internal_api.gateway.bridge.calls import RouteCaller
from internal_api.gateway.bridge.endpoint import open_endpoint
from internal_api.gateway.bridge.server import create_server
from internal_api.gateway.bridge.stdio import run_on_stdio
from internal_api.gateway.bridge.streams import Streams
from internal_api.gateway.bridge.tools import RouteTool, listing
from internal_api.gateway.http.gate import Gate
from internal_api.gateway.http.logs import configure_logs
from internal_api.gateway.http.monitor import QUIET, ROUTE, Monitor
from internal_api.gateway.oauth.security import open_security
from internal_api.gateway.problems import refusal
from internal_api.gateway.settings import ServerSettings


@dataclass(frozen=True)
class Api:
    app: ASGIApp
    endpoints: Mapping[str, tuple[str, Mapping[str, RouteTool]]]  # by path: a name, and tools
    data_version: Callable[[], str]
    check: Callable[[], Awaitable[object]]  # raises GovlabError while the API cannot answer


# It is given the dependencies that guard its REST routes.
OpenApi = Callable[[Sequence[params.Depends]], AbstractAsyncContextManager[Api]]


@dataclass(frozen=True)
class Service:
    app: ASGIApp
    drain: Callable[[float], Awaitable[None]]  # gives calls so many seconds, then ends streams


@asynccontextmanager
async def open_service(
    open_api: OpenApi, settings: ServerSettings, monitor: Monitor, workers: int
) -> AsyncIterator[Service]:
    async with AsyncExitStack() as stack:
        security = await stack.enter_async_context(open_security(settings))
        api = await stack.enter_async_context(open_api(security.data_dependencies))
        streams = Streams(settings.max_streams, workers, monitor.streams)
        caller = RouteCaller(api.app, api.data_version, monitor.tool_call)

        async def readiness(_: object) -> Response:
            try:
                await api.check()
            except GovlabError as error:
                return refusal(503, "data_unavailable", f"{error.cause} {error.remedy}")
            if not security.state.available:
                return refusal(503, "state_unavailable", "GOVLAB_REDIS_URL does not answer.")
            return JSONResponse({"status": "ready"})

        routes = [
            Route("/healthz", JSONResponse({"status": "ok"}), methods=["GET"]),
            Route("/readyz", readiness),
            Route("/metrics", monitor.metrics),
        ]
        quiet = {route.path for route in routes}
        mounted: dict[str, ASGIApp] = {}
        for path, (name, tools) in api.endpoints.items():
            server = create_server(name, tools, caller)
            endpoint = await stack.enter_async_context(open_endpoint(server, path, streams))
            paths = [path, f"{path}/", f"{path}/messages", f"{path}/messages/"]
            mounted |= dict.fromkeys(paths, security.protect(endpoint, path))
            described = {"name": name, "version": server.version, "tools": listing(tools.values())}
            routes.append(Route(f"{path}/tools", JSONResponse(described), methods=["GET"]))
        quiet |= mounted.keys()
        others = Router([*routes, *security.routes], redirect_slashes=False, default=api.app)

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


async def serve_stdio(open_api: OpenApi, settings: ServerSettings, path: str) -> None:
    """Whoever starts the process already has its user's rights, so there is no token or limit."""
    monitor = Monitor(configure_logs(settings.log_level))
    async with open_api(()) as api:
        caller = RouteCaller(api.app, api.data_version, monitor.tool_call)
        await run_on_stdio(create_server(*api.endpoints[path], caller))
