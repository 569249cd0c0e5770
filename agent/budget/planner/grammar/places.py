"""Rules for places: capitals, states, and which state a town is in."""

from agent.budget.planner.grammar.rules import RANKING, Rule, becomes, keep
from agent.budget.planner.vocabulary import Term, key_of, vocabulary

_STATE = "STATE|CITY_OR_STATE"
_TOWN = "PLACE|CITY_OR_STATE"


def _named(term: Term) -> Term | None:
    """A phrase of the vocabulary as a town's name, if a town has that name."""
    is_name = term.kind == "city_or_state" or key_of(term.text) in vocabulary().namesakes
    return term._replace(kind="place", value="") if is_name else None


def _town_called(town: Term, term: Term) -> list[Term] | None:
    # São Paulo and Rio de Janeiro are the cities that their state codes can stand for.
    if term.kind == "state" and term.value in ("SP", "RJ"):
        return [town, _capital(term)]
    return [town, place] if (place := _named(term)) else None


def _namesake(term: Term, state: Term) -> list[Term] | None:
    place = _named(term)
    return [place._replace(value=state.value)] if place else None


def _as_subject(function: Term, verb: Term) -> list[Term] | None:
    place = _named(function)
    return [place, verb] if place and place.text.istitle() else None


def _cities(first: Term, joiner: Term, second: Term) -> list[Term]:
    return [_named(first) or first, joiner, _named(second) or second]


def _capital(state: Term) -> Term:
    return Term("place", state.value, vocabulary().capitals[state.value])


def _more_capitals(first: Term, state: Term) -> list[Term]:
    return [_capital(first), Term("and"), state._replace(kind="capital_of")]


def _in_state(place: Term, state: Term) -> list[Term] | None:
    if place.kind == "place" and place.value not in ("", state.value):
        return None
    return [place._replace(kind="place", value=state.value)]


def _within(place: Term, state: Term) -> list[Term] | None:
    """The state says which town it is, and also where it is to be ranked."""
    located = _in_state(place, state)
    return located and [*located, state._replace(kind="within")]


PLACES = (
    Rule("region_word of? REGION", keep),
    Rule("REGION region_word", keep),
    Rule("REGION of? country", keep),
    Rule("capital|town|budget DWELLER", lambda people: [_capital(people)]),
    Rule("person? DWELLER", lambda people: [Term("per_capita"), _capital(people)], unless="place"),
    Rule("person? DWELLER", becomes("per_capita")),
    Rule("speaker to? place|unknown", keep),
    Rule("SAID", becomes("claim")),
    Rule("official", keep, "claim"),
    Rule("OFFICIAL", becomes("unsupported", "kind")),
    Rule("capital_of_brazil", lambda: [_capital(Term("state", "DF"))]),
    # São Paulo and Rio de Janeiro are cities, unless the words around them say otherwise.
    Rule(f"state_word of? {_STATE}", becomes("state")),
    Rule(f"government of {_STATE}", becomes("unsupported", "level")),
    Rule("CITY_OR_STATE of? government", becomes("unsupported", "level")),
    Rule("CITY_OR_STATE state_word", becomes("state")),
    Rule(f"capital|capitals of {_STATE}", becomes("capital_of")),
    Rule("capital STATE|PEOPLE", becomes("capital_of"), unless=RANKING),
    Rule("capital PEOPLE", becomes("capital_of")),
    Rule(f"CAPITAL_OF and|comma of {_STATE}", _more_capitals),
    Rule("CAPITAL_OF and|comma STATE", _more_capitals),
    Rule(f"{_STATE} of|dash|comma? capital", becomes("capital_of"), unless=RANKING),
    Rule("capital of PLACE", becomes("unplaced"), unless="spend invest function"),
    Rule("CAPITAL_OF", lambda state: [_capital(state)]),
    Rule("town PEOPLE of PLACE", lambda people, place: _in_state(place, people)),
    Rule("TOWN PEOPLE", lambda a, b: [Term("place", "", f"{a.text} {b.text}")], unless=RANKING),
    Rule("PEOPLE", becomes("state")),
    Rule(f"CITY_OR_STATE AND|VERSUS of|in? {_TOWN}", _cities),
    Rule(f"CITY_OR_STATE COMMA of|in? {_TOWN}", _cities),
    Rule("TOWNS of|in CITY_OR_STATE", becomes("state")),
    Rule("WHO|THAN TOWN of|in CITY_OR_STATE", becomes("state"), "most least", unless="versus"),
    Rule(
        "in CITY_OR_STATE", becomes("state"), "town towns rank, " + RANKING, "place capitals area"
    ),
    # A word of the vocabulary may be a town's whole name.
    Rule(f"TOWN of {_STATE}|FUNCTION|COUNTRY|UNSUPPORTED", _town_called, unless=RANKING),
    Rule("STATE|COUNTRY|UNSUPPORTED slash|dash STATE", _namesake),
    Rule("STATE|COUNTRY|UNSUPPORTED comma? in? STATE", _namesake, unless=f"place towns {RANKING}"),
    Rule("FUNCTION slash|dash STATE", _namesake, unless=f"place towns {RANKING}"),
    Rule(
        "FUNCTION comma? in? STATE", _namesake, "two_functions population", f"place and {RANKING}"
    ),
    Rule("FUNCTION SPEND", _as_subject, "two_functions", unless=f"place city_or_state {RANKING}"),
    # The usual ways to say which state a town is in.
    Rule(f"{_TOWN} slash|dash {_STATE}", _in_state),
    Rule(f"{_TOWN} comma|dash? than? in|of STATE", _within),
    Rule("PLACE in|of CITY_OR_STATE", _within),
    Rule("PLACE comma in? CITY_OR_STATE", _in_state, unless=f"and versus compare {RANKING}"),
    Rule(f"{_TOWN} comma? STATE", _in_state),
    Rule("CITY_OR_STATE", becomes("place", "")),
    Rule("home in|of? PLACE", becomes("home_place")),
    Rule("HOME_PLACE", becomes("place"), unless="place towns capitals"),
)
