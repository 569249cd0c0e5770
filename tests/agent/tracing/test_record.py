import asyncio
import json
import signal
import stat
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage
from langsmith.schemas import Run as LangSmithRun

from agent.graph import ModelRequest
from agent.middleware.tracing import TraceModelCalls
from agent.review.transcribe import transcribe
from agent.review.verify import verify
from agent.tracing.files import trace_files
from agent.tracing.find import prunable
from agent.tracing.read import read_trace
from agent.tracing.record import Tracer, step
from agent.tracing.redact import Redactor
from govlab_common.errors import GovlabError
from tests.support.processes import REPO, running, wait_until

STALLED = """
import asyncio, pathlib, sys
from agent.tracing.record import Tracer, step
from agent.tracing.redact import Redactor

async def main():
    with Tracer(pathlib.Path(sys.argv[1]), Redactor()).trace("govlab", {"question": "oi"}):
        with step("done") as run:
            run.finish({"n": 1})
        with step("stalled"):
            await asyncio.sleep(120)

asyncio.run(main())
"""
FULL_DISK = """
import pathlib, resource, sys
from agent.tracing.record import Tracer, step
from agent.tracing.redact import Redactor

resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
with Tracer(pathlib.Path(sys.argv[1]), Redactor()).trace("govlab", {}) as recording:
    with step("call", inputs={"text": "x" * 2000}):
        pass
print(recording.path)
"""


@pytest.fixture
def tracer(home):
    return Tracer(home, Redactor())


async def test_concurrent_steps_find_their_own_parents(tracer):
    async def call(name):
        with step(name, "tool", {"n": name}) as run:
            await asyncio.sleep(0)
            with step(f"GET /{name}"):
                await asyncio.sleep(0)
            run.finish({"output": name})

    with tracer.trace("govlab", {"question": "oi"}) as recording:
        await asyncio.gather(call("a"), call("b"))
        recording.finish({"answer": "olá"})

    lines = recording.path.read_text(encoding="utf-8").splitlines()
    runs = [LangSmithRun(**json.loads(line)) for line in lines]
    names = {run.id: run.name for run in runs}
    assert [(run.name, names.get(run.parent_run_id)) for run in runs] == [
        ("govlab", None),
        ("a", "govlab"),
        ("GET /a", "a"),
        ("b", "govlab"),
        ("GET /b", "b"),
    ]
    assert runs[0].metadata["format_version"] == 1
    assert stat.S_IMODE(recording.path.stat().st_mode) == 0o600
    assert list(recording.path.parent.iterdir()) == [recording.path]


def test_a_failure_is_recorded_and_passes_on(tracer):
    with pytest.raises(GovlabError), tracer.trace("govlab", {}) as recording, step("call"):
        raise GovlabError("It is down.", "Start it.")
    trace = read_trace(recording.path)
    assert [run.error for run in trace.runs] == ["It is down.\nStart it."] * 2
    assert not trace.incomplete


def test_a_backdated_step_stays_inside_its_parent(tracer):
    with tracer.trace("govlab", {}, started=time.perf_counter() - 10) as recording:
        with step("short", started=time.perf_counter() - 5):
            pass
        with step("too long", started=time.perf_counter() - 1e30):
            pass
    root, too_long, short = read_trace(recording.path).runs
    assert too_long.start == root.start
    assert 5 <= short.seconds < root.seconds


async def test_a_task_that_outlives_its_trace_cannot_change_it(tracer):
    go = asyncio.Event()

    async def straggler():
        with step("before"):
            await go.wait()
        with step("after") as run:
            run.finish({"late": True})

    with tracer.trace("govlab", {}) as recording:
        task = asyncio.create_task(straggler())
        await asyncio.sleep(0)
    written = recording.path.read_bytes()
    go.set()
    await task
    assert recording.path.read_bytes() == written
    assert read_trace(recording.path).runs[1].interrupted


def test_a_secret_learnt_later_is_taken_out_of_earlier_runs(home):
    redactor = Redactor()
    with Tracer(home, redactor).trace("govlab", {"question": "opaque-value"}) as recording:
        redactor.add_secret("opaque-value")
    assert b"opaque-value" not in recording.path.read_bytes()
    assert verify(transcribe(read_trace(recording.path))).ok


@given(st.text(st.characters(exclude_categories=())) | st.sampled_from(["\n\u0303", "a\u2028b"]))
def test_any_text_gives_one_line_a_run_that_verifies(tracer, text):
    with tracer.trace("govlab", {"question": text}) as recording, step(text, inputs={text: [text]}):
        pass
    assert len(recording.path.read_text(encoding="utf-8").splitlines()) == 2
    assert verify(transcribe(read_trace(recording.path))).problems == []


