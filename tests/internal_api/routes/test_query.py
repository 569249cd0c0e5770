"""The general query, on figures small enough to check by eye."""

import random
from collections import Counter

import pytest

from tests.support.rest import made_up_source, made_up_town, notes, problem, reply, rest_client

QUERY = "/analysis/query"


def stages(empenhado, liquidado, pago):
    return {"empenhado": empenhado, "liquidado": liquidado, "pago": pago}


TOWNS = {
    "Alfa/SC": made_up_town(
        4200001,
        {2021: 20, 2023: 10, 2024: 10},
        {
            2021: {"10": "100", "12": "300"},
            2023: {"10": "200", "10.301": "200", "12": "300", "13": "10"},
            2024: {"10": "300", "10.301": "100", "10.302": "200", "12": "100"},
        },
    ),
    "Beta/SC": made_up_town(
        4200002, {2023: 100}, {2023: {"10": "1000"}, 2024: {"10": "1200", "10.301": "600"}}
    ),
    "Gama/PR": made_up_town(4100001, {2023: 50}, {2024: {"10": "100", "12": "900"}}),
    "Delta/BA": {
        "ibge_code": 2900001,
        "population": {2023: 40},
        "budget": {
            2023: {"10": stages(800, 400, 200), "09": stages(5, 5, 5)},
            2024: {"10": stages(200, 200, 250), "09": stages(90, 90, 90)},
            2025: {"10": stages(1, 1, 1)},
        },
    },
}
EVERY_TOWN = "towns=Alfa&towns=Beta&towns=Gama&towns=Delta"


@pytest.fixture(scope="module")
async def api(tmp_path_factory):
    prices = {2021: 50, 2023: 100, 2024: 125}
    source = made_up_source(tmp_path_factory.mktemp("query"), TOWNS, price_index=prices)
    async with rest_client(source) as client:
        yield client


async def ask(api, query):
    return await reply(api, f"{QUERY}?{query}")


def values(body):
    return [(_label(row), row["value"]) for row in body["rows"]]


def _label(row):
    return row["municipio"]["name"] if row["municipio"] else row["group"]


def missing(body):
    return {town["name"]: (town["reason"], town["years"]) for town in body["coverage"]["missing"]}


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("towns=Alfa&years=2024&per_capita=true&per=month", "2.50"),
        ("towns=Beta&years=2024&per=day", "3.28"),  # 366 days
        ("towns=Beta&since=2023&over_years=sum&per=day", "3.01"),  # 731 days
        ("towns=Alfa&years=2021&real=true", "250.00"),
        ("towns=Alfa&since=2023&over_years=sum&base_year=2023", "440.00"),
        ("towns=Alfa&years=2021&years=2024&over_years=sum&per_capita=true", "35.00"),
        ("towns=Alfa&years=2021&years=2023&years=2024&over_years=median", "200.00"),
        ("towns=Alfa&years=2024&measure=share_of_total", "75.00"),
        ("towns=Alfa&years=2021&years=2024&measure=share_of_total&over_years=sum", "50.00"),
        ("towns=Alfa&years=2021&years=2024&measure=share_of_total&over_years=change", "50.00"),
        ("towns=Alfa&years=2024&functions=12&over_functions=sum", "400.00"),
        ("towns=Alfa&years=2024&functions=10.301&over_functions=sum", "300.00"),
        ("towns=Alfa&years=2024&functions=12&over_functions=change", "200.00"),
        ("towns=Delta&years=2023&measure=execution_rate", "25.00"),
        ("towns=Delta&years=2023&measure=execution_rate&of_stage=liquidado", "50.00"),
        ("towns=Delta&years=2023&measure=gap&per_capita=true", "15.00"),
        ("towns=Beta&towns=Alfa&years=2024&per_capita=true&over_towns=change", "18.00"),
        (f"{EVERY_TOWN}&years=2024&per_capita=true&over_towns=sum", "9.00"),
        (f"{EVERY_TOWN}&years=2024&per_capita=true&over_towns=mean", "12.25"),
        (f"{EVERY_TOWN}&years=2024&over_towns=median&except_towns=Beta", "200.00"),
        ("region=nordeste&region=Sul&years=2024&over_towns=change&group_by=region", "1400.00"),
        ("uf=SC&uf=PR&years=2024&over_towns=change&group_by=uf", "-1400.00"),
    ],
)
async def test_one_figure(api, query, value):
    [row] = (await ask(api, f"{query}&functions=saúde"))["rows"]
    assert row["value"] == value


