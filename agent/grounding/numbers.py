"""Reads numbers: a JSON value, or those of a text in Brazilian or English format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from agent.grounding.quantities import Period, Unit
from agent.grounding.words import fold, is_english

Hedge = Literal["about", "almost", "above", "below", "mark"]  # a mark is a round threshold

MAX_DIGITS = 40
# "R$ 1 bilhão" is no honest way to say 571 million, though it is rounded at its last digit.
_MAX_ERROR = {None: Decimal("0.05"), "about": Decimal("0.1"), "almost": Decimal("0.1")}
_DECIMAL = re.compile(rf"\s*-?\d{{1,{MAX_DIGITS}}}(\.\d{{1,{MAX_DIGITS}}})?([eE][+-]?\d\d?)?\s*")
_SCALES = {
    3: "mil|thousand|k",
    6: "milhao|milhoes|millions?|mi|mn|mm|m",
    9: "bilhao|bilhoes|billions?|bi|bn|b",
    12: "trilhao|trilhoes|trillions?|tri",
}
_SCALE = "|".join(_SCALES.values())
_IN_WORDS = {"meio": "0,5", "half a": "0.5", "um": "1", "one": "1", "dois": "2", "two": "2"}
_HEADING_SCALE = re.compile(rf"(?:\$|brl|\(|\bem|\bin) ?({_SCALE})\b")
_YEAR = re.compile(r"(?:19[89]|20\d)\d")
_CSV_COMMA = re.compile(r"(?m),(?:(?<=^\d{4},)(?=\d{3}|\d+\.)|(?<=\d\.\d\d,)(?=\d))")
_PERSON = r"(?:habitante|hab|capita|pessoa|morador|cidadao|inhabitant|person|resident|head)"
PER_PERSON = re.compile(rf"(?:\b(?:por|per|cada|each)[ _*-]+|/ ?){_PERSON}\b")
_NUMBER = re.compile(
    rf"""(?: \b(?: (?P<above>mais\ de|acima\ d[eo]s?|(?:ultra)?pass[ao]\w*(?:\ d[eo]s?)?
                           | super\w+(?:\ a)?|more\ than|(?<!spread\ )over|above|exceed\w*)
                 | (?P<below>menos\ de|abaixo\ d[eo]s?|inferior\ a|less\ than|under|below)
                 | (?P<almost>quase|almost|nearly)
                 | (?P<about>cerca\ de|uns|aprox(?:imadamente|\.)|em\ torno\ de|perto\ de
                           | por\ volta\ de|proximos?\ de|about|around|approximately|roughly) )
             [ *]+ | (?P<sign>[~≈])[ *]* )?
        (?P<number> (?P<lead>(?<![\w%)])[-−+])?
          (?: (?P<reais>r\\?\$|brl|\brs?(?=\d[\d.,]{{2,}}\b))(?:[ *~]|\\[, ])*
            | (?P<foreign>us\$|\$|€|£|¥|usd|eur)[ *]* | (?<![\w]) )
          (?P<minus>(?<![\w%)])[-−])?
          (?P<digits> \d+(?:[.,\u00a0\u202f\u2009]\d{{3}}(?!\d))*(?:(?:[.,]|\{{[.,]\}})\d+)*
                    | (?:{"|".join(map(re.escape, _IN_WORDS))})(?=\ [mb]il[hl]) )
          (?:\ ?(?P<scale>{_SCALE})\b)?
          (?: (?P<rank>\.?[ºª°](?![cf]\b)|(?:st|nd|rd|th)\b)
            | (?P<percent>\ ?\\?%|\ por\ cento|\ per\ ?cent\b) )? )""",
    re.VERBOSE,
)
_FOLLOWING = re.compile(
    rf"""[ *]* (?:de\ )?
        (?: (?P<reais>reais|real\b|brl) | (?P<foreign>dolar|dollar|euro|usd)\w*
          | (?P<times>vez(?:es)?\b|times\b|x\b|×(?!\ ?\d))
          | (?P<people>hab\b|habitantes|pessoas|moradores|inhabitants|people|residents) )?
        [ *]* (?: (?P<per_person>{PER_PERSON.pattern}) (?:(?<=hab)\.)? [ *]* )?
        (?: (?:por\ |per\ |ao\ |a\ |/)
            (?: (?P<month>mes|month) | (?P<day>dia|day)
              | (?P<year>ano|year(?!\ (?:earlier|later|before|after|ago)))
              | (?P<other>aluno|familia|paciente|semana|hora|student|household|patient|week) )\b
          | (?: (?P<monthly>mensa(?:is|l|lmente)|monthly) | (?P<daily>diari\w+|daily)
              | (?P<yearly>anua(?:is|l|lmente)|annually) )\b )?
        (?: [ *]* (?P<per_person_last>{PER_PERSON.pattern}) )?""",
    re.VERBOSE,
)
_SPELT_OUT = re.compile(
    r"""\b(?: zero|tres|quatro|cinco|seis|sete|oito|nove|dez|vinte|trinta|\w+enta|cem
            | (?:duz|trez|\w+c)ent[oa]s|quinhent[oa]s|three|four|five|six|seven|eight|nine
            | ten|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|dois(?=\ mil\b)
            | (?<![\d.,]\ )(?<!\d)(?:mil|thousand) )
        \ (?:reais|dollars|mil\b|[mb]ilh(?:ao|oes)|thousand|[mb]illion|por\ cento|percent)
        | \b\d(?:[.,]\d+)?e\+?\d\d?\b(?!-)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Number:
    """A number as a text writes it, with what the words beside it say that it is."""

    text: str
    start: int
    end: int
    digits: str
    readings: tuple[Decimal, ...]  # each keeps its precision: 571,5 milhões is 5.715E+8
    unit: Unit = "plain"
    unit_end: int = 0  # where "reais por habitante" ends
    per_person: bool = False
    period: Period | Literal["other"] | None = None
    foreign: bool = False  # in a currency other than the real
    hedge: Hedge | None = None
    sign: str = ""
    definite: bool = False  # "abaixo dos R$ 5 mi" may be a bound, or a figure that is known

    @property
    def negative(self) -> bool:
        return self.sign in ("-", "−")

    @property
    def is_plain_integer(self) -> bool:
        return self.unit == "plain" and self.text.isdigit()

    @property
    def is_year(self) -> bool:
        return self.is_plain_integer and bool(_YEAR.fullmatch(self.digits))

    def under(self, heading: str, farther: str) -> "Number":
        """As it reads under folded words such as "total (r$ milhoes)".

        Its column's heading binds it. A title or a row's label may be meant for other columns.
        """
        scale = _HEADING_SCALE.search(heading) or _HEADING_SCALE.search(farther)
        if not scale or not self.text.endswith(self.digits):
            return self
        scaled = tuple(reading.scaleb(_power(scale[1])) for reading in self.readings)
        return replace(self, readings=scaled if scale.string is heading else self.readings + scaled)

    def stands_for(self, value: Decimal) -> bool:
        """Whether this is `value`, exact or honestly rounded. The sign is not compared."""
        return any(self._rounds(reading, abs(value)) for reading in self.readings)

    def step(self, reading: Decimal) -> Decimal:
        """The worth of the last digit that counts."""
        # After "about", the zeros that end a whole number are not significant.
        significant = reading.normalize() if self.hedge and reading == int(reading) else reading
        return Decimal(1).scaleb(int(significant.as_tuple().exponent))

    def _rounds(self, reading: Decimal, value: Decimal) -> bool:
        error, step = value - reading, self.step(reading)
        if self.hedge in ("above", "below"):
            least = -step / 2 if self.definite else 0
            return least <= (error if self.hedge == "above" else -error) <= step
        if self.hedge == "mark":
            return -step / 2 <= error < step
        is_fine = step <= (1 if self.unit == "percent" else Decimal("0.1"))
        if not is_fine and abs(error) > value * _MAX_ERROR[self.hedge]:
            return False
        return -step <= error <= 0 if self.hedge == "almost" else abs(error) <= step / 2


