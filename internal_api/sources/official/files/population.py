"""IBGE's sheets of estimates and of the Census, and SIDRA's exports of the same figures."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from internal_api.domain.figures import Basis
from internal_api.domain.places import BRASILIA
from internal_api.sources import cells
from internal_api.sources.official import preview
from internal_api.sources.official.files import sidra
from internal_api.sources.official.files.tables import Cells, Table

# Editions are compared as text, and these two sort before and after any date. SIDRA and IBGE's API
# can lag behind the revised sheets of estimates. With the Census's first results it is the reverse.
FIRST_EDITION = "1st edition"
SIDRA_EDITIONS = {"estimate": FIRST_EDITION, "census": "final edition"}
_SIDRA_TABLES: dict[int, Basis] = {6579: "estimate", 4709: "census", 4714: "census"}
_PEOPLE = re.compile(r"(variavel )?populacao residente( estimada)?( pessoas)?")
_YEAR = re.compile(r"(?:ano )?((?:19|20)[0-9]{2})(?: 00?)?")
_PLACE = re.compile(r"(.+?)(?: \(([A-Za-z]{2})\)| - ([A-Za-z]{2}))")
_SHEET_PEOPLE = re.compile(r"pop(ulacao)?( (estimada|total|residente|apurada))*( [0-9]+)*")
_SHEET_TITLES: dict[Basis, str] = {
    "census": r"\bcenso (?:demografico )?(?:de )?([0-9]{4})\b",
    "estimate": r"\b(?:de julho de|referencia em 01 07) ([0-9]{4})\b",
}
_NORTH = 450  # municipalities in that region

Place = int | str  # a code; or "Name/UF", from an export without codes


@dataclass
class PopulationFile:
    table: Table
    basis: Basis
    by_year: dict[int, dict[Place, int]] = field(default_factory=lambda: defaultdict(dict))
    names: dict[int, str] = field(default_factory=dict)

    def add(self, town: Place, year: int, cell: str) -> None:
        count = cells.people(cell)
        if count and self.by_year[year].setdefault(town, count) != count:
            raise ValueError(f"{town} is there twice for {year}, with different figures")


def recognise(table: Table) -> PopulationFile | None:
    for number, row in enumerate(table.head, 1):
        headings = [cells.label(cell).replace("codigo", "cod") for cell in row]
        if "cod uf" in headings and any(text.startswith("cod munic") for text in headings):
            return _read_sheet(table, number, headings)
    if basis := _SIDRA_TABLES.get(sidra.table_number(table) or 0):
        return _read_sidra(table, basis)
    return None


def _read_sheet(table: Table, header_row: int, headings: list[str]) -> PopulationFile:
    basis, year = _edition(table, table.head[:header_row])
    patterns = ("cod uf", "cod munic.*", "(nome do )?municipio", _SHEET_PEOPLE.pattern)
    found = [[at for at, text in enumerate(headings) if re.fullmatch(p, text)] for p in patterns]
    if any(len(columns) != 1 for columns in found):
        cause = "it needs one column each of COD. UF, COD. MUNIC, NOME DO MUNICÍPIO and POPULAÇÃO"
        raise table.refuse(cause, row=header_row)
    result = PopulationFile(table, basis)
    rows = table.all_rows()
    for number, row in enumerate(rows[header_row:], header_row + 1):
        state, town, name, count = (row[at] if at < len(row) else "" for [at] in found)
        # Notes stand below the figures, with their text in the first cells.
        if not (re.match("['=\"]*[0-9]", town) and len(town) < 12) and not (name and count):
            continue
        if row == rows[header_row - 1]:
            continue
        try:
            code = cells.whole_number(town)
            code += cells.whole_number(state) * 100_000 if code < 100_000 else 0
            result.names[cells.municipality_code(code)] = cells.town_name(name)
            if not count:
                raise ValueError("the row stops short of its figure: it is truncated or damaged")
            result.add(code, year, count)
        except ValueError as error:
            raise table.refuse(error, row=number) from None
    if len(result.names) > 1000 and all(code % 100_000 < 10_000 for code in result.names):
        raise table.refuse("its codes lack the last digit", "Export the year from SIDRA instead.")
    return _checked(result, rows)


def _edition(table: Table, titles: list[Cells]) -> tuple[Basis, int]:
    text = " ".join(cells.label(cell) for row in titles for cell in row)
    # An estimate's title may mention the Census that it starts from.
    basis: Basis = "estimate" if "estima" in text else "census"
    years = set(re.findall(_SHEET_TITLES[basis], text))
    if not years and basis == "estimate" and "censo" not in text:
        years = set(re.findall(r"\bestima[a-z ]+((?:19|20)[0-9]{2})\b", text))
    if len(years) != 1:
        raise table.refuse(
            "its year cannot be told from its title, which should hold '1º de julho de YYYY' or "
            "'Censo Demográfico YYYY'",
            "Import IBGE's file with its title rows.",
        )
    if basis == "census" and re.search(r"\bprevia\b", text):
        basis, table.edition = "preview", preview.EDITION
    elif "primeiros resultados" in text:
        table.edition = FIRST_EDITION
    return basis, int(years.pop())


def _read_sidra(table: Table, basis: Basis) -> PopulationFile:
    """SIDRA lets the year and the variable go in the titles, the columns or the rows."""
    table.edition = SIDRA_EDITIONS[basis]
    result = PopulationFile(table, basis)
    rows = table.all_rows()
    for block in sidra.blocks(rows):
        headers: list[list[str]] = []
        columns: _Columns | None = None
        for number, row in block:
            labels = [cells.label(cell) for cell in row] if columns is None else []
            place = next(filter(None, map(_PLACE.fullmatch, row)), None)
            try:
                if place and any(row[1:]) and not any(map(_PEOPLE.fullmatch, labels)):
                    columns = columns or _Columns(headers, row.index(place[0]), basis)
                    columns.read(row, place, result)
                elif re.fullmatch("[0-9]{7}", row[0]):
                    raise ValueError("no 'Name (UF)' follows its code: it is truncated or edited")
                elif columns is None:
                    headers.append(labels)
            except ValueError as error:
                raise table.refuse(error, row=number) from None
    return _checked(result, rows)


class _Columns:
    """What each column of a SIDRA block stands for."""

    def __init__(self, headers: list[list[str]], place_at: int, basis: Basis) -> None:
        titles = [row[0] for row in headers if row[0].startswith(("variavel ", "ano "))]
        if basis == "estimate":  # the table's only variable
            titles.append("populacao residente estimada")
        grid = [row for row in headers if any(row[1:])]
        # A heading that spans several columns is written in the first alone.
        self.above = [[*titles, *column] for column in sidra.fill_across(grid)]
        before = (at for at in reversed(range(place_at)) if "cod" in self._over(at))
        self.code_at = next(before, None)
        self.values: list[int] = []
        for at in range(len(self.above)):
            own = next((row[at] for row in reversed(grid) if at < len(row) and row[at]), "")
            if _YEAR.fullmatch(own) or _PEOPLE.fullmatch(own) or own == "valor":
                self.values.append(at)
        self.values = self.values or [place_at + 1]
        self.labels = [at for at in range(self.values[0]) if at not in (place_at, self.code_at)]

    def read(self, row: Cells, place: re.Match[str], result: PopulationFile) -> None:
        if len(row) <= self.values[-1] or not row[self.values[-1]]:
            raise ValueError("the row stops short of its figures: it is truncated or damaged")
        name = cells.town_name(place[1])
        town: Place = f"{name}/{(place[2] or place[3]).upper()}"
        if self.code_at is not None:
            town = cells.whole_number(row[self.code_at])
            if len(str(town)) != 7:  # a region or a district, which SIDRA names alike
                return
            result.names[cells.municipality_code(town)] = name
        beside = [cells.label(row[at]) for at in self.labels]
        for at in self.values:
            labels = self._over(at) + beside
            if any(map(_PEOPLE.fullmatch, labels)):
                years = {int(year[1]) for year in map(_YEAR.fullmatch, labels) if year}
                if len(years) != 1:
                    raise ValueError("the year of its figure cannot be told")
                result.add(town, years.pop(), row[at])

    def _over(self, at: int) -> list[str]:
        return self.above[at] if at < len(self.above) else []


def _checked(result: PopulationFile, rows: list[Cells]) -> PopulationFile:
    # Brasília comes last: with all seven digits of its figure, nothing before it was cut.
    years = list(result.by_year.values())
    if len(years) != 1 or list(years[0])[-1] != BRASILIA or years[0][BRASILIA] < 10**6:
        # IBGE lists Rondônia first. A list that goes on past the North is the whole country's.
        last = list(years[-1]) if years else []
        partway = len(last) > _NORTH and str(last[0]).startswith("11") and BRASILIA not in last
        sidra.check_ending(result.table, rows, partway)
    if not result.by_year:
        raise result.table.refuse(
            "it holds no municipality's resident population",
            "Export the variable População residente at the level Município.",
        )
    return result
