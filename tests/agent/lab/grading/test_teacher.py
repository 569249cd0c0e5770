"""The teacher's side: Moodle's folders, decisions, the spreadsheet and the pages."""

import csv
import json
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from agent.lab.grading.overrides import load_overrides
from agent.lab.grading.roll import HandIn
from agent.lab.grading.roster import Roster
from agent.lab.grading.rubric import load_rubric, shipped_rubric
from govlab_common.errors import ConfigError
from tests.support.processes import run
from tests.support.programs import program
from tests.support.saving import WAYS_OF_SAVING
from tests.support.submissions import EXPORT, write

LONG = "Maria da Conceição Aparecida de Albuquerque Figueiredo"
LEARNERS = ["Ágata Lima", "ana Souza", "Érica Dias", LONG]
OVERRIDES = """\
submissions:
  erica dias:
    comment: Bom trabalho, <b>Érica</b>.
    rows:
      7: {status: passou, points: "17,5", comment: Vi o print.}
    dismiss: [copied]
  Zeca: {rows: {trace: fail}}
"""
WORKSHEET = f"""\
Identificador,"Nome completo","Endereço de email",Nota
"Participante 100","Ágata Lima",agata@example.org,
"Participante 101","Ana Souza",ana@example.org,
"Participante 900","Ana Souza",outra@example.org,
"Participante 102","Érica Dias",erica@example.org,
"Participante 103","{LONG}",maria@example.org,
"""


@pytest.fixture(scope="module")
def marked(minimal, tmp_path_factory):
    top = tmp_path_factory.mktemp("professor")
    folder = top / "turma"
    for number, learner in enumerate(LEARNERS, 100):
        own = shutil.copytree(minimal[0], top / learner)
        if learner == "Érica Dias":
            (own / EXPORT).rename(own / "trace.png")
        shutil.make_archive(folder / f"{learner}_{number}_assignsubmission_file/lab", "zip", own)
    write(folder, "ana Souza_101_assignsubmission_onlinetext/onlinetext.html", "Segue o zip.")
    write(folder, "config/rubric.yaml", shipped_rubric().read_text("utf-8"))
    write(top, "decisões.yaml", OVERRIDES)
    write(top, "notas.csv", WORKSHEET)
    options = ["--overrides", "decisões.yaml", "--roster", "notas.csv", "--pages", "turma/páginas"]
    options += ["--csv", "saída.csv", "--html", "turma.html", "--lang", "pt", "--json"]
    run("govlab", "grade", "turma", *options, cwd=top)
    done = run("govlab", "grade", "turma", *options, cwd=top)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(top=top, said=done.stderr, marks=json.loads(done.stdout)["submissions"])


def test_each_learner_has_one_mark_in_portuguese_order(marked):
    assert [one["learner"] for one in marked.marks] == LEARNERS


def test_a_decision_outlives_a_regrade_and_settles_the_flags(marked):
    erica = marked.marks[2]
    assert (erica["status"], erica["score"], erica["flags"]) == ("pass", 87.5, [])
    assert erica["rows"][6]["decision"] == "Decisão do professor: passou. Vi o print."
    assert "trace.png" in erica["rows"][6]["evidence"]
    assert (marked.top / "decisões.yaml").read_text("utf-8") == OVERRIDES
    assert "Zeca" in marked.said


def test_the_spreadsheet_has_what_moodle_s_gradebook_maps(marked):
    lines = (marked.top / "saída.csv").read_text("utf-8-sig").splitlines(keepends=True)
    rows = list(csv.DictReader(lines, delimiter=";", strict=True))
    assert [(row["Endereço de email"], row["Nota"]) for row in rows] == [
        ("agata@example.org", "90"),
        ("ana@example.org", "90"),
        ("erica@example.org", "87,5"),
        ("maria@example.org", "90"),
    ]
    assert "Vi o print." in rows[2]["Comentários"]
    assert not any("Ágata" in row["Comentários"] for row in rows)


def test_the_pages_link_to_the_runs_and_keep_the_marks_in_view(marked):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page()
        for width, media in ((1280, "screen"), (360, "screen"), (718, "print")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media)
            page.goto((marked.top / "turma.html").as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator("td.mark:visible, td.result:visible").count() == 8
        page.emulate_media(media="screen")
        assert page.get_by_text("<b>Érica</b>").count() == 1
        page.locator("#s4").get_by_text("Página do aluno").click()
        assert "Ágata" not in page.content()
        page.locator("#s1-trace").get_by_role("link", name="internal-api_contar_moradores").click()
        page.wait_for_url("**/trace.html#*")
        assert "contar_moradores" in page.locator(":target").inner_text()
        browser.close()


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_a_gradebook_export_gives_addresses_however_it_is_saved(tmp_path, way):
    text = "Notas\n\nNome;Sobrenome;Email\nJoão;Brandão;jb@example.org\nAna;Luz;a@example.org\n"
    (tmp_path / "r.csv").write_bytes(WAYS_OF_SAVING[way](text + "Ana;Luz;b@example.org\n"))
    names = ["joao-brandao.zip", "Brandão João", "jb", "Ana Luz_7_assignsubmission_file", "Rui"]
    addresses = [Roster(tmp_path / "r.csv").address_of(HandIn(name, [])) for name in names]
    assert addresses == ["jb@example.org"] * 3 + ["", ""]


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ("Ana: {rows: {traco: pass}}", "no row 'traco'"),
        ("Ana: {rows: {7: talvez}}", "line 2"),
        ("Ana: {rows: {7: {status: pass, points: 21}}}", "worth 20"),
        ("Ana: {coment: x}", "'comment'"),
        ("Ana: {comment: x}", "Ana_1_assignsubmission_file"),
    ],
)
def test_a_wrong_decision_gets_its_cause(tmp_path, decision, message):
    write(tmp_path, "o.yaml", f"submissions:\n  {decision}\n")
    twins = [HandIn(f"Ana_{number}_assignsubmission_file", []) for number in (1, 2)]
    with pytest.raises(ConfigError, match=message):
        load_overrides(tmp_path / "o.yaml", load_rubric(shipped_rubric())).for_each(twins)
