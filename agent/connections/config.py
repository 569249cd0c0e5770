"""The shape of `mcp.yaml`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    field_validator,
    model_validator,
)

from agent.connections.addresses import checked_url, is_loopback
from agent.connections.other_clients import Translation
from govlab_common.yamlfiles import FormatVersion

MAX_SERVERS = 50
_TRANSPORTS = {
    "http-sse": "sse",
    "sse": "sse",
    "http": "http",
    "streamable-http": "http",
    "streamablehttp": "http",
    "stdio": "stdio",
}


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(advice)
        return value

    return AfterValidator(check)


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _on_loopback(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "http" or not is_loopback(parts.hostname):
        raise ValueError("give an http:// address on this machine, such as localhost")
    return url


def _yes_no_or_uri(resource: bool | str) -> bool | str:
    if isinstance(resource, str) and not re.fullmatch(r"[A-Za-z][\w+.-]*:\S+", resource):
        raise ValueError("write false, or the URL by which the issuer knows this server")
    return resource


Url = Annotated[str, AfterValidator(checked_url)]
LoopbackUrl = Annotated[Url, AfterValidator(_on_loopback)]
Seconds = Annotated[float, Field(gt=0, le=3600)]
Word = Annotated[str, BeforeValidator(lambda value: value or ""), _matching(r"[^\0]*", "drop \\0")]
VariableName = Annotated[str, _matching(r"[^=\0]+", "a variable's name has no =")]
ServerName = Annotated[
    str, _matching(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", "use up to 40 of a-z, A-Z, 0-9, - and _")
]
HeaderName = Annotated[str, _matching(r"[A-Za-z0-9_.-]+", "not a header's name")]
HeaderValue = Annotated[
    Word, AfterValidator(str.strip), _matching("[ -~]*", "use one line of ASCII")
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if value not in (None, "") or key not in cls.model_fields
        }


class OAuthConfig(_Section):
    grant_type: Annotated[
        Literal["client_credentials", "refresh_token"], BeforeValidator(_lower)
    ] = "client_credentials"
    token_url: Url | None = None
    client_id: str
    client_secret: SecretStr | None = None
    token_endpoint_auth_method: Literal["client_secret_basic", "client_secret_post"] | None = None
    scope: str = ""
    refresh_skew_seconds: float = Field(default=300, ge=0, le=86_400)
    authorization_url: Url | None = None
    redirect_uri: LoopbackUrl | None = None
    resource: Annotated[bool | str, AfterValidator(_yes_no_or_uri)] = Field(
        default=True, union_mode="left_to_right"
    )
    audience: str = ""
    refresh_token: SecretStr | None = None  # starts a login with no browser
    token_field: str = "access_token"
    expires_in_field: str = "expires_in"
    extra_token_params: dict[str, str] = Field(default={}, repr=False)

    @property
    def chosen_resource(self) -> str | None:
        """Empty to send none; None to send the server's own name."""
        if isinstance(self.resource, str):
            return self.resource
        return None if self.resource else ""

    @field_validator("scope", mode="before")
    @classmethod
    def _scopes_may_be_a_list(cls, scope: object) -> object:
        return " ".join(map(str, scope)) if isinstance(scope, list) else scope

    @model_validator(mode="after")
    def _has_its_secret(self) -> Self:
        if self.grant_type == "client_credentials" and not self.client_secret:
            raise ValueError("the client_credentials grant needs a client_secret")
        return self


class ServerConfig(_Section):
    transport: Literal["sse", "http", "stdio"] = "http"
    enabled: bool = True
    url: Url = ""
    headers: dict[HeaderName, HeaderValue] = Field(default={}, repr=False)
    oauth: OAuthConfig | None = None
    command: Word = ""
    args: list[Word] = []
    env: dict[VariableName, Word] = Field(default={}, repr=False)
    cwd: Word = ""
    confirm: Annotated[Literal["writes", "never"] | None, BeforeValidator(_lower)] = None
    handshake: Literal["initialize", "discover"] = "initialize"
    connect_timeout_seconds: Seconds = 20
    timeout_seconds: Seconds = 40

    @field_validator("transport", mode="before")
    @classmethod
    def _known_transport(cls, written: object) -> str:
        if transport := _TRANSPORTS.get(re.sub("[_+ ]", "-", str(_lower(written)))):
            return transport
        raise ValueError("write http-sse (or sse), http or stdio")

    @model_validator(mode="after")
    def _keys_fit_the_transport(self) -> Self:
        remote, local = ("url", "headers", "oauth"), ("command", "args", "env", "cwd")
        own, foreign = (local, remote) if self.transport == "stdio" else (remote, local)
        if not getattr(self, own[0]):
            raise ValueError(f"the {self.transport} transport needs the key {own[0]!r}")
        if stray := [key for key in foreign if getattr(self, key)]:
            raise ValueError(f"the {self.transport} transport does not take the key {stray[0]!r}")
        if self.oauth and "authorization" in map(str.lower, self.headers):
            raise ValueError("give either oauth or an Authorization header")
        return self


class AutostartConfig(_Section):
    """A server to run for one question, when nothing listens at `health_url`'s port."""

    health_url: LoopbackUrl
    command: Word
    args: list[Word] = []
    env: dict[VariableName, Word] = Field(default={}, repr=False)
    timeout_seconds: Seconds = 60

    @model_validator(mode="after")
    def _takes_a_port(self) -> Self:
        if not any("{port}" in value for value in [*self.args, *self.env.values()]):
            raise ValueError('put "{port}", in quotes, where args or env take the port')
        return self


class McpConfig(_Section):
    version: FormatVersion = 1
    servers: dict[ServerName, ServerConfig] = Field(
        max_length=MAX_SERVERS, validation_alias=AliasChoices("servers", "mcpServers")
    )
    autostart: AutostartConfig | None = None
    _warnings: list[str] = PrivateAttr(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        """Of what the file holds for other programs, and we pass over."""
        return self._warnings

    @property
    def enabled_servers(self) -> dict[str, ServerConfig]:
        return {name: server for name, server in self.servers.items() if server.enabled}


def load_mcp_config(path: Path) -> McpConfig:
    translation = Translation(path, ServerConfig, OAuthConfig)
    config = translation.document.checked(translation.file(), McpConfig)
    config.warnings.extend(translation.warnings)
    return config
