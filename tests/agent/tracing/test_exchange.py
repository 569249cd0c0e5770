import os
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from agent.tracing import exchange
from govlab_common.errors import GovlabError
from tests.support.langsmith import TENANT, running_collector, silent_endpoint, variables
from tests.support.langsmith_exports import SAMPLE, named, sample_runs, saved, tool_runs, trace

TRACE_ID = sample_runs()[0]["id"]
pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")


@pytest.fixture
def collector():
    with running_collector() as collector:
        os.environ.update(collector.env)
        yield collector


def test_a_pushed_trace_is_fetched_by_its_url_and_verifies(collector):
    url = trace("push", SAMPLE).stdout.splitlines()[-1]
    assert trace("show", url).stdout == trace("show", SAMPLE).stdout
    assert trace("verify", url).exit_code == 0
    del collector.runs[named(sample_runs(), "GET /budget")["id"]]
    assert trace("verify", url).exit_code == 1
    with pytest.raises(GovlabError, match="or in LangSmith"):
        trace("show", uuid.uuid4())


def test_any_run_s_id_finds_its_trace_in_any_project(collector):
    trace("push", SAMPLE)
    os.environ["LANGSMITH_PROJECT"] = "another"
    for run_id in (TRACE_ID, sample_runs()[-1]["id"]):
        assert trace("show", run_id).stdout == trace("show", SAMPLE).stdout


@pytest.mark.parametrize(
    ("hours", "is_shifted"), [(-5000, True), (-24, True), (-2, False), (48, True)]
)
def test_times_that_langsmith_refuses_are_shifted_and_kept(tmp_path, collector, hours, is_shifted):
    start = datetime.now(UTC) + timedelta(hours=hours)
    times = {
        "start_time": start.isoformat(),
        "end_time": (start + timedelta(seconds=3)).isoformat(),
    }
    runs = [run | times for run in tool_runs("Olá", count={"people": 5})]
    runs[0]["metadata"] = {"thread_id": "aula"}
    assert ("shifted" in trace("push", saved(tmp_path, runs)).stdout) is is_shifted
    assert len(collector.runs) == 2
    for run in collector.runs.values():
        began, ended = (datetime.fromisoformat(run[key]) for key in times)
        metadata = run["extra"]["metadata"]
        assert (ended - began, began != start) == (timedelta(seconds=3), is_shifted)
        assert datetime.fromisoformat(metadata.get("original_start_time", str(began))) == start
        assert metadata["thread_id"] == "aula"


@pytest.mark.parametrize("has_key", [False, True])
@pytest.mark.parametrize("ending", ["", f"/{TRACE_ID}?tab=1"])
def test_a_share_link_opens_and_is_sent_no_key(collector, has_key, ending):
    trace("push", SAMPLE)
    collector.shared[token := str(uuid.uuid4())] = TRACE_ID
    if not has_key:
        del os.environ["LANGSMITH_API_KEY"]
    link = f"{collector.url}/public/{token}/r{ending}"
    assert trace("show", link).stdout == trace("show", SAMPLE).stdout
    assert collector.keys_sent_to_links == set()
    collector.shared.clear()
    with pytest.raises(GovlabError, match="shares no trace"):
        trace("show", link)


def test_a_link_chooses_only_among_langsmith_s_regions():
    os.environ.pop("LANGSMITH_ENDPOINT", None)
    for region in ("", "eu."):
        endpoint = exchange.endpoint_for(f"https://{region}smith.langchain.com/public/1/r")
        assert endpoint == f"https://{region}api.smith.langchain.com"
    with pytest.raises(GovlabError, match="LANGSMITH_ENDPOINT"):
        exchange.endpoint_for("https://smith.langchain.com.example/public/1/r")


def test_push_redacts_every_field_of_an_export(tmp_path, collector):
    secret = "sk-canary0123456789abcdefgh"
    runs = [
        {
            "id": "not a UUID",
            "run_type": "chain",
            "start_time": "2025-01-01 10:00:00",
            "tags": [secret],
            "events": [{"name": secret, "kwargs": {"password": "canary"}}],
            **dict.fromkeys(["name", "error", "serialized"], secret),
            **{field: {secret: secret} for field in ("inputs", "outputs", "extra", "metadata")},
        }
    ]
    trace("push", saved(tmp_path, runs))
    [uploaded] = collector.runs.values()
    assert uploaded["tags"] == ["[redacted]"]
    assert uploaded["events"] == [{"name": "[redacted]", "kwargs": {"password": "[redacted]"}}]
    assert b"canary" not in collector.received


def test_a_large_trace_goes_in_batches_that_langsmith_takes(tmp_path, collector, monkeypatch):
    monkeypatch.setattr("tests.support.langsmith.MAX_BATCH_BYTES", 25_000)
    monkeypatch.setattr("agent.tracing.remote.BATCH_BYTES", 12_000)
    trace("push", SAMPLE)
    assert len(collector.runs) == len(sample_runs())


def test_an_organisation_s_key_is_told_to_name_its_workspace(collector):
    collector.key_is_an_organisation_s = True
    for command in (["push", SAMPLE], ["show", TRACE_ID]):
        with pytest.raises(GovlabError, match=r"needs a workspace.*\n.*LANGSMITH_WORKSPACE_ID"):
            trace(*command)
    os.environ["LANGSMITH_WORKSPACE_ID"] = TENANT
    trace("push", SAMPLE)
    assert trace("verify", TRACE_ID).exit_code == 0


def test_a_failed_push_says_why(collector, monkeypatch):
    collector.quota_is_spent = True
    with pytest.raises(GovlabError, match="monthly quota"):
        trace("push", SAMPLE)
    collector.status = 429
    with pytest.raises(GovlabError, match="rate limit"):
        trace("push", SAMPLE)
    monkeypatch.setattr(exchange, "LANGSMITH_SECONDS", 0.2)
    with silent_endpoint() as url, pytest.raises(GovlabError, match="did not answer"):
        os.environ.update(variables(url))
        trace("push", SAMPLE)
