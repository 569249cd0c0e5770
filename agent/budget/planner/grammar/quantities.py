"""Rules for numbers: population bands, thresholds, codes, and what a figure is divided by."""

import re
from decimal import Decimal

from agent.budget.planner.grammar.rules import Rule, becomes, keep
from agent.budget.planner.vocabulary import Term
from agent.grounding.numbers import find_numbers

_SIDE = "ABOVE|BELOW|AT_LEAST|AT_MOST"

_IN_MONEY = "per_capita prices money base real spread"


def _quantity(number: Term) -> int:
    return int(_decimal(number.value))


def _decimal(digits: str) -> Decimal:
    """1.500 and 1,500 are whole numbers, and 1,5 has a fraction."""
    readings = (reading for number in find_numbers(digits[:20]) for reading in number.readings)
    return max(readings, default=Decimal(0))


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


def _threshold(side: Term, number: Term, percent: Term | None = None) -> list[Term]:
    """Both ends are strict, so "at least 10" is "above 9.99"."""
    kind = "floor" if side.kind in ("above", "at_least", "most") else "ceiling"
    margin = {"at_least": Decimal("-0.01"), "at_most": Decimal("0.01")}.get(side.kind, 0)
    limit = Term(kind, f"{_decimal(number.value) + margin:f}", f"{side.text} {number.text}")
    return [limit, percent or Term("in_reais", "", limit.text)]


def _between(low: Term, high: Term, percent: Term | None = None) -> list[Term] | None:
    if not high.text[-1].isdigit() and low.text[-1].isdigit():
        return None  # "entre R$ 1 e 2 bilhões" leaves a scale unsaid
    return [_threshold(Term("at_least"), low)[0], *_threshold(Term("at_most"), high, percent)]


def _against(side: Term, centre: Term) -> list[Term]:
    kind = "floor" if side.kind in ("above", "most") else "ceiling"
    return [Term(kind, centre.kind, side.text), centre]


def _of_every_hundred(number: Term) -> list[Term] | None:
    return [Term("share", "", number.text), Term("whole")] if number.value == "100" else None


def _share_of(word: Term, whole: Term) -> list[Term]:
    return [word._replace(kind="share"), whole]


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


QUANTITIES = (
    Rule("REAIS_SIGN YEAR", becomes("number")),
    Rule("REAIS_SIGN", becomes("prices")),
    Rule("NUMBER SCALE", _scaled),
    Rule("SCALE", becomes("number")),
    Rule("per prices NUMBER", _of_every_hundred),
    Rule("per NUMBER prices|money", _of_every_hundred),
    Rule("per NUMBER", becomes("unsupported", "denominator")),
    Rule("per UNKNOWN", becomes("unsupported", "denominator"), "place"),
    Rule("PER|BY count POPULATION", keep),
    Rule("per|by|slash PERSON|POPULATION", becomes("per_capita")),
    Rule("between|of|from NUMBER and|to|until|dash NUMBER of? population", _band),
    Rule("population of? between|from? NUMBER and|to|until|dash NUMBER of? population?", _band),
    Rule("NUMBER to|until|dash NUMBER of? population", _band),
    Rule("ABOVE|BELOW|AT_LEAST|AT_MOST|UNTIL|SINCE NUMBER of? population", _bound),
    Rule("population of? ABOVE|BELOW|AT_LEAST|AT_MOST|UNTIL NUMBER of? population?", _bound),
    Rule("NUMBER of? population OR_MORE", lambda number, side: _bound(side, number)),
    Rule("NUMBER OR_MORE population", lambda number, side: _bound(side, number)),
    Rule("between prices NUMBER and prices? NUMBER", _between),
    Rule("between NUMBER percent? and NUMBER PERCENT", _between),
    Rule(f"{_SIDE} prices? NUMBER PERCENT?", _threshold),
    Rule("MOST|LEAST than prices NUMBER", _threshold),
    Rule("MOST|LEAST than NUMBER PERCENT", _threshold),
    Rule("ABOVE|BELOW of|to? MEAN|MEDIAN", _against),
    Rule("MOST|LEAST than to? MEAN|MEDIAN", _against),
    Rule("either_side of|to|than? MEAN|MEDIAN", keep),
    Rule("START|COMMA|WHO|SPEND either_side STOP|COMMA", keep),  # "quanto foi, mais ou menos?"
    Rule("EITHER_SIDE", becomes("compare")),
    # The figure that someone claimed: the answer gives the true one.
    Rule("number PERCENT?", keep, "said claim", unless="limit rank"),
    Rule("SPEND prices NUMBER", lambda verb, _: [verb], "place, function", "capitals towns who"),
    Rule("PERSON", becomes("per_capita")),
    Rule("COUNT of? TOWNS|CAPITALS", lambda count, towns: [count._replace(kind="how_many"), towns]),
    Rule("count POPULATION|PRICES|MONEY|PERCENT|POINTS", keep),
    Rule("count", keep, "whole"),  # "de cada R$ 100, quantos…?"
    Rule("COUNT", becomes("unsupported", "count")),
    Rule("PERCENT|SHARE of capitals|towns than", becomes("unsupported", "share")),
    Rule("PERCENT of BUDGET|TOTAL|STAGE", _share_of),
    Rule("PERCENT", becomes("share"), unless="change difference times outpaced"),
    Rule("REPRESENTS", becomes("share"), unless=f"{_IN_MONEY} change times"),
    Rule("REPRESENTS of|in BUDGET|TOTAL", _share_of),
    Rule("represents", keep),
    Rule("NUMBER", _code),
    Rule("area|areas? NUMBER dash FUNCTION", _function_number),
    Rule("FUNCTION dash area|search? NUMBER", lambda name, code: _function_number(code, name)),
    Rule("area search? NUMBER", _function_number),
)
