"""One request to `query_spending`. Every question on figures becomes one or more of these."""

from typing import Any, NamedTuple

from agent.budget.vocabulary import DEFAULT_STAGE

ALL_YEARS = 30  # as `last_years`
MAX_ROWS = 100
# The fields that say what a figure is, whoever's it is.
MEASURED = ["functions", "over_functions", "over_years", "measure", "stage", "of_stage"]
MEASURED += ["per_capita", "per", "real", "base_year"]
PERIOD = ["years", "last_years", "since"]
STEPS = "steps"  # as `over_years`: each year's change on the one before. The planner's own.


class Place(NamedTuple):
    name: str
    uf: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, self))


class Query(NamedTuple):
    """The fields are the tool's arguments: docs/api.md explains them."""

    towns: tuple[Place, ...] = ()
    capitals: bool = False
    uf: tuple[str, ...] = ()
    region: tuple[str, ...] = ()
    min_population: int | None = None
    max_population: int | None = None
    except_towns: tuple[Place, ...] = ()
    years: tuple[int, ...] = ()
    last_years: int | None = None
    since: int | None = None
    functions: tuple[str, ...] = ("total",)
    breakdown: str = ""
    measure: str = "amount"
    stage: str = DEFAULT_STAGE
    of_stage: str = ""
    per_capita: bool = False
    per: str = "year"
    real: bool = False
    base_year: int | None = None
    over_towns: str = "each"
    over_years: str = "each"
    over_functions: str = "each"
    group_by: str = ""
    zeros: bool = False
    order: str = "none"
    order_by: str = "value"
    above: str = ""
    below: str = ""
    limit: int = MAX_ROWS
    offset: int = 0
    focus: Place | None = None

    @property
    def is_group(self) -> bool:
        return not self.towns

    @property
    def has_many_years(self) -> bool:
        return len(self.years) > 1 or bool(self.since) or (self.last_years or 0) > 1

    @property
    def is_money(self) -> bool:
        return self.measure in ("amount", "gap")

    def of_town(self, town: Place) -> "Query":
        """The same figure for one town, outside any group."""
        return Query(towns=(town,), **{name: getattr(self, name) for name in MEASURED + PERIOD})

    def differs_only_in(self, *fields: str) -> bool:
        """Whether every other field has its default."""
        return self._replace(**{name: self._field_defaults[name] for name in fields}) == Query()

    def arguments(self) -> dict[str, Any]:
        given = {
            name: _as_json(value)
            for name, value in self._asdict().items()
            if value != self._field_defaults[name]
        }
        return given | {"stage": self.stage, "order": self.order, "limit": self.limit}


class Request(NamedTuple):
    """A query, and its part in the answer."""

    query: Query
    is_aside: bool = False  # it only adds to the answer, which stands without it


def _as_json(value: object) -> object:
    if isinstance(value, Place):
        return str(value)
    return [_as_json(item) for item in value] if isinstance(value, tuple) else value
