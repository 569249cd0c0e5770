"""Rules for years: relative ones, lists as against ranges, and the base year of real terms."""

from functools import cache

from agent.budget.planner.grammar.rules import Rule, becomes, keep
from agent.budget.planner.vocabulary import Term

MAX_SPAN = 30  # years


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


@cache
def year_rules(this_year: int) -> tuple[Rule, ...]:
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
        # Ranges and lists come before base years: "em reais de 2020 a 2024" has no base.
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
        Rule(
            "base stop? YEAR", keep, unless="real two_years"
        ),  # in a formal request, the ano-base is the year
        Rule("base of|stop? YEAR", becomes("base")),
        Rule("real|comma|dash YEAR money", becomes("base")),
        Rule("YEAR prices of? YEAR", becomes("base")),
        Rule("YEAR for YEAR", becomes("base"), "real", unless="change series compare"),
        Rule("YEAR for YEAR", _pair),
    )
