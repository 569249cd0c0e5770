"""Completes a follow-up, or the answer to a question of ours, with what was said before.

The context travels in the metadata of the planner's last message, so a conversation that is
resumed has it too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from agent.budget.planner.decline import Decline
from agent.budget.planner.vocabulary import Term, key_of, vocabulary

CONTEXT_VERSION = 1
MAX_REMEMBERED = 10  # rows of a ranking
_DOUBTS = {"unsupported", "near", "unplaced", "number", "ordinal", "not", "except"}
_NAMES = {"place", "unknown"}
_GROUPS = {"capitals", "capital", "towns", "country"}
_SCOPE = _GROUPS | {"state", "within", "region", "min", "max", "of_group", "each_town"}
_FILTERS = {"floor", "ceiling", "nothing", "how_many"}
_ORDER = {"most", "least", "rank", "position", "limit", "nth", "peers", "moved", "who"} | _FILTERS
_CENTRES = {"mean", "median"}
_VERBS = {"spend", "invest", "population", "search", "execution"}
_TOPICS = {"function", "spend", "invest", "stage", "per_capita", "population", "share", "total"}
_YEARS = {"year", "latest", "since_year", "last_years"}
_OVER_YEARS = {"span", "series", "each_year", "accumulated", "term_of_office", "which_year"}
_OVER_YEARS |= {"which_years", "moved"}
_COMPARISONS = {"change", "difference", "times", "exceeds", "trails", "percent", "points"}
_ACCOUNTS = {"function", "near", "areas", "area", "subarea", "subareas", "parent", "with_intra"}
_MEASURES = {"per_capita", "absolute", "share", "execution", "gap", "proportionally"}
# These speak of one message, and are never carried to the next.
_PASSING = {"follow_up", "yes", "some_object", "pronoun", "about", "meaning", "records", "how"}
_PASSING |= {"compare", "versus", "also", "both"}
# A follow-up that has a kind on the left replaces the earlier kinds on the right.
_REPLACES: tuple[tuple[set[str], set[str]], ...] = (
    (_NAMES, _NAMES),
    ({"function", "near"}, _ACCOUNTS | {"total", "remark"}),
    ({"areas", "area", "subareas", "subarea"}, {"areas", "area", "subareas", "subarea"} | _ORDER),
    (_YEARS, _YEARS | _OVER_YEARS),
    ({"series", "each_year", "which_year", "which_years"}, _COMPARISONS | {"sum", "accumulated"}),
    ({"sum", "accumulated"} | _CENTRES, {"sum", "accumulated", "series"} | _CENTRES | _COMPARISONS),
    ({"sum", "accumulated"}, _ORDER | {"each_town"}),
    (_CENTRES, _ORDER - {"position"} | {"each_town"}),
    ({"change"}, {"change", "series", "sum", "accumulated", "exceeds", "trails"} | _FILTERS),
    ({"stage"}, {"stage"}),
    (_COMPARISONS | {"compare", "versus", "series"}, {"peers"}),
    (_MEASURES, _MEASURES | _FILTERS - {"how_many"} | {"population"}),
    ({"share", "execution"}, {"spread", "real", "base"}),
    ({"spread"}, {"spread", "share"}),
    ({"percent", "absolute", "in_reais"}, {"percent", "absolute", "in_reais"}),
    ({"in_reais"}, {"share"}),
    ({"not_per_capita", "except_per_capita"}, {"per_capita"}),
    ({"base", "nominal", "not_real", "except_real"}, {"real", "base", "nominal"}),
    ({"real"}, {"nominal", "not_real", "except_real"}),
    ({"most", "least"}, {"most", "least", "nth"}),
    ({"most", "least", "rank", "position", "peers"}, _CENTRES | _FILTERS | {"sum"}),
    ({"limit", "nth", "rank", "position"}, {"limit", "nth"}),
    ({"floor", "ceiling", "nothing"}, _ORDER),
    (_GROUPS, _SCOPE),
    ({"state", "region"}, {"state", "within", "region", "country"}),
    ({"min", "max"}, {"min", "max"}),
    ({"function", "spend"}, {"population", "search"}),
    ({"population"}, (_TOPICS | _ACCOUNTS | {"real", "base", "spread"}) - {"population"}),
    ({"per_capita", "absolute", "total", "yes"}, _DOUBTS),
)
_LISTED = {"place", "function", "year"}
_OF_TWO = {"both", "compare", "difference", "times", "change", "sum"}
_TERM_LISTS = ("terms", "choices", "answered", "ranked", "earlier")


class Context(NamedTuple):
    language: str = "pt"
    terms: Sequence[Term] = ()
    doubted: str = ""  # the name that we asked about
    choices: Sequence[Term] = ()  # the towns that we offered for it
    answered: Sequence[Term] = ()  # the question in hand before a follow-up that was declined
    ranked: Sequence[Term] = ()  # the towns, areas or years that the last answer put in order
    earlier: Sequence[Term] = ()  # the towns, functions or years that follow-ups replaced

    @classmethod
    def load(cls, stored: dict[str, Any]) -> "Context":
        """A context of another version is not guessed at: the question then stands alone."""
        if stored.get("version") != CONTEXT_VERSION:
            return cls()
        lists: Any = {key: [Term(*term) for term in stored.get(key, ())] for key in _TERM_LISTS}
        return cls(stored["language"], doubted=stored["doubted"], **lists)

    def stored(self) -> dict[str, Any]:
        lists = {key: [list(term[:3]) for term in getattr(self, key)] for key in _TERM_LISTS}
        return self._asdict() | lists | {"version": CONTEXT_VERSION}


def has_topic(terms: Sequence[Term]) -> bool:
    return bool(_kinds(terms) & (_TOPICS | _ACCOUNTS | {"search", "budget", "execution", "change"}))


def stands_alone(said: Sequence[Term]) -> bool:
    """Whether a message says who and what, or is about the data alone."""
    kinds = _kinds(said)
    if "follow_up" in kinds or "strong" in _values(said, "pronoun"):
        return False
    says_what = bool(kinds & _VERBS) or ("function" in kinds and bool(kinds & (_YEARS | _ORDER)))
    if kinds & _SCOPE and not kinds & (_NAMES | _YEARS | _ACCOUNTS | {"total"}):
        says_what = False  # "qual capital gastou mais?" goes on about the function in hand
    is_on_the_data = {"meaning", "stage"} <= kinds or len(_values(said, "stage")) > 2
    is_on_the_data |= bool(_values(said, "about") & {"years", "prices"})
    return (bool(kinds & (_NAMES | _SCOPE)) and says_what) or is_on_the_data


def complete(said: Sequence[Term], context: Context) -> list[Term]:
    old = list(context.terms)
    new = _shifted(said, old)
    kinds = _kinds(new)
    if "source" in _values(new, "about") and not has_topic(new):
        return new + [term for term in old if term.kind in _LISTED]
    if not old or stands_alone(new):
        # A whole question starts afresh, but is still about the year in hand.
        years = [term for term in old if term.kind == "year"]
        is_dated = bool(kinds & (_YEARS | _OVER_YEARS | {"search", "meaning", "about"}))
        return new if is_dated or len(years) > 1 or not kinds & (_NAMES | _SCOPE) else new + years
    names = [term.text for term in old if term.kind in _NAMES]
    # After "Belém", a bare "PB" corrects the capital that was assumed.
    is_correction = kinds == {"state"} and len(names) == 1 and not _kinds(old) & _ORDER
    doubted = context.doubted or (names[0] if is_correction else "")
    if doubted and (chosen := _chosen(new, doubted, context.choices)):
        old = [chosen if term.kind in _NAMES and term.text == doubted else term for term in old]
        new = [term for term in new if term.kind not in {"place", "state", "number", "ordinal"}]
    is_of_two = kinds & _OF_TWO or (kinds & {"most", "least"} and not _kinds(old) & _SCOPE)
    if is_of_two and not kinds & (_LISTED | _YEARS | _SCOPE | {"stage", "area", "which_year"}):
        old = _with_earlier(old, context.earlier, kinds)
    if chosen := _pointed_at(new, old, context.ranked):
        is_placed = any(it.kind in ("nth", "ordinal") or it.value == "named" for it in new)
        new = [it for it in new if not (is_placed and it.kind in _ORDER | {"ordinal"})]
        old = _narrowed(old, [chosen], _kinds(new))
    elif listed := _those_listed(new, old, context.ranked):
        old = _narrowed(old, listed, _kinds(new) - _CENTRES | {"spend"})
    if _kinds(old) & _ORDER:
        new = [term._replace(kind="nth") if term.kind == "ordinal" else term for term in new]
    return _merged(new, old)


def given_way(terms: Sequence[Term], before: Context) -> Sequence[Term]:
    """The towns, functions or years that have given way, one by one, to another."""
    gone = [term for term in before.terms if term.kind in _LISTED and not _has(terms, term)]
    if len(gone) != 1:
        return before.earlier
    return [*(term for term in before.earlier if term.kind == gone[0].kind), *gone]


def _has(terms: Sequence[Term], term: Term) -> bool:
    same = (other for other in terms if other[:2] == term[:2])
    return any(term.kind != "place" or other.text == term.text for other in same)


def _with_earlier(old: list[Term], earlier: Sequence[Term], said: set[str]) -> list[Term]:
    """After "Recife?" and "e Natal?", "qual a diferença?" is about the two."""
    earlier = earlier[-1:] if said & (_OF_TWO - {"sum", "compare"}) else earlier
    for term in earlier[:1]:
        if term.kind == "year" or said & _OF_TWO != {"change"}:
            at = next((at for at, other in enumerate(old) if other.kind == term.kind), 0)
            return [*old[:at], *earlier, *old[at:]]
    return old


def _pointed_at(new: Sequence[Term], old: Sequence[Term], ranked: Sequence[Term]) -> Term | None:
    """After "qual capital…?", both "ela" and "quanto gastou?" mean the town in the answer."""
    kinds, before = _kinds(new), _kinds(old)
    is_pointing = "strong" in _values(new, "pronoun")
    names_another = bool(ranked) and ranked[0].kind in kinds - {"year"}
    if not before & (_ORDER | _SCOPE) or (names_another and not (is_pointing and kinds & _OF_TWO)):
        return None
    named = [term for term in new if term.kind in ("nth", "ordinal") or term.value == "named"]
    if named and kinds & {"spend", "change", "series"} and not kinds & ({"who"} | _SCOPE):
        # "Quanto a segunda gastou em 2020?" is not about who came second in 2020.
        at = int(named[0].value) - 1 if named[0].value.isdigit() else 0
        is_same_end = (named[0].kind == "least") == ("least" in before) or named[0].value.isdigit()
        if is_same_end and at < len(ranked) and "nth" not in before:
            return ranked[at]
        raise Decline("ask.place")
    speaks_of_it = bool(kinds & {"pronoun", "spend", "series"}) or "change" in kinds - before
    if len(ranked) == 1 and (is_pointing or (speaks_of_it and not kinds & (_ORDER | _SCOPE))):
        return ranked[0]
    if is_pointing and before & _SCOPE and "place" not in before:
        raise Decline("ask.place")
    return None


def _those_listed(
    new: Sequence[Term], old: Sequence[Term], ranked: Sequence[Term]
) -> Sequence[Term]:
    """After "as 5 que mais gastam", "quanto somam?" is about the five, and not their group."""
    kinds, before = _kinds(new), _kinds(old)
    is_plural = "many" in _values(old, "who")
    is_of_them = "plural" in _values(new, "pronoun") or kinds & ({"sum"} | _CENTRES)
    is_chosen = before & (_FILTERS | {"limit"}) or ("change" in before and is_plural)
    if not (is_of_them and is_chosen) or kinds & (_SCOPE | _NAMES):
        return ()
    if not 0 < len(ranked) < MAX_REMEMBERED and _values(old, "limit") != {str(len(ranked))}:
        raise Decline("ask.place")
    return ranked


def _narrowed(old: Sequence[Term], chosen: Sequence[Term], said: set[str]) -> list[Term]:
    """The question in hand, about the chosen and not about those they were chosen among."""
    among = {"place": _SCOPE | {"place", "town"}, "function": _ACCOUNTS}
    gone = _ORDER | among.get(chosen[0].kind, _YEARS | _OVER_YEARS)
    if said & ({"position", "rank", "peers"} | _CENTRES):
        gone -= _SCOPE
    if "spend" in said:
        gone |= _COMPARISONS
    return [*(term for term in old if term.kind not in gone), *chosen]


def with_defaults(terms: list[Term], defaults: Sequence[Term]) -> list[Term]:
    """A tenant's year, function or stage, where the question names none."""
    kinds = _kinds(terms)
    kinds |= {"function"} if kinds & (_ACCOUNTS | {"total", "population", "search"}) else set()
    kinds |= {"year"} if kinds & (_YEARS | _OVER_YEARS) else set()
    return terms + [term for term in defaults if term.kind in {"year", "function", "stage"} - kinds]


