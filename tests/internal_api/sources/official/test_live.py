import asyncio
import os
import time
from contextlib import asynccontextmanager, closing
from datetime import date

import httpx2
import pytest

from govlab_common.errors import ConfigError
from internal_api.domain.figures import pick_population
from internal_api.domain.places import BRASILIA, CAPITALS
from internal_api.sources.official.database import store_path
from internal_api.sources.official.live import client, fetches
from internal_api.sources.official.live.source import open_live
from internal_api.sources.official.reader import LocalSource
from internal_api.sources.protocol import SourceUnavailable
from tests.support import nationwide
from tests.support.official_apis import CUT, HANG, LONDRINA, MAUA, Ibge, Siconfi, encode, serving
from tests.support.official_files import FLORIANOPOLIS, finbra_text, load, query, reports, save
from tests.support.processes import CLOSED_URL, running_server

REPORT = reports()[0][1]
HEALTH = REPORT["Despesas Liquidadas"]["10"]
BAD_GATEWAY = (502, b"<html><h1>502 Bad Gateway</h1></html>")


@pytest.fixture
def siconfi():
    with serving(Siconfi()) as stand_in:
        os.environ["GOVLAB_SICONFI_URL"] = stand_in.url
        stand_in.file(FLORIANOPOLIS, 2024, REPORT)
        yield stand_in


@pytest.fixture
def ibge():
    with serving(Ibge()) as stand_in:
        os.environ["GOVLAB_IBGE_URL"] = stand_in.url
        stand_in.add_town(FLORIANOPOLIS, "Florianópolis", {2024: 500_000})
        yield stand_in


@asynccontextmanager
async def live(**settings):
    """The live source, at a pace that keeps tests short."""
    os.environ.update({f"GOVLAB_LIVE_{name.upper()}": str(n) for name, n in settings.items()})
    with closing(LocalSource(store_path())) as local:
        local.refresh()
        async with open_live(local, interval=0.005) as source:
            yield source


async def health(source, year=2024):
    return (await source.filing(FLORIANOPOLIS, year, "10")).amounts["10"].liquidado


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_report_is_fetched_once_and_kept_across_restarts(siconfi):
    for _ in range(2):
        async with live() as source:
            assert await health(source) == HEALTH
            cited = (await source.filing(FLORIANOPOLIS, 2024)).provenance
    assert len(siconfi.requests) == 1
    assert cited.reference == (
        f"{siconfi.url}/dca?an_exercicio=2024&no_anexo=DCA-Anexo%20I-E&id_ente=4205407"
    )


async def test_recorded_replies_are_exact_and_a_missing_stage_is_not_zero(siconfi):
    async with live() as source:
        recent, old = await source.filing(LONDRINA, 2024), await source.filing(LONDRINA, 2014)
    assert recent.amounts["10"] == (98585037046, None, None)
    assert recent.amounts["09.999"].empenhado == 1143304306
    assert [note["code"] for note in recent.notes] == ["unbalanced", *["missing_stage"] * 2]
    assert old.amounts["10.999"].empenhado == 1111003911
    assert old.amounts["10.303"].empenhado == 57742600
    assert old.amounts["total"] == (None, None, None)


async def test_an_amount_never_passes_through_a_float(siconfi):
    siconfi.file(FLORIANOPOLIS, 2024, {"Despesas Liquidadas": {"10": 2**53 + 1}})
    async with live() as source:
        assert await health(source) == 2**53 + 1


async def test_2013_and_brasilia_are_asked_for_by_their_own_names(siconfi):
    siconfi.file(53, 2013, REPORT)
    async with live() as source:
        assert (await source.filing(BRASILIA, 2013)).amounts["10"].liquidado == HEALTH
        assert await source.filing(BRASILIA, 2012) is None
        assert await source.filing(BRASILIA, date.today().year + 1) is None
    assert [request.query["no_anexo"] for request in siconfi.requests] == ["Anexo I-E"]


