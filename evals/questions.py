"""The file of labelled questions. A label says what is asked for, and holds no value."""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from govlab_common.yamlfiles import FormatVersion, load_yaml

T = TypeVar("T")
OneOrMore = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]
Function = Annotated[str, Field(pattern=r"^(total|\d\d(\.\d{3})?)$")]
Operation = Literal["sum", "mean", "difference", "change", "per_month"]
NoFigure = Literal["needs_clarification", "no_data", "unsupported"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Ranking(_Strict):
    capitals: bool = False
    uf: str | None = None
    min_population: int = 0
    max_population: int | None = None
    order: Literal["desc", "asc"] = "desc"
    limit: int | None = Field(default=None, ge=1)  # None: any number of rows from the top


class Figures(_Strict):
    """Every combination of its towns, functions, years and stages."""

    town: OneOrMore[str] = []
    ranking: Ranking | None = None
    function: OneOrMore[Function] = ["total"]
    year: OneOrMore[int] = []
    stage: OneOrMore[Literal["empenhado", "liquidado", "pago"]] = ["liquidado"]
    per_capita: bool = False
    share: bool = False
    base_year: int | None = None


class Question(Figures):
    ask: OneOrMore[str] = Field(min_length=1)  # several make a conversation; the last is scored
    also: list[Figures] = []
    computed: Operation | None = None  # of its figures, in order
    status: OneOrMore[NoFigure] = []  # for a question that must get no figure

    @model_validator(mode="after")
    def _has_one_label(self) -> Self:
        if bool(self.status) == bool(self.year and (self.town or self.ranking)):
            raise ValueError("give either a status, or a year with a town or a ranking")
        return self


class QuestionFile(_Strict):
    version: FormatVersion = 1
    questions: list[Question] = Field(min_length=1)


def load_questions(path: Path) -> list[Question]:
    return load_yaml(path, QuestionFile).questions
