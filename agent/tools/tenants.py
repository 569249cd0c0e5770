"""Tenants: named sets of filters that a question gets unless it says otherwise."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from govlab_common.errors import ConfigError
from govlab_common.yamlfiles import FormatVersion, load_yaml


class UnknownTenantError(ConfigError):
    pass


def _filter_name(name: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,64}", name):
        raise ValueError("a filter's name is one word")
    return name.lower()


def _filter_value(value: str) -> str:
    if not 0 < len(value) <= 200 or ";" in value:
        raise ValueError("a filter's value has 1 to 200 characters, and no semicolon")
    return " ".join(value.split())


def _joined(value: object) -> object:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ",".join(value)
    return value


FilterName = Annotated[str, AfterValidator(_filter_name)]
FilterValue = Annotated[str, BeforeValidator(_joined), AfterValidator(_filter_value)]


class Tenant(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    description: str | None = None
    default_filters: dict[FilterName, FilterValue] | None = None


class TenantsFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: FormatVersion = 1
    tenants: dict[str, Tenant]


def load_tenants(config_dir: Path) -> dict[str, Tenant]:
    return load_yaml(config_dir / "tenants.yaml", TenantsFile, expand=True).tenants


def enrich(query: str, tenant_id: str, config_dir: Path) -> str:
    return with_filters(query, default_filters(tenant_id, config_dir))


def default_filters(tenant_id: str, config_dir: Path) -> dict[str, str]:
    tenants = load_tenants(config_dir)
    alike = [name for name in tenants if name.casefold() == tenant_id.strip().casefold()]
    if tenant_id not in tenants and len(alike) != 1:
        raise UnknownTenantError(
            f"There is no tenant {tenant_id[:80]!r} in {config_dir / 'tenants.yaml'}.",
            f"Add it there, or use one of: {', '.join(list(tenants)[:20])}.",
        )
    return tenants[tenant_id if tenant_id in tenants else alike[0]].default_filters or {}


def with_filters(query: str, filters: dict[str, str]) -> str:
    """The query, then a line such as `[default_filters] uf=SC; stage=pago`."""
    line = "[default_filters] " + "; ".join(f"{name}={value}" for name, value in filters.items())
    return f"{query}\n\n{line}" if filters and not query.endswith(line) else query
