import pytest

from internal_api.gateway.bridge.tools import Endpoint
from internal_api.gateway.openapi.catalog import Selection
from internal_api.gateway.openapi.model import ArgumentError
from tests.support.gateway import catalog_of

PATHS = {
    "/invoices": {"get": {"operationId": "ListInvoices"}, "post": {"operationId": "PostInvoices"}},
    "/invoices/{id}/lines": {"get": {"operationId": "lines", "summary": "Linhas de cobrança"}},
    **{f"/things/{n}": {"get": {"description": "A thing. " * 60}} for n in range(40)},
}
ENDPOINT = Endpoint("api", catalog_of(PATHS), "auto")


def found(query, **more):
    return [each["name"] for each in ENDPOINT.search.find({"query": query, **more})["operations"]]


def test_only_a_large_api_is_searched_and_its_writes_have_a_tool_apart():
    reads = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in ENDPOINT.tools}
    assert [name for name in reads if not reads[name]] == ["call_write_operation"]
    assert len(Endpoint("api", catalog_of(PATHS, Selection()), "auto").tools) == 3
    assert Endpoint("api", catalog_of(PATHS, Selection(["/inv*"])), "auto").search is None
    assert len(Endpoint("api", catalog_of(PATHS), "all").tools) == 43


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("create an invoice", "PostInvoices"),
        ("list invoice", "ListInvoices"),
        ("COBRANCAS", "lines"),
    ],
)
def test_the_best_match_comes_first(query, first):
    assert found(query)[0] == first


def test_every_operation_can_be_reached_by_pages():
    assert [name for n in (1, 2, 3) for name in found("", page=n)] == list(ENDPOINT.operations)
    assert found("zebra") == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"name": "PostInvoices"}, "through call_write_operation"),
        ({"name": "ListInvoice"}, "Did you mean ListInvoices"),
        ({"name": ["x"]}, "search_operations"),
        ({"name": "lines", "id": 1}, "Use: name, arguments"),
        ({"name": "lines", "arguments": "id=1"}, "takes an object"),
    ],
)
def test_the_reading_tool_refuses_a_write_and_explains_a_wrong_call(arguments, advice):
    with pytest.raises(ArgumentError, match=advice):
        ENDPOINT.search.chosen("call_read_operation", arguments)


def test_the_version_changes_when_an_operation_does_and_only_then():
    def version(paths):
        return Endpoint("api", catalog_of(paths)).version("1.0")

    assert version(PATHS) == version(dict(PATHS))
    assert version(PATHS | {"/things/0": {"get": {"summary": "Other words"}}}) != version(PATHS)
