"""An OAuth client by hand, so that tests can take each step and get it wrong on purpose."""

import base64
import hashlib
import json
import time

import httpx2

VERIFIER = "a-code-verifier-of-at-least-forty-three-characters"
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:43]
REDIRECT_URI = "http://127.0.0.1:9/callback"  # never followed
BUDGET = "/budget/florianopolis/2024"


class Caller(httpx2.Client):
    """Keywords are parameters, and None leaves one out."""

    def __init__(self, url, client_id="lab-client", secret="lab-secret"):
        super().__init__(base_url=url, trust_env=False, verify=False, timeout=30)
        self.credentials = {"client_id": client_id, "client_secret": secret}

    def grant(self, grant_type="client_credentials", at="/oauth/token", **form):
        return self.post(at, data=_given(self.credentials | {"grant_type": grant_type} | form))

    def token(self, **form):
        return self.grant(**form).raise_for_status().json()["access_token"]

    def authorize(self, at="/oauth/authorize", **query):
        usual = {
            "client_id": self.credentials["client_id"],
            "response_type": "code",
            "redirect_uri": REDIRECT_URI,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
        }
        return self.get(at, params=_given(usual | query))

    def code(self, **query):
        reply = self.authorize(**query)
        while not reply.headers["location"].startswith(REDIRECT_URI):
            reply = self.send(reply.next_request)
        return reply.next_request.url.params["code"]

    def redeem(self, code, **form):
        usual = {"code": code, "code_verifier": VERIFIER, "redirect_uri": REDIRECT_URI}
        return self.grant("authorization_code", **usual | form)

    def log_in(self, **query):
        return self.redeem(self.code(**query)).raise_for_status().json()

    def refresh(self, tokens, **form):
        return self.grant("refresh_token", refresh_token=tokens["refresh_token"], **form)

    def revoke(self, token):
        return self.post("/oauth/revoke", data=self.credentials | {"token": token})

    def mcp(self, token, path="/mcp", method="tools/list", **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        accept = {"Accept": "application/json, text/event-stream"}
        return self.post(path, json=message, headers=accept | bearer(token))

    def budget(self, token=None):
        return self.get(BUDGET, headers=bearer(token))


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def refusal(reply):
    return reply.status_code, reply.json().get("error")


def claims_of(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


def within_one_second(burst):
    """The result of `burst()`, from a try that began with an empty window and fitted in it."""
    for _ in range(30):
        time.sleep(1.05)
        started = time.monotonic()
        result = burst()
        if time.monotonic() - started < 0.95:
            return result
    raise AssertionError("the machine is too busy to send the burst within one second")


def _given(parameters):
    return {name: value for name, value in parameters.items() if value is not None}
