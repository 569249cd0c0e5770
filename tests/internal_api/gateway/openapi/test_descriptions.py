"""Descriptions as companies have them, flaws included."""

import asyncio
import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from mcp.types import Tool

from govlab_common.errors import ConfigError, GovlabError
from internal_api.gateway.bridge.tools import Endpoint, characters_of
from internal_api.gateway.inspection import Inspection
from internal_api.gateway.oauth.settings import Scopes
from internal_api.gateway.openapi.catalog import Selection, read_catalog
from internal_api.gateway.openapi.document import Document
from internal_api.gateway.openapi.operations import Rules
from internal_api.gateway.openapi.parsing import parse_description
from internal_api.gateway.openapi.schemas import MAX_SCHEMA_CHARACTERS
from internal_api.gateway.upstreams.descriptions import load_file, load_url, upstream_url
from tests.support.gateway import body_of, catalog_of, operation_of, parameter, sent
from tests.support.processes import CLOSED_URL, official_data

PUBLISHED = {
    "bcb-pix.yaml": 51,
    "brasilapi.json": 88,
    "discord.json": 242,
    "readme-3.0-circular-request-bodies.json": 4,
    "readme-3.0-file-uploads.json": 3,
    "readme-3.0-polymorphism.json": 13,
    "stripe-2023.yaml": 460,
}
NULL = {"type": "null"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def body_schema(schema, **schemas):
    top = {"components": {"schemas": schemas}}
    operation = operation_of("/", "post", top, requestBody=body_of(schema))
    return operation.input_schema["properties"]["body"]


def check_tool(operation, thoroughly=True):
    Tool.model_validate(operation.as_tool()).model_dump_json()
    assert re.fullmatch(r"[\w.-]{1,128}", operation.name, re.ASCII)
    assert len(json.dumps(operation.input_schema, allow_nan=False)) <= MAX_SCHEMA_CHARACTERS
    if thoroughly:
        Draft202012Validator.check_schema(operation.input_schema)


@pytest.mark.parametrize(("name", "count"), PUBLISHED.items())
async def test_every_operation_of_a_published_description_is_served(name, count):
    document = await load_file(official_data() / "openapi" / name)
    catalog = read_catalog(document, Selection(writes=True), Rules())
    endpoint = Endpoint("api", catalog, "auto")
    assert (len(endpoint.operations), catalog.skipped) == (count, [])
    assert characters_of(endpoint.tools) < 20_000
    for number, operation in enumerate(catalog.operations):
        check_tool(operation, thoroughly=count < 100 or number % 8 == 0)  # the check is slow


KEYS = (
    "name in schema required style explode content type items properties enum $ref allOf oneOf "
    "default nullable pattern minimum exclusiveMinimum additionalProperties description tags "
    "parameters requestBody operationId application/json multipart/form-data encoding format"
)
WORDS = "query path header cookie body formData id object array string file ( #/paths # ../x \ud83d"
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.floats() | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=10,
)


@settings(max_examples=200)
@given(ANYTHING, st.sampled_from([{}, {"swagger": "2.0"}]))
def test_no_flaw_costs_another_operation_or_gives_an_invalid_schema(flaw, top):
    extra = flaw if isinstance(flaw, dict) else {}
    flawed = {
        "get": flaw,
        "put": {"parameters": [parameter("id", "path") | extra, flaw]},
        "post": {"requestBody": body_of(flaw), "parameters": [parameter("q", schema=flaw)]},
        "patch": {"requestBody": {"content": {"multipart/form-data": flaw}}},
    }
    catalog = catalog_of({"/{id}": flawed, "/good": {"get": {"operationId": "good"}}}, **top)
    assert catalog.operations[-1].name == "good"
    assert len(catalog.operations) + len(catalog.skipped) == 5
    assert all(each.reason for each in catalog.skipped)
    for operation in catalog.operations:
        check_tool(operation)


