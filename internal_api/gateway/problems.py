"""Every error is an RFC 9457 problem, with a `code` and a `detail` that says what to do next."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.responses import JSONResponse, Response

MEDIA_TYPE = "application/problem+json"

log = logging.getLogger("govlab.server")


class Problem(Exception):
    """Raise it in a route or a dependency, or send its `response()`."""

    def __init__(
        self,
        status: int,
        code: str,
        title: str,
        detail: str,
        headers: Mapping[str, str] | None = None,
        **extra: Any,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = headers
        self.body = {
            "type": f"urn:govlab:problem:{code}",
            "title": title,
            "status": status,
            "code": code,
            "detail": detail,
            **extra,
        }

    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status, self.headers, MEDIA_TYPE)


def refusal(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    return Problem(status, code, HTTPStatus(status).phrase, detail, headers).response()


def server_failure(request_id: str) -> Response:
    """Call it where an exception is handled: the log gets the cause, and the caller only the id."""
    log.exception("a request failed", extra={"fields": {"request_id": request_id}})
    detail = f"The server failed. Its log has the cause, under request id {request_id}."
    return refusal(500, "internal_error", detail)
