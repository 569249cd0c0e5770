import base64
import io
import json
import logging
import os
from datetime import date
from decimal import Decimal
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.tracing.redact import RedactingFilter, Redactor, load_redactor
from govlab_common.errors import ConfigError
from govlab_common.known_secrets import MASK
from tests.support.processes import REPO
from tests.support.saving import WAYS_OF_SAVING

CANARY = "c4naryC4naryC4nary0001"
JSON_DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Authorization: Bearer {}", "Authorization: Bearer [redacted]"),
        ("sent bearer {} twice", "sent bearer [redacted] twice"),
        ("Authorization: Basic {}==", "Authorization: Basic [redacted]"),
        ("a=1&client_secret={}&scope=gov:read", "a=1&client_secret=[redacted]&scope=gov:read"),
        ('{{"refresh_token": "{} and more"}}', '{"refresh_token": "[redacted]"}'),
        ('"{{\\"apiKey\\": \\"{}\\"}}"', '"{\\"apiKey\\": \\"[redacted]\\"}"'),
        ("{{'X-Api-Key': '{}'}}", "{'X-Api-Key': '[redacted]'}"),
        ("  client_secret: {}\n  scope: x", "  client_secret: [redacted]\n  scope: x"),
        ("minha senha: {}", "minha senha: [redacted]"),
        ("the token: {}", "the token: [redacted]"),
        ("PGPASSWORD={} psql", "PGPASSWORD=[redacted] psql"),
        ("Cookie: a=1; session={}\nHost: x", "Cookie: [redacted]\nHost: x"),
        ("redis://:{}@valkey:6379/0", "redis://:[redacted]@valkey:6379/0"),
        ("got eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.{} back", "got [redacted] back"),
        ("key sk-ant-api03-{}", "key [redacted]"),
        ("lsv2_pt_{}_9f8e", "[redacted]"),
        ("ghp_{}", "[redacted]"),
        ("a\n-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "a\n[redacted]"),
        ("-----BEGIN PRIVATE KEY-----\n{}", "[redacted]"),
    ],
)
def test_a_secret_is_known_by_its_name_or_shape(text, expected):
    redactor = Redactor()
    assert redactor.text(text.format(CANARY)) == expected
    assert redactor.text(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Em 2024, Florianópolis/SC gastou R$ 991,60 por habitante.",
        "cannot get a token: connection refused",
        "POST http://localhost:8765/oauth/token: 401",
        "HTTP 401, invalid_token: The token has expired",
        "token_url: http://localhost:8765/oauth/token",
        "grant_type=client_credentials",
        '{"input_tokens": 12, "refresh_token": null}',
        'WWW-Authenticate: Bearer error="invalid_token"',
        'Bearer resource_metadata="http://localhost/x"',
        "a task-based-approach-to-budgeting and Basic authentication",
        "Secretaria do Tesouro Nacional: DCA",
        "if token == expected:",
    ],
)
def test_honest_text_stays(text):
    assert Redactor().text(text) == text


def test_a_sensitive_key_loses_its_whole_value():
    data = {"clientSecret": 1234, "headers": [("Authorization", "x")], "credentials": {"a": "b"}}
    kept = {"total_tokens": 7, "token_type": "Bearer", "password": None, "function": "10"}
    assert Redactor().value(data | kept) == {
        "clientSecret": MASK,
        "headers": [["Authorization", MASK]],
        "credentials": MASK,
        **kept,
    }


@pytest.mark.parametrize(
    "spell",
    [
        str,
        quote,
        quote_plus,
        json.dumps,
        repr,
        *(
            lambda s, pad=pad: base64.b64encode((pad + s).encode()).decode()
            for pad in ("", "a", "ab")
        ),
    ],
)
def test_a_secret_in_use_is_hidden_however_it_is_spelled(spell):
    secret = 'pão "de" queijo/+&\\ 99'
    redactor = Redactor()
    text = f"x{spell(secret)}x"
    assert redactor.text(text) == text  # and now it is cached
    redactor.add_secret(secret)
    assert MASK in redactor.text(text)
    assert len(redactor.text(text).replace(MASK, "")) <= 12


