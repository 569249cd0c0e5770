"""What an operator sees of each request and tool call: a line in the log, and metrics."""

import logging
import os
from collections.abc import Mapping
from typing import Any

import prometheus_client as prometheus
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.responses import Response
from starlette.types import Scope

from internal_api.gateway.http.logs import JsonLog
from internal_api.gateway.requests import CLIENT_ID, REQUEST_ID, ROUTE

# Where several workers keep their counts. The library reads this variable when it is imported.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
QUIET = "govlab.quiet"

_SECONDS = (0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)


class Monitor:
    def __init__(self, log: JsonLog) -> None:
        self.log = log
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self._requests = prometheus.Counter(
            "govlab_http_requests", "HTTP requests.", ["route", "status"], registry=registry
        )
        self._calls = prometheus.Counter(
            "govlab_tool_calls", "MCP tool calls.", ["tool", "status"], registry=registry
        )
        self._call_seconds = prometheus.Histogram(
            "govlab_tool_call_seconds",
            "Time that a tool's route took.",
            ["tool"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.streams = prometheus.Gauge(
            "govlab_sse_streams",
            "Open SSE streams.",
            multiprocess_mode="livesum",
            registry=registry,
        )

    def request(self, scope: Scope, status: int, seconds: float) -> None:
        # The label is the route's template: a label for each path would grow without end.
        route = scope.get(ROUTE) or getattr(scope.get("route"), "path_format", "other")
        self._requests.labels(route, status).inc()
        # Probes would drown the log, and a tool call has a line of its own.
        level = logging.DEBUG if status < 400 and scope.get(QUIET) else logging.INFO
        if level >= self.log.level:
            fields = {
                "method": scope["method"],
                "path": scope["path"],
                "status": status,
                "duration_ms": round(seconds * 1000, 3),
                "request_id": scope[REQUEST_ID],
                "client_id": scope.get(CLIENT_ID),
            }
            self.log.write(level, "request", fields)

    def tool_call(self, tool: str, client_id: str, request: Mapping[str, Any]) -> None:
        self._calls.labels(tool, request["status"]).inc()
        self._call_seconds.labels(tool).observe(request["duration_ms"] / 1000)
        self.log.write(logging.INFO, "tool call", {"tool": tool, **request, "client_id": client_id})

    async def metrics(self, _: object) -> Response:
        registry = self._registry
        if SHARED_FOLDER in os.environ:
            registry = prometheus.CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return Response(
            prometheus.generate_latest(registry), media_type=prometheus.CONTENT_TYPE_LATEST
        )