def test_names_are_ids_where_they_can_be_and_never_clash():
    catalog = catalog_of(
        {
            "/a": {"post": {"operationId": "same"}, "get": {"operationId": "same"}},
            "/b/{id}": {"get": {}, "put": {"operationId": "same_2"}},
            "/c": {"get": {"operationId": "listar ações"}, "put": {"operationId": "get_b_id"}},
        }
    )
    names = [operation.name for operation in catalog.operations]
    assert names == ["same_3", "same", "get_b_id_2", "same_2", "listar_acoes", "get_b_id"]


def test_what_is_left_out_has_its_reason():
    paths = {
        "/orders": {"get": {"tags": ["Shop"]}, "post": {"tags": ["Shop"]}, "trace": {}},
        "/orders/all": {"get": {"operationId": "dump", "tags": ["Shop"]}},
        "/broken": {"get": {"tags": ["Shop"], "parameters": [{"$ref": "#/nowhere"}]}},
        "/staff": {"get": {}},
    }
    catalog = catalog_of(paths, Selection(["shop", "/orders"], ["du*", "typo"]))
    assert [operation.name for operation in catalog.operations] == ["get_orders"]
    assert {each.operation: each.reason for each in catalog.skipped} == {
        "POST /orders": "it writes, and --writes is off",
        "TRACE /orders": "the method TRACE is never served",
        "dump": "--exclude du* matches it",
        "GET /broken": "the reference #/nowhere leads nowhere",
        "GET /staff": "no --include matches it",
    }
    assert catalog.warnings == ["The pattern 'typo' matches no operation."]


def test_a_flawed_path_and_clashing_parameters_are_mended_with_a_note():
    declared = [parameter("id"), parameter("body"), parameter("gone", "path")]
    operation = operation_of(
        "towns/{id}?search={code}&v=1", "post", parameters=declared, requestBody=body_of({})
    )
    request = sent(operation, id=1, id_query=2, body_query=3, code=4, body=5)
    assert (request.target, request.body) == ("/towns/1?v=1&id=2&body=3&search=4", b"5")
    assert len(operation.mended) == 5
    express = operation_of("/a/:id/:idle", operationId=7, parameters=[parameter("id", "path")])
    assert (express.name, sent(express, id=1).target) == ("7", "/a/1/:idle")


def test_a_large_api_writes_a_schema_only_when_it_is_asked_for():
    schema = {"properties": {"a": {"type": "string"}}}
    paths = {f"/{n}": {"put": {"requestBody": body_of(schema)}} for n in range(500)}
    endpoint = Endpoint("api", catalog_of(paths), "auto")
    endpoint.version("1")
    last = endpoint.catalog.operations[-1]
    assert endpoint.search and last.write_schema.cache_info().currsize == 1  # its outline
    assert endpoint.search.describe({"name": last.name})["inputSchema"]["properties"] == {
        "body": schema
    }


@pytest.mark.parametrize(
    ("written", "served"),
    [
        ({"type": "string", "nullable": True}, {"anyOf": [{"type": "string"}, NULL]}),
        ({"minimum": 1, "exclusiveMinimum": True}, {"exclusiveMinimum": 1}),
        ({"type": "String", "enum": [10, "a"]}, {"type": "string", "enum": ["10", "a"]}),
        ({"type": "date", "pattern": r"\p{L}", "example": 1}, {}),
        ({"oneOf": [{"type": "integer"}, NULL]}, {"anyOf": [{"type": "integer"}, NULL]}),
        (
            {"required": ["id"], "properties": {"id": {"readOnly": True}, "a": {"required": True}}},
            {"properties": {"id": {"readOnly": True}, "a": {}}, "required": ["a"]},
        ),
        (ref("Absent"), {}),
        ({"type": "array"}, {"type": "array", "items": {}}),
    ],
)
def test_older_and_sloppy_schemas_become_json_schema(written, served):
    assert body_schema(written) == served


