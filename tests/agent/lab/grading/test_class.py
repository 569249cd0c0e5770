"""A class in one command: tables, duplicates, the rubric and the two languages."""

import csv
import json
import re
import shutil
import string
from pathlib import Path

import pytest

from agent.lab.grading.pages import class_page
from agent.lab.grading.report import GradeReport
from agent.lab.grading.roll import hand_ins, may_be_classmates
from agent.lab.grading.rubric import load_rubric
from agent.review.phrases import Phrasebook
from govlab_common.errors import ConfigError
from tests.support.processes import REPO, run
from tests.support.saving import WAYS_OF_SAVING
from tests.support.submissions import EXPORT, edit, graded, make_class, write

RUBRIC = (REPO / "config/rubric.yaml").read_text(encoding="utf-8")
ODD_NAME = "=1+1 <img src=x> [red]\x1b[2J"


def test_thirty_submissions_some_broken_are_graded_by_one_command(minimal, tmp_path):
    folder = make_class(minimal[0], tmp_path / "turma", 26)
    edit(folder / "aluno-001" / EXPORT, "1500,00", "991,60")
    shutil.copy(folder / "aluno-002" / EXPORT, folder / "aluno-003")
    shutil.make_archive(folder / "aluno-004", "zip", folder, "aluno-004")
    shutil.rmtree(folder / "aluno-004")
    (folder / "aluno-005").rename(folder / ODD_NAME)
    (folder / "cortado.zip").write_bytes((folder / "aluno-004.zip").read_bytes()[:500])
    (folder / "outro.rar").write_bytes(b"Rar!")
    (folder / "vazio").mkdir()
    (folder / "lixo").mkdir()
    (folder / "lixo/trace.json").write_bytes(b"\xff\0\xfe")

    sheet, page = tmp_path / "notas.csv", tmp_path / "notas.html"
    done = run("govlab", "grade", folder, "--json", "--csv", sheet, "--html", page)
    assert (done.returncode, done.stderr) == (1, "")
    marks = {one["name"]: one for one in json.loads(done.stdout)["submissions"]}
    assert len(marks) == 30
    below = {name: one["score"] for name, one in marks.items() if one["score"] != 90}
    assert below == {"aluno-001": 70, "cortado.zip": 0, "outro.rar": 0, "vazio": 0, "lixo": 0}
    waiting = {
        name: one["pending"] for name, one in marks.items() if one["status"] == "not_checked"
    }
    assert waiting == {"cortado.zip": 90, "outro.rar": 90}
    twins = {
        name: flag["text"]
        for name, one in marks.items()
        for flag in one["flags"]
        if flag["code"] == "duplicate"
    }
    assert twins == {
        "aluno-002": "The same trace was handed in by aluno-003.",
        "aluno-003": "The same trace was handed in by aluno-002.",
    }

    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines(True), delimiter=";"))
    assert [int(row["Score"]) for row in rows] == [one["score"] for one in marks.values()]
    assert rows[0]["Submission"].startswith("'=1+1")
    html = page.read_text(encoding="utf-8")
    assert ("&lt;img src=x&gt;" in html, "<img" in html, html.count("<section")) == (
        True,
        False,
        30,
    )

    table = run("govlab", "grade", *sorted(folder.iterdir()), "--lang", "pt").stdout
    assert re.search(r"aluno-001 +✓ ✓ ✓ ✓ ✓ ✓ ✗ ✗ ✓ +70/100 falhou", table)
    assert re.search(r"cortado +[? ]+0/100 não verificado !\s+\+90 a rever", table)
    assert "cortado: Não é um zip" in table
    assert ("[red]" in table, "\x1b" in table) == (True, False)


def test_a_whole_class_in_one_zip_is_not_given_one_mark(minimal, tmp_path):
    folder = make_class(minimal[0], tmp_path / "turma", 2)
    archive = Path(shutil.make_archive(folder, "zip", folder))
    assert graded(archive).error.message == "submission.several"


def test_one_submission_is_not_taken_for_a_class(work):
    shutil.make_archive(work / "antigo", "zip", work / "tools")
    assert [one.paths for one in hand_ins([work, REPO, work])] in (
        [[work], [REPO]],
        [[REPO], [work]],
    )


@pytest.mark.parametrize("part", ["tools/internal-api/api.py", "extensions_config.json", "skills"])
@pytest.mark.parametrize("zipped", [False, True])
def test_a_whole_submission_lends_no_marks_to_a_partial_one(minimal, tmp_path, part, zipped):
    folder = make_class(minimal[0], tmp_path / "turma", 2)
    write(folder, "caio/print.png", "")
    (folder / "bia").mkdir()
    shutil.move(folder / "aluno-001" / part, folder / "bia")
    shutil.rmtree(folder / "aluno-001")
    if zipped:
        shutil.make_archive(folder / "bia", "zip", folder / "bia")
        shutil.rmtree(folder / "bia")
    assert [one.learner for one in hand_ins([folder])] == ["aluno-000", "bia", "caio"]


