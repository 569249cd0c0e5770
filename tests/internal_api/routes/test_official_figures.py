"""The API over the Treasury's and IBGE's real files, against a separate reading of them."""

import csv
import os
import random
import statistics
import zipfile
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal

import pytest

from internal_api.sources import open_source
from tests.support.processes import official_data, run
from tests.support.recount import GROUPS, Recount, random_query, written
from tests.support.rest import notes, problem, reference, reply, rest_client

STAGES = {
    "Despesas Empenhadas": "empenhado",
    "Despesas Liquidadas": "liquidado",
    "Despesas Pagas": "pago",
}
HEALTH = {"function": "saúde", "capitals": True, "per_capita": True}
FLORIANOPOLIS = 4205407
QUERIES = int(os.environ.get("RECOUNTED_QUERIES", "200"))


def import_into(home, *files):
    result = run("govlab-api", "import", *files, GOVLAB_HOME=home)
    assert result.returncode == 0, result.stderr


def earlier_estimates(folder):
    """IBGE's 2020 and 2021 estimates as SIDRA exports them: no such file is among the samples."""
    names = {row["codigo_ibge"]: f"{row['nome']} ({row['uf']})" for row in reference("municipios")}
    lines = [
        "Tabela 6579 - População residente estimada",
        "Variável - População residente estimada (Pessoas)",
        "Cód.;Município;Ano",
        "Cód.;Município;2020;2021",
        *(
            f"{row['codigo_ibge']};{names[row['codigo_ibge']]};{row['2020']};{row['2021']}"
            for row in reference("populacao_2013_2025")
            if row["2020"]
        ),
        "Fonte: IBGE - Estimativas de População",
    ]
    path = folder / "estimates.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
