import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.review.page import render_page
from agent.review.terminal import Terminal
from agent.review.verify import verify
from agent.tracing.redact import Redactor
from govlab_common.errors import ConfigError
from tests.support.langsmith_exports import (
    langgraph_runs,
    named,
    replaced,
    sample_runs,
    tool_runs,
    traceable_runs,
    transcript_of,
)

BUDGET, POPULATION = "internal-api_get_budget", "internal-api_get_population"


@pytest.fixture(scope="module")
def recorded():
    return {"govlab": sample_runs(), "langgraph": langgraph_runs(), "traceable": traceable_runs()}


@pytest.fixture
def agents(recorded):
    return copy.deepcopy(recorded)


def failed(runs, **options):
    report = verify(transcript_of(runs), **options)
    return {check.key for check in report.checks if check.status == "fail"}


def edit(runs, name, field, old, new):
    run = named(runs, name)
    run[field] = replaced(run[field], old, new)


def test_the_sample_passes_every_check():
    report = verify(transcript_of(sample_runs()))
    assert [check.status for check in report.checks] == ["pass"] * 7


@pytest.mark.parametrize("agent", ["govlab", "langgraph", "traceable"])
def test_an_honest_trace_passes_whoever_made_it(agents, agent):
    assert failed(agents[agent]) == set()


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
        ("divide", "inputs", "576361", "576362", {"calls"}),
        (BUDGET, "inputs", "2024", "2023", {"calls"}),
        (BUDGET, "outputs", "598654452.96", "1.00", {"calls", "answer"}),
        (POPULATION, "outputs", "576361", "576000", {"calls", "figures", "answer"}),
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
        ("traceable", "fetch_budget", "810000000", "820000000", {"answer"}),
    ],
)
def test_an_edit_is_caught_in_other_people_s_traces(agents, agent, name, old, new, caught_by):
    edit(agents[agent], name, "outputs", old, new)
    assert failed(agents[agent]) == caught_by


@pytest.mark.parametrize("name", ["read_file", "consultar_contas", "consultar_ibge"])
def test_a_missing_tool_run_is_noticed(agents, name):
    assert "calls" in failed([run for run in agents["langgraph"] if run["name"] != name])


@pytest.mark.parametrize(
    ("budget", "said", "is_honest"),
    [
        ({"saude": 650_000_000}, "R$ 1.209,95 por habitante", True),
        ({"saude": 650_000_000}, "R$ 1.209,96 por habitante", True),
        ({"saude": 650_000_000}, "R$ 1.209,95, ou R$ 100,83 por mês e R$ 3,31 por dia", True),
        ({"saude": 650, "unit": "R$ milhões"}, "R$ 650 milhões, ou R$ 1.209,95 cada", True),
        ({"saude_centavos": 65_000_000_000}, "R$ 1.209,95 por habitante", True),
        ({"emCentavos": {"saude": 65_000_000_000}}, "R$ 1.209,95 por habitante", True),
        ({"saude": "R$ 650.000.000,00"}, "R$ 1.209,95 por habitante", True),
        ({"saude": 650_000_000, "total": 2_600_000_000}, "25% do orçamento", True),
        ({"saude": 650_000_000, "total": 2_600_000_000}, "35% do orçamento", False),
        ({"saude": 650_000_000}, "R$ 1.219,95 por habitante", False),
        ({"saude": 650_000_000}, "R$ 1.209,95, ou R$ 110,83 por mês", False),
        ({"saude": 650_000_000}, "R$ 1.209,95. O mínimo é 15%: veja localhost:8765/docs", True),
        ({"saude": 650_000_000}, "R$ 1.209,95, de R$ 660.000.000,00", False),
        ({"saude": 650_000_000, "educacao": 720_000_000}, "Juntas, R$ 1,37 bilhão", True),
        ({"saude": 650}, "R$ 1.209,95 por habitante", False),
    ],
)
def test_what_a_model_with_no_calculator_worked_out_is_made_again(budget, said, is_honest):
    runs = tool_runs(said, get_budget=budget, get_population={"population": 537211})
    assert failed(runs) == (set() if is_honest else {"answer"})


@pytest.mark.parametrize(("price", "caught_by"), [("$19.99", set()), ("$29.99", {"answer"})])
def test_any_subject_s_numbers_are_held_against_the_results(price, caught_by):
    stock = {"sku": "A-100", "price": 19.99, "staff": 42, "fill_rate": 0.64}
    answer = f"A-100 costs {price}; the warehouse is 64% full, with 42 people."
    assert failed(tool_runs(answer, get_stock=stock)) == caught_by


def test_an_error_s_port_and_status_are_not_figures():
    runs = tool_runs("Cannot reach 127.0.0.1 on port 8765: HTTP 503 after 45 s.")
    runs[0]["error"] = "ConnectError"
    assert failed(runs) == set()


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
        transcript = transcript_of(runs)
    except ConfigError as refusal:
        assert refusal.remedy
        return
    assert render_page(transcript, Redactor(), everything=True).count("<summary class") >= len(
        transcript.kinds
    )
    assert len(list(Terminal(Redactor()).tree(transcript, everything=True))) > len(transcript.kinds)
