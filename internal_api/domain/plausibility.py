"""Figures that are as filed, and that nobody should publish without asking the municipality."""

from collections.abc import Collection, Iterator, Mapping

from internal_api.domain.money import Amounts, Stage, two_places
from internal_api.domain.notices import Note, note
from internal_api.domain.places import Municipality
from internal_api.domain.subjects import Subject

YEARS_AROUND = 3  # a jump this near to a figure puts it in doubt
_TIMES = 5
_PARTS_OF_TOTAL = 100  # small lines swing widely, so a jump must also move 1% of the total
# Nothing is paid before it is delivered, or delivered before it is committed. The gravest first.
_LIMITS: tuple[tuple[Stage, Stage], ...] = (
    ("pago", "empenhado"),
    ("liquidado", "empenhado"),
    ("pago", "liquidado"),
)


def impossible(town: Municipality, subject: Subject, year: int, line: Amounts) -> Iterator[Note]:
    for stage, limit_stage in _LIMITS:
        amount, limit = getattr(line, stage), getattr(line, limit_stage)
        if amount is not None and limit is not None and amount > limit:
            yield note(
                "impossible_filing",
                f"For {subject.name} in {year}, {town} filed R$ {two_places(amount)} as {stage} "
                f"and only R$ {two_places(limit)} as {limit_stage}, which cannot be.",
                **town._asdict(),
                year=year,
                function=subject.code,
                stage=stage,
                amount=two_places(amount),
                limit_stage=limit_stage,
                limit=two_places(limit),
            )
            return


def leaps(amounts: Mapping[int, int]) -> list[int]:
    """The years in which an amount is many times that of the year before, or a small part of it."""
    return [
        year
        for year, after in amounts.items()
        if (before := amounts.get(year - 1)) is not None
        and (after >= _TIMES * before or before >= _TIMES * after)
    ]


def moves_much(year: int, amounts: Mapping[int, int], totals: Mapping[int, int]) -> bool:
    total = max(totals.get(year - 1, 0), totals.get(year, 0))
    return abs(amounts[year] - amounts[year - 1]) * _PARTS_OF_TOTAL > total


def implausible(
    town: Municipality,
    subject: Subject,
    years: Collection[int],
    amounts: Mapping[int, int],
    totals: Mapping[int, int],
) -> Iterator[Note]:
    """The leap that is nearest to the years asked about, of those that move much money."""
    if jumps := [year for year in leaps(amounts) if moves_much(year, amounts, totals)]:
        second = min(jumps, key=lambda jump: min(abs(jump - 0.5 - year) for year in years))
        first = second - 1
        yield note(
            "implausible_jump",
            f"{subject.name} in {town} goes from R$ {two_places(amounts[first])} in {first} to "
            f"R$ {two_places(amounts[second])} in {second}: the way it is filed may have changed.",
            **town._asdict(),
            function=subject.code,
            year=second,
            amount=two_places(amounts[second]),
            other_year=first,
            other_amount=two_places(amounts[first]),
        )
