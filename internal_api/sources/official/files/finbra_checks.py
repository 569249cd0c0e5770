"""Tells a FINBRA export that was cut or rounded from one that holds a faulty report.

A faulty report is the municipality's, and is imported with a warning. A faulty file is refused.
"""

from collections.abc import Mapping
from itertools import dropwhile

from internal_api.domain.functions import INTRA, TOTAL
from internal_api.domain.money import STAGES
from internal_api.sources.official.files.tables import Table
from internal_api.sources.official.reports import (
    FiledLines,
    Lines,
    Settled,
    describe_gap,
    gap,
    omitted_functions,
    shortfalls,
)

_ROUNDING = 1500  # centavos: half a real on each of 28 functions and the total
_LARGE = 100_000_000  # centavos: below this, round amounts were typed that way
USE_THE_ORIGINAL = "Import the zip or the CSV as it was downloaded."


def find_cut(table: Table, reports: Mapping[int, FiledLines], code: int, last: Lines) -> str | None:
    """What a cut took from the last report, whose last column is `last`.

    An export lists a column's total, then each function with its subfunctions, then the next
    column. So a cut shows, unless it falls just after a whole column, from the third on.
    """
    stages = reports[code].stages
    first = stages[STAGES[0]]
    # A cut cannot take a column and leave a later one.
    for stage in dropwhile(lambda stage: stages[stage] is not last, STAGES) if first else ():
        others_have_it = len(reports) == 1 or any(r.stages[stage] for r in reports.values())
        if others_have_it and not stages[stage]:
            return f"there is no line for {stage}"
    fault = _fault(first, last)
    if fault and first and last is not first:
        # Nor can it spoil an earlier column, or leave the last as long as the first.
        earlier = [lines for lines in stages.values() if lines is not last]
        misfiled = any(map(_gap, earlier))
        if misfiled and len(earlier) == len(STAGES):  # the last column is not one that is kept
            return None
        if (misfiled or _last_account(last) == _last_account(first)) and table.ends_whole():
            return None
    return fault


def _fault(first: Lines, last: Lines) -> str | None:
    accounts = list(last)
    if not accounts or accounts[0] != TOTAL or accounts[-1] == INTRA:
        return None
    if difference := _gap(last):
        return describe_gap("its last column", difference)
    function = accounts[-1][:2]
    # A file that lists only some subfunctions, or none, proves nothing by their absence.
    if first and list(shortfalls(last)) == [function] and not shortfalls(first):
        return f"the subfunctions of function {function} do not add up to it"
    return None


def _gap(lines: Lines) -> int | None:
    return gap(lines | omitted_functions(lines))


def _last_account(lines: Lines) -> str | None:
    return next((account for account in reversed(lines) if account != INTRA), None)


def check_rounding(table: Table, reports: Mapping[int, Settled], names: Mapping[int, str]) -> None:
    """Excel saves what a cell shows, eleven characters by default. From R$ 100 million up, the
    last digits are lost, and the sums are then slightly off."""
    largest_exact = max([_LARGE, *(total for total in _totals(reports) if total % 10)])
    for code, report in reports.items():
        for stage, difference in report.gaps.items():
            total = report.lines[TOTAL][STAGES.index(stage)]
            if total and total > largest_exact and difference and abs(difference) <= _ROUNDING:
                raise table.refuse(
                    f"a spreadsheet rounded the centavos of its large amounts: for {names[code]}, "
                    + describe_gap(stage, difference),
                    f"{USE_THE_ORIGINAL} Or format Valor with two decimal places before saving.",
                )


def check_totals(table: Table, reports: Mapping[int, Settled]) -> None:
    if not _totals(reports):
        raise table.refuse(
            "no report has its total, Despesas Exceto Intraorçamentárias, to check the functions "
            "against: rows were filtered out",
            USE_THE_ORIGINAL,
        )
    faulty = sum(any(report.gaps.values()) for report in reports.values())
    if faulty > max(2, len(reports) // 2):
        raise table.refuse(
            f"in {faulty:,} of {len(reports):,} reports the functions do not add up to the filed "
            "total: the file is truncated, filtered or edited",
            USE_THE_ORIGINAL,
        )


def _totals(reports: Mapping[int, Settled]) -> list[int]:
    return [total for report in reports.values() for total in report.lines[TOTAL] if total]
