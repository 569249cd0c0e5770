"""Joins the IPCA's two published forms, the index and the monthly rate, into one series."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

PriceForm = Literal["index", "rate"]
ByMonth = dict[int, Decimal]  # by YYYYMM


def next_month(month: int) -> int:
    return month + 89 if month % 100 == 12 else month + 1


def previous_month(month: int) -> int:
    return month - 89 if month % 100 == 1 else month - 1


def chain(index: Mapping[int, Decimal], rates: Mapping[int, Decimal]) -> ByMonth:
    """The index, carried forward and back by the rates. A gap in the rates is never crossed."""
    levels = dict(index)
    if rates and not levels:
        levels[max(rates)] = Decimal(100)
    for month in sorted(rates):
        if month not in levels and previous_month(month) in levels:
            levels[month] = levels[previous_month(month)] * (1 + rates[month] / 100)
    for month in sorted(rates, reverse=True):
        if month in levels and previous_month(month) not in levels:
            levels[previous_month(month)] = levels[month] / (1 + rates[month] / 100)
    return levels
