"""Real files that are easy to misread, and small ones that unpack huge."""

import csv
import lzma
import subprocess
import sys
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from internal_api.sources import open_source
from tests.support.official_files import load, query, save, save_workbook, save_zip
from tests.support.processes import BIN, isolated_env, official_data
from tests.support.release import installed_release
from tests.support.rest import notes, problem, reference, reply, rest_client

PREVIEW, CENSUS = 2610987, 2418005  # of Salvador


@pytest.fixture(scope="module")
def awkward():
    return official_data() / "awkward"


@pytest.fixture(scope="module")
def results():
    return next(official_data().glob("ibge/CD2022*"))


async def get(path, **parameters):
    async with open_source("local") as source, rest_client(source) as api:
        return await reply(api, path, **parameters)


async def salvador():
    body = await get("/population/Salvador", year=2022)
    is_preview = body["basis"] == "preview"
    assert ("census_preview" in notes(body)) == is_preview
    assert body["source"]["dataset"].startswith("Prévia" if is_preview else "Censo")
    return body["population"], body["basis"]


def as_csv(workbook, path):
    return save(path, CalamineWorkbook.from_path(workbook).get_sheet_by_index(0).to_python())


async def test_the_preview_is_not_the_census_and_never_beats_it(awkward, results):
    preview = awkward / "POP2022_Municipios.xls"
    load(preview)
    assert await salvador() == (PREVIEW, "preview")
    for files in ([results], [preview], [preview, results]):
        load(*files)
        assert await salvador() == (CENSUS, "census")


async def test_nor_results_that_state_no_date(awkward, tmp_path):
    header = ["UF", "COD. UF", "COD. MUNIC", "NOME DO MUNICÍPIO", "POPULAÇÃO"]
    rows = [["Censo Demográfico 2022"], header, ["BA", 29, 27408, "Salvador", CENSUS]]
    load(save(tmp_path / "results.csv", rows))
    load(awkward / "POP2022_Municipios.xls")
    assert await salvador() == (CENSUS, "census")


@pytest.mark.timeout(900)  # the first run installs the release
@pytest.mark.parametrize("resaved", [False, True])
async def test_a_store_of_the_release_is_mended(awkward, results, home, tmp_path, resaved):
    preview = awkward / "POP2022_Municipios.xls"
    preview = as_csv(preview, tmp_path / "saved.csv") if resaved else preview
    finbra = official_data() / "finbra/finbra_CAP_AnexoI-E_2022.zip"
    command = [installed_release() / ".venv" / BIN.name / "govlab-api", "import", preview, finbra]
    subprocess.run(command, env=isolated_env(home), cwd=tmp_path, check=True, timeout=120)
    assert await salvador() == (PREVIEW, "preview")
    health = {"towns": "Salvador", "functions": "10", "per_capita": True}
    assert "census_preview" in notes(await get("/analysis/query", **health))
    assert notes(await get("/budget/Salvador/2022"))["intra_excluded"] == {}

    outcomes = load(results, finbra)
    assert outcomes[0].counts == {"unchanged": 26}
    assert (await get("/analysis/query", **health))["rows"][0]["value"] == "813.31"
    assert notes(await get("/budget/Salvador/2022"))["intra_excluded"]["amount"]


@pytest.mark.parametrize("ending", [b"\n", b""])
async def test_2013_with_a_last_report_that_does_not_add_up(awkward, tmp_path, ending):
    content = (awkward / "finbra_2013_EXCERPT.csv").read_bytes().rstrip() + ending
    [outcome] = load(save(tmp_path / "finbra.csv", content))
    assert all(warning.startswith("Laranjal do Jari") for warning in outcome.warnings)
    body = await get("/analysis/query", functions="saúde")
    assert [row["value"] for row in body["rows"]] == ["9355757.48", "2314345.13"]
    assert notes(body)["unbalanced"]["name"] == "Laranjal do Jari"
    async with open_source("local") as source, rest_client(source) as api:
        unknown = "/analysis/query?towns=Laranjal do Jari&functions=18&zeros=true"
        assert (await problem(api, 404, "no_function", unknown))["reason"] == "unbalanced"
        # Its health is all itemised, so a subfunction with no line is zero even so.
        zero = await reply(api, unknown.replace("=18", "=10.306"))
        assert zero["rows"][0]["value"] == "0.00"


def test_sidra_without_its_footer_and_the_estimate_of_2020(awkward, tmp_path):
    content = lzma.decompress((awkward / "sidra_no_footer.csv.xz").read_bytes())
    sidra, _ = load(save(tmp_path / "sidra.csv", content), awkward / "estimativa_dou_2020.xls")
    assert "Fonte: IBGE" in sidra.warnings[0]
    held = {row[:2]: row[2] for row in query("SELECT ibge_code, year, people FROM populations")}
    rows = csv.reader(content.decode("utf-8").splitlines()[2:], delimiter=";")
    expected = {(int(code), int(y)): int(n) for y, code, _, n in rows if n.isdecimal()}
    for row in reference("populacao_2013_2025"):
        if row["2020"]:
            expected[int(row["codigo_ibge"]), 2020] = int(row["2020"])
    assert held == expected


def repeated_cells(path):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table")
    )
    content = (
        f"<office:document-content {names}><office:body><office:spreadsheet>"
        '<table:table table:name="a"><table:table-row table:number-rows-repeated="90000">'
        '<table:table-cell table:number-columns-repeated="1000" office:value-type="float"'
        ' office:value="1"/></table:table-row></table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return save_zip(path, {"mimetype": kind, "META-INF/manifest.xml": "", "content.xml": content})


def one_long_string(path):
    with zipfile.ZipFile(save_workbook(path, [["long"]])) as book:
        members = {name: book.read(name) for name in book.namelist()}
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 100_001))
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    members["xl/sharedStrings.xml"] = f"<sst><si><t>{'x' * 32_000}</t></si></sst>"
    return save_zip(path, members)


def empty_lines(path):
    return save_zip(path, {"sidra.csv": "Tabela 6579 - População\n" + "\n" * 50_000_000})


def one_endless_row(path):
    return save_zip(path, {"sidra.csv": ('"\n"' + ";ab" * 300_000 + ";") * 50})


def many_workbooks(path):
    rows = [["Tabela 6579"], ["Cód.", "Município", 2020], [4205407, "Florianópolis (SC)", 5]]
    book = save_workbook(path, [*rows, *[[]] * 160, [*[None] * 16_000, "far"]]).read_bytes()
    return save_zip(path, {f"{number}.xlsx": book for number in range(50)})


@pytest.mark.parametrize(
    "write", [repeated_cells, one_long_string, empty_lines, one_endless_row, many_workbooks]
)
def test_a_small_file_that_unpacks_huge_is_refused_with_the_limit(write, home, tmp_path):
    command = [BIN / "govlab-api", "import", write(tmp_path / "small")]
    if sys.platform == "linux":
        command = ["sh", "-c", 'ulimit -v 1500000 && exec "$@"', "sh", *command]
    done = subprocess.run(
        command, env=isolated_env(home), cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1 and "the limit of" in done.stderr, done.stderr
