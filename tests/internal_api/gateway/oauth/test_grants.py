"""The local authorization server, through a real one."""

import base64
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.oauth import REDIRECT_URI, Caller, claims_of, refusal

INVALID_GRANT = (400, "invalid_grant")


@pytest.fixture(scope="module")
def caller(lab_server):
    with Caller(lab_server.url) as client:
        yield client


def test_client_credentials_default_to_the_read_scope(caller, lab_server):
    reply = caller.grant()
    body = reply.json()
    claims = claims_of(body.pop("access_token"))
    assert body == {"token_type": "Bearer", "expires_in": 3600, "scope": "gov:read"}
    assert reply.headers["cache-control"] == "no-store"
    assert claims["aud"] == f"http://localhost:{lab_server.port}/mcp"
    assert int(claims["exp"] - claims["iat"]) in (3600, 3601)


def test_credentials_may_come_as_basic(caller):
    form = {"grant_type": "client_credentials"}
    good = caller.post("/oauth/token", data=form, auth=("lab-client", "lab-secret"))
    bad = caller.post("/oauth/token", data=form, auth=("lab-client", "guess"))
    assert caller.mcp(good.json()["access_token"]).status_code == 200
    assert refusal(bad) == (401, "invalid_client")
    assert bad.headers["www-authenticate"].startswith("Basic")


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ({"client_secret": "wrong-é"}, (401, "invalid_client")),
        ({"client_secret": None}, (401, "invalid_client")),
        ({"client_id": "nobody"}, (401, "invalid_client")),
        ({"grant_type": None}, (400, "invalid_request")),
        ({"grant_type": "password"}, (400, "unsupported_grant_type")),
        ({"grant_type": "refresh_token"}, (400, "invalid_request")),
        ({"grant_type": "refresh_token", "refresh_token": "junk"}, INVALID_GRANT),
        ({"scope": "gov:read gov:write"}, (400, "invalid_scope")),
        ({"scope": ["gov:read", "gov:read"]}, (400, "invalid_request")),
        ({"resource": "https://elsewhere.example/mcp"}, (400, "invalid_target")),
        ({"resource": "http://localhost:1/mcp"}, (400, "invalid_target")),
        ({"padding": "x" * 20_000}, (413, "invalid_request")),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_token_request_gets_its_standard_error(caller, form, expected):
    assert refusal(caller.grant(**form)) == expected


def test_a_json_body_is_told_what_to_send(caller):
    reply = caller.post("/oauth/token", json=caller.credentials)
    assert "x-www-form-urlencoded" in reply.json()["error_description"]


@given(body=st.binary(max_size=80), basic=st.binary(max_size=30), encoded=st.booleans())
def test_no_bytes_pass_for_credentials(caller, body, basic, encoded):
    basic = base64.b64encode(basic) if encoded else bytes(byte | 0x80 for byte in basic)
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "Authorization": b"Basic " + basic + b"=",
    }
    assert caller.post("/oauth/token", content=body, headers=headers).status_code in (400, 401)


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1"])
@pytest.mark.parametrize("path", ["/mcp", "/analysis/mcp"])
def test_discovery_leads_from_a_401_to_a_token_good_under_either_name(lab_server, name, path):
    origin = f"http://{name}:{lab_server.port}"
    with Caller(origin) as caller:
        challenge = caller.mcp(None, path).headers["www-authenticate"]
        resource = caller.get(challenge.partition('resource_metadata="')[2].rstrip('"')).json()
        assert resource["resource"] == origin + path
        [issuer] = resource["authorization_servers"]
        metadata = caller.get(f"{issuer}/.well-known/oauth-authorization-server").json()
        assert metadata["issuer"] == issuer == origin
        token = caller.token(at=metadata["token_endpoint"], resource=resource["resource"])
        for other in ("localhost", "127.0.0.1"):
            assert caller.mcp(token, f"http://{other}:{lab_server.port}{path}").status_code == 200


def test_a_login_returns_state_and_issuer_and_its_token_works(caller, lab_server):
    reply = caller.authorize(state="a&b=é\r\n", redirect_uri=f"{REDIRECT_URI}?kept=1")
    query = dict(reply.next_request.url.params)
    tokens = caller.redeem(query.pop("code"), redirect_uri=f"{REDIRECT_URI}?kept=1").json()
    assert query == {"kept": "1", "state": "a&b=é\r\n", "iss": lab_server.url}
    assert caller.mcp(tokens["access_token"]).status_code == 200


