"""Finds the numbers in a text, in Brazilian or English format, and what each could stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from agent.grounding.words import fold, is_english

Unit = Literal["money", "per_capita", "people", "percent", "rank", "times", "other", "none"]

MAX_ROUNDING_ERROR = Decimal("0.05")  # "R$ 1 bilhão" is no honest way to say 571 million
_SCALES = {
    3: "mil|thousand|k",
    6: "milhao|milhoes|millions?|mi|mn|mm|m",
    9: "bilhao|bilhoes|billions?|bi|bn|b",
    12: "trilhao|trilhoes|trillions?|tri",
}
_HEADING_SCALE = re.compile(rf"(?:\$|brl|\(|\bem|\bin) ?({'|'.join(_SCALES.values())})\b")
YEAR = re.compile(r"(?:19[89]|20\d)\d")
_SPENT = re.compile(r"(?:ou|aram|spent|paid|was|foi|(?:foi|e|gasto) de) $")
_PERSON = r"(?:habitante|hab|capita|pessoa|morador|cidadao|inhabitant|person|resident|head)"
PER_PERSON = re.compile(rf"(?:\b(?:por|per|cada|each)[ _-]|/ ?){_PERSON}\b")
# "O gasto per capita de Recife em 2024 foi de": what follows is per inhabitant.
_SAME_SUBJECT = r"(?:, em \d{4},|(?!total|popula|calcul|divid)[^\n$,.;:|])*"
_PER_PERSON_IS = re.compile(
    rf"(?:^|\n|[.;,] ){_SAME_SUBJECT}{PER_PERSON.pattern}"
    rf"(?:[ *]*:|{_SAME_SUBJECT} (?P<verb>foi(?: de)?|e de|was|is))[ *]+$"
)
_DIVIDED = re.compile(r"[ *]*(?:\([^()]*\) )?(?:[/÷]|divid|over )")
_MONTHLY = re.compile(r"\b(?:mensal|diario)(?: foi)? de[ *]+$")
_NUMBER = re.compile(
    rf"""(?P<hedge>(?: (?P<above>mais\ de|acima\ de|more\ than|over|above)
                     | (?P<below>menos\ de|abaixo\ de|quase|less\ than|under|almost|nearly)
                     | cerca\ de|\buns|aproximadamente|em\ torno\ de|perto\ de|about|around
                     | approximately|roughly|~|≈ )[ *]*)?
        (?: (?P<money>r\\?\$|brl|\brs?(?=\d[\d.,]{{2,}}\b))(?:[ *~]|\\[, ])*
          | (?P<foreign>us\$|\$|€|£|usd|eur)[ *]* | (?<![\w]) )
        -?(?P<digits>\d+(?:[.,\u00a0\u202f\u2009]\d{{3}}(?!\d))*(?:(?:[.,]|\{{[.,]\}})\d+)*)
        (?:\ ?(?P<scale>{"|".join(_SCALES.values())})\b)?
        (?: (?P<rank>\.?[ºª°]|(?:st|nd|rd|th)\b)
          | (?P<percent>\ ?%|\ por\ cento|\ per\ ?cent) )?""",
    re.VERBOSE,
)
_FOLLOWING = re.compile(
    rf"""[ *]* (?:de\ )?
        (?: (?P<money>reais|real\b|brl) | (?P<foreign>dolar|dollar|euro|usd)
          | (?P<times>vez(?:es)?\b|times\b|x\b|×)
          | (?P<people>hab\b|habitantes|pessoas|moradores|inhabitants|people|residents) )?
        [ *]* (?: (?P<per_person>{PER_PERSON.pattern}) [ *]* )?
        (?P<other>(?: (?:por\ |per\ |ao\ |a\ |/)
                      (?:mes|dia|aluno|familia|paciente|month|day|student|household|patient)
                    | mensais|mensalmente|monthly )\b)?""",
    re.VERBOSE,
)
_IN_WORDS = re.compile(
    r"""\b(?: zero|um|dois|duas|tres|quatro|cinco|seis|sete|oito|nove|dez|vinte|trinta
            | \w+enta|cem|meio
            | (?:duz|trez|\w+c)ent[oa]s|quinhent[oa]s|one|two|three|four|five|six|seven|eight|nine
            | ten|\w+ty|hundred|half\ a|(?<![\d.,]\ )(?<!\d)(?:mil|thousand) )
        \ (?:reais|mil\b|[mb]ilh(?:ao|oes)|thousand|[mb]illion|por\ cento|percent)
        | \b\d(?:[.,]\d+)?e\+?\d\d?\b(?!-)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Number:
    text: str
    start: int
    end: int
    digits: str
    unit: Unit
    readings: tuple[Decimal, ...]  # each keeps its precision: 571,5 milhões is 5.715E+8
    hedge: Literal["", "about", "above", "below"] = ""

    @property
    def is_plain_integer(self) -> bool:
        return self.unit == "none" and self.text.isdigit()

    def under(self, heading: str) -> "Number":
        """As it reads in a column with this folded heading, such as "total (r$ milhoes)"."""
        scale = _HEADING_SCALE.search(heading)
        if not scale or not self.text.endswith(self.digits):
            return self
        return replace(self, readings=tuple(n.scaleb(_power(scale[1])) for n in self.readings))

    def stands_for(self, value: Decimal) -> bool:
        """Whether this is `value`, exact or honestly rounded."""
        return any(self._rounds(reading, abs(value)) for reading in self.readings)

    def step(self, reading: Decimal) -> Decimal:
        """The worth of the last digit that counts."""
        # After "about", the zeros that end a whole number are not significant.
        significant = reading.normalize() if self.hedge and reading == int(reading) else reading
        return Decimal(1).scaleb(int(significant.as_tuple().exponent))

    def _rounds(self, reading: Decimal, value: Decimal) -> bool:
        error, step = value - reading, self.step(reading)
        if abs(error) > max(value * MAX_ROUNDING_ERROR, min(step / 2, Decimal("0.05"))):
            return False
        if self.hedge in ("above", "below"):
            return 0 <= (error if self.hedge == "above" else -error) <= step
        return abs(error) <= step / 2


