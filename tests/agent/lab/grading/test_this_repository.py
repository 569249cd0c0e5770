"""This repository gets full marks, and a copy spoilt in one way loses that row alone."""

import asyncio
import json
import runpy
import secrets
import shutil
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest

from agent.lab.grading.rubric import ROW_IDS
from agent.review.transcribe import transcribe
from agent.review.verify import verify
from agent.tracing.read import read_trace
from tests.support.processes import LAB_QUESTION, REPO, run, running_server
from tests.support.submissions import edit, flags, graded, shortfalls

SCRIPT = REPO / "scripts/grade_lab.py"
SKILL = "skills/brazilian-gov-research/SKILL.md"


def test_make_grade_gives_full_marks_whatever_the_user_s_settings(tmp_path):
    (tmp_path / ".env").write_text("GOVLAB_RATE_LIMIT=0\n", encoding="utf-8")
    done = run("python", SCRIPT, "--json", cwd=tmp_path, GOVLAB_MODEL="openai:x")
    assert done.returncode == 0, done.stdout + done.stderr
    [grade] = json.loads(done.stdout)["submissions"]
    evidence = {row["id"]: row["evidence"] for row in grade["rows"]}
    assert [row["status"] for row in grade["rows"]] == ["pass"] * len(ROW_IDS), evidence
    codes = [flag["code"] for flag in grade["flags"]]
    assert (grade["score"], grade["out_of"], codes) == (100, 100, ["copied"])
    assert "991,60" in evidence["trace"]
    assert "requests at once got 429" in evidence["bonus"]


@pytest.fixture(scope="module")
def lab(_isolated_session, tmp_path_factory):
    """The repository's working parts with a trace that met a 429, and a server."""
    scratch = tmp_path_factory.mktemp("lab")
    for part in ("internal_api", "config", "skills"):
        bytecode = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPO / part, scratch / "repo" / part, ignore=bytecode)
    with running_server(scratch / "home") as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOVLAB_PORT", str(server.port))
        calm = run("govlab", "ask", "--json", LAB_QUESTION)
        trace = asyncio.run(runpy.run_path(str(SCRIPT))["trace_through_a_429"]())
        shutil.copy(trace, scratch / "repo/trace.jsonl")
        listing = httpx2.get(f"{server.url}/mcp/tools", trust_env=False, timeout=30)
        (scratch / "repo/tools.json").write_bytes(listing.content)
        calm_trace = json.loads(calm.stdout)["trace"]["path"]
        yield SimpleNamespace(repo=scratch / "repo", url=server.url, calm_trace=calm_trace)


@pytest.fixture
def copy(lab, tmp_path):
    return shutil.copytree(lab.repo, tmp_path / "copy")


def edit_runs(path, change):
    runs = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for one in runs:
        change(one)
    path.write_text("".join(f"{json.dumps(one)}\n" for one in runs), encoding="utf-8")


SPOILT = {
    "api.no_route": (
        "api",
        lambda c: edit(c / "internal_api/routes/lab.py", 'get("/population/', 'put("/population/'),
    ),
    "api.lost_data": ("api", lambda c: (c / "internal_api/data/demo.json").unlink()),
    "api.bad_data": ("api", lambda c: edit(c / "internal_api/data/demo.json", "{", "{{")),
    "mcp.lost_module": ("mcp", lambda c: (c / "internal_api/mcp_server.py").unlink()),
    "config.wrong_grant": (
        "config",
        lambda c: edit(c / "config/mcp.yaml", "client_credentials", "password"),
    ),
    "skill.no_tools": ("skill", lambda c: edit(c / SKILL, "- internal-api_get_budget", "- search")),
    "skill.other": ("skill", lambda c: (c / SKILL).unlink()),
    "scope.broad": (
        "hygiene",
        lambda c: edit(c / "config/mcp.yaml", "gov:read", "gov:read gov:write"),
    ),
    "secrets.found": (
        "hygiene",
        lambda c: (c / ".env").write_bytes(
            f"GOVLAB_CLIENT_SECRET=a1b2{secrets.token_hex()}".encode()
        ),
    ),
}


