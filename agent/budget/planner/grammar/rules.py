"""Rewrites a list of terms by patterns over their kinds."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from agent.budget.planner.kinds import When, kinds
from agent.budget.planner.vocabulary import Term

RANKING = "most least rank position median"  # the kinds that speak of an order

Action = Callable[..., Sequence[Term] | None]


class _Slot(NamedTuple):
    kinds: frozenset[str]
    optional: bool
    passed: bool


class Rule:
    """A pattern such as `between YEAR and|to? YEAR`, and what replaces a match.

    `a|b` is either kind and `?` makes it optional. The terms in capitals are passed to the action,
    which returns their replacement, or None to leave them. `given` and `unless` are as in `When`.
    """

    def __init__(self, pattern: str, action: Action, given: str = "", unless: str = "") -> None:
        self._slots = [
            _Slot(
                kinds(part.lower().rstrip("?").replace("|", " ")), part[-1] == "?", part.isupper()
            )
            for part in pattern.split()
        ]
        self._action = action
        needed = (" ".join(slot.kinds) for slot in self._slots if not slot.optional)
        self.when = When(", ".join([*needed, given]), unless)

    def rewrite(self, terms: list[Term]) -> None:
        at = 0
        while at < len(terms):
            end, replacement = self._match(terms, at)
            if replacement is not None:
                terms[at:end] = replacement
            # What a rule made shorter may match it again, as the items of a list do. What it
            # added is stepped over, so that fewer terms lie ahead after every turn.
            at += 1 if replacement is None else max(len(replacement) - (end - at) + 1, 0)

    def _match(self, terms: Sequence[Term], at: int) -> tuple[int, Sequence[Term] | None]:
        passed = []
        for slot in self._slots:
            found = terms[at] if at < len(terms) and terms[at].kind in slot.kinds else None
            if not (found or slot.optional):
                return at, None
            passed += [found] * slot.passed
            at += found is not None
        return at, self._action(*passed)


def apply(rules: Iterable[Rule], terms: Iterable[Term]) -> list[Term]:
    result = list(terms)
    present = {term.kind for term in result}
    for rule in rules:
        if rule.when.holds(present):
            rule.rewrite(result)
            present = {term.kind for term in result}
    return result


def keep(*terms: Term | None) -> list[Term]:
    """An action that keeps the terms in capitals, and drops the rest."""
    return [term for term in terms if term]


def stray(word: Term, *rest: Term | None) -> list[Term]:
    """An action that keeps the terms in capitals, and has the first one asked about."""
    return keep(word._replace(kind="unplaced"), *rest)


def becomes(kind: str, value: str | None = None) -> Action:
    """An action that keeps the terms in capitals, and gives the last one another kind."""
    kinds(kind)

    def action(*passed: Term | None) -> list[Term]:
        *before, last = keep(*passed)
        return [*before, last._replace(kind=kind, value=last.value if value is None else value)]

    return action
