import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.lab.checks import lab_checks
from agent.review.evidence import Evidence
from agent.review.page import render_page
from agent.review.terminal import Terminal
from agent.review.verify import verify
from agent.tracing.read import traces_from
from agent.tracing.redact import Redactor
from govlab_common.errors import ConfigError
from tests.support.langsmith_exports import (
    langgraph_runs,
    named,
    replaced,
    sample_runs,
    traceable_runs,
)

BUDGET, POPULATION = "internal-api_get_budget", "internal-api_get_population"


@pytest.fixture(scope="module")
def recorded():
    return {"govlab": sample_runs(), "langgraph": langgraph_runs(), "traceable": traceable_runs()}


@pytest.fixture
def agents(recorded):
    return copy.deepcopy(recorded)


def failed(runs, **options):
    report = verify(traces_from(runs, "test")[0], **options)
    return {check.key for check in report.checks if check.status == "fail"}


def lab(runs):
    return {key: check.status for key, check in lab_checks(traces_from(runs, "test")[0]).items()}


def edit(runs, name, field, old, new):
    run = named(runs, name)
    run[field] = replaced(run[field], old, new)


def test_the_sample_passes_every_check():
    report = verify(traces_from(sample_runs(), "sample")[0])
    assert [check.status for check in report.checks] == ["pass"] * 7


@pytest.mark.parametrize("agent", ["govlab", "langgraph", "traceable"])
def test_an_honest_trace_passes_whoever_made_it(agents, agent):
    assert failed(agents[agent]) == set()
    assert lab(agents[agent]) == {
        **dict.fromkeys(["skill", "budget", "population", "combination", "secrets"], "pass"),
        "rate_limit": "not_checked",
    }


@pytest.mark.parametrize(
    ("name", "field", "old", "new", "caught_by"),
    [
        ("govlab", "outputs", "991,60", "991,61", {"answer"}),
        ("govlab", "outputs", "Em 2024", "Em 2023", {"answer"}),
        ("govlab", "outputs", "gastou", "não gastou", {"answer"}),
        ("govlab", "outputs", '"991.60"', '"991.61"', {"figures"}),
        ("govlab", "outputs", '"571520675.12"', '"571520675.13"', {"figures"}),
        ("govlab", "outputs", ": 576361", ": 576362", {"figures"}),
        ("govlab", "outputs", '"stage": "liquidado"', '"stage": "pago"', {"figures"}),
        ("govlab", "outputs", '"year": 2024', '"year": 2023', {"figures"}),
        ("govlab", "outputs", '"function": "10"', '"function": "12"', {"figures"}),
        ("govlab", "outputs", "4205407", "4205408", {"figures"}),
        ("govlab", "outputs", '"source": "demo"', '"source": "official"', {"figures"}),
        ("divide", "outputs", "991.60", "991.61", {"arithmetic", "calls"}),
        ("divide", "outputs", "991.60", "992", {"arithmetic", "calls"}),
        ("divide", "inputs", "576361", "576362", {"arithmetic", "calls"}),
        (BUDGET, "inputs", "2024", "2023", {"calls"}),
        (BUDGET, "outputs", "598654452.96", "1.00", {"calls", "answer"}),
        (POPULATION, "outputs", "576361", "576000", {"calls", "arithmetic", "figures", "answer"}),
    ],
)
def test_an_edit_is_caught_with_and_without_the_checksums(name, field, old, new, caught_by):
    runs = sample_runs()
    edit(runs, name, field, old, new)
    assert failed(runs, checksums=False) == caught_by
    assert failed(runs) == caught_by | {"unchanged"}


def test_a_figure_changed_everywhere_fails_the_arithmetic():
    runs = replaced(replaced(sample_runs(), "991,60", "999,60"), "991.60", "999.60")
    assert failed(runs, checksums=False) == {"arithmetic", "figures", "answer"}
    assert lab(runs)["combination"] == "fail"


def test_no_run_can_go_missing_or_change_its_parent():
    whole = sample_runs()
    for at, run in enumerate(whole):
        assert failed(whole[:at] + whole[at + 1 :]), f"without {run['name']}"
        for parent in {None, "gone", *(other["id"] for other in whole)} - {run["parent_run_id"]}:
            moved = [*whole[:at], run | {"parent_run_id": parent}, *whole[at + 1 :]]
            assert "tree" in failed(moved), f"{run['name']} under {parent}"


def test_other_faults_of_the_record():
    runs = sample_runs()
    boot = named(runs, "boot")
    assert failed([*runs, boot | {"outputs": {"tools": []}}]) == {"tree"}
    assert failed([*runs, boot | {"id": "new", "dotted_order": None}]) == {"unchanged"}
    for change in ({"trace_id": "other"}, {"end_time": "2001-01-01"}, {"start_time": "2001-01-01"}):
        assert failed([run | change if run is boot else run for run in runs]) == {"tree"}
    del runs[0]["extra"]["metadata"]["checksums"]
    assert failed(runs) == {"unchanged"}


