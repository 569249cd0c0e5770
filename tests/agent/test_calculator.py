import pytest

from agent.calculator import divide


@pytest.mark.parametrize(
    ("numerator", "denominator", "result"),
    [
        ("571520675.12", 576361, "991.60"),
        (571520675.12, "576361", "991.60"),
        ("1.005", "1", "1.01"),
        ("-0.125", "1", "-0.13"),
        ("9" * 40, "1e-40", "9" * 40 + "0" * 40 + ".00"),
    ],
)
async def test_division_is_exact_and_rounds_half_up(numerator, denominator, result):
    reply = await divide.ainvoke({"numerator": numerator, "denominator": denominator})
    assert reply["result"] == result


@pytest.mark.parametrize("numerator", ["1.234,56", "NaN", "1e999999", "", "R$ 5"])
async def test_what_is_not_a_plain_number_is_refused(numerator):
    with pytest.raises(ValueError, match="decimal point"):
        await divide.ainvoke({"numerator": numerator, "denominator": "2"})
