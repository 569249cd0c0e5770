"""Runs the app under uvicorn, in one process or several, and stops it gracefully."""

import logging
import os
import tempfile
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.supervisors import Multiprocess

from govlab_common.errors import GovlabError
from internal_api.bridge.streams import Streams
from internal_api.oauth import check_binding
from internal_api.operation.listening import listen
from internal_api.operation.logs import configure_logs
from internal_api.operation.monitor import SHARED_FOLDER
from internal_api.settings import ServerSettings

OpenApp = Callable[[ServerSettings, Streams], AbstractAsyncContextManager[ASGIApp]]

SHUTDOWN_SECONDS = 8
# Longer than the 60 s for which nginx keeps an idle connection, so that it closes first.
KEEP_ALIVE_SECONDS = 75

log = logging.getLogger("govlab.server")


def serve(open_app: OpenApp, settings: ServerSettings, workers: int) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    check_binding(settings.host)
    sockets = listen(settings.host, settings.port)
    configure_logs(settings.log_level)
    worker = Worker(open_app, settings, workers)
    config = uvicorn.Config(
        worker,
        workers=workers,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=60,
    )
    if workers == 1:
        try:
            uvicorn.Server(config).run(sockets)
        except SystemExit:
            raise worker.failure from None
        return
    with tempfile.TemporaryDirectory(prefix="govlab-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        Multiprocess(config, sockets).run()


class Worker:
    """The ASGI app that uvicorn runs. It opens the real one inside its own process."""

    def __init__(self, open_app: OpenApp, settings: ServerSettings, workers: int) -> None:
        self._open_app = open_app
        self._settings = settings
        self._workers = workers
        self._app: ASGIApp
        self.failure: BaseException = GovlabError("The server did not start.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            await self._app(scope, receive, send)
            return
        await receive()
        configure_logs(self._settings.log_level)
        streams = Streams(self._settings.max_streams, self._workers)
        try:
            async with self._open_app(self._settings, streams) as self._app:
                log.info("serving MCP at %s/mcp", self._settings.base_url)
                await send({"type": "lifespan.startup.complete"})
                await receive()
        except Exception as error:
            self.failure = error
            await send({"type": "lifespan.startup.failed"})
        else:
            await send({"type": "lifespan.shutdown.complete"})
