"""`make windows`: the commands on Windows' Python, under Wine.

`make test` leaves this file out, since it installs Wine and takes minutes.
"""

import json
import os
import shutil
import tarfile
import unicodedata

import psutil
import pytest

from tests.support import windows
from tests.support.official_files import finbra_text, rows_of, save, save_workbook, save_zip
from tests.support.processes import (
    LAB_FIGURE,
    LAB_QUESTION,
    REPO,
    answers,
    free_port,
    official_data,
    run,
    wait_until,
)
from tests.support.scripted_model import activate, scripted_model
from tests.support.starter import solved
from tests.support.submissions import write


@pytest.fixture(scope="module", autouse=True)
def _installed(_isolated_session):
    with windows.installed():
        yield


@pytest.fixture(autouse=True)
def folder(home):
    """The working folder and GOVLAB_HOME, in which no program may stay behind."""
    folder = home / "área de trabalho"
    folder.mkdir()
    os.environ.update(GOVLAB_HOME=str(folder), GOVLAB_PORT=str(free_port()))
    yield folder

    def strays():
        return [p for p in psutil.process_iter(["cwd"]) if str(home) in (p.info["cwd"] or "")]

    wait_until(lambda: not strays(), "the programs to end", 20)


def output(*command, status=0, **options):
    done = windows.run(*command, **options)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout


def tool(name, **arguments):
    return output("govlab", "tools", "call", name, json.dumps(arguments)).strip()


@pytest.fixture
def server():
    assert output("govlab-api", "up").startswith("The server is up")
    yield
    assert output("govlab-api", "down") == "The server is stopped.\n"


def test_ask_starts_its_own_server_and_leaves_a_trace(folder):
    assert json.loads(output("govlab", "ask", "--json", LAB_QUESTION))["figures"] == [LAB_FIGURE]
    assert "Florianópolis" in output("govlab", "trace", "show")
    output("govlab", "trace", "verify")
    output("govlab", "trace", "html", "-o", "página.html")
    assert "Florianópolis/SC" in (folder / "página.html").read_text(encoding="utf-8")
    assert b"\r" not in b"".join(file.read_bytes() for file in folder.rglob("*.jsonl"))


def test_ask_writes_a_spreadsheet_and_a_chart(folder):
    question = "gasto de Florianópolis em saúde por habitante de 2022 a 2024"
    output("govlab", "ask", question, "--csv", "série.csv", "--chart", "série.svg")
    assert b"991,60" in (folder / "série.csv").read_bytes()
    assert b"<svg" in (folder / "série.svg").read_bytes()


def test_up_and_down():
    health = f"http://127.0.0.1:{os.environ['GOVLAB_PORT']}/healthz"
    # It would never return if the server kept one of Windows' own pipes.
    piped = "import subprocess, sys; print(subprocess.check_output(sys.argv[1:], stderr=-2))"
    up = output("python", "-c", piped, windows.VENV / "Scripts/govlab-api.exe", "up")
    assert "The server is up" in up
    assert output("govlab-api", "up").startswith("The server is already up")
    asked = windows.run("govlab", "ask", LAB_QUESTION)
    assert "R$ 991,60" in asked.stdout and "starting one" not in asked.stderr
    assert "No link is broken" in output("govlab", "doctor")
    assert "already in use" in windows.run("govlab-api", "serve").stderr
    assert output("govlab-api", "down") == "The server is stopped.\n"
    assert not answers(health)
    assert output("govlab-api", "down").startswith("No server is up")


def test_the_file_tools(folder, server):
    name = unicodedata.normalize("NFD", "dados/[id]/saúde.csv")
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_bytes("UF;Município\r\nPA;Belém do Pará\r\n".encode("cp1252"))
    (folder / ".env").write_text("SENHA=Pará\n", encoding="utf-8")
    assert tool("glob", pattern="dados\\[id]\\saúde.*") == name
    assert tool("grep", pattern=r"Pará\b", glob="!*.jsonl") == f"{name}:2:PA;Belém do Pará"
    assert tool("read_file", path="dados\\[id]\\saúde.csv", end_line=1) == "1:UF;Município"
    assert tool("read_file", path=windows.on_windows(folder / name), start_line=2).startswith("2:")
    refused = {"..\\x": "outside", "C:\\windows\\win.ini": "outside", ".ENV.": "hidden"}
    for path, cause in refused.items():
        done = windows.run("govlab", "tools", "call", "read_file", json.dumps({"path": path}))
        assert (done.returncode, f"is {cause}" in done.stderr) == (1, True), done.stderr


def test_a_model_reads_a_skills_file_and_gets_the_question_as_typed(folder, server):
    write(folder, "skills/regras/SKILL.md", "---\r\nname: regras\r\ndescription: d\r\n---\r\nLeia.")
    write(folder, "skills/regras/references/saúde.md", "a regra")
    question = "O que dizem $GOVLAB_PORT e ${GOVLAB_PORT}?"
    read = [("read_file", {"path": "references/saúde.md"})]
    with scripted_model(activate("regras"), read, "Pronto.") as script:
        env = script.env | {"GOVLAB_SKILLS_DIR": folder / "skills", "OPENAI_API_KEY": "none"}
        assert output("govlab", "ask", "--model", "openai:m", question, **env) == "Pronto.\n"
    assert script.last_message(0) == question
    assert script.last_message(2).endswith("1:a regra")