def find_numbers(text: str) -> Iterator[Number]:
    folded = fold(text)
    decimal_mark = "." if is_english(text) else ","
    # Folding turns the spaces that group digits into ordinary ones; put them back.
    folded = re.sub(r"(?<=\d) (?=\d)", lambda space: text[space.start()], folded)
    for match in _NUMBER.finditer(folded):
        start = match.end("hedge") if match["hedge"] else match.start()
        following = _FOLLOWING.match(folded, match.end())
        assert following is not None  # every part is optional
        yield Number(
            text[start : match.end()],
            start,
            match.end(),
            match["digits"],
            _unit(match, following),
            _readings(match["digits"], match["scale"], decimal_mark),
            "above" if match["above"] else "below" if match["below"] else _about(match["hedge"]),
        )


def figures_in_words(text: str) -> list[str]:
    return [text[match.start() : match.end()] for match in _IN_WORDS.finditer(fold(text))]


def written(value: Decimal, english: bool) -> str:
    grouped = f"{value:,f}"
    return grouped if english else grouped.translate(str.maketrans(",.", ".,"))


def _about(hedge: str | None) -> Literal["", "about"]:
    return "about" if hedge else ""


def _unit(number: re.Match[str], following: re.Match[str]) -> Unit:
    before = number.string[max(0, number.start() - 160) : number.start()]
    if number["foreign"] or following["foreign"] or following["other"] or _MONTHLY.search(before):
        return "other"
    if number["rank"]:
        return "rank"
    if number["percent"]:
        return "percent"
    if following["times"]:
        return "times"
    is_divided = _DIVIDED.match(number.string, following.end())
    announced = not is_divided and PER_PERSON.search(before) and _PER_PERSON_IS.search(before)
    if number["money"] or following["money"]:
        return "per_capita" if following["per_person"] or announced else "money"
    if following["per_person"]:
        # "Em 2024 por habitante" holds a year, and "gastou 2024 por habitante" a figure.
        return "none" if YEAR.fullmatch(number[0]) and not _SPENT.search(before) else "per_capita"
    if following["people"]:
        return "people"
    return "per_capita" if announced and announced["verb"] in ("foi de", "e de") else "none"


def _readings(digits: str, scale: str | None, decimal_mark: str) -> tuple[Decimal, ...]:
    digits = re.sub(r"[\s{}]", "", digits)
    if len(digits) > 40:
        return ()
    if scale and len(scale) > 2:
        decimal_mark = "." if re.search("llion|thousand", scale) else ","
    marks = {
        mark: Decimal(digits.replace(group, "").replace(mark, "."))
        for mark, group in (",.", ".,")
        if re.fullmatch(rf"(\d+|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{mark}\d+)?", digits)
    }
    readings = set(marks.values())
    if len(readings) == 2:
        # 576.361 may be a whole number in any language, but a fraction only in the text's own.
        readings = {marks[decimal_mark]} if scale else {marks[decimal_mark], max(readings)}
    return tuple(reading.scaleb(_power(scale)) for reading in sorted(readings))


def _power(scale: str | None) -> int:
    return next((n for n, words in _SCALES.items() if scale and re.fullmatch(words, scale)), 0)
