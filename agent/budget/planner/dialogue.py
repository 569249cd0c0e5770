"""Completes a follow-up, or the answer to a question of ours, with what was said before.

The context travels in the metadata of the planner's last message, so a conversation that is
resumed has it too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from agent.budget.planner.vocabulary import Term, key_of, vocabulary

CONTEXT_VERSION = 1
_DOUBTS = {"unsupported", "near", "unplaced", "number", "ordinal", "not", "except", "mean"}
_NAMES = {"place", "unknown"}
_SCOPE = {"capitals", "capital", "towns", "state", "within", "region", "country", "min", "max"}
_RANKING = {"most", "least", "rank", "position", "median", "limit", "nth"}
_VERBS = {"spend", "invest", "population", "search"}
_TOPICS = {"function", "spend", "invest", "stage", "per_capita", "population", "share", "total"}
# A follow-up that has a kind on the left replaces the earlier kinds on the right.
_REPLACES: tuple[tuple[set[str], set[str]], ...] = (
    (_NAMES, _NAMES),
    ({"function", "near", "areas"}, {"function", "near", "areas", "area", "parent", "total"}),
    ({"year", "latest"}, {"year", "latest", "series", "change", "difference"}),
    ({"stage"}, {"stage"}),
    ({"per_capita", "absolute", "share"}, {"per_capita", "absolute", "share", "population"}),
    ({"not_per_capita", "except_per_capita"}, {"per_capita"}),
    ({"base", "nominal", "not_real", "except_real"}, {"real", "base", "nominal"}),
    ({"real"}, {"nominal", "not_real", "except_real"}),
    ({"most", "least"}, {"most", "least", "nth"}),
    ({"limit", "nth", "rank"}, {"limit", "nth"}),
    ({"capitals", "capital", "towns", "state", "region", "country"}, _SCOPE),
    ({"min", "max"}, {"min", "max"}),
    ({"function", "spend"}, {"population", "search"}),
    ({"population"}, (_TOPICS | {"real", "base", "areas"}) - {"population"}),
    ({"per_capita", "absolute", "total", "yes"}, _DOUBTS),
)


class Context(NamedTuple):
    language: str = "pt"
    terms: Sequence[Term] = ()
    doubted: str = ""  # the name that we asked about
    choices: Sequence[Term] = ()  # the towns that we offered for it

    @classmethod
    def load(cls, stored: dict[str, Any]) -> "Context":
        """A context of another version is not guessed at: the question then stands alone."""
        if stored.get("version") != CONTEXT_VERSION:
            return cls()
        terms, choices = ([Term(*term) for term in stored[key]] for key in ("terms", "choices"))
        return cls(stored["language"], terms, stored["doubted"], choices)

    def stored(self) -> dict[str, Any]:
        terms, choices = ([list(term[:3]) for term in each] for each in (self.terms, self.choices))
        return self._asdict() | {"version": CONTEXT_VERSION, "terms": terms, "choices": choices}


def has_topic(terms: Sequence[Term]) -> bool:
    return bool(_kinds(terms) & (_TOPICS | {"areas", "near", "search", "budget"}))


def complete(said: Sequence[Term], context: Context) -> list[Term]:
    old = list(context.terms)
    new = _shifted(said, old)
    kinds = _kinds(new)
    says_who = bool(kinds & (_NAMES | _SCOPE))
    says_what = bool(kinds & _VERBS) or {"function", "year"} <= kinds
    if not old or (says_who and says_what and "follow_up" not in kinds):
        # A whole question starts afresh, but is still about the year in hand.
        is_dated = bool(kinds & {"year", "latest", "search"})
        return new + [term for term in old if term.kind == "year" and not is_dated]
    names = [term.text for term in old if term.kind in _NAMES]
    # After "Belém", a bare "PB" corrects the capital that was assumed.
    is_correction = kinds == {"state"} and len(names) == 1 and not _kinds(old) & _RANKING
    doubted = context.doubted or (names[0] if is_correction else "")
    if doubted and (chosen := _chosen(new, doubted, context.choices)):
        old = [chosen if term.kind in _NAMES and term.text == doubted else term for term in old]
        new = [term for term in new if term.kind not in {"place", "state", "number", "ordinal"}]
    return _merged(new, old)


def with_defaults(terms: list[Term], defaults: Sequence[Term]) -> list[Term]:
    """A tenant's year, function or stage, where the question names none."""
    kinds = _kinds(terms)
    kinds |= {"function"} if kinds & {"total", "areas", "population", "search"} else set()
    kinds |= {"year"} if "latest" in kinds else set()
    return terms + [term for term in defaults if term.kind in {"year", "function", "stage"} - kinds]


def _kinds(terms: Sequence[Term]) -> set[str]:
    return {term.kind for term in terms}


def _shifted(new: Sequence[Term], old: Sequence[Term]) -> list[Term]:
    """The year before, or after, the one last named."""
    years = [int(term.value) for term in [*old, *new] if term.kind == "year"]
    return [
        Term("year", str(years[-1] + int(term.value)), term.text)
        if term.kind == "shift" and years
        else term
        for term in new
    ]


def _chosen(new: Sequence[Term], doubted: str, choices: Sequence[Term]) -> Term | None:
    """The town that the user picked: by its name, its state, its number, or a yes."""
    numbered = {str(number): town for number, town in enumerate(choices, 1)}
    for term in new:
        # To "which Bom Jesus?", São Paulo is a state.
        kind, uf = vocabulary().phrases["pt"].get(key_of(term.text), term[:2])
        in_state = [town for town in choices if town.value == uf and "state" in kind]
        if len(in_state) == 1:
            return in_state[0]
        if term.kind == "state":
            return Term("place", term.value, doubted)
        if term.kind == "place":
            return term
        if term.kind in ("number", "ordinal") and term.value in numbered:
            return numbered[term.value]
        if term.kind == "yes" and len(choices) == 1:
            return choices[0]
    return None


def _merged(new: list[Term], old: list[Term]) -> list[Term]:
    kinds, before = _kinds(new), _kinds(old)
    if "yes" in kinds:
        old = [term._replace(kind="function") if term.kind == "near" else term for term in old]
    replaced = {kind for said, gone in _REPLACES if said & kinds for kind in gone}
    if "total" in kinds and not kinds & {"function", "share", "per_capita"}:
        # After a figure per inhabitant, "e o total?" asks for the same in total.
        measures = before & {"per_capita", "share"}
        replaced |= measures or (set() if before & _DOUBTS else {"function", "areas"})
    if kinds & {"compare", "versus", "also"}:
        named = [term.kind for term in new]
        replaced -= {kind for kind in ("place", "function", "year") if named.count(kind) == 1}
    if kinds & _SCOPE and not kinds & {"position", "compare", "place"} and "position" not in before:
        replaced |= {"place", "areas"}
    if "place" in kinds and not before & {"position", "rank"}:
        replaced.add("within")
    kept = [term for term in old if term.kind not in replaced | {"follow_up", "yes", "some_object"}]
    # Each new part joins the old ones of its kind, so that lists stay lists.
    for term in new:
        alike = [at for at, other in enumerate(kept) if other.kind == term.kind]
        kept.insert(alike[-1] + 1 if alike else len(kept), term)
    return kept
