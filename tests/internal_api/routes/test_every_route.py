"""What holds for every route, driven by the OpenAPI description."""

from urllib.parse import quote

import jsonschema
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from internal_api.routes import create_api
from internal_api.sources.demo import DEMO_FILE, DemoSource
from tests.support.rest import notes

GOOD_CALLS = {
    "/budget/{municipio}/{year}": {},
    "/population/{municipio}": {},
    "/analysis/query": {"capitals": True, "functions": "10", "over_years": "change", "limit": 2},
    "/analysis/ranking": {"year": 2024, "focus": "Floripa"},
    "/analysis/series/{municipio}": {"start_year": 2019, "end_year": 2024, "base_year": 2024},
    "/analysis/share/{municipio}/{year}": {"function": "10"},
    "/analysis/municipalities": {"query": "Belém"},
}
ODD_VALUES = (
    st.text(max_size=12)
    | st.integers().map(str)
    | st.sampled_from(["", "\0", "0", "2100", "1900", "²²²²²²", "NaN", "1e999", "/", "DF", "true"])
)


@pytest.fixture(scope="module")
def api():
    with TestClient(create_api(DemoSource(DEMO_FILE))) as client:
        yield client


def call(api, template, changes):
    values = {"municipio": "Poá", "year": 2024} | GOOD_CALLS[template] | changes
    path = template.format(**{name: quote(str(value), safe="") for name, value in values.items()})
    query = {name: value for name, value in changes.items() if f"{{{name}}}" not in template}
    return api.get(path, params=GOOD_CALLS[template] | query)


@pytest.mark.parametrize("template", GOOD_CALLS)
@given(data=st.data())
def test_no_input_gives_a_500(api, template, data):
    parameters = api.app.openapi()["paths"][template]["get"]["parameters"]
    names = st.sampled_from([parameter["name"] for parameter in parameters])
    changes = data.draw(st.dictionaries(names, ODD_VALUES, min_size=1, max_size=2))
    assert call(api, template, changes).status_code in (200, 404, 409, 422)


def test_replies_keep_to_their_schemas_and_say_that_they_are_demo_data(api):
    description = api.get("/openapi.json").json()
    assert description["paths"].keys() == GOOD_CALLS.keys()
    for template, methods in description["paths"].items():
        body = call(api, template, {}).json()
        schema = methods["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        jsonschema.validate(body, schema | {"components": description["components"]})
        assert "demo" in notes(body)
