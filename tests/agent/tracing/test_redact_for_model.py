"""What a model reads keeps its code, cursors and figures, and loses every real secret whole."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.tracing.redact import Redactor, load_redactor
from govlab_common.known_secrets import MASK, NAMES

STRICT = Redactor()
LENIENT = STRICT.for_model
at_both_levels = pytest.mark.parametrize("redactor", [STRICT, LENIENT], ids=["trace", "model"])
KEY = "Zq7" * 12


@at_both_levels
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("password: correct horse battery\nuser: ana", "password: #\nuser: ana"),
        ("7:  - Senha: cavalo correto, 2 pilhas\r\n8:x", "7:  - Senha: #\r\n8:x"),
        ("[db]\npassword = correct horse\nport = 5", "[db]\npassword = #\nport = 5"),
        ("DB_PASSWORD=correct horse battery\nA=1", "DB_PASSWORD=#\nA=1"),
        ("user: ana, password: correct horse, role: x", "user: ana, password: #, role: x"),
        ("login password=swordfish user=ana", "login password=# user=ana"),
        ("**Password:** correct horse", "**Password:** #"),
        ("api_key: |\n  one\n\n  two\nnext: 1", "api_key: |\n  #\n\n  #\nnext: 1"),
        ("1:a:\n2:  api_key: >-\n3:    one\n4:  b: 1", "1:a:\n2:  api_key: >-\n3:    #\n4:  b: 1"),
        ("\ufeffapi_key: |\n  one\nb: 1", "\ufeffapi_key: |\n  #\nb: 1"),
        ("3:\ufeffapi_key:\n4:  one\n5:b: 1", "3:\ufeffapi_key:\n4:  #\n5:b: 1"),
        ('\ufeff[["id","token"],[1,"one"]]', '\ufeff[["id","token"],[1,"#"]]'),
        ("api_keys:\r\n- one\r\n- two\r\nb: 1", "api_keys:\r\n#\r\n#\r\nb: 1"),
        ("credentials:\n  user: a\n  pin: b\nc: 1", "credentials:\n  #\n  #\nc: 1"),
        ("password: 'it''s mine'", "password: '#'"),
        ('secret = """one\ntwo"""\nb = 1', 'secret = """#\n"""\nb = 1'),
        ('got {"credentials": {"a": ["}"]}, "n": 1}!', 'got {"credentials": "#", "n": 1}!'),
        ("{'api_key': ['one', 'two'], 'n': 1}", "{'api_key': #, 'n': 1}"),
        ('{"password": "one", "password": null}', '{"password": "#", "password": null}'),
        ('{"pa\\u0073sword": 12, "é": "1.10"}', '{"password": "#", "é": "1.10"}'),
        ('{"body": "{\\"token\\": [1]}"}', '{"body": "{\\"token\\": \\"#\\"}"}'),
        ('def f(password: str = "hunter two"):', 'def f(password: str = "#"):'),
        ('os.environ["API_KEY"] = "hunter"', 'os.environ["API_KEY"] = "#"'),
        ("<db><password>one two</password></db>", "<db><password>#</password></db>"),
        ("a: ${DB_PASSWORD:-hunter}", "a: ${DB_PASSWORD:-#}"),
        ("password: correct\n  horse\nb: 1", "password: #\n  #\nb: 1"),
        ('password: "correct\n  horse"\nb: 1', 'password: "#\n  #\nb: 1'),
        ("password: a\n  user: b", "password: #\n  user: b"),
        ("password: true story", "password: #"),
        ("api_key: !vault |\n  one\nb: 1", "api_key: !vault |\n  #\nb: 1"),
        ('"api_key": |\n  one\nb: 1', '"api_key": |\n  #\nb: 1'),
        ("so, password: correct, horse", "so, password: #"),
        ("DB_PASSWORD=a,b&c'd\nA=1", "DB_PASSWORD=#\nA=1"),
        ("Server=a;Password=b;Encrypt=true", "Server=a;Password=#;Encrypt=true"),
        ("{'api_key': ('one',), 'n': 1}", "{'api_key': #, 'n': 1}"),
        ("- name: DB_PASSWORD\n  value: one", "- name: DB_PASSWORD\n  value: #"),
        ('<add key="ApiKey" value="one"/>', '<add key="ApiKey" value="#"/>'),
        ("psql --password hunter2 -h db", "psql --password # -h db"),
        ('{"password2": "a", "senha_atual": "b"}', '{"password2": "#", "senha_atual": "#"}'),
        (f'{{"tokens": {{"access": "{KEY}"}}}}', '{"tokens": "#"}'),
        ("CREATE USER a WITH PASSWORD 'one two';", "CREATE USER a WITH PASSWORD '#';"),
        ("curl -s -u ana:hunter host", "curl -s -u ana:# host"),
        ("smtp_pass: hunter", "smtp_pass: #"),
        ("page_access_token=abc&page=2", "page_access_token=#&page=2"),
        *[(f"a {start}{KEY} b", "a # b") for start in ("gsk_", "tvly-", "sk_live_", "rk_live_")],
        (
            f"2:{KEY * 2}\n3:Zq==\n4:-----END PRIVATE KEY-----",
            "2:#\n3:#\n4:-----END PRIVATE KEY-----",
        ),
    ],
)
def test_a_secret_is_hidden_whole(redactor, text, expected):
    expected = expected.replace("#", MASK)
    assert redactor.text(text) == expected
    assert redactor.text(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "def login(user: str, password: str):",
        "    password: str):",
        "    token: Optional[str] = None",
        "  apiKey: string;",
        "token = issue_for(user)",
        "const token = await getToken();",
        'api_key = os.environ["KEY"]',
        "self.token = fresh",
        "connect(user=name, password=typed)",
        "client_secret=settings.client_secret,",
        'typed = input("password: ") + "x"',
        'headers = {"Authorization": f"Bearer {token}"}',
        "Authorization: Bearer ${KEY}",
        'curl -H "Authorization: Bearer $KEY" -H "X-Api-Key: YOUR_API_KEY"',
        "client_secret: ${SECRET:-}",
        '"Authorization": "Bearer ${env:KEY}"',
        'credentials = f"{name}:{typed}"',
        "It sends no `Authorization: Bearer` header.",
        "token: ${{ secrets.TOKEN }}",
        "password: <your password>",
        "postgres://app:${DB_PASSWORD}@db/app",
        "password:\n  type: string",
        'if line.startswith("-----BEGIN PRIVATE KEY-----"):\n    return True',
        "src/auth.py:12:    password = typed",
        "GET /items?pageToken=eyJvZmZzZXQiOjEwMH0&n=2",
        "price per_token: 0.002",
        "Next page token: page-two",
        '"Authorization": "Bearer " + token',
        'return {"token": token}',
        "fetch(url, { credentials: 'include' })",
        "API_KEY=your-api-key-here",
        "token = None if stale else fresh",
        "bypass: always, pass: 12, PWD=/srv",
    ],
)
def test_code_and_cursors_reach_a_model_as_written(text):
    assert LENIENT.text(text) == text


