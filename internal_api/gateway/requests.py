"""What the layers know of a request: keys of its ASGI scope."""

import random

CLIENT_ID = "govlab.client_id"
BEARER = "govlab.bearer"  # at an MCP endpoint
REQUEST_ID = "govlab.request_id"
HEADERS = "govlab.headers"  # the request's headers, as a dict of bytes
ROUTE = "govlab.route"  # the path of an MCP endpoint, less any prefix of a proxy
BODY = "govlab.body"


def new_request_id() -> str:
    return random.randbytes(8).hex()  # no secret, so not worth a system call
