"""Who is left out of an analysis, and why."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from internal_api.domain.notices import Note, Refusal, note
from internal_api.domain.places import CAPITALS, Municipality
from internal_api.domain.subjects import Subject
from internal_api.routes import lookup
from internal_api.routes.lines import Reason
from internal_api.sources.protocol import Source

MISSING_SHOWN = 30  # or `limit`, if that is more
REASONS = {
    "not_filed": "no report in the data, which is not zero",
    "not_fetched": "not yet fetched; import the year's FINBRA export to have them",
    "unbalanced": "no such line in a report that does not add up, so it may not be zero",
    "no_function": "a report with no line for this function",
    "no_population": "no population for that year or earlier",
    "no_price_index": "no IPCA for all twelve months of that year",
    "no_base": "a percentage of zero cannot be taken",
    "out_of_scope": "not among those ranked",
}
# The obstacle of those that came closest to a figure is the one to name.
_REFUSALS: dict[Reason, str] = {
    "no_base": "no_function",
    "no_population": "no_population",
    "no_price_index": "no_price_index",
    "no_function": "no_function",
    "unbalanced": "no_function",
    "not_fetched": "not_filed",
    "not_filed": "not_filed",
}


@dataclass
class Absences:
    _towns: dict[tuple[Reason, Subject, int], list[int]] = field(default_factory=dict)

    def add(self, reason: Reason, subject: Subject, year: int, towns: Collection[int]) -> None:
        if towns:
            self._towns.setdefault((reason, subject, year), []).extend(towns)

    def excuse(self, reasons: Collection[Reason], towns: Collection[int]) -> None:
        for (reason, _, _), codes in self._towns.items():
            if reason in reasons:
                codes[:] = [code for code in codes if code not in towns]

    def reasons(self) -> dict[int, Reason]:
        """By town. A missing report outweighs any other reason."""
        found: dict[int, Reason] = {}
        for wanted in _REFUSALS:
            for (reason, _, _), codes in self._towns.items():
                if reason == wanted:
                    found |= dict.fromkeys(codes, reason)
        return found

    def cells(self, reasons: Mapping[int, Reason]) -> dict[int, list[tuple[Subject, int]]]:
        """The subjects and years in which each of these towns has that reason."""
        found: dict[int, list[tuple[Subject, int]]] = {code: [] for code in reasons}
        for (reason, subject, year), codes in self._towns.items():
            for code in reasons.keys() & codes:
                if reasons[code] == reason:
                    found[code].append((subject, year))
        return found


def listed(missing: Iterable[int], limit: int) -> list[int]:
    """Capitals first."""
    ordered = sorted(sorted(missing), key=lambda code: code not in CAPITALS)
    return ordered[: max(limit, MISSING_SHOWN)]


def missing_notes(
    code: str, opening: str, missing: Mapping[int, Reason], **values: int
) -> list[Note]:
    """How many are left out for each reason."""
    counts = Counter[str](missing[town] for town in sorted(missing))
    causes = "; ".join(f"{count}: {REASONS[reason]}" for reason, count in counts.items())
    return [note(code, f"{opening} {causes}.", **values, **counts)] if missing else []


def focus_notes(town: Municipality, missing: Mapping[int, Reason]) -> list[Note]:
    """For a town that was to be placed, and has no row."""
    reason = missing.get(town.ibge_code, "out_of_scope")
    text = f"{town} has no place: {REASONS[reason]}."
    unplaced = note("focus_not_ranked", text, reason=reason, **lookup.as_town(town))
    return [unplaced, *lookup.place_notes(town)]


async def nothing_found(source: Source, reasons: Collection[Reason], opening: str) -> Refusal:
    reason = next(reason for reason in _REFUSALS if reason in reasons)
    code = _REFUSALS[reason]
    cause = "no report has a line for that function" if reason == "no_function" else REASONS[reason]
    detail = f"{opening}: {cause}."
    if code == "not_filed":
        years = list(await source.filed_years())
        return Refusal(code, f"{detail} {lookup.years_held(years)}", years=years, reason=reason)
    remedy = "" if code == "no_function" else lookup.HOW_TO_ADD[source.kind]
    return Refusal(code, detail + remedy, reason=reason)
