"""Lab submissions for the grader's tests and its benchmark."""

import os
import shutil
import sys
import urllib.request
from contextlib import contextmanager

from agent.grading.grader import Grader
from agent.grading.rubric import load_rubric
from tests.support.processes import REPO, answers, free_port, run, running, wait_until

MINIMAL = REPO / "tests/fixtures/minimal-lab"
EXPORT = "langsmith-export.json"


@contextmanager
def minimal_solution(folder):
    """A copy of the second solution, with its server up and its deliverables made. Gives its URL."""
    shutil.copytree(MINIMAL, folder)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-B", "tools/internal-api/servidor.py", port]
    with running(command, os.devnull, cwd=folder):
        wait_until(lambda: answers(f"{url}/mcp/tools"), "the minimal solution's server")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{url}/mcp/tools", timeout=30) as listing:
            (folder / "tools.json").write_bytes(listing.read())
        asked = run("python", "-B", "harness.py", port, cwd=folder)
        assert asked.returncode == 0, asked.stderr
        (folder / "boot.log").write_text(asked.stderr, encoding="utf-8")
        yield url


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{old!r} is not in {path}"
    path.write_text(text.replace(old, new), encoding="utf-8")


def grader(**options):
    return Grader(load_rubric(REPO / "config/rubric.yaml"), **options)


def graded(path, **options):
    return grader(**options).grade(path, path.name)


def shortfalls(grade):
    """Each row that did not pass, with its status and the codes of what was found."""
    assert grade.error is None, grade.error
    return {
        row.id: (row.status, *(one.message for one in row.findings if one.status == row.status))
        for row in grade.rows
        if row.status != "pass"
    }
