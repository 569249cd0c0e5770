"""What the layers in front of the API share: facts about a request, and refusals."""

import logging
import random
from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import Response

from internal_api.routes.problems import Problem

# Keys of the ASGI scope.
CLIENT_ID = "govlab.client_id"
REQUEST_ID = "govlab.request_id"
HEADERS = "govlab.headers"  # the request's headers, as a dict of bytes
BODY = "govlab.body"

log = logging.getLogger("govlab.server")


def new_request_id() -> str:
    return random.randbytes(8).hex()  # no secret, so not worth a system call


def refusal(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    return Problem(status, code, HTTPStatus(status).phrase, detail, headers).response()


def server_failure(request_id: str) -> Response:
    """Call it where an exception is handled: the log gets the cause, and the caller only the id."""
    log.exception("a request failed", extra={"fields": {"request_id": request_id}})
    detail = f"The server failed. Its log has the cause, under request id {request_id}."
    return refusal(500, "internal_error", detail)
