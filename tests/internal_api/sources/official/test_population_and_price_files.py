import json
from decimal import Decimal

import pytest

from internal_api.sources.official.prices import chain
from tests.support.official_files import (
    csv_text,
    figures_of,
    load,
    refusal,
    save,
    save_workbook,
)

TITLE = "ESTIMATIVAS DA POPULAÇÃO RESIDENTE COM DATA DE REFERÊNCIA EM 1º DE JULHO DE 2024"
HEADER = ["UF", "COD. UF", "COD. MUNIC", "NOME DO MUNICÍPIO", "POPULAÇÃO ESTIMADA"]
SOURCE = ["Fonte: IBGE. Diretoria de Pesquisas"]
PEOPLE = [(1100015, 2024, "estimate", 12000), (4205407, 2024, "estimate", 1234567)]
NAMES = [(1100015, "Alta Floresta D'Oeste"), (4205407, "Florianópolis")]


def sheet(first=12000, second=1234567, code="00015", title=TITLE):
    return [
        [title],
        HEADER,
        ["RO", 11, code, "Alta Floresta D'Oeste", first, "(1)"],
        ["SC", 42, "05407", "Florianópolis(2)", second],
        [],
        SOURCE,
        [1, "População judicial do município: 30.565 habitantes."],
    ]


@pytest.mark.parametrize(
    "rows",
    [
        sheet(),
        sheet("12000", "1234567", code=15),
        sheet("12.000(1)", "1.234.567 (2)(3)"),
        sheet("12,000*", "1 234 567¹"),
        [["Baixado em 2026"], [], *sheet()],
        [["", *row] for row in sheet()],
        [[str(cell).lower() for cell in row] for row in sheet()],
    ],
)
def test_ibges_sheets_give_one_result_however_they_are_saved(rows, tmp_path):
    for path in (
        save_workbook(tmp_path / "a", rows),
        save(tmp_path / "b", rows, "utf-16"),
        save(tmp_path / "c", csv_text(rows, ",")),
    ):
        assert figures_of(path) == {"populations": PEOPLE, "municipalities": NAMES}


def sidra(*rows, table="Tabela 6579 - População residente estimada"):
    legend = [[], ["Legenda"], ["Símbolo", "Significado"], ["-", "Zero absoluto.\nEx: em (SP)"]]
    return [[table], *rows, ["Fonte: IBGE - Estimativas de População"], *legend]


