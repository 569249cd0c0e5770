"""What the bridge needs of an API."""

from dataclasses import dataclass, field
from typing import Protocol

from starlette.responses import Response

from internal_api.gateway.openapi.model import Operation, Request

MAX_REPLY_BYTES = 16 * 1024 * 1024
UNSURE_WRITE = "The write may have happened: read before you repeat it."
USUAL_HEADERS = {b"accept": b"application/json, */*;q=0.8", b"user-agent": b"govlab"}

Headers = dict[bytes, bytes]  # with names in lower case


@dataclass(slots=True)
class Reply:
    status: int
    headers: Headers = field(default_factory=dict)
    body: bytes = b""
    is_whole: bool = True  # False if the reading stopped at MAX_REPLY_BYTES

    @classmethod
    def of(cls, response: Response) -> "Reply":
        return cls(response.status_code, dict(response.raw_headers), bytes(response.body))

    def add_header(self, name: bytes, value: bytes) -> None:
        name = name.lower()
        self.headers[name] = self.headers[name] + b", " + value if name in self.headers else value

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")


class Upstream(Protocol):
    def check_route(self, operation: Operation, request: Request) -> None:
        """Raises ArgumentError if the request's path could reach another route than its own."""

    async def send(self, request: Request, request_id: str) -> Reply:
        """It follows no redirect, and repeats no write. Raises Problem if there is no reply."""


def all_headers(fixed: Headers, request: Request, request_id: str) -> list[tuple[bytes, bytes]]:
    """Of the caller's own request, only its id is among them. `fixed` wins over any argument."""
    given = dict(request.headers)
    headers = USUAL_HEADERS | {b"x-request-id": request_id.encode()} | given | fixed
    if b"cookie" in fixed and b"cookie" in given:
        headers[b"cookie"] += b"; " + given[b"cookie"]
    if b"content-type" in given:
        headers[b"content-type"] = given[b"content-type"]
    if request.body or request.method in ("POST", "PUT", "PATCH"):
        headers[b"content-length"] = b"%d" % len(request.body)
    return list(headers.items())
