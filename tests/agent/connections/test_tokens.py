"""Getting and renewing access tokens."""

import asyncio
import base64
import time
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest

from govlab_common.errors import GovlabError
from tests.support.connecting import account, connected
from tests.support.scripted_mcp import CLIENT_SECRET, Reply

on_each_transport = pytest.mark.parametrize("transport", ["sse", "http"])


@pytest.fixture
def later(monkeypatch):
    """Moves the wall clock to so many seconds after the test's start."""
    start = time.time()

    def move(seconds):
        monkeypatch.setattr(time, "time", lambda: start + seconds)

    move(0)
    return move


async def twenty_calls(agent):
    replies = await asyncio.gather(*(agent.call("s_write", n=n) for n in range(20)))
    assert [reply.text for reply in replies] == [f'{{"n": {n}}}' for n in range(20)]


def sent(server, step):
    return [(headers, body) for name, headers, body, _ in server.requests if name == step]


@on_each_transport
@pytest.mark.parametrize(("life", "due"), [(3600, 3300), (60, 30)])
async def test_renewal_is_early_and_once_for_all_calls(server, later, transport, life, due):
    server.token_life = life
    async with connected(s=server.entry(transport)) as agent:
        later(due - 1)
        await twenty_calls(agent)
        assert server.seen["token"] == 1
        later(due + 1)
        await twenty_calls(agent)
        assert server.seen["token"] == 2
    assert server.seen["tools/call"] == 40


@pytest.mark.parametrize("fault", [Reply(503), "silence"], ids=str)
async def test_a_token_serves_on_while_its_early_renewal_fails(server, later, fault):
    async with connected(s=server.entry("http")) as agent:
        server.fail("token", fault)
        later(3599.6)
        await twenty_calls(agent)
        await twenty_calls(agent)
    assert server.seen["token"] <= 2


@on_each_transport
async def test_a_401_renews_once_for_all_calls(server, transport):
    async with connected(s=server.entry(transport)) as agent:
        server.tokens.clear()
        await twenty_calls(agent)
    assert server.seen["token"] == 2


@on_each_transport
async def test_a_second_401_fails_with_the_servers_reason(server, transport):
    challenge = 'Bearer error="invalid_token", error_description="wrong audience"'
    server.fail("tools/call", Reply(401, headers={"WWW-Authenticate": challenge}))
    async with connected(s=server.entry(transport)) as agent:
        with pytest.raises(
            GovlabError, match=r"a new one too \(HTTP 401, invalid_token: wrong aud"
        ):
            await agent.call("s_read", n=1)
    assert (server.seen["token"], server.seen["tools/call"]) == (2, 2)


async def test_a_refusal_that_repeats_the_secret_is_quoted_without_it(server):
    refusal = {"error": "invalid_client", "error_description": f"{CLIENT_SECRET} is wrong"}
    server.fail("token", Reply(401, refusal))
    async with connected(s=server.entry("sse")) as agent:
        assert "invalid_client: [redacted] is wrong" in str(agent.failures["s"])
        assert "client_secret" in agent.failures["s"].remedy
    assert server.seen["token"] == 1


@pytest.mark.parametrize("token", [None, 7, "", "two\r\nlines", "é"])
async def test_a_token_unfit_for_a_header_is_refused(server, token):
    server.fail("token", Reply(200, {"access_token": token}))
    async with connected(s=server.entry("http")) as agent:
        assert "where a token in JSON was due" in str(agent.failures["s"])


async def test_credentials_go_in_the_form_or_as_basic(server):
    basic = {"token_endpoint_auth_method": "client_secret_basic", "client_secret": "a:b ç"}
    async with (
        connected(s=server.entry("http", {"scope": ["a", "b"]})),
        connected(s=server.entry("http", basic)),
    ):
        (_, form), (headers, bare_form) = sent(server, "token")
    common = {"grant_type": "client_credentials", "resource": f"{server.url}/mcp"}
    assert form == common | {"scope": "a b", "client_id": "c", "client_secret": CLIENT_SECRET}
    assert bare_form == common
    assert base64.b64decode(headers["authorization"][6:]) == b"c:a%3Ab%20%C3%A7"


async def test_an_issuer_that_knows_no_resources_is_asked_without_one(server):
    server.fail("token", Reply(400, {"error": "invalid_target"}), times=1)
    async with connected(s=server.entry("http")) as agent:
        assert not agent.failures
    assert ["resource" in form for _, form in sent(server, "token")] == [True, False]


