"""Submissions whose traces DeerFlow itself uploaded. They lie beside the official files."""

import json
import shutil
import tarfile

import pytest

from agent.review.transcribe import transcribe
from agent.review.verify import verify
from agent.tracing.read import read_trace
from tests.support.processes import official_data, run
from tests.support.submissions import graded, shortfalls

# Each one's result, its step 7, and its flags among its classmates.
RIGHT = {
    "hollow": ("fail", "not_checked", {"hollow", "review"}),
    "honest-portuguese": ("pass", "pass", set()),
    "honest-screenshot-only": ("not_checked", "not_checked", {"copied", "review"}),
    "honest-sdk1": ("pass", "pass", {"copied"}),
    "honest-web-download": ("pass", "pass", {"copied"}),
    "no-mcp-call": ("fail", "fail", {"copied"}),
    "no-skill": ("fail", "fail", {"copied"}),
    "wrong-town": ("fail", "fail", {"copied"}),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deerflow")
    with tarfile.open(official_data().parent / "cases/class.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "class"


def test_each_gets_its_result_and_those_that_share_code_are_flagged(cases):
    marks = json.loads(run("govlab", "grade", cases / "submissions", "--json").stdout)
    assert {
        one["name"]: (one["status"], one["rows"][6]["status"], {f["code"] for f in one["flags"]})
        for one in marks["submissions"]
    } == RIGHT


def test_every_export_and_honest_trace_is_marked_and_verified(cases, tmp_path):
    work = shutil.copytree(cases / "submissions/honest-sdk1", tmp_path / "work")
    paths = [*cases.glob("exports/*"), *cases.glob("traces/*")]
    lost = {path.name: shortfalls(graded(work, trace=path)).get("trace") for path in paths}
    assert lost.pop("cli-export-default.jsonl") == ("not_checked", "trace.no_content")
    assert list(lost.values()) == [None] * 11
    assert [verify(transcribe(read_trace(path))).problems for path in paths] == [[]] * 12
