import random
from decimal import Decimal
from fractions import Fraction

import pytest

from internal_api.domain.quotients import Differences, Quotients
from internal_api.domain.ranking import Ranking


@pytest.mark.parametrize("descending", [True, False])
def test_equal_growth_per_inhabitant_shares_a_place(descending):
    chance = random.Random(1)
    start, end = (
        Quotients(chance.choices(range(-1, 9), k=300), chance.choices(range(1, 9), k=300))
        for _ in range(2)
    )
    before, after = (list(map(Fraction, each.tops, each.bottoms)) for each in (start, end))
    exact = [new / old - 1 for old, new in zip(before, after, strict=True) if old > 0]
    changes = Differences(end, start)

    ranking = Ranking(changes.percents(), descending)

    assert changes.baseless() == [at for at, old in enumerate(before) if old <= 0]
    in_order = sorted(exact, reverse=descending)
    assert list(map(ranking.rank, range(len(exact)))) == [in_order.index(x) + 1 for x in exact]


@pytest.mark.parametrize("middle", [Decimal(20) / 3, 20 / 3])
def test_the_middle_row_is_neither_above_nor_below_the_median(middle):
    assert Ranking([1, middle, 9], descending=True).median() == middle