def test_a_class_in_which_nobody_finished_is_a_class(work, tmp_path):
    for name in ("ana", "bia"):
        shutil.copytree(work / "tools", tmp_path / "turma" / name)
    assert [one.name for one in hand_ins([tmp_path / "turma"])] == ["ana", "bia"]


def test_folders_that_share_out_the_steps_get_one_mark_and_a_warning(work, tmp_path):
    folder = tmp_path / "projeto"
    shutil.copytree(work, folder / "agente")
    shutil.move(folder / "agente/tools", folder / "servidor")
    done = run("govlab", "grade", folder)
    assert done.stdout.splitlines()[-1].startswith("Score: 90/100")
    assert "['agente', 'servidor'] get one mark together" in done.stderr
    assert may_be_classmates(*hand_ins([work])) == []


def test_the_teacher_is_told_of_loose_files_and_can_tell_namesakes_apart(minimal, tmp_path):
    folder = make_class(minimal[0], tmp_path / "turma", 2)
    for number in range(2):
        (folder / f"aluno-00{number}").rename(folder / f"Ana_{number}_assignsubmission_file")
    for name in ("caio.pdf", "notas.csv", ".DS_Store"):
        write(folder, name, "")
    write(folder, "o.yaml", "submissions:\n  Ana (1): {dismiss: [copied]}")
    options = ["--csv", folder / "notas.csv", "--overrides", folder / "o.yaml"]
    done = run("govlab", "grade", folder, *options)
    assert "! Ana (1)" not in done.stdout
    assert done.stderr.startswith("warning: not graded: ['caio.pdf'] in")
    assert "! Ana (0): The server's code is much the same as that of Ana (1)." in done.stdout


def test_a_learner_whom_moodle_names_may_hand_in_two_versions(minimal, tmp_path):
    folder = make_class(minimal[0], tmp_path / "Ana_1_assignsubmission_file", 2)
    assert graded(folder).score == 90


def test_a_folder_of_configuration_beside_the_learners_is_no_learner(minimal, tmp_path):
    folder = make_class(minimal[0], tmp_path / "turma", 2)
    write(folder, "config/rubric.yaml", RUBRIC)
    write(folder, "pyproject.toml", "")
    shutil.copytree(REPO / "skills", folder / "skills")
    assert [one.name for one in hand_ins([folder])] == ["aluno-000", "aluno-001"]


def test_a_teacher_s_rubric_sets_marks_status_and_language(work, tmp_path):
    rubric = tmp_path / "rubrica.yaml"
    text = RUBRIC.replace("weight: 10", "weight: 0,1").replace("false", "sim")
    rubric.write_text(text.replace("language: en", "language: PT-br"), encoding="utf-8")
    done = run("govlab", "grade", work, "--rubric", rubric)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "Nota: 20,7/20,8, falhou")
    assert "→ Aceite 10 requisições" in done.stdout


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_the_rubric_loads_as_people_save_it(tmp_path, way):
    (tmp_path / "r.yaml").write_bytes(WAYS_OF_SAVING[way](RUBRIC))
    assert load_rubric(tmp_path / "r.yaml") == load_rubric(REPO / "config/rubric.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight: 20", "wieght: 20", r"(?s)line \d+.*'weight'"),
        ("weight: 20", "weight: -1", r"rows.trace.weight"),
        ("weight: 20", "weight: 1.000", "thousands"),
        ("weight: 20", "weight: nan", "finite"),
        ("  boot:", "  bot:", "no row 'bot'"),
        ("version: 1", "version: 2", "upgrade"),
    ],
)
def test_a_broken_rubric_gets_its_cause(tmp_path, old, new, message):
    (tmp_path / "r.yaml").write_text(RUBRIC.replace(old, new), encoding="utf-8")
    with pytest.raises(ConfigError, match=message):
        load_rubric(tmp_path / "r.yaml")


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent"],
        ["--url", "localhost"],
        ["--trace", "absent"],
        ["--csv", "no/x.csv"],
        ["--template", "absent"],
    ],
)
def test_wrong_usage_is_told_at_once(arguments):
    done = run("govlab", "grade", *arguments)
    assert (done.returncode, done.stdout, done.stderr[:7]) == (2, "", "error: ")


def test_a_secret_is_placed_and_never_quoted(work):
    key = "sk-" + "Zq8" * 10
    edit(work / "extensions_config.json", "contas.read", key)
    report = GradeReport([graded(work)], "en")
    said = json.dumps(report.as_data()) + class_page(report) + report.as_csv().decode()
    assert ("extensions_config.json:12" in said, key in said) == (True, False)


@pytest.mark.parametrize("folder", ["agent/lab", "agent/lab/grading"])
def test_portuguese_keeps_every_detail_and_every_failure_has_a_remedy(folder):
    def fields(template):
        return {name for _, name, _, _ in string.Formatter().parse(template) if name}

    templates = Phrasebook(REPO / folder / "phrases.toml").templates
    for key, words in templates.items():
        assert fields(words["pt"]) == fields(words["en"]), key
    code = "".join(path.read_text("utf-8") for path in Path(REPO, folder).glob("*.py"))
    for key in re.findall(r'(?:failed|unchecked|Error)\(\s*"(\w+\.\w+)"', code):
        assert f"{key}_fix" in templates
