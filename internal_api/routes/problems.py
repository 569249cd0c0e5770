"""The API's refusals and failures, as problems."""

from http import HTTPStatus
from typing import Any, NotRequired

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from internal_api.domain.notices import Refusal
from internal_api.gateway.problems import MEDIA_TYPE, Problem
from internal_api.sources.protocol import Source, SourceUnavailable

_REFUSALS = {
    "invalid_request": (422, "Invalid request"),
    "unknown_function": (422, "Unknown function"),
    "ambiguous_municipality": (409, "Ambiguous municipality"),
    "unknown_municipality": (404, "Unknown municipality"),
    "not_filed": (404, "No report"),
    "no_function": (404, "No line for that function"),
    "no_population": (404, "No population figure"),
    "no_price_index": (404, "No price index"),
    "no_municipalities": (404, "No municipality to rank"),
}


class ProblemDetails(TypedDict):
    type: str
    title: str
    status: int
    code: str
    detail: str
    candidates: NotRequired[list[dict[str, int | str]]]
    functions: NotRequired[list[dict[str, str]]]
    years: NotRequired[list[int]]


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": TypeAdapter(ProblemDetails).json_schema()}},
    }
    for statuses, description in {
        "4XX": "Unknown or not filed (404), ambiguous (409), malformed (422), too fast (429).",
        "5XX": "The data cannot be read now (502, 503).",
    }.items()
}


def answer_with_problems(app: FastAPI, source: Source) -> None:
    async def handle(request: Request, error: Exception) -> JSONResponse:
        return _as_problem(error, source).response()

    expected = (Problem, Refusal, SourceUnavailable, RequestValidationError, HTTPException)
    # Starlette raises an unexpected exception again after the reply, so it is still logged.
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, handle)


def _parameter(location: tuple[int | str, ...]) -> str:
    """An item of a list is located by its index, after the name."""
    return next(step for step in reversed(location) if isinstance(step, str))


def _as_problem(error: Exception, source: Source) -> Problem:
    match error:
        case Problem():
            return error
        case Refusal():
            status, title = _REFUSALS[error.code]
            detail = error.detail
            if source.kind == "demo" and status == 404:
                detail += " This is demo data: GOVLAB_DATA=local or live serves official figures."
            kind = "demo" if source.kind == "demo" else "official"
            return Problem(status, error.code, title, detail, source={"kind": kind}, **error.extra)
        case SourceUnavailable():
            wait = error.retry_after
            return Problem(
                error.status,
                "source_unavailable",
                "The data cannot be read",
                f"{error.cause} {error.remedy}".strip(),
                None if wait is None else {"Retry-After": str(wait)},
            )
        case RequestValidationError():
            faults = [
                f"{_parameter(fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}."
                for fault in error.errors()
            ]
            return Problem(422, "invalid_request", "Invalid request", " ".join(faults))
        case HTTPException():
            phrase = HTTPStatus(error.status_code).phrase
            detail = f"{error.detail}. The routes are listed at /docs."
            code = phrase.lower().replace(" ", "_")
            return Problem(error.status_code, code, phrase, detail, error.headers)
    return Problem(500, "internal_error", "Internal error", "The server's log has the cause.")
