"""Rankings, series and shares, on figures small enough to check by eye."""

import pytest

from tests.support.rest import made_up_source, made_up_town, notes, problem, reply, rest_client

RANKING = "/analysis/ranking"
TOWNS = {
    "Alfa/SC": made_up_town(
        4200001,
        {2021: 300, 2022: 200, 2024: 100},
        {
            2020: {"10": "100"},
            2021: {"10": "100"},
            2023: {"10": "400"},
            2024: {"10": "500", "12": "1000"},
            2025: {"10": "700"},
            2026: {"12": "1"},
        },
    ),
    "Beta/SC": made_up_town(4200002, {2024: 200}, {2024: {"10": "600"}}),
    "Gama/SC": made_up_town(4200003, {2022: 300}, {2024: {"10": "900"}}),
    "Delta/SC": made_up_town(4200004, {2024: 1000}, {2024: {"10": "1005"}}),
    "Sem Saúde/SC": made_up_town(4200005, {2024: 10}, {2024: {"12": "0"}}),
    "Sem Gente/SC": made_up_town(4200006, {}, {2024: {"10": "7"}}),
    "Florianópolis/SC": made_up_town(4205407, {2024: 5000}, {}),
    "Alfa/PR": made_up_town(4100001, {2024: 1}, {2024: {"10": "9"}}),
    "Curitiba/PR": made_up_town(4106902, {2024: 10}, {2024: {"10": "80"}}),
    "Brasília/DF": made_up_town(5300108, {2024: 1}, {2024: {"10": "99999"}}),
}


@pytest.fixture(scope="module")
async def api(tmp_path_factory):
    prices = {2020: 50, 2021: 100, 2023: 200, 2024: 300}
    source = made_up_source(tmp_path_factory.mktemp("analysis"), TOWNS, price_index=prices)
    async with rest_client(source) as client:
        yield client


async def rank(api, **parameters):
    return await reply(api, RANKING, **{"year": 2024, "function": "saúde", "uf": "SC"} | parameters)


def places(body, measure="per_capita"):
    return [(row["rank"], row["municipio"]["name"], row[measure]) for row in body["rows"]]


async def test_ties_share_a_place_and_the_missing_are_not_zeros(api):
    body = await rank(api, per_capita=True)
    assert places(body) == [
        (1, "Alfa", "5.00"),
        (2, "Beta", "3.00"),
        (2, "Gama", "3.00"),
        (4, "Delta", "1.01"),
    ]
    assert (body["count"], body["eligible"], body["missing_count"]) == (4, 7, 3)
    assert body["median"] == "3.00"
    assert (await rank(api, per_capita=True, offset=2, limit=1))["rows"] == body["rows"][2:3]
    assert {town["name"]: town["reason"] for town in body["missing"]} == {
        "Florianópolis": "not_filed",
        "Sem Saúde": "no_function",
        "Sem Gente": "no_population",
    }
    assert notes(body)["earlier_population"] == {"requested_year": 2024, "year": 2022}
    assert "Only 4 of 7" in body["notes"][0]["text"]


async def test_the_median_and_the_focus_come_from_all_and_not_from_the_rows_shown(api):
    body = await rank(api, order="ASC", limit=2, focus="alfa")
    assert places(body, "amount") == [(1, "Sem Gente", "7.00"), (2, "Alfa", "500.00")]
    assert body["rows"][0]["per_capita"] is None
    assert (body["median"], body["count"], body["focus"]) == ("600.00", 5, body["rows"][1])
    last = await rank(api, order="asc", limit=1, focus="Delta")
    assert (last["focus"]["rank"], last["focus"]["per_capita"]) == (5, "1.01")


async def test_a_band_is_inclusive_and_its_median_is_rounded_once(api):
    body = await rank(api, per_capita=True, min_population=300, max_population=1000)
    assert [name for _, name, _ in places(body)] == ["Gama", "Delta"]
    assert body["median"] == "2.00"  # 2.0025; the mean of the rounded 3.00 and 1.01 gives 2.01
    assert [town["name"] for town in body["missing"]] == ["Sem Gente"]


async def test_brasilia_is_in_no_ranking_and_its_own_figures_carry_a_note(api):
    capitals = await rank(api, uf="", capitals=True, focus="Brasília")
    assert places(capitals) == [(1, "Curitiba", "8.00")]
    assert (capitals["eligible"], len(capitals["missing"]), capitals["focus"]) == (26, 25, None)
    assert {"brasilia_excluded", "federal_district"} <= notes(capitals).keys()
    national = await rank(api, uf="", limit=100)
    listed = [row["municipio"] for row in national["rows"]] + national["missing"]
    assert not {"Brasília", "Fernando de Noronha"} & {town["name"] for town in listed}
    for path in ("/budget/BSB/2024", "/analysis/share/BSB/2024?function=10"):
        assert "federal_district" in notes(await reply(api, path))


