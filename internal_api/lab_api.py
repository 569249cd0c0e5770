"""The lab's API, as the gateway takes one."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import params
from pydantic import BeforeValidator
from pydantic_settings import BaseSettings, SettingsConfigDict

from govlab_common.environment import read_settings
from internal_api.gateway.bridge.tools import tools_from_openapi
from internal_api.gateway.service import Api
from internal_api.routes import create_api
from internal_api.sources import open_source
from internal_api.sources.protocol import SourceKind

# A GET route with this tag becomes a tool of the server with this name, at this path.
ENDPOINTS = {"lab": ("internal-api", "/mcp"), "analysis": ("analysis-api", "/analysis/mcp")}


class LabSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GOVLAB_", env_ignore_empty=True)

    data: Annotated[SourceKind, BeforeValidator(lambda text: text.strip().lower())] = "demo"


@asynccontextmanager
async def open_lab(guards: Sequence[params.Depends]) -> AsyncIterator[Api]:
    async with open_source(read_settings(LabSettings).data) as source:
        app = create_api(source, guards)
        endpoints = {
            path: (name, tools_from_openapi(app.openapi(), tag))
            for tag, (name, path) in ENDPOINTS.items()
        }
        yield Api(app, endpoints, lambda: source.fingerprint, source.directory)
