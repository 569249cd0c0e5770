"""How a request is refused, in OAuth's terms (RFC 6749 and RFC 6750)."""

from starlette.responses import JSONResponse

NO_STORE = {"Cache-Control": "no-store", "Pragma": "no-cache"}


class OAuthError(Exception):
    """The description goes into headers and URLs, so it never quotes the request."""

    def __init__(self, code: str, description: str, status: int = 400) -> None:
        super().__init__(description)
        self.code = code
        self.description = description
        self.status = status
        self.headers: dict[str, str] = {}

    def fields(self) -> dict[str, str]:
        return {"error": self.code, "error_description": self.description}

    def response(self) -> JSONResponse:
        return JSONResponse(self.fields(), self.status, NO_STORE | self.headers)


class UnavailableError(OAuthError):
    """We cannot tell whether the credential is good, so the client must keep it and retry."""

    def __init__(self, cause: str) -> None:
        super().__init__("temporarily_unavailable", f"{cause}. Try again shortly.", 503)
        self.headers["Retry-After"] = "1"


def invalid_token(description: str) -> OAuthError:
    return OAuthError("invalid_token", description, 401)
