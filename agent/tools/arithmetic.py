"""Models choose; code computes."""

from decimal import ROUND_HALF_UP, Decimal, InvalidOperation, localcontext

from langchain_core.tools import tool
from pydantic import BaseModel, Field

MAX_DIGITS = 40


class Division(BaseModel):
    numerator: str | float
    denominator: str | float
    places: int = Field(default=2, ge=0, le=12)


def quotient(numerator: Decimal, denominator: Decimal, places: int = 2) -> Decimal:
    """Rounded once, half up."""
    with localcontext(prec=4 * MAX_DIGITS):
        return (numerator / denominator).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


@tool(args_schema=Division)
async def divide(
    numerator: str | float, denominator: str | float, places: int = 2
) -> dict[str, str]:
    """Divide exactly, rounding half up. Copy the numbers as tools gave them, like "1234.56"."""
    top, bottom = _number(numerator), _number(denominator)
    if not bottom:
        raise ValueError("The denominator is zero.")
    result = quotient(top, bottom, places)
    return {"numerator": f"{top:f}", "denominator": f"{bottom:f}", "result": f"{result:f}"}


def _number(written: str | float) -> Decimal:
    try:
        number = Decimal(written if isinstance(written, str) else repr(written).removesuffix(".0"))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or abs(number.adjusted()) > MAX_DIGITS:
        raise ValueError(
            f"{str(written)[:60]!r} is not a number of up to {MAX_DIGITS} digits. "
            "Write it with a decimal point and no thousands separator."
        )
    return number
