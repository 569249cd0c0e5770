"""An answer's figures as a spreadsheet, each with its notes, coverage and citation."""

from datetime import date
from decimal import Decimal
from pathlib import Path

from agent.budget.figures import Figure
from agent.budget.findings import Findings
from agent.budget.wording import Wording
from govlab_common.spreadsheet import Cell, csv_bytes

_COLUMNS = {
    "rank": "posicao",
    "ibge_code": "codigo_ibge",
    "municipio": "municipio",
    "uf": "uf",
    "group": "grupo",
    "year": "ano",
    "years": "anos",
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
_RESULT_COLUMNS = {
    "sum": "resultado_soma",
    "mean": "resultado_media",
    "median": "resultado_mediana",
    "difference": "resultado_diferenca",
    "change": "resultado_variacao_percentual",
    "ratio": "resultado_razao",
    "share": "resultado_percentual",
    "per_month": "resultado_por_mes",
    "per_day": "resultado_por_dia",
}
_SOURCE_COLUMNS = {
    "publisher": "fonte_publicador",
    "dataset": "fonte_conjunto",
    "reference": "fonte_referencia",
    "sha256": "fonte_sha256",
    "retrieved_at": "fonte_data",
}


def write_csv(findings: Findings, path: Path) -> None:
    """Every row carries the notes and the coverage, so that they outlive a filter or a sort."""
    say, figures = Wording("en" if findings.english else "pt"), findings.figures
    keys = [key for key in _COLUMNS if any(key in figure.as_json() for figure in figures)]
    operations = list(dict.fromkeys(name for figure in figures for name, _ in figure.results))
    consulted = say("word.consulted", date=date.today().isoformat())
    header = [*map(_COLUMNS.get, keys), *map(_RESULT_COLUMNS.get, operations)]
    header += [*_SOURCE_COLUMNS.values(), "notas", "cobertura", "citacao"]
    rows = (
        [
            *(_cell(figure, key) for key in keys),
            *map(dict(figure.results).get, operations),
            *(_sources(figure, key) for key in _SOURCE_COLUMNS),
            " | ".join(findings.notes),
            " ".join(findings.coverage),
            " ".join([*dict.fromkeys(map(say.citation, figure.sources)), consulted]),
        ]
        for figure in figures
    )
    path.write_bytes(csv_bytes(list(map(str, header)), rows))


def _cell(figure: Figure, key: str) -> Cell:
    value: Cell = figure.as_json().get(key)
    if key == "years":
        return Wording("pt").years(figure.years) if value else None
    if key == "function" and figure.account.name and value != "total":
        return f"{value} - {figure.account.name}"  # a bare 10.301 would turn into a number
    return Decimal(value) if value is not None and key in _DECIMALS else value


def _sources(figure: Figure, key: str) -> str:
    return " | ".join(getattr(source, key) or "" for source in figure.sources)