def test_a_folder_that_cannot_be_written_costs_only_a_warning(home, caplog):
    (home / "traces").touch()
    with Tracer(home, Redactor()).trace("govlab", {}) as recording, step("call") as run:
        run.finish({"output": 1})
    assert (caplog.text.count("cannot write the trace"), recording.path) == (1, None)


@pytest.mark.parametrize("room", [0, 1000])
def test_a_full_disk_leaves_no_broken_file(home, room):
    program = [sys.executable, "-B", "-c", FULL_DISK, home, str(room)]
    done = subprocess.run(
        program, cwd=REPO, capture_output=True, text=True, timeout=120, check=True
    )
    assert (done.stdout, done.stderr.count("cannot write the trace")) == ("None\n", 1)
    assert list(home.glob("traces/*")) == []


def test_a_trace_whose_file_cannot_be_replaced_is_still_whole(tracer, monkeypatch):
    monkeypatch.setattr("pathlib.Path.replace", Mock(side_effect=PermissionError))
    with tracer.trace("govlab", {"question": "oi"}) as recording, step("call"):
        pass
    assert verify(transcribe(read_trace(recording.path))).problems == []
    assert list(recording.path.parent.iterdir()) == [recording.path]


def test_the_order_of_traces_does_not_depend_on_the_clock(home, monkeypatch):
    paths = []
    for minutes in (0, 30, 0, -600, 0):
        wrong = datetime.now(UTC) + timedelta(minutes=minutes)
        clock = type("Clock", (datetime,), {"now": staticmethod(lambda _, wrong=wrong: wrong)})
        monkeypatch.setattr("agent.tracing.recording.datetime", clock)
        tracer = Tracer(home, Redactor())
        for _ in range(2):
            with tracer.trace("govlab", {}) as recording:
                paths.append(recording.path)
    assert trace_files(home) == paths[::-1]
    assert prunable(None, keep=1) == paths[-2::-1]


def test_what_is_too_large_is_cut_so_that_the_trace_can_be_read(tracer, monkeypatch):
    monkeypatch.setattr("agent.tracing.recording.MAX_RUN_BYTES", 30_000)
    monkeypatch.setattr("agent.tracing.recording.MAX_TRACE_BYTES", 50_000)
    with tracer.trace("govlab", {"question": "quantos?"}) as recording:
        for size in (40_000, 20_000, 20_000, 20_000):
            with step("dump", "tool") as run:
                run.finish({"output": {"text": "x" * size, "count": 4321}})
        recording.finish({"status": "answered", "answer": "São 4321."})
    trace = read_trace(recording.path)
    assert ["[cut: " in str(run.outputs) for run in trace.runs[1:]] == [True, False, False, True]
    assert verify(transcribe(trace)).problems == []


def test_steps_nested_past_the_reader_s_limit_are_left_out(tracer):
    with tracer.trace("govlab", {}) as recording, ExitStack() as stack:
        for _ in range(150):
            stack.enter_context(step("deeper"))
    assert read_trace(recording.path).runs[-1].depth == 100


async def test_runs_carry_what_langsmith_needs_for_cost_and_threads(tracer):
    usage = {"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}
    about = {"model_name": "gpt-4o", "model_provider": "openai"}

    async def model(request):
        return AIMessage("olá", usage_metadata=usage, response_metadata=about)

    with tracer.trace("govlab", {}) as recording:
        await TraceModelCalls().wrap_model_call(ModelRequest("", [], []), model)
        recording.add_metadata(thread_id="aula")
    root, run = read_trace(recording.path).runs
    assert root.metadata["thread_id"] == run.metadata["thread_id"] == "aula"
    assert (run.metadata["ls_provider"], run.metadata["ls_model_name"]) == ("openai", "gpt-4o")
    assert run.outputs["usage_metadata"] == usage


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_an_interrupted_trace_opens_as_incomplete(home, ending):
    def restore_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-c", STALLED, home]
    with running(command, home / "log", cwd=REPO, preexec_fn=restore_ctrl_c) as process:
        wait_until(lambda: any(b"stalled" in f.read_bytes() for f in trace_files(home)), "the step")
        process.send_signal(ending)
        process.wait(60)
    trace = read_trace(trace_files(home)[0])
    assert trace.incomplete
    assert [(run.name, run.outputs) for run in trace.runs] == [
        ("govlab", {}),
        ("done", {"n": 1}),
        ("stalled", {}),
    ]
    assert [check.key for check in verify(transcribe(trace)).checks if check.status == "fail"] == [
        "complete"
    ]
