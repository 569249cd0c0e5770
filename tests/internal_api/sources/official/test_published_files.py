"""The publishers' own files, through the import and the API, against a separate reading."""

import csv
import hashlib
import zipfile
from decimal import Decimal

import httpx2
import pytest

from internal_api.domain.money import STAGES, two_places
from internal_api.routes import create_api
from internal_api.sources.official.importer import import_files
from internal_api.sources.official.reader import LocalSource
from tests.support.official_files import FLORIANOPOLIS, figures_of, load, query, refusal, save
from tests.support.processes import official_data

COLUMNS = dict(zip(("Empenhadas", "Liquidadas", "Pagas"), STAGES, strict=True))


@pytest.fixture(scope="module")
def data():
    return official_data()


@pytest.fixture(scope="module")
def store(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("official") / "store.sqlite3"
    files = [*data.glob("finbra/*"), *data.glob("ibge/*"), data / "api/bcb_sgs433_reply.json"]
    assert not [warning for outcome in import_files(path, files) for warning in outcome.warnings]
    return path


@pytest.fixture
async def source(store):
    source = LocalSource(store)
    await source.directory()
    yield source
    source.close()


@pytest.fixture
async def get(source):
    transport = httpx2.ASGITransport(create_api(source))
    async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
        yield client.get


def export_text(data, year):
    with zipfile.ZipFile(data / f"finbra/finbra_CAP_AnexoI-E_{year}.zip") as archive:
        return archive.read("finbra.csv").decode("latin-1")


def reference(data, name):
    with (data / "reference" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("year", range(2020, 2026))
async def test_every_amount_comes_back_exact(year, data, get):
    filed = {}
    for line in export_text(data, year).splitlines()[4:]:
        _, code, _, _, column, account, _, value = line.replace('"', "").split(";")
        if column.startswith("Despesas") and not account.startswith("Despesas Intra"):
            account = "total" if "Exceto" in account else account.split()[0]
            line = filed.setdefault((code, account), dict.fromkeys(STAGES, "0.00"))
            line[COLUMNS[column.split()[1]]] = f"{Decimal(value.replace(',', '.')):.2f}"
    served = {}
    for code, account in filed:
        if account == "total" or len(account) > 2:
            asked = {} if account == "total" else {"function": account}
            reply = (await get(f"/budget/{code}/{year}", params=asked)).json()
            served[code, "total"] = reply["total"]
            for line in reply["functions"]:
                name = account if asked else line["code"]
                served[code, name] = {stage: line[stage] for stage in STAGES}
    assert len(filed) > 900
    assert served == filed


async def test_names_and_populations_match_the_reference(data, source):
    towns = (await source.directory()).towns
    assert {code: (town.name, town.uf) for code, town in towns.items()} == {
        int(row["codigo_ibge"]): (row["nome"], row["uf"])
        for row in reference(data, "municipios.csv")
    }
    rows = reference(data, "populacao_2013_2025.csv")
    for year in (2022, 2024, 2025):
        held = await source.population_column(year, towns)
        expected = {int(row["codigo_ibge"]): int(row[str(year)]) for row in rows if row[str(year)]}
        assert {code: figure.people for code, figure in held.items()} == expected


async def test_each_figure_cites_its_file(data, get):
    for path, file in (
        ("/budget/florianopolis/2024", data / "finbra/finbra_CAP_AnexoI-E_2024.zip"),
        ("/population/florianopolis?year=2024", data / "ibge/POP2024_20241230.xls"),
    ):
        cited = (await get(path)).json()["source"]
        assert (cited["kind"], cited["reference"]) == ("official", file.name)
        assert cited["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()


async def test_the_population_is_ibges_and_says_its_year(get):
    for asked, expected in ((2024, (2024, 576361)), (2023, (2022, 537213))):
        reply = (await get(f"/population/florianopolis?year={asked}")).json()
        assert (reply["year"], reply["population"]) == expected


async def test_a_report_that_was_not_filed_is_not_zero(source):
    assert len((await source.column(2025, "10", "liquidado", [])).filed) == 11
    assert await source.filing(5300108, 2024) is None


async def test_banco_centrals_rates_deflate_to_the_centavo(source):
    means = (await source.price_index()).means
    spent = (await source.filing(FLORIANOPOLIS, 2020, "10")).amounts["10"].liquidado
    assert two_places(spent * means[2024] / means[2020], 508826) == "911.97"


def test_the_revised_estimate_says_what_changed_and_prevails(data):
    first, revised = data / "ibge/estimativa_dou_2024.xls", data / "ibge/POP2024_20241230.xls"
    load(first)
    [outcome] = load(revised)
    assert outcome.counts == {"changed": 6, "new": 1, "unchanged": 5564}
    assert "Canindé de São Francisco/SE, 2024: 27885 → 33491" in outcome.changes
    assert load(first)[0].counts["outdated"] == 6
    assert query("SELECT people FROM populations WHERE ibge_code = 2801207") == [(33491,)]


def test_sidras_export_is_whole_and_a_cut_one_is_refused(data, tmp_path):
    export = data / "ibge/sidra_tabela6579_2025.csv"
    assert len(figures_of(export)["populations"]) == 5571
    content = export.read_bytes()
    for end in (content.index(b'"4205407"'), content.index(b"2996899") + 6):
        assert "truncated" in refusal(save(tmp_path / "cut.csv", content[:end]))