async def test_pages_are_followed_by_offset_and_half_a_report_is_not_kept(siconfi):
    siconfi.page_size = 100
    siconfi.faults = [None, (404, b"")]
    async with live() as source:
        with pytest.raises(SourceUnavailable, match="HTTP 404"):
            await health(source)
        assert await source.filed_years() == []
        assert (await source.filing(FLORIANOPOLIS, 2024)).notes == ()
    assert [request.query.get("offset") for request in siconfi.requests[2:]] == [None, "100", "200"]


async def test_an_empty_reply_is_not_filed_until_it_is(siconfi):
    async with live() as source:
        assert await source.filing(FLORIANOPOLIS, 2023) is None
        assert await source.filing(FLORIANOPOLIS, 2023) is None
    assert len(siconfi.requests) == 1
    async with live(max_age=0) as source:
        siconfi.faults = [(404, b"")]
        with pytest.raises(SourceUnavailable):
            await source.filing(FLORIANOPOLIS, 2023)
        siconfi.file(FLORIANOPOLIS, 2023, REPORT)
        assert await health(source, 2023) == HEALTH


async def test_passing_faults_are_retried(siconfi):
    siconfi.faults = [CUT, (429, b""), BAD_GATEWAY, (503, b"", {"Retry-After": "1"})]
    async with live() as source:
        assert await health(source) == HEALTH
    assert siconfi.requests[-1].at - siconfi.requests[-2].at >= 1


def reply_with(**changes):
    item = {"exercicio": 2024, "cod_ibge": FLORIANOPOLIS, "anexo": "DCA-Anexo I-E", "valor": 1}
    item |= {"coluna": "Despesas Pagas", "conta": "10 - Saúde"}
    return 200, encode({"items": [item | changes], "hasMore": False})


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        (BAD_GATEWAY, 502, "keeps answering HTTP 502"),
        ((429, b"", {"Retry-After": "3600"}), 503, "HTTP 429"),
        ((429, b"", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 503, "HTTP 429"),
        (HANG, 503, "did not answer within"),
        (CUT, 503, "could not be reached"),
        ((302, b"", {"Location": CLOSED_URL}), 502, "HTTP 302"),
        ((200, b"<html>maintenance</html>"), 502, "unusable"),
        ((200, b""), 502, "unusable"),
        ((200, b"{}"), 502, "unusable"),
        ((200, b'{"items": null}'), 502, "unusable"),
        ((200, b"[" * 100_000), 502, "unusable"),
        ((200, b'{"items": [], "hasMore": true}'), 502, "a page without items"),
        ((200, b" " * (client.MAX_REPLY_BYTES + 1)), 502, "over 16 MB"),
        (reply_with(cod_ibge=LONDRINA), 502, "another municipality"),
        (reply_with(valor=0.001), 502, "two decimal places"),
        (reply_with(valor=float("nan")), 502, "not a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_an_outage_is_never_no_data(fault, status, cause, siconfi):
    siconfi.down = fault
    async with live(deadline=2 if fault in (HANG, BAD_GATEWAY) else 20) as source:
        with pytest.raises(SourceUnavailable, match=cause) as failure:
            await health(source)
    assert failure.value.status == status
    siconfi.down = None
    async with live(deadline=20) as source:
        assert await health(source) == HEALTH


async def test_callers_share_one_fetch_even_if_the_first_leaves(siconfi):
    siconfi.gate.clear()
    async with live() as source:
        callers = [asyncio.create_task(health(source)) for _ in range(20)]
        await until(lambda: siconfi.requests)
        callers.pop(0).cancel()
        siconfi.gate.set()
        assert await asyncio.gather(*callers) == [HEALTH] * 19
    assert len(siconfi.requests) == 1


async def test_old_entries_are_revalidated_and_rectified(siconfi):
    async with live(max_age=0) as source:
        assert [await health(source), await health(source)] == [HEALTH, HEALTH]
        siconfi.file(FLORIANOPOLIS, 2024, {"Despesas Liquidadas": {"total": 5, "10": 5}})
        assert await health(source) == 5
    assert [request.status for request in siconfi.requests] == [200, 304, 200]
    assert query("SELECT count(*) FROM sources") == [(1,)]


@pytest.mark.parametrize("fault", [HANG, BAD_GATEWAY], ids=["silent", "failing"])
async def test_old_entries_are_served_with_their_date_in_an_outage(fault, siconfi, monkeypatch):
    monkeypatch.setattr(fetches, "STALE_WAIT", 0.1)
    async with live(max_age=0) as source:
        fresh = await source.filing(FLORIANOPOLIS, 2024)
        siconfi.down = fault
        old = await source.filing(FLORIANOPOLIS, 2024)
    assert old.amounts == fresh.amounts
    assert old.provenance == fresh.provenance._replace(stale=True)


async def test_imported_figures_need_no_request(siconfi, ibge, tmp_path):
    estimates = nationwide.write_estimates(tmp_path / "people", [2024])
    load(save(tmp_path / "finbra", finbra_text()), estimates)
    async with live(max_age=0) as source:
        assert (await source.directory()).complete
        assert await health(source) == HEALTH
        assert len(await source.populations(FLORIANOPOLIS, [2024])) == 1
    assert siconfi.requests == ibge.requests == []


async def test_the_list_of_municipalities_survives_null_regions(ibge):
    async with live() as source:
        for name, expected in (("maua", "Mauá/SP"), ("londrina", "Londrina/PR")):
            assert str((await source.directory()).resolve(name)[0]) == expected
    assert len(ibge.requests) == 1


async def test_without_the_list_an_unknown_name_is_an_outage(ibge, tmp_path):
    ibge.down = (200, b"[]")
    load(nationwide.write_estimates(tmp_path / "people", [2024], 30))
    held = nationwide.towns(30)[-1]
    async with live() as source:
        directory = await source.directory()
        assert directory.resolve("florianopolis")[0].ibge_code == FLORIANOPOLIS
        assert directory.resolve(held.slug)[0] == held
        for unsure in ("londrina", held.name):
            with pytest.raises(SourceUnavailable, match="IBGE"):
                directory.resolve(unsure)
        ibge.down = None
        assert (await source.directory()).resolve("londrina")[0].ibge_code == LONDRINA


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (2024, (2024, 429380, "estimate")),
        (2023, (2022, 418261, "census")),
        (2022, (2022, 418261, "census")),
        (2007, (2006, 413943, "estimate")),
        (None, (2026, 429064, "estimate")),
    ],
)
async def test_population_comes_from_the_right_table(asked, expected, ibge):
    async with live() as source:
        for _ in range(2):
            history = await source.populations(MAUA, [asked] if asked else [])
            assert pick_population(history, asked)[:3] == expected
    assert len(ibge.requests) == 1


