"""The lines of an Anexo I-E report, from a file or from the API, checked against their total."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from internal_api.domain.functions import INTRA, TOTAL
from internal_api.domain.money import STAGES, Stage, two_places
from internal_api.domain.notices import Note, note
from internal_api.domain.spelling import fold

PUBLISHER = "Tesouro Nacional"
DISTRICT = 53  # Brasília files as the Federal District, under the code of a state
UNCODED = "uncoded"  # a row of other subfunctions that does not name its function
_ACCOUNT = re.compile(r"(fu ?)?([0-9]{2})(?: ([0-9]{3}))?(?: [a-z].*)?")
_COLUMNS: dict[str, Stage] = {"empenhad": "empenhado", "liquidad": "liquidado", "pag": "pago"}

Lines = dict[str, int]  # centavos by account, at one stage


def account_code(label: str) -> str:
    """`total`, `intra`, `10` or `10.301`, however the year spelt it."""
    text = fold(label)
    if parts := _ACCOUNT.fullmatch(text):
        rest, function, subfunction = parts.groups()
        subfunction = "999" if rest else subfunction
        return f"{function}.{subfunction}" if subfunction else function
    if total := re.match("despesas (exceto )?intra ?orcamentarias", text):
        return TOTAL if total[1] else INTRA
    if text == "demais subfuncoes":
        return UNCODED
    raise ValueError(f"{label[:80]!r} is not a function, a subfunction or a total of Anexo I-E")


def column_stage(label: str) -> Stage | None:
    """None for the two columns of unpaid commitments (restos a pagar), which are not kept."""
    if found := re.search(r"\b(restos|rp\b|empenhad|liquidad|pag)", fold(label)):
        return _COLUMNS.get(found[1])
    raise ValueError(f"{label[:80]!r} is not a column of Anexo I-E")


def omitted_functions(lines: Lines) -> Lines:
    """The sums of the subfunctions whose function has no line, as happens in older years."""
    sums: Lines = {}
    for account, centavos in lines.items():
        if len(account) == 6 and account[:2] not in lines:
            sums[account[:2]] = sums.get(account[:2], 0) + centavos
    return sums


def shortfalls(lines: Lines) -> Lines:
    """What each function has beyond its subfunctions, where that is not zero."""
    rest = {account: centavos for account, centavos in lines.items() if len(account) == 2}
    for account, centavos in lines.items():
        if len(account) == 6 and account[:2] in rest:
            rest[account[:2]] -= centavos
    return {function: centavos for function, centavos in rest.items() if centavos}


def gap(lines: Lines) -> int | None:
    """The filed total less the functions' own lines, or None if no total was filed."""
    if TOTAL not in lines:
        return None
    return lines[TOTAL] - sum([amount for account, amount in lines.items() if len(account) == 2])


class Settled(NamedTuple):
    """A report as the store keeps it."""

    lines: dict[str, list[int | None]]
    gaps: dict[Stage, int | None]  # by stage, only where the functions do not make the total
    derived: list[str]  # functions that are the sum of their subfunctions

    @property
    def remarks(self) -> str:
        found = {"gaps": self.gaps, "derived": self.derived}
        return json.dumps(found) if self.gaps or self.derived else ""


@dataclass
class FiledLines:
    stages: dict[Stage, Lines] = field(default_factory=lambda: {stage: {} for stage in STAGES})
    uncoded: list[tuple[Stage, int]] = field(default_factory=list)

    def settle(self) -> Settled:
        """SICONFI omits zeros. So an absent line is zero where the rest adds up, else unknown."""
        self._place_uncoded()
        gaps: dict[Stage, int | None] = {}
        derived: set[str] = set()
        columns = []
        for stage, filed in self.stages.items():
            omitted = omitted_functions(filed)
            derived.update(omitted)
            lines = filed | omitted
            if (difference := gap(lines)) != 0:
                gaps[stage] = difference
            columns.append((lines, 0 if difference == 0 else None))
        accounts = sorted({TOTAL}.union(*(lines for lines, _ in columns)))
        amounts = [
            [lines.get(account, absent) for account in accounts] for lines, absent in columns
        ]
        by_account = dict(zip(accounts, map(list, zip(*amounts, strict=True)), strict=True))
        # No sum vouches for this line, so it is zero only in a report that never has it.
        filed_intra = [lines.get(INTRA) for lines in self.stages.values()]
        no_intra = [absent for _, absent in columns]
        by_account[INTRA] = filed_intra if INTRA in accounts else no_intra
        return Settled(by_account, gaps, sorted(derived))

    def _place_uncoded(self) -> None:
        """Such a row belongs to the one function that lacks exactly its amount."""
        for stage, centavos in self.uncoded:
            lines = self.stages[stage]
            short = [code for code, rest in shortfalls(lines).items() if rest == centavos]
            if len(short) == 1:
                lines.setdefault(f"{short[0]}.999", centavos)


def describe_gap(stage: str, centavos: int | None) -> str:
    if centavos is None:
        return f"there is no total for {stage}"
    side = "less" if centavos > 0 else "more"
    difference = two_places(abs(centavos))
    return f"the functions add up to R$ {difference} {side} than the filed total for {stage}"


def notes_on(remarks: str, account: str | None) -> list[Note]:
    """What the reader of a report that is not in order must know."""
    found: dict[str, Any] = json.loads(remarks)
    notes = [
        note(
            "missing_stage" if centavos is None else "unbalanced",
            f"In this report {describe_gap(stage, centavos)}.",
            stage=stage,
            difference=None if centavos is None else two_places(centavos),
        )
        for stage, centavos in found["gaps"].items()
    ]
    for function in found["derived"]:
        if account in (None, function):
            text = f"Function {function} was filed with no line: this is its subfunctions' sum."
            notes.append(note("derived_function", text, function=function))
    return notes
