"""Fetches one municipality's Anexo I-E from SICONFI."""

import hashlib
from decimal import Decimal
from typing import Any

from internal_api.domain.money import to_centavos
from internal_api.domain.places import BRASILIA
from internal_api.sources.official.live.client import Api, Download
from internal_api.sources.official.live.fetches import Fetched
from internal_api.sources.official.reports import (
    DISTRICT,
    PUBLISHER,
    UNCODED,
    FiledLines,
    account_code,
    column_stage,
)
from internal_api.sources.official.writer import Origin, Writer, now

FIRST_YEAR = 2013


async def fetch_filing(
    api: Api, code: int, year: int, etag: str | None, until: float
) -> Fetched | None:
    entity = DISTRICT if code == BRASILIA else code
    annex = "Anexo I-E" if year == FIRST_YEAR else "DCA-Anexo I-E"
    query = {"an_exercicio": year, "no_anexo": annex, "id_ente": entity}
    pages: list[Download] = []
    items: list[dict[str, Any]] = []
    more = True
    # The links to further pages name an internal host, so pages are asked for by offset.
    while more:
        offset = {"offset": len(items)} if pages else {}
        reply = await api.get("/dca", query | offset, None if pages else etag, until)
        if reply is None:
            return None
        pages.append(reply)
        with api.reading():
            page = reply.json()
            more = page.get("hasMore", False)
            if not isinstance(page["items"], list) or (more and not page["items"]):
                raise ValueError("a page without items")
            items += page["items"]
    with api.reading():
        report = _report(items, {entity, code}, year).settle() if items else None
    sha256 = hashlib.sha256(b"".join(page.body for page in pages)).hexdigest()
    origin = Origin(PUBLISHER, f"SICONFI {year}, DCA Anexo I-E", pages[0].url, sha256, now(), True)

    def keep(writer: Writer) -> None:
        held = writer.filing(code, year)
        if held and not writer.yields_to_api(held.source_id):  # imported in the meantime
            return
        if report is None:
            writer.drop_filing(code, year)
        else:
            writer.put_filing(code, year, report, writer.source_id(origin))

    # The tag of a first page says nothing of the others.
    return Fetched(keep, origin.reference, pages[0].etag if len(pages) == 1 else None)


def _report(items: list[dict[str, Any]], entities: set[int], year: int) -> FiledLines:
    report = FiledLines()
    for item in items:
        if int(item["cod_ibge"]) not in entities or int(item["exercicio"]) != year:
            raise ValueError("figures of another municipality or year")
        stage = column_stage(item["coluna"]) if item["anexo"].endswith("I-E") else None
        if stage is None or item["valor"] is None:
            continue
        if type(item["valor"]) not in (int, Decimal):
            raise ValueError("an amount that is not a number")
        account, amount = account_code(item["conta"]), to_centavos(Decimal(item["valor"]))
        if account == UNCODED:
            report.uncoded.append((stage, amount))
        elif report.stages[stage].setdefault(account, amount) != amount:
            raise ValueError(f"two amounts for account {account}")
    if not any(report.stages.values()):
        raise ValueError("no spending by function")
    return report
