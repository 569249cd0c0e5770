"""Where a text names a town, a year, a stage, an account, or the prices that a figure is in."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, cast

from agent.budget.facts import Axis
from agent.budget.figures import INTRA_BUDGET, TOTAL, WITH_INTRA_BUDGET, Account, Town
from agent.budget.prose.towns import known_towns, other_towns
from agent.budget.vocabulary import phrases
from agent.grounding.numbers import Number
from agent.grounding.words import fold

Dimension = Axis | Literal["population_year", "prices", "price_year"]
Meaning = tuple[Dimension, frozenset[object]]

REAL, NOMINAL = "real", "nominal"
_LONGEST_PHRASE = 8  # words
_WORD = re.compile(r"[a-z]+|\d\d\.\d{3}\b")
_BETWEEN_WORDS = re.compile(r"[ ,&'-]{1,3}")
# These hold a function's or a stage's name, and mean something else.
_NO_LABEL = (
    "administracao municipal",
    "administracao publica",
    "city administration",
    "municipal administration",
    "restos a pagar",
)
_POPULATION_YEAR = re.compile(
    r"(?:popula\w+|estimat\w+|cens[ou]s?|ibge)(?:\W+(?:d[eoa]|em|para|of|in|for|demografico))*\W+$"
)
_POPULATION_AFTER = re.compile(r"\)? (?:ibge )?(?:population|estimate|census)")
_AFTER_PEOPLE = re.compile(r"[ *]*(?:hab\w*\.?)?[ *]*(?:\(|de |of )(?:[a-z]+ ){0,2}")
_PRICE_YEAR = re.compile(
    r"(?:precos|reais|em valores|a valores|moeda|r\$|constantes|base)"
    r"(?: medios| constantes| de| em|:)* \(?$"
    r"|(?:ipca|corrigid\w+|atualizad\w+)\)?,? (?:para|ate|a valores de|medio de|to) $"
)
_PRICE_AFTER = re.compile(r" (?:prices|money|reais|terms|brl)")
_PRICES = re.compile(
    r"""\b(?: (?P<nominal> nomina\w+ | correntes | [dn]a\ epoca | at\ the\ time | current\ prices
            | (?:sem|nao|not|without|before|antes\ d[ae])(?:\ \w+){0,2}
              \ (?:corr[ei][cg]\w+|descont\w+|adjust\w+|inflacao|inflation)(?:\ \w+){0,2} )
          | (?:valor\w*|termos|crescimento|alta|queda|aumento|variacao|ganho)\ rea(?:l|is)
          | (?<!\bum\ )(?<!\d\ )(?<!cada\ )real | corrigid\w+ | deflacionad\w+ | ipca
          | (?:descont\w+|acima|abaixo)\ d?a\ inflacao
          | inflation.adjusted | (?:for|after)\ inflation
        )\b""",
    re.VERBOSE,
)
_OTHER_YEAR = re.compile(
    r"\b(?:(?P<next>ano (?:seguinte|depois)|(?:following|next) year|year later)"
    r"|ano (?:anterior|antes)|(?:previous|prior) year|year (?:before|earlier))\b"
)
_INTRA = re.compile(r"\b(?:intra-?(?:orcament\w+|budget\w*)|entre (?:os )?orgaos)")
_UNPAID = re.compile(r"\b(?:(?:deix\w+ de|(?<!restos )a|por|sem|falt\w+) pagar|unpaid)\b")
_NOT = re.compile(
    r"\b(?:(?:nao|not|sem|without|deix\w+ de|falt\w+)(?: (?:fo\w+|ser|yet|been))* |a )$"
)
_BASE = re.compile(
    r"\b(?:que|than|relacao|ante|frente|compara\w+|sobre|vs|versus|contra|acima|abaixo|super\w+"
    r"|inferior|above|below|outspent|desde|since|from)\.?(?:[ *]+(?:[ao]s?|aos?|d[eoa]s?|em|n[oa]"
    r"|com|valor|gasto|total|the|in|of|to|with|that|[mb]il\w+|r\$|[\d.,]+))*[ *]+$"
)


@dataclass(frozen=True)
class Mention:
    dimension: Dimension
    start: int
    end: int
    labels: frozenset[object]  # towns, years, codes, stages; empty for a town that no tool returned
    text: str
    is_base: bool = False  # as Salvador is in "more than Salvador"
    is_negated: bool = False  # as the stage is in "left unpaid"


@dataclass(frozen=True)
class Known:
    """What the tools returned, each with the other names by which it was asked for."""

    towns: Mapping[Town, Collection[str]]
    accounts: Mapping[Account, Collection[str]]
    words: Collection[str]


def find_mentions(
    text: str, numbers: Iterable[Number], known: Known, people: Iterable[Number] = ()
) -> list[Mention]:
    """`people` are the text's populations: a year in brackets after one is that count's year."""
    folded = fold(text)

    def mention(start: int, end: int, meaning: Meaning) -> Mention:
        is_base = bool(_BASE.search(folded, max(0, start - 60), start))
        is_negated = meaning[0] == "stage" and bool(_NOT.search(folded, max(0, start - 30), start))
        return Mention(meaning[0], start, end, meaning[1], text[start:end], is_base, is_negated)

    named = list(known_towns(text, known.towns))
    # A town called Saúde may be the function too, but no word of a longer name is.
    in_names = {(at, town.end - town.start) for town in named for at in range(town.start, town.end)}
    longest = dict(sorted(in_names))
    found = [
        mention(start, end, meaning)
        for start, end, meaning in _phrases(folded, known)
        if longest.get(start, 0) <= end - start
    ]
    towns = [*named, *other_towns(text, named, [(m.start, m.end) for m in found], known.words)]
    found += [mention(town.start, town.end, ("town", town.towns)) for town in towns]
    counted = (_AFTER_PEOPLE.match(folded, number.end) for number in people)
    census_years = {match.end() for match in counted if match}
    for number in (number for number in numbers if number.is_year):
        if dimension := _kind_of_year(folded, number, census_years):
            found.append(mention(number.start, number.end, (dimension, _only(int(number.text)))))
            if dimension == "price_year":
                found.append(mention(number.start, number.end, ("prices", _only(REAL))))
    for match in _OTHER_YEAR.finditer(folded):
        # It counts from the last year named, which may be one that only the question names.
        named_before = [one for one in found if one.dimension == "year" and one.end < match.start()]
        years = max(named_before, key=lambda one: one.start).labels if named_before else ()
        shifted = frozenset(cast(int, year) + (1 if match["next"] else -1) for year in years)
        found += [mention(*match.span(), ("year", shifted))] if shifted else []
    found += [
        mention(*one.span(), ("account", _only(INTRA_BUDGET.code)))
        for one in _INTRA.finditer(folded)
    ]
    for match in _UNPAID.finditer(folded):
        found.append(replace(mention(*match.span(), ("stage", _only("pago"))), is_negated=True))
    for match in _PRICES.finditer(folded):
        found.append(mention(*match.span(), ("prices", _only(NOMINAL if match[1] else REAL))))
    return sorted(found, key=lambda one: one.start)


def _only(label: object) -> frozenset[object]:
    return frozenset([label])


def _words(phrase: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(fold(phrase)))


@cache
def _vocabulary() -> dict[tuple[str, ...], Meaning | None]:
    """Abbreviations are left to questions: in an answer, "seg" or "emp" is likelier a fragment."""
    tables: tuple[tuple[Dimension, str], ...] = (("account", "function"), ("stage", "stage"))
    meanings: dict[tuple[str, ...], Meaning | None] = {
        _words(phrase): (dimension, _only(code))
        for dimension, table in tables
        for phrase, code in phrases(table).items()
        if len(phrase) > 3 and code != "all"
    }
    for phrase, kind in phrases("kinds").items():
        if kind == "with_intra":
            meanings[_words(phrase)] = "account", _only(WITH_INTRA_BUDGET)
    return meanings | dict.fromkeys(map(_words, _NO_LABEL))


@cache
def _openers() -> set[str]:
    return {phrase[0] for phrase in _vocabulary() if phrase}


def _phrases(folded: str, known: Known) -> Iterator[tuple[int, int, Meaning]]:
    """The longest phrase at each word."""
    vocabulary = _vocabulary()
    returned: dict[tuple[str, ...], set[object]] = defaultdict(set)
    for account, asked_as in known.accounts.items():
        for name in (account.name, account.code, *asked_as) if account != TOTAL else ():
            returned[_words(name)].add(account.code)
    words, at = list(_WORD.finditer(folded)), 0
    openers = _openers() | {phrase[0] for phrase in returned if phrase}
    while at < len(words):
        if words[at][0] not in openers:
            at += 1
            continue
        run = words[at : at + 1]
        for word in words[at + 1 : at + _LONGEST_PHRASE]:
            if not _BETWEEN_WORDS.fullmatch(folded, run[-1].end(), word.start()):
                break
            run.append(word)
        phrase = tuple(word[0] for word in run)
        while phrase and phrase not in returned and phrase not in vocabulary:
            phrase = phrase[:-1]
        meaning = vocabulary.get(phrase)
        if phrase and phrase in returned:
            meaning = "account", frozenset(returned[phrase]).union(meaning[1] if meaning else ())
        if meaning:
            yield run[0].start(), run[len(phrase) - 1].end(), meaning
        at += len(phrase) or 1


def _kind_of_year(folded: str, year: Number, census_years: Collection[int]) -> Dimension | None:
    before = folded[max(0, year.start - 40) : year.start]
    if _PRICE_YEAR.search(before) or _PRICE_AFTER.match(folded, year.end):
        return "price_year"
    is_counted = _POPULATION_YEAR.search(before) or _POPULATION_AFTER.match(folded, year.end)
    return "population_year" if is_counted or year.start in census_years else "year"
