"""Reads an OAuth request: its parameters, and which client sends it."""

import base64
import hmac
from urllib.parse import parse_qsl, unquote_plus

from starlette.requests import Request

from govlab_common.environment import typed_text
from internal_api.gateway.oauth.errors import OAuthError

MAX_FORM_BYTES = 16 * 1024


class Form(dict[str, str]):
    """Parameters by name. Indexing one that is absent refuses the request."""

    def __init__(self, encoded: bytes) -> None:
        if len(encoded) > MAX_FORM_BYTES:
            description = f"The request is over the limit of {MAX_FORM_BYTES} bytes."
            raise OAuthError("invalid_request", description, 413)
        pairs = parse_qsl(encoded.decode(errors="replace"))
        self.resources = [value for name, value in pairs if name == "resource"]
        super().__init__(pair for pair in pairs if pair[0] != "resource")
        if len(self) + len(self.resources) < len(pairs):
            raise OAuthError("invalid_request", "A parameter stands twice.")

    def __missing__(self, name: str) -> str:
        raise OAuthError("invalid_request", f"The parameter {name} is missing.")


async def read_form(request: Request) -> Form:
    kind = request.headers.get("content-type", "").lower()
    if not kind.startswith("application/x-www-form-urlencoded"):
        description = "Send the parameters as application/x-www-form-urlencoded, as curl -d does."
        raise OAuthError("invalid_request", description)
    return Form(await request.body())


def authenticate(request: Request, form: Form, clients: dict[str, str]) -> str:
    """The id of the client whose secret the request holds."""
    for client_id, secret in _credentials(request, form):
        known = client_id in clients and form.get("client_id", client_id) == client_id
        if known and hmac.compare_digest(secret.encode(), clients[client_id].encode()):
            return client_id
    remedy = "Use the server's GOVLAB_CLIENT_ID and GOVLAB_CLIENT_SECRET."
    error = OAuthError("invalid_client", f"Unknown client or wrong secret. {remedy}", 401)
    error.headers["WWW-Authenticate"] = 'Basic realm="govlab"'
    raise error


def _credentials(request: Request, form: Form) -> list[tuple[str, str]]:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return [(form.get("client_id", ""), form.get("client_secret", ""))]
    try:
        pair = typed_text(base64.b64decode(encoded).decode(errors="surrogateescape"))
    except ValueError:
        return []
    client_id, _, secret = pair.partition(":")
    # RFC 6749 has both parts form-encoded, but curl -u and many libraries send them as they are.
    return [(unquote_plus(client_id), unquote_plus(secret)), (client_id, secret)]
