"""Runs the app under uvicorn, in one process or several, and stops it gracefully."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from starlette.types import Receive, Scope, Send
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from govlab_common.environment import read_settings
from govlab_common.errors import ConfigError, GovlabError
from internal_api.gateway.bridge.api import Plan
from internal_api.gateway.http.listening import listen
from internal_api.gateway.http.logs import JsonLog
from internal_api.gateway.http.monitor import SHARED_FOLDER, Monitor
from internal_api.gateway.http.protocol import BoundedHttp
from internal_api.gateway.oauth.settings import OAuthSettings, check_binding
from internal_api.gateway.service import Service, open_service
from internal_api.gateway.settings import ServerSettings

# Calls get the first to finish, and everything is cut at the second. Docker kills at 10 s.
DRAIN_SECONDS, SHUTDOWN_SECONDS = 6, 8
# Longer than the 60 s for which nginx keeps an idle connection, so that it closes first.
KEEP_ALIVE_SECONDS = 75
# A worker is silent while it imports, which takes long on a busy machine.
SILENT_WORKER_SECONDS = 30

log = logging.getLogger("govlab.server")


def serve(
    plan: Plan, settings: ServerSettings, workers: int, on_port: Callable[[], None] = lambda: None
) -> None:
    """Serve until SIGTERM or Ctrl-C. `on_port` is called once the port is ours."""
    check_binding(settings.host)
    if workers > 1 and not settings.redis_url and read_settings(OAuthSettings).rate_limit:
        raise ConfigError(
            f"{workers} workers would each keep a rate limit of their own.",
            "Set GOVLAB_REDIS_URL to a Valkey or Redis that they share, or GOVLAB_RATE_LIMIT=0 "
            "for no limit, or leave out --workers.",
        )
    _allow_many_sockets()
    sockets = listen(settings.host, settings.port)
    on_port()
    worker = Worker(plan, settings, workers)
    config = uvicorn.Config(
        worker,
        workers=workers,
        http=BoundedHttp,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=SILENT_WORKER_SECONDS,
        callback_notify=_stop_if_orphaned,
        timeout_notify=0,
    )
    if workers > 1:
        asyncio.run(worker.try_to_open())
        gc.enable()
        _supervise(config, sockets)
        return
    # uvicorn raises the signal again once it has stopped. A stop that was asked for is no failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    logging.getLogger("uvicorn.error").addFilter(lambda _: worker.failure is None)
    with suppress(SystemExit):
        uvicorn.Server(config).run(sockets)
    if worker.failure:
        raise worker.failure


def _supervise(config: uvicorn.Config, sockets: list[socket.socket]) -> None:
    """uvicorn replaces a worker that dies, and stops if one cannot start."""
    with tempfile.TemporaryDirectory(prefix="govlab-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        supervisor = Multiprocess(config, sockets)
        supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise GovlabError("A worker could not start.", "The log above has the cause.")


class Worker:
    """The ASGI app that uvicorn runs. It opens the real one inside its own process."""

    def __init__(self, plan: Plan, settings: ServerSettings, workers: int) -> None:
        self._open = partial(open_service, plan, settings, workers=workers)
        self._new_log = partial(JsonLog, settings.log_level.upper(), keys=plan.secrets)
        self._settings = settings
        self._workers = workers
        self._service: Service
        self.failure: Exception | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        else:
            await self._service.app(scope, receive, send)

    async def try_to_open(self) -> None:
        """Meet a wrong setting once, as a message, before there are workers to fail on it."""
        monitor = Monitor(self._new_log().install())
        async with self._open(monitor):
            pass

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        monitor = Monitor(self._new_log().install())
        stopping = _on_stop_signals()
        phase = "startup"
        try:
            async with self._open(monitor) as self._service:
                gc.freeze()  # what start-up made stays, so the collector need not walk it again
                gc.enable()
                url = f"{self._settings.base_url}/mcp"
                log.info("serving MCP at %s", url, extra={"fields": {"pid": os.getpid()}})
                await send({"type": "lifespan.startup.complete"})
                phase = "shutdown"
                await stopping.wait()
                log.info("stopping")
                await self._service.drain(DRAIN_SECONDS)
                await receive()
        except Exception as error:
            if self._workers > 1:
                log.exception("a worker failed")
            self.failure = error
        monitor.log.flush()
        await send({"type": f"lifespan.{phase}.{'failed' if self.failure else 'complete'}"})


def _on_stop_signals() -> asyncio.Event:
    """uvicorn tells an app of the shutdown only when its streams have ended, so listen too."""
    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
    handlers: dict[int, Any] = {}

    def handle(number: int, frame: object) -> None:
        loop.call_soon_threadsafe(stopping.set)
        handlers[number](number, frame)

    for number in uvicorn.server.HANDLED_SIGNALS:
        handlers[number] = signal.getsignal(number)
        signal.signal(number, handle)
    return stopping


async def _stop_if_orphaned() -> None:
    """A worker whose supervisor was killed would hold the port for ever."""
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        signal.raise_signal(signal.SIGTERM)


def _allow_many_sockets() -> None:
    """The usual soft limit, 1,024 or 256 files, is below the limit on streams."""
    if sys.platform == "win32":
        return
    with suppress(ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
