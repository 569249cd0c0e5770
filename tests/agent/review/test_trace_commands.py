import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from agent.cli.trace import app
from govlab_common.errors import GovlabError
from tests.support.langsmith_exports import (
    SAMPLE,
    as_lines,
    langgraph_runs,
    middleware_runs,
    replaced,
    sample_runs,
    saved,
    tool_runs,
    trace,
)
from tests.support.processes import LAB_QUESTION, REPO, run, running_server


@pytest.fixture
def ids(home):
    """Three traces in the home folder, oldest first."""
    runs = sample_runs()
    (home / "traces").mkdir()
    ids = [f"{runs[0]['id'][:-4]}000{number}" for number in range(3)]
    for trace_id in ids:
        text = as_lines(replaced(runs, runs[0]["id"], trace_id))
        (home / "traces" / f"{trace_id}.jsonl").write_text(text, encoding="utf-8")
    return ids


def test_show_prints_the_lab_s_steps_in_order():
    shown = trace("show", SAMPLE).stdout
    steps = [
        f"Question: {LAB_QUESTION}",
        "└─ skill: brazilian-gov-research",
        "in parallel",
        "└─ GET /budget/",
        "└─ GET /population/",
        "numerator: 571520675.12, denominator: 576361",
        "Answer: Em 2024",
    ]
    assert sorted(steps, key=shown.index) == steps
    assert '"role": "system"' in trace("show", SAMPLE, "--full").stdout


def test_show_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-c", "from agent.cli.main import main; main()"]
    done = subprocess.run([*command, "trace", "show", SAMPLE], capture_output=True, check=True)
    imported = {line.split(b"|")[-1].strip().decode() for line in done.stderr.splitlines()}
    assert "agent.review.terminal" in imported
    assert not imported & {"pydantic_settings", "langsmith", "langchain_core", "mcp", "jinja2"}


def test_the_sample_holds_no_path_of_a_machine():
    text = SAMPLE.read_text(encoding="utf-8")
    assert not [path for path in (str(REPO), "/tmp/", "/home/", "/root/") if path in text]


@pytest.mark.parametrize("command", [["show"], ["show", "--full"], ["list"], ["verify"]])
def test_a_trace_cannot_steer_the_terminal_or_leak(tmp_path, command):
    runs = replaced(sample_runs(), "Florianópolis", "\\u001b]0;x\\u0007 sk-0123456789abcdefghij")
    runs = replaced(runs, "divide", "\\u001b[2J\\u009b")
    printed = CliRunner().invoke(app, [*command, str(saved(tmp_path, runs))], color=True).stdout
    assert "[2J" in printed or "]0;x" in printed
    assert not [text for text in ("\x1b]", "\x1b[2J", "\x9b", "sk-0123") if text in printed]


def test_list_is_latest_first_and_survives_a_broken_file(home, ids):
    (home / "traces" / f"{ids[1]}.jsonl").write_text("junk", encoding="utf-8")
    latest, broken, oldest = trace("list").stdout.splitlines()
    assert [row.split()[0] for row in (latest, broken, oldest)] == ids[::-1]
    assert "answered" in latest
    assert latest.endswith(LAB_QUESTION)
    assert "unreadable" in broken
    assert len(trace("list", "--limit", 1).stdout.splitlines()) == 1


def test_a_trace_is_named_by_its_id_or_its_end(ids):
    assert ids[2] in trace("show").stdout
    assert ids[0] in trace("show", ids[0].upper()).stdout
    assert ids[1] in trace("show", ids[1][-6:]).stdout
    for reference, cause in [
        (ids[0][:8], "3 traces match"),
        ("../nothing", "no file or trace"),
        ("x" * 5000, "no file or trace"),
        ("00000000-0000-4000-8000-000000000000", "set LANGSMITH_API_KEY"),
    ]:
        with pytest.raises(GovlabError, match=cause):
            trace("show", reference)


def test_with_no_trace_the_remedy_is_a_question():
    done = run("govlab", "trace", "show")
    assert (done.returncode, done.stdout) == (1, "")
    assert "govlab ask" in done.stderr


def test_an_export_with_several_traces(tmp_path):
    theirs = langgraph_runs()
    export = saved(tmp_path, sample_runs() + theirs)
    assert len(trace("list", export).stdout.splitlines()) == 2
    assert "holds 2 traces" in trace("show", export).stderr
    assert "1,200 tokens in, 45 out" in trace("show", f"{export}#{theirs[0]['trace_id']}").stdout


def test_the_question_s_trace_is_picked_before_a_later_call_of_the_model_alone(tmp_path):
    memory = {"id": "m", "name": "memory_agent", "run_type": "llm", "start_time": "2099-01-01"}
    export = saved(tmp_path, [*sample_runs(), memory | {"inputs": {"prompt": "Remember"}}])
    assert LAB_QUESTION in trace("show", export).stdout
    assert trace("list", export).stdout.startswith("m ")


