"""The MCP SDK's own OAuth clients, with nothing of ours on the client's side."""

import asyncio

import httpx2
import pytest
from mcp.client.oauth import BrowserAuth, ClientCredentialsAuth, RegisteredClient, ServerSettings

from tests.support.oauth import claims_of

CLIENT = {"client_id": "lab-client", "client_secret": "lab-secret"}


async def accepted_claims(url, auth):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    async with httpx2.AsyncClient(auth=auth, trust_env=False, timeout=30) as http:
        reply = await http.post(
            url, json=message, headers={"Accept": "application/json, text/event-stream"}
        )
    return claims_of(reply.raise_for_status().request.headers["authorization"])


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1"])
async def test_client_credentials(lab_server, name):
    origin = f"http://{name}:{lab_server.port}"
    auth = ClientCredentialsAuth(f"{origin}/mcp", issuer=origin, scopes=["gov:read"], **CLIENT)
    assert (await accepted_claims(f"{origin}/mcp", auth))["iss"] == origin


async def test_a_login_in_the_browser(lab_server):
    async def browse(start):
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            await browser.get(start)

    async with asyncio.TaskGroup() as tasks:

        async def open_url(start):
            tasks.create_task(browse(start))

        url = f"{lab_server.url}/mcp"
        settings = ServerSettings(client=RegisteredClient(issuer=lab_server.url, **CLIENT))
        auth = BrowserAuth("test", server_settings={url: settings}, open_url=open_url)
        assert "sid" in await accepted_claims(url, auth.for_server(url))
