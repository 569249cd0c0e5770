import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from agent.review.transcribe import transcribe
from agent.review.verify import verify
from agent.tracing import upload
from agent.tracing.read import read_trace
from agent.tracing.record import Tracer, step
from agent.tracing.redact import load_redactor
from tests.support.langsmith import (
    API_KEY,
    TENANT,
    project_id,
    running_collector,
    silent_endpoint,
    variables,
)
from tests.support.processes import CLOSED_URL, LAB_QUESTION, run

OPAQUE = "opaque-canary-value"
SHAPED = "sk-canary0123456789abcdefgh"
PATIENT_GOVLAB = """
from agent.cli.main import main
from agent.tracing import upload

upload.PATIENCE_SECONDS = 60
main()
"""


@pytest.fixture
def collector(monkeypatch):
    monkeypatch.setattr(upload, "PATIENCE_SECONDS", 60)  # the machine may be busy
    with running_collector() as collector:
        os.environ.update(collector.env)
        yield collector


async def record(home):
    redactor = load_redactor(home)
    redactor.add_secret(OPAQUE)
    tracer = Tracer(home, redactor)
    planted = {OPAQUE: [{"deep": f"a {SHAPED} {API_KEY}"}], "client_secret": "named-canary"}
    with tracer.trace(f"govlab {OPAQUE}", planted, planted) as recording:
        with pytest.raises(ValueError), step(SHAPED, "tool", planted, planted) as inner:
            inner.finish(planted)
            inner.add_metadata(later=planted)
            raise ValueError(planted)
        recording.finish(planted)
        recording.fail(f"Bearer {OPAQUE}")
    url = await recording.uploaded_url()
    tracer.close()
    return recording, url


async def test_the_same_runs_are_uploaded_and_the_url_is_known(home, collector):
    os.environ["LANGSMITH_PROJECT"] = "turma 7"
    recording, url = await record(home)
    for line in recording.path.read_text(encoding="utf-8").splitlines():
        stored = {key: field for key, field in json.loads(line).items() if field is not None}
        assert collector.runs.pop(stored["id"]) == stored | {"session_name": "turma 7"}
    assert collector.runs == {}
    assert url.endswith(
        f"/o/{TENANT}/projects/p/{project_id('turma 7')}/r/{recording.id}?poll=true"
    )


async def test_no_canary_is_stored_or_uploaded(home, collector):
    os.environ["LANGSMITH_NOTE"] = "env-canary"  # the SDK would copy this into the metadata
    recording, _ = await record(home)
    for written in (recording.path.read_bytes(), collector.received):
        assert written.count(b"[redacted]") > 20
        assert b"canary" not in written
        assert API_KEY.encode() not in written


async def test_nothing_is_uploaded_unless_tracing_is_on(home, collector):
    os.environ["LANGSMITH_TRACING"] = "false"
    _, url = await record(home)
    assert (url, collector.received) == (None, b"")


@pytest.mark.parametrize(
    ("status", "changes", "cause"),
    [
        (None, {"LANGSMITH_ENDPOINT": CLOSED_URL}, "cannot be reached"),
        (None, {"LANGSMITH_API_KEY": "another-key"}, "refused the key (HTTP 401)"),
        (403, {}, "refused the key (HTTP 403)"),
        (404, {}, "HTTP 404"),
        (429, {}, "HTTP 429"),
        (503, {}, "HTTP 503"),
    ],
)
async def test_a_failed_upload_is_one_warning(home, collector, caplog, status, changes, cause):
    collector.status = status
    os.environ.update(changes)
    recording, url = await record(home)
    [warning] = caplog.messages
    assert cause in warning
    assert f"govlab trace push {recording.id}" in warning
    assert url is None
    assert len(read_trace(recording.path).runs) == 2


def test_ask_uploads_only_its_own_redacted_runs(lab_server, collector):
    """LangChain would upload by itself with these variables, old names included."""
    os.environ |= {"GOVLAB_PORT": str(lab_server.port), "LANGCHAIN_TRACING": "true"}
    command = [sys.executable, "-c", PATIENT_GOVLAB, "ask", f"{LAB_QUESTION} lab-secret", "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
    trace = read_trace(trace_path(done))
    assert set(collector.runs) == {run.id for run in trace.runs}
    assert {run["session_name"] for run in collector.runs.values()} == {"govlab"}
    assert f"/r/{trace.id}" in json.loads(done.stdout)["trace"]["url"]
    assert b"lab-secret" not in collector.received


def test_a_silent_langsmith_does_not_keep_ask_from_ending(lab_server):
    with silent_endpoint() as url:
        options = {"GOVLAB_PORT": lab_server.port, **variables(url)}
        done = run("govlab", "ask", LAB_QUESTION, "--json", **options)
    assert done.returncode == 0
    assert "LangSmith did not answer in 2 s" in done.stderr
    assert verify(transcribe(read_trace(trace_path(done)))).problems == []


def trace_path(done):
    assert done.stdout, done.stderr
    return Path(json.loads(done.stdout)["trace"]["path"])
