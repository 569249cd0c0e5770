from dataclasses import replace
from decimal import Decimal

import pytest
from fastapi import Depends

from internal_api.domain.figures import Provenance
from internal_api.domain.money import Amounts
from internal_api.routes.problems import Problem
from internal_api.sources.demo import DEMO_FILE, DemoSource
from internal_api.sources.protocol import SourceUnavailable
from tests.support.rest import demo_client, notes, problem, reply, rest_client

FLORIANOPOLIS = {"ibge_code": 4205407, "name": "Florianópolis", "uf": "SC"}


@pytest.fixture(scope="module")
async def api():
    async with demo_client() as client:
        yield client


async def test_the_labs_two_replies(api):
    budget = await reply(api, "/budget/Florianópolis/2024", function="saúde")
    assert (budget["municipio"], budget["year"]) == (FLORIANOPOLIS, 2024)
    assert budget["functions"] == [
        {
            "code": "10",
            "name": "Saúde",
            "empenhado": "598654452.96",
            "liquidado": "571520675.12",
            "pago": "550128741.08",
        }
    ]
    people = await reply(api, "/population/florianopolis", year=2024)
    assert (people["municipio"], people["year"]) == (FLORIANOPOLIS, 2024)
    assert people["population"] == 576361
    assert budget["source"]["kind"] == people["source"]["kind"] == "demo"


async def test_functions_add_up_to_the_total_and_subfunctions_come_on_request(api):
    budget = await reply(api, "/budget/4205407/2024?function=&uf=")
    assert len(budget["functions"]) == 12
    for stage, total in budget["total"].items():
        assert sum(Decimal(line[stage]) for line in budget["functions"]) == Decimal(total)
    only_total = await reply(api, "/budget/4205407/2024", function="total")
    assert (only_total["functions"], only_total["total"]) == ([], budget["total"])
    primary_care = await reply(api, "/budget/4205407/2024", function="atenção básica")
    assert [line["code"] for line in primary_care["functions"]] == ["10.301"]


@pytest.mark.parametrize("name", ["belem-pb", "Belém/PB", "Bel%C3%A9m%2FPB", "250190", "2501906"])
async def test_ways_to_name_a_town(api, name):
    for path in (f"/budget/{name}/2024", f"/population/{name}"):
        assert (await reply(api, path))["municipio"]["ibge_code"] == 2501906


async def test_uf_takes_any_case_or_the_states_name(api):
    for uf in ("pi", "Piauí"):
        assert (await reply(api, "/population/Bom Jesus", uf=uf))["municipio"]["uf"] == "PI"


async def test_a_year_with_no_population_gets_the_latest_earlier_one_and_says_so(api):
    body = await reply(api, "/population/Curitiba", year=2023)
    assert (body["year"], body["requested_year"], body["basis"]) == (2022, 2023, "census")
    assert notes(body)["earlier_population"] == {"requested_year": 2023, "year": 2022}
    assert (await reply(api, "/population/Curitiba?year="))["year"] == 2024
    refused = await problem(api, 404, "no_population", "/population/Curitiba", year=2019)
    assert refused["years"] == [2020, 2021, 2022, 2024]


async def test_not_filed_unknown_and_ambiguous_are_told_apart(api):
    not_filed = await problem(api, 404, "not_filed", "/budget/Poá/2022")
    assert not_filed["years"] == [2020, 2021, 2023, 2024]
    assert "not zero" in not_filed["detail"] and "demo data" in not_filed["detail"]
    unknown = await problem(api, 404, "unknown_municipality", "/budget/Florianopoles/2024")
    assert unknown["candidates"] == [FLORIANOPOLIS]
    ambiguous = await problem(api, 409, "ambiguous_municipality", "/budget/Bom Jesus/2024")
    assert [town["uf"] for town in ambiguous["candidates"]] == ["PB", "PI", "RN", "RS", "SC"]