async def test_growth_is_in_reais_and_in_percent_and_leaves_out_who_lacks_a_year(api):
    growth = f"{EVERY_TOWN}&functions=10&years=2024&over_years=change"
    body = await ask(api, growth)
    assert values(body) == [("Beta", "200.00"), ("Alfa", "100.00"), ("Delta", "-200.00")]
    assert missing(body) == {"Gama": ("not_filed", [2023])}
    assert notes(body)["year_assumed"] == {"years": [2023, 2024]}
    body = await ask(api, f"{growth}&order_by=percent&limit=1&focus=Delta")
    change = body["rows"][0]["change"]
    assert (change["start"]["value"], change["end"]["value"]) == ("200.00", "300.00")
    assert (change["percent"], change["ratio"]) == ("50.00", "1.50")
    assert [(row["rank"], row["change"]["percent"]) for row in body["focus"]] == [(3, "-50.00")]
    assert body["summary"] == {"count": 3, "mean": "6.67", "median": "20.00", "weighted_mean": None}


async def test_a_sum_of_towns_grows_only_by_those_in_both_years(api):
    total = f"{EVERY_TOWN}&functions=10&years=2023&years=2024&over_towns=sum"
    [row] = (await ask(api, f"{total}&over_years=change"))["rows"]
    assert (row["value"], row["town_count"], len(row["parts"])) == ("100.00", 3, 6)
    by_year = await ask(api, f"{total}&order=none")
    assert [(r["value"], r["town_count"]) for r in by_year["rows"]] == [
        ("1600.00", 3),
        ("1800.00", 4),
    ]
    assert "uneven_coverage" in notes(by_year)


async def test_real_terms_keep_the_nominal_figures_beside_them(api):
    body = await ask(
        api,
        "towns=Alfa&functions=10&years=2021&years=2024&real=true&per_capita=true&over_years=change",
    )
    [row] = body["rows"]
    start = row["change"]["start"]
    assert (body["base_year"], row["value"], row["nominal"]) == (2024, "17.50", "25.00")
    assert (start["value"], start["nominal"], start["real_amount"]) == ("12.50", "5.00", "250.00")
    assert {"before": 20, "after": 10}.items() <= notes(body)["census_break"].items()


async def test_a_mean_per_inhabitant_says_whether_it_is_weighted(api):
    each = f"{EVERY_TOWN}&functions=10&years=2024&per_capita=true"
    weighted = {
        how: (await ask(api, f"{each}&over_towns={how}"))["weighted"]
        for how in ("each", "sum", "mean")
    }
    assert weighted == {"each": None, "sum": True, "mean": False}
    assert values(await ask(api, f"{each}&above=mean")) == [("Alfa", "30.00")]
    assert len((await ask(api, f"{each}&above=weighted_mean"))["rows"]) == 2
    assert values(await ask(api, f"{each}&above=2&below=12")) == [("Delta", "5.00")]
    assert (await ask(api, f"{each}&above=30"))["rows"] == []


async def test_groups_of_towns(api):
    sums = "functions=10&years=2024&over_towns=sum"
    by_region = await ask(api, f"{sums}&group_by=region&measure=share_of_towns")
    assert values(by_region) == [("Sul", "88.89"), ("Nordeste", "11.11")]
    band = await ask(api, f"{sums}&uf=SC&min_population=10&max_population=99")
    assert values(band) == [("Alfa", "300.00")]
    assert missing(band) == {"Florianópolis": ("not_filed", [2024])}


async def test_an_absent_line_is_zero_only_where_the_report_shows_it(api):
    fell = await ask(api, "towns=Alfa&breakdown=functions&years=2024&over_years=change&order=asc")
    assert [(r["function"]["code"], r["value"]) for r in fell["rows"]] == [
        ("12", "-200.00"),
        ("13", "-10.00"),
        ("10", "100.00"),
    ]
    assert notes(fell)["absent_line"]["years"] == [2024] and not missing(fell)
    # Alfa's 2023 health is all primary care. Beta's is not itemised, so its part is unknown.
    two = "towns=Alfa&towns=Beta&years=2024&over_years=change"
    assert values(await ask(api, f"{two}&functions=10.302")) == [("Alfa", "200.00")]
    assert missing(await ask(api, f"{two}&functions=10.301")) == {"Beta": ("no_function", [2023])}
    await problem(api, 404, "no_function", f"{QUERY}?{two}&functions=10.302&order_by=percent")

    schools = f"{EVERY_TOWN}&functions=12&years=2024&below=0.01"
    assert values(await ask(api, schools)) == []
    assert values(await ask(api, f"{schools}&zeros=true")) == [("Beta", "0.00"), ("Delta", "0.00")]


async def test_subfunctions_as_shares_of_their_function(api):
    query = "towns=Alfa&years=2024&functions=10&breakdown=subfunctions&measure=share_of_function"
    rows = (await ask(api, query))["rows"]
    assert [(r["function"]["code"], r["value"], r["base"]) for r in rows] == [
        ("10.302", "66.67", "300.00"),
        ("10.301", "33.33", "300.00"),
    ]


