"""Rules for what is held against what: changes, stages, and "more in A than in B"."""

from agent.budget.planner.grammar.rules import RANKING, Rule, becomes, keep
from agent.budget.planner.vocabulary import Term

_COMPARED = ("year", "function", "stage", "place")
_BEFORE_A_YEAR = {"in", "of", "to", "spend", "invest"}


def _outpaced(phrase: Term) -> list[Term]:
    return [Term("real", "", phrase.text), phrase._replace(kind="change")]


def _share_change(phrase: Term) -> list[Term]:
    return [Term("share", "", phrase.text), phrase._replace(kind="change")]


def _executed(share: Term, stage: Term) -> list[Term]:
    return [share._replace(kind="execution"), stage]


def _unspent(phrase: Term) -> list[Term]:
    return [Term("gap", "", phrase.text), Term("and"), phrase._replace(kind="stage")]


def _largest_share(part: Term) -> list[Term]:
    return [Term(part.value, "", part.text), Term("share", "", part.text)]


def _weighted(word: Term) -> list[Term]:
    return [word._replace(kind="mean"), word]


COMPARISONS = (
    Rule("FAVOURS", becomes("share"), "function, most least"),
    Rule("FAVOURS", lambda verb: [verb._replace(kind="part", value="most")]),
    Rule("PART", _largest_share, "function"),
    Rule("PART", lambda part: [Term(part.value, "", part.text)]),
    Rule("MOST|LEAST of BUDGET", lambda a, b: [a, b._replace(kind="share"), b], "function"),
    Rule("WEIGHTED", _weighted, unless="mean"),
    # "A execução orçamentária de Natal" is its spending, but "a pior" is a rate.
    Rule("EXECUTING", becomes("execution"), f"{RANKING} best rate percent share moved mean"),
    Rule("EXECUTING", becomes("spend")),
    Rule("RATE of STAGE", _executed),
    Rule("rate", keep, "change outpaced execution share percent"),
    Rule("STAGE slash STAGE", lambda one, other: [Term("execution"), one, other], RANKING),
    # In "ganhou ou perdeu verba" the first verb orders nothing.
    Rule("most versus CHANGE|SHARE_CHANGE|OUTPACED", lambda either: [either._replace(value="")]),
    # "Cresceu abaixo da inflação" is a fall.
    Rule("change", keep, "outpaced"),
    Rule("OUTPACED", _outpaced),
    Rule("SHARE_CHANGE", _share_change),
    # "A maior evolução" is the largest change.
    Rule("MOST|LEAST SERIES", becomes("change", "up")),
    Rule("SERIES MOST|LEAST", lambda series, most: [most, Term("change", "up", series.text)]),
    Rule("CHANGE versus CHANGE", lambda one, _: [one._replace(value="")]),
    Rule("CHANGE in|of? RANK|POSITION", lambda a, rank: [a._replace(kind="moved"), rank], "place"),
    Rule("CHANGE most|least? in? POSITION", becomes("unplaced")),
    Rule("CHANGE in RANK", becomes("unplaced")),
    Rule("MOVED", becomes("change", ""), unless="rank position capitals"),
    Rule("UNSPENT", _unspent),
    # "Quanto disso foi pago?"
    Rule("SHARE STAGE", _executed, unless="function areas area two_stages"),
    Rule("MOST versus LEAST", lambda most, _: [most._replace(kind="compare")], "place"),
    Rule("BEST", becomes("most"), "execution"),
    Rule("BEST", becomes("unsupported", "kind")),
    Rule("TOTAL AND|COMMA in? PER_CAPITA", lambda a, b, c: [a._replace(kind="absolute"), b, c]),
    Rule("PER_CAPITA AND in? TOTAL", becomes("absolute")),
)


def with_exceeding(terms: list[Term]) -> list[Term]:
    """In "mais em 2024 do que em 2023" the word `mais` orders nothing: it compares the two.

    It becomes `exceeds`, and `menos` becomes `trails`, with the kind compared as its value.
    """
    kinds = [term.kind for term in terms]
    for at in (at for at, kind in enumerate(kinds) if kind in ("most", "least")):
        if "than" not in kinds[at:] or "change" in kinds or kinds[at + 1] == "share":
            continue
        than = kinds.index("than", at)
        if {"most", "least"} & {*kinds[than + 1 : than + 2]}:
            continue  # in "a que menos gasta" the word `que` compares nothing
        after = [kind for kind in kinds[than:] if kind in (*_COMPARED, "shift", "spend", "stop")]
        compared = next((kind for kind in after if kind != "spend"), "stop")
        compared = "year" if compared == "shift" else compared
        if compared == "year" and "year" not in kinds[:than] and "shift" not in after:
            if not {*kinds[than + 1 : kinds.index("year")]} <= _BEFORE_A_YEAR:
                continue
            terms.append(Term("latest"))  # "gasta mais do que em 2020?"
        elif compared not in _COMPARED or compared not in kinds[:than]:
            continue
        terms[at] = Term("trails" if kinds[at] == "least" else "exceeds", compared, terms[at].text)
    return terms
