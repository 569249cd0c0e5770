"""Seeded properties of schemas, results and bytes from any server."""

import json
import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from langchain_core.utils.function_calling import convert_to_openai_function
from mcp.types import CallToolResult

from agent.connections import validation
from agent.connections.half_characters import LineMender
from agent.connections.results import as_text, repaired_result
from agent.connections.schemas import Flattened, as_one_object
from agent.connections.validation import Validator
from agent.middleware.arguments import mended

NAMES = st.sampled_from("ab")
TYPES = st.sampled_from(["object", "array", "string", "integer", "number", "null"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from(["", "a", "1", "[1]", "ã"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
    max_leaves=4,
)
WORDS = "type properties items required anyOf oneOf allOf $ref $defs enum pattern minimum default a"
WORDS += " maxLength multipleOf"
JUNK = st.recursive(
    VALUES
    | TYPES
    | st.sampled_from(["#", "#/$defs/a", "#/anyOf/0", "x.json", "(", "(?=a)", math.inf]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS.split()), inner)
    ),
    max_leaves=10,
)
SOUND = st.recursive(
    st.fixed_dictionaries({}, optional={"type": TYPES, "pattern": st.sampled_from([r"^\w$", "1"])}),
    lambda inner: st.one_of(
        st.fixed_dictionaries({"properties": st.dictionaries(NAMES, inner)}),
        st.fixed_dictionaries(
            {"additionalProperties": inner, "patternProperties": st.just({"a": {}})}
        ),
        st.fixed_dictionaries({"items": inner | st.just({"$ref": "#"})}),
        st.fixed_dictionaries({"oneOf": st.lists(inner, min_size=1, max_size=2)}),
        st.fixed_dictionaries({"not": inner}),
    ),
    max_leaves=4,
)


@settings(max_examples=150)
@given(JUNK, st.dictionaries(NAMES, VALUES))
@example({"anyOf": [{"properties": {"a": {"type": "array"}}}], "$ref": "#/anyOf/0"}, {"a": "[1]"})
@example({"default": math.inf, "maxLength": -1, "multipleOf": 0, "required": ["a", "a"]}, {})
def test_anything_becomes_a_schema_that_a_provider_takes(junk, arguments):
    schema = Flattened(junk).schema
    offered = as_one_object(schema)
    Draft202012Validator.check_schema(offered)
    assert not offered.keys() & {"anyOf", "oneOf", "allOf", "enum"}
    json.dumps(convert_to_openai_function({"title": "t", **offered}), allow_nan=False)
    assert len(Validator(schema).problems(mended(arguments, [schema]))) <= 5


@settings(max_examples=150)
@given(SOUND, st.lists(VALUES, min_size=3, max_size=3))
def test_what_the_original_accepts_is_neither_refused_nor_changed(original, values):
    schema = Flattened(original).schema
    for value in filter(Draft202012Validator(original).is_valid, values):
        assert Validator(schema).problems(value) == []
        assert mended(value, [schema]) == value


def test_a_check_that_runs_out_of_time_leaves_it_to_the_server(monkeypatch):
    validator = Validator({"items": {"type": "string"}})
    assert validator.problems([1])
    monkeypatch.setattr(validation, "SECONDS", -1)
    assert not validator.problems([1])


BLOCKS = {
    "text": lambda mark: {"type": "text", "text": mark},
    "bare": lambda mark: mark,
    "unknown": lambda mark: {"type": "chart", "title": mark},
    "broken": lambda mark: {"type": "text", "txt": mark},
    "link": lambda mark: {"type": "resource_link", "uri": f"a:{mark}", "name": "n"},
    "file": lambda mark: {"type": "resource", "resource": {"uri": "a:b", "text": mark}},
    "blob": lambda mark: {"type": "resource", "resource": {"uri": f"a:{mark}", "blob": "AA=="}},
}


@given(st.lists(st.sampled_from(sorted(BLOCKS)), max_size=4), VALUES, st.booleans())
def test_no_part_of_a_result_is_dropped(kinds, structured, is_error):
    content = [BLOCKS[kind](f"mark{at}") for at, kind in enumerate(kinds)]
    reply = {"content": content, "structuredContent": structured, "isError": is_error}
    text = as_text(CallToolResult.model_validate(repaired_result(reply)))
    assert all(f"mark{at}" in text for at in range(len(kinds)))
    if structured is not None:
        fields = structured if isinstance(structured, dict) else {"result": structured}
        assert fields.items() <= json.loads(text).items()


@pytest.mark.parametrize("size", [1, 5, 1000])
@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "😀", "\\", "ud83d", "é"])).map("".join))
def test_halves_are_mended_wherever_the_chunks_end(size, text):
    sent, mender = f"{json.dumps(text)}\n".encode(), LineMender()
    line = "".join(mender.decode(sent[at : at + size]) for at in range(0, len(sent), size))
    assert json.loads(line) == text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def test_a_byte_order_mark_before_a_reply_is_dropped():
    assert LineMender().decode("{}\n".encode("utf-8-sig")) == "{}\n"
