import statistics
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from internal_api.domain.figures import Population, PriceIndex, pick_population
from internal_api.domain.functions import FUNCTIONS, SUBFUNCTIONS, find_account
from internal_api.domain.money import to_centavos, two_places
from internal_api.domain.notices import Refusal
from internal_api.domain.ranking import Ranking
from tests.support.rest import reference


@given(st.integers(-(10**17), 10**17), st.integers(1, 10**8))
@example(1, 2)
@example(5, 2)
@example(-5, 2)
@example(-1, 3)
def test_rounds_half_up_as_decimal_does(centavos, people):
    with localcontext(prec=60):
        expected = (Decimal(centavos) / people / 100).quantize(Decimal("0.01"), ROUND_HALF_UP) + 0
    assert two_places(centavos, people) == str(expected)


@given(st.integers(-(10**17) + 1, 10**17 - 1))
def test_money_survives_the_round_trip(centavos):
    assert to_centavos(Decimal(two_places(centavos))) == centavos


@pytest.mark.parametrize("text", ["1.005", "NaN", "Infinity", "1e999999"])
def test_what_is_not_money_is_refused(text):
    with pytest.raises(ValueError, match="money"):
        to_centavos(Decimal(text))


def test_the_28_functions_are_the_official_ones():
    assert {row["codigo"]: row["nome"] for row in reference("funcoes")} == FUNCTIONS


def test_every_account_is_found_by_code_by_name_and_by_both():
    for code, name in (FUNCTIONS | SUBFUNCTIONS).items():
        assert {find_account(text) for text in (code, name.upper(), f"{code} - {name}")} == {code}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("saude", "10"),
        ("4", "04"),
        (" TOTAL ", "total"),
        ("10301", "10.301"),
        ("301", "10.301"),
        ("atencao-basica", "10.301"),
        ("10.122", "10.122"),
        ("FU10 - Demais Subfunções", "10.999"),
    ],
)
def test_other_ways_to_write_an_account(text, code):
    assert find_account(text) == code


@pytest.mark.parametrize(
    ("text", "offered"),
    [("saudi", "10"), ("29", "28"), ("10 - Educação", "12"), ("Administração Geral", "10.122")],
)
def test_an_unknown_function_gets_options(text, offered):
    with pytest.raises(Refusal) as caught:
        find_account(text)
    assert offered in [option["code"] for option in caught.value.extra["functions"]]


@pytest.mark.parametrize(
    ("year", "people"), [(2020, None), (2021, 1), (2022, 3), (2023, 3), (2024, 4), (None, 4)]
)
def test_the_census_for_its_year_else_the_latest_earlier_figure(year, people):
    rows = [
        (2024, 4, "estimate"),
        (2022, 2, "estimate"),
        (2022, 3, "census"),
        (2021, 1, "estimate"),
    ]
    picked = pick_population([Population(*row, None) for row in rows], year)
    assert (picked and picked.people) == people


def test_an_incomplete_year_of_ipca_has_no_mean():
    months = {202400 + month: Decimal(month) for month in range(1, 13)}
    months |= {202500 + month: Decimal(20) for month in range(1, 12)}
    assert PriceIndex.from_months(months, []).means == {2024: Fraction(13, 2)}


@given(
    st.lists(st.tuples(st.integers(-3, 12), st.integers(1, 4)), min_size=1, max_size=9),
    st.booleans(),
)
def test_a_ranking_agrees_with_fractions(pairs, descending):
    exact = {code: Fraction(*pair) for code, pair in enumerate(pairs)}
    ranking = Ranking([Decimal(top) / bottom for top, bottom in pairs], descending)
    assert ranking.order == sorted(exact, key=exact.get, reverse=descending)
    assert two_places(ranking.median()) == two_places(statistics.median(exact.values()))
    for code, value in exact.items():
        ahead = sum(other > value if descending else other < value for other in exact.values())
        assert ranking.rank(code) == ahead + 1
