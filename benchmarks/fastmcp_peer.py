"""The baseline: fastmcp, with no auth and no log. It runs under fastmcp's own Python.

`PORT http|sse lab OUR_PATHS…` is `from_fastapi` over our routes.
`PORT http|sse openapi FILE UPSTREAM` is `from_openapi`.
"""

import asyncio
import sys
from pathlib import Path

import httpx2
import uvicorn
import uvloop
import yaml
from fastmcp import FastMCP  # type: ignore[import-not-found]


async def serve(server: FastMCP, port: str, transport: str) -> None:
    # The same mode as ours: stateless, with JSON replies.
    options = {"stateless_http": True, "json_response": True} if transport == "http" else {}
    app = server.http_app(path="/mcp", transport=transport, **options)
    config = uvicorn.Config(
        app, port=int(port), log_level="error", timeout_keep_alive=600, timeout_graceful_shutdown=1
    )
    await uvicorn.Server(config).serve()


def read(file: str) -> object:
    return yaml.load(Path(file).read_bytes(), yaml.CSafeLoader)


async def main(port: str, transport: str, kind: str, *source: str) -> None:
    if kind == "openapi":
        async with httpx2.AsyncClient(base_url=source[1], trust_env=False) as client:
            await serve(FastMCP.from_openapi(read(source[0]), client), port, transport)
        return
    sys.path += source  # last, so that fastmcp keeps its own libraries
    from internal_api.routes import create_api
    from internal_api.sources import open_source

    async with open_source("demo") as demo:
        await serve(FastMCP.from_fastapi(create_api(demo)), port, transport)


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.run(main(*sys.argv[1:]))
