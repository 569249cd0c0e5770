"""What to ask of the learner's API, and whether its replies are what their mock holds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from pydantic import BaseModel, ValidationError

from agent.budget.figures import Amount, Town
from agent.budget.replies import BudgetReply, PopulationReply, Spending, parse
from agent.grounding.words import fold
from agent.lab.grading.archives import MAX_TOTAL_BYTES
from agent.lab.starter.lesson import HEALTH, MOCK_FILE, TOWN, YEAR, Missing
from govlab_common.textfiles import read_text

Kind = type[BudgetReply] | type[PopulationReply]
_SHAPES = {
    BudgetReply: '"functions": [{"code": "…", "name": "…", "liquidado": 0.0}]',
    PopulationReply: '"population": 0',
}


class _Count(BaseModel):
    ano: int
    habitantes: int


class _Record(BaseModel):
    municipio: Town
    populacao: _Count
    gastos: dict[int, list[Spending]]


class _Mock(BaseModel):
    municipios: list[_Record]


@dataclass(frozen=True)
class Sample:
    town: str
    year: int
    record: _Record | None = field(default=None, repr=False)

    def check(self, kind: Kind, output: object, source: str) -> None:
        """Raises `Missing` unless `output`, which `source` gave, is the reply for this sample."""
        reply = _parsed(kind, output, source)
        facts: list[tuple[str, object, object]] = []  # each with its name: given, then right
        if fold(normalize("NFC", reply.municipio.name)) != fold(self.town):
            facts.append(("o município", reply.municipio.name[:80], self.town))
        if isinstance(reply, BudgetReply):
            facts.append(("o ano", reply.year, self.year))
            if (health := _health(reply.functions)) is None:
                raise Missing(
                    f'{source} não traz o gasto em saúde, a função de código "{HEALTH}".',
                    "Devolva todas as funções do ano pedido, como estão no dados.json.",
                )
            if self.record:
                facts.append(("a saúde", health, _health(self.record.gastos[self.year])))
        elif self.record:
            facts.append(("o ano", reply.year, self.record.populacao.ano))
            facts.append(("a população", reply.population, self.record.populacao.habitantes))
        for name, given, right in facts:
            if given != right:
                raise Missing(
                    f"Em {source}, {name} vem como {given}, e deveria ser {right}.",
                    "A resposta sai do dados.json, para o município e o ano que foram pedidos.",
                )


def samples_of(folder: Path) -> list[Sample]:
    """The course's question, and another town and year, at which a typed figure shows."""
    held = [
        Sample(record.municipio.name, year, record)
        for record in _records(folder / MOCK_FILE)
        for year, lines in record.gastos.items()
        if _health(lines) is not None
    ]
    ours = [one for one in held if (fold(one.town), one.year) == (fold(TOWN), YEAR)]
    others = [one for one in held if fold(one.town) != fold(TOWN) and one.year != YEAR]
    return [*(ours[:1] or [Sample(TOWN, YEAR)]), *others[:1]]


def _records(path: Path) -> list[_Record]:
    """None of a mock that the learner has moved or reshaped: only they know how to read it."""
    if not path.is_file():
        return []
    try:
        return _Mock.model_validate(json.loads(read_text(path, MAX_TOTAL_BYTES))).municipios
    except json.JSONDecodeError as error:
        raise Missing(
            f"{MOCK_FILE} deixa de ser JSON na linha {error.lineno}, coluna {error.colno}.",
            "Veja o que sobra ou falta ali, como uma vírgula. Um número se escreve 1234567.89",
        ) from None
    except (ValueError, RecursionError):
        return []


def _health(lines: Sequence[Spending]) -> Amount | None:
    return next((line.liquidado for line in lines if line.code == HEALTH), None)


def _parsed(kind: Kind, output: object, source: str) -> BudgetReply | PopulationReply:
    if not isinstance(output, dict):
        raise Missing(
            f"{source} não devolve um objeto JSON, e sim: {str(output)[:200]}",
            "Devolva o próprio dict, sem virar texto. Veja se não falta um return, ou um await.",
        )
    try:
        return parse(kind, output)
    except ValidationError as error:
        fields = [".".join(map(str, problem["loc"])) for problem in error.errors()[:6]]
        raise Missing(
            f"Na resposta de {source}, falta ou está errado: {', '.join(fields)}.",
            'O formato é {"municipio": {"ibge_code": 0, "name": "…", "uf": "…"}, "year": 0, '
            f'{_SHAPES[kind]}, "source": {{"kind": "demo"}}}}',
        ) from None