def decimal_of(value: object) -> Decimal | None:
    """A JSON number, or a string that holds one and nothing else."""
    if isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        return None
    is_number = isinstance(value, str | int | float) and _DECIMAL.fullmatch(str(value))
    return Decimal(str(value).strip()) if is_number else None


def find_numbers(text: str) -> Iterator[Number]:
    if not re.search(r"\d|[mb]il[hl]", text):
        return
    decimal_mark = "." if is_english(text) else ","
    # Folding turns the spaces that group digits into ordinary ones; put them back.
    folded = re.sub(r"(?<=\d) (?=\d)", lambda space: text[space.start()], fold(text))
    for match in _NUMBER.finditer(_CSV_COMMA.sub(";", folded)):
        after = _FOLLOWING.match(folded, match.end())
        assert after is not None  # every part is optional
        digits = _IN_WORDS.get(match["digits"], match["digits"])
        yield Number(
            text[match.start("number") : match.end()],
            match.start("number"),
            match.end(),
            digits,
            _readings(digits, match["scale"], decimal_mark),
            _unit(match, after),
            after.end(),
            bool(after["per_person"] or after["per_person_last"]),
            _period(after),
            bool(match["foreign"] or after["foreign"]),
            _hedge(match),
            match["lead"] or match["minus"] or "",
            (match["above"] or match["below"] or "").endswith((" do", " dos")),
        )


def spelt_out(text: str) -> list[str]:
    """The figures that are written in a way that `find_numbers` does not read."""
    return [text[match.start() : match.end()] for match in _SPELT_OUT.finditer(fold(text))]


def written(value: Decimal, english: bool) -> str:
    grouped = f"{value:,f}"
    return grouped if english else grouped.translate(str.maketrans(",.", ".,"))


def _unit(number: re.Match[str], after: re.Match[str]) -> Unit:
    if number["rank"]:
        return "rank"
    if number["percent"]:
        return "percent"
    if number.string.endswith("in ", 0, number.start("digits")) and _YEAR.fullmatch(number[0]):
        return "plain"  # "in 2024 reais"
    if number["reais"] or number["foreign"] or after["reais"] or after["foreign"]:
        return "money"
    if after["times"]:
        return "times"
    return "people" if after["people"] else "plain"


def _period(after: re.Match[str]) -> Period | Literal["other"] | None:
    adverbs: dict[Period, str] = {"year": "yearly", "month": "monthly", "day": "daily"}
    periods = (period for period, adverb in adverbs.items() if after[period] or after[adverb])
    return "other" if after["other"] else next(periods, None)


def _hedge(number: re.Match[str]) -> Hedge | None:
    hedges: tuple[Hedge, ...] = ("above", "below", "almost", "about")
    return "about" if number["sign"] else next((name for name in hedges if number[name]), None)


def _readings(digits: str, scale: str | None, decimal_mark: str) -> tuple[Decimal, ...]:
    digits = re.sub(r"[\s{}]", "", digits)
    if len(digits) > MAX_DIGITS:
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
