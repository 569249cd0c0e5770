"""Puts a server together around an API, for as long as it runs.

A request passes the gate (Host, Origin, limits) and goes to an MCP endpoint, to OAuth, to a
probe, or to the API's REST routes if it exposes them. A tool call becomes a request to the API.
"""

import gc
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache, partial

from fastapi import params
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from govlab_common.errors import GovlabError
from internal_api.gateway.bridge.api import Api, Plan
from internal_api.gateway.bridge.calls import OperationCaller
from internal_api.gateway.bridge.endpoint import open_endpoint
from internal_api.gateway.bridge.server import ToolServer
from internal_api.gateway.bridge.stdio import run_on_stdio
from internal_api.gateway.bridge.streams import Streams
from internal_api.gateway.http.gate import Gate
from internal_api.gateway.http.logs import JsonLog
from internal_api.gateway.http.monitor import QUIET, Monitor
from internal_api.gateway.oauth.security import open_security
from internal_api.gateway.problems import refusal
from internal_api.gateway.requests import ROUTE
from internal_api.gateway.settings import ServerSettings


@dataclass(frozen=True)
class Service:
    app: ASGIApp
    drain: Callable[[float], Awaitable[None]]  # gives calls so many seconds, then ends streams


@asynccontextmanager
async def open_service(
    plan: Plan, settings: ServerSettings, monitor: Monitor, workers: int
) -> AsyncIterator[Service]:
    async with AsyncExitStack() as stack:
        security = await stack.enter_async_context(open_security(settings, plan.scopes, workers))
        api = await stack.enter_async_context(plan.open())
        monitor.log.install()
        streams = Streams(settings.max_streams, workers, monitor.streams)
        caller = OperationCaller(api, plan.secrets, monitor.tool_call, security.calls)

        async def readiness(_: object) -> Response:
            try:
                if api.check:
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
        for path, endpoint in api.endpoints.items():
            tools = ToolServer(endpoint, caller)
            mcp = await stack.enter_async_context(open_endpoint(tools, path, streams))
            paths = [path, f"{path}/", f"{path}/messages", f"{path}/messages/"]
            mounted |= dict.fromkeys(paths, security.protect(mcp, path))
            described = {**tools.info, "tools": endpoint.tools}
            routes.append(Route(f"{path}/tools", JSONResponse(described), methods=["GET"]))
        quiet |= mounted.keys()
        rest = _rest_routes(api, security.data_dependencies)
        others = Router([*routes, *security.routes], redirect_slashes=False, default=rest)
        prefix = settings.path_prefix

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            path = _under_prefix(scope, prefix) if prefix else scope["path"]
            scope[QUIET] = path in quiet
            if path in mounted:
                scope[ROUTE] = path
            await mounted.get(path, others)(scope, receive, send)

        async def drain(seconds: float) -> None:
            await caller.finish(seconds)
            streams.end_all()

        yield Service(Gate(app, settings.host_names, monitor.request), drain)


async def serve_stdio(plan: Plan, settings: ServerSettings, path: str) -> None:
    """Whoever starts the process already has its user's rights, so there is no token or limit."""
    monitor = Monitor(JsonLog(settings.log_level.upper(), keys=plan.secrets).install())
    wire = sys.stdout
    try:
        with redirect_stdout(sys.stderr):  # an app may print as it starts and stops
            async with plan.open() as api:
                monitor.log.install()
                caller = OperationCaller(api, plan.secrets, monitor.tool_call)
                gc.enable()
                with redirect_stdout(wire):
                    await run_on_stdio(ToolServer(api.endpoints[path], caller).sdk)
    finally:
        monitor.log.flush()


def _rest_routes(api: Api, guards: Sequence[params.Depends]) -> ASGIApp:
    if api.create_rest is None:
        return refusal(404, "not_found", "Only tools are served here. /mcp/tools lists them.")
    create = cache(partial(api.create_rest, guards))  # at its first request, for a quick start

    async def rest(scope: Scope, receive: Receive, send: Send) -> None:
        await create()(scope, receive, send)

    return rest


def _under_prefix(scope: Scope, prefix: str) -> str:
    """The path within the server, whether or not the proxy took its prefix off."""
    path: str = scope["path"]
    if path.startswith(f"{prefix}/"):
        path = path.removeprefix(prefix)
    scope["root_path"], scope["path"] = prefix, prefix + path
    return path
