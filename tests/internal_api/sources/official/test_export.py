import csv
from decimal import Decimal

import pytest

from govlab_common.spreadsheet import write_csv
from internal_api.sources.official.database import store_path
from tests.support import nationwide
from tests.support.official_files import FLORIANOPOLIS, finbra_text, load, query, reports, save
from tests.support.processes import run


@pytest.fixture
def export(home, tmp_path):
    later = reports(2024)
    later[0][1]["Despesas Pagas"]["10"] *= 2
    later[0][1]["Despesas Liquidadas"]["12"] = 0
    load(
        save(tmp_path / "=2023.csv", finbra_text(2023)),
        save(tmp_path / "2024.csv", finbra_text(2024, later)),
        nationwide.write_estimates(tmp_path / "people.csv", [2023], 3),
    )

    def rows(*options, output=tmp_path / "out.csv"):
        done = run("govlab-api", "export", "-o", output, *options, GOVLAB_HOME=home)
        if done.returncode:
            return done.stderr
        with output.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file, delimiter=";"))

    return rows


def account(row):
    code = f"{row['funcao']:0>2}.{row['subfuncao']:0>3}"
    return {"function": code[:2], "subfunction": code}.get(row["nivel"], row["nivel"])


def test_every_amount_is_written_with_its_notes_and_its_source(export):
    rows = {(int(row["ano"]), account(row), int(row["codigo_ibge"])): row for row in export()}
    written = {key: Decimal(row["pago"].replace(",", ".")) * 100 for key, row in rows.items()}
    held = query("SELECT year, account, ibge_code, pago FROM amounts")
    assert written == {row[:3]: row[3] for row in held}
    health = rows[2024, "10", FLORIANOPOLIS]
    assert "impossible_filing" in health["notas"] and "unbalanced" in health["notas"]
    assert (health["ano_populacao"], health["fonte_referencia"]) == ("2023", "2024.csv")
    before = rows[2023, "12", FLORIANOPOLIS]
    assert (before["notas"], before["fonte_referencia"]) == ("implausible_jump", "'=2023.csv")


def test_a_table_a_year_and_a_state_can_be_chosen(export):
    [row] = export("--table", "population", "--uf", "sc")
    assert int(row["populacao"]) == nationwide.population(nationwide.towns(1)[0], 2023)
    assert {row["ano"] for row in export("--year", "2024")} == {"2024"}
    assert "holds no such ipca" in export("--table", "ipca")
    assert "in the store's folder" in export(output=store_path())


def test_a_csv_is_not_written_under_a_workbooks_name(export, tmp_path):
    workbook = save(tmp_path / "mine.XLSX", "earlier")
    assert "ends in .csv" in export(output=workbook)
    assert workbook.read_text() == "earlier"


def test_a_failure_leaves_the_earlier_file(tmp_path):
    def rows():
        yield [1]
        raise OSError("the disk is full")

    (folder := tmp_path / "out").mkdir()
    path = save(folder / "out.csv", "earlier")
    with pytest.raises(OSError, match="full"):
        write_csv(path, ["n"], rows())
    assert [each.read_text() for each in folder.iterdir()] == ["earlier"]
