"""Tells a FINBRA export that was cut or rounded from one that holds a faulty report.

A faulty report is the municipality's, and is imported with a warning. A faulty file is refused.
"""

from collections.abc import Mapping

from internal_api.domain.functions import TOTAL
from internal_api.domain.money import STAGES
from internal_api.sources.official.files.tables import Table
from internal_api.sources.official.reports import (
    INTRA,
    Lines,
    Report,
    Settled,
    describe_gap,
    gap,
    omitted_functions,
)

_ROUNDING = 1500  # centavos: half a real on each of 28 functions and the total
_ORIGINAL = "Import the zip or the CSV as it was downloaded."


def check_ending(
    table: Table, town: str, reports: Mapping[int, Report], code: int, last: Lines
) -> None:
    """An export lists a column's total, then each function with its subfunctions, then the next
    column. So a cut shows, unless it falls just after a whole column, from the third on."""
    cause = _unfinished(last)
    for stage, lines in reports[code].stages.items():
        if not lines and (len(reports) == 1 or any(r.stages[stage] for r in reports.values())):
            cause = cause or f"there is no line for {stage}"
    if cause:
        raise table.refuse(f"it looks truncated: in the last report, of {town}, {cause}")


def _unfinished(lines: Lines) -> str | None:
    accounts = list(lines)
    if accounts[0] != TOTAL or accounts[-1] == INTRA:
        return None
    difference = gap(lines | omitted_functions(lines))
    if difference and abs(difference) > _ROUNDING:
        return describe_gap("its last column", difference)
    parts = {account: 0 for account in accounts if len(account) == 2}
    for account, amount in lines.items():
        if len(account) == 6 and account[:2] in parts:
            parts[account[:2]] += amount
    short = [name for name, amount in parts.items() if abs(lines[name] - amount) > _ROUNDING]
    # A file that lists only some subfunctions, or none, proves nothing by their absence.
    if len(parts) > 1 and short == [accounts[-1][:2]]:
        return f"the subfunctions of function {short[0]} do not add up to it"
    return None


def check_whole_file(
    table: Table, reports: Mapping[int, Settled], names: Mapping[int, str]
) -> None:
    totals = [total for report in reports.values() for total in report.lines[TOTAL] if total]
    if not totals:
        raise table.refuse(
            "no report has its total, Despesas Exceto Intraorçamentárias, to check the functions "
            "against: rows were filtered out",
            _ORIGINAL,
        )
    # Excel saves what a cell shows, eleven characters by default: from R$ 100 million up, the
    # last digits are lost, and the sums are then slightly off.
    largest_exact = max((total for total in totals if total % 10), default=0)
    for code, report in reports.items():
        for stage, difference in report.gaps.items():
            total = report.lines[TOTAL][STAGES.index(stage)]
            if total and total > largest_exact and difference and abs(difference) <= _ROUNDING:
                raise table.refuse(
                    f"a spreadsheet rounded the centavos of its large amounts: for {names[code]}, "
                    + describe_gap(stage, difference),
                    f"{_ORIGINAL} Or format Valor with two decimal places before saving.",
                )
    faulty = [code for code, report in reports.items() if any(report.gaps.values())]
    if len(faulty) > max(2, len(reports) // 2):
        raise table.refuse(
            f"in {len(faulty):,} of {len(reports):,} reports the functions do not add up to the "
            "filed total: the file is truncated, filtered or edited",
            _ORIGINAL,
        )
