"""Both grants, against our authorization server and against oidc-provider."""

import asyncio
import json
import os
import subprocess
import time
from urllib.parse import parse_qsl, urlsplit

import httpx2
import keyring
import pytest
from keyring.backend import KeyringBackend

from agent.connections.network import Network
from agent.connections.oauth import vault
from govlab_common.errors import GovlabError
from tests.support.connecting import account, connected, full_disk, lab_entry, log_in
from tests.support.oidc import browse, running_issuer
from tests.support.processes import BIN, CLOSED_URL, run, running_server

RENEWER = """
import asyncio, json, pathlib, sys
from agent.connections.config import ServerConfig
from agent.connections.network import Network
from agent.connections.oauth.issuer import Issuer
from agent.connections.oauth.login import Login
from agent.connections.secrets import Secrets

async def main():
    server, secrets = ServerConfig(**json.loads(sys.argv[1])), Secrets(id)
    issuer = Issuer(server, Network(), secrets)
    login = Login("s", server, issuer, pathlib.Path(sys.argv[2]), secrets)
    print(flush=True)
    input()
    for _ in range(5):
        await login.renew(stale=(await login.renew(None)).access)

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    with (
        running_issuer(folder) as issuer,
        running_server(folder, GOVLAB_OAUTH_ISSUER=issuer.url) as server,
    ):
        yield lab_entry(server.url, client_id=issuer.client_id, client_secret=issuer.client_secret)


@pytest.fixture(params=["our issuer", "oidc-provider"])
def machine(request, lab_server):
    """An entry with the client_credentials grant, and no token_url."""
    ours = request.param == "our issuer"
    return lab_entry(lab_server.url, "sse") if ours else request.getfixturevalue("outside")


def with_login(entry, **oauth):
    return entry | {"oauth": entry["oauth"] | {"grant_type": "refresh_token", **oauth}}


@pytest.fixture
def person(machine):
    return with_login(machine)


@pytest.fixture
def ours(lab_server):
    return with_login(lab_entry(lab_server.url))


async def population(entry):
    async with connected(s=entry) as agent:
        reply = await agent.call("s_get_population", municipio="Florianópolis", year=2024)
    return json.loads(reply.text)["population"]


async def saved_token(entry):
    async with account(entry) as login:
        return (await login.vault.read()).token


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


async def test_client_credentials_by_discovery(machine):
    assert await population(machine) == 576361


async def test_a_wrong_secret_gets_its_cause(machine):
    wrong = machine | {"oauth": machine["oauth"] | {"client_secret": "not-the-secret"}}
    with pytest.raises(GovlabError, match=r"(?s)invalid_client.*client_secret in mcp.yaml"):
        await population(wrong)


async def test_a_login_rotates_and_is_never_stored_in_the_clear(person, home, monkeypatch):
    with pytest.raises(GovlabError, match=r"(?s)not logged in.*govlab login s"):
        await population(person)
    await log_in(person)
    first = await saved_token(person)
    assert await population(person) == 576361
    assert await saved_token(person) == first

    monkeypatch.setattr(time, "time", lambda: first.expires_at - 299)
    assert await population(person) == 576361
    second = await saved_token(person)
    assert second.refresh != first.refresh
    for token in (first.access, first.refresh, second.access, second.refresh):
        assert token.encode() not in stored_bytes(home)
    modes = {path.stat().st_mode & 0o777 for path in (home / "logins").glob("*.[jk]*")}
    assert modes == {0o600}


async def test_a_reused_refresh_token_ends_the_login(person, home):
    await log_in(person)
    (file,) = (home / "logins").glob("*.json")
    copy, first = file.read_bytes(), await saved_token(person)
    async with account(person) as login:
        second = await login.renew(first.access)
        newest = file.read_bytes()
        for content, token in ((copy, first), (newest, second)):
            file.write_bytes(content)
            with pytest.raises(GovlabError, match=r"(?s)was revoked.*govlab login s"):
                await login.renew(token.access)


async def test_processes_that_renew_at_once_lose_no_login(person, home):
    await log_in(person)
    before = await saved_token(person)
    command = [BIN / "python", "-c", RENEWER, json.dumps(person), home]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    renewers = [await asyncio.create_subprocess_exec(*command, **pipes) for _ in range(2)]
    for renewer in renewers:
        await renewer.stdout.readline()
    await asyncio.gather(*(renewer.communicate(b"go\n") for renewer in renewers))
    assert [renewer.returncode for renewer in renewers] == [0, 0]
    assert (await saved_token(person)).refresh != before.refresh
    assert await population(person) == 576361


async def test_logging_out_revokes_the_login_at_the_server(person, home):
    await log_in(person)
    (file,) = (home / "logins").glob("*.json")
    kept = {path: path.read_bytes() for path in (file, file.with_suffix(".key"))}
    token = await saved_token(person)
    async with account(person) as login:
        assert await login.log_out() == "Logged out of s."
        assert await login.log_out() == "You were not logged in to s."
        assert stored_bytes(home) == b""
        for path, content in kept.items():
            path.write_bytes(content)
        with pytest.raises(GovlabError, match="was revoked"):
            await login.renew(token.access)


async def test_ctrl_c_in_a_renewal_loses_no_login(ours, monkeypatch):
    await log_in(ours)
    first, send = await saved_token(ours), Network.send

    async def interrupted(*arguments):
        response = await send(*arguments)
        renewal.cancel()
        await asyncio.sleep(0)
        return response

    async with account(ours) as login:
        with monkeypatch.context() as patch:
            patch.setattr(Network, "send", interrupted)
            renewal = asyncio.create_task(login.renew(first.access))
            await asyncio.wait([renewal])
        assert renewal.cancelled()
        second = await saved_token(ours)
        assert second.refresh != first.refresh
        assert (await login.renew(second.access)).refresh != second.refresh


async def test_a_full_disk_loses_no_login(ours, monkeypatch):
    await log_in(ours)
    first = await saved_token(ours)
    async with account(ours) as login:
        with full_disk(room=100), monkeypatch.context() as clock:
            with pytest.raises(GovlabError, match="Cannot keep the login"):
                await login.renew(first.access)
            clock.setattr(time, "time", lambda: first.expires_at - 10)
            assert await login.renew(None) == first
        assert (await login.renew(first.access)).refresh != first.refresh
    assert await population(ours) == 576361


async def test_a_login_does_not_follow_its_name_to_another_address(ours):
    await log_in(ours)
    with pytest.raises(GovlabError, match="not logged in"):
        await population(ours | {"url": f"{CLOSED_URL}/mcp"})


class MemoryKeyring(KeyringBackend):
    priority = -1

    def __init__(self):
        self.passwords = {}

    def set_password(self, service, name, password):
        self.passwords[name] = password

    def get_password(self, service, name):
        return self.passwords.get(name)

    def delete_password(self, service, name):
        del self.passwords[name]


@pytest.fixture
def system_keyring():
    before = keyring.get_keyring()
    keyring.set_keyring(MemoryKeyring())
    yield keyring.get_keyring()
    keyring.set_keyring(before)


async def test_with_a_keyring_the_key_is_not_on_disk(ours, home, system_keyring, monkeypatch):
    await log_in(ours)
    (key,) = system_keyring.passwords.values()
    assert key.encode() not in stored_bytes(home)
    assert await population(ours) == 576361
    with monkeypatch.context() as locked:
        locked.setattr(vault, "KEYRING_SECONDS", 0.05)
        locked.setattr(system_keyring, "get_password", lambda *_: time.sleep(5))
        with pytest.raises(GovlabError, match=r"(?s)keyring.*Unlock it"):
            await population(ours)
    async with account(ours) as login:
        await login.log_out()
    assert system_keyring.passwords == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "damaged"), (b"[]", "damaged"), (b'{"version": 2}', "newer govlab")],
)
async def test_an_unreadable_login_is_named_and_can_be_replaced(ours, home, content, cause):
    await log_in(ours)
    next((home / "logins").glob("*.json")).write_bytes(content)
    with pytest.raises(GovlabError, match=f"(?s){cause}.*govlab login s"):
        await population(ours)
    await log_in(ours)
    assert await population(ours) == 576361


async def test_only_the_browsers_own_reply_counts(ours):
    shown = asyncio.Queue()
    async with account(ours) as login, httpx2.AsyncClient(trust_env=False) as browser:
        waiting = asyncio.create_task(login.log_in(shown.put_nowait))
        asked = dict(parse_qsl(urlsplit(await shown.get()).query))
        stray = await browser.get(asked["redirect_uri"], params={"state": "é", "code": "x"})
        assert (stray.status_code, waiting.done()) == (404, False)
        denial = {"state": asked["state"], "error": "access_denied", "iss": ours["url"][:-4]}
        await browser.get(asked["redirect_uri"], params=denial)
        with pytest.raises(GovlabError, match=r"refused \(access_denied\)"):
            await waiting
        with pytest.raises(GovlabError, match="did not come back"):
            await login.log_in(shown.put_nowait, seconds=0.01)


def test_the_commands(ours, home):
    servers = {"lab": ours, "plain": {"transport": "http", "url": CLOSED_URL}}
    (home / "mcp.yaml").write_text(json.dumps({"servers": servers}), encoding="utf-8")
    os.environ["GOVLAB_CONFIG_DIR"] = str(home)
    command = [BIN / "govlab", "login", "lab", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=home
    ) as login:
        try:
            url = next(line for line in login.stderr if line.startswith("http"))
            assert "code_challenge_method=S256" in url
            browse(url.strip())
            assert "Logged in to lab" in login.communicate(timeout=60)[0]
        finally:
            login.kill()
    assert run("govlab", "logout", "lab").stdout == "Logged out of lab.\n"
    refused = run("govlab", "login", "plain")
    assert refused.returncode == 2
    assert "grant_type: refresh_token" in refused.stderr
