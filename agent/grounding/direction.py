"""Whether a text says that a figure is a rise or a fall, or more or less than something."""

import re
from typing import NamedTuple

from agent.grounding.layout import Layout
from agent.grounding.numbers import Number

_RISE = (
    r"cres[cç]\w+|aument\w+|altas?|sub(?:iu|iram|ida|indo)|avanc\w+|elev(?:ou|acao)|acrescimo"
    r"|expan\w+|salt(?:o|ou)|ganh(?:o|ou)|gr[eo]w\w*|ris(?:e|es|ing)|rose|increas\w+|up|jump\w*|gain\w*"
)
_FALL = (
    r"ca(?:iu|iram|indo)|quedas?|redu[czt]\w+|recu(?:o|ou|aram)|diminu\w+|encolh\w+|decresc\w+"
    r"|retra\w+|perd(?:a|eu)|corte|f[ae]ll\w*|drop\w*|decreas\w+|declin\w+|down|shr[aiu]nk\w*"
)
_MORE = r"a mais|mais(?= d?o? ?que)|acima|maior(?:es)?|superior(?:es)?|more|higher|above|larger"
_LESS = r"a menos|menos(?= d?o? ?que)|abaixo|menor(?:es)?|inferior(?:es)?|less|lower|below|smaller"
_TREND = re.compile(rf"\b(?:(?P<up>{_RISE})|(?P<down>{_FALL}))\b")
_FILLER = r"(?:[ *]|\([^()]*\)|reais|real|nomina\w+|pontos? percentua\w+|p\.p\.|por habitante)*"
_COMPARED = re.compile(
    rf"{_FILLER}(?:(?P<up>{_MORE}|(?:de )?(?:{_RISE}))|{_LESS}|(?:de )?(?:{_FALL}))\b"
)
_MOVED_BY = re.compile(
    rf"\b(?:{_RISE}|{_FALL}){_FILLER}(?:foi )?(?:de|em|by|of)?[ *]*(?:cerca de|about|quase)?[ *]*$"
)
_COMPARISON = re.compile(
    r"diferenc|varia|distancia|super[ao]|rest[ao]|falt[ao]|sobr[ao]|nao (?:fo\w+ )?pag|a pagar"
    r"|mudanca|evoluc|saldo|deix\w+ de|differ|chang|gap\b|outspen|exceed|unpaid|[δΔ]| [-−] "
)
_FROM = re.compile(r"\b(?:de|dos|from)[ *]+(?:cerca de |about )?$")
_UP_TO = re.compile(r"[^.;]{0,60}?(?:\b(?:para|to|a)\b|→)[ *]*(?:cerca de )?(?:r?\$[ *]*)?\d")


class Direction(NamedTuple):
    is_up: bool
    in_time: bool  # "rose", as against "more than"


def direction_of(figure: Number, layout: Layout) -> Direction | None:
    """The nearest word that gives it one."""
    if compared := _COMPARED.match(layout.after(figure)):
        return Direction(bool(compared["up"]), bool(_TREND.search(compared[0])))
    if figure.sign:
        return Direction(not figure.negative, in_time=True)
    start = layout.sentence(figure)[0]
    if rest := _COMPARED.search(layout.text, figure.end, layout.clause(figure)[1]):
        nearest = list(_TREND.finditer(layout.before(figure)))[-1:]
        if not nearest:
            return Direction(bool(rest["up"]), bool(_TREND.search(rest[0])))
    trends = [
        *reversed(list(_TREND.finditer(layout.text, start, figure.start))),
        *_TREND.finditer(layout.text, *layout.heading(figure)),
    ]
    return Direction(bool(trends[0]["up"]), in_time=True) if trends else None


def trend_in(words: str) -> bool | None:
    """Up or down, if these words name one trend and deny none."""
    trends = {bool(word["up"]) for word in _TREND.finditer(words)}
    return trends.pop() if len(trends) == 1 and not re.search(r"\b(?:nao|not)\b", words) else None


def is_called_a_move(figure: Number, layout: Layout) -> bool:
    """As in "rose 9%" or "9% more", and not in "rose from 9% to 10%"."""
    after = layout.after(figure)
    if figure.unit != "times" and _COMPARED.match(after):
        return True
    is_moved_by = figure.unit != "times" and _MOVED_BY.search(layout.before(figure))
    return bool(is_moved_by) and not is_origin(figure, layout)


def is_origin(figure: Number, layout: Layout) -> bool:
    """The X of "from X to Y"."""
    return bool(_FROM.search(layout.before(figure)) and _UP_TO.match(layout.after(figure)))


def is_called_a_comparison(figure: Number, layout: Layout) -> bool:
    words = f"{layout.words(layout.sentence(figure))} {layout.label(figure)}"
    return bool(direction_of(figure, layout) or _COMPARISON.search(words))
