"""Money is a whole number of centavos inside, and a decimal string outside."""

from collections.abc import Iterable
from decimal import Context, Decimal
from typing import Literal, NamedTuple

Stage = Literal["empenhado", "liquidado", "pago"]
STAGES: tuple[Stage, ...] = ("empenhado", "liquidado", "pago")
MAX_REAIS = 10**15
Number = int | Decimal
# Decimals are computed to 28 digits. Their last ones must not turn an exact half into 0.4999….
_TRUSTED = Context(prec=22)


class Amounts(NamedTuple):
    """Centavos committed, delivered and paid. None where a report lacks the whole stage."""

    empenhado: int | None
    liquidado: int | None
    pago: int | None

    def at(self, stage: Stage) -> int | None:
        return self[STAGES.index(stage)]


def add_amounts(lines: Iterable[Amounts]) -> Amounts:
    """A stage that any line lacks has no sum."""
    stages = zip(*lines, strict=True)
    return Amounts(*(None if None in amounts else sum(amounts) for amounts in stages))


def to_centavos(reais: Decimal) -> int:
    """Convert exactly, or raise ValueError."""
    if not reais.is_finite() or reais.copy_abs() >= MAX_REAIS:
        raise ValueError("too large for an amount of money")
    rounded = reais.quantize(Decimal("0.01"))
    if rounded != reais:
        raise ValueError("money has two decimal places at most")
    return int(rounded * 100)


def two_places(hundredths: Number, divisor: int = 1) -> str:
    """Write `hundredths / divisor` as `991.60`, half up. Nothing is rounded before this."""
    if isinstance(hundredths, Decimal):
        hundredths = _TRUSTED.plus(hundredths)
    top, bottom = hundredths.as_integer_ratio()
    bottom *= divisor
    rounded = (2 * abs(top) + abs(bottom)) // (2 * abs(bottom))
    sign = "-" if rounded and (top < 0) != (bottom < 0) else ""
    return f"{sign}{rounded // 100}.{rounded % 100:02}"
