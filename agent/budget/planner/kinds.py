"""The kinds of term that rules and tables may name. A misspelt one fails when it is read."""

from functools import cache

from agent.budget.planner.vocabulary import vocabulary

# Those that no phrase of the vocabulary has: signs, and what the grammar makes.
_MADE = """comma stop dash slash start place unknown aside unplaced follow_up some_object capital_of
    home_place within min max limit nth parent two_functions two_years two_stages except_place
    except_year not_place not_year not_real except_real many_places many_years many_functions
    many_stages many_states many_regions span since_year last_years floor ceiling how_many in_reais
    gap exceeds trails remark whole of_group each_town"""


@cache
def _known() -> frozenset[str]:
    meanings = (
        meaning for phrases in vocabulary().phrases.values() for meaning in phrases.values()
    )
    return frozenset(_MADE.split()) | {
        value if kind == "filler" and value else kind for kind, value in meanings
    }


@cache
def kinds(names: str) -> frozenset[str]:
    found = frozenset(names.split())
    if unknown := found - _known():
        raise ValueError(f"No term is of the kind {', '.join(sorted(unknown))}.")
    return found


class When:
    """A condition on a question: `a b, c` holds for a or b, together with c."""

    def __init__(self, given: str = "", unless: str = "") -> None:
        self._groups = [kinds(group) for group in given.split(",") if group.strip()]
        self._unless = kinds(unless)

    def holds(self, present: set[str]) -> bool:
        return present.isdisjoint(self._unless) and not any(map(present.isdisjoint, self._groups))
