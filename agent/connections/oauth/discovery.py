"""From an MCP server's URL to its authorization server's endpoints (RFC 9728 and RFC 8414)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2

from agent.connections.addresses import checked_url, is_loopback, origin, shown
from agent.connections.faults import Fault, Retry, status_fault
from agent.connections.network import Network, challenge_of, json_object

_SET_IT = "Check the url in mcp.yaml, or set oauth.token_url (and authorization_url, to log in)."


@dataclass(frozen=True)
class Endpoints:
    token_url: str
    resource: str  # empty if none is to be sent
    auth_method: str = "client_secret_post"
    issuer: str | None = None
    authorization_url: str | None = None
    revocation_url: str | None = None
    offline_access: bool = False  # OpenID providers give a refresh token only for that scope
    names_itself: bool = False  # in the reply to a login (RFC 9207)
    scopes: Sequence[str] = ()  # what the MCP server suggests


async def discover(
    url: str, network: Network, resource: str | None = None, to_log_in: bool = False
) -> Endpoints:
    """A `resource` that the user gave, even an empty one, takes the place of the server's."""
    challenge = await _challenge(url, network)
    places = _well_known(url, "oauth-protected-resource")
    if "resource_metadata" in challenge:
        places.insert(0, _usable(challenge["resource_metadata"], url))
    about = await _first_with("authorization_servers", places, network)
    resource = _resource_of(url, about) if resource is None else resource

    # Before resource metadata existed, the authorization server stood at the MCP server's root.
    listed = about.get("authorization_servers")
    issuer = _usable(listed[0], url) if isinstance(listed, list) else _root(url)
    places = [
        _well_known(issuer, "oauth-authorization-server")[0],
        _well_known(issuer, "openid-configuration")[0],
        f"{issuer.rstrip('/')}/.well-known/openid-configuration",
    ]
    metadata = await _first_with("token_endpoint", places, network)
    if not metadata:
        raise Fault(f"Found no OAuth metadata for {shown(url)}.", _SET_IT)
    named = _usable(metadata.get("issuer"), url)
    if not (_covers(named, issuer) and _covers(issuer, named)):
        raise Fault(f"The metadata of {shown(issuer)} is that of another issuer.", _SET_IT)

    has_pkce = "S256" in _words(metadata.get("code_challenge_methods_supported"))
    if to_log_in and metadata.get("authorization_endpoint") and not has_pkce:
        raise Fault(
            f"{shown(issuer)} does not list PKCE with S256, without which MCP allows no login.",
            "Turn it on there. If it is only unlisted, set oauth.token_url and authorization_url.",
        )

    def endpoint(key: str) -> str | None:
        return _usable(metadata[key], url) if metadata.get(key) else None

    methods = _words(metadata.get("token_endpoint_auth_methods_supported"))
    only_post = "client_secret_post" in methods and "client_secret_basic" not in methods
    return Endpoints(
        token_url=_usable(metadata["token_endpoint"], url),
        resource=resource,
        auth_method="client_secret_post" if only_post else "client_secret_basic",
        issuer=named,
        authorization_url=endpoint("authorization_endpoint"),
        revocation_url=endpoint("revocation_endpoint"),
        offline_access="offline_access" in _words(metadata.get("scopes_supported")),
        names_itself=metadata.get("authorization_response_iss_parameter_supported") is True,
        scopes=challenge.get("scope", "").split() or _words(about.get("scopes_supported")),
    )


def _resource_of(url: str, about: dict[str, Any]) -> str:
    resource = _usable(about.get("resource", url), url)
    if not _covers(resource, url):
        # Else a server could have us fetch, and hand over, a token meant for another.
        cause = f"{shown(url)} presents itself as another server, {shown(resource)}."
        raise Fault(cause, "Check the url in mcp.yaml. If both are one server, set oauth.resource.")
    return resource


async def _challenge(url: str, network: Network) -> dict[str, str]:
    """What the server says to a request with no token."""
    ping = {"jsonrpc": "2.0", "id": 0, "method": "ping"}
    accept = {"Accept": "application/json, text/event-stream"}
    return challenge_of(await network.request("POST", url, accept, json=ping))


async def _first_with(key: str, places: list[str], network: Network) -> dict[str, Any]:
    for place in dict.fromkeys(places):
        response = await network.request("GET", place)
        if response.is_success:
            if (document := json_object(response)).get(key):
                return document
        elif (fault := status_fault(httpx2.URL(place), response)).retry is not Retry.NEVER:
            raise fault
    return {}


def _usable(found: object, server_url: str) -> str:
    """A URL from metadata may be no less safe than the one that the user wrote."""
    try:
        url = checked_url(str(found))
    except ValueError:
        raise Fault(f"The OAuth metadata of {shown(server_url)} has a bad URL.", _SET_IT) from None
    (scheme, host, _), (own_scheme, own_host, _) = origin(url), origin(server_url)
    if is_loopback(host):
        safe = is_loopback(own_host)
    else:
        safe = scheme == "https" or (own_scheme, own_host) == (scheme, host)
    if not safe:
        cause = f"The OAuth metadata of {shown(server_url)} points to an unsafe {shown(url)}."
        raise Fault(cause, _SET_IT)
    return url


def _covers(base: str, url: str) -> bool:
    inside = f"{urlsplit(url).path}/".startswith(f"{urlsplit(base).path.rstrip('/')}/")
    return inside and origin(base) == origin(url)


def _well_known(url: str, name: str) -> list[str]:
    general = f"{_root(url)}/.well-known/{name}"
    return [general + urlsplit(url).path.rstrip("/"), general]


def _root(url: str) -> str:
    return urlsplit(url)._replace(path="", query="", fragment="").geturl()


def _words(listed: object) -> list[str]:
    return list(map(str, listed)) if isinstance(listed, list) else []