async def api(tmp_path_factory):
    data, home = official_data(), tmp_path_factory.mktemp("official")
    sheets = [*data.glob("ibge/POP*.xls"), *data.glob("ibge/*.xlsx"), earlier_estimates(home)]
    import_into(
        home, *data.glob("finbra/*.zip"), *sheets, data / "reference/ipca_indice_mensal.csv"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOVLAB_HOME", str(home))
        async with open_source("local") as source, rest_client(source) as client:
            patch.undo()
            yield client


@pytest.fixture(scope="module")
def filed():
    """{(year, code): {account: {stage: amount}}}, read with no code of the product's."""
    reports = defaultdict(lambda: defaultdict(lambda: dict.fromkeys(STAGES.values(), "0.00")))
    for path in official_data().glob("finbra/*.zip"):
        with zipfile.ZipFile(path) as archive:
            lines = archive.read("finbra.csv").decode("latin-1").splitlines()
        for row in csv.DictReader(lines[3:], delimiter=";"):
            account = row["Conta"].split(" - ")[0]
            if row["Coluna"] not in STAGES or account == "Despesas Intraorçamentárias":
                continue
            if account.startswith("FU"):
                account = f"{account[2:]}.999"
            account = "total" if "Exceto" in account else account
            amount = f"{Decimal(row['Valor'].replace(',', '.')):.2f}"
            reports[int(lines[0][-4:]), int(row["Cod.IBGE"])][account][STAGES[row["Coluna"]]] = (
                amount
            )
    return reports


def cents(value):
    return str(value.quantize(Decimal("0.01"), ROUND_HALF_UP))


def by_account(budget):
    lines = {line["code"]: line for line in budget["functions"]} | {"total": budget["total"]}
    return {code: {stage: line[stage] for stage in STAGES.values()} for code, line in lines.items()}


@pytest.mark.parametrize("year", range(2020, 2026))
async def test_every_amount_is_exact_to_the_centavo(api, filed, year):
    reports = {code: lines for (of_year, code), lines in filed.items() if of_year == year}
    assert len(reports) == (11 if year == 2025 else 26)
    for code, expected in reports.items():
        served = by_account(await reply(api, f"/budget/{code}/{year}"))
        for account in expected.keys() - served.keys():
            assert "." in account
            served |= by_account(await reply(api, f"/budget/{code}/{year}", function=account))
        assert served == expected


async def test_every_municipality_by_name_slug_and_code(api):
    people = {row["codigo_ibge"]: int(row["2025"]) for row in reference("populacao_2013_2025")}
    towns = reference("municipios")
    assert len(towns) == 5571
    for town in towns:
        code, name, uf = town["codigo_ibge"], town["nome"], town["uf"]
        slug = f"{name}-{uf}".lower().replace(" ", "-").replace("'", "-")
        for form in (code, slug, f"{name}?uf={uf}"):
            body = await reply(api, f"/population/{form}")
            assert (body["municipio"]["ibge_code"], body["population"]) == (int(code), people[code])


async def test_the_labs_figure_cites_both_publishers_and_not_siconfis_population(api):
    budget = await reply(api, "/budget/Florianópolis/2024", function="saúde")
    people = await reply(api, "/population/Florianópolis", year=2024)
    assert people["population"] == 576361
    assert cents(Decimal(budget["functions"][0]["liquidado"]) / people["population"]) == "991.60"
    cited = [(body["source"]["kind"], body["source"]["publisher"]) for body in (budget, people)]
    assert cited == [("official", "Tesouro Nacional"), ("official", "IBGE")]
    assert budget["notes"] == people["notes"] == []


async def test_florianopolis_is_23rd_of_26_capitals(api, filed):
    body = await reply(api, "/analysis/ranking", year=2024, focus="Floripa", **HEALTH)
    assert (body["focus"]["rank"], body["focus"]["per_capita"], body["count"]) == (23, "991.60", 26)
    ends = [(row["municipio"]["name"], row["per_capita"]) for row in body["rows"][::25]]
    assert ends == [("Belo Horizonte", "2330.96"), ("Manaus", "723.39")]
    people = {int(row["codigo_ibge"]): row["2024"] for row in reference("populacao_2013_2025")}
    exact = [
        Decimal(lines["10"]["liquidado"]) / int(people[code])
        for (year, code), lines in filed.items()
        if year == 2024
    ]
    assert [row["per_capita"] for row in body["rows"]] == list(map(cents, sorted(exact)[::-1]))
    assert (body["median"], body["missing"]) == (cents(statistics.median(exact)), [])
    assert [source["publisher"] for source in body["sources"]] == ["Tesouro Nacional", "IBGE"]


async def test_a_2025_ranking_says_that_only_11_capitals_are_there(api):
    body = await reply(api, "/analysis/ranking", year=2025, **HEALTH)
    assert (body["count"], body["eligible"], len(body["missing"])) == (11, 26, 15)
    assert "Only 11 of 26" in body["notes"][0]["text"]
    national = await reply(api, "/analysis/ranking", year=2025)
    assert (national["eligible"], national["missing_count"]) == (5569, 5558)
    assert national["missing"][:15] == sorted(body["missing"], key=national["missing"].index)


async def test_2020_in_2024_money(api):
    path = "/analysis/series/Florianópolis?function=10&start_year=2020&end_year=2024&base_year=2024"
    body = await reply(api, path)
    first, last = body["rows"][0], body["rows"][-1]
    assert (first["per_capita"], first["real_per_capita"]) == ("705.89", "911.97")
    assert last["real_per_capita"] == last["per_capita"] == "991.60"
    assert [row["population_year"] for row in body["rows"]] == [2020, 2021, 2022, 2022, 2024]
    assert notes(body).keys() == {"census_break", "after_census", "earlier_population"}


async def test_a_share_is_of_the_total_without_intra_budget_spending(api, filed):
    lines = filed[2024, FLORIANOPOLIS]
    percent = 100 * Decimal(lines["10"]["pago"]) / Decimal(lines["total"]["pago"])
    body = await reply(api, "/analysis/share/Floripa/2024", function="10", stage="pago")
    assert body["percent"] == cents(percent)


async def test_a_town_with_no_report_or_no_population_yet_is_not_an_unknown_one(api):
    body = await problem(api, 404, "not_filed", "/budget/Blumenau/2024")
    assert "imported" in body["detail"] and body["years"] == []
    await problem(api, 404, "unknown_municipality", "/budget/Blumenal/2024")
    newest = await problem(api, 404, "no_population", "/population/5101837", year=2023)
    assert newest["years"] == [2024, 2025]
    assert "state_district" in notes(await problem(api, 404, "not_filed", "/budget/Noronha/2024"))


async def test_one_export_alone_still_names_the_capitals_that_it_lacks(home):
    import_into(home, *official_data().glob("finbra/*2025.zip"))
    async with open_source("local") as source, rest_client(source) as api:
        body = await reply(api, "/analysis/ranking", year=2025, capitals=True)
        assert (body["count"], body["missing_count"]) == (11, 15)
        await problem(api, 404, "no_population", "/analysis/ranking", year=2025, **HEALTH)
        unknown = await problem(api, 404, "unknown_municipality", "/budget/Blumenau/2025")
        assert "Import an IBGE population sheet" in unknown["detail"]


BASIC_EDUCATION = ("12.361", "12.362", "12.365", "12.366", "12.367", "12.368")


def delivered(filed, year, code, *accounts):
    lines = filed[year, code]
    return sum(Decimal(lines[each]["liquidado"]) for each in accounts if each in lines)


@pytest.mark.parametrize(
    ("word", "accounts"),
    [("saúde", ["10"]), ("Educação Básica", BASIC_EDUCATION), ("mobilidade", ["15.453", "26"])],
)
async def test_growth_in_every_capital(api, filed, word, accounts):
    asked = {"capitals": True, "since": 2020, "functions": word, "over_years": "change"}
    body = await reply(api, "/analysis/query", **asked)
    growth = {
        code: delivered(filed, 2024, code, *accounts) - delivered(filed, 2020, code, *accounts)
        for year, code in list(filed)
        if year == 2024 and any(a in filed[y, code] for a in accounts for y in (2020, 2024))
    }
    expected = sorted(growth.items(), key=lambda pair: -pair[1])
    assert [(r["municipio"]["ibge_code"], Decimal(r["value"])) for r in body["rows"]] == expected
    assert len(expected) >= 25


async def test_a_word_means_the_same_accounts_on_every_route(api, filed):
    right = str(delivered(filed, 2024, 3550308, *BASIC_EDUCATION))
    asked = {"function": "educação básica"}
    bodies = budget, share, series, ranking = [
        await reply(api, "/budget/Sampa/2024", **asked),
        await reply(api, "/analysis/share/Sampa/2024", **asked),
        await reply(api, "/analysis/series/Sampa", start_year=2024, end_year=2024, **asked),
        await reply(api, "/analysis/ranking", year=2024, **asked),
    ]
    assert {right} == {
        budget["functions"][0]["liquidado"],
        *(each["amount"] for each in (share, series["rows"][0], ranking["rows"][0])),
    }
    for body in bodies:
        assert tuple(a["code"] for a in notes(body)["account_group"]["accounts"]) == BASIC_EDUCATION
    refused = await problem(api, 404, "no_function", "/budget/Curitiba/2024", function="transporte")
    assert notes(refused)["related_account"]["accounts"][0]["code"] == "15.453"


async def test_real_filings_that_need_a_warning(api):
    body = await reply(api, "/budget/Porto Velho/2023")
    assert [each["code"] for each in body["notes"]].count("impossible_filing") >= 7
    body = await reply(api, "/budget/Belém/2024", function="previdência")
    assert notes(body)["implausible_jump"]["other_year"] == 2021
    body = await reply(api, "/budget/Porto Alegre/2024", function="total")
    whole = await reply(api, "/budget/Porto Alegre/2024", function="total com intra")
    intra, total = Decimal(notes(body)["intra_excluded"]["amount"]), body["total"]["liquidado"]
    assert round(100 * intra / Decimal(total)) == 18 and "intra_excluded" not in notes(whole)
    assert Decimal(whole["functions"][0]["liquidado"]) == Decimal(total) + intra


async def test_filings_that_are_not_fit_to_publish_are_marked(api, filed):
    async def said(code, **asked):
        body = await reply(api, "/analysis/query", **asked)
        return [note["values"] for note in body["notes"] if note["code"] == code]

    marked = await said("impossible_filing", towns="Porto Velho", years=2023, breakdown="functions")
    overpaid = {
        account
        for account, line in filed[2023, 1100205].items()
        if len(account) == 2 and Decimal(line["pago"]) > Decimal(line["empenhado"])
    }
    assert len(overpaid) == 7
    assert {each["function"] for each in marked if each["limit_stage"] == "empenhado"} == overpaid
    [jump] = await said("implausible_jump", towns="Belém", years=2021, functions="previdência")
    assert jump["year"] in (2021, 2022)
    assert not await said("implausible_jump", capitals=True, years=2024, functions="saúde")
    [intra] = await said("intra_excluded", towns="Porto Alegre", years=2024)
    total = Decimal(filed[2024, 4314902]["total"]["liquidado"])
    assert round(100 * Decimal(intra["amount"]) / total) == 18


@pytest.mark.parametrize("group", GROUPS)
async def test_a_word_for_several_accounts_says_which(api, filed, group):
    accounts, report = GROUPS[group], filed[2024, 3550308]
    budget = await reply(api, "/budget/São Paulo/2024", function=group.replace("_", " "))
    expected = sum(Decimal(report[each]["pago"]) for each in accounts if each in report)
    assert budget["functions"][0]["pago"] == str(expected)
    assert [each["code"] for each in notes(budget)["account_group"]["accounts"]] == accounts


def recounted(recount, asked):
    """Each row as the reply should write it, after the exact value that orders it."""
    for place, years, towns, start, value in recount.rows(asked):
        percent = 100 * value / start if start is not None and start > 0 else None
        key = percent if asked.get("order_by") == "percent" else value
        ends = () if start is None else (written(start), written(start + value))
        growth = None if percent is None else written(percent)
        if key is not None:
            yield key, (str(place), years, towns, written(value), ends, growth)


def as_replied(row, asked):
    place = row["municipio"]["ibge_code"] if asked["over_towns"] == "each" else row["group"]
    change = row["change"]
    ends = (change["start"]["value"], change["end"]["value"]) if change else ()
    growth = change and change["percent"]
    return str(place), row["years"], row["town_count"], row["value"], ends, growth


async def test_random_queries_give_what_a_recount_does(api, filed):
    recount, answered = Recount(filed), 0
    seeds = range(QUERIES)
    for seed in seeds:
        asked = random_query(random.Random(seed), recount.capitals)
        expected = list(recounted(recount, asked))
        response = await api.get("/analysis/query", params=asked | {"limit": 1000})
        assert response.status_code == (200 if expected else 404), (asked, response.text)
        if not expected:
            continue
        body, answered = response.json(), answered + 1
        sign = -1 if asked["order"] == "desc" else 1
        keys = [key for key, _ in expected]
        ranked = [(1 + sum(sign * k < sign * key for k in keys), row) for key, row in expected]
        found = [(row["rank"], as_replied(row, asked)) for row in body["rows"]]
        assert sorted(found, key=repr) == sorted(ranked, key=repr), asked
        assert [rank for rank, _ in found] == sorted(rank for rank, _ in ranked), asked
        if len(keys) > 1:
            middle = written(statistics.mean(keys)), written(statistics.median(keys))
            assert (body["summary"]["mean"], body["summary"]["median"]) == middle, asked
        absent = {
            town
            for town in recount.selected(asked)
            for year in asked["years"]
            if (year, town) not in filed
        }
        assert absent <= {town["ibge_code"] for town in body["coverage"]["missing"]}, asked
    assert answered > 0.8 * len(seeds)
