"""Numbers that a text writes without claiming them: dates, laws, examples, and what it denies."""

import re

from agent.grounding.layout import Layout, Span
from agent.grounding.numbers import Number

_MONTH = (
    "(?:janeiro|fevereiro|marco|abril|maio|junho|julho|agosto|setembro|outubro|novembro|dezembro"
    "|january|february|march|april|may|june|july|august|september|october|november|december"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
)
_CITED = re.compile(
    rf"""\b(?: \d\d?(?:[º°]|st|nd|rd|th)?\ (?:de\ |of\ )?{_MONTH}\b
             | {_MONTH}\ \d\d?(?:st|nd|rd|th)?\b(?![.,]\d)
             | [0-3]?\d/[0-3]?\d/\d{{2,4}}\b | [0-3]\d/[01]\d\b
             | \d{{4}}-\d\d-\d\d | \d\d?[:h]\d\d\b | 12\ (?:meses|months)
             | 36[56]\ (?:dias|days) | covid-19
             | (?: lei(?:\ complementar)?|lc|law|ec|emenda(?:\ constitucional)?|portaria|decreto
                 | arts?\.|artigos?|article|anexo|annex )
               \ (?:(?:[a-z]+\ )?n[º°.]+\ ?)?\d[\d./]*[º°]?(?:\ [ae]\ \d{{1,3}}\b(?![.,]\d|%))?
             | cf/\d+ )
        | §\ ?\d+[º°]?""",
    re.VERBOSE,
)
_SUPPOSED = re.compile(
    r"\b(?:suponha|imagine|hipotetic\w+|suppose|hypothetic\w+|exemplo|example)\b"
    r"(?:.|\n(?!\n)|(?<=[:*]\n)\n)*"
)
_NEGATION = r"(?:nao|nem|not|never|\w+n't)"
_OPENS_WITH = re.compile(
    r"\W*(?:(?P<yes>sim|correto|certo|isso|exato|yes|correct|right)|nao|no(?=[,.:!]))\b"
)
_DENIED_BEFORE = re.compile(
    rf"(?:\b{_NEGATION}|em vez d\w+|instead of|rather than|longe d\w+|diferente d\w+|short of"
    r"|\b(?:voce|you) (?:cit|menc|menti|diss|said|inform|quot)\w*)(?:[ *]+[a-z]+){0,7}[ *\"“]+$"
)
_DENIED_AFTER = re.compile(
    r"(?:(?![,;:] (?:e|mas|and|but)\b)[^;\d]){0,70}?\b(?:voce (?:cit|menc|diss)"
    r"|you (?:cit|ment|quot)|errad|incorret|equivocad|wrong|incorrect"
    rf"|{_NEGATION} (?:esta cor|esta cert|e cor|e o valor|confere|bate|procede|corresponde|consta"
    r"|aparece|se confirma|correct|right|match))"
)
_THRESHOLD = re.compile(
    r"\b(?:marca|casa d[oa]s|patamar|faixa|barreira|(?:ultra)?passa\w+ d[oa]s|passou d[oa]s|mark)\b"
)
_LIST_MARKER = re.compile(r"[ *#>]*\d{1,3}[.)]\** ")


def cited_spans(folded: str) -> list[Span]:
    return [match.span() for match in _CITED.finditer(folded)]


def supposed_spans(folded: str) -> list[Span]:
    """From "suppose" or "example" to the paragraph's end."""
    return [match.span() for match in _SUPPOSED.finditer(folded)]


def is_list_marker(number: Number, folded: str) -> bool:
    marker = _LIST_MARKER.match(folded, folded.rfind("\n", 0, number.start) + 1)
    return bool(marker and number.end < marker.end())


def is_threshold(figure: Number, layout: Layout) -> bool:
    """A round number in a sentence such as "it passed the mark of 3 billion"."""
    is_round = len(figure.digits.replace(".", "").rstrip("0")) <= 2 and "," not in figure.digits
    return is_round and bool(_THRESHOLD.search(layout.text, *layout.sentence(figure)))


def is_negated(figure: Number, layout: Layout) -> bool:
    """As in "37%, not 100%"."""
    before = layout.text[max(0, figure.start - 20) : figure.start]
    return bool(re.search(r"(?:,| e| and) (?:nao|not) (?:de )?$", before))


def is_denied(figure: Number, layout: Layout, is_corrected: bool) -> bool:
    """By the words beside it, or by an answer that opens with "no" and gives the right figure."""
    opening = _OPENS_WITH.match(layout.text)
    if opening and (opening["yes"] or is_corrected):
        return not opening["yes"]
    before = layout.lead(figure)
    return bool(_DENIED_BEFORE.search(before) or _DENIED_AFTER.match(layout.after(figure)))
