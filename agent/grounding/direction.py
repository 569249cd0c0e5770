"""Whether a text says that a figure is a rise or a fall, or more or less than something."""

import re
from typing import NamedTuple

from agent.grounding.layout import Layout
from agent.grounding.numbers import Number

_RISE = (
    r"cres[cç]\w+|aument\w+|altas?|sub(?:iu|iram|ida|indo)|avanc\w+|elev(?:ou|acao)|acrescimo"
    r"|expan\w+|salt(?:o|ou)|ganho|gr[eo]w\w*|ris(?:e|es|ing)|rose|increas\w+|up|jump\w*|gain\w*"
)
_FALL = (
    r"ca(?:iu|iram|indo)|quedas?|redu[czt]\w+|recu(?:o|ou|aram)|diminu\w+|encolh\w+|decresc\w+"
    r"|retra\w+|perda|corte|f[ae]ll\w*|drop\w*|decreas\w+|declin\w+|down|shr[aiu]nk\w*"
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
    is_origin = is_moved_by and is_moved_by[0].rstrip(" *").endswith(" de") and _UP_TO.match(after)
    return bool(is_moved_by) and not is_origin