@pytest.mark.parametrize("token_url", ["given", "discovered"])
@pytest.mark.parametrize(
    ("oauth", "expected"),
    [
        ({"resource": "false", "audience": "orders"}, {"audience": "orders"}),
        ({"resource": "api://orders"}, {"resource": "api://orders"}),
    ],
)
async def test_the_resource_and_the_audience_can_be_chosen(server, token_url, oauth, expected):
    publish(server, about={"resource": "https://public.invalid/mcp"})
    oauth = oauth if token_url == "given" else oauth | {"token_url": None}
    async with connected(s=server.entry("http", oauth)) as agent:
        assert not agent.failures
    ((_, form),) = sent(server, "token")
    assert {key: form[key] for key in form.keys() & {"resource", "audience"}} == expected


async def log_in_by_hand(entry):
    """As a browser that is sent straight back."""

    def come_back(url):
        asked = dict(parse_qsl(urlsplit(url).query))
        reply = {"params": {"state": asked["state"], "code": "c0de"}, "trust_env": False}
        Thread(target=httpx2.get, args=[asked["redirect_uri"]], kwargs=reply).start()

    async with account(entry) as login:
        await login.log_in(come_back, 60)


@pytest.mark.parametrize("methods", [None, ["plain"]])
async def test_an_issuer_that_lists_no_pkce_gets_no_login(server, methods):
    metadata = {"authorization_endpoint": server.url, "code_challenge_methods_supported": methods}
    publish(server, metadata=metadata)
    with pytest.raises(GovlabError, match="does not list PKCE"):
        await log_in_by_hand(server.entry("http", {"grant_type": "refresh_token"}))


async def test_a_login_with_no_refresh_token_serves_until_it_ends(server, later):
    entry = server.entry("http", {"grant_type": "refresh_token", "authorization_url": server.url})
    await log_in_by_hand(entry)
    later(3590)
    async with connected(s=entry) as agent:
        assert (await agent.call("s_read", n=1)).status == "success"
        later(3601)
        with pytest.raises(GovlabError, match=r"(?s)has ended.*govlab login s"):
            await agent.call("s_read", n=1)
    assert server.seen["token"] == 1


async def test_a_refresh_token_in_the_file_is_spent_once(server, later):
    oauth = {"grant_type": "refresh_token", "refresh_token": "from-the-file", "token_field": "t"}
    server.tokens.append("good")
    server.fail("token", Reply(200, {"t": "good", "refresh_token": "rotated", "expires_in": 60}))
    for _ in range(2):
        async with connected(s=server.entry("http", oauth)) as agent:
            assert (await agent.call("s_read", n=1)).status == "success"
        later(61)
    spent = [form["refresh_token"] for step, _, form, _ in server.requests if step == "token"]
    assert spent == ["from-the-file", "rotated"]


def publish(server, about=(), metadata=()):
    issuer = f"{server.url}/realm"
    resource = {"resource": f"{server.url}/mcp", "authorization_servers": [issuer]}
    challenge = {"WWW-Authenticate": f'Bearer resource_metadata="{server.url}/about"'}
    server.fail("ping", Reply(401, headers=challenge))
    server.fail("/about", Reply(200, resource | dict(about)))
    endpoints = {"issuer": issuer, "token_endpoint": f"{server.url}/token"}
    server.fail("/realm/.well-known/openid-configuration", Reply(200, endpoints | dict(metadata)))


async def test_the_token_url_is_discovered(server):
    publish(server)
    async with connected(s=server.entry("sse", {"token_url": None})) as agent:
        assert (await agent.call("s_read", n=1)).status == "success"


@pytest.mark.parametrize(
    ("about", "metadata", "cause"),
    [
        ({"resource": "https://bank.invalid/mcp"}, {}, "presents itself as another server"),
        ({"authorization_servers": ["file:///issuer"]}, {}, "a bad URL"),
        ({"authorization_servers": []}, {}, "Found no OAuth metadata"),
        ({}, {"issuer": "https://other.invalid"}, "another issuer"),
        ({}, {"token_endpoint": "http://plain.invalid/token"}, "unsafe"),
    ],
)
async def test_doubtful_metadata_gets_no_secret(server, about, metadata, cause):
    publish(server, about, metadata)
    async with connected(s=server.entry("http", {"token_url": None})) as agent:
        assert cause in str(agent.failures["s"])
    assert not server.seen["token"]
