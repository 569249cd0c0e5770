"""The server's `GOVLAB_*` variables, less those of OAuth."""

import re
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")  # as a URL or a Host header writes them
LOOPBACK_HOSTS = tuple(name.strip("[]") for name in LOOPBACK_NAMES)  # as `urlsplit` gives them


class ServerSettings(BaseSettings):
    """Get one with `read_settings(ServerSettings)`."""

    model_config = SettingsConfigDict(
        env_prefix="GOVLAB_", env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    host: str = "localhost"
    port: int = Field(default=8765, ge=1, le=65535)
    public_url: str | None = None
    allowed_hosts: str = ""
    redis_url: str | None = Field(default=None, repr=False)
    max_streams: int = Field(default=2000, ge=1)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, value: str) -> str:
        return value.strip().lower()

    @field_validator("public_url")
    @classmethod
    def _a_base_url(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = plain_url(value, "https://gov.example.org, or https://example.org/gov")
        path = url.path.rstrip("/")
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", path, re.ASCII) or path.endswith("/mcp"):
            raise ValueError("give the path that comes before /mcp, in letters, digits and hyphens")
        return f"{url.scheme}://{url.netloc.lower()}{path}"

    @property
    def base_url(self) -> str:
        """Where clients reach the server, with no slash at the end."""
        return self.public_url or f"http://localhost:{self.port}"

    @property
    def path_prefix(self) -> str:
        """Under which a proxy mounts the server: `/gov`, or nothing."""
        return urlsplit(self.base_url).path

    @property
    def host_names(self) -> frozenset[str]:
        """The names, with no port, that a request's `Host` and `Origin` may give."""
        bound = f"[{self.host}]" if ":" in self.host and "[" not in self.host else self.host
        named = [urlsplit(self.base_url).netloc, *self.allowed_hosts.replace(",", " ").split()]
        names = {host_name(entry.rstrip("/")) for entry in [*LOOPBACK_NAMES, bound, *named]}
        # A web page can reach a local server through these two.
        return frozenset(names - {"0.0.0.0", "[::]"})


def plain_url(value: str, example: str) -> SplitResult:
    """A URL that paths can be added to. Raises ValueError."""
    url = urlsplit(value)
    has_more = url.query or url.fragment or "@" in url.netloc
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or has_more:
        raise ValueError(f"give a URL with no password or query, like {example}")
    return url


def host_name(authority: str) -> str:
    """`Example.org:80` or `https://example.org` as `example.org`."""
    for scheme in ("http://", "https://"):
        authority = authority.lower().removeprefix(scheme)
    name, _, port = authority.rpartition(":")
    return name if name and port.isdigit() else authority
