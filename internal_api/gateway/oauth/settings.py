"""The variables of OAuth and of the rate limit."""

import ipaddress
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from govlab_common.environment import read_settings, typed_text
from govlab_common.errors import ConfigError
from internal_api.gateway.settings import LOOPBACK_HOSTS

LAB_SECRET = "lab-secret"
# Clients ask for it to be sure of a refresh token. Alone, it opens nothing.
OFFLINE_SCOPE = "offline_access"


@dataclass(frozen=True)
class Scopes:
    read: str
    write: str | None = None

    @property
    def names(self) -> list[str]:
        return [self.read, self.write] if self.write else [self.read]


class OAuthSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GOVLAB_", env_ignore_empty=True, frozen=True)

    client_id: str = "lab-client"
    client_secret: str = Field(default=LAB_SECRET, repr=False)
    extra_clients: str = Field(default="", repr=False)
    read_only_clients: str = ""
    token_ttl: int = Field(default=3600, ge=1, le=7 * 24 * 3600)
    rate_limit: int = Field(default=10, ge=0)
    oauth_issuer: str | None = None
    oauth_audience: str | None = None

    @field_validator("client_id", "client_secret", "extra_clients", mode="before")
    @classmethod
    def _with_its_accents(cls, value: str) -> str:
        return typed_text(value)

    @field_validator("extra_clients")
    @classmethod
    def _pairs_with_distinct_ids(cls, value: str) -> str:
        pairs = client_pairs(value)
        if not all(name and secret for name, secret in pairs):
            raise ValueError("write id:secret pairs, separated by commas")
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a client's id stands twice")
        return value

    @field_validator("oauth_issuer")
    @classmethod
    def _a_secure_url(cls, value: str | None) -> str | None:
        if value and not is_secure_url(value):
            raise ValueError("give an https:// URL, or an http:// one on loopback")
        return value

    @cached_property
    def clients(self) -> dict[str, str]:
        """Each client's secret, by id."""
        return dict(client_pairs(self.extra_clients)) | {self.client_id: self.client_secret}

    @model_validator(mode="after")
    def _read_only_clients_exist(self) -> Self:
        # A misspelt id would leave its client free to write.
        if not self.readers <= self.clients.keys():
            raise ValueError("GOVLAB_READ_ONLY_CLIENTS names a client that does not exist")
        return self

    @property
    def readers(self) -> set[str]:
        """The clients that get no write scope."""
        return set(self.read_only_clients.replace(",", " ").split())

    @property
    def lab_secret_in_use(self) -> bool:
        return not self.oauth_issuer and LAB_SECRET in self.clients.values()


def client_pairs(text: str) -> list[tuple[str, str]]:
    """The ids and secrets of GOVLAB_EXTRA_CLIENTS."""
    return [entry.partition(":")[::2] for entry in re.findall(r"[^\s,]+", text)]


def is_secure_url(url: str) -> bool:
    parts = urlsplit(url)
    on_loopback = parts.scheme == "http" and parts.hostname in LOOPBACK_HOSTS
    return on_loopback or (parts.scheme == "https" and bool(parts.hostname))


def check_binding(host: str) -> None:
    """Refuse to offer other machines a server whose secret is in the README."""
    if read_settings(OAuthSettings).lab_secret_in_use and not _is_loopback(host):
        raise ConfigError(
            f"GOVLAB_HOST is {host}, but the published lab secret works on loopback only.",
            "Set GOVLAB_CLIENT_SECRET to a secret of your own, or unset GOVLAB_HOST.",
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
