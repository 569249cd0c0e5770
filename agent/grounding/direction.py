"""Whether a text says that a figure is a rise or a fall, or more or less than something."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agent.grounding.layout import Layout
from agent.grounding.numbers import Number

_RISE = (
    r"cres[cç]\w+|aument\w+|altas?|sub(?:iu|iram|ida|indo)|avanc\w+|elev(?:ou|acao)|acrescimo"
    r"|expan\w+|salt(?:o|ou)|ganh(?:o|ou)|gr[eo]w\w*|ris(?:e|es|ing)|rose|increas\w+|up|jump\w*|gain\w*"
)
_FALL = (
    r"ca(?:iu|iram|indo)|quedas?|redu[czt]\w+|recu(?:os?|ou|aram)|diminu\w+|encolh\w+|decresc\w+"
    r"|retra\w+|perd(?:a|eu)|cort(?:es?|ou|aram)"
    r"|f[ae]ll\w*|drop\w*|decreas\w+|declin\w+|down|cuts?|shr[aiu]nk\w*"
)
_MORE = r"a mais|mais(?= d?o? ?que)|acima|maior(?:es)?|superior(?:es)?|more|higher|above|larger"
_LESS = r"a menos|menos(?= d?o? ?que)|abaixo|menor(?:es)?|inferior(?:es)?|less|lower|below|smaller"
_TREND = re.compile(rf"\b(?:(?P<up>{_RISE})|(?P<down>{_FALL}))\b")
_FILLER = r"(?:[ *]|\([^()]*\)|reais|real|nomina\w+|pontos? percentua\w+|p\.p\.|por habitante)*"
_COMPARED = re.compile(
    rf"{_FILLER}(?:(?P<up>{_MORE}|(?:de )?(?:{_RISE}))|{_LESS}|(?:de )?(?:{_FALL}))\b"
)
_BARE = re.compile(r"(?:(?P<up>mais)|menos) (?:com|em)\b")
_MOVED_BY = re.compile(
    rf"\b(?:{_RISE}|{_FALL}){_FILLER}(?:foi )?(?:de|em|by|of)?[ *]*(?:cerca de|about|quase)?[ *]*$"
)
_COMPARISON = re.compile(
    r"diferenc|varia|distancia|super[ao]|rest[ao]|falt[ao]|sobr[ao]|mudanca|evoluc|saldo|vantagem"
    r"|differ|chang|gap\b|outspen|exceed|[δΔ]| [-−] "
)
_ANY_DIRECTION = re.compile(rf"\b(?:{_RISE}|{_FALL}|{_MORE}|{_LESS})\b")
_MOVED_TO = re.compile(
    rf"\b(?:(?:{_RISE}|{_FALL}) (?:para|to))"
    r"[ *]+(?:cerca de |about )?$"
)
_REACHED = re.compile(r"\b(?:cheg\w+ a|ating\w+|alcanc\w+|reach\w+)[ *]+(?:cerca de |about )?$")
_MULTIPLE = re.compile(
    r"\b(?P<more>mais (?:d?o )?que (?:o )?|mais d[oa] |more than )?"
    r"(?P<almost>quase (?:o )?|(?:almost|nearly) )?"
    r"(?:(?P<two>dobr(?:o|ou|aram)|doubled?|twice)|(?P<three>tripl\w+)|(?P<four>quadrupl\w+))\b"
)
_FROM = re.compile(r"\b(?:de|dos|from)[ *]+(?:cerca de |about )?$")
_UP_TO = re.compile(
    r"(?:(?!, e )[^.;]){0,60}?(?:\b(?:para|to|a)\b|→)[ *]*(?:cerca de )?(?:r?\$[ *]*)?\d"
)


class Direction(NamedTuple):
    is_up: bool
    in_time: bool  # "rose", as against "more than"


def direction_of(figure: Number, layout: Layout) -> Direction | None:
    """The nearest word that gives it one."""
    if compared := _COMPARED.match(layout.after(figure)) or _BARE.match(layout.after(figure)):
        return Direction(bool(compared["up"]), bool(_TREND.search(compared[0])))
    if figure.sign:
        return Direction(not figure.negative, in_time=True)
    if rest := _COMPARED.search(layout.text, figure.end, layout.clause(figure)[1]):
        nearest = list(_TREND.finditer(layout.before(figure)))[-1:]
        if not nearest:
            return Direction(bool(rest["up"]), bool(_TREND.search(rest[0])))
    trends = [
        *reversed(list(_TREND.finditer(layout.lead(figure)))),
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
    is_headed = figure.unit == "percent" and _TREND.search(layout.text, *layout.heading(figure))
    if figure.unit != "times" and (_COMPARED.match(after) or is_headed or figure.sign == "+"):
        return True
    is_moved_by = figure.unit != "times" and _MOVED_BY.search(layout.before(figure))
    return bool(is_moved_by) and not is_origin(figure, layout)


def is_origin(figure: Number, layout: Layout) -> bool:
    """The X of "from X to Y"."""
    return bool(_FROM.search(layout.before(figure)) and _UP_TO.match(layout.after(figure)))


def is_called_a_comparison(figure: Number, layout: Layout) -> bool:
    words = f"{layout.words(layout.sentence(figure))} {layout.label(figure)}"
    words += layout.words(layout.title(figure))
    return bool(
        direction_of(figure, layout) or _COMPARISON.search(words) or _ANY_DIRECTION.search(words)
    )


def is_called_a_level(figure: Number, layout: Layout) -> bool:
    """As in "sales fell to X", and not in "the gap fell to X"."""
    before = layout.lead(figure)
    is_reached = _REACHED.search(before) and not _TREND.search(layout.before(figure))
    return bool(is_reached or _MOVED_TO.search(before)) and not _COMPARISON.search(before)


def multiples_in(words: str) -> Iterator[tuple[str, float, float]]:
    """Each phrase such as "more than doubled", with the least and the most that it can mean."""
    for match in _MULTIPLE.finditer(words):
        times = 2 if match["two"] else 3 if match["three"] else 4
        if not re.search(r"\b(?:nao|not|nem|sem|menos|less)\b", words[: match.start()]):
            least = times if match["more"] else times * (0.8 if match["almost"] else 0.93)
            yield match[0], least, times if match["almost"] else times + 1
