"""The grammar: rules, in order, that join a question's phrases into its parts."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, partial
from itertools import pairwise

from agent.planner.rules import Rule, apply, becomes, keep
from agent.planner.vocabulary import Term, key_of, vocabulary

RANKING = "most least rank position median"
MAX_SPAN = 30  # years
_PART = "STAGE|FUNCTION|YEAR|PLACE|PER_CAPITA|REAL|NOMINAL|TOTAL|ABSOLUTE|SHARE"


def parse(terms: Sequence[Term], this_year: int) -> list[Term]:
    """The terms with fillers gone and phrases joined, after a `start` term."""
    meaningful = [Term("start"), *(term for term in terms if term.kind != "filler")]
    pairs = set(pairwise(term.kind for term in terms))
    if pairs & {("with", "filler"), ("with", "aside"), ("in", "aside"), ("of", "aside")}:
        meaningful.append(Term("some_object"))  # "gasto com ajuda" is not the total
    if sum(term.kind == "function" for term in terms) > 1:
        meaningful.append(Term("two_functions"))
    rules = (*_ASIDES, *_QUANTITIES, *_year_rules(this_year), *_PLACES, *_NEGATIONS, *_RANKINGS)
    return apply(rules, meaningful)


def _quantity(number: Term) -> int:
    """1.500 and 1,500 are whole numbers, and 1,5 million has a fraction."""
    return int(_decimal(number.value))


def _decimal(digits: str) -> Decimal:
    plain = re.sub(r"[.,](?=\d{3}(?!\d))", "", digits[:20]).replace(",", ".")
    return Decimal(plain) if plain.count(".") < 2 else Decimal(0)


def _scaled(number: Term, scale: Term) -> list[Term]:
    value = int(_decimal(number.value) * int(scale.value))
    return [Term("number", str(value), f"{number.text} {scale.text}")]


def _band(low: Term, high: Term) -> list[Term]:
    least, most = _quantity(low), _quantity(high)
    # "entre 100 e 500 mil" leaves the first scale unsaid.
    while not high.text[-1].isdigit() and low.text.isdigit() and 0 < least * 1000 < most:
        least *= 1000
    return [Term("min", str(least)), Term("max", str(most))]


def _bound(side: Term, number: Term) -> list[Term]:
    kind = "min" if side.kind in ("above", "at_least", "since", "or_more") else "max"
    strictly = {"above": 1, "below": -1}.get(side.kind, 0)
    return [Term(kind, str(max(_quantity(number) + strictly, 0)))]


def _code(number: Term) -> list[Term] | None:
    if re.fullmatch(r"\d{6,7}", number.text):
        return [number._replace(kind="place", value="")]
    if re.fullmatch(r"(0[1-9]|1\d|2[0-8])\.(?!000)\d{3}", number.text):
        return [number._replace(kind="function")]
    return None


def _function_number(number: Term, named: Term | None = None) -> list[Term] | None:
    code = number.value.zfill(2)
    if len(code) == 2 and "01" <= code <= "28" and (not named or named.value == code):
        return [Term("function", code, number.text)]
    return None


def _years(first: int, last: int) -> list[Term]:
    first, last = sorted((first, last))
    if last - first >= MAX_SPAN:
        return [Term("unsupported", "size", f"{first}-{last}")]
    return [Term("series"), *(Term("year", str(year)) for year in range(first, last + 1))]


def _span(first: Term, last: Term) -> list[Term] | None:
    end = first.value[: 4 - len(last.value)] + last.value  # 2020-24
    if last.kind == "number" and not (len(last.value) == 2 and end > first.value):
        return None
    return _years(int(first.value), int(end))


def _pair(first: Term, last: Term) -> list[Term]:
    return [first, Term("and"), last]


def _apart(first: Term, last: Term) -> list[Term] | None:
    """2020/2024 may be two years or five."""
    if abs(int(first.value) - int(last.value)) > 1:
        return [Term("unplaced", "", f"{first.value}/{last.value}")]
    return None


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


def _without(negation: Term, term: Term) -> list[Term]:
    how = "except" if negation.kind in ("except", "least") else "not"
    return [term._replace(kind=f"{how}_{term.kind}")]


def _also_without(first: Term, term: Term) -> list[Term] | None:
    return [first, term._replace(kind=first.kind)] if first.kind == f"except_{term.kind}" else None


def _limit(before: Term | None, number: Term, after: Term | None = None) -> list[Term] | None:
    if not number.value.isdigit() or int(number.value[:9]) == 0:
        return None
    kind = "nth" if number.kind == "ordinal" else "limit"
    return keep(before, Term(kind, number.value[:9], number.text), after)


_ASIDES = (
    Rule("FUNCTION of|and|for? ASIDE", becomes("unplaced")),
    Rule("WITH|IN ASIDE of? FUNCTION", lambda a, aside, b: [a, aside._replace(kind="unplaced"), b]),
    Rule("per ASIDE", becomes("unsupported", "denominator"), unless="per_capita person"),
    Rule("aside", keep),
)
_QUANTITIES = (
    Rule("NUMBER SCALE", _scaled),
    Rule("SCALE", becomes("number")),
    Rule("per NUMBER", becomes("unsupported", "denominator")),
    Rule("per UNKNOWN", becomes("unsupported", "denominator"), "place"),
    Rule("per|by|slash PERSON|POPULATION", becomes("per_capita")),
    Rule("between|of|from NUMBER and|to|until|dash NUMBER of? population", _band),
    Rule("population of? between|from? NUMBER and|to|until|dash NUMBER of? population?", _band),
    Rule("NUMBER to|until|dash NUMBER of? population", _band),
    Rule("ABOVE|BELOW|AT_LEAST|AT_MOST|UNTIL|SINCE NUMBER of? population", _bound),
    Rule("population of? ABOVE|BELOW|AT_LEAST|AT_MOST|UNTIL NUMBER of? population?", _bound),
    Rule("NUMBER of? population OR_MORE", lambda number, side: _bound(side, number)),
    Rule("NUMBER OR_MORE population", lambda number, side: _bound(side, number)),
    Rule("PERSON", becomes("per_capita")),
    Rule("count POPULATION|PRICES|MONEY|PERCENT|TOWNS", keep),
    Rule("COUNT", becomes("unsupported", "count")),
    Rule("PERCENT", becomes("share"), unless="change difference"),
    Rule("REPRESENTS", becomes("share"), unless="per_capita prices money base real"),
    Rule("represents", keep),
    Rule("NUMBER", _code),
    Rule("area|areas? NUMBER dash FUNCTION", _function_number),
    Rule("FUNCTION dash area|search? NUMBER", lambda name, code: _function_number(code, name)),
    Rule("area search? NUMBER", _function_number),
)


@cache
def _year_rules(this_year: int) -> tuple[Rule, ...]:
    def ago(count: Term) -> list[Term] | None:
        is_count = count.value.lstrip("-").isdigit() and len(count.value) < 3
        return [Term("year", str(this_year - int(count.value)), count.text)] if is_count else None

    def since(year: Term) -> list[Term]:
        return _years(int(year.value), max(this_year - 1, int(year.value)))

    def last(count: Term) -> list[Term] | None:
        before = ago(count)
        return before and since(before[0])

    return (
        Rule("YEARS_AGO", ago),
        Rule("last NUMBER years", last),
        Rule("NUMBER last years", last),
        Rule("last YEARS", becomes("series")),
        Rule("ago NUMBER years ago?", ago),
        Rule("NUMBER years ago", ago),
        Rule("PRICES|REAL|BASE of|to|for|until|in? today", becomes("base", "latest")),
        Rule("today MONEY", becomes("base", "latest")),
        Rule("TODAY", becomes("latest")),
        Rule("in YEAR money", becomes("base")),
        Rule("between years? of? YEAR and of? YEAR", _pair, "compare difference", unless="series"),
        Rule("between years? of? YEAR and|to|until of? YEAR", _span),
        Rule("of|from|since YEAR to|until of? YEAR", _span),
        Rule("YEAR to YEAR", _pair, "compare", unless="series"),
        Rule("YEAR to|until of? YEAR", _span),
        Rule("YEAR dash YEAR|NUMBER", _span),
        Rule("YEAR slash YEAR", _apart, unless="compare"),
        Rule("since of? YEAR onwards?", since),
        Rule("YEAR onwards", since),
        Rule("from YEAR to latest", since),
        Rule("above|below SERIES|FUNCTION|AREA", keep),
        Rule("of YEAR AND YEAR", keep),
        Rule("in|to|with|for|by|comma|dash real|prices of YEAR", becomes("base")),
        Rule("real|base prices? to|for|until prices? of? YEAR money?", becomes("base")),
        Rule("base of|stop? YEAR", becomes("base")),
        Rule("real|comma|dash YEAR money", becomes("base")),
        Rule("YEAR prices of? YEAR", becomes("base")),
        Rule("YEAR for YEAR", becomes("base"), "real", unless="change series compare"),
        Rule("YEAR for YEAR", _pair),
    )


_STATE = "STATE|CITY_OR_STATE"
_TOWN = "PLACE|CITY_OR_STATE"
_PLACES = (
    Rule("region_word of? REGION", keep),
    Rule("REGION region_word", keep),
    Rule("speaker to? place|unknown", keep),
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
_NEGATIONS = (
    Rule("START|COMMA not comma|stop", keep),
    Rule("INSTEAD|EXCEPT|NOT of|in|with|to|by|for|per|prices|town", keep),
    Rule("INSTEAD|EXCEPT spend of|in|with|prices?", keep),
    Rule("FUNCTION most|least FUNCTION", lambda a, b: [a, Term("unsupported", "sum", "+"), b]),
    Rule("LEAST PLACE", _without, "capitals towns"),
    Rule(f"NOT|INSTEAD|EXCEPT {_PART}", _without),
    Rule("EXCEPT_PLACE|EXCEPT_YEAR and|comma of? PLACE|YEAR", _also_without),
    Rule("NOT_REAL|EXCEPT_REAL per|by|in|of? real", keep),
)
_RANKINGS = (
    Rule("per|by AREA", becomes("areas"), unless="function"),
    Rule("per AREA", becomes("unsupported", "denominator"), unless="two_functions"),
    Rule("per|by TOWN", becomes("towns"), unless="place"),
    Rule("per|by CAPITAL", becomes("capitals"), unless="place"),
    Rule("per FUNCTION|NEAR", becomes("unsupported", "denominator"), unless=RANKING),
    Rule("who TOWNS|CAPITALS|AREAS", keep),
    Rule("RANK|MOST|LEAST|WHO of? NUMBER", _limit),
    Rule("NUMBER TOWNS|CAPITALS|AREAS|MOST|LEAST|THAN", partial(_limit, None), RANKING),
    Rule("number TOWNS|CAPITALS|YEARS", keep, "place", unless=RANKING),
    Rule("ORDINAL", partial(_limit, None), "most least rank position"),
    Rule("above|below PLACE", lambda place: [Term("versus"), place]),
)
