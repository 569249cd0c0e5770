"""The REST API. A GET route tagged `lab` or `analysis` is also a tool on that MCP endpoint."""

from collections.abc import Sequence

from fastapi import FastAPI, params
from fastapi_offline import FastAPIOffline

from internal_api.routes import analysis, lab, problems, ranking
from internal_api.routes.query import route
from internal_api.sources.protocol import Source


def create_api(source: Source, dependencies: Sequence[params.Depends] = ()) -> FastAPI:
    """`dependencies` guard the data routes, and not /docs."""
    app = FastAPIOffline(
        title="govlab",
        summary="Spending and population of Brazilian municipalities.",
        version="1",
        redoc_url=None,
        redirect_slashes=False,
        responses=problems.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.source = source
    problems.answer_with_problems(app, source)
    for router in (lab.router, route.router, ranking.router, analysis.router):
        app.include_router(router, dependencies=dependencies)
    return app