def test_a_short_secret_does_not_eat_into_figures():
    redactor = Redactor()
    redactor.add_secret("5206")
    assert redactor.text("5206 and 571520675.12") == f"{MASK} and 571520675.12"


def test_keys_and_objects_are_redacted_too():
    redactor = Redactor()
    redactor.add_secret(CANARY)
    data = {CANARY: [CANARY.encode(), ValueError(CANARY), Decimal("1.10"), date(2024, 1, 2)]}
    assert redactor.value(data) == {MASK: [MASK, MASK, "1.10", "2024-01-02"]}


def test_data_that_holds_itself_ends():
    data = []
    data += [data, data]
    assert Redactor().value(data) == ["[circular]", "[circular]"]


@given(JSON_DATA, st.text("abcXYZ019-_+/ç", min_size=8, max_size=30), st.text(), st.text())
def test_no_known_secret_survives_and_the_result_is_json(data, secret, before, after):
    redactor = Redactor()
    redactor.add_secret(secret)
    planted = {"data": data, before + secret: [{"deep": before + secret + after}]}
    assert secret not in json.dumps(redactor.value(planted), ensure_ascii=False, allow_nan=False)


def test_the_environment_s_secrets_are_learnt(tmp_path):
    os.environ |= {
        "OPENAI_API_KEY": "ollama",
        "SOME_TOKEN": CANARY,
        "GOVLAB_REDIS_URL": "redis://user:p%40ssw0rd@valkey",
        "GOVLAB_TOKEN_TTL": "36000000",
        "GOVLAB_EXTRA_CLIENTS": "ana:one-canary, bia:two-canary",
    }
    text = load_redactor(tmp_path).text(f"ollama {CANARY} p@ssw0rd 36000000 bia two-canary")
    assert text == f"ollama {MASK} {MASK} 36000000 bia {MASK}"


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_configuration_extends_the_list(tmp_path, way):
    text = "# são adições\nkeys: [cpf, cartão]\npatterns: ['ACME-[0-9]{4}']\nvariables: [DSN]\n"
    (tmp_path / "redaction.yaml").write_bytes(WAYS_OF_SAVING[way](text))
    os.environ["DSN"] = "plain-looking"
    data = {"user_CPF": 1, "cartão": 2, "note": "ACME-1234 plain-looking cpf=3", "token": "x"}
    assert load_redactor(tmp_path).value(data) == {
        "user_CPF": MASK,
        "cartão": MASK,
        "note": f"{MASK} {MASK} cpf={MASK}",
        "token": MASK,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("patterns: ['(']", "not a regular expression"),
        ("patterns: ['a*']", "matches empty text"),
        ("keys: ['-']", "needs a letter"),
        ("key: [cpf]", "Did you mean 'keys'"),
        ("version: 2", "upgrade"),
    ],
)
def test_a_wrong_addition_is_explained(tmp_path, text, cause):
    (tmp_path / "redaction.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError, match=cause):
        load_redactor(tmp_path)


def test_the_shipped_file_loads():
    assert load_redactor(REPO / "config").text("password=x") == f"password={MASK}"


def test_the_log_filter_covers_arguments_and_tracebacks():
    redactor, stream = Redactor(), io.StringIO()
    redactor.add_secret(CANARY)
    handler = logging.StreamHandler(stream)
    handler.addFilter(RedactingFilter(redactor))
    log = logging.Logger("alone")
    log.addHandler(handler)
    log.error("sent %s", {"a": CANARY}, exc_info=ValueError(CANARY))
    log.error("too few %s %s", CANARY)  # noqa: PLE1206
    assert CANARY not in stream.getvalue()
    assert stream.getvalue().count(MASK) == 3