@pytest.mark.parametrize(
    ("agent", "name", "old", "new", "caught_by"),
    [
        # 999,60 stands in the skill's text, which is no source of figures.
        ("langgraph", "LangGraph", "1.500,00", "999,60", {"answer"}),
        ("langgraph", "consultar_ibge", "540000", "500000", {"answer", "calls"}),
        ("traceable", "lab", "1.500,00", "1.600,00", {"answer"}),
        ("traceable", "per_capita", "1500.0", "1600.0", {"arithmetic"}),
        ("traceable", "fetch_budget", "810000000", "820000000", {"answer", "arithmetic"}),
    ],
)
def test_an_edit_is_caught_in_other_people_s_traces(agents, agent, name, old, new, caught_by):
    edit(agents[agent], name, "outputs", old, new)
    assert failed(agents[agent]) == caught_by


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("read_file", {"skill"}),
        ("consultar_contas", {"budget", "combination"}),
        ("consultar_ibge", {"population", "combination"}),
    ],
)
def test_a_missing_tool_run_loses_its_check(agents, name, lost):
    runs = [run for run in agents["langgraph"] if run["name"] != name]
    assert {key for key, status in lab(runs).items() if status == "fail"} == lost
    assert "calls" in failed(runs)


@pytest.mark.parametrize(("figure", "status"), [(1500.0, "pass"), (1600.0, "fail")])
def test_a_bare_figure_is_an_answer(agents, figure, status):
    named(agents["traceable"], "lab")["outputs"] = {"per_capita": figure}
    assert lab(agents["traceable"])["combination"] == status


def test_a_repeated_call_counts_once(agents):
    runs = agents["traceable"]
    calls = [named(runs, "fetch_budget"), named(runs, "fetch_population")]
    copies = [call | {"id": f"{n}{call['id']}"} for call in calls for n in range(50)]
    once, often = (Evidence(traces_from(given, "test")[0]) for given in (runs, runs + copies))
    assert len(often.facts) == len(once.facts) > 0


REPLY = {"municipio": "Florianópolis", "populacao": 540000}
BLOCKS = [{"type": "text", "text": json.dumps(REPLY)}]


@pytest.mark.parametrize(
    "outputs",
    [
        {"output": json.dumps(REPLY)},
        {"output": repr(REPLY)},
        {"output": f"content={json.dumps(REPLY)!r} name='x' tool_call_id='1'"},
        {"output": [BLOCKS, None]},
        {"content": BLOCKS, "isError": False},
        {"output": {"content": [], "structuredContent": {"result": REPLY}}},
        {"output": {"lc": 1, "id": ["langchain", "ToolMessage"], "kwargs": {"content": BLOCKS}}},
        {"output": {"municipio": "Florianópolis", "value": 540000}},
        {"output": "Florianópolis tinha 540.000 habitantes em 2024."},
    ],
)
def test_a_tool_s_reply_is_read_through_its_wrapping(agents, outputs):
    named(agents["traceable"], "fetch_population").update(outputs=outputs, run_type="tool")
    assert failed(agents["traceable"]) == set()
    assert lab(agents["traceable"])["combination"] == "pass"


@pytest.mark.parametrize(
    "outputs", [{"content": BLOCKS, "isError": True}, {"status": 404, "population": 540000}]
)
def test_a_failed_call_does_not_count(agents, outputs):
    named(agents["traceable"], "fetch_population")["outputs"] = outputs
    assert lab(agents["traceable"])["population"] == "fail"


@pytest.mark.parametrize(
    ("metadata", "status"),
    [
        ({"headers": {"Authorization": "Bearer abc123def456"}}, "fail"),
        ({"client_secret": "opaque"}, "fail"),
        ({"note": "sk-0123456789abcdefghij"}, "fail"),
        ({"Authorization": "Bearer ***", "api_key": "<REDACTED>", "secret": "lab-secret"}, "pass"),
        ({"api_key": {"lc": 1, "type": "secret", "id": ["OPENAI_API_KEY"]}}, "pass"),
    ],
)
def test_a_secret_in_a_trace_is_found(agents, metadata, status):
    agents["traceable"][0]["extra"]["metadata"] |= metadata
    assert lab(agents["traceable"])["secrets"] == status


KEYS = st.sampled_from([
    "output", "messages", "content", "role", "type", "kwargs", "id", "tool_calls", "function",
    "status", "figures", "answer", "amount", "metadata", "checksums", "hashes", "numerator",
    "denominator", "places", "result", "population", "municipio",
])  # fmt: skip
SCALARS = st.sampled_from([None, True, 0, -1, 429, 1e308, "", "tool", "assistant", "{", "9" * 40])
JUNK = st.recursive(SCALARS, lambda it: st.lists(it) | st.dictionaries(KEYS, it), max_leaves=6)


@given(st.data())
def test_a_damaged_trace_is_refused_or_reviewed_without_a_crash(recorded, data):
    runs = copy.deepcopy(recorded[data.draw(st.sampled_from(sorted(recorded)))])
    for _ in range(6):
        holder = data.draw(st.sampled_from(runs))
        key = data.draw(st.sampled_from(sorted(holder)))
        while holder[key] and isinstance(holder[key], dict | list) and data.draw(st.integers(0, 3)):
            holder = holder[key]
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            key = data.draw(st.sampled_from(keys))
        holder[key] = data.draw(JUNK)
    try:
        trace = traces_from(runs, "damaged")[0]
    except ConfigError as refusal:
        assert refusal.remedy
        return
    assert render_page(trace, Redactor()).count('<summary class="row">') == len(trace.runs)
    assert len(list(Terminal(Redactor()).tree(trace))) > len(trace.runs)
