"""The grammar: rules, in order, that join a question's phrases into its parts."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise

from agent.budget.planner.grammar.comparisons import COMPARISONS, with_exceeding
from agent.budget.planner.grammar.cues import without_fillers
from agent.budget.planner.grammar.places import PLACES
from agent.budget.planner.grammar.quantities import QUANTITIES
from agent.budget.planner.grammar.rules import RANKING, Action, Rule, apply, becomes, keep, stray
from agent.budget.planner.grammar.years import year_rules
from agent.budget.planner.kinds import kinds
from agent.budget.planner.vocabulary import Term

_OBJECTS = {(kind, "aside") for kind in ("with", "in", "of", "spend")}
_OBJECTS |= {("with", "filler"), ("aside", "spend")}
_PART = "STAGE|FUNCTION|YEAR|PLACE|PER_CAPITA|REAL|NOMINAL|TOTAL|ABSOLUTE|SHARE"
_CONTENT = kinds(
    "place city_or_state capital capitals function year stage spend per_capita share "
    "most least change"
)


def parse(terms: Sequence[Term], this_year: int) -> list[Term]:
    """The terms with fillers gone and phrases joined, and some marks that rules can test for."""
    meaningful = [Term("start"), *_doubting_asides(without_fillers(terms))]
    pairs = set(pairwise(term.kind for term in terms))
    if pairs & _OBJECTS and not any(term.kind == "compare" for term in terms):
        meaningful.append(Term("some_object"))  # "gasto com ajuda" is not the total
    for kind in ("function", "year", "stage"):
        if sum(term.kind == kind for term in terms) > 1:
            meaningful.append(Term(f"two_{kind}s"))
    rules = (*_ACCOUNTS, *_ASIDES, *QUANTITIES, *year_rules(this_year), *PLACES, *_NEGATIONS)
    parts = with_exceeding(apply((*rules, *COMPARISONS, *_RANKINGS), meaningful))
    # A rule that lost a year would have the answer fall back on the latest.
    kept = " ".join(f"{part.value} {part.text}" for part in parts)
    lost = [term for term in terms if term.kind == "year" and term.value not in kept]
    return parts + [term._replace(kind="unplaced") for term in lost]


def _doubting_asides(terms: list[Term]) -> Iterator[Term]:
    """Small talk stands around a question. Between its parts, a word may change what is asked."""
    for _, group in groupby(terms, lambda term: term.kind in ("comma", "stop", "dash")):
        clause = list(group)
        content = [at for at, term in enumerate(clause) if term.kind in _CONTENT]
        for at, term in enumerate(clause):
            is_inside = term.kind == "aside" and content and content[0] < at < content[-1]
            yield term._replace(kind="unplaced") if is_inside else term


def _closest(word: Term) -> list[Term]:
    return [word._replace(kind="function"), Term("remark", "closest", word.text)]


def _within(area: Term) -> Term:
    return area._replace(kind="subarea" if area.kind == "area" else "subareas")


def _without(negation: Term, term: Term) -> list[Term]:
    how = "except" if negation.kind in ("except", "least") else "not"
    return [term._replace(kind=f"{how}_{term.kind}")]


def _also_without(first: Term, term: Term) -> list[Term] | None:
    return [first, term._replace(kind=first.kind)] if first.kind == f"except_{term.kind}" else None


def _opposite(change: Term) -> list[Term] | None:
    way = {"up": "down", "down": "up"}.get(change.value)
    return [change._replace(value=way)] if way else None


def _marked(kind: str) -> Action:
    """An action that keeps the terms in capitals, and adds a mark after them."""
    return lambda *terms: [*terms, Term(kind, "", terms[-1].text)]


def _population_used(who: Term, population: Term) -> list[Term]:
    return [who, population._replace(kind="about", value="population")]


def _each_town(per: Term, noun: Term) -> list[Term]:
    return [noun._replace(kind=f"{noun.kind}s"), Term("each_town", "", f"{per.text} {noun.text}")]


def _which(mark: Term, word: Term, noun: Term) -> list[Term]:
    return [mark, word._replace(kind="who"), noun]


def _which_of(who: Term, many: Term) -> list[Term]:
    return [who._replace(value="many"), many]


def _limit(before: Term | None, number: Term, after: Term | None = None) -> list[Term] | None:
    if not number.value.isdigit() or int(number.value[:9]) == 0:
        return None
    kind = "nth" if number.kind == "ordinal" else "limit"
    return keep(before, Term(kind, number.value[:9], number.text), after)


_ACCOUNTS = (
    Rule("CLOSEST", _closest),
    Rule("BOTH_DEBTS", becomes("function", "servico_da_divida"), "function"),
    Rule("except spend? intra", keep),
    Rule("total of? spend? INTRA", becomes("function", "intra")),
    Rule("INTRA", becomes("function", "intra"), "share percent represents"),
    Rule("INTRA", becomes("function", "intra"), unless="total also"),
    Rule(
        "WHO|THAN|MOST|LEAST AREA|AREAS of|in|inside FUNCTION", lambda a, b, it: [a, _within(b), it]
    ),
    Rule("area of? FUNCTION", keep),
    Rule("inside FUNCTION", lambda it: [Term("subarea"), Term("in"), it], "most least"),
    Rule("INSIDE", becomes("in")),
)
_ASIDES = (
    Rule("FUNCTION of|and|for? ASIDE", becomes("unplaced")),
    Rule("BESIDES FUNCTION", lambda _, it: [Term("except"), it], unless="two_functions"),
    Rule("besides FUNCTION and of? FUNCTION", lambda *both: [Term("except"), *both]),
    Rule("BESIDES", becomes("and")),
    Rule("SPEND ASIDE", becomes("unplaced"), "function"),  # "gasto necessário"
    Rule("WITH|IN ASIDE of? FUNCTION", lambda a, aside, b: [a, aside._replace(kind="unplaced"), b]),
    Rule("SPEND|FUNCTION|YEAR|PLACE WITH ASIDE", becomes("unplaced"), "function"),
    Rule("per ASIDE", becomes("unsupported", "denominator"), unless="per_capita person"),
    # With no verb of spending, one beside the town may be the question's: "quanto Natal pediu?"
    Rule("PLACE ASIDE", becomes("unplaced"), unless="spend invest stage population"),
    Rule("aside", keep),
)
_NEGATIONS = (
    Rule("START|COMMA not comma|stop", keep),
    Rule("INSTEAD|EXCEPT|NOT of|in|with|to|by|for|per|prices|town", keep),
    Rule("INSTEAD|EXCEPT spend of|in|with|prices?", keep),
    Rule("FUNCTION most FUNCTION", lambda a, b: [a, Term("plus"), b]),
    Rule("FUNCTION least FUNCTION", lambda a, b: [a, b._replace(kind="except_function")]),
    Rule("PLUS", lambda plus: [plus._replace(kind="sum"), Term("and")]),
    Rule("not|except spend? with|in|of? NOTHING", keep),
    Rule("NOT SPEND", lambda no, verb: [verb, no._replace(kind="nothing")], "capitals towns"),
    Rule("since PLACE", lambda place: [Term("except"), place], "most least, capital town"),
    Rule("LEAST PLACE", _without, "capitals towns"),
    Rule(f"NOT|INSTEAD|EXCEPT {_PART}", _without),
    Rule("EXCEPT_PLACE|EXCEPT_YEAR and|comma of? PLACE|YEAR", _also_without),
    Rule("not|instead percent", keep, "in_reais absolute"),
    Rule("not CHANGE", _opposite, "who, capitals towns", "most least"),
    Rule("NOT_REAL|EXCEPT_REAL per|by|in|of? real", keep),
)
_RANKINGS = (
    Rule("per|by AREA", becomes("areas")),
    Rule("per|by SUBAREA", becomes("subareas")),
    Rule("SHARE of per? CAPITAL|TOWN|REGION_WORD|STATE_WORD", _marked("of_group"), unless="place"),
    Rule("SHARE|SPEND|TOTAL|BUDGET of CAPITALS|TOWNS", _marked("of_group"), "share"),
    Rule("FOR to? FUNCTION", _marked("whole"), "share, capitals towns"),
    Rule("SHARE of FUNCTION IN", _marked("whole"), "capitals towns"),
    Rule("SHARE of? function? in|of change", becomes("unsupported", "share")),
    Rule("per|by REGION_WORD|STATE_WORD", keep),
    Rule("PER|BY TOWN|CAPITAL", _each_town, unless="place mean median"),
    Rule("per|by TOWN", becomes("towns"), unless="place"),
    Rule("per|by CAPITAL", becomes("capitals"), unless="place"),
    Rule("SEPARATELY", becomes("each_town"), "capitals towns"),
    Rule("separately", keep),
    Rule("WHO to? CAPITAL|TOWN|CAPITALS|TOWNS", _marked("each_town"), "region_word state_word"),
    # "Qual a população de Natal usada no per capita?"
    Rule("WHO to? POPULATION", _population_used, "per_capita, place", "spend function stage and"),
    # These order the areas, or the towns by size.
    Rule("POSITION of? FUNCTION", stray, "place", "capitals towns state region country"),
    Rule("most|least POPULATION", becomes("unsupported", "group"), "spend function"),
    Rule("per FUNCTION|NEAR", becomes("unsupported", "denominator"), unless=RANKING),
    Rule("START|STOP|COMMA in? THAN TOWN|CAPITAL|TOWNS|CAPITALS|AREA|AREAS", _which),
    Rule("WHO TOWNS|CAPITALS|AREAS|SUBAREAS", _which_of),
    Rule("LAST", becomes("least", "many"), "capitals towns number"),
    Rule("RANK NUMBER AND", lambda top, *rest: [Term("most", "many", top.text), *rest], "least"),
    Rule("RANK|MOST|LEAST|WHO of? NUMBER", _limit),
    Rule("NUMBER TOWNS|CAPITALS|AREAS|SUBAREAS|MOST|LEAST|THAN", partial(_limit, None), RANKING),
    Rule("number TOWNS|CAPITALS", keep, "place region", unless=RANKING),
    Rule("ORDINAL", partial(_limit, None), "most least rank position"),
    Rule("WHO to? ORDINAL CAPITAL|TOWN", _limit),
    Rule("above|below PLACE", lambda place: [Term("versus"), place]),
    Rule("PLACE MOST PLACE", lambda one, most, other: [one, most, Term("versus"), other]),
)