def test_a_folder_of_exports_is_read_as_one(tmp_path):
    (tmp_path / "a.jsonl").write_text(as_lines(sample_runs()), encoding="utf-8")
    saved(tmp_path, tool_runs("Olá"))
    assert len(trace("list", tmp_path).stdout.splitlines()) == 2
    assert trace("verify", tmp_path).exit_code == 0


def test_middleware_is_folded_away_unless_all_is_asked_for(tmp_path):
    runs, page = middleware_runs(), tmp_path / "page.html"
    export = saved(tmp_path, runs)
    shown = trace("show", export).stdout
    assert [name in shown for name in ("SkillPolicy", "get_stock", "✗ Error")] == [
        False,
        True,
        True,
    ]
    assert shown.count("─ ") == 6
    assert trace("show", export, "--all").stdout.count("─ ") == len(runs)
    for options in ([], ["--all"]):
        trace("html", export, "-o", page, *options)
        written = page.read_text(encoding="utf-8")
        assert ("SkillPolicy" in written) is bool(options)
        assert all(written.count(f'id="run-{run["id"]}"') == 1 for run in runs)
        assert "The lab’s checks" not in written


@pytest.mark.parametrize(
    "spoil",
    [
        lambda runs: [run | {"inputs": None, "outputs": None, "extra": None} for run in runs],
        lambda runs: runs[:1],
        lambda runs: [{"inputs": runs[0]["inputs"], "outputs": runs[0]["outputs"]}],
        lambda runs: [run | {"outputs": {}, "extra": None} for run in runs],
    ],
    ids=["no content", "the root alone", "a download", "hidden outputs"],
)
def test_an_export_with_nothing_to_check_says_how_to_export_again(tmp_path, spoil):
    export, page = saved(tmp_path, spoil(sample_runs())), tmp_path / "page.html"
    verified = trace("verify", export)
    assert (verified.exit_code, "inconsistency" in verified.stdout) == (1, False)
    assert "--full" in verified.stdout
    assert "--full" in trace("show", export).stdout
    trace("html", export, "-o", page, "--lang", "pt-BR")
    assert "Exporte de novo" in page.read_text(encoding="utf-8")
    assert ">consistente<" not in page.read_text(encoding="utf-8")


def test_verify_sets_the_exit_status(tmp_path):
    assert trace("verify", SAMPLE).exit_code == 0
    result = trace("verify", saved(tmp_path, replaced(sample_runs(), "991,60", "999,60")))
    assert result.exit_code == 1
    assert "R$ 999,60 is in no tool result" in result.stdout


def test_html_will_not_overwrite_the_trace(tmp_path):
    export = saved(tmp_path, sample_runs())
    with pytest.raises(GovlabError, match="the trace itself"):
        trace("html", export, "-o", export)
    assert trace("verify", export).exit_code == 0


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ([], [1, 2]),
        (["--older-than", 5], [2]),
        (["--keep", 1], [2]),
        (["--keep", 2, "--older-than", 5], [1, 2]),
        (["--keep", 0], []),
        (["--keep", 0, "--dry-run"], [0, 1, 2]),
    ],
)
def test_prune(home, ids, options, left):
    for trace_id, days in zip(ids, (40, 10, 0), strict=True):
        os.utime(home / "traces" / f"{trace_id}.jsonl", (0, time.time() - days * 86_400))
    (home / "traces" / "mine.jsonl").touch()
    trace("prune", *options)
    assert sorted(path.stem for path in home.glob("traces/*")) == [ids[n] for n in left] + ["mine"]


def test_rerun_tells_what_differs_and_which_input_changed(tmp_path):
    demo = tmp_path / "demo.json"
    shutil.copy(REPO / "internal_api" / "data" / "demo.json", demo)
    with running_server(tmp_path / "server", GOVLAB_DEMO_FILE=demo) as server:
        os.environ["GOVLAB_PORT"] = str(server.port)
        first = json.loads(run("govlab", "ask", LAB_QUESTION, "--json").stdout)["trace"]["id"]
        same = trace("verify", first, "--rerun")
        demo.write_bytes(demo.read_bytes().replace(b"576361", b"500000"))
        changed = trace("verify", first, "--rerun")
    assert same.exit_code == 0
    assert "The answer is the same.\nNo recorded input changed." in same.stdout
    assert changed.exit_code == 1
    assert "+ Em 2024, Florianópolis/SC gastou R$ 1.143,04" in changed.stdout
    assert "Inputs that changed:\n  data: " in changed.stdout
    assert "population: 576361 → 500000" in changed.stdout
