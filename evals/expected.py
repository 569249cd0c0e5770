"""The right figures, from the demo JSON alone. This shares no code with the server or the agent."""

import json
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

from evals.questions import Figures, Question, Ranking
from govlab_common.errors import ConfigError
from govlab_common.textfiles import read_text

Figure = dict[str, Any]  # the fields of `govlab ask --json` that must match

_CAPITALS = """Aracaju/SE, Belém/PA, Belo Horizonte/MG, Boa Vista/RR, Campo Grande/MS, Cuiabá/MT,
Curitiba/PR, Florianópolis/SC, Fortaleza/CE, Goiânia/GO, João Pessoa/PB, Macapá/AP, Maceió/AL,
Manaus/AM, Natal/RN, Palmas/TO, Porto Alegre/RS, Porto Velho/RO, Recife/PE, Rio Branco/AC,
Rio de Janeiro/RJ, Salvador/BA, São Luís/MA, São Paulo/SP, Teresina/PI, Vitória/ES"""
CAPITALS = {name.strip() for name in _CAPITALS.split(",")}
NOT_MUNICIPALITIES = {"Brasília/DF", "Fernando de Noronha/PE"}


def two_places(value: Fraction) -> str:
    hundredths = int(abs(value) * 100 + Fraction(1, 2))
    return f"{'-' * (value < 0)}{hundredths // 100}.{hundredths % 100:02}"


class Data:
    def __init__(self, path: Path) -> None:
        data = json.loads(read_text(path, max_bytes=50_000_000))
        self._towns, self._prices = data["municipalities"], data["price_index"]

    def expected(self, question: Question) -> list[Figure]:
        """In order. For a ranking with no limit, all its rows."""
        try:
            labels = [] if question.status else [question, *question.also]
            return [figure for label in labels for figure in self._figures(label)]
        except KeyError as lacking:
            raise ConfigError(
                f"The label of {question.ask[-1]!r} needs {lacking}, which the demo data lacks.",
                "Write towns as Name/UF, or label the question `status: no_data`.",
            ) from None

    def computed(self, question: Question) -> str | None:
        """The value that `--json` must list under `computed`, from the figures' amounts."""
        amounts = [Fraction(figure["amount"]) for figure in self.expected(question)]
        match question.computed:
            case "sum":
                return two_places(sum(amounts, Fraction()))
            case "mean":
                return two_places(sum(amounts, Fraction()) / len(amounts))
            case "difference":
                return two_places(amounts[0] - amounts[-1])
            case "change":
                return two_places(100 * (amounts[-1] / amounts[0] - 1))
            case "per_month":
                return two_places(amounts[0] / 12)
        return None

    def _figures(self, label: Figures) -> Iterator[Figure]:
        for function, year, stage in product(label.function, label.year, label.stage):
            towns = label.town
            if label.ranking:
                towns = self._ranked(label.ranking, function, year, stage, label.per_capita)
            yield from (self._figure(label, town, function, year, stage) for town in towns)

    def _figure(self, label: Figures, town: str, function: str, year: int, stage: str) -> Figure:
        amount = self._amount(town, function, year, stage)
        people = self._population(town, year) if label.per_capita else None
        figure = {
            "ibge_code": self._towns[town]["ibge_code"],
            "year": year,
            "function": function,
            "stage": stage,
            "amount": two_places(amount),
            "per_capita": people and two_places(amount / people),
        }
        if label.share:
            figure["percent"] = two_places(100 * amount / self._amount(town, "total", year, stage))
        if label.base_year:
            base, own = (Fraction(self._prices[str(at)]) for at in (label.base_year, year))
            real = amount * base / own / (people or 1)
            figure["real_per_capita" if people else "real_amount"] = two_places(real)
        return figure

    def _amount(self, town: str, function: str, year: int, stage: str) -> Fraction:
        report = self._towns[town]["budget"][str(year)]
        lines = {name.split()[0]: Fraction(stages[stage]) for name, stages in report.items()}
        if function == "total":
            return sum((value for code, value in lines.items() if "." not in code), Fraction())
        return lines[function]

    def _population(self, town: str, year: int) -> int:
        counts = {int(at): int(people) for at, people in self._towns[town]["population"].items()}
        return counts[max((at for at in counts if at <= year), default=year)]

    def _ranked(
        self, ranking: Ranking, function: str, year: int, stage: str, per_capita: bool
    ) -> list[str]:
        values = {}
        for town in (CAPITALS if ranking.capitals else set(self._towns)) - NOT_MUNICIPALITIES:
            try:
                people = self._population(town, year)
                amount = self._amount(town, function, year, stage)
            except KeyError:
                continue
            in_band = ranking.min_population <= people <= (ranking.max_population or people)
            if in_band and ranking.uf in (None, town[-2:]):
                values[town] = amount / people if per_capita else amount
        ordered = sorted(values, key=values.__getitem__, reverse=ranking.order == "desc")
        return ordered[: ranking.limit]
