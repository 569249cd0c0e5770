import copy
import json

import pytest

from tests.support.langsmith_exports import (
    ANSWER,
    BUDGET,
    POPULATION,
    langgraph_runs,
    named,
    sample_runs,
    tool_runs,
    traceable_runs,
    transcript_of,
)
from tests.support.processes import LAB_QUESTION

SKILL = "brazilian-gov-research"
BLOCKS = [{"type": "text", "text": json.dumps(POPULATION)}]


@pytest.fixture(scope="module")
def recorded():
    return langgraph_runs()


@pytest.fixture
def theirs(recorded):
    return copy.deepcopy(recorded)


def outline(transcript):
    return (
        transcript.question,
        transcript.answer,
        [(skill.name, skill.how) for skill in transcript.skills],
        {call.name: call.output for call in transcript.calls if call.name != "read_file"},
    )


def test_the_whole_tree_and_its_root_alone_tell_the_same(theirs):
    results = {"consultar_contas": BUDGET, "consultar_ibge": POPULATION}
    expected = (LAB_QUESTION, ANSWER, [(SKILL, "file")], results)
    root = named(theirs, "LangGraph")
    downloaded = {"inputs": root["inputs"], "outputs": root["outputs"], "metadata": {}}
    for runs in (theirs, [root], [downloaded]):
        assert outline(transcript_of(runs)) == expected


def test_plain_functions_are_calls():
    transcript = transcript_of(traceable_runs())
    assert [skill.name for skill in transcript.skills] == [SKILL]
    assert [(call.name, call.output) for call in transcript.calls][1:3] == [
        ("fetch_budget", BUDGET),
        ("fetch_population", 540_000),
    ]


def test_our_own_trace_tells_its_skill_and_the_request_behind_each_call():
    transcript = transcript_of(sample_runs())
    assert [skill.name for skill in transcript.skills] == [SKILL]
    requests = [run.name.split("/")[1] for call in transcript.calls for run in call.requests]
    assert requests == ["budget", "population"]
    assert (transcript.status, transcript.own.figures[0]["per_capita"]) == ("answered", "991.60")


@pytest.mark.parametrize(
    "name", ["SkillToolPolicyMiddleware.awrap_tool_call", "ToolOutputBudgetMiddleware.after_model"]
)
def test_a_middleware_is_neither_a_skill_nor_a_call(name):
    runs = tool_runs("Olá", **{name: {"name": SKILL, "budget": 5}})
    runs[1]["run_type"] = "chain"
    transcript = transcript_of(runs)
    assert (transcript.skills, transcript.calls) == ([], [])


def test_a_failed_read_loads_no_skill():
    runs = tool_runs("Olá", read_file={"output": "Error: File not found"})
    runs[1]["inputs"] = {"path": f"/mnt/skills/{SKILL}/SKILL.md"}
    assert transcript_of(runs).skills == []


@pytest.mark.parametrize(
    "outputs",
    [
        {"output": json.dumps(POPULATION)},
        {"output": repr(POPULATION)},
        {"output": f"content={json.dumps(POPULATION)!r} name='x' tool_call_id='1'"},
        {"output": [BLOCKS, None]},
        {"content": BLOCKS, "isError": False},
        {"output": {"content": [], "structuredContent": {"result": POPULATION}}},
        {"output": {"lc": 1, "id": ["langchain", "ToolMessage"], "kwargs": {"content": BLOCKS}}},
    ],
)
def test_a_tool_s_reply_is_read_through_its_wrapping(outputs):
    [call] = transcript_of(tool_runs("Olá", count=outputs)).calls
    assert (call.output, call.failed) == (POPULATION, False)


@pytest.mark.parametrize(
    "outputs", [{"content": BLOCKS, "isError": True}, {"status": 404, "population": 540000}]
)
def test_a_reply_may_say_that_the_call_failed(outputs):
    assert transcript_of(tool_runs("Olá", count=outputs)).calls[0].failed
