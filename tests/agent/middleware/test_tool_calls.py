"""What stands around any tool: mended arguments, the cap on results, and the audit."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.tools import tool
from pydantic import BaseModel

from agent.graph import ToolRequest, tool_caller
from agent.middleware.arguments import ArgumentsMiddleware
from agent.middleware.audit import AuditMiddleware
from agent.middleware.results import ResultsMiddleware
from agent.tracing.redact import Redactor
from tests.support.connecting import full_disk


class Line(BaseModel):
    code: str
    sizes: list[int] = []


@tool
async def order(
    lines: list[Line], note: str = "", share: float | None = 1, now: bool = False
) -> str:
    """Order."""
    return json.dumps([[line.model_dump() for line in lines], note, share, now])


@tool
async def echo(text: str) -> str:
    """Echo."""
    return text


async def through(middleware, tool, **arguments):
    return await tool_caller([middleware])(ToolRequest("1", tool.name, arguments, tool))


@pytest.mark.parametrize(
    ("arguments", "received"),
    [
        ({"lines": "[]", "share": "0.5", "now": "True"}, [[], "", 0.5, True]),
        ({"lines": [], "note": None, "share": "null"}, [[], "", None, False]),
        (
            {"lines": [{"code": "a", "sizes": ["2.0"]}]},
            [[{"code": "a", "sizes": [2]}], "", 1, False],
        ),
        ({"lines": [], "note": "[1]"}, [[], "[1]", 1, False]),
        (
            {"lines": ['{"code": 4205407, "sizes": "[\\"2\\"]"}']},
            [[{"code": "4205407", "sizes": [2]}], "", 1, False],
        ),
    ],
)
async def test_slips_with_one_reading_are_mended(arguments, received):
    assert json.loads((await through(ArgumentsMiddleware(), order, **arguments)).text) == received


@pytest.mark.parametrize("arguments", [{"lines": "a, b"}, {"lines": [], "share": "0,5"}])
async def test_other_slips_go_back_to_the_model(arguments):
    assert "Wrong arguments" in (await through(ArgumentsMiddleware(), order, **arguments)).text


async def test_a_long_list_is_cut_between_items_and_keeps_what_follows_it():
    rows = [{"id": n, "amount": "1234.56"} for n in range(5000)]
    text = json.dumps({"rows": rows, "next": "page-two"})
    cut = json.loads((await through(ResultsMiddleware(2000), echo, text=text)).text)
    kept = cut["part"]["rows"]
    assert kept == rows[: len(kept)]
    assert f"$.rows has the first {len(kept)} of 5000 items" in cut["notice"]
    assert (len(kept) > 40, cut["part"]["next"]) == (True, "page-two")
    assert f"has {len(text):,} characters, and the limit is 2,000" in cut["notice"]


async def test_a_long_text_is_never_cut_inside_a_figure():
    reply = await through(ResultsMiddleware(2000), echo, text="R$ 1.234,56 " * 999)
    kept, notice = reply.text.split("\n")
    assert set(kept.split()) == {"R$", "1.234,56"}
    assert notice.startswith("[truncated")


async def test_an_image_counts_towards_the_limit():
    @tool
    async def picture() -> list:
        """Draw."""
        return [{"type": "text", "text": "A map"}, {"type": "image", "base64": "A" * 5000}]

    reply = await through(ResultsMiddleware(2000), picture)
    assert reply.content.startswith("A map\n[truncated")


LARGE = st.recursive(
    st.integers()
    | st.builds(str.__mul__, st.sampled_from(["a", "é ", '"', "\0"]), st.integers(0, 3000)),
    lambda inner: (
        st.builds(list.__mul__, st.lists(inner, max_size=2), st.integers(0, 20))
        | st.dictionaries(st.text(max_size=3), inner, max_size=3)
        | inner.map(lambda value: dict.fromkeys(map(str, range(20)), value))
    ),
    max_leaves=3,
)


@given(LARGE, st.integers(1000, 4000))
async def test_json_of_any_shape_fits_the_limit_and_stays_json(data, limit):
    text = json.dumps([data])
    reply = await through(ResultsMiddleware(limit), echo, text=text)
    assert len(reply.text) <= limit
    assert reply.text == text or "truncated" in json.loads(reply.text)["notice"]


async def test_a_full_disk_stops_no_read_and_leaves_no_half_line(home, caplog):
    path = home / "audit.jsonl"
    path.write_text('{"an older half')
    audit = AuditMiddleware(path, Redactor())
    writer = echo.model_copy(update={"metadata": {"read_only": False}})
    await through(audit, echo, text="first")
    with full_disk(room=path.stat().st_size + 20):
        assert (await through(audit, echo, text="lost")).text == "lost"
        assert "cannot record" in (await through(audit, writer, text="lost")).text
    assert (await through(audit, writer, text="last")).text == "last"
    lines = path.read_text().splitlines()[1:]
    assert [json.loads(line)["arguments"]["text"] for line in lines] == ["first", "last"]
    assert caplog.text.count("cannot write the audit") == 1


async def test_a_home_that_cannot_be_written_stops_no_read(home, caplog):
    audit = AuditMiddleware(home / "gone" / "audit.jsonl", Redactor())
    assert (await through(audit, echo, text="a")).text == "a"
    assert "cannot write the audit" in caplog.text
