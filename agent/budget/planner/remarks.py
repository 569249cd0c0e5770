"""Writes what goes beside the figures: what is missing, what was assumed, and the sources."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from agent.budget.figures import Note
from agent.budget.planner.labels import Labels
from agent.budget.planner.results import Found, Gap, Result
from agent.budget.wording import Wording, note_sentence, town_name

CENSUS_YEAR = 2022
WARNINGS = ("impossible_filing", "implausible_jump", "unbalanced", "empty_stage")
_MAX_OF_A_KIND = 3
_TOLD_ELSEWHERE = ("demo", "incomplete_ranking", "incomplete_coverage")
_ON_CENSUS = ("census_break", "after_census", "census_preview")
_ON_PEOPLE = (*_ON_CENSUS, "earlier_population", "no_population")
_NO_MUNICIPALITY = {"federal_district", "state_district"}
_IMPORTABLE = {"not_filed", "no_population", "no_price_index"}


def gap_lines(found: Found, say: Wording) -> list[str]:
    return list(dict.fromkeys(_gap(gap, say) for gap in found.gaps))


def coverage_lines(results: Sequence[Result], say: Wording) -> list[str]:
    """Who is left out. A missing report is never zero."""
    return list(dict.fromkeys(line for result in results for line in _coverage(result, say)))


def import_hint(found: Found, say: Wording) -> list[str]:
    """On official data, what is missing may be a file."""
    codes = {gap.problem for gap in found.gaps} | {note.code for note in _notes(found)}
    codes |= {town.reason for result in found.main() for town in result.reply.coverage.missing}
    is_official = any(source.kind == "official" for source in found.sources)
    may_help = is_official and codes & _IMPORTABLE and codes.isdisjoint(_NO_MUNICIPALITY)
    return [say("gap.not_imported")] if may_help else []


def note_lines(found: Found, say: Wording, most: int = _MAX_OF_A_KIND) -> list[str]:
    by_code: dict[str, dict[str, None]] = defaultdict(dict)
    for note in _notes(found):
        by_code[note.code][note_sentence(asdict(note), english=say.language == "en")] = None
    lines: list[str] = []
    for code, sentences in by_code.items():
        is_long = len(sentences) > most and code in (*WARNINGS, "absent_line")
        lines += [*list(sentences)[:most], say("remark.more_alike")] if is_long else sentences
    return list(dict.fromkeys([*lines, *_own_notes(found, say)]))


def _coverage(result: Result, say: Wording) -> Iterator[str]:
    coverage, query = result.reply.coverage, result.query
    towns = defaultdict(list)
    for town in coverage.missing:
        is_partly = town.years and town.years != result.reply.years
        towns[town.reason].append(f"{town} ({say.years(town.years)})" if is_partly else str(town))
    if query.is_group and coverage.counted < coverage.eligible:
        counts = {"count": say.number(coverage.counted), "eligible": say.number(coverage.eligible)}
        yield say("answer.incomplete", scope=Labels(result, say).scope(), **counts)
    for reason, names in towns.items():
        yield say("answer.missing", reason=say(f"reason.{reason}"), towns=say.listed(names))
    if coverage.missing_count > len(coverage.missing):
        yield say("answer.more_missing", count=say.number(coverage.missing_count))


def _gap(gap: Gap, say: Wording) -> str:
    details, query = gap.details, gap.query
    if not say.knows(f"gap.{gap.problem}"):
        return str(details.get("detail", ""))
    lacking = {year for town in details.get("missing", ()) for year in town["years"]}
    years = sorted(lacking) or details.get("years_asked") or query.years
    text = say(
        f"gap.{gap.problem}",
        town=town_name(details["municipio"]) if "municipio" in details else say("word.these_towns"),
        year=say.years(years),
        function=say.listed(map(say.function, query.functions), "or"),
        stage=say(f"stage.{query.stage}"),
        base_year=query.base_year or say.years(years),
    )
    held = details.get("years")
    return f"{text} {say('gap.years', years=say.listed(held))}" if held else text


def _notes(found: Found) -> Iterator[Note]:
    """The simpler tools tell of populations, and of every year between a series' ends."""
    queries = [result.query for result in found.results] + [gap.query for gap in found.gaps]
    is_on_people = not found.results or any(query.per_capita for query in queries)
    is_on_people |= any(query.min_population or query.max_population for query in queries)
    years = {year for result in found.results for year in result.reply.years}
    years |= {year for gap in found.gaps for year in gap.query.years}
    has_rows = any(result.rows for result in found.results)
    for note in (note for note in found.notes if has_rows or note.code != "account_group"):
        is_of_other_years = note.code in _IMPORTABLE and years.isdisjoint(note.values["years"])
        if note.code not in _TOLD_ELSEWHERE and not is_of_other_years:
            yield from [note] if is_on_people or note.code not in _ON_PEOPLE else []


def _own_notes(found: Found, say: Wording) -> Iterator[str]:
    main = list(found.main())
    sides = [side for result in main for row in result.rows for side in row.sides]
    if len({side.population_year < CENSUS_YEAR for side in sides if side.population_year}) > 1:
        yield say("note.census_break", census_year=CENSUS_YEAR)
    is_nominal = any(it.reply.unit == "BRL" and not it.reply.base_year for it in main)
    if is_nominal and len({year for side in sides for year in side.years}) > 1:
        yield say("remark.nominal")
    for result in main:
        later = [year for year in result.reply.years_held if year > max(result.reply.years)]
        if later and not result.query.years:
            yield say("remark.later_years", years=say.listed(later))
        if excepted := result.reply.scope.except_towns:
            yield say("remark.excluded", towns=say.listed(excepted))
        if result.reply.per != "year":
            yield say("remark.spread")
        if result.reply.measure == "gap":
            yield say("remark.gap")