@pytest.mark.parametrize(
    ("focus", "reason"), [("Floripa", "not_filed"), ("Curitiba", "out_of_scope")]
)
async def test_a_focus_with_no_place_gets_the_reason(api, focus, reason):
    body = await rank(api, focus=focus)
    assert (body["focus"], notes(body)["focus_not_ranked"]["reason"]) == (None, reason)


@pytest.mark.parametrize(
    ("status", "code", "query"),
    [
        (404, "not_filed", "year=2019"),
        (404, "no_function", "year=2024&function=05"),
        (404, "no_population", "year=2020&per_capita=true"),
        (404, "no_municipalities", "year=2024&uf=DF"),
        (409, "ambiguous_municipality", "year=2024&focus=Alfa"),
        (422, "invalid_request", "year=2024&min_population=2&max_population=1"),
        (422, "invalid_request", "year=2024&limit=0"),
        (422, "invalid_request", "year=2024&state=SC"),
        (422, "invalid_request", "year=2024&stage=previsto"),
    ],
)
async def test_rankings_that_cannot_be_made(api, status, code, query):
    await problem(api, status, code, f"{RANKING}?{query}")


async def series(api, start, end, **parameters):
    path = "/analysis/series/Alfa/SC"
    return await reply(api, path, start_year=start, end_year=end, function="10", **parameters)


async def test_a_series_in_real_terms_rounds_once_and_accounts_for_every_gap(api):
    body = await series(api, 2020, 2026, base_year=2024)
    columns = ("year", "population_year", "per_capita", "real_amount", "real_per_capita")
    assert [tuple(map(row.get, columns)) for row in body["rows"]] == [
        (2020, None, None, "600.00", None),
        (2021, 2021, "0.33", "300.00", "1.00"),  # deflating the rounded 0.33 would give 0.99
        (2023, 2022, "2.00", "600.00", "3.00"),
        (2024, 2024, "5.00", "500.00", "5.00"),
        (2025, 2024, "7.00", None, None),
    ]
    assert body["missing_years"] == [2022, 2026]
    gaps = {code: values["years"] for code, values in notes(body).items() if "years" in values}
    assert gaps == {
        "not_filed": [2022],
        "no_function": [2026],
        "no_population": [2020],
        "no_price_index": [2025],
    }


async def test_only_a_series_across_the_census_has_its_note(api):
    across = await series(api, 2021, 2024)
    assert {"before": 300, "after": 200}.items() <= notes(across)["census_break"].items()
    assert {row["real_amount"] for row in across["rows"]} == {None}
    for start, end in ((2020, 2022), (2022, 2025)):
        assert "census_break" not in notes(await series(api, start, end))


@pytest.mark.parametrize(
    ("status", "code", "query"),
    [
        (404, "no_price_index", "start_year=2020&end_year=2024&base_year=2025"),
        (404, "not_filed", "start_year=2010&end_year=2012"),
        (404, "no_function", "start_year=2020&end_year=2024&function=05"),
        (422, "invalid_request", "start_year=2024&end_year=2020"),
        (422, "invalid_request", "start_year=1900&end_year=2100"),
    ],
)
async def test_series_that_cannot_be_made(api, status, code, query):
    await problem(api, status, code, f"/analysis/series/alfa-sc?{query}")


async def test_a_share_of_the_total_is_not_the_legal_minimum(api):
    body = await reply(api, "/analysis/share/alfa-sc/2024", function="saúde")
    assert (body["amount"], body["total"], body["percent"]) == ("500.00", "1500.00", "33.33")
    assert "not_legal_minimum" in notes(body)


async def test_a_total_of_zero_has_no_shares(api):
    body = await reply(api, "/analysis/share/Sem Saúde/2024", function="12")
    assert body["percent"] is None and "empty_stage" in notes(body)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("query=alfa", [("alfa-pr", "name"), ("alfa-sc", "name")]),
        ("query=alfa&uf=sc", [("alfa-sc", "name")]),
        ("query=sem", [("sem-saude-sc", "similar"), ("sem-gente-sc", "similar")]),
        ("query=floripa", [("florianopolis-sc", "nickname")]),
        ("query=410690", [("curitiba-pr", "code")]),
        ("query=xyz", []),
    ],
)
async def test_search(api, query, found):
    body = await reply(api, f"/analysis/municipalities?{query}")
    assert [(town["slug"], town["matched_by"]) for town in body["matches"]] == found
