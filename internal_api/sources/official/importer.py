"""Loads official files into the store: all of them, or none."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from govlab_common.environment import typed_text
from internal_api.domain.directory import Directory
from internal_api.domain.functions import INTRA
from internal_api.domain.money import STAGES, two_places
from internal_api.domain.notices import Refusal
from internal_api.domain.places import Municipality, uf_of
from internal_api.sources.official import reports
from internal_api.sources.official.editions import Editions, Outcome
from internal_api.sources.official.files.finbra import FinbraFile
from internal_api.sources.official.files.ipca import PriceFile, month_name
from internal_api.sources.official.files.population import Place, PopulationFile
from internal_api.sources.official.files.recognition import Document, recognise
from internal_api.sources.official.files.tables import FileRefused
from internal_api.sources.official.prices import next_month
from internal_api.sources.official.writer import POPULATION_DATASETS, Origin, Writer, writing

PATIENCE = 120  # seconds to wait for another import
_READING = 0.7  # of the time that a FINBRA export takes

Watcher = Callable[[str, float], None]  # is told a file's name and the fraction done


def import_files(
    store: Path, paths: Iterable[Path], force: bool = False, watcher: Watcher | None = None
) -> list[Outcome]:
    """The order of `paths` does not matter. `force` lets an older edition replace a newer one."""
    documents = _recognise_all(paths)
    documents.sort(key=lambda each: (each.dates, each.sha256, each.name), reverse=True)
    with writing(store, PATIENCE) as writer:
        load = _Load(writer, Editions(writer, force), watcher or (lambda name, fraction: None))
        # Names come first, since an export without codes is matched against them.
        for document in documents:
            if isinstance(content := document.content, PopulationFile):
                writer.put_names(content.names, f"{max(content.by_year)} {content.table.edition}")
        outcomes = [load.document(document) for document in documents]
    return sorted(outcomes, key=lambda outcome: outcome.subject)


def _recognise_all(paths: Iterable[Path]) -> list[Document]:
    """Names every file that is refused, and not the first alone."""
    documents, refusals = [], []
    for path in dict.fromkeys(paths):
        try:
            documents += recognise(path)
        except FileRefused as refusal:
            refusals.append(refusal)
    if refusals:
        earlier = "".join(f"{refusal}\n" for refusal in refusals[:-1])
        raise FileRefused(earlier + refusals[-1].cause, refusals[-1].remedy)
    return documents


class _Load:
    def __init__(self, writer: Writer, editions: Editions, watcher: Watcher) -> None:
        self.writer = writer
        self.editions = editions
        self.watcher = watcher

    def document(self, document: Document) -> Outcome:
        match document.content:
            case FinbraFile() as export:
                outcome = self._filings(document, export)
            case PopulationFile() as populations:
                outcome = self._populations(document, populations)
            case PriceFile() as prices:
                outcome = self._prices(document, prices)
        document.check_unchanged()
        outcome.warnings += document.content.table.warnings
        return outcome

    def _source_id(self, document: Document, publisher: str, dataset: str) -> int:
        name = typed_text(document.path.name)
        edition = document.content.table.edition
        return self.writer.source_id(Origin(publisher, dataset, name, document.sha256, edition))

    def _filings(self, document: Document, export: FinbraFile) -> Outcome:
        year, tell = export.year, partial(self.watcher, document.name)
        contents = export.read(lambda fraction: tell(fraction * _READING))
        dataset = f"FINBRA {year}, DCA Anexo I-E"
        source_id = self._source_id(document, reports.PUBLISHER, dataset)
        outcome = Outcome(document, source_id, f"FINBRA {year}", "reports")
        # The leading zero ranks these names below any of IBGE's.
        self.writer.put_names(contents.names, f"0{year}")
        replaced: set[int] = set()
        for done, (code, report) in enumerate(contents.reports.items(), 1):
            town = _town(code, contents.names)
            held = self.writer.filing(code, year)
            # Earlier versions did not keep the intra-budget line: adding it changes no figure.
            lacks_intra = held is not None and INTRA not in held.lines
            if held and lacks_intra:
                held.lines[INTRA] = report.lines[INTRA]
            same = held is not None and held.lines == report.lines
            accepted = self.editions.accepts(outcome, (code, year), held and held.source_id, same)
            if accepted or (held and lacks_intra and held.source_id == source_id):
                self.writer.put_filing(code, year, report, source_id)
                if held:
                    replaced.add(held.source_id)
                    outcome.changes += _differences(town, held.lines, report.lines)
            for stage, gap in report.gaps.items():
                outcome.warnings.append(f"{town}: {reports.describe_gap(stage, gap)}")
            if report.derived:
                functions = ", ".join(report.derived)
                outcome.warnings.append(f"{town}: {functions} added up from the subfunctions")
            tell(_READING + (1 - _READING) * done / len(contents.reports))
        if contents.states:
            outcome.warnings.append(f"the rows of {len(contents.states)} states were left out")
        outcome.warnings += self._left_behind(year, replaced - {source_id})
        return outcome

    def _left_behind(self, year: int, replaced: set[int]) -> Iterator[str]:
        """A file may cover fewer places than the one before it, so absence deletes nothing."""
        for source_id in sorted(replaced):
            count, reference = self.writer.db.execute(
                "SELECT count(*), reference FROM filings JOIN sources ON sources.id = source_id"
                " WHERE year = ? AND source_id = ?",
                (year, source_id),
            ).fetchone()
            if count:
                yield f"{count:,} reports from {reference} are not in this file, and were kept"

    def _populations(self, document: Document, content: PopulationFile) -> Outcome:
        first, last = min(content.by_year), max(content.by_year)
        years = f"{first}" if first == last else f"{first}-{last}"
        source_id = self._source_id(
            document, "IBGE", f"{POPULATION_DATASETS[content.basis]} {years}"
        )
        outcome = Outcome(document, source_id, f"IBGE {content.basis} {years}", "populations")
        names = dict(self.writer.db.execute("SELECT ibge_code, name FROM municipalities"))
        codes = _codes(content, names)
        basis = "census" if content.basis == "preview" else content.basis
        for year, figures in content.by_year.items():
            for town, people in figures.items():
                key = (codes[town], year, basis)
                held_id, before = self.writer.population(*key) or (None, None)
                if self.editions.accepts(outcome, key, held_id, before == people):
                    self.writer.put_population(*key, people, source_id)
                    if before not in (None, people):
                        place = _town(codes[town], names)
                        outcome.changes.append(f"{place}, {year}: {before} → {people}")
        return outcome

    def _prices(self, document: Document, content: PriceFile) -> Outcome:
        months = sorted(set().union(*content.series.values()))
        source_id = self._source_id(document, content.publisher, content.dataset)
        subject = f"IPCA {month_name(months[0])} to {month_name(months[-1])}"
        outcome = Outcome(document, source_id, subject, "monthly values")
        for measure, series in content.series.items():
            for month, value in series.items():
                text = f"{value.normalize():f}"
                held_id, before = self.writer.price(measure, month) or (None, None)
                if self.editions.accepts(outcome, (measure, month), held_id, before == text):
                    self.writer.put_price(measure, month, text, source_id)
                    if before not in (None, text):
                        outcome.changes.append(f"{month_name(month)} {measure}: {before} → {text}")
        for month in sorted({next_month(month) for month in months[:-1]} - set(months)):
            outcome.warnings.append(f"the series has a gap at {month_name(month)}")
        return outcome


def _town(code: int, names: Mapping[int, str]) -> Municipality:
    return Municipality(code, names[code], uf_of(code))


def _codes(content: PopulationFile, names: Mapping[int, str]) -> dict[Place, int]:
    """SIDRA leaves the codes out unless asked. A name and its UF are unique together."""
    directory = Directory(_town(code, names) for code in names)
    codes: dict[Place, int] = {}
    for town in sorted(set().union(*content.by_year.values()), key=str):
        try:
            codes[town] = town if isinstance(town, int) else directory.resolve(town)[0].ibge_code
        except Refusal:
            raise content.table.refuse(
                f"it has no codes, and {town} is not among the municipalities held",
                "Import an IBGE sheet with it, or export it again with the territories' codes.",
            ) from None
    return codes


def _differences(
    town: Municipality,
    before: Mapping[str, list[int | None]],
    after: Mapping[str, list[int | None]],
) -> list[str]:
    """One line for a report: its first few changes, functions before subfunctions."""
    absent = [None] * len(STAGES)
    found = [
        f"{account} {stage} {_money(old)} → {_money(new)}"
        for account in sorted(before.keys() | after.keys(), key=lambda name: (len(name), name))
        for stage, old, new in zip(
            STAGES, before.get(account, absent), after.get(account, absent), strict=True
        )
        if old != new
    ]
    more = f"; and {len(found) - 3} more" if len(found) > 3 else ""
    return [f"{town}: {'; '.join(found[:3])}{more}"] if found else []


def _money(centavos: int | None) -> str:
    return "none" if centavos is None else two_places(centavos)
