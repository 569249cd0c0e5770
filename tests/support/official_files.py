"""Small files in the official formats, and a view of what an import made of them."""

import csv
import io
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest

from internal_api.sources.official.database import store_path
from internal_api.sources.official.files.tables import FileRefused
from internal_api.sources.official.importer import import_files
from tests.support import nationwide

FLORIANOPOLIS = 4205407
_FIGURES = {
    "amounts": "*",
    "filings": "ibge_code, year, remarks, lines",
    "populations": "ibge_code, year, basis, people",
    "prices": "measure, month, value",
    "municipalities": "ibge_code, name",
}


def load(*paths, **options):
    return import_files(store_path(), paths, **options)


def refusal(*paths):
    """The message for files that must be refused, and must leave the store as it was."""
    before = figures()
    with pytest.raises(FileRefused) as refused:
        load(*paths)
    assert figures() == before
    assert refused.value.remedy
    return str(refused.value)


def query(sql, *parameters):
    with closing(sqlite3.connect(store_path())) as db:
        return db.execute(sql, parameters).fetchall()


def figures():
    """Everything held but its provenance."""
    if not store_path().exists() or not query("SELECT 1 FROM sqlite_master"):
        return {}
    return {
        table: rows
        for table, columns in _FIGURES.items()
        if (rows := sorted(query(f"SELECT {columns} FROM {table}")))
    }


def figures_of(*paths):
    """What these files give in an empty store."""
    store_path().unlink(missing_ok=True)
    load(*paths)
    return figures()


def reports(year=2024, count=3):
    return [(town, nationwide.report(town, year)) for town in nationwide.towns(count)]


def finbra_text(year=2024, content=None):
    return "".join(f"{line}\n" for line in nationwide.finbra_lines(year, content or reports(year)))


def rows_of(text):
    return list(csv.reader(io.StringIO(text), delimiter=";"))


def csv_text(rows, delimiter=";", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def save(path, content, encoding="utf-8"):
    text = csv_text(content) if isinstance(content, list) else content
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return Path(path)


def save_zip(path, members, date=(2025, 5, 1, 12, 0, 0)):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            data = content.encode("latin-1") if isinstance(content, str) else content
            archive.writestr(zipfile.ZipInfo(name, date), data, zipfile.ZIP_DEFLATED)
    return Path(path)


def save_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return Path(path)
