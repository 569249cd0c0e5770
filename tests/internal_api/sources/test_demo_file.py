"""The demo JSON, as its script writes it and as a learner edits it."""

import json
import os
import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from govlab_common.errors import ConfigError
from internal_api.sources import open_source
from internal_api.sources.demo import DEMO_FILE, DemoSource
from internal_api.sources.demo_file import read_demo_file
from tests.support.processes import REPO
from tests.support.rest import demo_client, problem, reference, reply
from tests.support.saving import WAYS_OF_SAVING

SAMPLE = """{
  "version": 1,
  "price_index": {"2024": "130.00"},
  "municipalities": {
    "Florianópolis/SC": {
      "ibge_code": 4205407,
      "population": {"2024": 576361},
      "budget": {
        "2024": {
          "10 - Saúde": {"empenhado": "3.00", "liquidado": "571520675.12", "pago": "1.00"},
          "12 - Educação": {"empenhado": "6.00", "liquidado": "5.00", "pago": "4.00"}
        }
      }
    },
    "Poá/SP": {"ibge_code": 3539806}
  }
}
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "demo.json"


def edited(file, old, new):
    assert old in SAMPLE
    file.write_text(SAMPLE.replace(old, new), encoding="utf-8")
    return file


def test_the_script_writes_the_shipped_file():
    script = runpy.run_path(REPO / "scripts" / "make_demo_data.py")
    assert script["demo_text"]() == DEMO_FILE.read_text(encoding="utf-8")


def test_the_example_in_the_docs_loads(file):
    page = (REPO / "docs" / "api.md").read_text(encoding="utf-8")
    file.write_text(page.split("```json")[1].split("```")[0], encoding="utf-8")
    assert read_demo_file(file).directory.resolve("chapeco")[0].uf == "SC"


def test_the_demo_towns_are_real_ones():
    real = {(int(row["codigo_ibge"]), row["nome"], row["uf"]) for row in reference("municipios")}
    assert set(read_demo_file(DEMO_FILE).directory.towns.values()) <= real


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_every_way_of_saving_gives_the_same_figures(file, way):
    file.write_bytes(WAYS_OF_SAVING[way](SAMPLE))
    data = read_demo_file(file)
    assert data.directory.resolve("Poá")[0].name == "Poá"
    assert data.filings[2024][4205407].amounts["total"] == (900, 571520680_12, 500)


@pytest.mark.parametrize(
    ("written", "centavos"),
    [
        ("900000000000000.07", 900000000000000_07),
        ("600000000", 600000000_00),
        ('"1.234.567,8"', 1234567_80),
        ('"1234,56"', 1234_56),
        ('"1,234.56"', 1234_56),
        ('" -0.5 "', -50),
    ],
)
def test_ways_to_write_money(file, written, centavos):
    data = read_demo_file(edited(file, '"571520675.12"', written))
    assert data.filings[2024][4205407].amounts["10"].liquidado == centavos


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"1.00"},', '"1.00"}', r"line 11, column \d+: not valid JSON.*\n.*comma"),
        ('"571520675.12"', "571520675,12", "line 10, column.*\n.*decimal point"),
        ('"4.00"}', '"4.00"},', "\nRemove the comma"),
        ('"version"', '// mine\n"version"', "line 2.*\nRemove the comment"),
        ('"3.00"', "“3.00”", "line 10.*\nUse straight"),
        ('"571520675.12"', '"1.230"', "line 10: .*Saúde > liquidado: not a number"),
        ('"571520675.12"', "NaN", "line 10: .*not a number"),
        ('"571520675.12"', "1e999999999", "line 10: .*not a number"),
        ('"571520675.12"', "null", "line 10: .*not a number"),
        ("576361", "576.000", "line 7: .*population > 2024: not a number"),
        ("576361", "0", "line 7: .*not a whole number"),
        ("576361", "true", "line 7: .*not a number"),
        ('"liquidado": "5.00"', '"liquidada": "5.00"', "line 11: .*\nDid you mean 'liquidado'"),
        (', "pago": "4.00"', "", "line 11: .*lacks the key 'pago'"),
        ("12 - Educação", "10 - Saúde", "line 10: .*stands twice"),
        ("12 - Educação", "saude", "line 11: .*stands twice"),
        ("12 - Educação", "12 - Cultura", "line 11: .*unknown key"),
        ("12 - Educação", "12.361", "line 9: .*without its function"),
        ("12 - Educação", "total", "line 11: .*\n.*added up"),
        ('{"2024": 576361}', '{"24": 576361}', "line 7: .*\n.*four digits"),
        ('{"2024": 576361}', "576361", "line 7: .*should be an object"),
        ("Poá/SP", "Poá", "line 15: .*\n.*Florianópolis/SC"),
        ("Poá/SP", "Po\\ud800/SP", "unknown key"),
        ("Poá/SP", "Poá/RJ", "line 15: .*not a code of RJ.*\n.*33"),
        ('Poá/SP": {"ibge_code": 3539806', 'X/SC": {"ibge_code": 4205407', "already the code"),
        ("3539806", '3539806, "budget": {"2024": {}}', "line 15: .*holds no function"),
        ('"130.00"', "0", "line 3: .*above zero"),
        ('"version": 1', '"version": 2, "new": 1', "line 2: .*version 1.*\nUpgrade govlab"),
        (SAMPLE, "", "line 1, column 1.*\nThe file is empty"),
        (SAMPLE, "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_gets_the_line_and_the_fix(file, old, new, message):
    with pytest.raises(ConfigError, match=message) as caught:
        DemoSource(edited(file, old, new))
    assert str(file).encode() in str(caught.value).encode()


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=3,
)


@given(st.sampled_from(["4205407", "576361", '"3.00"', '{"2024": "130.00"}', SAMPLE]), JSON_VALUES)
def test_any_value_anywhere_loads_or_gets_a_remedy(file, old, value):
    try:
        assert 3539806 in read_demo_file(edited(file, old, json.dumps(value))).directory.towns
    except ConfigError as error:
        assert error.remedy


async def test_edits_show_without_a_restart_and_a_broken_one_gets_its_cause(file):
    async def paid():
        return (await reply(api, "/budget/Floripa/2024", function="10"))["functions"][0]["pago"]

    os.utime(edited(file, "", ""), (0, 0))
    async with demo_client(file) as api:
        assert await paid() == "1.00"
        edited(file, '"1.00"', '"2.00"')
        assert await paid() == "2.00"
        edited(file, '"1.00"', '"dois"')
        body = await problem(api, 503, "source_unavailable", "/population/Floripa")
        assert "line 10" in body["detail"]
        file.unlink()
        await problem(api, 503, "source_unavailable", "/population/Floripa")
        edited(file, '"1.00"', '"7.00"')
        assert await paid() == "7.00"


async def test_a_variable_names_another_file_and_the_fingerprint_follows_the_data(file):
    async with open_source("demo") as shipped:
        os.environ["GOVLAB_DEMO_FILE"] = str(edited(file, "", ""))
        async with open_source("demo") as mine:
            assert await mine.filed_years() == [2024]
            assert mine.fingerprint != shipped.fingerprint
