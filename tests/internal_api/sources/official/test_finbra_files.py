import csv
import re
import unicodedata
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from internal_api.sources import cells
from internal_api.sources.official.files import finbra, tables, workbooks
from tests.support import nationwide
from tests.support.official_files import (
    FLORIANOPOLIS,
    csv_text,
    figures,
    figures_of,
    finbra_text,
    load,
    query,
    refusal,
    reports,
    rows_of,
    save,
    save_workbook,
    save_zip,
)

TEXT = finbra_text()
ROWS = rows_of(TEXT)
LIQUIDADAS = "Despesas Liquidadas"
STAGE_NAMES = ["Empenhadas", "Liquidadas", "Pagas"]


def with_amounts(write):
    return ROWS[:4] + [[*row[:-1], write(Decimal(row[-1].replace(",", ".")))] for row in ROWS[4:]]


def brazilian(amount):
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


def as_excel_saves(rows):
    """No needless quotes, every row as wide as the widest, CRLF."""
    return csv_text([row + [""] * (8 - len(row)) for row in rows])


def liquidado(account):
    sql = "SELECT liquidado FROM amounts WHERE ibge_code = ? AND account = ?"
    return query(sql, FLORIANOPOLIS, account)[0][0]


SAVED = {
    **{
        encoding: TEXT.encode(encoding)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp850", "mac_roman")
    },
    **{
        f"capitals in {page}": TEXT.upper().encode(page)
        for page in ("cp1252", "cp850", "mac_roman")
    },
    "decomposed accents": unicodedata.normalize("NFD", TEXT),
    "CR": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "upper case": TEXT.upper(),
    "lower case": TEXT.lower(),
    "empty rows": "\n\n" + TEXT.replace("\n", "\n\n;;;;;;;\n", 30) + ";;;;;;;\n\n",
    "title rows": "Relatório de 2019, cópia\nsep=;\n" + TEXT + "Fonte: Siconfi\nTotal;;;;;;;1\n",
    "year in its own cell": TEXT.replace("Exercício: ", "Exercício:;"),
    "header repeated": csv_text(ROWS[:50] + ROWS[3:4] + ROWS[50:]),
    "tabs": csv_text(ROWS, "\t"),
    "commas": csv_text(ROWS, ","),
    "bars, all quoted": csv_text(ROWS, "|", quoting=csv.QUOTE_ALL),
    "spaces": TEXT.replace(";", "; "),
    "columns reversed": csv_text(ROWS[:3] + [row[::-1] for row in ROWS[3:]]),
    "sorted by account": csv_text(ROWS[:4] + sorted(ROWS[4:], key=lambda row: row[5])),
    "Excel pt-BR": as_excel_saves(with_amounts(lambda a: f"{a.normalize():f}".replace(".", ","))),
    "Excel pt-BR, currency": as_excel_saves(with_amounts(lambda a: f" R$ {brazilian(a)} ")),
    "Excel en-US": csv_text(with_amounts(str), ","),
    "Excel en-US, thousands": csv_text(with_amounts(lambda a: f"{a:,.2f}"), ","),
    "totals of 2013": TEXT.replace(
        "Exceto Intraorçamentárias", "(Exceto Intra-Orçamentárias)"
    ).replace("Despesas Intraorçamentárias", "Despesas (Intra-Orçamentárias)"),
    "other subfunctions of 2014": re.sub(r"FU(\d\d)", r"\1.999", TEXT),
}


@pytest.fixture
def clean(tmp_path):
    return figures_of(save(tmp_path / "clean", TEXT, "latin-1"))


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_clean_result(way, clean, tmp_path):
    assert figures_of(save(tmp_path / "saved", SAVED[way])) == clean


def test_zips_and_workbooks_give_the_clean_result(clean, tmp_path):
    members = {"pasta/": b"", "pasta/finbra.csv": TEXT, "__MACOSX/._finbra.csv": b"\0\5"}
    assert figures_of(save_zip(tmp_path / "a zip.txt", members)) == clean
    assert figures_of(save_workbook(tmp_path / "a workbook.csv", with_amounts(float))) == clean