def test_in_a_source_file_only_literals_are_secrets():
    source = 'token = t\ncredentials = {\n"token": fresh,\n"secret": "%s",\n}\n# senha: %s'
    assert STRICT.for_source.text(source % ("one two", "three")) == source % (MASK, MASK)


def test_a_secret_inside_a_programs_long_string_is_still_one():
    source = 'DSN = """\nhost=db password=%s\n"""'
    assert STRICT.for_source.text(source % "hunter22") == source % MASK


def test_data_keeps_its_cursors_figures_and_schemas():
    cursors = [
        "nextPageToken",
        "NextToken",
        "continuation_token",
        "$skiptoken",
        "nextSyncToken",
        "cursor",
    ]
    kept = dict.fromkeys(cursors, "eyJvZmZzZXQiOjEwMH0") | {
        "authorization": 1500.25,
        "password": {"type": "string", "format": "password"},
        "columns": ["token", "price"],
        "pass": 3,
        "cookies": 120,
        "tokens": ["the", "cat"],
        "pagination": {"token": "abc"},
    }
    secret = {"env": [{"name": "DB_PASSWORD", "value": "a"}], "headers": [["X-Api-Key", "A1"]]}
    assert LENIENT.value(kept | secret) == kept | {
        "env": [{"name": "DB_PASSWORD", "value": MASK}],
        "headers": [["X-Api-Key", MASK]],
    }
    assert STRICT.value(kept)["nextPageToken"] == MASK


