"""Calls a tool as DeerFlow does: mcp 1.28, a session for each call, one token, and no retry.

It runs under that SDK's own Python. Each line of input is a number of calls to make at once,
and each line of output their results. Arguments: `sse` or `http`, the base URL, the call.
"""

import asyncio
import json
import sys

import httpx
from mcp import ClientSession
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamablehttp_client

transport, base_url, call = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
form = {
    "grant_type": "client_credentials",
    "client_id": "lab-client",
    "client_secret": "lab-secret",
    "scope": "gov:read",
}
token = httpx.post(f"{base_url}/oauth/token", data=form, trust_env=False).json()["access_token"]
connect = sse_client if transport == "sse" else streamablehttp_client


async def one_call(together):
    async with (
        connect(f"{base_url}/mcp", headers={"Authorization": f"Bearer {token}"}) as streams,
        ClientSession(*streams[:2]) as session,
    ):
        await session.initialize()
        await together.wait()
        result = await session.call_tool(**call)
    return result.model_dump(mode="json", exclude_none=True)


async def calls(count):
    together = asyncio.Barrier(count)
    async with asyncio.timeout(90):
        return await asyncio.gather(*(one_call(together) for _ in range(count)))


for line in sys.stdin:
    print(json.dumps(asyncio.run(calls(int(line)))), flush=True)
