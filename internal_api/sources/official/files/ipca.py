"""The IPCA by month: SIDRA's table 1737, or Banco Central's series 433 as JSON or CSV."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from internal_api.domain.spelling import tidy
from internal_api.sources import cells
from internal_api.sources.official.files import sidra
from internal_api.sources.official.files.tables import HEAD_BYTES, Cells, Table
from internal_api.sources.official.prices import ByMonth, PriceForm, chain

SIDRA_TABLE = 1737
_REMEDY = (
    "Export SIDRA's table 1737 with the variable Número-índice, or Banco Central's series 433."
)
_MONTHS = "jan fev|feb mar abr|apr mai|may jun jul ago|aug set|sep out|oct nov dez|dec"
# Banco Central's reply does not name its series. The year's inflation, in percent, does.
_PUBLISHED = {
    2013: 5.91, 2014: 6.41, 2015: 10.67, 2016: 6.29, 2017: 2.95, 2018: 3.75, 2019: 4.31,
    2020: 4.52, 2021: 10.06, 2022: 5.79, 2023: 4.62, 2024: 4.83, 2025: 4.26,
}  # fmt: skip

Pair = tuple[int | None, str, str]  # the line, the date and the value


@dataclass
class PriceFile:
    table: Table
    publisher: str
    dataset: str
    series: dict[PriceForm, ByMonth] = field(default_factory=lambda: {"index": {}, "rate": {}})

    def add(self, measure: PriceForm, month: int, value: Decimal) -> None:
        if not (0 < value < 10**9 if measure == "index" else -50 < value < 100):
            raise ValueError(f"{value} cannot be the IPCA's monthly {measure}")
        if self.series[measure].setdefault(month, value) != value:
            raise ValueError(f"{month_name(month)} is there twice, with different values")


def month_name(month: int) -> str:
    return f"{month // 100}-{month % 100:02}"


def recognise(table: Table) -> PriceFile | None:
    if re.match(r'\s*\[\s*\{\s*"(data|valor)"', table.text, re.IGNORECASE):
        return _checked(_read_pairs(table, _json_pairs(table), "rate"))
    if sidra.table_number(table) == SIDRA_TABLE:
        return _checked(_read_sidra(table))
    for number, row in enumerate(table.head, 1):
        headings = [cells.label(cell) for cell in row]
        dates = [at for at, text in enumerate(headings) if text in ("data", "mes")]
        values = [at for at, text in enumerate(headings) if re.match("valor$|indice$|433 ", text)]
        if len(dates) == len(values) == 1 and sum(map(bool, headings)) == 2:
            padded = [row + [""] * len(headings) for row in table.all_rows()[number:]]
            pairs = [
                (at, row[dates[0]], row[values[0]])
                for at, row in enumerate(padded, number + 1)
                if any(row) and not cells.label(row[0]).startswith("fonte")
            ]
            measure: PriceForm = "index" if headings[values[0]] == "indice" else "rate"
            return _checked(_read_pairs(table, pairs, measure))
    return None


def _json_pairs(table: Table) -> list[Pair]:
    if table.size > HEAD_BYTES:
        raise table.refuse("it is too long for a monthly series, so it is not the IPCA", _REMEDY)
    try:
        entries = json.loads(table.text, parse_float=str, parse_int=str)
        lowered = [{key.lower(): value for key, value in entry.items()} for entry in entries]
        return [(None, str(entry["data"]), str(entry["valor"])) for entry in lowered]
    except (ValueError, RecursionError) as error:
        raise table.refuse(f"its JSON is truncated or damaged ({error})") from None
    except (AttributeError, KeyError):
        raise table.refuse("each entry needs 'data' and 'valor'", _REMEDY) from None


def _read_pairs(table: Table, pairs: Sequence[Pair], measure: PriceForm) -> PriceFile:
    if measure == "rate":
        prices = PriceFile(table, "Banco Central do Brasil", "IPCA, variação mensal (SGS 433)")
    else:
        prices = PriceFile(table, "IBGE", "IPCA, número-índice")
    if table.size <= HEAD_BYTES and table.text.count('"') % 2:
        raise table.refuse("it is truncated inside a quoted value")
    mark = cells.decimal_mark(value for _, _, value in pairs)
    for number, date, value in pairs:
        try:
            if (month := _month(date)) is None:
                raise ValueError(f"{date[:40]!r} is not a month, and the IPCA is monthly")
            prices.add(measure, month, cells.number(value.removesuffix("%"), mark))
        except ValueError as error:
            raise table.refuse(error, _REMEDY, number) from None
    _check_is_ipca(prices)
    return prices


def _check_is_ipca(prices: PriceFile) -> None:
    # Months on two bases would mix in the store. On IBGE's, the index passed 3,000 in 2010.
    if any(month > 201100 and level < 3000 for month, level in prices.series["index"].items()):
        raise prices.table.refuse("it is not the IPCA on the base December 1993 = 100", _REMEDY)
    levels = chain(prices.series["index"], prices.series["rate"])
    rises = {
        year: float(levels[year * 100 + 12] / levels[year * 100 - 88] - 1) * 100
        for year in _PUBLISHED
        if year * 100 + 12 in levels and year * 100 - 88 in levels
    }
    off = [y for y, rise in rises.items() if not math.isclose(rise, _PUBLISHED[y], abs_tol=0.03)]
    if len(off) * 2 > len(rises):
        year = off[-1]
        raise prices.table.refuse(
            f"it is not the IPCA: it rises {rises[year]:.2f}% in {year}, and the IPCA rose "
            f"{_PUBLISHED[year]}%",
            _REMEDY,
        )


def _read_sidra(table: Table) -> PriceFile:
    """SIDRA lets the month and the variable go in the titles, the columns or the rows."""
    prices = PriceFile(table, "IBGE", f"IPCA (SIDRA, tabela {SIDRA_TABLE})")
    rows = table.all_rows()
    sidra.check_ending(table, rows)
    mark = cells.decimal_mark(cell for row in rows for cell in row if _is_value(cell))
    for block in sidra.blocks(rows):
        titles: Cells = []
        grid: list[Cells] = []
        above: list[Cells] = []
        for number, row in block:
            values = [at for at, cell in enumerate(row) if _is_value(cell)]
            # What stands before a label is its code.
            labels = [at for at, cell in enumerate(row) if _is_label(cell)]
            values = [at for at in values if at > max(labels, default=0)]
            if not values and not above and not cells.label(row[0]).startswith("tabela "):
                if any(row[1:]):
                    grid.append(row)
                else:
                    titles.append(row[0].partition(" - ")[2])
            for at in values:
                above = above or sidra.fill_across(grid)
                over = above[at] if at < len(above) else []
                try:
                    _add_cell(prices, row[at], [*titles, *over, *(row[i] for i in labels)], mark)
                except ValueError as error:
                    raise table.refuse(error, row=number) from None
    return prices


def _add_cell(prices: PriceFile, cell: str, labels: Cells, mark: str) -> None:
    text = " ".join(map(cells.label, labels))
    if "acumulada" in text or not re.search("numero indice|variacao mensal", text):
        return
    months = set(filter(None, map(_month, labels)))
    if len(months) != 1:
        raise ValueError(f"the month of {cell!r} cannot be told")
    if cell.lower() not in cells.NO_FIGURE:
        text_value = "0" if cell == "-" else cell.removesuffix("%")
        measure: PriceForm = "rate" if "variacao mensal" in text else "index"
        # Excel writes the index of the 1980s, which is tiny, in scientific notation.
        if not re.search("[eE]-", cell):
            prices.add(measure, months.pop(), cells.number(text_value, mark))


def _is_value(cell: str) -> bool:
    if cell in ("-", "..", "...", "…"):
        return True
    return bool(re.fullmatch(r"[-−+(]?[0-9][0-9.,\s]*([eE][+-][0-9]+)?[%)]?", cell)) and (
        _month(cell) is None
    )


def _is_label(cell: str) -> bool:
    return bool(_month(cell) or re.match("brasil$|ipca ", cells.label(cell)))


def _month(cell: str) -> int | None:
    """YYYYMM, from `janeiro 2020`, from Excel's `jan/20`, or from the month's first day."""
    text = tidy(cell[:40]).lower().removesuffix(" 00:00:00")
    if named := re.fullmatch(r"([a-z]{3})\w*\.?(?:[ /-]| de )([0-9]{4}|[0-9]{2})", text):
        names = (
            n for n, pattern in enumerate(_MONTHS.split(), 1) if re.fullmatch(pattern, named[1])
        )
        year, month = int(named[2]), next(names, 0)
    elif parts := re.fullmatch(r"([0-9]{4})(?:-|(?=[0-9]{2}$))([0-9]{2})(?:-01)?", text):
        year, month = int(parts[1]), int(parts[2])
    # The day is 1, so the other number is the month, whichever comes first.
    elif parts := re.fullmatch(r"(?:0?1[/.-](\d\d?)|(\d\d?)[/.-]0?1)[/.-](\d{4}|\d\d)", text):
        year, month = int(parts[3]), int(parts[1] or parts[2])
    elif parts := re.fullmatch(r"([0-9]{2})/([0-9]{4})", text):
        year, month = int(parts[2]), int(parts[1])
    else:
        return None
    year += 0 if year > 99 else 1900 if year >= 79 else 2000
    return year * 100 + month if 1979 <= year <= 2100 and 1 <= month <= 12 else None


def _checked(prices: PriceFile) -> PriceFile:
    if not any(prices.series.values()):
        raise prices.table.refuse("it holds neither the monthly index nor the rate", _REMEDY)
    return prices
