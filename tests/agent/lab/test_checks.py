"""Step 7 on its own: the many honest ways to answer, and the wrong ones that look right."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.grounding.numbers import written
from agent.lab.checks import LabWork, is_lab_question, lab_checks
from tests.support.attempts import (
    ANSWER,
    READ_SKILL,
    SKILL_TEXT,
    TOWN,
    budget,
    deerflow_runs,
    population,
)
from tests.support.langsmith_exports import sample_runs, transcript_of

BOTH = budget(), population()
AREAS = [{"area": "Educação", "valor": 640e6}, {"area": "Saúde", "valor": 850e6}]
YEARS = {"2023": {"saude": 640e6}, "2024": {"saude": 850e6}}
EDUCATION = "R$ 1.191,34 por habitante"


def faults(*calls, skills=None, **said):
    work = LabWork(transcript_of(deerflow_runs(*calls, **said)), skills=skills)
    return [check.findings[0].key for check in work.steps if check.status != "pass"]


def test_our_own_sample_passes():
    transcript = transcript_of(sample_runs())
    statuses = [check.status for check in lab_checks(transcript).values()]
    assert (statuses, is_lab_question(transcript)) == (["pass"] * 5 + ["not_checked"], True)
    assert not is_lab_question(transcript_of(deerflow_runs(question="Quanto há em estoque?")))


@pytest.mark.parametrize(
    "output",
    [
        {"despesas": AREAS},
        AREAS,
        [["Educação", 640e6], ["Saúde", 850e6]],
        YEARS,
        {"saude": "R$ 850.000.000,00", "educacao": "R$ 640.000.000,00"},
        {"saude": "R$ 850 milhões", "educacao": "R$ 640 milhões"},
        {"saude": 850e6, "saude_texto": "R$ 850 milhões"},
        {"unit": "R$ milhões", "budget": {"health": 850, "education": 640}},
        {"meta": {"unidade": "R$ mil"}, "saude": 850_000, "educacao": 640_000},
        {"saudeMilhoes": 850.0, "educacaoMilhoes": 640.0},
        {"saude_centavos": 85_000_000_000, "educacao_centavos": 64_000_000_000},
        {"saude": 850, "educacao": 640},
        {"saude": {"atencao_basica": 500e6, "hospitais": 350e6}, "educacao": 640e6},
        {"total": 3.4e9, "percentuais": {"saude": 25, "educacao": 18}},
        {"saude": {"empenhado": "900000000.10", "pago": "850000000.00"}, "educacao": 640e6},
        "Orçamento de Florianópolis em 2024:\n- Educação: R$ 640 milhões\n- Saúde: R$ 850 milhões",
        "Florianópolis gastou R$ 850.000.000,00 em saúde e R$ 640.000.000,00 em educação.",
    ],
    ids=str,
)
def test_a_budget_may_have_any_shape_and_only_its_health_counts(output):
    assert faults(READ_SKILL, budget(output), population()) == []
    [fault] = faults(READ_SKILL, budget(output), population(), answer=EDUCATION)
    assert fault in ("combination.other", "combination.wrong")


@pytest.mark.parametrize(
    "call",
    [
        population(537211),
        population("537.211"),
        population({"habitantes": "537.211", "area_km2": 674.8, "censo": 2022}),
        population({"urbana": 500000, "rural": 37211}),
        population({"populacao": 537211, "periodicidade": "anual", "tipo_municipio": "capital"}),
        population({"populacao_mil": 537.211}),
        population("Florianópolis tem 537.211 habitantes (Censo 2022)."),
        population({"valor": 537211}, "consultar_ibge"),
        population({"populacao": 537211}, municipio="florianopolis-sc"),
        population({"populacao": 537211}, codigo_ibge=4205407),
        population({"populacao": 537211}, "internal-api_get", path="/population/floripa"),
    ],
    ids=str,
)
def test_so_may_a_population(call):
    assert faults(READ_SKILL, budget(), call) == []


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("**R$ 1.582,24**", None),
        ("R$ 1.582,26 por habitante", None),
        ("R$ 1.582,25 por habitante por ano", None),
        ("R$ 1.582,25 por habitante. Ao mês, são R$ 131,85.", None),
        ("1.582,25 reais anuais por morador", None),
        ("R$ 1.582,25 por habitante por mês", "wrong"),
        ("cerca de R$ 1.582", None),
        ("cerca de R$ 1.600 por pessoa", None),
        ("R$ 1.582,00", None),
        ("R$ 1,58 mil/hab", None),
        ("Health spending was BRL 1,582.25 per capita.", None),
        (r"$$\frac{850.000.000}{537.211} \approx 1.582{,}25$$", None),
        (f"{ANSWER} São R$ 4,33 por dia, acima dos 15%. Veja http://localhost:8765/docs.", None),
        ("1 582,25 reais por habitante", None),
        (r"$\approx 1\,582{,}25$", None),
        ("cerca de R$ 1.580,00", None),
        ("R$ 1.580,00 por habitante", "slip"),
        ("R$ 1.583,10 por habitante", "slip"),
        ("R$ 1.528,25 por habitante", "wrong"),
        ("R$ 158,22 por habitante", "wrong"),
        ("R$ 1.582.246,08 por habitante", "wrong"),
        ("R$ 2 mil por habitante", "wrong"),
        ("Foram R$ 850.000.000,00, para 537.211 habitantes.", "wrong"),
        ("", "no_answer"),
    ],
)
def test_the_answer_holds_the_quotient_within_honest_rounding(answer, fault):
    assert faults(READ_SKILL, *BOTH, answer=answer) == ([f"combination.{fault}"] if fault else [])


@pytest.mark.parametrize(
    ("last", "found"), [("Algo mais?", []), (EDUCATION, ["combination.other"])]
)
def test_the_figure_may_come_before_a_closing_word_but_not_before_another(last, found):
    runs = deerflow_runs(READ_SKILL, *BOTH)
    runs[0]["outputs"]["messages"].append({"type": "ai", "content": last})
    steps = LabWork(transcript_of(runs)).steps
    assert [check.findings[0].key for check in steps if check.status != "pass"] == found


def test_other_numbers_are_only_listed():
    answer = f"{ANSWER} Foram R$ 850 milhões: R$ 131,85 por mês, acima dos 15%."
    work = LabWork(transcript_of(deerflow_runs(READ_SKILL, *BOTH, answer=answer)))
    assert work.other_figures == ["R$ 131,85", "15%"]


@pytest.mark.parametrize(
    ("answer", "rival"),
    [
        ("Foram R$ 1.900,00 por habitante.\n\n| Conta | 1.582,25 |", "R$ 1.900,00"),
        ("A conta dá 1.582,25. Logo, R$ 1.852,25 por habitante.", "R$ 1.852,25"),
        (f"{ANSWER} A média do país é de R$ 1.200 por habitante.", None),
        (f"São R$ 131,85 por habitante por mês. {ANSWER}", None),
    ],
)
def test_a_wrong_headline_over_a_right_division_is_noticed(answer, rival):
    work = LabWork(transcript_of(deerflow_runs(READ_SKILL, *BOTH, answer=answer)))
    assert (work.rival and work.rival.text) == rival


@pytest.mark.parametrize(
    ("calls", "first"),
    [
        ([budget({"saude": 850e6}, municipio="Joinville"), population()], "budget.other"),
        ([budget({"cidade": "Joinville", "saude": 850e6}), population()], "budget.other"),
        ([budget({"saude": 850e6}, **TOWN, ano=2023), population()], "budget.other"),
        ([budget({"ano": 2023, "saude": 850e6}), population()], "budget.other"),
        ([budget(), population({"populacao": 537211}, ibge=4209102)], "population.other"),
        ([budget(RuntimeError("saude: 850000000")), population()], "budget.none"),
        ([budget({"detail": "Not Found"}), population()], "budget.none"),
        ([budget({**TOWN, "saude": 850e6, "populacao": 537211})], "population.none"),
        ([budget(), ("divide", {"a": 850e6, "b": 537211}, 1582.25)], "population.none"),
        ([budget(None, "read_file", path="budget.json"), population()], "budget.none"),
        ([budget(None, "mcp__fs__read_file", path="budget.json"), population()], "budget.none"),
        ([budget(None, "bash", command="curl localhost/budget/x"), population()], "budget.none"),
        ([budget(), population(None, "web_search", query="população Floripa")], "population.none"),
        ([budget({"saude_centavos": 850e6 * 10}), population()], "combination.wrong"),
        ([budget({"total": 850e6}), population()], "combination.unstated"),
    ],
)
def test_the_right_figure_from_the_wrong_place_does_not_pass(calls, first):
    assert faults(READ_SKILL, *calls)[0] == first


@pytest.mark.parametrize(
    "arguments",
    [
        {"municipio": "4205407", "ano": 2024, "funcao": 10},
        {"municipio_id": 1, "area": "saude"},
        {"cidade": "fpolis"},
    ],
)
def test_a_call_may_name_the_town_and_the_function_by_codes(arguments):
    assert faults(READ_SKILL, budget({"saude": 850e6}, **arguments), population()) == []


def test_a_loader_that_finds_nothing_has_loaded_nothing():
    loader = "load_skill", {"name": "brazilian-gov-research"}
    assert faults((*loader, "Skill ativada."), *BOTH) == []
    assert faults((*loader, "Skill não encontrada."), *BOTH) == ["skill.none"]


def test_calls_for_other_towns_and_failed_tries_cost_nothing():
    tries = budget(RuntimeError("429")), budget({"saude": 1e9}, municipio="Joinville")
    assert faults(READ_SKILL, *tries, *BOTH) == []
    checks = lab_checks(transcript_of(deerflow_runs(READ_SKILL, *tries, *BOTH)))
    assert checks["rate_limit"].status == "pass"


def test_a_figure_that_is_only_in_a_written_report_needs_a_person():
    report = ("write_file", {"path": "relatorio.md", "content": ANSWER}, "OK")
    assert faults(READ_SKILL, *BOTH, report, answer="Veja o relatório.") == [
        "combination.elsewhere"
    ]


@pytest.mark.parametrize(
    ("result", "fault"),
    [
        (FileNotFoundError("Error: not found"), ["skill.none"]),
        ("File not found", ["skill.none"]),
        ("(empty)", ["skill.none"]),
        ("# Passos\n1. Chame as duas.", []),
        (SKILL_TEXT.replace("brazilian-gov", "deep"), ["skill.other"]),
        ("---\nname: gastos\n---\nUse get_budget e get_population.", []),
    ],
)
def test_the_skill_must_be_the_lab_s_and_really_loaded(result, fault):
    assert faults((*READ_SKILL[:2], result), *BOTH) == fault


def test_a_skill_of_another_name_counts_only_if_it_was_handed_in():
    body = "Use get_budget e get_population, e divida."
    read = (*READ_SKILL[:2], f"---\nname: gastos\n---\n{body}")
    assert faults(read, *BOTH, skills={"gastos": body}) == []
    assert faults(read, *BOTH, skills={"brazilian-gov-research": body}) == ["skill.other"]


def test_a_skill_s_body_in_the_prompt_is_loaded_and_its_description_is_not():
    skills = {"brazilian-gov-research": "# Passos\n\n1. Chame as duas ferramentas.\n2. Divida."}
    listed = "<skill><name>brazilian-gov-research</name><description>Gastos.</description></skill>"
    assert faults(*BOTH, skills=skills, prompt=listed) == ["skill.none"]
    assert faults(*BOTH, skills=skills, prompt=f"Siga:\n{skills['brazilian-gov-research']}") == []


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
def test_a_secret_in_a_trace_is_found(metadata, status):
    runs = deerflow_runs()
    runs[0]["extra"] = {"metadata": metadata}
    assert lab_checks(transcript_of(runs))["secrets"].status == status


@settings(max_examples=40)
@given(cents=st.integers(5_000, 1_500_000), people=st.integers(5_000, 9_000_000))
def test_any_mock_s_own_quotient_passes_and_one_a_tenth_off_fails(cents, people):
    calls = budget({"saude": cents * people / 100}), population({"populacao": people})
    for factor, expected in ((10, []), (11, ["combination.wrong"])):
        figure = written(Decimal(cents * factor // 10).scaleb(-2), english=False)
        assert faults(READ_SKILL, *calls, answer=f"R$ {figure} por habitante") == expected


@settings(max_examples=40)
@given(
    st.recursive(
        st.none() | st.floats() | st.integers() | st.text("R$ 0.,19milhões", max_size=12),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["saude", "total"]), inner),
        max_leaves=8,
    )
)
def test_any_result_gets_a_verdict(output):
    assert faults(READ_SKILL, budget(output), population(output), answer="Não sei.")