def test_a_schema_that_inherits_and_contains_itself_still_judges_values():
    base = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}
    node = {"allOf": [ref("Base"), {"properties": {"children": {"items": ref("Node")}}}]}
    schema = body_schema(ref("Node"), Base=base | {"additionalProperties": False}, Node=node)
    judge = Draft202012Validator(schema)
    assert judge.is_valid({"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]})
    assert not judge.is_valid({"name": 1}) and not judge.is_valid({"children": []})


@pytest.mark.parametrize("keyword", ["properties", "anyOf", "allOf"])
def test_references_that_multiply_are_cut_short(keyword):
    def level(n):
        parts = {f"p{k}": ref(f"S{n + 1}") for k in range(9)}
        return {"type": "object", keyword: parts if keyword == "properties" else [*parts.values()]}

    schema = body_schema(ref("S0"), **{f"S{n}": level(n) for n in range(40)})
    assert schema["type"] == "object"


async def test_files_beside_a_description_are_read_and_no_others(tmp_path):
    (tmp_path / "api/parts").mkdir(parents=True)
    (tmp_path / "outside.yaml").write_text("type: boolean", encoding="utf-8")
    (tmp_path / "api/parts/id.yaml").write_text("A: {$ref: '#/B'}\nB: {type: integer}", "utf-8")
    places = {"near": "parts/id.yaml#/A", "up": "../outside.yaml", "far": f"{CLOSED_URL}/a.json"}
    declared = [parameter(name, schema={"$ref": place}) for name, place in places.items()]
    description = {"openapi": "3.1.0", "paths": {"/": {"get": {"parameters": declared}}}}
    (tmp_path / "api/main.yaml").write_text(yaml.dump(description), encoding="utf-16")
    document = await load_file(tmp_path / "api/main.yaml")
    [found] = read_catalog(document, Selection(), Rules()).operations
    (tmp_path / "api/parts/id.yaml").unlink()
    assert found.input_schema["properties"] == {"near": {"type": "integer"}, "up": {}, "far": {}}
    assert "outside the description's folder" in found.mended[0]
    assert "nothing is fetched from another host" in found.mended[1]


async def test_a_url_brings_its_files_and_one_that_drips_is_given_up(monkeypatch):
    declared = [parameter(name, schema={"$ref": f"{name}.json"}) for name in ("near", "slow", "no")]
    files = {
        "/v1/api.json": {"openapi": "3.1.0", "paths": {"/": {"get": {"parameters": declared}}}},
        "/v1/near.json": {"$ref": "../next.json"},
        "/next.json": {"type": "integer"},
    }

    async def answer(reader, writer):
        path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
        writer.write(b"HTTP/1.0 %d X\r\n" % (200 if path in files else 404))
        while "slow" in path and not writer.is_closing():
            writer.write(b"Still: here\r\n")
            await asyncio.sleep(0.05)
        writer.write(b"\r\n" + json.dumps(files.get(path)).encode())
        writer.close()

    monkeypatch.setattr("internal_api.gateway.upstreams.descriptions.FETCH_SECONDS", 1)
    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        url = f"http://me:canary@127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        document = await load_url(f"{url}/api.json", {})
        with pytest.raises(GovlabError, match="it answered 404"):
            await load_url(f"{url}/no.json", {})
    [found] = read_catalog(document, Selection(), Rules()).operations
    assert found.input_schema["properties"] == {"near": {"type": "integer"}, "slow": {}, "no": {}}
    assert "it took over 1 s" in found.mended[0] and "canary" not in str(found.mended)


def test_past_its_time_inspect_outlines_the_schemas_of_a_search(monkeypatch):
    monkeypatch.setattr("internal_api.gateway.inspection.WRITING_SECONDS", 0)
    schema = {"type": "object", "properties": {"a": {}}}
    catalog = catalog_of({"/": {"put": {"requestBody": body_of(schema)}}})
    found = Inspection({"/mcp": Endpoint("api", catalog, "search")}, Scopes("r", "w"), "", 30)
    [tool] = found.as_json()["tools"]
    assert tool["inputSchema"]["properties"] == {"body": {"type": "object"}}
    assert "only outlined" in tool["mended"][0]


@pytest.mark.parametrize(
    "text",
    [
        "paths:\n  /a: {get: {}}\n  /a: {put: {}}",
        '{"paths": {"/a": {"get": {}}, "/a": {"put": {}}}}',
    ],
)
def test_a_path_that_is_written_twice_loses_no_operation(text):
    assert parse_description(text, "x")["paths"] == {"/a": {"get": {}, "put": {}}}


@pytest.mark.parametrize(
    ("kind", "given", "kept"),
    [
        ("string", 10, "10"),
        ("number", 1.5, 1.5),
        ("string", 1.1, None),  # it may have been written 1.10
        ("integer", "1", None),
        ("array", "a", None),
    ],
)
def test_an_enum_or_a_default_never_contradicts_its_type(kind, given, kept):
    schema = {"type": kind, "enum": [given], "default": given}
    found = operation_of(parameters=[parameter("a", schema=schema)])
    written = found.input_schema["properties"]["a"]
    assert (written.get("enum"), written.get("default")) == (kept and [kept], kept)
    assert bool(found.mended) == (kept is None)


def test_operations_and_keys_in_unusual_places_are_not_missed():
    item = {"additionalOperations": {"COPY": {"responses": {}}}, "gte": {"operationId": "typo"}}
    top = {
        "x-ms-paths": {"/a?comp=list": {"get": {"parameters": [parameter("key")]}}},
        "components": {"securitySchemes": {"one": {"$ref": "#/x-key"}}},
        "x-key": {"type": "apiKey", "in": "query", "name": "key"},
    }
    catalog = catalog_of({"/a": item}, **top)
    assert {each.method for each in catalog.skipped} == {"COPY", "GTE"}
    [found] = catalog.operations
    assert sent(found).target == "/a?comp=list" and not found.parameters


def test_yaml_is_read_as_openapi_asks():
    text = "a: &a {200: NO, day: 2024-01-01, zip: 010, n: -1.5, t: true, e: ~}\nb: {<<: *a, n: '1'}"
    first = {"200": "NO", "day": "2024-01-01", "zip": "010", "n": -1.5, "t": True, "e": None}
    assert parse_description(text, "x") == {"a": first, "b": first | {"n": "1"}}


def test_a_control_character_or_a_template_in_yaml_costs_only_its_own_value():
    read = parse_description("a: it\x92s\nb: {{token}}\nc: 1", "x")
    assert (read["a"], read["c"]) == ("it\ufffds", 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a":\n"b" 1}', "line 2: not valid JSON"),
        ("a: 1\n b: 2", "line 2: not valid YAML"),
        ("[" * 5000, "nest"),
        ("<html></html>", "not a description"),
        ("", "not a description"),
    ],
)
def test_what_is_no_description_is_refused_with_its_cause(text, cause):
    with pytest.raises(ConfigError, match=cause):
        Document(parse_description(text, "x"), "x")


@pytest.mark.parametrize(
    ("top", "upstream", "base"),
    [
        ({"swagger": "2.0", "host": "far", "basePath": "/v1"}, "http://up", "http://up/v1"),
        ({"swagger": "2.0", "basePath": "/v1"}, "http://up/v2", "http://up/v2"),
        ({"servers": [{"url": "/v3/"}]}, "http://up", "http://up/v3"),
        ({"servers": [{"url": "https://far/v3"}]}, "http://up", "http://up"),
        ({"servers": [{"url": "https://far/v3"}]}, "", "http://docs/v3"),
        (
            {"servers": [{"url": "@far/{v}", "variables": {"v": {"default": 1}}}]},
            "",
            "http://docs/@far/1",
        ),
        ({}, "", "http://docs"),
    ],
)
def test_a_description_gives_the_base_path_and_never_the_host(top, upstream, base):
    document = Document({"openapi": "3.0.0"} | top, "x")
    assert upstream_url(document, upstream, "http://docs/openapi.json") == base
