"""Arguments, as the request that they become."""

import json
import re
from urllib.parse import parse_qsl, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.requests import cookie_parser

from internal_api.gateway.openapi.model import ArgumentError
from tests.support.gateway import body_of, operation_of, parameter, sent
from tests.support.processes import official_data

TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("&=#;,%/?+ ."), max_size=20)
FORM = "application/x-www-form-urlencoded"


def test_every_cell_of_the_specifications_style_table():
    table = (official_data() / "openapi/oas-3.1.2-style-table.md").read_text(encoding="utf-8")
    values = ["blue", ["blue", "black", "brown"], {"R": 100, "G": 200, "B": 150}]
    checked = 0
    for row in re.sub("</?span[^>]*>", "", table).splitlines()[2:]:
        style, explode, _, *cells = (cell.strip() for cell in row.strip("|").split("|"))
        in_path = style in ("matrix", "label", "simple")
        color = parameter("color", "path" if in_path else "query", style=style)
        color["explode"] = explode == "true"
        operation = operation_of("/{color}" if in_path else "/", parameters=[color])
        for value, cell in zip(values, cells, strict=True):
            if cell != "_n/a_":
                assert sent(operation, color=value).target == ("/" if in_path else "/?") + cell
                checked += 1
    assert checked == 29


@pytest.mark.parametrize(
    ("declared", "value", "query"),
    [
        ({}, True, "q=true"),
        ({}, 2024.0, "q=2024"),
        ({}, "", "q="),
        ({}, None, ""),
        ({}, [], ""),
        ({}, [0, False, None], "q=0&q=false"),
        ({"explode": False}, ["a,b", "c"], "q=a%2Cb,c"),
        ({"style": "deepObject"}, {"a": {"b": [1]}}, "q%5Ba%5D%5Bb%5D%5B0%5D=1"),
        ({"content": {"application/json": {}}}, {"a": None}, "q=%7B%22a%22%3Anull%7D"),
    ],
)
def test_a_query_value(declared, value, query):
    assert sent(operation_of(parameters=[parameter("q", **declared)]), q=value).query == query


@pytest.mark.parametrize(
    ("written", "query"),
    [(None, "q=a,b"), ("multi", "q=a&q=b"), ("ssv", "q=a%20b"), ("tsv", "q=a%09b")],
)
def test_a_list_in_swagger_2(written, query):
    listed = {"name": "q", "in": "query", "type": "array", "collectionFormat": written}
    operation = operation_of(parameters=[listed], top={"swagger": "2.0"})
    assert sent(operation, q=["a", "b"]).query == query


@given(TEXT.filter(str.strip), TEXT, st.lists(TEXT))
def test_any_text_stays_one_value_in_a_query_or_a_cookie(key, text, many):
    names = [parameter("page[size]"), parameter("map"), parameter("c", "cookie")]
    request = sent(
        operation_of(parameters=names), **{"page[size]": many}, map={f"k{key}": text}, c=text
    )
    expected = [*(("page[size]", item) for item in many), (f"k{key}", text)]
    assert parse_qsl(request.query, keep_blank_values=True) == expected
    assert list(cookie_parser(dict(request.headers)[b"cookie"].decode())) == ["c"]


@given(TEXT, st.sampled_from(["simple", "label", "matrix"]))
def test_any_text_stays_one_segment_of_a_path_or_is_refused(text, style):
    operation = operation_of("/a/{v}/b", parameters=[parameter("v", "path", style=style)])
    try:
        request = sent(operation, v=text)
    except ArgumentError:
        assert not text or re.search(r"(^|[/\\])\.{1,2}([/\\;]|$)", text) or text[0] in "/\\;"
    else:
        _, first, value, last = request.target.split("/")
        assert (first, last) == ("a", "b") and unquote(value).endswith(text)
        assert not set(value) & set("?#") and value not in (".", "..")


def test_headers_and_cookies_are_not_encoded_as_urls_are():
    names = [parameter("X-Ids", "header"), parameter("mail", "cookie"), parameter("n", "cookie")]
    request = sent(operation_of(parameters=names), **{"X-Ids": ["a b", 2]}, mail="a@b=", n=[1, 2])
    assert request.headers == [(b"x-ids", b"a b,2"), (b"cookie", b"mail=a@b=; n=1; n=2")]