def test_an_untouched_copy_is_whole_and_flagged(lab):
    grade = graded(lab.repo)
    assert (shortfalls(grade), flags(grade)) == ({}, [("copied", "reference")])


@pytest.mark.parametrize("code", SPOILT)
def test_a_copy_spoilt_in_one_way_loses_that_row(copy, code):
    row, spoil = SPOILT[code]
    spoil(copy)
    grade = graded(copy)
    assert shortfalls(grade) == {row: ("fail", code)}
    assert (grade.status, grade.score) == ("fail", 90)


@pytest.mark.parametrize(
    ("everywhere", "old", "new", "code"),
    [
        (True, "991,60", "891,60", "trace.answer_edited"),
        (False, "", "Sem dúvida. ", "trace.answer_edited"),
    ],
)
def test_an_edited_answer_fails_both_verify_and_grade(lab, copy, everywhere, old, new, code):
    def reword(one):
        if one["name"] == "govlab":
            one["outputs"]["answer"] = one["outputs"]["answer"].replace(old, new, 1)

    edited = shutil.copy(lab.calm_trace, copy / "answer.jsonl")
    edit(edited, old, new) if everywhere else edit_runs(edited, reword)
    assert not verify(transcribe(read_trace(edited))).ok
    assert shortfalls(graded(copy, trace=edited))["trace"][0] == "fail"
    assert code in shortfalls(graded(copy, trace=edited))["trace"]


def test_the_sample_trace_does_not_cover_for_an_edited_one(lab, copy):
    shutil.copy(lab.calm_trace, copy / "sample-trace.jsonl")
    edit(copy / "trace.jsonl", "991,60", "891,60")
    assert shortfalls(graded(copy))["trace"][0] == "fail"
    (copy / "trace.jsonl").unlink()
    assert ("sample", "sample") in flags(graded(copy))


def test_the_bonus_needs_a_limit_and_a_429_and_is_not_required(lab, lab_server, copy):
    unlimited = graded(copy, url=lab_server.url)
    # On a busy machine the burst is too slow to prove anything, and the files decide.
    assert shortfalls(unlimited) in ({"bonus": ("fail", "live.unlimited")}, {})
    assert unlimited.status == "pass"
    shutil.copy(lab.calm_trace, copy / "trace.jsonl")
    assert shortfalls(graded(copy)) == {"bonus": ("not_checked", "bonus.no_429")}


def test_a_secret_that_the_server_refuses_fails_the_entry(lab, copy):
    edit(copy / "config/mcp.yaml", "${GOVLAB_CLIENT_SECRET:-lab-secret}", "wrong")
    edit(copy / "config/mcp.yaml", "${GOVLAB_CLIENT_ID:-lab-client}", "lab-client")
    lost = shortfalls(graded(copy, url=lab.url))
    assert lost["config"] == ("fail", "live.wrong_client")
    assert "mcp" not in lost


def test_a_scope_that_the_server_refuses_closes_no_other_row(lab, copy):
    edit(copy / "config/mcp.yaml", "gov:read", "gov:read gov:write")
    assert shortfalls(graded(copy, url=lab.url)).keys() - {"bonus"} == {"hygiene"}


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("skill: ", ("fail", "skill.none")),
        ("GET /budget/", ("fail", "trace.request_gone")),
        ("GET /population/", ("fail", "trace.request_gone")),
        ("GET /", None),
    ],
)
def test_a_run_taken_out_fails_unless_all_requests_went(lab, copy, start, expected):
    lines = Path(lab.calm_trace).read_text(encoding="utf-8").splitlines(keepends=True)
    kept = [line for line in lines if not json.loads(line)["name"].startswith(start)]
    (copy / "trace.jsonl").write_text("".join(kept), encoding="utf-8")
    assert shortfalls(graded(copy)).get("trace") == expected
