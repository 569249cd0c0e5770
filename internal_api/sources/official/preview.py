"""IBGE's preview of the Census, of December 2022, which is not the Census.

It is stored in the Census's place, as its oldest edition, so that any results replace it.
"""

import sqlite3

from internal_api.domain.figures import CENSUS_YEAR

DATASET = "Prévia da população do Censo"
EDITION = "0, preview"  # editions are compared as text
BASIS = f"CASE edition WHEN '{EDITION}' THEN 'preview' ELSE basis END"

# Earlier versions stored it as the Census, without its title. It is known by a date before the
# first results or, in a copy saved since, by its figure for Salvador or Brasília.
_MISLABELLED = f"""
    SELECT id FROM sources WHERE dataset = 'Censo Demográfico {CENSUS_YEAR}' AND (
        edition BETWEEN '2022-12' AND '2023-06-27' OR id IN (
            SELECT source_id FROM populations WHERE year = {CENSUS_YEAR} AND (
                ibge_code = 2927408 AND people = 2610987 OR ibge_code = 5300108 AND people = 2923369
            )
        )
    )
"""


def mislabelled(db: sqlite3.Connection) -> list[int]:
    return [source_id for (source_id,) in db.execute(_MISLABELLED)]


def mend(db: sqlite3.Connection) -> None:
    db.executemany(
        "UPDATE sources SET dataset = ?, edition = ? WHERE id = ?",
        [(f"{DATASET} {CENSUS_YEAR}", EDITION, source_id) for source_id in mislabelled(db)],
    )