VARIABLE = "População residente estimada (Pessoas)"
ALTA, FLORIPA = [1100015, "Alta Floresta D'Oeste (RO)"], [4205407, "Florianópolis (SC)"]
LAYOUTS = {
    "years across": sidra(
        [f"Variável - {VARIABLE}"],
        ["Cód.", "Município", "Ano"],
        ["Cód.", "Município", 2007, 2010, 2022, 2023, 2024],
        [*ALTA, "...", "..", "X", "-", 12000],
        [*FLORIPA, "...", "...", "...", "...", 1234567],
    ),
    "years down": sidra(
        ["Ano", "Cód.", "Município", VARIABLE], [2024, *ALTA, 12000], [2024, *FLORIPA, 1234567]
    ),
    "year in the title, with other levels": sidra(
        ["Ano - 2024"],
        ["Nível", "Cód.", "Brasil e Município", "Variável"],
        ["Nível", "Cód.", "Brasil e Município", VARIABLE],
        ["BR", 1, "Brasil", 212000000],
        ["MI", 42016, "Florianópolis (SC)", 999],
        ["MU", *ALTA, 12000],
        ["MU", *FLORIPA, 1234567],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_sidras_layouts_give_one_result(layout, tmp_path):
    for path in (
        save(tmp_path / "a", LAYOUTS[layout]),
        save_workbook(tmp_path / "b", LAYOUTS[layout]),
    ):
        assert figures_of(path) == {"populations": PEOPLE, "municipalities": NAMES}


def test_the_census_table_gives_people_and_not_area(tmp_path):
    def block(variable, value):
        rows = [[f"Variável - {variable}"], ["Cód.", "Município", 2022], [*FLORIPA, value]]
        return sidra(*rows, table="Tabela 4714 - População Residente, Área territorial")[:5]

    area, people = (
        "Área da unidade territorial (Quilômetros quadrados)",
        "População residente (Pessoas)",
    )
    across = sidra(
        ["Cód.", "Município", "Ano x Variável"],
        ["Cód.", "Município", 2022],
        ["Cód.", "Município", area, people],
        [*FLORIPA, "674,844", 500000],
        table="Tabela 4714 - População Residente",
    )
    for rows in (block(area, "674,844") + block(people, 500000), across):
        held = figures_of(save(tmp_path / "f", rows))
        assert held["populations"] == [(4205407, 2022, "census", 500000)]


def test_an_export_without_codes_is_matched_by_name_and_uf(tmp_path):
    rows = sidra(["Município", "Ano", VARIABLE], [ALTA[1], 2021, 11000])
    nameless = save(tmp_path / "a", rows)
    assert "has no codes, and Alta Floresta D'Oeste/RO is not" in refusal(nameless)
    held = figures_of(nameless, save(tmp_path / "b", sheet()))
    assert (1100015, 2021, "estimate", 11000) in held["populations"]


REFUSED = {
    "year cannot be told": sheet(title="ESTIMATIVAS DA POPULAÇÃO"),
    "its year cannot": sheet()[1:],
    "line 3: '12.5' is not a whole number": sheet("12.5"),
    "looks truncated": csv_text(sheet()[:4]).rstrip(),
    "no 'Fonte: IBGE' after": csv_text(LAYOUTS["years down"][:3]).rstrip(),
    "stops short": [*LAYOUTS["years across"][:5], [*FLORIPA, "..."]],
    "twice for 2024": sheet()[:3] + sheet(13000)[2:],
    "table 9514 is not one": sidra([*ALTA, 5], table="Tabela 9514 - População, por sexo e idade"),
    "no municipality's": sidra(["Cód.", "Unidade da Federação", 2024], [42, "Santa Catarina", 8]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_population_file_is_refused_with_its_cause(cause, tmp_path):
    assert cause in refusal(save(tmp_path / "POP2024.csv", REFUSED[cause]))


IPCA = "Tabela 1737 - IPCA - Série histórica com número-índice, variação mensal e acumuladas"
INDEX = "IPCA - Número-índice (base: dezembro de 1993 = 100) (Número-índice)"
MONTHS = ["fevereiro 2020", "março 2020"]
LEVELS = [("index", 202002, "5000.5"), ("index", 202003, "5010")]
PRICE_LAYOUTS = {
    "months across": [
        [f"Variável - {INDEX}"],
        ["", "Mês"],
        ["", *MONTHS],
        ["Brasil", "5000,50", "5010"],
    ],
    "with codes": [
        [f"Variável - {INDEX}"],
        ["Cód.", "Brasil", "Mês"],
        ["Cód.", "Brasil", *MONTHS],
        [1, "Brasil", "5000.5000000000000", "5010.0000000000000"],
    ],
    "as Excel's dates": [
        [f"Variável - {INDEX}"],
        ["Mês", "Brasil"],
        ["fev/20", "5.000,50"],
        ["Mar-20", "5.010,00"],
    ],
    "variables across": [
        ["Mês", "IPCA - Variação acumulada no ano (%)", INDEX],
        [MONTHS[0], "0,46", "5000,5"],
        [MONTHS[1], "...", "5010"],
    ],
    "variables down": [
        ["Mês", "Variável", "Valor", "Unidade"],
        [MONTHS[0], INDEX, "5000.5", "Número-índice"],
        [MONTHS[0], "IPCA - Variação acumulada em 12 meses", "4.01", "%"],
        [MONTHS[1], INDEX, "5010", "Número-índice"],
    ],
}


@pytest.mark.parametrize("layout", PRICE_LAYOUTS)
def test_sidras_ipca_layouts_give_one_result(layout, tmp_path):
    rows = sidra(*PRICE_LAYOUTS[layout], table=IPCA)
    for text in (csv_text(rows), csv_text(rows, ","), csv_text(rows, "\t").upper()):
        assert figures_of(save(tmp_path / "f", text)) == {"prices": LEVELS}


def rates(*pairs):
    return json.dumps([{"data": date, "valor": value} for date, value in pairs])


def test_monthly_rates_come_as_json_or_csv(tmp_path):
    pairs = [["01/02/2020", "0.20"], ["01/03/2020", "-0.30"]]
    for content in (
        rates(*pairs),
        [["data", "valor"], ["01/02/2020", "0,20"], ["01/03/2020", "-0,3"]],
        csv_text([["data", "valor"], ["2/1/2020", "0.2"], ["3/1/2020", "-0.3"]], ","),
        sidra(
            ["Variável - IPCA - Variação mensal (%)"],
            ["", *MONTHS],
            ["Brasil", "0,2", "-0,3"],
            table=IPCA,
        ),
    ):
        held = figures_of(save(tmp_path / "f", content))
        assert held == {"prices": [("rate", 202002, "0.2"), ("rate", 202003, "-0.3")]}


BAD_PRICES = {
    "not the IPCA: it rises 12.68% in 2020": rates(
        *((f"01/{m:02}/2020", "1") for m in range(1, 13))
    ),
    "too long for a monthly series": rates(*[("01/02/2020", "0.01")] * 5000),
    "inside a quoted value": '"data";"valor"\n"01/02/2020";"0,2',
    "on the base December 1993": [["mes", "indice"], [202002, 100]],
    "IPCA is monthly": rates(("15/02/2020", "0.01")),
    "truncated": rates(("01/02/2020", "0.2"))[:-2],
    "cannot be the IPCA's monthly rate": rates(("01/02/2020", "5000.5")),
    "looks truncated": csv_text(sidra(*PRICE_LAYOUTS["as Excel's dates"], table=IPCA)[:4])[:-3],
    "neither the monthly index nor the rate": sidra(
        ["Mês", "IPCA - Variação acumulada no ano (%)"], [MONTHS[0], "0,46"], table=IPCA
    ),
}


@pytest.mark.parametrize("cause", BAD_PRICES)
def test_a_bad_price_file_is_refused_with_its_cause(cause, tmp_path):
    assert cause in refusal(save(tmp_path / "f", BAD_PRICES[cause]))


def test_rates_carry_the_index_both_ways_and_never_across_a_gap(tmp_path):
    by_month = {202012: 10, 202101: 10, 202102: 50, 202104: 1}
    levels = chain({202012: Decimal(110)}, {month: Decimal(n) for month, n in by_month.items()})
    assert levels == {202011: 100, 202012: 110, 202101: 121, 202102: Decimal("181.5")}
    [outcome] = load(save(tmp_path / "f", rates(("01/02/2021", "1"), ("01/04/2021", "1"))))
    assert outcome.warnings == ["the series has a gap at 2021-03"]