GUARDED = operation_of(
    "/items/{id}",
    parameters=[
        parameter("id", "path", schema={"type": "string"}),
        parameter("filter"),
        parameter("limit"),
        parameter("key"),
        *(parameter(name, "header") for name in ("X-Note", "Host", "authorization", "X_Pass")),
    ],
    top={
        "components": {
            "securitySchemes": {
                "a": {"type": "apiKey", "in": "query", "name": "key"},
                "b": {"type": "apiKey", "in": "header", "name": "x-pass"},
            }
        }
    },
)


def test_credentials_and_the_host_are_no_arguments_and_that_is_said():
    assert list(GUARDED.input_schema["properties"]) == ["id", "filter", "limit", "X-Note"]
    assert len([note for note in GUARDED.mended if "is no argument" in note]) == 4


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"Host": "other"}, "'Host'. Use: id, filter"),
        ({"id": ""}, "Give a value for id"),
        ({"id": ["a", "b"]}, "id takes one value"),
        ({"id": ".."}, "as a segment"),
        ({"id": "x" * 4097}, "limit of 4,096 characters"),
        ({"id": "\ud83d"}, "half a character"),
        ({"limit": float("nan")}, "finite"),
        ({"filter": {"KEY": "mine"}}, "cannot hold the key"),
        ({"filter": {"limit": 1}}, "cannot hold the key"),
        ({"filter": {"a": {"b": 1}}}, "inside it"),
        ({"X-Note": "two\r\nlines"}, "one line"),
    ],
)
def test_arguments_that_no_request_can_carry_are_explained(arguments, advice):
    with pytest.raises(ArgumentError, match=re.escape(advice)):
        sent(GUARDED, **{"id": "1"} | arguments)


@pytest.mark.parametrize("value", [{"note": None, "n": 10**20}, [1], "text", 0, False, None])
def test_a_json_body_is_sent_as_it_is(value):
    operation = operation_of(method="patch", requestBody=body_of({}, "application/a+json"))
    request = sent(operation, body=value)
    assert (json.loads(request.body), request.headers[0][1]) == (value, b"application/a+json")


@pytest.mark.parametrize("media_type", ["application/x-www-form-urlencoded", "multipart/form-data"])
@pytest.mark.parametrize("field", ["Sudo", "sudo[]", "_method"])
def test_a_forms_field_cannot_stand_for_a_credential(media_type, field):
    schemes = {"securitySchemes": {"as": {"type": "apiKey", "in": "query", "name": "sudo"}}}
    form = operation_of("/", "post", {"components": schemes}, requestBody=body_of({}, media_type))
    with pytest.raises(ArgumentError, match="cannot hold the key"):
        sent(form, body={field: "admin"})


def test_a_form_follows_each_fields_encoding():
    body = body_of({}, FORM, encoding={"card": {"style": "deepObject", "explode": True}})
    fields = {"card": {"cvc": 1}, "tags": ["a&b", "c"], "meta": {"k": 1}, "no": None, "ok": True}
    request = sent(operation_of(method="post", requestBody=body), body=fields)
    assert parse_qsl(request.body.decode()) == [
        ("card[cvc]", "1"),
        ("tags", "a&b"),
        ("tags", "c"),
        ("meta", '{"k":1}'),
        ("ok", "true"),
    ]


def test_text_and_bytes_as_a_body():
    text = operation_of(method="put", requestBody=body_of({"type": "object"}, "application/xml"))
    assert sent(text, body="<é/>").body == "<é/>".encode()
    image = operation_of(method="put", requestBody=body_of({}, "image/png"))
    assert sent(image, body="AAEC").body == b"\0\1\2"
    with pytest.raises(ArgumentError, match="base64"):
        sent(image, body="a picture!")


def test_swagger_2s_body_and_form():
    top = {"swagger": "2.0"}
    whole = {"name": "pet", "in": "body", "schema": {"type": "object"}}
    assert sent(operation_of("/", "post", top, parameters=[whole]), body={}).body == b"{}"
    field = {"name": "a", "in": "formData", "type": "string", "required": True}
    form = operation_of("/", "post", top, parameters=[field])
    assert sent(form, body={"a": "b c"}).body == b"a=b%20c"
    assert form.input_schema["properties"]["body"]["required"] == ["a"]
