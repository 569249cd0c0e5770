"""The server's names, and the metadata that tells a client where to get a token."""

import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Scope

from internal_api.gateway.oauth.errors import OAuthError
from internal_api.gateway.oauth.settings import OFFLINE_SCOPE, OAuthSettings, Scopes
from internal_api.gateway.settings import LOOPBACK_HOSTS, LOOPBACK_NAMES, ServerSettings

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
SERVER_METADATA = "/.well-known/oauth-authorization-server"
_AUTHORITY = re.compile(r"([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?")
_GRANTS = ["client_credentials", "authorization_code", "refresh_token"]
_CLIENT_AUTHENTICATION = ["client_secret_basic", "client_secret_post"]


class Discovery:
    def __init__(self, server: ServerSettings, settings: OAuthSettings, scopes: Scopes) -> None:
        self.scopes = scopes
        self._server = server
        self._settings = settings
        self._paths = {"", "/mcp"}
        self._is_local = urlsplit(server.base_url).hostname in LOOPBACK_HOSTS
        # Replicas differ in port, so with no public URL to share they share a name.
        unnamed_replica = server.redis_url and not server.public_url
        default = "urn:govlab:replicas" if unnamed_replica else f"{server.base_url}/mcp"
        self.audience = settings.oauth_audience or default

    def add_resource(self, path: str) -> None:
        self._paths.add(path)

    def audiences(self) -> list[str]:
        """What an outside issuer may call this server. Its endpoints are one resource."""
        if self._settings.oauth_audience:
            return [self._settings.oauth_audience]
        origins = _aliases(self._server.base_url)
        return [origin + path for origin in origins for path in (*self._paths, "/")]

    def origin(self, scope: Scope) -> str:
        """The server as this client knows it: clients refuse metadata under any other name."""
        host = Headers(scope=scope).get("host", "").lower()
        public, prefix = self._server.base_url, self._server.path_prefix
        asked = f"{urlsplit(public).scheme}://{host}{prefix}"
        # A proxy that adds a path may also put our own address in Host.
        if self._is_local and _AUTHORITY.fullmatch(host):
            return asked if not prefix or asked in _aliases(public) else public
        return public

    def is_resource(self, url: str, scope: Scope) -> bool:
        """Whether a `resource` parameter (RFC 8707) names this server."""
        # An agent on the server's own machine may go around the public URL.
        direct = f"http://localhost:{self._server.port}"
        known = (self.origin(scope), self._server.base_url, direct)
        origins = {alias for origin in known for alias in _aliases(origin)}
        names = {(origin + path).lower() for origin in origins for path in self._paths}
        return url == self.audience or url.lower().removesuffix("/") in names

    def routes(self) -> list[Route]:
        routes = [Route(RESOURCE_METADATA + "{path:path}", self._resource_metadata)]
        if self._settings.oauth_issuer:
            return [*routes, Route("/oauth/token", self._not_the_issuer, methods=["POST"])]
        paths = [SERVER_METADATA]
        if prefix := self._server.path_prefix:
            # RFC 8414 puts an issuer's path last, outside what the proxy mounts. Clients then try
            # OpenID's place, which is inside.
            paths += [SERVER_METADATA + prefix, "/.well-known/openid-configuration"]
        return [*routes, *(Route(path, self._server_metadata) for path in paths)]

    async def _resource_metadata(self, request: Request) -> Response:
        origin, path = self.origin(request.scope), request.path_params["path"].removesuffix("/")
        if path not in self._paths:
            path = path.removeprefix(self._server.path_prefix)
        if path not in self._paths:
            return OAuthError("not_found", "No MCP endpoint has that path.", 404).response()
        return JSONResponse(
            {
                "resource": origin + path,
                "resource_name": "govlab",
                "authorization_servers": [self._settings.oauth_issuer or origin],
                "scopes_supported": self.scopes.names,
                "bearer_methods_supported": ["header"],
            }
        )

    async def _server_metadata(self, request: Request) -> Response:
        origin = self.origin(request.scope)
        return JSONResponse(
            {
                "issuer": origin,
                "authorization_endpoint": f"{origin}/oauth/authorize",
                "token_endpoint": f"{origin}/oauth/token",
                "revocation_endpoint": f"{origin}/oauth/revoke",
                "scopes_supported": [*self.scopes.names, OFFLINE_SCOPE],
                "response_types_supported": ["code"],
                "response_modes_supported": ["query"],
                "grant_types_supported": _GRANTS,
                "token_endpoint_auth_methods_supported": _CLIENT_AUTHENTICATION,
                "revocation_endpoint_auth_methods_supported": _CLIENT_AUTHENTICATION,
                "code_challenge_methods_supported": ["S256"],
                "authorization_response_iss_parameter_supported": True,
            }
        )

    async def _not_the_issuer(self, request: Request) -> Response:
        description = (
            f"This server takes tokens from {self._settings.oauth_issuer}. "
            "Remove token_url from the client's configuration, or point it there."
        )
        return OAuthError("invalid_request", description, 404).response()


def _aliases(origin: str) -> list[str]:
    """An origin on loopback goes by three names."""
    url = urlsplit(origin)
    if url.hostname not in LOOPBACK_HOSTS:
        return [origin]
    port = "".join(re.findall(r":\d+$", url.netloc))
    return [f"{url.scheme}://{name}{port}{url.path}" for name in LOOPBACK_NAMES]
