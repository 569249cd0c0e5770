"""Turns of phrase by which an answer about spending changes what a number stands for."""

import re
from collections.abc import Collection
from dataclasses import replace

from agent.grounding.layout import Layout
from agent.grounding.numbers import PER_PERSON, Number
from agent.grounding.quantities import Period

# Percentages that the law sets, with the function that each is about. No tool returns them.
_LEGAL = {"15": "10", "25": "12", "70": "12", "54": None, "60": None}
_LAW_BEFORE = re.compile(
    r"(?:minim|piso|constitui|\blei\b|\blc\b|\blrf\b|limite|exig|obrig|pelo menos|ao menos"
    r"|at least|requir|\blaw\b|floor)[^;]{0,110}$"
)
_LAW_AFTER = re.compile(
    r"[ *]*(?:(?:e|and) \d+%)?[ *]*(?:\(|d[aeo]s? |of )?(?:(?:sua|suas|its|their|own|tax) )*"
    r"(?:receita|impostos|arrecada|constitu|exigid|previst|minim|legal|revenue|requir)"
)
_STANDING_COUNTS = re.compile(
    r"5[.,]?5(?:6[89]|7[01])\W+(?:municip|cidades|prefeituras|brazilian|cities|towns)"
    r"|2[67]\W+(?:capita|estados|state|unidades)|28\W+(?:func|areas)"
)
_HUNDRED = re.compile(r"\b(?:cada|every)[ *]+(?:r\$ ?)?100(?:[.,]00)?\b")
_PROPORTION = re.compile(
    rf"{_HUNDRED.pattern}"
    r"|(?:r\$ ?)?\b\d (?:em|de|a|in|of) (?:cada|every) (?:r\$ ?)?\d\d?\b(?![.,]\d)"
)
_SPENT = re.compile(r"(?:ou|aram|spent|paid|was|foi|(?:foi|e|gasto) de) $")
# "O gasto per capita de Recife em 2024 foi de": what follows is per inhabitant.
_SAME_SUBJECT = r"(?:, em \d{4},|(?!total|popula|calcul|divid)[^\n$,.;:|])*"
_PER_PERSON_IS = re.compile(
    rf"(?:^|[.;,] ){_SAME_SUBJECT}{PER_PERSON.pattern}"
    rf"(?:[ *]*:|{_SAME_SUBJECT} (?P<verb>foi(?: de)?|e de|was|is):?)[ *]+(?:cerca de |about )?$"
)
_EACH_PERSON = re.compile(r"^\W*(?:cada|each) (?:habitante|morador|cidadao|resident)\b[^,\d]*$")
_DIVIDED = re.compile(r"[ *]*(?:\([^()]*\) )?(?:[/÷]|divid|over )")
_PERIOD_IS = re.compile(r"\b(?:(?P<month>mensal)|diario)(?: foi)? de[ *]+$")
_PERIODS = {
    "month": re.compile(r"\bmes\b|mensa[il]|month"),
    "day": re.compile(r"\bdia\b|diari[ao]|\bday\b|daily"),
}
_SUBJECTS = re.compile(
    r"\b(?:(?P<other>receitas?|arrecad\w+|impostos|revenues?|collected|orcad[oa]|dotacao"
    r"|folha de \w+|salarios|payroll|pib|gdp|deficit|superavit)"
    r"|gast\w+|despes\w+|liquid\w+|empenh\w+|pag\w+|spen\w+|expend\w+|paid|committed)\b"
)
_IS_OF = re.compile(r"[ *]*(?:d[eoa]s?|em|com|of|in|on)(?: sua| its| the)? ")
_PART_OF_YEAR = re.compile(r"\b(?:n[oa]|in the) \w+ (?:(?:se|tri|bi|quadri)mestre|half|quarter)")
_POINTS = re.compile(r"(?:pontos? percent|p\.? ?p\b|percentage point)")
_AVERAGE = re.compile(
    r"\b(?:em media|on average)\b(?!, (?:out )?(?:of|d[eo]s?)\b)"
    r"|\b(?:media|average)(?: \w+){0,5} (?:de|of|was)[ *]+$"
)
_ALL = re.compile(r"\b(?:tod[ao]s|all|every|nenhum\w*|none)\b")
_NONE_REACHES = re.compile(
    r"\b(?:nenhum\w*|none)(?: \w+){0,2} (?:cheg|pass|reach|exceed)\w*(?: a| de)? $"
)
_ALL_OF = re.compile(
    r"\b(?:tod[ao]s [ao]s|all(?: the)?|medi(?:an)?a d[ao]s|(?:mean|average|median) of the)[ *]+$"
)
_WEIGHTED = re.compile(r"(?P<not>(?:nao|not|sem)[ -]|un)?(?:ponder|weight)|(?P<simple>simples?\b)")
_OF_HOW_MANY = re.compile(
    r"[ *]*(?:capitais |municipios )?(?:d[eao]s?|(?:out )?of(?: the)?)[ *]+\d"
)
_FROM_WHICH_END = re.compile(
    r"[ *]*(?:(?:capital|cidade|municipio|com|o|a) )*"
    r"(?:(?P<lowest>menor|mais baix|pior|que menos|de baixo|lowest|smallest)"
    r"|maior|mais alt|que mais|highest|largest)"
)


