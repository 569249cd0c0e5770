"""A quantity of the budget API, with the town, year, account, stage and prices that it is for."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from agent.budget.figures import Account, Figure, Town
from agent.grounding.quantities import Quantity

Axis = Literal["town", "year", "account", "stage"]
AXES: tuple[Axis, ...] = ("town", "year", "account", "stage")


class Labels(NamedTuple):
    """Several on one axis are combined. No town at all stands for a group, such as the capitals."""

    town: frozenset[Town] = frozenset()
    year: frozenset[int] = frozenset()
    account: frozenset[Account] = frozenset()
    stage: frozenset[str] = frozenset()

    @classmethod
    def of(cls, figure: Figure) -> "Labels":
        # A region or a state is named, and mistaken for another, just as a town is.
        place = figure.town or (Town(0, figure.group, "") if figure.group else None)
        towns = frozenset([place] if place else [])
        account = figure.account
        accounts = frozenset(account.accounts if account.code == "combined" else [account])
        return cls(towns, frozenset(figure.years), accounts, frozenset([figure.stage]))

    def on(self, axis: Axis) -> frozenset[Any]:
        labels: frozenset[Any] = getattr(self, axis)
        return labels

    def union(self, *others: "Labels") -> "Labels":
        return Labels(*(frozenset().union(*axis) for axis in zip(self, *others, strict=True)))

    def differences(self, other: "Labels") -> list[Axis]:
        return [axis for axis in AXES if self.on(axis) != other.on(axis)]


@dataclass(frozen=True)
class Fact(Quantity):
    labels: Labels = field(default_factory=Labels)
    against: Labels | None = None  # the base of a comparison, or the whole of a share
    base_year: int | None = None  # whose money it is in; None if nominal
    weighted: bool | None = None  # of a mean over towns
    figures: tuple[Figure, ...] = field(default=(), compare=False)  # those that went in

    @property
    def footprint(self) -> Labels:
        """All that it speaks of: a growth from 2023 to 2024 is about both years."""
        if self.against and self.is_comparison:
            return self.labels.union(self.against)
        return self.labels

    @property
    def measure(self) -> tuple[object, ...]:
        role = None if self.operation == "per_capita" else self.operation
        return self.unit, self.per_person, self.period, role, self.base_year

    def is_beside(self, other: "Fact") -> bool:
        """Whether it is the same measure of the same reply, for another town or the same."""
        is_alike = (self.measure, self.result_ids) == (other.measure, other.result_ids)
        return is_alike and set(self.labels.differences(other.labels)) <= {"town"}


@dataclass(frozen=True)
class Population(Fact):
    serves: frozenset[int] | None = None  # the years whose spending it may divide; None for any


@dataclass(frozen=True)
class Place(Fact):
    """A position in a ranking."""

    from_lowest: bool = False
    as_listed: bool = True  # or else counted from the list's other end


@dataclass(frozen=True)
class Eligible(Quantity):
    """How many towns a ranking should have covered, which may be more than it did."""

    missing: int = 0


def as_fact(quantity: Quantity, **meaning: Any) -> Fact:
    given = {part.name: getattr(quantity, part.name) for part in fields(Quantity)}
    return Fact(**given | meaning)
