"""A question's parts, looked up by kind."""

from collections.abc import Sequence

from agent.budget.planner.kinds import When, kinds
from agent.budget.planner.vocabulary import Term


class Parts:
    """Besides its terms' kinds it has `many_places`, `many_years`… when those differ.

    `take` marks a kind as answered. A question with a part that nothing took is declined.
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.kinds = {term.kind for term in terms}
        self._taken: set[str] = set()
        for kind in ("function", "year", "stage", "state", "region"):
            if len(self.values(kind)) > 1:
                self.kinds.add(f"many_{kind}s")
        if len({(term.text, term.value) for term in self.all("place")}) > 1:
            self.kinds.add("many_places")

    def all(self, names: str) -> list[Term]:
        return [term for term in self.terms if term.kind in kinds(names)]

    def values(self, names: str) -> list[str]:
        return list(dict.fromkeys(term.value for term in self.all(names)))

    def has(self, given: str, unless: str = "") -> bool:
        return When(given, unless).holds(self.kinds)

    def take(self, names: str) -> bool:
        self._taken |= kinds(names)
        return self.has(names)

    def untaken(self, names: str) -> list[Term]:
        return [term for term in self.all(names) if term.kind not in self._taken]

    def nearest(self, name: str, names: str) -> str:
        """Which of the kinds `names` stands closest to the first term of the kind `name`."""
        origin = next(at for at, term in enumerate(self.terms) if term.kind == name)
        found = [at for at, term in enumerate(self.terms) if term.kind in kinds(names)]
        return self.terms[min(found, key=lambda at: abs(at - origin))].kind