@pytest.mark.parametrize(
    "query",
    [
        {"client_id": "nobody"},
        {"redirect_uri": None},
        {"redirect_uri": "https://elsewhere.example/callback"},
        {"redirect_uri": "http://localhost.elsewhere.example/"},
        {"redirect_uri": "http://localhost:80@elsewhere.example/"},
        {"redirect_uri": "http://127.0.0.1\\@elsewhere.example/"},
        {"redirect_uri": f"{REDIRECT_URI}#fragment"},
        {"redirect_uri": f"{REDIRECT_URI}\n"},
    ],
    ids=str,
)
def test_an_unknown_client_or_address_is_never_redirected_to(caller, query):
    reply = caller.authorize(**query)
    assert (reply.status_code, reply.headers.get("location")) == (400, None)


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"scope": "gov:write"}, "invalid_scope"),
        ({"resource": "https://elsewhere.example/mcp"}, "invalid_target"),
    ],
    ids=str,
)
def test_other_faults_go_back_to_the_client_with_no_code(caller, query, error):
    returned = caller.authorize(state="s", **query).next_request.url.params
    assert (returned["error"], returned["state"], returned.get("code")) == (error, "s", None)


def test_a_code_needs_its_verifier_its_address_and_the_secret(caller):
    code = caller.code()
    assert refusal(caller.redeem(code, code_verifier="b" * 43)) == INVALID_GRANT
    assert refusal(caller.redeem(code, code_verifier=None)) == INVALID_GRANT
    assert refusal(caller.redeem(code, redirect_uri="http://127.0.0.1:9/other")) == INVALID_GRANT
    assert refusal(caller.redeem(code, client_secret=None)) == (401, "invalid_client")
    assert caller.redeem(code).status_code == 200


def test_a_reused_code_ends_the_login_that_it_began(caller):
    code = caller.code()
    tokens = caller.redeem(code).json()
    assert refusal(caller.redeem(code)) == INVALID_GRANT
    assert refusal(caller.refresh(tokens)) == INVALID_GRANT


def test_a_reused_refresh_token_revokes_its_family_and_no_other(caller):
    first, bystander = caller.log_in(), caller.log_in()
    second = caller.refresh(first).json()
    third = caller.refresh(second).json()
    assert len({tokens["refresh_token"] for tokens in (first, second, third)}) == 3
    assert caller.mcp(third["access_token"]).status_code == 200

    assert refusal(caller.refresh(first)) == INVALID_GRANT
    assert refusal(caller.refresh(third)) == INVALID_GRANT
    assert refusal(caller.mcp(third["access_token"])) == (401, "invalid_token")
    assert caller.refresh(bystander).status_code == 200


def test_of_simultaneous_refreshes_one_wins(caller):
    tokens = caller.log_in()
    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(pool.map(lambda _: caller.refresh(tokens).status_code, range(8)))
    assert statuses == [200] + [400] * 7


def test_a_refresh_can_narrow_the_scope_but_not_widen_it(caller):
    narrow = caller.log_in(scope="offline_access")
    assert refusal(caller.refresh(narrow, scope="gov:read")) == (400, "invalid_scope")
    assert caller.refresh(narrow).json()["scope"] == "offline_access"

    narrowed = caller.refresh(caller.log_in(scope="gov:read offline_access"), scope="gov:read")
    assert narrowed.json()["scope"] == "gov:read"
    assert caller.refresh(narrowed.json()).json()["scope"] == "gov:read offline_access"


@pytest.mark.parametrize("kind", ["refresh_token", "access_token"])
def test_revoking_either_token_logs_out(caller, kind):
    tokens = caller.log_in()
    assert caller.mcp(tokens["access_token"]).status_code == 200
    assert [caller.revoke(tokens[kind]).status_code for _ in range(2)] == [200, 200]
    assert refusal(caller.mcp(tokens["access_token"])) == (401, "invalid_token")
    assert refusal(caller.refresh(tokens)) == INVALID_GRANT


def test_revocation_ignores_junk_and_admits_what_it_cannot_revoke(caller):
    assert caller.revoke("junk").status_code == 200
    assert refusal(caller.revoke(caller.token())) == (400, "unsupported_token_type")


def test_no_kind_of_token_passes_for_another(caller):
    code, tokens = caller.code(), caller.log_in()
    assert refusal(caller.mcp(code)) == (401, "invalid_token")
    assert refusal(caller.mcp(tokens["refresh_token"])) == (401, "invalid_token")
    assert refusal(caller.refresh({"refresh_token": code})) == INVALID_GRANT
    assert refusal(caller.refresh({"refresh_token": tokens["access_token"]})) == INVALID_GRANT
    assert refusal(caller.redeem(tokens["refresh_token"])) == INVALID_GRANT


def test_the_server_stores_and_logs_no_token(caller, lab_server):
    code = caller.code()
    tokens = caller.redeem(code).json()
    caller.mcp(tokens["access_token"])
    state = lab_server.home / "oauth.sqlite3"
    with closing(sqlite3.connect(state)) as database:
        written = "".join(database.iterdump()) + lab_server.log.read_text(encoding="utf-8")
    assert claims_of(code)["sid"] in written
    for secret in (code, tokens["access_token"], tokens["refresh_token"], "lab-secret"):
        assert secret.rpartition(".")[2] not in written
    assert state.stat().st_mode & 0o077 == 0
