"""Several processes as one server: real replicas, Valkey and nginx."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from redis import Redis

from tests.support.cluster import Cluster, running_cluster
from tests.support.oauth import Caller, bearer, refusal, within_one_second
from tests.support.processes import answers, wait_until

INVALID_GRANT = (400, "invalid_grant")
UNAVAILABLE = (503, "temporarily_unavailable")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def callers(cluster):
    """For the replicas a and b, and for the proxy."""
    with (
        Caller(cluster.replicas["a"].url) as a,
        Caller(cluster.replicas["b"].url) as b,
        Caller(cluster.url) as proxy,
    ):
        wait_until_ready(cluster)
        yield a, b, proxy


def wait_until_ready(cluster):
    urls = [f"{replica.url}/readyz" for replica in cluster.replicas.values()]
    wait_until(lambda: all(map(answers, urls)), "the replicas to be ready")


def admitted(callers, token):
    """How many of 24 requests in one second pass, sent to each of `callers` in turn."""
    turns = callers * (24 // len(callers))
    statuses = within_one_second(lambda: [caller.budget(token).status_code for caller in turns])
    assert set(statuses) == {200, 429}
    return statuses.count(200)


class Stream:
    def __init__(self, stack, caller, token):
        reply = stack.enter_context(caller.stream("GET", "/mcp", headers=bearer(token)))
        self._events = (line[6:] for line in reply.iter_lines() if line.startswith("data: "))
        self.endpoint = next(self._events)
        self._caller = caller

    def answers_ping(self):
        # With a new token each time, as after a renewal.
        self._caller.mcp(self._caller.token(), self.endpoint, "ping").raise_for_status()
        return '"result"' in next(self._events)


def test_a_token_from_one_replica_is_good_at_all(callers):
    for issuing in callers:
        token = issuing.token()
        assert [caller.mcp(token).status_code for caller in callers] == [200] * 3


def test_discovery_names_the_proxy(cluster, callers):
    metadata = callers[2].get("/.well-known/oauth-authorization-server").json()
    assert metadata["token_endpoint"] == f"{cluster.url}/oauth/token"
    assert callers[2].get("/metrics").status_code == 404


def test_the_rate_limit_is_one_limit(callers):
    assert admitted(callers, callers[0].token()) == 10


@pytest.mark.parametrize("grant", ["code", "refresh token"])
def test_a_grant_sent_to_every_replica_at_once_is_good_once(callers, grant):
    a, b, _ = callers
    spend, spent = (Caller.redeem, a.code()) if grant == "code" else (Caller.refresh, a.log_in())
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda caller: spend(caller, spent), callers * 2))
    assert sorted(reply.status_code for reply in replies) == [200] + [400] * 5
    [won] = [reply.json() for reply in replies if reply.is_success]
    assert refusal(b.refresh(won)) == INVALID_GRANT


def test_a_login_moves_between_replicas_and_ends_at_all(callers):
    a, b, proxy = callers
    tokens = a.refresh(b.redeem(a.code()).json()).json()
    assert [caller.mcp(tokens["access_token"]).status_code for caller in callers] == [200] * 3
    proxy.revoke(tokens["refresh_token"])
    assert [caller.mcp(tokens["access_token"]).status_code for caller in callers] == [401] * 3


def test_sse_messages_go_straight_to_the_replica_that_holds_the_stream(cluster, callers):
    proxy = callers[2]
    before = len(cluster.proxied())
    with ExitStack() as stack:
        assert all(Stream(stack, proxy, proxy.token()).answers_ping() for _ in range(24))
    posts = [line for line in cluster.proxied()[before:] if "/messages" in line["path"]]
    replicas = {f"127.0.0.1:{replica.port}" for replica in cluster.replicas.values()}
    assert {line["replica"] for line in posts} == replicas
    assert proxy.mcp(proxy.token(), f"/mcp/messages/?session_id={'0' * 32}").status_code == 404


def test_calls_and_streams_carry_on_while_a_replica_dies_and_returns(cluster, callers):
    proxy = callers[2]
    token = proxy.token()
    cluster.replicas["a"].process.kill()
    cluster.replicas["a"].process.wait(20)
    with ExitStack() as stack:
        assert {proxy.mcp(token).status_code for _ in range(12)} == {200}
        streams = [Stream(stack, proxy, token) for _ in range(20)]
        returned = f"127.0.0.1:{cluster.start_replica('a').port}"
        wait_until(
            lambda: proxy.mcp(token) and cluster.proxied()[-1]["replica"] == returned,
            "nginx to use the replica again",
        )
        assert all(stream.answers_ping() for stream in streams)


def test_while_valkey_is_silent_reading_goes_on_and_logins_wait(cluster, callers):
    a, b, proxy = callers
    token, login, code = a.token(), a.log_in(), a.code()
    cluster.valkey.send_signal(signal.SIGSTOP)
    try:
        assert proxy.budget(token).status_code == 200
        wait_until(
            lambda: {a.get("/readyz").status_code, b.get("/readyz").status_code} == {503}, "it"
        )
        assert a.get("/healthz").status_code == 200
        assert admitted((a, b), proxy.token()) == 20
        for reply in (a.refresh(login), a.redeem(code), a.mcp(login["access_token"])):
            assert (refusal(reply), reply.headers["retry-after"]) == (UNAVAILABLE, "1")
        assert a.budget(login["access_token"]).status_code == 503
    finally:
        cluster.valkey.send_signal(signal.SIGCONT)
    wait_until_ready(cluster)
    assert b.refresh(login).status_code == b.redeem(code).status_code == 200


def test_a_valkey_that_returns_empty_ends_logins_but_not_other_tokens(cluster, callers):
    a, b, _ = callers
    token, login = a.token(), a.log_in()
    cluster.valkey.kill()
    cluster.valkey.wait(20)
    assert refusal(a.refresh(login)) == UNAVAILABLE
    assert within_one_second(lambda: b.budget(token)).status_code == 200

    cluster.start_valkey()
    wait_until_ready(cluster)
    assert refusal(a.refresh(login)) == INVALID_GRANT
    assert admitted((a, b), token) == 10
    with Redis.from_url(cluster.redis_url) as valkey:
        assert valkey.exists("govlab:signing-key")


def test_workers_share_tokens_and_the_limit_and_refuse_sse(home):
    # With no public URL, servers on different ports still take each other's tokens.
    with Cluster(home, GOVLAB_PUBLIC_URL="") as cluster:
        cluster.start_valkey()
        workers = cluster.start_replica("workers", "--workers", "2")
        with Caller(workers.url) as caller, Caller(cluster.start_replica("lone").url) as lone:
            token = lone.token()
            caller.headers["Connection"] = "close"  # so that any worker may get the next request
            assert admitted((caller,), token) == 10
            refused = caller.get("/mcp", headers=bearer(token))
            assert refused.is_client_error
            assert "Streamable HTTP" in refused.text
