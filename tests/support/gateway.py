"""Descriptions written in a few lines, and the gateway's reading of them."""

from internal_api.gateway.openapi.arguments import build_request
from internal_api.gateway.openapi.catalog import Selection, read_catalog
from internal_api.gateway.openapi.document import Document
from internal_api.gateway.openapi.operations import Rules


def catalog_of(paths, selection=None, **top):
    version = {} if "swagger" in top else {"openapi": "3.0.3"}
    document = Document({**version, "paths": paths, **top}, "a test's")
    return read_catalog(document, selection or Selection(writes=True), Rules())


def operation_of(path="/x", method="get", top=None, **fields):
    catalog = catalog_of({path: {method: fields}}, **top or {})
    assert not catalog.skipped, catalog.skipped
    return catalog.operations[0]


def parameter(name, place="query", **more):
    return {"name": name, "in": place, "schema": {}, **more}


def body_of(schema, media_type="application/json", **more):
    return {"required": True, "content": {media_type: {"schema": schema, **more}}}


def sent(operation, /, **arguments):
    return build_request(operation, arguments)
