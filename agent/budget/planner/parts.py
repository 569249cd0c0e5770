"""A question's parts, looked up by kind."""

from collections.abc import Sequence

from agent.budget.planner.vocabulary import Term


class Parts:
    """Besides its terms' kinds it has `many_places`, `many_years`… when those differ."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.kinds = {term.kind for term in terms}
        for kind in ("function", "year", "stage", "state"):
            if len(self.values(kind)) > 1:
                self.kinds.add(f"many_{kind}s")
        if len({(term.text, term.value) for term in self.all("place")}) > 1:
            self.kinds.add("many_places")

    def all(self, kinds: str) -> list[Term]:
        wanted = kinds.split()
        return [term for term in self.terms if term.kind in wanted]

    def values(self, kinds: str) -> list[str]:
        return list(dict.fromkeys(term.value for term in self.all(kinds)))

    def has(self, given: str, unless: str = "") -> bool:
        """`a b, c` holds for a or b, together with c, as in the grammar's rules."""
        groups = (group.split() for group in given.split(",") if group)
        return self.kinds.isdisjoint(unless.split()) and not any(map(self.kinds.isdisjoint, groups))
