"""npm's oidc-provider as a real outside issuer, on loopback."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from tests.support.processes import answers, free_port, running, wait_until
from tests.support.programs import program

CLIENT_ID = "outside-client"
CLIENT_SECRET = "outside-secret-for-tests"


@dataclass
class Issuer:
    url: str
    log: Path
    client_id: str = CLIENT_ID
    client_secret: str = CLIENT_SECRET

    @property
    def token_url(self):
        return f"{self.url}/token"

    def events(self):
        """In order: "granted GRANT_TYPE" and "revoked login"."""
        return re.findall(r"^(?:granted|revoked) \w+$", self.log.read_text(encoding="utf-8"), re.M)


@contextmanager
def running_issuer(folder, token_ttl=3600, resource=None, port=None):
    """A token's audience is the `resource` that its request names, or else this one.

    Each start makes a new signing key and forgets every login.
    """
    port = port or free_port()
    issuer = Issuer(f"http://127.0.0.1:{port}", Path(folder) / f"issuer-{port}.log")
    options = {
        "package": str(program("oidc-provider")),
        "port": port,
        "client_id": CLIENT_ID,
        "client_secret": CLIENT_SECRET,
        "token_ttl": token_ttl,
        "resource": resource,
    }
    script = Path(__file__).with_name("oidc_provider.mjs")
    with running([program("node"), script, json.dumps(options)], issuer.log) as process:
        metadata = f"{issuer.url}/.well-known/openid-configuration"
        wait_until(lambda: process.poll() is not None or answers(metadata), "oidc-provider")
        assert process.poll() is None, issuer.log.read_text(encoding="utf-8")
        yield issuer


def browse(url):
    """Do what a browser would with a login URL: keep cookies and follow every redirect."""
    with httpx2.Client(follow_redirects=True, trust_env=False, timeout=30) as browser:
        return browser.get(url)
