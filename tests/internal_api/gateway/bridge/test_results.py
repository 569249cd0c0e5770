"""Replies of every kind, as a model gets them."""

import base64
import gzip
import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from govlab_common.cutting import compact, fit
from internal_api.gateway.bridge.results import result_of
from internal_api.gateway.secrets import Secrets
from internal_api.gateway.upstreams.protocol import Reply
from tests.support.serving import problem

KEY = "k3y/with+odd&signs="


def result(body, media_type="application/json", status=200, **headers):
    named = {k.replace("_", "-").encode(): v.encode() for k, v in headers.items()}
    content = body if isinstance(body, bytes) else body.encode()
    reply = Reply(status, named | {b"content-type": media_type.encode()}, content)
    return result_of(reply, 1000, Secrets([f"Bearer {KEY}"]))


def texts(found):
    return [block["text"] for block in found["content"]]


@pytest.mark.parametrize(
    ("body", "media_type", "shown"),
    [
        ("[1, 2]", "application/json", "[1, 2]"),
        ("{broken", "application/json", "{broken"),
        ('{"a": "\\ud83d"}', "application/json", '{"a": "\\ud83d"}'),
        ("saúde".encode("latin-1"), "text/csv; charset=ISO-8859-1", "saúde"),
        ("saúde".encode("latin-1"), "text/plain", "saúde"),
        ("\ufeffplain", "", "plain"),
        ("", "", "200 OK, with an empty reply."),
        ("%PDF", "application/pdf", "The reply is a file of 4 bytes (application/pdf), and is not"),
    ],
)
def test_a_reply_that_is_not_an_object_is_text_alone(body, media_type, shown):
    found = result(body, media_type)
    assert texts(found)[0].startswith(shown)
    assert not found["isError"] and "structuredContent" not in found


def test_json_that_broke_off_is_not_passed_as_whole():
    assert "may have broken off" in texts(result("[1, 2,"))[1]
    assert len(texts(result("1\n2\n", "application/x-ndjson"))) == 1


def test_no_number_changes_and_the_next_page_is_told():
    body = '{"price": 19.90, "debt": 12345678901234567.89, "id": 12345678901234567890123}'
    found = result(body, x_total_count="41")
    assert texts(found) == [body, "x-total-count: 41"]
    exact = {"price": 19.9, "debt": "12345678901234567.89", "id": 12345678901234567890123}
    assert found["structuredContent"] == exact


def test_a_long_reply_keeps_whole_records_and_its_small_fields():
    rows = [{"id": n, "name": "x" * 30} for n in range(500)]
    found = result(json.dumps({"data": {"rows": rows}, "next": "page-2"}))
    shown, notice = texts(found)
    kept = json.loads(shown)["data"]["rows"]
    assert kept == rows[: len(kept)] and json.loads(shown)["next"] == "page-2"
    assert f"$.data.rows has the first {len(kept)} of 500 items" in notice
    assert 800 < len(shown) <= 1000 and "structuredContent" not in found


@pytest.mark.parametrize("header", ["x_next_cursor", "content_range", "x_pagination_page_count"])
def test_any_paging_header_is_told_and_no_other(header):
    found = result("[]", set_cookie="a=b", x_nginx_cache="hit", **{header: "7"})
    assert texts(found) == ["[]", f"{header.replace('_', '-')}: 7"]


def test_rows_of_text_stay_whole():
    row = '{"town": "São Paulo", "units": 12}'
    shown, _ = texts(result(f"{row}\n" * 100, "application/x-ndjson"))
    assert set(shown.splitlines()) == {row}


def test_long_text_is_cut_and_white_space_alone_costs_nothing():
    shown, notice = texts(result("123,456.78 " * 500, "text/plain"))
    assert set(shown.split()) == {"123,456.78"} and "first 990 of 5500 characters" in notice
    assert result('{"a":' + " " * 5000 + "1}")["structuredContent"] == {"a": 1}


GROWN = st.builds(lambda text, times: text * times, st.text(max_size=3), st.integers(1, 900))
VALUES = st.recursive(
    st.integers() | GROWN,
    lambda inner: (
        st.builds(lambda items, times: items * times, st.lists(inner), st.integers(1, 6))
        | st.dictionaries(GROWN, inner)
    ),
    max_leaves=12,
)


