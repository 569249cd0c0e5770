"""Numbers, codes and names as spreadsheets write them. Each raises ValueError with the cause."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal

from internal_api.domain.places import uf_of
from internal_api.domain.spelling import fold, tidy

NO_FIGURE = ("", "x", "..", "...", "…")  # SIDRA's signs. Its "-" is zero.
_FOOTNOTES = re.compile(r"(?:\s*(?:\([0-9*]{1,3}\)|\[[0-9]{1,2}\]|[*⁰¹²³⁴-⁹⁽⁾]))+$")
_SCIENTIFIC = re.compile(r"-?[0-9][.,]?[0-9]*e[+-]?[0-9]+", re.IGNORECASE)
_PARTICLES = re.compile(r"(?<=[ -])(D[aeo]s?|E)(?=[ -])")


def label(cell: str) -> str:
    """A heading, ready to compare."""
    return fold(cell[:300])


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that most of a column uses. Three digits after one prove nothing."""
    marks = [m[1] for cell in cells if (m := re.search(r"([.,])(?:\d\d?|\d{4,})\D*$", cell[:60]))]
    return "." if marks.count(".") > marks.count(",") else ","


def number(cell: str, mark: str) -> Decimal:
    """`-1234,5`, also written `R$ -1.234,50`, `(1 234,50)` or `1.234,50-`."""
    text = re.sub(r"\s|R\$|^'|^=|\"", "", cell[:60].replace("−", "-"), flags=re.IGNORECASE)
    if _SCIENTIFIC.fullmatch(text):
        raise ValueError(f"{cell!r} is in scientific notation: a spreadsheet dropped its digits")
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", text):
        text = f"-{negative[1] or negative[2]}"
    group = "." if mark == "," else ","
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}'’][0-9]{{3}})+"
    parts = re.fullmatch(rf"([+-]?)({whole})(?:[{mark}]([0-9]+))?", text)
    if not parts or len(cell) > 60:
        raise ValueError(f"{cell[:60]!r} is not a number with {mark!r} as its decimal mark")
    return Decimal(f"{parts[1]}{re.sub('[^0-9]', '', parts[2])}.{parts[3] or 0}")


def whole_number(cell: str) -> int:
    """`22853`, also written `22.853`, `22,853`, `22853.0` or `22 853 (1)`."""
    text = _FOOTNOTES.sub("", cell[:60])
    with suppress(ValueError):
        count = number(text, "." if re.search(r"\.00?\b|,[0-9]{3}", text) else ",")
        if count == int(count) and 0 <= count < 10**9:
            return int(count)
    raise ValueError(f"{cell[:60]!r} is not a whole number")


def people(cell: str) -> int | None:
    """None where IBGE gives no figure, or zero: nothing can be divided by that."""
    if cell.strip().lower() in (*NO_FIGURE, "-"):
        return None
    return whole_number(cell) or None


def municipality_code(code: int) -> int:
    """The check digit is not tested, since nine real codes fail it."""
    if not uf_of(code):
        raise ValueError(f"{code} is not the seven-digit IBGE code of a municipality")
    return code


def town_name(cell: str) -> str:
    name = tidy(_FOOTNOTES.sub("", cell.strip()[:200]))
    if not name or len(name) > 80 or not name.isprintable():
        raise ValueError(f"{cell[:80]!r} is not the name of a municipality")
    if name.isupper() or name.islower():
        return _PARTICLES.sub(lambda word: word[0].lower(), name.title())
    return name
