"""`govlab login` and `govlab logout`."""

import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.running import agent_settings
from govlab_common.cli import printable
from govlab_common.errors import ConfigError

if TYPE_CHECKING:
    from agent.connections.oauth.login import Login

ServerName = Annotated[str, typer.Argument(metavar="SERVER", help="An entry of mcp.yaml.")]


def login(
    server: ServerName,
    browser: Annotated[bool, typer.Option(help="Open the address, besides printing it.")] = True,
) -> None:
    """Log in to a server whose grant_type is refresh_token."""
    import asyncio
    import threading
    import webbrowser

    def show(url: str) -> None:
        print(f"To log in, open this address:\n{url}", file=sys.stderr, flush=True)
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    async def log_in() -> bool:
        async with _login_of(server, starting=True) as account:
            await account.log_in(show)
            return account.vault.key_in_keyring

    if asyncio.run(log_in()):
        key = "in the system's keyring"
    else:
        key = "in a file that only you can read, since no keyring answers"
    print(f"Logged in to {server}. The login is encrypted, and its key is {key}.")


def logout(server: ServerName) -> None:
    """Revoke and forget the login to a server."""
    import asyncio

    async def log_out() -> str:
        async with _login_of(server, starting=False) as account:
            return await account.log_out()

    print(printable(asyncio.run(log_out())))


@asynccontextmanager
async def _login_of(name: str, starting: bool) -> AsyncIterator["Login"]:
    from agent.connections.config import load_mcp_config
    from agent.connections.network import Network
    from agent.connections.oauth.issuer import Issuer
    from agent.connections.oauth.login import Login
    from agent.connections.secrets import Secrets

    settings = agent_settings()
    path = settings.config_dir / "mcp.yaml"
    servers = load_mcp_config(path).servers
    if (server := servers.get(name)) is None:
        raise ConfigError(f"{path} has no server {name!r}.", f"Name one of: {', '.join(servers)}.")
    if server.oauth is None or (starting and server.oauth.grant_type != "refresh_token"):
        raise ConfigError(
            f"{name!r} takes no login.",
            f"To use one, write grant_type: refresh_token in its oauth section in {path}.",
        )
    secrets = Secrets(lambda _: None)
    secrets.add_configured(server)
    async with aclosing(Network()) as network:
        yield Login(name, server, Issuer(server, network, secrets), settings.home, secrets)