def test_chat_keeps_a_conversation_and_resumes_it(server):
    assert "R$ 991,60" in output("govlab", "chat", stdin=f"{LAB_QUESTION}\r\n")
    follow_up = output("govlab", "chat", "--resume", "last", stdin="e em educação?\r\n")
    assert "Florianópolis" in follow_up and "Educação" in follow_up


def test_a_killed_chat_leaves_no_server():
    """The `folder` fixture looks for what stays behind."""
    killer = """
import subprocess, sys
chat = subprocess.Popen([sys.argv[1], "chat"], stdin=-1, stderr=-1)
print(next(line for line in chat.stderr if b"connected" in line))
chat.kill()
"""
    assert "internal-api" in output("python", "-c", killer, windows.VENV / "Scripts/govlab.exe")


def test_processes_that_share_the_audit_lose_no_line(folder):
    writer = """
import pathlib, time
from agent.middleware.audit import _append
pathlib.Path(f"ready-{time.perf_counter_ns()}").touch()
while len(list(pathlib.Path().glob("ready-*"))) < 3:
    time.sleep(0.01)
for _ in range(1000):
    _append(pathlib.Path("audit.jsonl"), b"{}\\n")
"""
    at_once = """
import subprocess, sys
writers = [subprocess.Popen([sys.executable, "-c", sys.argv[1]]) for _ in range(3)]
sys.exit(max(writer.wait() for writer in writers))
"""
    output("python", "-c", at_once, writer)
    assert (folder / "audit.jsonl").read_bytes().count(b"{}\n") == 3000


def test_a_server_on_stdio(folder):
    config = shutil.copytree(REPO / "config", folder / "config")
    entry = {"internal-api": {"command": "govlab-api", "args": ["serve", "--stdio"]}}
    (config / "mcp.yaml").write_text(json.dumps({"mcpServers": entry}), encoding="utf-16")
    shutil.copytree(REPO / "skills", folder / "skills")
    assert "R$ 991,60" in output("govlab", "ask", LAB_QUESTION)


def test_import_and_export(folder):
    save(folder / "despesas por função.csv", finbra_text(2022), "latin-1")
    save_zip(folder / "despesas.zip", {"finbra.csv": finbra_text(2023)})
    save_workbook(folder / "despesas.xlsx", rows_of(finbra_text(2024)))
    output("govlab-api", "import", "despesas*")  # no shell expands it there
    output("govlab-api", "export", "-o", "tudo.csv")
    exported = (folder / "tudo.csv").read_bytes()
    assert all(b";%d;" % year in exported for year in (2022, 2023, 2024))
    assert exported.count(b"\r") == exported.count(b"\n")

    held = "import subprocess, sys; file = open(sys.argv[-1]); subprocess.call(sys.argv[1:])"
    export = [windows.VENV / "Scripts/govlab-api.exe", "export", "-o", "tudo.csv"]
    said = windows.run("python", "-c", held, *export).stderr
    assert "tudo.csv: " in said and "Close any program that has it open" in said
    assert [file.read_bytes() for file in folder.glob("tudo*")] == [exported]


def test_the_gateway_takes_its_patterns_as_typed(folder):
    shutil.copy(REPO / "tests/support/orders_api.py", folder)
    (folder / "get_started.txt").touch()
    found = output("govlab-api", "inspect", "--app=orders_api:app", "--include", "get_*", "--json")
    assert "get_item" in [tool["name"] for tool in json.loads(found)["tools"]]


def test_a_learner_does_the_lab_and_a_teacher_grades_it(folder):
    output("govlab", "lab", "new", "lição")
    output("govlab", "lab", "check", "lição", status=1)
    solved(folder / "lição")
    output("govlab", "lab", "check", "lição")
    assert "100/100" in output("govlab", "lab", "pack", "lição", "-o", "entrega.zip")
    outputs = ["--csv", "notas.csv", "--pages", "páginas"]
    assert "100/100" in output("govlab", "grade", "entrega.zip", *outputs)
    assert b";100;" in (folder / "notas.csv").read_bytes()
    assert "991,60" in next(folder.glob("páginas/*/trace.html")).read_text(encoding="utf-8")


def test_a_class_gets_the_marks_that_it_gets_here(folder):
    with tarfile.open(official_data().parent / "cases/class.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    there, here = (
        json.loads(runner("govlab", "grade", folder / "class/submissions", "--json").stdout)
        for runner in (windows.run, run)
    )
    for submission in (*there["submissions"], *here["submissions"]):
        del submission["path"]
    assert there == here and here["submissions"]
