"""The files that `govlab ask` writes for a reader who never sees the answer."""

import csv
import json
from datetime import date
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from agent.budget.chart import write_chart
from agent.budget.figures import Account, Figure, Source, Town
from agent.budget.findings import Findings
from tests.support.planning import planning
from tests.support.processes import run


def texts_of(svg):
    return " ".join("".join(ElementTree.parse(svg).getroot().itertext()).split())


def test_a_growth_ranking_as_a_table_and_a_picture(lab_server, tmp_path):
    table, picture = tmp_path / "out.csv", tmp_path / "out.png"
    question = "ranking das cidades de SP pelo crescimento da saúde de 2020 a 2022"
    options = "--json", "--csv", table, "--chart", picture
    answer = json.loads(
        run("govlab", "ask", question, *options, GOVLAB_PORT=lab_server.port).stdout
    )
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=";"))
    changes = [item["value"] for item in answer["computed"] if item["operation"] == "change"]
    assert [row["resultado_variacao_percentual"].replace(",", ".") for row in rows[::2]] == changes
    for row in rows:
        assert "Poá/SP" in row["cobertura"] and "valores nominais" in row["notas"]
        assert "demo" in row["citacao"] and date.today().isoformat() in row["citacao"]
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_chart_of_another_format_is_refused_before_the_question_is_asked(lab_server, tmp_path):
    done = run("govlab", "ask", "oi", "--chart", tmp_path / "out.gif", GOVLAB_PORT=lab_server.port)
    assert done.returncode == 2 and ".svg or .png" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        (
            "capitais do Sul, saúde por habitante, 2024",
            ["R$ por habitante", "991,60", "Curitiba/PR"],
        ),
        ("Poá, saúde, de 2021 a 2023", ["R$ milhões", "2022", "não é gasto zero"]),
        ("Natal's spending by function in 2024, in percent", ["Share of total", "%", "Health"]),
        ("quanto Natal gasta por dia com saúde?", ["por dia", "Natal/RN"]),
    ],
)
async def test_a_chart_has_its_title_units_and_source(lab_server, tmp_path, question, shown):
    async with planning(lab_server) as lab:
        write_chart((await lab.ask(question)).findings, tmp_path / "out.svg")
    texts = texts_of(tmp_path / "out.svg")
    assert [words for words in [*shown, "demo"] if words not in texts] == []


def test_the_figures_that_an_llm_cited_are_drawn_and_a_name_stays_text(tmp_path):
    town, health = Town(1, "$a$ <b>", "SC"), Account("10", "Saúde")
    source = (Source("official", "Tesouro Nacional", "FINBRA"),)
    figures = [Figure(town, (y,), health, "pago", Decimal(y * 10**6), source) for y in (2023, 2024)]
    write_chart(Findings(status="answered", figures=figures), tmp_path / "out.svg")
    texts = texts_of(tmp_path / "out.svg")
    assert "$a$ <b>/SC · Saúde · pago" in texts and "R$ bilhões" in texts and "FINBRA" in texts
