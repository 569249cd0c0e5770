"""Work that is not the learner's own, or only looks like work, is put before the teacher."""

import json
import random
import re
import shutil

import pytest

from tests.support.attempts import READ_SKILL, budget, deerflow_runs, population
from tests.support.langsmith_exports import as_lines, replaced
from tests.support.processes import run
from tests.support.starter import API, SERVER, solved
from tests.support.submissions import (
    EXPORT,
    edit,
    flags,
    graded,
    graded_together,
    lost,
    with_new_ids,
    write,
)

ROUTES = "tools/internal-api/api.py"
MOCK = "tools/internal-api/dados.json"


def hand_in(work, change=lambda runs: runs, spending="internal-api_consultar_contas"):
    """A DeerFlow trace of the second solution's own tools and figures."""
    edit(
        work / "skills/public/gastos-municipais/SKILL.md",
        "gastos-municipais",
        "brazilian-gov-research",
    )
    calls = budget({"saude": 810e6}, spending), population(540000, "internal-api_contar_moradores")
    (work / EXPORT).unlink()
    runs = deerflow_runs(READ_SKILL, *calls, answer="R$ 1.500,00 por habitante")
    write(work, "traces/pergunta.jsonl", as_lines(change(runs)))


def root_alone(runs):
    return [{key: runs[0][key] for key in ("inputs", "outputs")} | {"metadata": {}}]


def last_turn(runs):
    [root], more = root_alone(runs), {"type": "human", "content": "E em Lages?"}
    said = [*root["outputs"]["messages"], more, {"type": "ai", "content": "R$ 900,00."}]
    return [root | {"inputs": {"messages": [more]}, "outputs": {"messages": said}}]


def among_other_traces(runs):
    return [*runs, *deerflow_runs(question="Resuma a conversa.", answer="Nada.")]


@pytest.mark.parametrize("export", [list, root_alone, among_other_traces, last_turn])
def test_an_honest_deerflow_trace_passes_with_no_flag(work, export):
    hand_in(work, export)
    assert (lost(work), flags(graded(work))) == ({}, [])


def test_a_trace_of_figures_that_the_mock_lacks_is_foreign(work):
    edit(work / MOCK, "810000000.0", "810")
    assert flags(graded(work)) == []
    edit(work / MOCK, "810", "790")
    assert (lost(work), flags(graded(work))) == ({}, [("foreign-trace", "foreign_figures")])
    data = json.loads((work / MOCK).read_text("utf-8")) | {"lages": {"saude": 810e6}}
    write(work, MOCK, json.dumps(data))
    assert flags(graded(work)) == [("foreign-trace", "foreign_figures")]


def test_a_server_may_add_up_the_population_s_parts(work):
    town = {"censo": {"urbana": 500000, "rural": 40000}, "2024": {"saude": 810e6}}
    write(work, MOCK, json.dumps({"florianopolis": town}))
    assert flags(graded(work)) == []


@pytest.mark.parametrize(
    "budgets",
    [
        {"2024": {"saude": 81e6}},
        {"2024": {"saude": 700e6, "educacao": 810e6}},
        {"2023": {"saude": 810e6}, "2024": {"saude": 700e6}},
    ],
)
def test_so_is_one_whose_figure_the_mock_has_for_something_else(work, budgets):
    write(work, MOCK, json.dumps({"florianopolis": {"populacao": 540000, **budgets}}))
    assert flags(graded(work)) == [("foreign-trace", "foreign_figures")]


@pytest.mark.parametrize("tool", ["internal-api_get_budget", "outra-api_consultar_contas"])
def test_so_is_a_trace_of_tools_that_the_server_lacks(work, tool):
    hand_in(work, spending=tool)
    assert flags(graded(work)) == [("foreign-trace", "foreign_tools")]


def test_a_harness_s_own_tools_are_not_the_server_s(work):
    hand_in(work, spending="consultar_contas")
    write(
        work, "harness.py", "from langchain.tools import tool\n@tool\ndef consultar_contas(): ..."
    )
    assert lost(work) == {"trace": ("not_checked", "trace.own_tool")}


def test_nor_are_the_fake_tools_that_the_skill_had_before(work):
    hand_in(work, spending="fake_consultar_contas")
    write(work, "fakes.py", "def fake_consultar_contas(): return 810e6")
    assert lost(work) == {"trace": ("not_checked", "trace.own_tool")}