def test_totals_functions_and_subfunctions_are_kept_apart(clean):
    filed = reports()[0][1][LIQUIDADAS]
    held = {row[1]: row[4] for row in clean["amounts"] if row[2] == FLORIANOPOLIS}
    assert held == filed


def test_siconfis_own_population_is_never_stored(clean):
    assert "populations" not in clean


def test_a_function_without_its_row_is_the_sum_of_its_subfunctions(clean, tmp_path):
    [outcome] = load(save(tmp_path / "f", [row for row in ROWS if row[5:6] != ["10 - Saúde"]]))
    assert figures()["amounts"] == clean["amounts"]
    assert "Florianópolis/SC: 10 added up from the subfunctions" in outcome.warnings


def test_functions_that_miss_the_total_are_imported_as_filed_with_a_warning(tmp_path):
    content = reports()
    content[0][1][LIQUIDADAS]["10"] += 1
    [outcome] = load(save(tmp_path / "f", finbra_text(content=content)))
    assert outcome.warnings == [
        "Florianópolis/SC: the functions add up to R$ 0.01 more than the filed total for liquidado"
    ]
    assert liquidado("10") == content[0][1][LIQUIDADAS]["10"]


@pytest.mark.parametrize(
    ("columns", "lines", "warns"),
    [
        (["Liquidadas"], {"10 - Saúde": 300}, True),
        (STAGE_NAMES, {"10 - Saúde": 100, "10.301 - Atenção": 100, "12 - Educação": 200}, False),
        (STAGE_NAMES, {"10 - Saúde": 299, "Despesas Intraorçamentárias": 5}, True),
    ],
)
def test_a_small_typed_report_is_not_taken_for_cut_or_rounded(tmp_path, columns, lines, warns):
    lines = {"Despesas Exceto Intraorçamentárias": 300, **lines}
    rows = [
        ["Florianópolis", FLORIANOPOLIS, "SC", 1, f"Despesas {column}", account, "", f"{reais},00"]
        for column in columns
        for account, reais in lines.items()
    ]
    [outcome] = load(save(tmp_path / "f", ROWS[:4] + rows))
    assert (liquidado("10"), bool(outcome.warnings)) == (lines["10 - Saúde"] * 100, warns)


def test_an_absent_line_is_zero_only_where_the_rest_adds_up(tmp_path):
    content = reports()
    paid = content[0][1]["Despesas Pagas"]
    for lines in (paid, content[0][1][LIQUIDADAS]):
        for account in [account for account in lines if account.startswith("10.")]:
            del lines[account]
    paid["total"] -= paid.pop("10")
    del content[0][1][LIQUIDADAS]["10"]
    load(save(tmp_path / "f", finbra_text(content=content)))
    sql = "SELECT liquidado, pago FROM amounts WHERE ibge_code = ? AND account = '10'"
    assert query(sql, FLORIANOPOLIS) == [(None, 0)]


def test_the_federal_district_is_brasilia_and_states_are_left_out(tmp_path):
    first, second, _ = (str(town.ibge_code) for town, _ in reports())
    [outcome] = load(save(tmp_path / "f", TEXT.replace(first, "53").replace(second, "42")))
    assert (5300108, "Brasília") in figures()["municipalities"]
    assert len(figures()["filings"]) == 2
    assert outcome.warnings == ["the rows of 1 states were left out"]


def general_format(amount):
    """What Excel shows, and so saves, by default: eleven characters."""
    places = max(0, 10 - len(str(int(amount))))
    shown = amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    return f"{shown.normalize():f}".replace(".", ",")


def through_excel_in_english(text):
    """Its separator is the comma, so the centavos land in a cell of their own, as a number."""
    split = [line.partition(",")[::2] for line in text.splitlines()]
    return csv_text([[a, int(b) if b.isdigit() else b] for a, b in split], ",")


