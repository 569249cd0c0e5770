"""429 in both forms, with `Retry-After` in both forms."""

import asyncio
import json
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.tracing.record import Tracer
from agent.tracing.redact import Redactor
from govlab_common.errors import GovlabError
from govlab_common.retry_after import parse_retry_after
from tests.support.connecting import HASTY, connected
from tests.support.scripted_mcp import Reply, Result

NOON = "Fri, 25 Dec 2020 12:00:00 GMT"


def tool_error(words):
    return Result({"content": [{"type": "text", "text": words}], "isError": True})


def problem(wait):
    return tool_error(json.dumps({"status": 429, "retry_after": wait}))


def in_a_second():
    return formatdate(int(time.time()) + 2, usegmt=True)


FORMS = {
    "header": (lambda: Reply(429, headers={"Retry-After": "0.3"}), 0.3),
    "header with a date, from a server whose clock is wrong": (
        lambda: Reply(429, headers={"Retry-After": NOON.replace(":00 ", ":01 "), "Date": NOON}),
        1,
    ),
    "problem": (lambda: problem(0.3), 0.3),
    "problem with a date": (lambda: problem(in_a_second()), 1),
    "words": (lambda: tool_error("429 Too Many Requests. Retry-After: 0.3"), 0.3),
}


@pytest.mark.parametrize("form", FORMS)
async def test_the_wait_is_honoured_and_shows_in_the_trace(server, home, form):
    fault, least = FORMS[form]
    server.fail("tools/call", fault, times=1)
    async with connected(s=server.entry("sse")) as agent:
        with Tracer(home, Redactor()).trace("govlab", {}) as trace:
            assert (await agent.call("s_write", n=1)).text == '{"n": 1}'
    refused, accepted = [at for step, _, _, at in server.requests if step == "tools/call"]
    assert accepted - refused >= least
    runs = [json.loads(line) for line in trace.path.read_bytes().splitlines()]
    (wait,) = [run for run in runs if run["name"].startswith("wait ")]
    assert wait["name"].endswith("after HTTP 429")
    assert [run["error"] for run in runs if run["error"]] == ["HTTP 429"] * ("header" in form)


async def test_callers_refused_together_wait_for_different_times(server, home):
    server.fail("tools/call", problem(0), times=20)
    async with connected(s=server.entry("sse")) as agent:
        with Tracer(home, Redactor()).trace("govlab", {}) as trace:
            await asyncio.gather(*(agent.call("s_read", n=n) for n in range(20)))
    runs = [json.loads(line) for line in trace.path.read_bytes().splitlines()]
    first = [run for run in runs if run["extra"]["metadata"].get("attempt") == 1]
    assert len({run["inputs"]["seconds"] for run in first}) > 1


@pytest.mark.parametrize("fault", [Reply(429, headers={"Retry-After": "3600"}), problem(3600)])
async def test_a_wait_past_the_deadline_is_not_begun(server, fault):
    server.fail("tools/call", fault)
    async with connected(s=server.entry("http")) as agent:
        with pytest.raises(GovlabError, match="asks for a wait of 3600 s; the limit is 30 s"):
            await agent.call("s_read", n=1)
    assert server.seen["tools/call"] == 1


async def test_a_limit_that_never_lifts_meets_the_deadline(server):
    server.fail("tools/call", problem("soon"))
    async with connected(HASTY, s=server.entry("http")) as agent:
        with pytest.raises(GovlabError, match=r"rate limit \(HTTP 429\). Gave up after"):
            await agent.call("s_read", n=1)


@pytest.mark.parametrize("words", ['{"status": 404, "detail": "429 rate limit"}', "No town 429."])
async def test_other_tool_errors_go_straight_to_the_model(server, words):
    server.fail("tools/call", tool_error(words))
    async with connected(s=server.entry("http")) as agent:
        assert (await agent.call("s_read", n=1)).text == words
    assert server.seen["tools/call"] == 1


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (" 2 ", 2),
        (0.5, 0.5),
        ("Fri, 25 Dec 2020 12:00:07 GMT", 7),
        ("Friday, 25-Dec-20 12:00:07 GMT", 7),
        ("Fri Dec 25 12:00:07 2020", 7),
        ("Fri, 25 Dec 2020 11:00:00 GMT", 0),
        *[(junk, None) for junk in (None, "", "-1", "nan", "inf", "²", True)],
    ],
)
def test_retry_after(value, seconds):
    assert parse_retry_after(value, NOON) == seconds


@given(st.text() | st.from_regex(r"\w{3}, \d+ Dec \d+ \d+:\d+:\d+ [+-]\d+", fullmatch=True))
def test_any_retry_after_is_a_wait_or_none(value):
    seconds = parse_retry_after(value, value[::-1])
    assert seconds is None or 0 <= seconds < float("inf")
