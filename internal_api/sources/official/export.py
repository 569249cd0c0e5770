"""Writes the store as a CSV, a row at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing
from decimal import Decimal
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Literal

from pydantic_core import from_json

from govlab_common.errors import GovlabError
from govlab_common.spreadsheet import Cell, write_csv
from internal_api.domain.figures import Population, Provenance, pick_population
from internal_api.domain.functions import INTRA, TOTAL, account_name
from internal_api.domain.money import STAGES, Amounts
from internal_api.domain.places import Municipality
from internal_api.domain.plausibility import impossible, leaps, moves_much
from internal_api.domain.subjects import single
from internal_api.sources.official import preview
from internal_api.sources.official.reader import LocalSource
from internal_api.sources.official.reports import notes_on

Table = Literal["spending", "population", "ipca"]

_SOURCE = ("publisher", "dataset", "reference", "sha256", "retrieved_at")
# The headings are those of `govlab ask --csv`.
_TOWN = ("codigo_ibge", "municipio", "uf", "ano")
_CITATION = ("fonte_publicador", "fonte_conjunto", "fonte_referencia", "fonte_sha256", "fonte_data")
_HEADERS = {
    "spending": (
        *(*_TOWN, "nivel", "funcao", "subfuncao", "conta", *STAGES),
        *("populacao", "ano_populacao", "tipo_populacao", "notas", *_CITATION),
    ),
    "population": (*_TOWN, "populacao", "tipo_populacao", *_CITATION),
    "ipca": ("ano", "mes", "medida", "valor", *_CITATION),
}
_CITED = f"{', '.join(_SOURCE)} FROM {{}} JOIN sources ON sources.id = source_id"
_FILINGS = f"SELECT year, lines, remarks, {_CITED.format('filings')} WHERE ibge_code = ?"
_PEOPLE = (
    f"SELECT year, people, {preview.BASIS}, {_CITED.format('populations')} WHERE ibge_code = ?"
)
_PRICES = (
    f"SELECT month / 100, month % 100, measure, value, {_CITED.format('prices')} ORDER BY 1, 2"
)


def export(path: Path, output: Path, table: Table, years: Collection[int], uf: str) -> int:
    """The number of rows. `output` is written whole, or left as it was."""
    if output.resolve().parent == path.resolve().parent:
        raise GovlabError(f"{output} is in the store's folder.", "Give another place with -o.")
    with closing(LocalSource(path)) as store:
        towns = [town for town in store.refresh().towns.values() if uf in ("", town.uf)]
        store.query("BEGIN")  # an import that lands meanwhile is not seen
        rows = _rows(store, table, sorted(towns), years)
        if (first := next(rows, None)) is None:
            remedy = "`govlab-api status` shows what it holds, and --table chooses among that."
            raise GovlabError(f"The store holds no such {table}.", remedy)
        return write_csv(output, _HEADERS[table], chain([first], rows))


def _rows(
    store: LocalSource, table: Table, towns: list[Municipality], years: Collection[int]
) -> Iterator[tuple[Cell, ...]]:
    if table == "ipca":
        for year, month, measure, value, *source in store.query(_PRICES):
            if not years or year in years:
                yield year, month, measure, Decimal(value), *source
        return
    for town in towns:
        history = [
            Population(year, people, basis, Provenance("official", *source))
            for year, people, basis, *source in store.query(_PEOPLE, town.ibge_code)
        ]
        if table == "spending":
            yield from _spending(store, town, history, years)
            continue
        for year, people, basis, origin in history:
            if not years or year in years:
                yield *town, year, people, basis, *(getattr(origin, name) for name in _SOURCE)


def _spending(
    store: LocalSource, town: Municipality, history: list[Population], years: Collection[int]
) -> Iterator[tuple[Cell, ...]]:
    filings = sorted(store.query(_FILINGS, town.ibge_code))
    reports = {
        year: {account: Amounts(*line) for account, line in from_json(lines).items()}
        for year, lines, *_ in filings
        if not years or any(abs(year - asked) <= 1 for asked in years)
    }
    jumps = _jumps(reports)
    for year, _, remarks, *source in filings:
        if years and year not in years:
            continue
        figure = pick_population(history, year)
        people = (figure.people, figure.year, figure.basis) if figure else (None, None, None)
        for account, line in reports[year].items():
            notes = [*impossible(town, single(account), year, line)]
            notes += notes_on(remarks, account) if remarks else []
            codes = [each["code"] for each in notes]
            if (account, year) in jumps:
                codes.append("implausible_jump")
            reais = (None if each is None else Decimal(each).scaleb(-2) for each in line)
            said = " ".join(dict.fromkeys(codes))
            yield *town, year, *_account(account), *reais, *people, said, *source


def _jumps(reports: dict[int, dict[str, Amounts]]) -> set[tuple[str, int]]:
    """Each account and year on either side of an implausible jump in what was delivered."""
    series: dict[str, dict[int, int]] = defaultdict(dict)
    for year, lines in reports.items():
        for account, line in lines.items():
            if line.liquidado is not None:
                series[account][year] = line.liquidado
    return {
        (account, side)
        for account, amounts in series.items()
        for year in leaps(amounts)
        if moves_much(year, amounts, series.get(TOTAL, {}))
        for side in (year - 1, year)
    }


@cache
def _account(account: str) -> tuple[Cell, ...]:
    """Its level comes first: adding rows of several levels counts the same money again."""
    if account in (TOTAL, INTRA):
        return account, None, None, account_name(account)
    function, _, subfunction = account.partition(".")
    if subfunction:
        return "subfunction", int(function), int(subfunction), account_name(account)
    return "function", int(function), None, account_name(account)
