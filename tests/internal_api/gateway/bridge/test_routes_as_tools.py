"""The bridge on an API that it has never seen."""

import asyncio
import enum
import json
from typing import Annotated

import jsonschema
import pytest
from fastapi import FastAPI, Header, Query, Request
from fastapi.responses import PlainTextResponse
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from internal_api.gateway.bridge import calls
from internal_api.gateway.bridge.tools import tools_from_openapi, tools_version
from tests.support.serving import problem


class Colour(enum.StrEnum):
    RED = "red"
    BLUE = "blue"


class Book(BaseModel):
    title: str
    colour: Colour | None
    sequels: list["Book"] = []


def library(description="Find a book."):
    api = FastAPI(generate_unique_id_function=lambda route: route.name)

    @api.get("/books/{title:path}/{edition}", tags=["lab"], description=description)
    async def find_book(
        title: str,
        edition: int,
        colour: Annotated[Colour | None, Query(description="Of the cover")] = None,
        agent: Annotated[str, Header()] = "",
    ) -> Book:
        return Book(title=title, colour=colour)

    @api.get("/echo", tags=["lab"])
    async def echo(
        request: Request,
        text: str = "",
        flag: bool = False,
        many: Annotated[list[int], Query()] = (),
    ) -> dict:
        return {"text": text, "flag": flag, "many": many, "by": request.scope["govlab.client_id"]}

    @api.get("/odd/{kind}", tags=["lab"])
    async def odd(kind: str) -> list[str]:
        if kind == "crash":
            raise RuntimeError("the database's password is hunter2")
        if kind == "slow":
            await asyncio.Event().wait()
        if kind == "busy":
            return PlainTextResponse("Slow down.", 429, {"Retry-After": "7"})
        return [kind]

    api.post("/books", tags=["lab"], name="add_book")(echo)
    api.get("/private", name="untagged")(echo)
    return api


API = library()
TOOLS = tools_from_openapi(API.openapi(), "lab")


def call(name, **arguments):
    caller = calls.RouteCaller(API, lambda: "data-1", lambda *_: None)
    return asyncio.run(caller.call(TOOLS[name], arguments, "reader", "request-1"))


def test_only_tagged_get_routes_become_tools():
    assert list(TOOLS) == ["find_book", "echo", "odd"]


def test_the_input_schema_is_the_routes_path_and_query():
    assert TOOLS["find_book"].tool.input_schema == {
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "edition": {"type": "integer"},
            "colour": {"type": "string", "enum": ["red", "blue"], "description": "Of the cover"},
        },
        "required": ["title", "edition"],
        "additionalProperties": False,
    }


def test_the_output_schema_stands_alone_and_checks_the_result():
    schema = TOOLS["find_book"].tool.output_schema
    book = call("find_book", title="Iracema", edition=1, colour="red")["structuredContent"]
    assert "$ref" not in json.dumps(schema)
    jsonschema.validate(book, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(book | {"title": 7}, schema)


def test_the_version_changes_when_a_tool_does_and_only_then():
    def version(api):
        return tools_version("1.0", tools_from_openapi(api.openapi(), "lab").values())

    grown = library()
    grown.get("/new", tags=["lab"], name="new")(library)
    assert version(library()) == version(API)
    assert len({version(API), version(library("Other words.")), version(grown)}) == 3


@given(st.text(st.characters(codec="utf-8")), st.booleans(), st.lists(st.integers()))
def test_query_values_reach_the_route_unchanged(text, flag, many):
    sent = {"text": text, "flag": flag, "many": many}
    assert call("echo", **sent)["structuredContent"] == sent | {"by": "reader"}


@pytest.mark.parametrize(
    "title", ["a/b", "../../private", "x?colour=red", "x#y", "100%25", "{edition}", "d'Água +"]
)
def test_a_path_value_stays_one_value(title):
    book = call("find_book", title=title, edition=1)["structuredContent"]
    assert (book["title"], book["colour"]) == (title, None)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"title": "x", "edition": 1, "color": "red"}, "'color'. Use: title, edition, colour"),
        ({"title": "", "edition": None}, "Give a value for edition and title"),
        ({"title": ["a", "b"], "edition": 1}, "title takes one value"),
        ({"title": "x", "edition": "1/2"}, "edition takes one value"),
        ({"title": "x" * 4097, "edition": 1}, "limit of 4,096 characters"),
    ],
)
def test_arguments_that_no_request_can_carry_are_explained(arguments, advice):
    refused = problem(call("find_book", **arguments))
    assert refused["status"] == 422
    assert advice in refused["detail"]


def test_a_reply_that_is_not_an_object_is_text_alone():
    result = call("odd", kind="list")
    assert result["content"] == [{"type": "text", "text": '["list"]'}]
    assert "structuredContent" not in result and TOOLS["odd"].tool.output_schema is None


def test_an_error_carries_its_status_and_its_wait():
    expected = {"detail": "Slow down.", "status": 429, "retry_after": 7}
    assert problem(call("odd", kind="busy")) == expected


def test_a_crash_goes_to_the_log_and_the_caller_gets_its_id(caplog):
    result = call("odd", kind="crash")
    assert "request-1" in problem(result)["detail"]
    assert result["_meta"]["govlab/request"]["status"] == 500
    assert "hunter2" in caplog.text and "hunter2" not in json.dumps(result)


def test_a_route_that_never_answers_meets_a_deadline(monkeypatch):
    monkeypatch.setattr(calls, "CALL_SECONDS", 0.01)
    assert problem(call("odd", kind="slow"))["status"] == 504