async def test_a_function_with_no_line_lists_those_that_have_one(api):
    path = "/budget/Curitiba/2024"
    body = await problem(api, 404, "no_function", path, function="10.305")
    assert [line["code"] for line in body["functions"]] == ["10", "10.301", "10.302"]
    assert len((await problem(api, 404, "no_function", path, function="05"))["functions"]) == 12


@pytest.mark.parametrize(
    ("name", "why"), [("Brasília", "federal_district"), ("Noronha", "state_district")]
)
async def test_places_that_are_not_municipalities_say_so(api, name, why):
    assert why in notes(await problem(api, 404, "not_filed", f"/budget/{name}/2024"))
    assert (await reply(api, f"/population/{name}"))["population"] > 0


@pytest.mark.parametrize(
    ("status", "code", "path"),
    [
        (422, "invalid_request", "/budget/Curitiba/24"),
        (422, "invalid_request", "/budget/Curitiba/next"),
        (422, "invalid_request", "/budget/Curitiba/" + "9" * 5000),
        (422, "invalid_request", "/budget/" + "9" * 100 + "/2024"),
        (422, "invalid_request", "/budget/" + "a" * 121 + "/2024"),
        (422, "invalid_request", "/budget//2024"),
        (422, "invalid_request", "/population/%00"),
        (422, "invalid_request", "/population/٤٢٠٥٤٠٧"),
        (422, "invalid_request", "/population/Curitiba?uf=XX"),
        (422, "unknown_function", "/budget/Curitiba/2024?function=99"),
        (404, "unknown_municipality", "/population/%ff%fe..%2F..%2Fetc"),
        (404, "not_found", "/budget"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_bad_requests_are_problems(api, status, code, path):
    await problem(api, status, code, path)


async def test_only_get_is_allowed(api):
    response = await api.post("/budget/Curitiba/2024")
    assert (response.status_code, response.json()["code"]) == (405, "method_not_allowed")
    assert "GET" in response.headers["allow"]


async def test_dependencies_guard_the_data_and_not_the_docs():
    async def too_fast():
        raise Problem(429, "rate_limited", "Too fast", "Wait.", {"Retry-After": "2"}, retry_after=2)

    async with rest_client(DemoSource(DEMO_FILE), [Depends(too_fast)]) as api:
        assert (await problem(api, 429, "rate_limited", "/population/Natal"))["retry_after"] == 2
        assert (await api.get("/analysis/ranking")).headers["retry-after"] == "2"
        assert (await api.get("/docs")).status_code == 200


async def test_an_outage_is_never_no_data():
    class Down(DemoSource):
        async def filing(self, code, year, account=None):
            raise SourceUnavailable("SICONFI sent HTML.", "Try later.", 502, retry_after=7)

    async with rest_client(Down(DEMO_FILE)) as api:
        body = await problem(api, 502, "source_unavailable", "/budget/Natal/2024")
        assert body["detail"] == "SICONFI sent HTML. Try later."
        series = await api.get("/analysis/series/Natal?start_year=2020&end_year=2024")
        assert (series.status_code, series.headers["retry-after"]) == (502, "7")


async def test_an_old_copy_is_dated_and_a_stage_that_was_not_filed_is_not_zero():
    class Partial(DemoSource):
        async def filing(self, code, year, account=None):
            origin = Provenance("official", "STN", "DCA", "url", "0" * 64, "2025-05-01", stale=True)
            amounts = dict.fromkeys(["10", "total"], Amounts(500, None, 0))
            return replace(await super().filing(code, year), amounts=amounts, provenance=origin)

    async with rest_client(Partial(DEMO_FILE)) as api:
        body = await reply(api, "/budget/Natal/2024")
        assert body["total"] == {"empenhado": "5.00", "liquidado": None, "pago": "0.00"}
        assert notes(body) == {
            "empty_stage": {"year": 2024, "stages": ["pago"]},
            "stale": {"retrieved_at": "2025-05-01"},
        }
        await problem(api, 404, "no_function", "/analysis/share/Natal/2024", function="10")
        await problem(
            api, 404, "no_function", "/analysis/series/Natal?start_year=2024&end_year=2024"
        )
