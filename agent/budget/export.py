"""An answer's figures as a spreadsheet, each with its sources."""

from collections.abc import Sequence
from decimal import Decimal

from agent.budget.figures import Figure
from govlab_common.spreadsheet import Cell, csv_bytes

_COLUMNS = {
    "rank": "posicao",
    "ibge_code": "codigo_ibge",
    "municipio": "municipio",
    "uf": "uf",
    "year": "ano",
    "function": "funcao",
    "stage": "estagio",
    "amount": "valor",
    "population": "populacao",
    "population_year": "ano_populacao",
    "per_capita": "por_habitante",
    "percent": "percentual",
    "real_amount": "valor_real",
    "real_per_capita": "por_habitante_real",
    "base_year": "ano_base",
    "source": "fonte",
}
_DECIMALS = {"amount", "per_capita", "percent", "real_amount", "real_per_capita"}
_SOURCE_COLUMNS = {
    "publisher": "fonte_publicador",
    "dataset": "fonte_conjunto",
    "reference": "fonte_referencia",
    "sha256": "fonte_sha256",
    "retrieved_at": "fonte_data",
}


def figures_csv(figures: Sequence[Figure]) -> bytes:
    keys = [key for key in _COLUMNS if any(key in figure.as_json() for figure in figures)]
    rows = (
        [_cell(figure, key) for key in keys] + [_sources(figure, key) for key in _SOURCE_COLUMNS]
        for figure in figures
    )
    return csv_bytes([*(_COLUMNS[key] for key in keys), *_SOURCE_COLUMNS.values()], rows)


def _cell(figure: Figure, key: str) -> Cell:
    value: Cell = figure.as_json().get(key)
    if key == "function" and figure.account.name and value != "total":
        return f"{value} - {figure.account.name}"  # a bare 10.301 would turn into a number
    return Decimal(value) if value is not None and key in _DECIMALS else value


def _sources(figure: Figure, key: str) -> str:
    return " | ".join(getattr(source, key) or "" for source in figure.sources)
