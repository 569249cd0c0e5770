"""Lab submissions for the grader's tests and its benchmark."""

import os
import re
import shutil
import sys
import urllib.request
import uuid
from contextlib import contextmanager

from agent.lab.grading.grader import Grader, LiveServer
from agent.lab.grading.roll import HandIn
from agent.lab.grading.rubric import load_rubric, shipped_rubric
from agent.tracing.read import read_traces
from tests.support.processes import REPO, answers, free_port, run, running, wait_until

MINIMAL = REPO / "tests/fixtures/minimal-lab"
EXPORT = "langsmith-export.json"


@contextmanager
def minimal_solution(folder):
    """Copies the second solution, starts its server, makes its deliverables and gives its URL."""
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


def make_class(solution, folder, size):
    """Copies of a solution, each with a trace that has its own ids and its own year."""
    export = (solution / EXPORT).read_text(encoding="utf-8")
    for number in range(size):
        copy = shutil.copytree(solution, folder / f"aluno-{number:03}")
        own = re.sub(r'(_time": ")\d{4}', rf"\g<1>{2100 + number}", with_new_ids(export))
        (copy / EXPORT).write_text(own, encoding="utf-8")
    return folder


def with_new_ids(text):
    for old in set(re.findall(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", text)):
        text = text.replace(old, str(uuid.uuid4()))
    return text


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{old!r} is not in {path}"
    path.write_text(text.replace(old, new), encoding="utf-8")


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")


def graded_together(*paths, url=None, secret=None, trace=None):
    live = LiveServer(url, client_secret=secret) if url else None
    grader = Grader(load_rubric(shipped_rubric()), live, read_traces(trace) if trace else ())
    return grader.grade_all([HandIn(path.name, [path]) for path in paths])


def graded(path, **options):
    return graded_together(path, **options)[0]


def flags(grade):
    return [(flag.code, flag.phrase.key.removeprefix("flag.")) for flag in grade.flags]


def lost(work, **options):
    """Apart from the bonus, which the second solution does not try."""
    return {row: why for row, why in shortfalls(graded(work, **options)).items() if row != "bonus"}


def shortfalls(grade):
    """Each row that did not pass, with its status and the codes of what was found."""
    assert grade.error is None, grade.error
    return {
        row.id: (row.status, *{one.message for one in row.findings if one.status == row.status})
        for row in grade.rows
        if row.status != "pass"
    }
