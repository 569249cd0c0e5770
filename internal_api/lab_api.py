"""The lab's API, as the gateway takes one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator
from pydantic_settings import BaseSettings, SettingsConfigDict

from govlab_common.environment import read_settings
from internal_api.gateway.bridge.api import Api, Plan
from internal_api.gateway.bridge.tools import Endpoint
from internal_api.gateway.oauth.settings import Scopes
from internal_api.gateway.openapi.catalog import Selection, read_catalog
from internal_api.gateway.openapi.document import Document
from internal_api.gateway.openapi.operations import Rules
from internal_api.gateway.upstreams.app import AppUpstream
from internal_api.gateway.upstreams.protocol import MAX_REPLY_BYTES
from internal_api.routes import create_api
from internal_api.sources import open_source
from internal_api.sources.protocol import SourceKind

# A GET route with this tag becomes a tool of the server with this name, at this path.
ENDPOINTS = {"lab": ("internal-api", "/mcp"), "analysis": ("analysis-api", "/analysis/mcp")}
CALL_SECONDS = 120  # a series may fetch many years from the official APIs


class LabSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GOVLAB_", env_ignore_empty=True)

    data: Annotated[SourceKind, BeforeValidator(lambda text: text.strip().lower())] = "demo"


@asynccontextmanager
async def open_lab() -> AsyncIterator[Api]:
    async with open_source(read_settings(LabSettings).data) as source:
        app = create_api(source)
        document, rules = Document(app.openapi(), "The lab's API"), Rules(output_schemas=True)
        endpoints = {
            path: Endpoint(name, read_catalog(document, Selection(include=[tag]), rules))
            for tag, (name, path) in ENDPOINTS.items()
        }
        yield Api(
            AppUpstream(app),
            endpoints,
            CALL_SECONDS,
            MAX_REPLY_BYTES,  # the routes page their own replies
            check=source.directory,
            data_version=lambda: source.fingerprint,
            create_rest=partial(create_api, source),
        )


LAB = Plan(open_lab, Scopes("gov:read"))