def is_named_as_law(figure: Number, layout: Layout, functions: Collection[object]) -> bool:
    """`functions` are those named beside it: 15% is not the minimum for education."""
    if figure.unit != "percent" or figure.digits not in _LEGAL:
        return False
    if functions and _LEGAL[figure.digits] not in (None, *functions):
        return False
    before = layout.lead(figure)
    if _LAW_BEFORE.search(before) or _LAW_AFTER.match(layout.after(figure)):
        return True
    first = next(one for one in layout.figures if one.text == figure.text)
    refers_back = figure.hedge in ("above", "below") or re.search(r"\b(?:[ad]?os|the) $", before)
    return bool(refers_back) and first.start < figure.start and is_named_as_law(first, layout, ())


def is_standing_count(figure: Number, layout: Layout, is_ranked: bool) -> bool:
    """How many municipalities, capitals or functions there are."""
    if is_ranked and figure.digits == "27" and "brasilia" not in layout.text:
        return False  # a ranking of the capitals has 26
    if is_ranked and is_called_all(figure, layout):
        return False  # then it must be how many were counted
    return bool(_STANDING_COUNTS.match(layout.text, figure.start))


def is_in_a_proportion(number: Number, folded: str) -> bool:
    """The 100 of "in every R$ 100", and both terms of "R$ 1 in every R$ 3"."""
    phrases = _PROPORTION.finditer(folded, max(0, number.start - 25), number.end + 25)
    return any(phrase.start() <= number.start and number.end <= phrase.end() for phrase in phrases)


def is_amount_like_a_year(number: Number, folded: str) -> bool:
    """There is a year in "em 2024 por habitante", and a figure in "gastou 2024 por habitante"."""
    before = folded[max(0, number.start - 160) : number.start].rpartition("\n")[2]
    if not number.is_year or not _SPENT.search(before):
        return False
    return number.per_person or bool(_PER_PERSON_IS.search(before))


def as_announced(figure: Number, layout: Layout) -> Number:
    """With the unit that its sentence gave it beforehand."""
    sentence = layout.sentence(figure)
    before = layout.text[max(sentence[0], figure.start - 160) : figure.start]
    if _NONE_REACHES.search(before):
        return replace(figure, hedge="below")
    is_small = bool(figure.readings) and figure.readings[0] < 100
    if figure.unit == "money" and is_small and _HUNDRED.search(layout.text, *sentence):
        return replace(figure, unit="percent")
    if figure.unit not in ("money", "plain") or _DIVIDED.match(layout.after(figure)):
        return figure
    if period := _PERIOD_IS.search(before):
        figure = replace(figure, period="month" if period["month"] else "day")
    announced = PER_PERSON.search(before) and _PER_PERSON_IS.search(before)
    if _EACH_PERSON.search(before):
        return replace(figure, per_person=True)
    if announced and (figure.unit == "money" or announced["verb"] in ("foi de", "e de")):
        return replace(figure, per_person=True)
    return figure


def is_in_points(figure: Number, layout: Layout) -> bool:
    return bool(_POINTS.match(layout.after(figure)))


def is_called_an_average(figure: Number, layout: Layout) -> bool:
    return bool(_AVERAGE.search(layout.before(figure)))


def names_period(words: str, period: Period) -> bool:
    return bool(_PERIODS[period].search(words))


def other_subject(figure: Number, layout: Layout) -> str | None:
    """Revenue, a quarter or the like, if that is what the figure is called."""
    after = layout.after(figure)
    of = _IS_OF.match(after)
    following = _SUBJECTS.match(after, of.end()) if of else None
    before = layout.clause(figure)[0], figure.start
    # "Administração de Receitas" is an account of spending.
    words = " ".join(layout.without_names(span) for span in (layout.heading(figure), before))
    preceding = _SUBJECTS.finditer(words)
    nearest = following or next(reversed(list(preceding)), None)
    if nearest and nearest["other"]:
        return nearest["other"]
    part = _PART_OF_YEAR.search(layout.label(figure))
    return part[0] if part else None


def asks_of_other_subject(question: str) -> bool:
    return any(subject["other"] for subject in _SUBJECTS.finditer(question))


def speaks_of_money(question: str) -> bool:
    return bool(_SUBJECTS.search(question))


def is_said_of_all(figure: Number, layout: Layout) -> bool:
    return figure.hedge in ("above", "below") and bool(_ALL.search(layout.before(figure)))


def is_called_all(count: Number, layout: Layout) -> bool:
    before = layout.text[max(0, count.start - 20) : count.start]
    return bool(_ALL_OF.search(before) or re.match(r"\w+, (?:tod[ao]s|all)\b", layout.after(count)))


def is_called_weighted(figure: Number, layout: Layout) -> bool | None:
    """By the last word before it, or else by its clause and heading."""
    before = list(_WEIGHTED.finditer(layout.lead(figure)))
    word = before[-1] if before else _WEIGHTED.search(layout.label(figure))
    return not (word["not"] or word["simple"]) if word else None


def is_listed_per_person(figure: Number, layout: Layout) -> bool:
    """By its column's heading, or by the line that introduces a list of single figures."""
    if heading := layout.words(layout.heading(figure)):
        return bool(PER_PERSON.search(heading))
    title, row = layout.words(layout.title(figure)), layout.words(layout.sentence(figure))
    is_alone = len(layout.clauses(figure)[0]) == 1 and not _SUBJECTS.search(row)
    return is_alone and "total" not in title + row and bool(_PER_PERSON_IS.search(f"{title} "))


def is_first_of_pair(figure: Number, layout: Layout) -> bool:
    """The 11 of "11 das 26"."""
    return bool(_OF_HOW_MANY.match(layout.text, figure.end))


def counts_from_lowest(figure: Number, layout: Layout) -> bool | None:
    end = _FROM_WHICH_END.match(layout.after(figure))
    return bool(end["lowest"]) if end else None
