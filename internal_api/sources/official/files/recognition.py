"""Tells what a file is from its content. Its name plays no part."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from internal_api.sources.official.files import finbra, ipca, population, sidra
from internal_api.sources.official.files.tables import FileRefused, Table, file_hash, open_tables

Content = finbra.FinbraFile | population.PopulationFile | ipca.PriceFile
_KINDS = (
    "Import a FINBRA export of Anexo I-E, IBGE's sheet of estimates or of the Census, or SIDRA's "
    "table 6579, 4714, 4709 or 1737, with its title rows; or Banco Central's series 433."
)


@dataclass
class Document:
    content: Content
    path: Path
    stat: os.stat_result
    sha256: str

    @property
    def name(self) -> str:
        return self.content.table.name

    @property
    def dates(self) -> tuple[str, int]:
        """Orders editions: by the date that the file states, else by when it was saved."""
        saved = datetime.fromtimestamp(self.stat.st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return self.content.table.edition or saved, self.stat.st_mtime_ns

    def check_unchanged(self) -> None:
        now = self.path.stat()
        if (now.st_size, now.st_mtime_ns) != (self.stat.st_size, self.stat.st_mtime_ns):
            raise FileRefused(f"{self.path} changed while it was read.", "Import it again.")


def recognise(path: Path) -> list[Document]:
    try:
        stat = path.stat()
        contents = [content for tables in open_tables(path) for content in _contents(tables)]
        sha256 = file_hash(path)
    except OSError as error:
        cause = f"Cannot read {path}: {error.strerror or error}."
        raise FileRefused(cause, "Check its path and its permissions.") from None
    return [Document(content, path, stat, sha256) for content in contents]


def _contents(tables: list[Table]) -> list[Content]:
    """A workbook's other sheets, such as the totals by state, are passed over."""
    recognised = (
        finbra.recognise(table) or population.recognise(table) or ipca.recognise(table)
        for table in tables
    )
    if contents := [content for content in recognised if content]:
        return contents
    table = tables[0]
    if re.match(r"\s*<(!doctype|html)", table.text, re.IGNORECASE):
        raise table.refuse("it is a web page, and not the download that the page offers", _KINDS)
    if number := sidra.table_number(table):
        raise table.refuse(f"SIDRA's table {number} is not one that govlab reads", _KINDS)
    raise table.refuse("it is not recognised: no known header is in its first 100 rows", _KINDS)
