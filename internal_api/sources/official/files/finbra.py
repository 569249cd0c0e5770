"""FINBRA's export of Anexo I-E, spending by function."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter

from internal_api.domain.money import Stage, to_centavos
from internal_api.domain.places import BRASILIA, UF_BY_PREFIX
from internal_api.sources import cells
from internal_api.sources.official.files.finbra_checks import (
    USE_THE_ORIGINAL,
    check_rounding,
    check_totals,
    find_cut,
)
from internal_api.sources.official.files.tables import AGAIN, Cells, Progress, Table
from internal_api.sources.official.reports import (
    DISTRICT,
    UNCODED,
    FiledLines,
    Lines,
    Settled,
    account_code,
    column_stage,
)

EXCEL_ROWS = 1_048_576
MAX_TOWNS = 10_000
MAX_ACCOUNTS = 1_000
_EXPORT = "In FINBRA, export the table Despesas por Função (Anexo I-E) for municipalities."
_NEEDED = ("codibge", "coluna", "conta", "valor")
_CENTAVOS = {"": 0} | {f"{n}": n * 10 for n in range(10)} | {f"{n:02}": n for n in range(100)}
_INSTITUTION = re.compile(
    r"(?:prefeitura (?:municipal |do munic[ií]pio )?(?:d[aeo]s? )?)?(.+?)(?: [-–] [a-z]{2})?",
    re.IGNORECASE,
)


@dataclass
class FinbraFile:
    """A recognised export, whose rows are read only when their turn comes."""

    table: Table
    year: int
    header_row: int

    def read(self, progress: Progress) -> "FinbraReports":
        return _Reading(self).run(progress)


@dataclass
class FinbraReports:
    reports: dict[int, Settled] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    states: set[int] = field(default_factory=set)  # whose rows were left out


def recognise(table: Table) -> FinbraFile | None:
    for number, row in enumerate(table.head, 1):
        headings = _headings(row)
        joined = "".join(headings)
        in_one_cell = sum(map(bool, headings)) == 1 and all(name in joined for name in _NEEDED)
        if not in_one_cell and len(set(_NEEDED) & set(headings)) < 3:
            continue
        # Split at commas, an amount loses its centavos to another cell, where "05" becomes 5.
        if in_one_cell or row[-1].endswith(","):
            raise table.refuse(
                "a spreadsheet opened it with the wrong separator, which can change the centavos",
                USE_THE_ORIGINAL,
            )
        titles = " | ".join(cells.label(" ".join(row)) for row in table.head[: number - 1])
        _check_annex(table, titles)
        if not set(_NEEDED) <= set(headings):
            cause = "its header needs the columns Cod.IBGE, Coluna, Conta and Valor"
            raise table.refuse(cause, _EXPORT, number)
        return FinbraFile(table, _year(table, titles), number)
    return None


def _headings(row: Cells) -> list[str]:
    return [cells.label(cell).replace(" ", "").replace("codigo", "cod") for cell in row]


def _check_annex(table: Table, titles: str) -> None:
    annex = re.search(r"\banexo ([ivx]+ [a-z]{1,2}\b|\w+)", titles)
    if annex and annex[1] not in ("i e", "ie"):
        name = annex[1].upper().replace(" ", "-")
        raise table.refuse(f"it is another annex, Anexo {name}, and not Anexo I-E", _EXPORT)


def _year(table: Table, titles: str) -> int:
    years = set(re.findall(r"\bexercicio (?:de )?((?:19|20)[0-9]{2})\b", titles))
    if len(years) != 1:
        raise table.refuse(
            "its year cannot be told, since the title line 'Exercício: YYYY' is "
            + ("repeated with different years" if years else "missing"),
            "Import the export as it was downloaded, or put that line back above the header.",
        )
    return int(years.pop())


class _Reading:
    """One pass over the rows, which may come in any order."""

    def __init__(self, export: FinbraFile) -> None:
        self.table = export.table
        self.header_row = export.header_row
        self.headings = _headings(self.table.head[export.header_row - 1])
        self.positions = [self.headings.index(needed) for needed in _NEEDED]
        value_at = self.positions[-1]
        self.mark = cells.decimal_mark(
            row[value_at] for row in self.table.head if len(row) > value_at
        )
        self.contents = FinbraReports()
        self.reports: dict[int, FiledLines] = {}
        self.codes: dict[str, int] = {}
        self.accounts: dict[str, str] = {}
        self.stages: dict[str, Stage | None] = {}

    def run(self, progress: Progress) -> FinbraReports:
        rows = self.table.rows(progress)
        number, last_code, last_lines = self._gather(islice(rows, self.header_row, None))
        if not self.reports:
            if self.contents.states:
                raise self.table.refuse("it holds states, and no municipality", _EXPORT)
            raise self.table.refuse("it has a header and no figures: it is truncated or empty")
        if number == EXCEL_ROWS:
            raise self.table.refuse(f"it was truncated at Excel's limit of {EXCEL_ROWS:,} rows")
        cut = None
        if last_code in self.reports:
            cut = find_cut(self.table, self.reports, last_code, last_lines)
        # Each report is let go as it is settled, so that a year is never in memory twice.
        for code in sorted(self.reports):
            self.contents.reports[code] = self.reports.pop(code).settle()
        check_rounding(self.table, self.contents.reports, self.contents.names)
        if cut:
            town = self.contents.names[last_code]
            raise self.table.refuse(
                f"it looks truncated: in the last report, of {town}, {cut}",
                f"{AGAIN} If it is whole, move that report's rows above another's.",
            )
        check_totals(self.table, self.contents.reports)
        return self.contents

    def _gather(self, rows: Iterator[Cells]) -> tuple[int, int, Lines]:
        """Runs 1.5 million times a year, so the usual row takes no function call of ours."""
        pick, width, mark = itemgetter(*self.positions), len(self.headings), self.mark
        accounts, centavos_of = self.accounts, _CENTAVOS
        number, town, column = self.header_row, "\n", ""
        lines: Lines | None = None
        unread: dict[str, str] = {}  # the latest run of a column that is not kept
        for number, row in enumerate(rows, self.header_row + 1):
            try:
                if len(row) != width and self._is_filler(row):
                    continue
                row_town, row_column, label, value = pick(row)
                if row_column != column or row_town != town:
                    if self._is_filler(row):
                        continue
                    lines, unread = self._lines_for(row, row_town, row_column), {}
                    town, column = row_town, row_column
                account = accounts.get(label) or self._new_account(label)
                if lines is None:
                    unread[account] = value
                    continue
                reais, _, fraction = value.partition(mark)
                if reais.isdecimal() and fraction in centavos_of and len(reais) < 15:
                    amount = int(reais) * 100 + centavos_of[fraction]
                else:
                    amount = self._amount(value)
                if account is UNCODED:
                    self._keep_uncoded(town, column, amount)
                elif lines.setdefault(account, amount) != amount:
                    raise ValueError(f"{label!r} is there twice, with different amounts")
            except ValueError as error:
                raise self.table.refuse(error, row=number) from None
        try:
            last = lines or {name: self._amount(value) for name, value in unread.items()}
        except ValueError as error:
            raise self.table.refuse(error, row=number) from None
        return number, self.codes.get(town, 0), last

    def _is_filler(self, row: Cells) -> bool:
        """Tells an empty row, a footer or a second header from data. Refuses what is neither."""
        if not "".join(row).strip():
            return True
        filled = len(row)
        while not row[filled - 1].strip():
            filled -= 1
        if filled > len(self.headings):
            raise ValueError("it has more cells than the header: is a decimal comma unquoted?")
        if filled > max(self.positions) and any(row[at] for at in self.positions[:-1]):
            return not row[self.positions[0]].isdecimal() and _headings(row) == self.headings
        text = cells.label(" ".join(row))
        if text.startswith("exercicio"):
            raise ValueError("a second export starts here, and each must be a file of its own")
        if not text or text.startswith(("fonte", "nota", "source", "total")):
            return True
        raise ValueError("the row stops short of its amount: the file is truncated or damaged")

    def _lines_for(self, row: Cells, town: str, column: str) -> Lines | None:
        if column not in self.stages:
            self.stages[column] = column_stage(column)
        if town not in self.codes:
            self.codes[town] = self._new_town(row, town)
        report, stage = self.reports.get(self.codes[town]), self.stages[column]
        return report.stages[stage] if report and stage else None

    def _keep_uncoded(self, town: str, column: str, amount: int) -> None:
        report, stage = self.reports[self.codes[town]], self.stages[column]
        if len(report.uncoded) == MAX_ACCOUNTS:
            raise ValueError(f"a report has more than {MAX_ACCOUNTS:,} rows with no account")
        if stage:
            report.uncoded.append((stage, amount))

    def _new_town(self, row: Cells, cell: str) -> int:
        code = cells.whole_number(cell)
        code = BRASILIA if code == DISTRICT else code
        if code in UF_BY_PREFIX:
            self.contents.states.add(code)
        elif cells.municipality_code(code) not in self.reports:
            if len(self.reports) == MAX_TOWNS:
                raise ValueError(f"the file has more than {MAX_TOWNS:,} municipalities")
            self.reports[code] = FiledLines()
            self.contents.names[code] = "Brasília" if code == BRASILIA else self._name(row, code)
        return code

    def _name(self, row: Cells, code: int) -> str:
        """Serves until a list of IBGE's is imported."""
        with suppress(ValueError, IndexError):
            if parts := _INSTITUTION.fullmatch(row[self.headings.index("instituicao")].strip()):
                return cells.town_name(parts[1])
        return f"Município {code}"

    def _new_account(self, label: str) -> str:
        if len(self.accounts) == MAX_ACCOUNTS:
            raise ValueError(f"the file has more than {MAX_ACCOUNTS:,} accounts")
        self.accounts[label] = account_code(label)
        return self.accounts[label]

    def _amount(self, cell: str) -> int:
        if not cell.strip():
            raise ValueError("the amount is missing: the file is truncated or damaged")
        reais = cells.number(cell, self.mark)
        try:
            return to_centavos(reais)
        except ValueError as error:
            raise ValueError(f"{cell!r} cannot be read exactly: {error}") from None
