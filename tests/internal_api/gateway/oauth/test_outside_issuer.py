"""The server trusting npm's oidc-provider in place of its own authorization server."""

import time

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet, OctKey

from internal_api.gateway.oauth import outside
from internal_api.gateway.oauth.errors import OAuthError
from tests.support.oauth import Caller, refusal
from tests.support.oidc import CLIENT_ID, CLIENT_SECRET, running_issuer
from tests.support.processes import CLOSED_URL, free_port, running_server


def test_both_grants_through_an_issuer_that_starts_late_stops_and_changes_its_key(home, lab_server):
    port = free_port()
    issuer_url = f"http://127.0.0.1:{port}"
    with (
        running_server(home, GOVLAB_OAUTH_ISSUER=issuer_url) as server,
        Caller(server.url) as api,
        Caller(issuer_url, CLIENT_ID, CLIENT_SECRET) as issuer,
        Caller(lab_server.url) as lab,
    ):
        metadata = api.get("/.well-known/oauth-protected-resource/mcp").json()
        assert metadata["authorization_servers"] == [issuer_url]
        assert issuer_url in api.grant().json()["error_description"]
        assert api.budget().status_code == 401
        assert refusal(api.mcp(lab.token())) == (503, "temporarily_unavailable")
        wanted = {"scope": "gov:read", "resource": metadata["resource"]}

        def token(**changes):
            return issuer.token(at="/token", **wanted | changes)

        with running_issuer(home, port=port):
            first = token()
            assert api.mcp(first).status_code == api.budget(first).status_code == 200
            assert api.mcp(token(resource=f"http://localhost:{server.port}/mcp")).is_success
            assert refusal(api.mcp(token(scope="gov:other"))) == (403, "insufficient_scope")
            assert "audience" in api.mcp(token(resource="urn:other")).text
            assert refusal(api.mcp(token(resource=None))) == (401, "invalid_token")
            assert refusal(api.mcp(lab.token())) == (401, "invalid_token")

            login = issuer.redeem(issuer.code(at="/auth", **wanted), at="/token").json()
            renewed = issuer.refresh(login, at="/token").json()
            assert api.mcp(login["access_token"]).is_success
            assert api.mcp(renewed["access_token"]).is_success
            unseen = token()

        assert api.mcp(unseen).status_code == 200
        with running_issuer(home, port=port):
            assert api.mcp(token()).status_code == 200
            assert refusal(api.mcp(first)) == (401, "invalid_token")


# Tokens that oidc-provider cannot be made to issue.
KEY = ECKey.generate_key("P-256", {"kid": "current"})


def signed(key=KEY, algorithm="ES256", **changes):
    claims = {"iss": CLOSED_URL, "aud": "api", "sub": "ana", "exp": time.time() + 60} | changes
    present = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode({"alg": algorithm, "kid": "current"}, present, key).encode()


@pytest.fixture
async def verifier(monkeypatch):
    async def published_keys(_):
        return KeySet([KEY])

    monkeypatch.setattr(outside, "_fetch_keys", published_keys)
    monkeypatch.setattr(outside, "PAUSE_SECONDS", 0)
    async with outside.OutsideTokens(CLOSED_URL, lambda: ["api"]) as tokens:
        yield tokens


async def test_other_issuers_names_for_client_and_scope(verifier):
    caller = await verifier.verify(signed(azp="app", scp=["gov:read"], aud=["other", "api"]))
    assert (caller.client_id, caller.scopes) == ("app", ["gov:read"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"iss": "https://other.example"}, "iss claim"),
        ({"aud": None}, "audience"),
        ({"exp": None}, "exp claim"),
        ({"exp": 1}, "expired"),
        ({"nbf": 2**40}, "nbf claim"),
        ({"cnf": {"jkt": "thumbprint"}}, "bound to a key"),
        ({"scope": 5}, "not a JWT access token"),
        ({"key": ECKey.generate_key("P-256")}, "did not sign"),
        ({"key": OctKey.generate_key(), "algorithm": "HS256"}, "not a JWT access token"),
    ],
)
async def test_a_token_with_any_fault_is_refused(verifier, changes, cause):
    with pytest.raises(OAuthError, match=cause) as refused:
        await verifier.verify(signed(**changes))
    assert refused.value.status == 401
