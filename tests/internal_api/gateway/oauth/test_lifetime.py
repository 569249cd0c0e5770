"""What a restart, a new secret and a wrong set-up do."""

import os
import sqlite3
from contextlib import closing

import pytest

from govlab_common.errors import ConfigError, GovlabError
from internal_api.gateway.oauth.discovery import Discovery
from internal_api.gateway.oauth.security import open_security
from internal_api.gateway.oauth.settings import OAuthSettings, Scopes, check_binding
from internal_api.gateway.settings import ServerSettings
from tests.support.oauth import Caller, refusal
from tests.support.processes import CLOSED_URL, free_port, running_server, wait_until

SCOPES = Scopes("gov:read")


async def failure_of(**server_settings):
    with pytest.raises(GovlabError) as failure:
        async with open_security(ServerSettings(**server_settings), SCOPES):
            pass
    return str(failure.value)


def test_tokens_and_revocations_outlive_a_restart_but_not_a_new_secret(home):
    port = free_port()
    with Caller(f"http://127.0.0.1:{port}") as caller:
        with running_server(home, GOVLAB_PORT=port, GOVLAB_EXTRA_CLIENTS="ana:old"):
            token, kept, ended = caller.token(), caller.log_in(), caller.log_in()
            caller.revoke(ended["refresh_token"])
            under_old_secret = caller.token(client_id="ana", client_secret="old")

        changes = {"GOVLAB_EXTRA_CLIENTS": "ana:new", "GOVLAB_TOKEN_TTL": 3}
        with running_server(home, GOVLAB_PORT=port, **changes):
            assert caller.mcp(token).status_code == 200
            assert caller.refresh(kept).status_code == 200
            assert refusal(caller.mcp(ended["access_token"])) == (401, "invalid_token")
            assert refusal(caller.mcp(under_old_secret)) == (401, "invalid_token")

            # A token that was accepted, and so is remembered, still expires.
            brief = wait_until(lambda: caller.mcp(new := caller.token()).is_success and new, "use")
            wait_until(lambda: "expired" in caller.mcp(brief).text, "the token to expire")


@pytest.mark.parametrize(
    ("host", "variables", "allowed"),
    [
        ("localhost", {}, True),
        ("::1", {}, True),
        ("0.0.0.0", {}, False),
        ("0.0.0.0", {"GOVLAB_CLIENT_SECRET": ""}, False),
        ("0.0.0.0", {"GOVLAB_CLIENT_SECRET": "s", "GOVLAB_EXTRA_CLIENTS": "a:lab-secret"}, False),
        ("0.0.0.0", {"GOVLAB_CLIENT_SECRET": "s"}, True),
        ("0.0.0.0", {"GOVLAB_OAUTH_ISSUER": CLOSED_URL}, True),
    ],
)
def test_the_published_secret_stays_on_loopback(host, variables, allowed):
    os.environ.update(variables)
    if allowed:
        assert check_binding(host) is None
    else:
        with pytest.raises(ConfigError, match="GOVLAB_CLIENT_SECRET"):
            check_binding(host)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GOVLAB_RATE_LIMIT", "-1"),
        ("GOVLAB_TOKEN_TTL", "0"),
        ("GOVLAB_EXTRA_CLIENTS", "canary"),
        ("GOVLAB_EXTRA_CLIENTS", "ana:canary,ana:other"),
        ("GOVLAB_READ_ONLY_CLIENTS", "canary"),
        ("GOVLAB_OAUTH_ISSUER", "canary"),
        ("GOVLAB_OAUTH_ISSUER", "ftp://127.0.0.1/canary"),
    ],
)
async def test_a_wrong_variable_is_named_and_not_quoted(name, value):
    os.environ[name] = value
    message = await failure_of()
    assert name in message
    assert "canary" not in message


@pytest.mark.parametrize("scheme", ["redis", "valkey", "http"])
async def test_an_unusable_valkey_stops_the_start_and_hides_its_password(scheme):
    message = await failure_of(redis_url=CLOSED_URL.replace("http://", f"{scheme}://:canary@"))
    assert "GOVLAB_REDIS_URL" in message
    assert "canary" not in message


async def test_a_damaged_or_newer_state_file_is_refused_and_kept(home):
    path = home / "oauth.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    assert "newer govlab" in await failure_of()
    path.write_bytes(b"not a database" * 20)
    assert "delete it" in await failure_of()
    assert path.read_bytes() == b"not a database" * 20


async def test_one_process_does_without_a_state_file_that_it_cannot_write(home, caplog):
    (home / "oauth.sqlite3").mkdir()
    async with open_security(ServerSettings(), SCOPES) as security:
        assert await security.state.advance("a login", 0)
    assert "tokens will end with this process" in caplog.text
    with pytest.raises(ConfigError, match="Cannot use"):
        async with open_security(ServerSettings(), SCOPES, workers=2):
            pass


def test_a_public_url_is_the_only_name_in_the_metadata():
    server = ServerSettings(port=8765, public_url="https://gov.example")
    discovery = Discovery(server, OAuthSettings(), SCOPES)
    request = {"type": "http", "headers": [(b"host", b"localhost:8765")]}
    assert discovery.origin(request) == "https://gov.example"
    assert discovery.is_resource("https://gov.example/mcp", request)
    assert discovery.is_resource("http://127.0.0.1:8765/mcp", request)
    assert not discovery.is_resource("http://gov.example/mcp", request)
