"""A user's own API, from the options: a FastAPI app, or a service with its description."""

import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.routing import Mount

from govlab_common.errors import ConfigError
from internal_api.gateway.bridge.api import Api, Plan
from internal_api.gateway.bridge.tools import Endpoint
from internal_api.gateway.oauth.settings import Scopes
from internal_api.gateway.openapi.catalog import Selection, read_catalog
from internal_api.gateway.openapi.document import Document
from internal_api.gateway.openapi.operations import Key, Rules, key_of, security_schemes
from internal_api.gateway.options import Options, is_url, read_options
from internal_api.gateway.upstreams.app import AppUpstream, import_app
from internal_api.gateway.upstreams.descriptions import load_file, load_url, origin_of, upstream_url
from internal_api.gateway.upstreams.protocol import Headers
from internal_api.gateway.upstreams.routing import DescribedRoutes
from internal_api.gateway.upstreams.service import ServiceUpstream

log = logging.getLogger("govlab.server")


@dataclass(frozen=True)
class Described:
    endpoint: Endpoint
    app: FastAPI | None
    url: str  # of a service, if one was given


def prepare(flags: dict[str, Any], config: Path | None) -> tuple[Options, Path]:
    """An app is imported before there is an event loop, as by uvicorn: it may run its own."""
    options, folder = read_options(flags, config)
    if options.app:
        with redirect_stdout(sys.stderr):
            import_app(options.app, folder)
    return options, folder


def plan_of(options: Options, folder: Path) -> Plan:
    if options.openapi and not (options.upstream or is_url(options.openapi)):
        raise ConfigError(
            "A description in a file needs --upstream: its `servers` are never trusted with a key.",
            "Add --upstream with the service's URL.",
        )
    return Plan(partial(_open, options, folder), scopes_of(options), options.read_headers()[1])


def scopes_of(options: Options) -> Scopes:
    return Scopes(f"{options.name}:read", f"{options.name}:write")


async def describe(options: Options, folder: Path) -> Described:
    """It starts nothing, and sends no request but for the description."""
    headers, _ = options.read_headers()
    app, url = None, ""
    if options.app:
        app = import_app(options.app, folder)
        document = _document_of(app, options.app)
    elif is_url(options.openapi):
        is_upstream = origin_of(options.upstream or options.openapi) == origin_of(options.openapi)
        document = await load_url(options.openapi, headers if is_upstream else {})
    else:
        document = await load_file(options.openapi)
    if options.upstream or is_url(options.openapi):
        url = upstream_url(document, options.upstream, options.openapi)
    selection = Selection(options.include, options.exclude, options.writes)
    catalog = read_catalog(document, selection, Rules(_keys(headers), frozenset(options.slashes)))
    if not headers and security_schemes(document):
        catalog.warnings.append("The API describes a key or a login, and no --header gives one.")
    for route in app.routes if app else ():
        if isinstance(route, Mount) and isinstance(route.app, FastAPI):
            catalog.warnings.append(f"The app mounted at {route.path} needs an --app of its own.")
    return Described(Endpoint(options.name, catalog, options.tools), app, url)


@asynccontextmanager
async def _open(options: Options, folder: Path) -> AsyncIterator[Api]:
    described = await describe(options, folder)
    catalog, (headers, _) = described.endpoint.catalog, options.read_headers()
    if not catalog.operations:
        first = "".join(f" For {s.operation}, {s.reason}." for s in catalog.skipped[:1])
        raise ConfigError(
            f"The API has no operation to serve.{first}",
            "`govlab-api inspect`, with the same options, gives each reason.",
        )
    for warning in catalog.warnings:
        log.warning("%s", warning)
    counts = {"operations": len(catalog.operations), "skipped": len(catalog.skipped)}
    fields = counts | {"upstream": described.url or options.app}
    log.info("read the API; `govlab-api inspect` has the details", extra={"fields": fields})
    upstream: AppUpstream | ServiceUpstream
    if described.app:
        upstream, check = AppUpstream(described.app, headers), None
    else:
        routes = [(each.method, each.path) for each in catalog.operations]
        routes += [(each.method, each.path) for each in catalog.skipped]
        upstream = ServiceUpstream(described.url, headers, DescribedRoutes(routes))
        check = upstream.check
    async with upstream.lifespan():
        yield Api(upstream, {"/mcp": described.endpoint}, options.timeout, options.max_reply, check)


def _document_of(app: FastAPI, name: str) -> Document:
    try:
        return Document(app.openapi(), name)
    except Exception as error:
        raise ConfigError(
            f"{name} cannot describe itself: {type(error).__name__}: {error}",
            "Mend the app until its /openapi.json answers.",
        ) from None


def _keys(headers: Headers) -> frozenset[Key]:
    cookies = [
        each.partition("=")[0].strip() for each in headers.get(b"cookie", b"").decode().split(";")
    ]
    named = [key_of("header", name.decode()) for name in headers]
    return frozenset([*named, *(key_of("cookie", name) for name in cookies if name)])
