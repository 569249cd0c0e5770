"""What can go wrong between us and a server, and whether trying again can help."""

from enum import Enum, auto

import httpx2
from mcp.client.oauth import OAuthError

from agent.connections.addresses import is_loopback, origin, shown
from govlab_common.errors import GovlabError
from govlab_common.retry_after import parse_retry_after

SEE_ITS_LOG = "Look at that server's log, then try again."
WAIT_OR_RAISE_LIMIT = "Try again later, or have the server's rate limit raised."


class Retry(Enum):
    NEVER = auto()
    IF_READ_ONLY = auto()  # the server may have acted on the request
    ALWAYS = auto()  # it did not


class Fault(GovlabError, OAuthError):
    """A failure of a connection, as opposed to a tool's own error.

    Any exception but an `OAuthError` would make the SDK close the session, and not fail one call.
    """

    def __init__(
        self,
        cause: str,
        remedy: str,
        retry: Retry = Retry.NEVER,
        *,
        status: int | None = None,
        retry_after: float | None = None,
        absent: bool = False,
    ) -> None:
        Exception.__init__(self, cause, remedy)  # the two parents take different arguments
        self.cause = cause
        self.remedy = remedy
        self.retry = retry
        self.status = status
        self.retry_after = retry_after
        self.absent = absent  # nothing is there; worth a wait only if something was before

    def before_sending(self) -> "Fault":
        """The same fault, met on the way to a call that therefore never left."""
        if self.retry is Retry.IF_READ_ONLY:
            self.retry = Retry.ALWAYS
        return self


def network_fault(url: httpx2.URL, error: Exception) -> Fault:
    if isinstance(error, httpx2.ProxyError):
        cause = f"The proxy refused the connection to {shown(url)}."
        return Fault(cause, "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.")
    if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        cause = f"The connection to {shown(url)} was lost before a whole HTTP reply came."
        return Fault(cause, f"{SEE_ITS_LOG} {check_address(url)}", Retry.IF_READ_ONLY)
    if "SSL" in str(error):
        remedy = "Check https:// against http://. For a private authority, set SSL_CERT_FILE."
        return Fault(f"No secure connection to {shown(url)}: {error}.", remedy)
    if is_loopback(url.host):
        cause = f"No server answers at {shown(url)}: the connection was refused."
        remedy = "Start it (the lab's: `make up` or `govlab-api up`), or correct mcp.yaml."
    else:
        cause = f"Cannot connect to {shown(url)}: {str(error) or 'timed out'}."
        remedy = "Check the address in mcp.yaml, the network and any proxy variables."
    return Fault(cause, remedy, Retry.ALWAYS, absent=True)


def status_fault(url: httpx2.URL, response: httpx2.Response, detail: str = "") -> Fault:
    """For a reply that is not a success. `detail` is the server's own explanation."""
    status = response.status_code
    cause = f"{shown(url)} answered HTTP {status} {httpx2.codes.get_reason_phrase(status)}".strip()
    cause += f" ({detail.rstrip('.')})" if detail else ""
    wait = parse_retry_after(response.headers.get("retry-after"), response.headers.get("date"))
    if status == 429:
        return Fault(f"{cause}.", WAIT_OR_RAISE_LIMIT, Retry.ALWAYS, status=429, retry_after=wait)
    if status == 408 or (status >= 500 and status not in (501, 505)):
        return Fault(f"{cause}.", SEE_ITS_LOG, Retry.IF_READ_ONLY, status=status, retry_after=wait)
    if response.is_redirect:
        cause += f", a redirect to {shown(response.headers.get('location', 'nowhere'))[:200]}"
    return Fault(f"{cause}.", check_address(url), status=status)


def content_fault(url: httpx2.URL, response: httpx2.Response, due: str) -> Fault:
    got = "an HTML page" if is_html(response) else "something else"
    return Fault(f"{shown(url)} answered with {got} where {due} was due.", check_address(url))


def is_html(response: httpx2.Response) -> bool:
    return response.content[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def check_address(url: object) -> str:
    _, host, port = origin(str(url))
    if not is_loopback(host):
        return "Check the address and the transport in mcp.yaml, and any proxy in between."
    return (
        f"If another program has taken port {port}, stop it or choose another port "
        "(the lab's is GOVLAB_PORT). Else check the address and the transport in mcp.yaml."
    )
