"""Cuts a long JSON value down to a size. What is left is valid, and its records stay whole."""

import json
import re
from typing import Any

_LONGEST_WORD = 4000  # a token can be that long
_WORD_SO_FAR = re.compile(r"""(?<![^\s"'])[^\s"']+\Z""")
_MAX_DEPTH = 12  # each level measures all that is beneath it
_LEAST_SHARE = 200  # characters: with less for each member, an object is cut as a list is


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def start_of(text: str, length: int) -> str:
    """Cut between words: half a number is a wrong one, and half a secret is not recognised."""
    start = text[:length]
    cut_word = _WORD_SO_FAR.search(start, max(0, length - _LONGEST_WORD)) if start != text else None
    return start[: cut_word.start()] if cut_word else start


def fit(value: Any, room: int, cuts: list[str], place: str = "$", depth: int = 0) -> Any:
    """The value in about `room` characters. `cuts` gets a phrase for each part that was cut."""
    if len(compact(value)) <= room:
        return value
    if isinstance(value, str):
        kept = start_of(value, room)
        while kept and len(compact(kept)) >= room:  # an escape takes more than one
            kept = start_of(kept, len(kept) * 9 // 10)
        cuts.append(f"{place} has the first {len(kept)} of {len(value)} characters")
        return kept + "…"
    if depth == _MAX_DEPTH:
        cuts.append(f"{place} is left out")
        return "…"
    if isinstance(value, list) and value:
        items = value[: _count_that_fits(value, room)]
        if len(value) > 1:
            cuts.append(f"{place} has the first {len(items) or 1} of {len(value)} items")
        return items or [fit(value[0], room - 2, cuts, f"{place}[0]", depth + 1)]
    if isinstance(value, dict) and value:
        return _fit_object(value, room - 2, cuts, place, depth + 1)
    return value


def _count_that_fits(items: list[Any], room: int) -> int:
    for count, item in enumerate(items):
        room -= len(compact(item)) + 1
        if room < 1:
            return count
    return len(items)


def _fit_object(
    value: dict[str, Any], room: int, cuts: list[str], place: str, depth: int
) -> dict[str, Any]:
    """Small members stay, such as a total or the next page's cursor. Large ones share the rest."""
    kept: dict[str, Any] = {}
    sizes = {key: len(compact({key: inner})) for key, inner in value.items()}
    is_crowded = room < _LEAST_SHARE * len(value)
    for done, key in enumerate(value if is_crowded else sorted(value, key=sizes.__getitem__)):
        share = room if is_crowded else room // (len(value) - done)
        left_for_value = share - len(compact(key)) - 2
        if sizes[key] <= share:
            kept[key] = value[key]
            room -= sizes[key]
        elif not is_crowded and left_for_value > _LEAST_SHARE // 2:
            kept[key] = fit(value[key], left_for_value, cuts, f"{place}.{key[:40]}", depth)
            room -= len(compact({key: kept[key]}))
    if len(kept) < len(value):
        cuts.append(f"{place} has {len(kept)} of {len(value)} keys")
    return {key: kept[key] for key in value if key in kept}
