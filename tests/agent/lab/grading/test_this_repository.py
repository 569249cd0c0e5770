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
from agent.review.verify import verify
from agent.tracing.read import read_trace
from tests.support.processes import LAB_QUESTION, REPO, run, running_server
from tests.support.submissions import edit, graded, shortfalls

SCRIPT = REPO / "scripts/grade_lab.py"
SKILL = "skills/brazilian-gov-research/SKILL.md"


def test_make_grade_gives_full_marks_whatever_the_user_s_settings(tmp_path):
    (tmp_path / ".env").write_text("GOVLAB_RATE_LIMIT=0\n", encoding="utf-8")
    done = run("python", SCRIPT, "--json", cwd=tmp_path, GOVLAB_MODEL="openai:x")
    assert done.returncode == 0, done.stdout + done.stderr
    [grade] = json.loads(done.stdout)["submissions"]
    evidence = {row["id"]: row["evidence"] for row in grade["rows"]}
    assert [row["status"] for row in grade["rows"]] == ["pass"] * len(ROW_IDS), evidence
    assert (grade["score"], grade["out_of"], grade["flags"]) == (100, 100, [])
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


def without_sse(copy):
    for path in copy.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"SseServerTransport", b"OtherTransport"))


def failed_boot(one):
    if one["name"] == "boot":
        one["outputs"] = {"tools": ["divide"], "log": []}


SPOILT = {
    "api.no_route": (
        "api",
        lambda c: edit(c / "internal_api/routes/lab.py", '"/population/', '"/x/'),
    ),
    "api.no_data": ("api", lambda c: (c / "internal_api/data/demo.json").unlink()),
    "api.bad_data": ("api", lambda c: edit(c / "internal_api/data/demo.json", "{", "{{")),
    "mcp.no_sse": ("mcp", without_sse),
    "mcp.lost_module": ("mcp", lambda c: (c / "internal_api/mcp_server.py").unlink()),
    "tools.too_few": ("tools", lambda c: (c / "tools.json").write_bytes(b'["get_budget"]')),
    "config.wrong_grant": (
        "config",
        lambda c: edit(c / "config/mcp.yaml", "client_credentials", "password"),
    ),
    "boot.too_few": ("boot", lambda c: edit_runs(c / "trace.jsonl", failed_boot)),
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


def test_the_copy_is_whole_before_it_is_spoilt(lab):
    assert shortfalls(graded(lab.repo)) == {}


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
        (True, "991,60", "891,60", "trace.wrong_answer"),
        (False, "991,60", "891,60", "trace.wrong_answer"),
        (False, "", "Sem dúvida. ", "trace.answer_edited"),
    ],
)
def test_an_edited_answer_fails_both_verify_and_grade(lab, copy, everywhere, old, new, code):
    def reword(one):
        if one["name"] == "govlab":
            one["outputs"]["answer"] = one["outputs"]["answer"].replace(old, new, 1)

    edited = shutil.copy(lab.calm_trace, copy / "answer.jsonl")
    edit(edited, old, new) if everywhere else edit_runs(edited, reword)
    assert not verify(read_trace(edited)).ok
    assert shortfalls(graded(copy, trace=edited))["trace"] == ("fail", code)


def test_the_sample_trace_does_not_cover_for_an_edited_one(lab, copy):
    shutil.copy(lab.calm_trace, copy / "sample-trace.jsonl")
    edit(copy / "trace.jsonl", "991,60", "891,60")
    assert shortfalls(graded(copy))["trace"] == ("fail", "trace.wrong_answer")
    (copy / "trace.jsonl").unlink()
    assert [flag.message for flag in graded(copy).flags] == ["flag.sample"]


def test_the_bonus_needs_a_limit_and_a_429_and_is_not_required(lab, lab_server, copy):
    unlimited = graded(copy, url=lab_server.url)
    # On a busy machine the burst is too slow to prove anything, which is no pass either.
    assert shortfalls(unlimited) in (
        {"bonus": ("fail", "live.unlimited")},
        {"bonus": ("not_checked", "live.too_slow")},
    )
    assert (unlimited.status, unlimited.score) == ("pass", 90)
    shutil.copy(lab.calm_trace, copy / "trace.jsonl")
    assert shortfalls(graded(copy)) == {"bonus": ("not_checked", "bonus.no_429")}


def test_a_secret_that_the_server_refuses_fails_the_entry(lab, copy):
    edit(copy / "config/mcp.yaml", "${GOVLAB_CLIENT_SECRET:-lab-secret}", "wrong")
    edit(copy / "config/mcp.yaml", "${GOVLAB_CLIENT_ID:-lab-client}", "lab-client")
    lost = shortfalls(graded(copy, url=lab.url))
    assert lost["config"] == ("fail", "live.no_token")
    assert "mcp" not in lost


def test_a_scope_that_the_server_refuses_closes_no_other_row(lab, copy):
    edit(copy / "config/mcp.yaml", "gov:read", "gov:read gov:write")
    assert shortfalls(graded(copy, url=lab.url)).keys() - {"bonus"} == {"hygiene"}


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("skill: ", ("fail", "trace.no_skill")),
        ("GET /budget/", ("fail", "trace.no_budget")),
        ("GET /population/", ("fail", "trace.no_population")),
        ("GET /", None),
    ],
)
def test_a_run_taken_out_fails_unless_all_requests_went(lab, copy, start, expected):
    lines = Path(lab.calm_trace).read_text(encoding="utf-8").splitlines(keepends=True)
    kept = [line for line in lines if not json.loads(line)["name"].startswith(start)]
    (copy / "trace.jsonl").write_text("".join(kept), encoding="utf-8")
    assert shortfalls(graded(copy)).get("trace") == expected
