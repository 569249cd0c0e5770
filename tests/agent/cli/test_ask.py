"""`govlab ask` and `govlab tools` as real processes, against the real server."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.support.processes import (
    CLOSED_URL,
    LAB_FIGURE,
    LAB_QUESTION,
    REPO,
    official_data,
    run,
    running_server,
)


@pytest.fixture
def govlab(lab_server):
    return lambda *arguments, **env: run("govlab", *arguments, GOVLAB_PORT=lab_server.port, **env)


def test_the_labs_question_with_no_server_running():
    done = run("govlab", "ask", LAB_QUESTION, "--json")
    assert done.returncode == 0, done.stderr
    assert "mcp client connected: internal-api (2 tools)" in done.stderr
    answer = json.loads(done.stdout)
    assert "R$ 991,60" in answer["answer"]
    assert (answer["skill"], answer["model"]) == ("brazilian-gov-research", "rules")
    assert answer["figures"] == [LAB_FIGURE]
    lines = Path(answer["trace"]["path"]).read_text(encoding="utf-8").splitlines()
    names = [json.loads(line)["name"] for line in lines]
    for step in ("skill: brazilian-gov-research", "GET /budget/", "GET /population/", "divide"):
        assert any(name.startswith(step) for name in names), names


def test_the_same_question_gives_the_same_bytes_under_an_ascii_locale(govlab):
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    plain, other = govlab("ask", LAB_QUESTION), govlab("ask", LAB_QUESTION, **ascii_locale)
    assert "R$ 991,60" in plain.stdout
    assert other.stdout == plain.stdout


def test_editing_the_json_changes_the_answer(tmp_path):
    data = tmp_path / "demo.json"
    original = (REPO / "internal_api/data/demo.json").read_text(encoding="utf-8")
    data.write_text(original.replace("576361", "500000"), encoding="utf-8")
    with running_server(tmp_path, GOVLAB_DEMO_FILE=data) as server:
        done = run("govlab", "ask", LAB_QUESTION, GOVLAB_PORT=server.port)
    assert "R$ 1.143,04" in done.stdout


def test_without_the_skill_there_is_no_answer(govlab, tmp_path):
    shutil.copytree(REPO / "skills", tmp_path, dirs_exist_ok=True)
    shutil.rmtree(tmp_path / "brazilian-gov-research")
    done = govlab("ask", LAB_QUESTION, GOVLAB_SKILLS_DIR=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stdout.startswith("A skill brazilian-gov-research não está instalada")
    assert "escolha um LLM com --model" in done.stdout


def test_a_server_that_was_absent_at_boot_is_not_waited_for(tmp_path):
    entry = f"servers:\n  internal-api:\n    transport: sse\n    url: {CLOSED_URL}/mcp\n"
    (tmp_path / "mcp.yaml").write_text(entry, encoding="utf-8")
    done = run("govlab", "ask", LAB_QUESTION, GOVLAB_CONFIG_DIR=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "make up" in done.stderr and "trying again" not in done.stderr


def test_a_wrong_secret_is_an_error_in_json_too(govlab):
    done = govlab("ask", LAB_QUESTION, "--json", GOVLAB_CLIENT_SECRET="wrong-canary-secret")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["status"], answer["figures"]) == (1, "error", [])
    assert "secret" in done.stderr and "Traceback" not in done.stderr
    assert "wrong-canary-secret" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "env", "status", "told"),
    [
        (["gasto de Florianópolis em saúde em 2015"], {}, 3, "2020"),
        (["  "], {}, 2, "empty"),
        (["x" * 2001], {}, 2, "2,000 characters"),
        (["oi", "--tenant", "nobody"], {}, 2, "nobody"),
        (["oi", "--csv", "no/such/file.csv"], {}, 2, "folder that exists"),
        (["oi", "--json"], {"GOVLAB_MAX_STEPS": "many"}, 2, '"answer": "GOVLAB_MAX_STEPS'),
    ],
)
def test_a_failure_has_its_status_and_cause(govlab, arguments, env, status, told):
    done = govlab("ask", *arguments, **env)
    assert done.returncode == status
    assert told in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_tenants_uf_settles_a_name(govlab):
    done = govlab("ask", "gasto de Belém em saúde em 2024", "--tenant", "paraiba", "--json")
    assert [figure["uf"] for figure in json.loads(done.stdout)["figures"]] == ["PB"]


def test_a_ranking_goes_to_a_spreadsheet_in_order_with_its_sources(govlab, tmp_path):
    question = "ranking das capitais em saúde por habitante em 2024"
    done = govlab("ask", question, "--json", "--csv", tmp_path / "out.csv")
    figures = json.loads(done.stdout)["figures"]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=";"))
    assert [row["posicao"] for row in rows] == [str(n + 1) for n in range(len(figures))]
    (row,) = (row for row in rows if row["municipio"] == "Florianópolis")
    assert (row["por_habitante"], row["valor"]) == ("991,60", "571520675,12")
    assert (row["funcao"], row["fonte"], row["populacao"]) == ("10 - Saúde", "demo", "576361")
    assert row["fonte_publicador"]


def test_whoever_meant_official_figures_is_told_why_they_got_the_demos(govlab):
    assert "warning" not in govlab("ask", LAB_QUESTION).stderr
    assert "though GOVLAB_DATA is local" in govlab("ask", LAB_QUESTION, GOVLAB_DATA="local").stderr
    imported = run("govlab-api", "import", *official_data().glob("finbra/*2025.zip"))
    assert "GOVLAB_DATA=local" in imported.stdout
    assert "not the official ones that you stored" in govlab("ask", LAB_QUESTION).stderr
    assert "warning" not in govlab("ask", LAB_QUESTION, GOVLAB_DATA="demo").stderr


def test_each_row_of_an_official_series_cites_its_own_files(tmp_path):
    data = official_data()
    files = [*data.glob("finbra/*202[234].zip"), *data.glob("ibge/[CP]*202[24]_*")]
    assert run("govlab-api", "import", *files).returncode == 0
    question = "Florianópolis, saúde por habitante de 2022 a 2024"
    run("govlab", "ask", question, "--csv", tmp_path / "out.csv", GOVLAB_DATA="local")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["fonte_conjunto"] for row in csv.DictReader(file, delimiter=";")] == [
            "FINBRA 2022, DCA Anexo I-E | Censo Demográfico 2022",
            "FINBRA 2023, DCA Anexo I-E | Censo Demográfico 2022",
            "FINBRA 2024, DCA Anexo I-E | Estimativas da População 2024",
        ]


def test_tools_are_listed_and_run_by_hand_and_audited(govlab, home):
    listed = govlab("tools", "list").stdout
    for name in ("internal-api_get_budget(", "grep(", "enrich_query_with_config(", "divide("):
        assert name in listed
    found = govlab("tools", "call", "internal-api_get_population", '{"municipio": "Floripa"}')
    assert (found.returncode, json.loads(found.stdout)["population"]) == (0, 576361)
    unknown = govlab("tools", "call", "nothing", "{}")
    assert unknown.returncode == 1 and "govlab tools list" in unknown.stderr
    assert govlab("tools", "call", "divide", "{oops").returncode == 2
    audit = (home / "audit.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["outcome"] for line in audit] == ["ok", "refused"]
