"""What the tools returned for an intent, in the one shape that answers are written from."""

from typing import NamedTuple

from agent.budget.planner.tools import Data, Reply


class Row(NamedTuple):
    """One figure. The fields after `stage` are named as the analysis tools name them."""

    municipio: Data
    year: int
    function: Data
    stage: str
    amount: str | None = None
    population: int | None = None
    population_year: int | None = None
    per_capita: str | None = None
    real_amount: str | None = None
    real_per_capita: str | None = None
    rank: int | None = None
    total: str | None = None
    percent: str | None = None
    other_stages: tuple["Row", ...] = ()

    @property
    def key(self) -> tuple[int, int, str, str]:
        return self.municipio["ibge_code"], self.year, self.function["code"], self.stage


def row_of(*layers: Data) -> Row:
    """A row from the fields of a reply and of one of its items."""
    return Row(**{key: layer[key] for layer in layers for key in Row._fields if key in layer})


class Gap(NamedTuple):
    """A figure that was asked for and is not there."""

    problem: str
    details: Data


class Findings:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.gaps: list[Gap] = []
        self.notes: list[Data] = []
        self.sources: list[Data] = []
        self.rankings: list[Data] = []  # the replies, with `rows` and `focus` as Rows
        self.base_year: int | None = None

    def cite(self, reply: Reply) -> None:
        data = reply.data
        about = {"municipio": data["municipio"]} if "municipio" in data else {}
        self.notes += [about | note for note in data.get("notes", ())]
        self.sources += data.get("sources") or filter(None, [data.get("source")])

    def add(self, row: Row) -> None:
        if all(row.key != other.key for other in self.rows):
            self.rows.append(row)