async def test_with_no_year_it_takes_the_latest_whole_one(api):
    body = await ask(api, "functions=10")
    assert (body["years"], body["years_held"]) == ([2024], [2021, 2023, 2024, 2025])
    assert (await ask(api, "towns=Alfa&last_years=30"))["years"] == [2021, 2022, 2023, 2024]
    refused = await problem(api, 404, "not_filed", f"{QUERY}?towns=Alfa&since=2021&over_years=sum")
    assert "for 2022" in refused["detail"]


@pytest.mark.parametrize(
    "path",
    [
        f"{QUERY}?towns=Delta&years=2024&functions=",
        "/analysis/ranking?year=2024&function=",
        "/analysis/series/Delta?start_year=2024&end_year=2024&function=",
        "/analysis/share/Delta/2024?function=",
        "/budget/Delta/2024?function=",
    ],
)
async def test_every_route_marks_an_impossible_filing_and_a_jump(api, path):
    health, pensions = notes(await reply(api, f"{path}10")), notes(await reply(api, f"{path}09"))
    expected = {"name": "Delta", "stage": "pago", "amount": "250.00", "limit": "200.00"}
    assert expected.items() <= health["impossible_filing"].items()
    assert {"other_amount": "5.00", "amount": "90.00"}.items() <= pensions[
        "implausible_jump"
    ].items()
    assert "impossible_filing" not in pensions


@pytest.mark.parametrize(
    ("status", "code", "query"),
    [
        (404, "no_price_index", "towns=Delta&years=2025&base_year=2024"),
        (404, "not_filed", "towns=Alfa&towns=Gama&years=2023&over_towns=change"),
        (404, "unknown_municipality", "towns=Alfa&towns=Ômega"),
        (404, "no_municipalities", "uf=SC&region=Norte"),
        (422, "unknown_function", "functions=carnaval"),
        *(
            (422, "invalid_request", query)
            for query in (
                "year=2024",
                "region=Leste",
                "above=1.500",
                "towns=Alfa&capitals=true",
                "years=2024&since=2020",
                "since=1950",
                "measure=execution_rate&per_capita=true",
                "measure=gap&stage=empenhado",
                "of_stage=pago",
                "measure=share_of_function&functions=10",
                "measure=share_of_towns&towns=Alfa",
                "order_by=percent",
                "group_by=uf",
                "over_towns=sum&focus=Alfa",
                "over_towns=change",
                "over_towns=change&towns=Alfa&towns=4200001",
                "over_functions=change",
                "over_years=change&over_functions=change&functions=10&functions=12",
                "above=weighted_mean",
            )
        ),
    ],
)
async def test_what_cannot_be_computed_is_refused(api, status, code, query):
    await problem(api, status, code, f"{QUERY}?{query}")


async def test_the_size_of_a_query_is_limited(api, monkeypatch):
    monkeypatch.setattr("internal_api.routes.query.route.MAX_FIGURES", 27)
    body = await problem(api, 422, "invalid_request", f"{QUERY}?towns=Alfa&breakdown=functions")
    assert "over the limit of 27" in body["detail"]


HOW = ["sum", "mean", "median", "change"]
CHOICES = {
    "towns": [["Alfa"], ["Beta", "Gama"], ["Delta", "Alfa"], ["Alfa", "Beta", "Delta"]],
    "years": [[2021], [2023, 2024], [2021, 2024, 2025]],
    "functions": [["10"], ["10.301"], ["12", "13"], ["mobilidade", "total"], ["09", "10.302"]],
    "measure": ["gap", "execution_rate", "share_of_total", "share_of_towns", "share_of_function"],
    "breakdown": ["functions"],
    "group_by": ["uf", "region"],
    "order_by": ["percent"],
    "focus": ["Alfa"],
    "above": ["mean", "0"],
    **dict.fromkeys(["over_towns", "over_years", "over_functions"], HOW),
    **{name: [True] for name in ("per_capita", "real", "zeros")},
}


async def test_any_combination_gets_figures_or_a_refusal(api):
    chance, statuses = random.Random(1), Counter()
    for _ in range(500):
        names = chance.sample(sorted(CHOICES), chance.randint(2, 7))
        asked = {name: chance.choice(CHOICES[name]) for name in names}
        statuses[(await api.get(QUERY, params=asked)).status_code] += 1
    assert statuses.keys() == {200, 404, 422} and statuses[200] > 100


async def test_thirds_that_add_up_to_a_half_round_up(tmp_path):
    thirds = {
        f"Vila {name}/SC": made_up_town(code, {2024: 3}, {2024: {"10": reais}})
        for name, code, reais in (("A", 4200001, "0.01"), ("B", 4200002, "0.32"))
    }
    async with rest_client(made_up_source(tmp_path, thirds)) as client:
        body = await ask(client, "years=2024&per_capita=true")
    assert (body["summary"]["mean"], body["summary"]["median"]) == ("0.06", "0.06")  # 0.055
