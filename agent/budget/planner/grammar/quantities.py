"""Rules for numbers: population bands, codes, and what a figure is divided by."""

import re
from decimal import Decimal

from agent.budget.planner.grammar.rules import Rule, becomes, keep
from agent.budget.planner.vocabulary import Term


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


QUANTITIES = (
    Rule("NUMBER SCALE", _scaled),
    Rule("SCALE", becomes("number")),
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