def test_a_question_that_ended_in_an_error_gets_that_cause(work):
    runs = deerflow_runs(answer="")
    runs[0]["error"] = "401 Unauthorized: invalid_client"
    write(work, EXPORT, as_lines(runs))
    [finding] = graded(work).rows[6].findings
    assert (finding.status, "invalid_client" in finding.phrase.text("pt")) == ("fail", True)


def test_an_answer_that_the_model_did_not_write_is_flagged(work):
    hand_in(work, lambda runs: [runs[0], *replaced(runs[1:], "1.500,00", "1.400,00")])
    assert flags(graded(work)) == [("edited", "edited")]


def test_a_typed_trace_is_flagged(work):
    text = (work / EXPORT).read_text("utf-8")
    write(work, EXPORT, re.sub(r"(:\d\d)\.\d+", r"\1", text))
    assert flags(graded(work)) == [("review", "typed")]


@pytest.mark.parametrize("body", ["pass", "...", '"""Depois."""', "raise NotImplementedError"])
def test_a_function_with_no_body_is_hollow(work, body):
    text = (work / ROUTES).read_text("utf-8")
    write(work, ROUTES, f"{text.rpartition('return')[0]}{body}\n")
    assert (lost(work), flags(graded(work))) == (
        {"api": ("fail", "source.empty")},
        [("hollow", "hollow")],
    )


def test_a_classmate_s_code_is_known_under_new_names_and_their_trace_under_new_ids(work, tmp_path):
    other = shutil.copytree(work, tmp_path / "other")
    for old, new in (("DADOS", "BASE"), ("cidade", "linha"), ("import json", "import json  # meu")):
        edit(other / ROUTES, old, new)
    write(other, EXPORT, with_new_ids((work / EXPORT).read_text("utf-8")))
    grades = graded_together(work, other, solved(tmp_path / "own"))
    both = [("copied", "classmate"), ("duplicate", "duplicate")]
    assert [flags(grade) for grade in grades] == [both, both, [("review", "review")]]
    assert [grade.score for grade in grades[:2]] == [90, 90]


def own_code(seed):
    """Some lines of a shape that no other seed gives."""
    pick = random.Random(seed).choice
    calls = ("x.strip()", "len(x)", "x[1:]", "sorted(x)", "x or 0", "str(x).title()", "[x, 1]")
    return "\ndef ajustar(x):\n" + "".join(
        f"    x = {pick(calls)}, {pick(calls)}\n" for _ in range(9)
    )


def test_a_template_that_the_class_shares_is_no_copy_and_hides_none(work, tmp_path):
    seeds = {"ana": 1, "bia": 2, "caio": 3, "davi": 4, "eva": 4, "idle": None}
    for name, seed in seeds.items():
        routes = shutil.copytree(work, tmp_path / "turma" / name) / ROUTES
        routes.write_text(routes.read_text("utf-8") + (own_code(seed) if seed else ""), "utf-8")

    def copied(*options):
        marks = json.loads(run("govlab", "grade", tmp_path / "turma", "--json", *options).stdout)
        found = ((one["name"], flag) for one in marks["submissions"] for flag in one["flags"])
        return {name: flag["text"] for name, flag in found if flag["code"] == "copied"}

    guessed, told = copied(), copied("--template", work)
    assert list(guessed) == list(told) == ["davi", "eva", "idle"]
    assert guessed["davi"] == told["davi"] == "The server's code is much the same as that of eva."
    assert ("--template" in guessed["idle"], "nothing added" in told["idle"]) == (True, True)


def test_what_the_starter_gives_everyone_is_no_copy(tmp_path):
    bare, one, copy, own = (
        solved(tmp_path / name, 8 if name != "bare" else 0)
        for name in ("bare", "one", "copy", "own")
    )
    edit(
        own / SERVER,
        "Quanto um município gastou em um ano, por função, em reais",
        "Despesas anuais",
    )
    edit(
        own / SERVER,
        "Quantos habitantes tem um município, e em que ano foram contados",
        "Moradores",
    )
    for old, new in (("atendidas", "janela"), ("momento", "instante"), ("orcamento", "contas")):
        edit(own / API, old, new)
    copied = [
        [why for code, why in flags(grade) if code == "copied"]
        for grade in graded_together(bare, one, copy, own)
    ]
    assert copied == [["starter"], ["classmate"], ["classmate"], []]
