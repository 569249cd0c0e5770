"""What the routes make of live data, from loopback stand-ins for the official APIs."""

import json
import os
from decimal import Decimal

import pytest

from internal_api.domain.places import Municipality
from internal_api.sources import open_source
from tests.support import nationwide
from tests.support.official_apis import LONDRINA, Ibge, Siconfi, serving
from tests.support.processes import official_data
from tests.support.rest import notes, problem, reply, rest_client


@pytest.fixture
def siconfi():
    with serving(Siconfi()) as stand_in:
        yield stand_in


@pytest.fixture
async def api(siconfi):
    with serving(Ibge()) as ibge:
        siconfi.file(53, 2024, nationwide.report(Municipality(5300108, "Brasília", "DF"), 2024))
        os.environ.update(GOVLAB_SICONFI_URL=siconfi.url, GOVLAB_IBGE_URL=ibge.url)
        async with open_source("live") as source, rest_client(source) as client:
            yield client


async def test_brasilia_gets_the_federal_districts_report_and_says_so(api):
    body = await reply(api, "/budget/Brasília/2024", function="saúde")
    assert (body["municipio"]["ibge_code"], body["source"]["kind"]) == (5300108, "official")
    assert notes(body).keys() == {"federal_district"}


async def test_a_stage_that_the_reply_lacks_is_null_and_an_empty_reply_is_not_filed(api):
    [health] = (await reply(api, "/budget/Londrina/2014", function="10"))["functions"]
    assert (health["empenhado"], health["liquidado"]) == ("463025071.85", None)
    await problem(api, 404, "no_function", "/analysis/share/Londrina/2014", function="10")
    body = await problem(api, 404, "not_filed", "/budget/Londrina/2020")
    assert body["years"] == [2014]


async def test_a_query_fetches_its_years_and_no_others(api, siconfi):
    asked = {"towns": "Londrina", "functions": "10", "stage": "empenhado"}
    body = await reply(api, "/analysis/query", years=[2014, 2024], over_years="change", **asked)
    assert body["rows"][0]["change"]["start"]["value"] == "463025071.85"
    assert "unbalanced" in notes(body)  # the recorded replies are excerpts
    assert [request.query["an_exercicio"] for request in siconfi.requests] == ["2014", "2024"]


async def test_the_columns_of_2014_are_read(api, siconfi):
    recorded = (official_data() / "awkward/siconfi_dca_4104808_2014_EXCERPT.json").read_bytes()
    items = json.loads(recorded, parse_float=Decimal)["items"]
    siconfi.items[LONDRINA, 2014] = [item | {"cod_ibge": LONDRINA} for item in items]
    [health] = (await reply(api, "/budget/Londrina/2014", function="10"))["functions"]
    assert health["empenhado"] == "138316692.81"
