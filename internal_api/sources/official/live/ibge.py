"""Fetches the list of municipalities, and their populations, from IBGE."""

from collections.abc import Sequence
from datetime import UTC, datetime

from internal_api.domain.figures import CENSUS_YEAR, Basis
from internal_api.sources import cells
from internal_api.sources.official.files.population import SIDRA_EDITIONS
from internal_api.sources.official.live.client import Api, Download
from internal_api.sources.official.live.fetches import Fetched
from internal_api.sources.official.prices import ByMonth
from internal_api.sources.official.writer import POPULATION_DATASETS, Origin, Writer

# The table, its periods and the variable.
_TABLES = {"estimate": (6579, "all", 9324), "census": (4714, CENSUS_YEAR, 93)}
_IPCA = (1737, "all", 2266)


async def fetch_municipalities(api: Api, etag: str | None, until: float) -> Fetched | None:
    reply = await api.get("/v1/localidades/municipios", {}, etag, until)
    if reply is None:
        return None
    with api.reading():
        # The regions, which can be null, are dropped as they are read: a code tells its UF.
        towns = reply.json(lambda place: (place.get("id"), place.get("nome")))
        names = {cells.municipality_code(int(code)): cells.town_name(name) for code, name in towns}
        if not names:
            raise ValueError("an empty list of municipalities")
    today = datetime.now(UTC)
    return Fetched(lambda w: w.put_names(names, f"{today:%Y %Y-%m-%d}"), reply.url, reply.etag)


async def fetch_populations(
    api: Api, codes: Sequence[int], basis: Basis, etag: str | None, until: float
) -> Fetched | None:
    table = _TABLES[basis]
    reply = await _get_table(api, table, f"N6[{','.join(map(str, codes))}]", etag, until)
    if reply is None:
        return None
    with api.reading():
        figures = [
            (int(code), int(year), people)
            for code, series in _series(reply, table[-1]).items()
            for year, value in series.items()
            if (people := cells.people(value or ""))
        ]
        if any(code not in codes for code, _, _ in figures):
            raise ValueError("figures of another municipality")
    dataset = f"{POPULATION_DATASETS[basis]} (tabela {table[0]})"
    origin = Origin("IBGE", dataset, reply.url, reply.sha256, SIDRA_EDITIONS[basis], True)

    def keep(writer: Writer) -> None:
        source_id = writer.source_id(origin)
        for code, year, people in figures:
            held = writer.population(code, year, basis)
            if held is None or writer.yields_to_api(held[0]):
                writer.put_population(code, year, basis, people, source_id)

    return Fetched(keep, reply.url, reply.etag if len(codes) == 1 else None)


async def fetch_prices(api: Api, etag: str | None, until: float) -> Fetched | None:
    reply = await _get_table(api, _IPCA, "N1[all]", etag, until)
    if reply is None:
        return None
    with api.reading():
        index: ByMonth = {
            int(month): cells.number(value, ".")
            for series in _series(reply, _IPCA[-1]).values()
            for month, value in series.items()
            if value.lower() not in (*cells.NO_FIGURE, "-")
        }
        if not index or min(index.values()) <= 0:
            raise ValueError("no price index")
    origin = Origin("IBGE", f"IPCA (tabela {_IPCA[0]})", reply.url, reply.sha256, fetched=True)

    def keep(writer: Writer) -> None:
        source_id = writer.source_id(origin)
        for month, value in index.items():
            held = writer.price("index", month)
            if held is None or writer.yields_to_api(held[0]):
                writer.put_price("index", month, f"{value.normalize():f}", source_id)

    return Fetched(keep, reply.url, reply.etag)


async def _get_table(
    api: Api, table: tuple[int, object, int], places: str, etag: str | None, until: float
) -> Download | None:
    path = "/v3/agregados/{}/periodos/{}/variaveis/{}".format(*table)
    return await api.get(path, {"localidades": places}, etag, until)


def _series(reply: Download, variable: int) -> dict[str, dict[str, str]]:
    """Values by place and period. A reply may hold other variables, such as the area."""
    variables = reply.json()
    wanted = [entry for entry in variables if int(entry["id"]) == variable]
    if variables != [] and not wanted:
        raise ValueError(f"variable {variable} is missing")
    return {
        series["localidade"]["id"]: series["serie"]
        for entry in wanted
        for result in entry["resultados"]
        for series in result["series"]
    }
