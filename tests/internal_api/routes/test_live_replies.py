"""What the routes make of live data, from loopback stand-ins for the official APIs."""

import os

import pytest

from internal_api.domain.places import Municipality
from internal_api.sources import open_source
from tests.support import nationwide
from tests.support.official_apis import Ibge, Siconfi, serving
from tests.support.rest import notes, problem, reply, rest_client


@pytest.fixture
async def api():
    with serving(Siconfi()) as siconfi, serving(Ibge()) as ibge:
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
