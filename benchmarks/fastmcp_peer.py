"""The baseline: `fastmcp.from_fastapi` over our routes, with no auth and no log.

It runs under fastmcp's own Python: `python fastmcp_peer.py PORT http|sse OUR_PATHS…`.
"""

import asyncio
import sys

import uvicorn
import uvloop
from fastmcp import FastMCP  # type: ignore[import-not-found]


async def serve(port: int, transport: str) -> None:
    from internal_api.routes import create_api
    from internal_api.sources import open_source

    async with open_source("demo") as source:
        server = FastMCP.from_fastapi(create_api(source))
        # The same mode as ours: stateless, with JSON replies.
        options = {"stateless_http": True, "json_response": True} if transport == "http" else {}
        app = server.http_app(path="/mcp", transport=transport, **options)
        config = uvicorn.Config(
            app, port=port, log_level="error", timeout_keep_alive=600, timeout_graceful_shutdown=1
        )
        await uvicorn.Server(config).serve()


if __name__ == "__main__":
    sys.path += sys.argv[3:]  # last, so that fastmcp keeps its own libraries
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.run(serve(int(sys.argv[1]), sys.argv[2]))