@given(VALUES)
def test_any_value_is_cut_to_size_and_never_in_silence(value):
    cuts = []
    kept = fit(value, 1000, cuts)
    assert len(compact(kept)) <= 1000 and type(kept) is type(value)
    assert bool(cuts) == (kept != value)


@pytest.mark.parametrize("status", [200, 401, 302])
@pytest.mark.parametrize(
    "echo",
    [
        KEY,
        "".join(f"\\u{ord(c):04X}" for c in KEY),
        base64.b64encode(KEY.encode()).decode(),
        quote(KEY, safe=""),
        html.escape(KEY),
        KEY.replace("/", "\\/").replace("+", "\\u002B"),
    ],
)
def test_an_echo_of_the_key_is_hidden_however_it_is_spelt(status, echo):
    found = result(f'{{"got": "Bearer {echo}"}}', status=status, location=f"/in?key={echo}")
    assert "k3y" not in json.dumps(found)
    assert json.loads(texts(found)[0])["got"].endswith("[redacted]")


@pytest.mark.parametrize("before", ["", "a", "a:", "Bearer "])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.b16encode])
def test_the_key_is_hidden_inside_a_longer_encoded_text(before, encode):
    [shown] = texts(result(encode(f"{before}{KEY}>>>".encode()), "text/plain"))
    # What shares a group of three bytes with its neighbours may stay.
    assert len(shown.replace("[redacted]", "")) <= len(encode(f"{before}..>>>.".encode()))


def test_an_image_that_holds_the_key_is_not_shown():
    [shown] = texts(result(b"\x89PNG\0" + KEY.encode(), "image/png"))
    assert shown.startswith("The reply is a file")


def test_a_key_in_another_case_is_hidden_and_other_text_is_as_it_came():
    secrets = Secrets(["Bearer Zq9xTt4pLm8AKd02aaBBccDD77"])
    assert secrets.hide("ZQ9XTT4PLM8AKD02AABBCCDD77") == "[redacted]"
    assert secrets.hide('"\\u0041 Zq9x"') == '"\\u0041 Zq9x"'


def test_a_compressed_reply_is_opened_or_is_an_error():
    assert texts(result(gzip.compress(b"[1]"), content_encoding="gzip")) == ["[1]"]
    brotli = b'\x0b\x03\x80{"a":1}\x03'
    assert "in br that cannot be read" in problem(result(brotli, content_encoding="br"))["detail"]
    busy = problem(result(brotli, status=429, content_encoding="br", retry_after="7"))
    assert (busy["status"], busy["retry_after"]) == (429, 7)


def test_the_parts_of_a_credential_are_secrets_too():
    secrets = Secrets(["Basic dXNlcjpwYXNzLXdvcmQ=", "a=cookie-one; b=2"])
    assert secrets.hide("pass-word cookie-one 2 user") == "[redacted] [redacted] 2 user"


def test_an_error_has_its_cause_and_its_wait():
    dates = {
        "retry_after": "Mon, 01 Jan 2024 00:02:00 GMT",
        "date": "Mon, 01 Jan 2024 00:00:00 GMT",
    }
    assert problem(result("", status=503, **dates)) == {
        "status": 503,
        "detail": "The API answered 503 Service Unavailable.",
        "retry_after": 120,
    }
    assert problem(result('{"message": "No such order"}', status=404))["message"] == "No such order"
    assert "--header" in problem(result("", status=401))["remedy"]
    assert "of 4999 characters" in problem(result("1234 " * 1000, status=500))["cut"][0]
    page = f"<html><style>{'a {b: c} ' * 500}</style><h1>Back at <b>5</b></h1>"
    assert problem(result(page, "text/html", 503))["detail"] == "Back at 5"
    busy = result('{"status": "throttled"}', status=429, x_ratelimit_reset="12")
    assert (problem(busy)["api_status"], texts(busy)[1]) == ("throttled", "x-ratelimit-reset: 12")