async def test_ibges_signs_are_no_figure(ibge):
    signs = {2018: 1000, 2019: "-", 2020: "X", 2021: "..", 2024: "..."}
    ibge.add_town(4100103, "Abatiá", signs, census=900)
    async with live() as source:
        history = await source.populations(4100103, [2024])
    assert [figure[:2] for figure in history] == [(2018, 1000), (2022, 900)]


async def test_an_outage_does_not_turn_into_an_earlier_population(ibge, tmp_path):
    load(nationwide.write_estimates(tmp_path / "people", [2021], 3))
    ibge.down = (404, b"")
    async with live() as source:
        with pytest.raises(SourceUnavailable):
            await source.populations(FLORIANOPOLIS, [2024])
        [latest] = await source.populations(FLORIANOPOLIS)
    assert latest.provenance.stale


async def test_a_ranking_of_capitals_is_fetched_whole_or_not_given(siconfi, ibge):
    async with live() as source:
        siconfi.faults = [None, None, (404, b"")]
        with pytest.raises(SourceUnavailable):
            await source.column(2024, "10", "liquidado", CAPITALS)
        column = await source.column(2024, "10", "liquidado", CAPITALS)
        people = await source.population_column(2024, CAPITALS)
    assert (column.centavos, set(column.unfetched)) == ({FLORIANOPOLIS: HEALTH}, set())
    assert {code: figure.people for code, figure in people.items()} == {FLORIANOPOLIS: 500_000}
    assert len(siconfi.requests) == 27


