"""Small questions about URLs."""

import ipaddress
import re
from urllib.parse import urlsplit


def checked_url(url: str) -> str:
    """The URL, or a ValueError that does not quote it."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        (parts.hostname or "").encode("idna")
    except ValueError:
        raise ValueError("not a valid URL") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("write a whole URL, starting with http:// or https://")
    if re.search(r"[\s\x00-\x1f\x7f]", url):
        raise ValueError("a URL has no spaces or line breaks")
    if parts.username is not None:
        raise ValueError("put credentials under oauth or headers, not in the URL")
    try:
        parts.port  # noqa: B018 - reading it checks it
    except ValueError:
        raise ValueError("the port must be a number up to 65535") from None
    return url


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def origin(url: str) -> tuple[str, str, int]:
    """Scheme, host and port. The usual names of this machine count as one."""
    parts = urlsplit(url)
    host = "localhost" if parts.hostname in ("127.0.0.1", "::1") else parts.hostname or ""
    return parts.scheme, host, parts.port or (443 if parts.scheme == "https" else 80)


def with_port(url: str, port: int) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=re.sub(r"(:\d*)?$", f":{port}", parts.netloc, count=1)).geturl()


def shown(url: object) -> str:
    """A URL for a message: its query may hold a key or a session's id."""
    return re.split("[?#]", str(url))[0]
