"""Rules for years: relative ones, lists as against ranges, and the base year of real terms."""

from functools import cache

from agent.budget.planner.grammar.rules import Rule, becomes, keep, stray
from agent.budget.planner.vocabulary import Term

MAX_SPAN = 30  # years
PANDEMIC = 2020, 2022  # Brazil ended the emergency in May 2022
TERM = 4  # years; mayors are elected in the years that it divides


def _years(first: int, last: int) -> list[Term]:
    first, last = sorted((first, last))
    if last - first >= MAX_SPAN:
        return [Term("unsupported", "size", f"{first}-{last}")]
    return [Term("span"), *(Term("year", str(year)) for year in range(first, last + 1))]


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


def _before(word: Term, year: Term) -> list[Term]:
    last = int(year.value) - 1
    said = Term("remark", "episode", f"{word.text} {year.text}")
    return [said, Term("series"), *_years(last - TERM + 1, last)]


def _after(year: Term) -> list[Term]:
    return [Term("since"), year._replace(value=str(int(year.value) + 1))]


def _each_on_its_last(first: Term, joiner: Term, last: Term) -> list[Term] | None:
    """ "Cresceu em 2023 e em 2024?" is about two changes."""
    is_next = abs(int(first.value) - int(last.value)) == 1
    return [Term("each_year", "", first.text), first, joiner, last] if is_next else None


def _last(count: Term) -> list[Term] | None:
    is_count = count.value.isdigit() and 0 < int(count.value[:9]) <= MAX_SPAN
    return [count._replace(kind="last_years")] if is_count else None


@cache
def year_rules(this_year: int) -> tuple[Rule, ...]:
    def ago(count: Term) -> list[Term] | None:
        is_count = count.value.lstrip("-").isdigit() and len(count.value) < 3
        return [Term("year", str(this_year - int(count.value)), count.text)] if is_count else None

    def episode(name: Term) -> list[Term]:
        election = (this_year - 1) // TERM * TERM
        years = {
            "pandemic": _years(*PANDEMIC),
            "since_pandemic": [Term("since_year", str(PANDEMIC[0]))],
            "after_pandemic": [Term("since_year", str(PANDEMIC[-1]))],
            "last_term": [Term("term_of_office"), *_years(election - TERM + 1, election)],
            "outbreak": [Term("year", str(PANDEMIC[0]))],
            "election": [Term("year", str(election))],
        }
        return [Term("remark", "episode", name.text), *years[name.value]]

    since = becomes("since_year")
    return (
        Rule("YEARS_AGO", ago),
        Rule("episode", keep, "two_years"),
        Rule("EPISODE", becomes("occasion"), "year", unless="change compare versus"),
        Rule("EPISODE", episode),
        # An occasion only describes the year given. Beside it, it is a second year, and unknown.
        Rule("YEAR and|versus|until|to|for|with in|of|to? OCCASION", becomes("unplaced")),
        Rule("OCCASION and|versus|until|to|for|with in|of? YEAR", stray),
        Rule("than in? OCCASION", becomes("unplaced")),
        Rule("OCCASION", becomes("unplaced"), unless="year"),
        Rule("years BEFORE", becomes("unplaced")),
        Rule("BEFORE YEAR", _before, unless="two_years"),
        Rule("after YEAR", _after, unless="change outpaced compare series"),
        Rule("AFTER", becomes("since")),
        Rule("in YEAR AND in? YEAR", _each_on_its_last, "change"),
        Rule("WORTH_TODAY", becomes("base", "latest")),
        Rule("above YEAR", keep),  # "over 2021-2024"
        Rule("BOTH last years", becomes("last_years", "2")),
        Rule("last NUMBER years", _last),
        Rule("NUMBER last years", _last),
        Rule("in NUMBER years", _last, unless="year ago"),
        Rule("MOST YEARS", becomes("unplaced")),  # "os primeiros anos do mandato"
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
        Rule("number YEARS", keep, "two_years span"),  # they only count the years that are named
        Rule("YEAR slash YEAR", _apart, unless="compare"),
        Rule("of|from|since|between YEAR to|until|and|for latest", since),
        Rule("since of? YEAR onwards?", since),
        Rule("YEAR onwards", since),
        Rule("versus|compare in|to|with? YEAR", since, "change outpaced", "two_years"),
        Rule(
            "of|from YEAR for YEAR", _pair, "change outpaced series compare difference most least"
        ),
        Rule("of YEAR VERSUS|COMPARE of? YEAR", keep),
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
        Rule("TERM_OF_OFFICE of unknown", keep, "span"),  # the mayor's name
        Rule("TERM_OF_OFFICE", becomes("unsupported", "period"), unless="span two_years"),
        Rule("in PRICES|MONEY", becomes("in_reais")),
    )