@at_both_levels
def test_a_key_in_a_list_of_lines_is_hidden(redactor):
    lines = ["-----BEGIN PRIVATE KEY-----", KEY, "Zq==", "-----END PRIVATE KEY-----", "after"]
    assert json.loads(redactor.text(json.dumps(lines)))[1:] == [MASK, MASK, *lines[3:]]


def test_a_users_pattern_hides_a_cpf_and_spares_an_amount():
    redactor = Redactor(patterns=["[0-9]{11}"])
    data = {"cpf": 12345678901, "note": "12345678901,35", "amount": "22752837820.49"}
    assert redactor.for_model.value(data) == data | {"cpf": MASK, "note": f"{MASK},35"}
    assert "22752837820" not in redactor.text(json.dumps(data))


def test_a_variable_that_only_sounds_secret_harms_no_field(tmp_path):
    os.environ |= {"SORT_KEY": "ibge_code", "MAPS_KEY": KEY}
    redactor, data = load_redactor(tmp_path), {"ibge_code": "by ibge_code", "key": KEY}
    assert redactor.for_model.value(data) == data | {"key": MASK}
    assert redactor.value(data) == {"ibge_code": f"by {MASK}", "key": MASK}


PLAIN = st.none() | st.booleans() | st.integers() | st.text("abç 019-.,\n\"'{[")


def nested(leaves):
    """The leaves at any depth, among honest values, and perhaps as JSON inside a string."""
    return st.recursive(
        leaves,
        lambda inner: (
            st.tuples(PLAIN, inner).map(list)
            | st.fixed_dictionaries({"a": PLAIN, "b": inner})
            | inner.map(lambda data: json.dumps([data]))
        ),
        max_leaves=4,
    )


@at_both_levels
@given(data=st.data(), spell=st.sampled_from([str, str.upper, str.title, "my-{}".format]))
def test_nothing_under_a_secret_name_survives_at_any_depth(redactor, data, spell):
    name = spell(data.draw(st.sampled_from(NAMES)))
    planted = data.draw(nested(nested(st.just("tell tale")).map(lambda value: {name: value})))
    redacted = redactor.text(json.dumps({"kept": "1.10", "planted": planted}))
    assert "tale" not in redacted
    assert json.loads(redacted)["kept"] == "1.10"


@given(nested(PLAIN))
def test_data_with_no_secret_comes_back_byte_for_byte(data):
    text = json.dumps([data], indent=1)
    assert LENIENT.text(text) == STRICT.text(text) == text


PIECES = [
    "password",
    "token",
    "api_key",
    ":",
    "=",
    " ",
    "\n",
    '"',
    "'",
    "{",
    "]",
    "|",
    "1:",
    "x",
    ">",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_keeps_its_lines(text):
    assert STRICT.for_source.text(text).count("\n") == text.count("\n")


@given(
    st.lists(st.sampled_from([*PIECES, "(", ",", "  "]), max_size=8).map("".join),
    st.sampled_from([": ", "=", ": |\n  "]),
)
def test_a_trace_never_keeps_what_a_model_is_denied(start, sign):
    text = f"{start}password{sign}canary"
    assert "canary" in LENIENT.text(text) or "canary" not in STRICT.text(text)
