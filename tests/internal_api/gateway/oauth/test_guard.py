"""Who gets in and how often, on a server with secrets of its own."""

import base64
import json
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from internal_api.gateway.oauth.settings import OAuthSettings
from internal_api.gateway.oauth.state import LocalState
from internal_api.gateway.oauth.tokens import OwnTokens
from tests.support.oauth import Caller, bearer, claims_of, refusal, within_one_second
from tests.support.processes import running_server

SECRET = "sênha+com:símbolos%41 &="
INVALID_TOKEN = (401, "invalid_token")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    variables = {"GOVLAB_CLIENT_SECRET": SECRET, "GOVLAB_EXTRA_CLIENTS": "ana:one, bia:two"}
    with running_server(tmp_path_factory.mktemp("guarded"), **variables) as server:
        yield server


@pytest.fixture(scope="module")
def caller(server):
    with Caller(server.url, secret=SECRET) as client:
        yield client


@pytest.fixture
def sign(server):
    """Signs with the server's own key what the server would never issue."""
    state = LocalState(server.home / "oauth.sqlite3")
    state.close()

    def signed(kind="at+jwt", seconds=60, audience=f"http://localhost:{server.port}/mcp", **claims):
        tokens = OwnTokens(OAuthSettings(client_secret=SECRET), audience, state)
        return tokens.sign(kind, "lab-client", seconds, scope="gov:read", **claims)

    return signed


def encoded(part):
    return base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/mcp/messages/", "/analysis/mcp"])
@pytest.mark.parametrize("method", ["GET", "POST", "DELETE"])
def test_every_way_into_mcp_needs_a_token(caller, method, path):
    reply = caller.request(method, path)
    assert reply.status_code == 401
    assert reply.headers["www-authenticate"].startswith('Bearer scope="gov:read", resource_meta')


def test_with_a_secret_of_its_own_the_data_routes_need_a_token(caller):
    refused = caller.budget()
    assert (refused.status_code, refused.json()["code"]) == (401, "missing_token")
    assert refused.headers["www-authenticate"].startswith("Bearer ")
    assert caller.get("/population/florianopolis").status_code == 401
    assert caller.budget(caller.token()).status_code == 200
    assert {caller.get(path).status_code for path in ("/healthz", "/docs", "/mcp/tools")} == {200}


def test_with_the_lab_secret_they_need_none_but_refuse_a_bad_one(lab_server):
    with Caller(lab_server.url) as caller:
        assert caller.budget().status_code == 200
        assert caller.budget("junk").status_code == 401
        assert caller.mcp(None).status_code == 401


@pytest.mark.parametrize("secret", [SECRET, quote_plus(SECRET)])
def test_basic_takes_a_secret_form_encoded_or_as_it_is(caller, secret):
    form = {"grant_type": "client_credentials"}
    assert caller.post("/oauth/token", data=form, auth=("lab-client", secret)).status_code == 200


def test_too_narrow_a_scope_gets_403(caller):
    token = caller.token(scope="offline_access")
    for reply in (caller.mcp(token), caller.budget(token)):
        assert reply.status_code == 403
        assert 'error="insufficient_scope"' in reply.headers["www-authenticate"]


def test_expiry_and_audience_are_checked(caller, sign):
    assert caller.mcp(sign()).status_code == 200
    assert "expired" in caller.mcp(sign(seconds=-1)).headers["www-authenticate"]
    assert "audience" in caller.mcp(sign(audience="urn:other")).headers["www-authenticate"]
    old = sign("refresh+jwt", seconds=-1, sid="old", link=1)
    assert "expired" in caller.refresh({"refresh_token": old}).json()["error_description"]


def test_a_token_of_a_newer_format_is_refused(caller, sign, monkeypatch):
    monkeypatch.setattr("internal_api.gateway.oauth.tokens.TOKEN_VERSION", 2)
    assert "Upgrade" in caller.mcp(sign()).json()["error_description"]


def test_an_altered_token_is_refused(caller):
    token = caller.token(scope="offline_access")
    header, _, signature = token.split(".")
    widened = encoded(claims_of(token) | {"scope": "gov:read"})
    unsigned = encoded({"alg": "none", "typ": "at+jwt", "kid": "lab-client"})
    for altered in (f"{header}.{widened}.{signature}", f"{unsigned}.{widened}.", "x" * 9000):
        assert refusal(caller.mcp(altered)) == INVALID_TOKEN


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["HS256", "lab-client", "at+jwt", "b64", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["alg", "kid", "typ", "crit", "b64"]), inner)
    ),
    max_leaves=5,
)


@given(header=JSON, claims=JSON, signature=st.sampled_from(["", "AAAA", "!", "a.b.c"]))
def test_any_malformed_token_gets_401(caller, header, claims, signature):
    assert refusal(caller.mcp(f"{encoded(header)}.{encoded(claims)}.{signature}")) == INVALID_TOKEN


def test_one_client_cannot_use_or_end_the_login_of_another(caller, server):
    tokens = caller.log_in()
    with Caller(server.url, "ana", "one") as ana:
        assert refusal(ana.redeem(caller.code())) == (400, "invalid_grant")
        assert refusal(ana.refresh(tokens)) == (400, "invalid_grant")
        ana.revoke(tokens["refresh_token"])
    assert caller.refresh(tokens).status_code == 200


def test_an_sse_session_takes_messages_from_its_own_client_alone(caller):
    with caller.stream("GET", "/mcp", headers=bearer(caller.token())) as stream:
        lines = stream.iter_lines()
        endpoint = next(line for line in lines if line.startswith("data: "))[6:]
        stranger = caller.token(client_id="ana", client_secret="one")
        caller.mcp(caller.token(), endpoint, "notifications/initialized")
        assert caller.mcp(stranger, endpoint, "ping").status_code == 404
        assert caller.mcp(stranger, endpoint, "tools/call", name="get_budget").status_code == 404
        assert caller.mcp(caller.token(), endpoint, "ping").status_code == 202


def test_each_client_gets_ten_data_requests_a_second_over_all_its_tokens(caller):
    ana = [caller.token(client_id="ana", client_secret="one") for _ in range(2)]
    bia = caller.token(client_id="bia", client_secret="two")
    call = {"name": "get_population", "arguments": {"municipio": "Florianópolis"}}

    replies, tool_call, listing, other_client = within_one_second(
        lambda: (
            [caller.budget(ana[turn % 2]) for turn in range(12)],
            caller.mcp(ana[0], method="tools/call", **call),
            caller.mcp(ana[0]),
            caller.budget(bia),
        )
    )
    assert [reply.status_code for reply in replies] == [200] * 10 + [429] * 2
    assert replies[-1].headers["retry-after"] == "1"
    result = tool_call.json()["result"]
    problem = json.loads(result["content"][0]["text"])
    assert (result["isError"], problem["status"], problem["retry_after"]) == (True, 429, 1)
    assert "tools" in listing.json()["result"]
    assert other_client.status_code == 200
    assert within_one_second(lambda: caller.budget(ana[0])).status_code == 200