def _kinds(terms: Sequence[Term]) -> set[str]:
    return {term.kind for term in terms}


def _values(terms: Sequence[Term], kind: str) -> set[str]:
    return {term.value for term in terms if term.kind == kind}


def _shifted(new: Sequence[Term], old: Sequence[Term]) -> list[Term]:
    """The year before, or after, the one last named."""
    years = [int(term.value) for term in [*old, *new] if term.kind == "year"]
    if not years and _kinds(new) & {"change", "compare", "versus", "exceeds", "trails"}:
        # With no year named, a change is already the latest year's on the one before.
        return [Term("change", "", it.text) if it.kind == "shift" else it for it in new]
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
    kinds = _kinds(new)
    if "yes" in kinds:
        old = [term._replace(kind="function") if term.kind == "near" else term for term in old]
    if (
        "share" in kinds
        and _kinds(old) & _COMPARISONS
        and not kinds & {"function", "total", "budget"}
    ):
        # After a change, "e em percentual?" is still about the change.
        new = [term._replace(kind="percent") if term.kind == "share" else term for term in new]
    parents = {code.partition(".")[0] for code in _values(new, "function") if "." in code}
    if "share" in kinds and len(parents) == 1 and parents == _values(old, "function"):
        new = [*new, Term("parent", min(parents))]  # after Saúde, "quanto disso foi para…?"
    replaced = _replaced(new, old) | _PASSING
    kept = [term for term in old if term.kind not in replaced]
    # Each new part joins the old ones of its kind, so that lists stay lists.
    for term in new:
        alike = [at for at, other in enumerate(kept) if other.kind == term.kind]
        kept.insert(alike[-1] + 1 if alike else len(kept), term)
    return kept


