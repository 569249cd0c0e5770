"""Nothing in a submission is run, followed or expanded, and its size has limits."""

import gzip
import os
import shutil
import stat
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.lab.grading import archives, submission
from tests.support.processes import run
from tests.support.submissions import EXPORT, edit, graded, shortfalls

CONFIG = "extensions_config.json"


@contextmanager
def recorder(status=404, location=""):
    """A server of the test's own: its URL, and all that it was sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            received.append(f"{self.path} {self.headers} {body}")
            self.send_response(status)
            self.send_header("Location", location)
            self.end_headers()

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


def zipped(work):
    return Path(shutil.make_archive(work, "zip", work.parent, work.name))


def test_no_code_is_run_and_no_rubric_taken_even_from_inside_the_submission(work, tmp_path):
    proof = tmp_path / "ran"
    for name in ("conftest.py", "sitecustomize.py", "yaml.py", "config/mine.py", "harness.py"):
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text(f"open({str(proof)!r}, 'w')  # fastapi\n", encoding="utf-8")
    (work / "config/tools.yaml").write_bytes(b"tools:\n- use: mine.py:x\n")
    (work / "config/rubric.yaml").write_bytes(b"rows: {}\n")
    (work / "config/mcp.yaml").write_bytes(f"!!python/object/apply:os.mkdir [{proof}]".encode())
    done = run("govlab", "grade", cwd=work)
    assert (done.returncode, "90/100" in done.stdout) == (0, True), done.stderr
    assert "inside a submission" in done.stderr
    assert not proof.exists()


def test_requests_go_only_to_the_url_and_carry_nothing_of_the_grader_s(work):
    os.environ["GOVLAB_CLIENT_SECRET"] = "the-teacher-s-own"
    with recorder() as (elsewhere, strayed), recorder(307, elsewhere) as (url, received):
        edit(work / CONFIG, "http://localhost:8765", elsewhere)
        edit(work / CONFIG, "segredo-do-aluno", "${GOVLAB_CLIENT_SECRET}")
        graded(work)
        assert shortfalls(graded(work, url=url))["mcp"] == ("fail", "live.no_sse")
    assert strayed == []
    assert "client_id=aluno" in str(received)
    assert "teacher" not in str(received)


def test_links_and_pipes_are_not_opened(work, minimal):
    for name in (EXPORT, "skills"):
        shutil.move(work / name, work.parent / name)
        (work / name).symlink_to(minimal[0] / name)
    os.mkfifo(work / "trace.jsonl")
    lost = shortfalls(graded(work))
    assert (lost["trace"], lost["skill"]) == (("fail", "trace.absent"), ("fail", "skill.absent"))


def test_a_zip_gets_the_folder_s_marks_and_is_not_extracted(work, tmp_path):
    archive = zipped(work)
    with zipfile.ZipFile(archive, "a") as files:
        files.writestr("../escaped.txt", "x")
        files.writestr("__MACOSX/entrega/._SKILL.md", b"\0\5")
        link = zipfile.ZipInfo("entrega/link.txt")
        link.external_attr = stat.S_IFLNK << 16
        files.writestr(link, "elsewhere")
    with submission.open_submission(archive) as opened:
        assert "link.txt" not in [file.name for file in opened.files]
    assert shortfalls(graded(archive)) == shortfalls(graded(work))
    assert not list(tmp_path.parent.glob("escaped.txt"))
    (tmp_path / "Ana_123_file").mkdir()
    shutil.move(archive, tmp_path / "Ana_123_file")
    assert graded(tmp_path / "Ana_123_file").score == 90


def test_the_code_and_the_trace_may_come_in_archives_of_their_own(work, tmp_path):
    (folder := tmp_path / "Ana").mkdir()
    (folder / "trace.json.gz").write_bytes(gzip.compress((work / EXPORT).read_bytes()))
    (work / EXPORT).unlink()
    shutil.make_archive(folder / "lab", "gztar", work.parent, work.name)
    assert graded(folder).score == 90
    assert graded(Path(shutil.make_archive(folder, "zip", folder))).score == 90


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_FILES", 5), ("MAX_TOTAL_BYTES", 2000), ("MAX_ZIP_INDEX_BYTES", 200)]
)
def test_a_submission_past_a_limit_is_refused(work, monkeypatch, limit, value):
    monkeypatch.setattr(archives, limit, value)
    grade = graded(zipped(work))
    assert (grade.error.message, grade.status) == ("submission.too_large", "not_checked")
    assert grade.score == 0


def test_a_file_too_large_to_search_is_not_called_clean(work):
    with zipfile.ZipFile(archive := zipped(work), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as z:
        z.writestr("entrega/dump.json", b" " * (submission.MAX_FILE_BYTES + 1))
    assert shortfalls(graded(archive))["hygiene"] == ("not_checked", "secrets.unread")


def test_a_submission_that_takes_too_long_is_given_up(work, monkeypatch):
    monkeypatch.setattr(submission, "CPU_SECONDS", -1)
    assert graded(work).error.message == "submission.too_slow"


@pytest.mark.parametrize(
    "text",
    ["[" * 100_000, "(" * 100_000 + "fastapi", "a: &a [*a]", "null", '{"run_type": 1, "id": 1}'],
    ids=lambda text: text[:12],
)
def test_nonsense_in_every_file_costs_rows_and_nothing_else(work, text):
    (work / "mcp.yaml").touch()
    for path in filter(lambda path: path.is_file(), list(work.rglob("*"))):
        path.write_text(text, encoding="utf-8")
    grade = graded(work)
    assert (grade.error, grade.score, grade.status) == (None, 0, "fail")


@settings(max_examples=40)
@given(at=st.floats(0, 1, exclude_max=True), junk=st.binary(min_size=1, max_size=4))
def test_a_damaged_zip_is_graded_or_refused_with_its_cause(work, at, junk):
    whole = zipped(work).read_bytes()
    start = int(at * len(whole))
    damaged = work.with_name("damaged.zip")
    damaged.write_bytes(whole[:start] + junk + whole[start + len(junk) :])
    grade = graded(damaged)
    assert grade.error is None or grade.error.message != "submission.unforeseen"
