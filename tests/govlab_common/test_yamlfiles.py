import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict

from govlab_common.errors import ConfigError
from govlab_common.yamlfiles import FormatVersion, load_yaml, parse_yaml, parse_yaml_data
from tests.support.saving import WAYS_OF_SAVING


class Server(BaseModel):
    model_config = ConfigDict(extra="forbid")
    url: str
    retries: int = 0


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid")
    version: FormatVersion = 1
    servers: dict[str, Server]


def url_of(value):
    return parse_yaml(f"servers:\n  a:\n    url: {value}\n", "f", Config, True).servers["a"].url


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_every_way_of_saving_gives_the_same_result(tmp_path, way):
    path = tmp_path / "f.yaml"
    path.write_bytes(WAYS_OF_SAVING[way]("servers:\n  saúde:\n    url: ação\n    retries: 2\n"))
    assert load_yaml(path, Config).servers == {"saúde": Server(url="ação", retries=2)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("servers:\n  a:\n    ulr: x\n", "line 3: unknown key 'ulr'.\nDid you mean 'url'?"),
        ("Servers: {}\n", "line 1: unknown key 'Servers'.\nDid you mean 'servers'?"),
        ("servers: {}\nurl: x\n", "line 2: unknown key 'url'.\nThat key belongs at another level"),
        ("servers:\n  a:\n    url: x: hunter2\n", "line 3: an unquoted colon in a value.\nPut"),
        ("servers:\n\ta: 1\n", "line 2: a tab"),
        ("servers:\n  a:\n    url: 'hunter2\n\n", "line 3: not valid YAML"),
        ('servers:\n  a:\n    url: "C:\\Users"\n', "line 3: a backslash"),
        ("servers:\n  a:\n    retries: 1\n", "line 2: servers.a lacks the key 'url'"),
        ("servers:\n  a:\n    url: x\n    retries: hunter2\n", "line 4: servers.a.retries: Input"),
        ("servers:\n  a:\n    url:hunter2\n", "line 2: servers.a should hold keys and values"),
        ("servers: {}\nservers: {}\n", "line 2: the key 'servers' stands twice"),
        ("servers:\n  a:\n    url: x${NOT_SET}y\n", "line 3: the variable NOT_SET is not set"),
        ("servers:\n  a:\n    url: ${OOPS\n", "line 3: a ${ does not enclose"),
        ("servers: !!python/object:os.system x\n", "line 1: YAML tags"),
        ("servers: {}\n---\nservers: {}\n", "line 3: a second document"),
        ("servers: &a\n  b: *a\n", "line 2: a * alias"),
        ("servers: {}\n\x07", "line 2: a control character"),
        ("version: 2\nservers: {}\n", "line 1: version: this govlab reads version 1"),
        ("", "lacks the key 'servers'"),
        ("servers: " + "[" * 100_000, "limit of 20 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_its_line_and_fix_and_no_value_is_quoted(text, message):
    with pytest.raises(ConfigError) as raised:
        parse_yaml(text, "f.yaml", Config, expand=True)
    assert message in str(raised.value)
    assert str(raised.value).startswith("f.yaml, line")
    assert "hunter2" not in str(raised.value)


def test_aliases_count_as_all_they_stand_for():
    wide = "a0: &a0 x\n" + "".join(
        f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
    )
    with pytest.raises(ConfigError, match="50,000 values"):
        parse_yaml_data(wide, "f")
    deep = "a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 30))
    with pytest.raises(ConfigError, match="20 levels"):
        parse_yaml_data(deep, "f")


def test_merge_keys_give_defaults():
    text = "servers:\n  a: &a {url: x, retries: 1}\n  b:\n    <<: *a\n    url: y\n"
    assert parse_yaml(text, "f", Config).servers["b"] == Server(url="y", retries=1)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("http://h:${PORT}/mcp", "http://h:81/mcp"),
        ("${EMPTY:-fallback}", "fallback"),
        ("${NOT_SET:-${PORT}}", "81"),
        ("Bearer $PORT", "Bearer 81"),
        ("${TRICKY}", "a: ${PORT} # b"),
        ("$${PORT}", "${PORT}"),
        ("pa$$WORD", "pa$$WORD"),
        ("0123", "0123"),
        ("no", "no"),
    ],
)
def test_variables_expand_anywhere_and_values_stay_text(monkeypatch, value, expected):
    for name, held in {"PORT": "81", "EMPTY": "", "TRICKY": "a: ${PORT} # b"}.items():
        monkeypatch.setenv(name, held)
    assert url_of(value) == expected


WORDS = st.text("aç1 :#-'\"\n", max_size=6)


@given(st.recursive(WORDS, lambda v: st.lists(v) | st.dictionaries(WORDS, v), max_leaves=12))
def test_what_pyyaml_writes_reads_back(data):
    assert parse_yaml_data(yaml.safe_dump(data), "f") == data


@given(st.text("a1: -[]{}&*!|>'\"#%?,<\n\t${", max_size=30))
def test_any_text_loads_or_names_a_line(text):
    try:
        config = parse_yaml("servers:\n " + text, "f", Config, expand=True)
    except ConfigError as error:
        assert error.cause.startswith("f, line ")
    else:
        assert config.version == 1