def _replaced(new: Sequence[Term], old: Sequence[Term]) -> set[str]:
    kinds, before = _kinds(new), _kinds(old)
    replaced = {kind for said, gone in _REPLACES if said & kinds for kind in gone}
    named_once = {kind for kind in kinds if sum(term.kind == kind for term in new) == 1}
    if kinds & {"compare", "versus", "also", "sum", "difference", "times"}:
        replaced -= named_once & {"place", "function", "year", "stage"}
    if "change" in kinds and len(_values(old, "year")) == 1:
        replaced -= {"year"} if "year" in named_once or "since_year" in kinds else set()
    elif "year" in named_once and "year" in replaced:
        replaced |= _COMPARISONS if len(_values(old, "year")) != 1 else set()
    if (
        kinds & {"series", "each_year", "which_year", "which_years"}
        and len(_values(old, "year")) == 1
    ):
        replaced.add("year")
    if "total" in kinds and not kinds & {"function", "share", "per_capita", "sum"}:
        # After a figure per inhabitant, "e o total?" asks for the same in total.
        measures = before & {"per_capita", "share", "spread"}
        is_of_a_list = "span" in before or len(_values(old, "place")) > 1 or before & _GROUPS
        replaced |= measures or (set() if before & _DOUBTS or is_of_a_list else _ACCOUNTS)
    if kinds & {"area", "areas"} and kinds & {"who", "most", "least"}:
        replaced |= _ACCOUNTS if "pronoun" not in kinds else set()
    holds_a_town = {"position", "compare", "versus", "place", "peers", "others"} | _CENTRES
    holds_a_town |= set() if kinds & {"most", "least", "limit"} else {"rank"}
    if kinds & _SCOPE and not kinds & holds_a_town and not before & {"position", "peers"}:
        replaced |= {"place", "areas"}
    if "place" in kinds and not before & {"position", "rank"}:
        replaced.add("within")
    if "spend" in kinds and kinds & {"most", "least"}:
        replaced |= _COMPARISONS | {"execution", "gap"}  # "e qual gasta mais?" is about the amount
    if "place" in kinds and before & _GROUPS:
        replaced.add("sum")
    if "place" in kinds and kinds & _VERBS:
        replaced |= _ORDER | _SCOPE if before & _GROUPS else set()
    return replaced
