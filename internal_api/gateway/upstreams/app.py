"""A FastAPI app in this process: a request goes through its ASGI interface, with no socket."""

import asyncio
import importlib
import logging
import sys
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import uvicorn
from fastapi import FastAPI
from starlette.types import Message, Scope
from uvicorn.lifespan.on import LifespanOn

from govlab_common.errors import ConfigError, GovlabError
from internal_api.gateway.openapi.model import READ_METHODS, Operation, Request
from internal_api.gateway.problems import server_failure
from internal_api.gateway.upstreams.protocol import MAX_REPLY_BYTES, Headers, Reply, all_headers
from internal_api.gateway.upstreams.routing import AppRoutes

STARTUP_SECONDS, SHUTDOWN_SECONDS = 120, 5

log = logging.getLogger("govlab.server")


class AppUpstream:
    def __init__(self, app: FastAPI, headers: Headers | None = None) -> None:
        self._app = app
        self._headers = {b"host": b"localhost"} | (headers or {})
        self._routes = AppRoutes(app)
        self._state: dict[str, Any] = {}
        self._running: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        config = uvicorn.Config(self._app, lifespan="on", ws="none", log_config=None)
        lifespan = LifespanOn(config)
        self._state = lifespan.state
        try:
            await asyncio.wait_for(lifespan.startup(), STARTUP_SECONDS)
        except TimeoutError:
            cause = f"The app did not start within {STARTUP_SECONDS} s."
            raise GovlabError(cause, "Check what its lifespan waits for.") from None
        if lifespan.should_exit:
            raise GovlabError("The app failed to start.", "The log above has the cause.")
        try:
            yield
        finally:
            if self._running:
                await asyncio.wait(self._running, timeout=SHUTDOWN_SECONDS)
            await asyncio.wait([asyncio.create_task(lifespan.shutdown())], timeout=SHUTDOWN_SECONDS)

    def check_route(self, operation: Operation, request: Request) -> None:
        self._routes.check(operation, request)

    async def send(self, request: Request, request_id: str) -> Reply:
        """The app has a task of its own, as it may go on with background work after its reply."""
        root = self._app.root_path  # its router takes this off the path
        scope = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": "http",
            "root_path": root,
            "path": root + unquote(request.path),
            "raw_path": (root + request.path).encode(),
            "query_string": request.query.encode(),
            "headers": all_headers(self._headers, request, request_id),
            "client": ("127.0.0.1", 0),
            "server": ("localhost", 80),
            "state": dict(self._state),
        }
        exchange = _Exchange(request.body)
        task = asyncio.create_task(self._run(scope, exchange, request_id))
        self._running.add(task)
        try:
            reply = await exchange.reply
        except asyncio.CancelledError:
            if request.method in READ_METHODS:  # a write is not left half done
                task.cancel()
            raise
        if not reply.is_whole:
            task.cancel()
        return reply

    async def _run(self, scope: Scope, exchange: "_Exchange", request_id: str) -> None:
        try:
            await self._app(scope, exchange.receive, exchange.send)
            if not exchange.is_complete:
                raise RuntimeError("The app returned without finishing its reply.")
        except (Exception, SystemExit):  # sys.exit() ends only its call
            if not exchange.reply.cancelled():
                exchange.finish(Reply.of(server_failure(request_id)))
        else:
            exchange.finish()
        finally:
            self._running.discard(asyncio.current_task())


class _Exchange:
    """The server's side of ASGI, for one request."""

    def __init__(self, body: bytes) -> None:
        self.reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self.is_complete = False
        self._unread: bytes | None = body
        self._head = Reply(500)
        self._body = bytearray()

    async def receive(self) -> Message:
        if self._unread is None:
            await asyncio.wait([self.reply])
            return {"type": "http.disconnect"}
        body, self._unread = self._unread, None
        return {"type": "http.request", "body": body, "more_body": False}

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._head.status = message["status"]
            for name, value in message.get("headers", ()):
                self._head.add_header(name, value)
            return
        if self.reply.done():
            raise OSError("The caller has left.")
        self._body += message.get("body", b"")
        self._head.is_whole = len(self._body) <= MAX_REPLY_BYTES
        self.is_complete = not message.get("more_body") or not self._head.is_whole
        # After a 500, Starlette raises the exception, whose text is for the log alone.
        if self.is_complete and self._head.status != 500:
            self.finish()
        elif not self.is_complete:
            await asyncio.sleep(0)  # a stream that never waits must not keep the deadline away

    def finish(self, failure: Reply | None = None) -> None:
        if not self.reply.done():
            self._head.body = bytes(self._body)
            self.reply.set_result(failure or self._head)


def _refuse_namesake(package: str, folder: Path) -> None:
    """The course has learners call their package internal_api, as ours is."""
    own, loaded = (folder / package).resolve(), sys.modules.get(package)
    found_in = [Path(one).resolve() for one in getattr(loaded, "__path__", ())]
    if found_in and own.is_dir() and own not in found_in:
        raise ConfigError(
            f"The app's package, {package}, has the name of one that govlab runs on.",
            "Rename it, or run the app with uvicorn and use --openapi with its /openapi.json.",
        )


def import_app(name: str, folder: Path) -> FastAPI:
    """`name` is `MODULE:ATTRIBUTE`, looked for in `folder` first, or `FILE.py:ATTRIBUTE`."""
    module, _, attribute = name.rpartition(":")
    if not module or not attribute:
        raise ConfigError(f"--app {name} names no app.", "Write MODULE:ATTRIBUTE, as in main:app.")
    if module.endswith(".py"):
        file = (folder / Path(module).expanduser()).resolve()
        folder, module = file.parent, file.stem
        while (folder / "__init__.py").exists():
            folder, module = folder.parent, f"{folder.name}.{module}"
    _refuse_namesake(module.partition(".")[0], folder)
    sys.path.insert(0, str(folder.resolve()))
    try:
        app = getattr(importlib.import_module(module), attribute)
    except (Exception, SystemExit) as error:
        frames = [
            f for f in traceback.extract_tb(error.__traceback__)[1:] if "importlib" not in f[0]
        ]
        where = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        raise ConfigError(
            f"Cannot import {name}: {type(error).__name__}: {error}{where}.",
            "Run in the app's folder or give its file, with its packages installed beside govlab.",
        ) from None
    if not isinstance(app, FastAPI):
        raise ConfigError(
            f"{name} is a {type(app).__name__}, and not a FastAPI app.",
            "Name the app itself, or run it and use --openapi.",
        )
    return app