REFUSED = {
    "rounded the centavos": as_excel_saves(with_amounts(general_format)),
    "scientific notation": TEXT.replace(ROWS[4][-1], "1,23457E+11"),
    "wrong separator": through_excel_in_english(TEXT),
    "opened it with the wrong separator": through_excel_in_english(as_excel_saves(ROWS)),
    "decimal comma unquoted": "\n".join(",".join(row) for row in ROWS),
    "line 5: '12,345' cannot be read exactly": TEXT.replace(ROWS[4][-1], "12,345"),
    "line 5: '1.5' is not a number with ','": TEXT.replace(ROWS[4][-1], "1.5"),
    "too large": TEXT.replace(ROWS[4][-1], "9" * 30),
    "another annex, Anexo I-C": TEXT.replace("I-E", "I-C"),
    "not a column of Anexo I-E": csv_text(ROWS[:2] + ROWS[3:]).replace("Empenhadas", "Brutas"),
    "not a function": TEXT.replace("10 - Saúde", "3.1.90.00.00 - Aplicações Diretas"),
    "year cannot be told": csv_text(ROWS[1:]),
    "different years": f"Exercício: 2023\n{TEXT}",
    "second export": TEXT + finbra_text(2023),
    "twice, with different amounts": csv_text([*ROWS[:5], [*ROWS[4][:-1], "1,00"], *ROWS[5:]]),
    "needs the columns": csv_text([row[:-1] or row for row in ROWS]),
    "filtered": csv_text(ROWS[:4] + [row for row in ROWS[4:] if row[5] == "10 - Saúde"]),
    "holds states": re.sub(r";(\d\d)\d{5};", r";\1;", TEXT),
    "seven-digit": TEXT.replace(str(FLORIANOPOLIS), "420540"),
    "garbled accents": TEXT.encode().decode("latin-1"),
    "web page": "<!DOCTYPE html><title>captcha</title>",
    "is empty": "",
    "not recognised": "a;b\n1;2\n",
    "not a CSV": bytes(range(256)),
    "over the limit of 4 MB": TEXT + "x;" * 3_000_000,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(cause, tmp_path):
    assert cause in refusal(save(tmp_path / "finbra_2024.csv", REFUSED[cause]))


def test_a_cut_at_a_line_is_refused_unless_what_is_left_is_whole(tmp_path):
    content = reports(count=2)
    for column in content[1][1].values():
        for account in [name for name in column if name[:2] not in ("10", "12", "to", "in")]:
            amount = column.pop(account)
            column["total"] -= amount if len(account) == 2 else 0
    lines = finbra_text(content=content).splitlines(keepends=True)

    def amounts(kept):
        held = figures_of(save(tmp_path / "f", "".join(kept)))["amounts"]
        # A lost intra-budget row must be unknown, and never zero.
        assert all(0 not in row for row in held if row[1] == "intra")
        return [row for row in held if row[1] != "intra"]

    whole = amounts(lines)
    start = next(at for at, line in enumerate(lines) if str(content[1][0].ibge_code) in line)
    accepted = []
    for end in range(start + 1, len(lines)):
        try:
            assert amounts(lines[:end]) == whole
            accepted.append(lines[end])
        except tables.FileRefused as refused:
            assert "truncated" in refused.cause
    # Only before or after the intra-budget row of a column from the third on.
    assert len(accepted) == 5
    assert all("Intraorçamentárias" in following for following in accepted)


@pytest.mark.parametrize("columns", [nationwide.COLUMNS, nationwide.COLUMNS[:3]])
@pytest.mark.parametrize("faulty", [slice(None), slice(2, 3)])
def test_a_last_report_that_does_not_add_up_is_not_taken_for_cut(columns, faulty, tmp_path):
    *others, (town, report) = reports()
    last = {name: report[name] for name in columns}
    for lines in last.values():
        del lines["intra"]
    for name in columns[faulty]:
        last[name]["total"] += 1_000_001
    text = finbra_text(content=[*others, (town, last)])
    [outcome] = load(save(tmp_path / "f", text))
    assert "R$ 10000.01 less than the filed total for pago" in outcome.warnings[-1]


def test_the_spellings_of_2013_to_2017_give_the_same_figures(tmp_path):
    older = (
        TEXT.replace("Restos a Pagar", "RP")
        .replace("Exceto Intraorçamentárias", "(Exceto Intra-Orçamentárias)")
        .replace("FU10 - ", "10.999 - ")
    )
    older, uncoded = re.subn("FU[0-9]{2} - ", "", older)
    assert uncoded > 10
    assert figures_of(save(tmp_path / "old", older)) == figures_of(save(tmp_path / "new", TEXT))


@pytest.mark.parametrize("lost", [2, 4, 14, 40, 60, 100, 125])
def test_a_cut_inside_a_line_is_refused(lost, tmp_path):
    kept = "".join(TEXT.splitlines(keepends=True)[:400])
    assert "truncated" in refusal(save(tmp_path / "f", kept[:-lost], "latin-1"))


def test_a_cut_in_the_last_centavo_of_a_column_is_refused(tmp_path):
    paid = [at for at, row in enumerate(ROWS) if "Despesas Pagas" in row]
    kept = csv_text(ROWS[: paid[-1]]).rstrip()
    assert "subfunctions of function" in refusal(save(tmp_path / "f", kept[:-1]))


def test_a_file_that_ends_at_excels_last_row_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(finbra, "EXCEL_ROWS", len(ROWS))
    assert "Excel's limit" in refusal(save(tmp_path / "f", TEXT))


def test_damaged_zips_and_workbooks_are_refused(tmp_path):
    zipped = save_zip(tmp_path / "z", {"finbra.csv": TEXT}).read_bytes()
    book = save_workbook(tmp_path / "w", ROWS[:20]).read_bytes()
    for content in (zipped[:-30], zipped[:900] + b"x" + zipped[901:], book[:-30]):
        assert "truncated or damaged" in refusal(save(tmp_path / "f", content))
    assert "another zip" in refusal(save_zip(tmp_path / "f", {"inner.zip": zipped}))
    assert "holds 0 files" in refusal(save_zip(tmp_path / "f", {}))
    assert "holds 51 files" in refusal(save_zip(tmp_path / "f", {str(n): "x" for n in range(51)}))


def test_a_zip_is_held_to_the_size_that_it_declares(tmp_path):
    zipped = save_zip(tmp_path / "z", {"finbra.csv": TEXT}).read_bytes()
    size = len(TEXT).to_bytes(4, "little")
    huge = zipped.replace(size, (tables.MAX_BYTES + 1).to_bytes(4, "little"))
    assert "over the limit of 1,024 MB" in refusal(save(tmp_path / "f", huge))
    understated = zipped.replace(size, (1000).to_bytes(4, "little"))
    assert "damaged" in refusal(save(tmp_path / "f", understated))


def test_a_workbook_with_a_far_off_cell_is_refused(tmp_path):
    path = save_workbook(tmp_path / "w", [*ROWS[:5], *[[]] * 400, {"XFD": 1}])
    assert f"limit of {workbooks.MAX_CELLS:,}" in refusal(path)


def test_what_is_not_a_file_is_refused(tmp_path):
    message = refusal(tmp_path / "absent.zip", tmp_path, Path("/dev/null"))
    assert "absent.zip: No such file" in message
    assert f"is a folder.\nName its files, or all of them: {tmp_path}/*" in message
    assert "not a regular file" in message


@given(st.integers(-(10**15), 10**15), st.sampled_from(",."), st.booleans())
def test_amounts_are_read_exactly(centavos, mark, grouped):
    amount = Decimal(centavos) / 100
    text = f"{amount:,.2f}" if grouped else f"{amount:f}"
    text = text.translate(str.maketrans(",.", ".,")) if mark == "," else text
    assert cells.number(text, mark) == amount


@given(st.integers(0, 3000), st.binary(max_size=6), st.integers(0, 40))
def test_any_damage_is_imported_or_refused(tmp_path, at, noise, lost):
    original = finbra_text(content=reports(count=1)).encode("latin-1")
    try:
        [outcome] = load(save(tmp_path / "f", original[:at] + noise + original[at + lost :]))
        assert outcome.counts.total() >= 1
    except tables.FileRefused as refused:
        assert refused.remedy
