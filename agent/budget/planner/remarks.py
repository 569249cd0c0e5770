"""Writes what goes beside the figures: what is missing, what was assumed, and the sources."""

from collections.abc import Iterator, Mapping

from agent.budget.planner.findings import Findings, Gap
from agent.budget.planner.intent import Intent
from agent.budget.planner.tools import Data
from agent.budget.wording import Wording, note_sentence, town_name

CENSUS_YEAR = 2022
_TOLD_ELSEWHERE = ("demo", "incomplete_ranking")
_IMPORTABLE = {"not_filed", "no_population", "no_price_index"}


def gap_lines(findings: Findings, say: Wording) -> list[str]:
    return list(dict.fromkeys(_gap(gap, say) for gap in findings.gaps))


def import_hint(intent: Intent, findings: Findings, say: Wording) -> list[str]:
    """On official data, what is missing may be a file."""
    codes = {gap.problem for gap in findings.gaps}
    codes |= {note["code"] for note in findings.notes if _matters(note, intent)}
    codes |= {town["reason"] for ranking in findings.rankings for town in ranking["missing"]}
    is_official = any(source["kind"] == "official" for source in findings.sources)
    may_help = is_official and codes & _IMPORTABLE and "state_district" not in codes
    return [say("gap.not_imported")] if may_help else []


def note_lines(
    intent: Intent, findings: Findings, corrections: Mapping[str, str], say: Wording
) -> list[str]:
    lines = [
        note_sentence(note, english=say.language == "en")
        for note in findings.notes
        if note["code"] not in _TOLD_ELSEWHERE and _matters(note, intent)
    ]
    lines += _own_notes(intent, findings, corrections, say) if findings.rows else []
    return [say("answer.note", text=line) for line in dict.fromkeys(lines)]


def source_lines(findings: Findings, say: Wording) -> list[str]:
    if any(source["kind"] == "demo" for source in findings.sources):
        return [say("answer.demo")]
    cited = dict.fromkeys(
        f"{source['publisher']}, {source['dataset']}"
        for source in findings.sources
        if "publisher" in source
    )
    key = "answer.sources" if len(cited) > 1 else "answer.source"
    return [say(key, sources="; ".join(cited))] if cited else []


def _gap(gap: Gap, say: Wording) -> str:
    details = gap.details
    if not say.knows(f"gap.{gap.problem}"):
        return str(details["detail"])
    last = details.get("last_year", details["year"])
    text = say(
        f"gap.{gap.problem}",
        town=town_name(details["municipio"]) if "municipio" in details else say("word.these_towns"),
        year=details["year"] if last == details["year"] else f"{details['year']}-{last}",
        function=say.function(details["function"]),
        stage=say(f"stage.{details['stage']}"),
        base_year=details.get("base_year"),
    )
    years = details.get("years")
    return f"{text} {say('gap.years', years=say.listed(years))}" if years else text


def _matters(note: Data, intent: Intent) -> bool:
    """A series always brings populations, and every year between its ends."""
    is_on_people = note["code"] in ("census_break", "earlier_population", "no_population")
    if is_on_people and not (intent.per_capita or intent.kind in ("population", "ranking")):
        return False
    asked = {cell.year for cell in intent.cells}
    values = note["values"]
    years = values.get("years") or [values.get("requested_year")]
    return (
        years == [None]
        or not asked.isdisjoint(years)
        or intent.kind == "ranking"
        or intent.any_year
    )


def _own_notes(
    intent: Intent, findings: Findings, corrections: Mapping[str, str], say: Wording
) -> Iterator[str]:
    counted = {row.population_year for row in findings.rows if row.per_capita}
    if len({year < CENSUS_YEAR for year in counted if year}) > 1:
        yield say("note.census_break", census_year=CENSUS_YEAR)
    if len({row.year for row in findings.rows}) > 1 and intent.kind in ("spending", "series"):
        yield from [] if findings.base_year else [say("remark.nominal")]
    if intent.scope.excluded:
        yield say("remark.excluded", towns=say.listed(name for name, _ in intent.scope.excluded))
    yield from (say(f"remark.{remark}") for remark in intent.remarks)
    yield from (
        say("remark.slip", typed=typed, meant=meant) for typed, meant in corrections.items()
    )