async def test_a_slow_ranking_says_when_to_come_back(siconfi, monkeypatch):
    async with live() as source:
        monkeypatch.setattr(source._siconfi, "deadline", 0.01)
        siconfi.gate.clear()
        with pytest.raises(SourceUnavailable, match="They go on meanwhile") as failure:
            await source.column(2024, "10", "liquidado", CAPITALS)
        assert failure.value.retry_after >= 1
        siconfi.gate.set()
        await until(lambda: len(siconfi.requests) == 26)


async def test_a_ranking_s_turns_in_the_queue_do_not_use_up_its_deadline(siconfi, monkeypatch):
    async with live() as source:
        monkeypatch.setattr(source._siconfi, "deadline", 0.01)
        monkeypatch.setattr(source._siconfi.pace, "interval", 60)
        monkeypatch.setattr(source._siconfi.pace, "wait", lambda: asyncio.sleep(0.005))
        column = await source.column(2024, "10", "liquidado", CAPITALS)
    assert (column.centavos, len(siconfi.requests)) == ({FLORIANOPOLIS: HEALTH}, 26)


async def test_a_larger_ranking_says_who_was_not_asked(siconfi):
    codes = {town.ibge_code for town in nationwide.towns(40)}
    async with live() as source:
        await health(source)
        column = await source.column(2024, "10", "liquidado", codes)
    assert column.unfetched == codes - {FLORIANOPOLIS}
    assert len(siconfi.requests) == 1


async def test_the_price_index_is_fetched(ibge):
    ibge.ipca = {f"2020{month:02}": f"{100 + month}.0000000000000" for month in range(1, 13)}
    ibge.ipca["202101"] = "..."
    async with live() as source:
        assert (await source.price_index()).means == {2020: 106.5}


async def test_processes_that_share_a_store_share_one_pace(home):
    start = time.time()
    paces = [client.Pace(home / "api.pace", 0.1) for _ in range(3)]
    await asyncio.gather(*(pace.wait() for pace in paces * 2))
    assert time.time() - start >= 0.5


@pytest.mark.parametrize("url", ["siconfi", "http://me:hunter2@localhost", "http://localhost:x"])
async def test_a_wrong_address_names_its_variable_and_not_its_value(url):
    os.environ["GOVLAB_SICONFI_URL"] = url
    with pytest.raises(ConfigError, match="GOVLAB_SICONFI_URL") as failure:
        async with live():
            pass
    assert "hunter2" not in str(failure.value)


async def test_a_real_server_holds_to_one_request_a_second(siconfi, ibge, home):
    urls = {"GOVLAB_SICONFI_URL": siconfi.url, "GOVLAB_IBGE_URL": ibge.url}
    with running_server(home, GOVLAB_DATA="live", GOVLAB_RATE_LIMIT=0, **urls) as server:
        async with httpx2.AsyncClient(base_url=server.url, timeout=60, trust_env=False) as http:
            start = time.time()
            paths = ["londrina/2024?function=10", "florianopolis/2024", "maua/2024"]
            recorded, whole, absent = await asyncio.gather(
                *(http.get(f"/budget/{p}") for p in paths)
            )
            siconfi.down = (200, b"<html>")
            outage = await http.get("/budget/maua/2023")
    assert recorded.json()["functions"][0]["empenhado"] == "985850370.46"
    assert recorded.json()["functions"][0]["liquidado"] is None
    assert whole.json()["source"]["kind"] == "official"
    assert (absent.status_code, absent.json()["code"]) == (404, "not_filed")
    assert (outage.status_code, outage.json()["code"]) == (502, "source_unavailable")
    # Load can delay an arrival, and cannot bring one forward.
    assert [request.at - start >= n for n, request in enumerate(siconfi.requests)] == [True] * 4


async def test_the_census_is_fetched_in_place_of_its_preview(ibge, tmp_path):
    rows = [["UF", "COD. UF", "COD. MUNIC", "MUNICÍPIO", "POPULAÇÃO"], ["SP", 35, 29401, "Mauá", 5]]
    load(save(tmp_path / "f", [["Prévia da população do Censo 2022"], *rows]))
    async with live() as source:
        history = await source.populations(MAUA, [2022])
    assert pick_population(history, 2022)[:3] == (2022, 418261, "census")
