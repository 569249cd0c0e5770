"""What the planner calls and says on the demo data. evals/questions.yaml has more questions."""

import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from agent.budget.planner import Planner
from agent.budget.planner.vocabulary import vocabulary
from agent.domain import conclude
from tests.support.planning import planning
from tests.support.processes import LAB_QUESTION, REPO

BUDGET, POPULATION = "internal-api_get_budget", "internal-api_get_population"


@pytest.fixture(scope="module")
async def lab(lab_server):
    async with planning(lab_server) as opened:
        yield opened


@pytest.fixture
def skills(tmp_path):
    return shutil.copytree(REPO / "skills", tmp_path / "skills")


def disallow(skill, tools):
    text = (skill / "SKILL.md").read_text(encoding="utf-8")
    (skill / "SKILL.md").write_text(re.sub(f"  - {tools}\n", "", text), encoding="utf-8")


def cells(outcome):
    return [(f"{f['municipio']}/{f['uf']}", f["function"], f["year"]) for f in outcome.figures]


async def test_the_labs_question(lab):
    outcome = await lab.ask(LAB_QUESTION)
    assert outcome.steps == [["activate_skill"], [BUDGET, POPULATION], ["divide"] * 3]
    assert outcome.text == (
        "Em 2024, Florianópolis/SC gastou R$ 991,60 por habitante em Saúde (valor liquidado).\n\n"
        "Cálculo: R$ 571.520.675,12 ÷ 576.361 habitantes (população de 2024).\n"
        "Valor empenhado: R$ 1.038,68 por habitante (R$ 598.654.452,96).\n"
        "Valor pago: R$ 954,49 por habitante (R$ 550.128.741,08).\n\n"
        "Fonte: dados de demonstração (demo) do laboratório; não os cite como oficiais."
    )
    assert outcome.problems == []


async def test_the_examples_in_the_docs_are_answered(lab):
    page = (REPO / "docs" / "questions.md").read_text(encoding="utf-8")
    examples = re.findall(r"\| `(.+)` \|$", page.split("## ")[1], re.MULTILINE)
    conversation = re.findall(r"^> (.+?)(?:  .*)?$", page, re.MULTILINE)
    assert len(examples) > 10 and len(conversation) > 3
    outcomes = [await lab.ask(example) for example in examples]
    for outcome in outcomes + (await lab.chat(*conversation))[1:]:
        assert (outcome.status, outcome.problems) == ("answered", []), outcome.text


async def test_an_english_question_gets_english_words_and_numbers(lab):
    outcome = await lab.ask("A story on Floripa. What did it spend on health per person in 2024?")
    assert outcome.text.startswith("In 2024, Florianópolis/SC spent R$ 991.60 per inhabitant")
    assert "R$ 571,520,675.12 ÷ 576,361" in outcome.text and "demo data" in outcome.text


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("gasto de Belém em saúde em 2024", "considerei a capital; para Belém/PB"),
        ("Natal saúde 2023 por habitante", "não há população para 2023; usei a de 2022"),
        ("Natal saúde 2021 e 2024 por habitante", "o Censo de 2022 reviu"),
        ("Natal saúde de 2020 a 2024 por habitante", "o Censo de 2022 reviu"),
        ("Poá saúde de 2021 a 2023", "não é gasto zero): Poá/SP (2022)"),
        ("Poá e Campinas, saúde, 2022", "Não há declaração de Poá/SP para 2022"),
        ("ranking das cidades de SP em saúde em 2022", "Só 3 de 4 municípios de SP"),
        ("ranking das cidades de SP em saúde em 2022", "não é gasto zero): Poá/SP"),
        ("posição de Joinville entre as capitais em saúde em 2024", "Joinville/SC não tem posição"),
        ("quanto Natal investiu em saúde em 2024", "com custeio e investimento"),
        ("gasto de Natal em suade em 2024", 'li "suade" como "saude"'),
        ("parcela da saúde no gasto de Natal em 2024", "não testa o mínimo constitucional"),
        ("Natal saúde 2020 em termos reais", "em valores de 2024"),
        ("população de Florianópolis em 2024", "576.361 habitantes"),
        ("qual o código IBGE de Blumenau?", "Blumenau/SC: código IBGE 4202404"),
        ("ranking das cidades do AC em saúde em 2024", "é o único município do grupo"),
        ("quanto do gasto de Natal vai para a saúde em 2022?", "% do gasto total"),
        ("O vereador precisa do gasto com saúde de Natal em 2024", "Natal/RN gastou"),
        ("para onde foi o dinheiro de Natal em 2024", "Educação"),
        ("gasto de Natal em cultura, além da saúde, em 2024", "Saúde"),
        ("em que Natal mais gastou em 2024, por função?", "Educação"),
    ],
)
async def test_an_answer_tells_what_it_assumed_and_what_is_missing(lab, question, said):
    outcome = await lab.ask(question)
    assert (outcome.status, outcome.problems) == ("answered", [])
    assert said in outcome.text and "(demo)" in outcome.text


@pytest.mark.parametrize(
    "question", ["top 5 capitais em saúde em 2024", "Natal, saúde, de 2020 a 2024"]
)
async def test_a_ranking_or_series_has_bars_in_proportion(lab, question):
    outcome = await lab.ask(question)
    bars = [line.count("█") for line in outcome.text.splitlines() if "█" in line]
    amounts = [float(figure["amount"]) for figure in outcome.figures]
    assert bars == pytest.approx([20 * amount / max(amounts) for amount in amounts], abs=1)


@pytest.mark.parametrize(
    ("when", "years"),
    [
        ("no ano passado", [2024]),
        ("no ano retrasado", [2023]),
        ("há três anos", [2022]),
        ("nos últimos 2 anos", [2023, 2024]),
        ("desde 2022", [2022, 2023, 2024]),
        ("de 2023 até o ano passado", [2023, 2024]),
        ("em dois mil e vinte e um", [2021]),
        ("em 2024, ou melhor, 2023", [2023]),
        ("ano-base 2022", [2022]),
    ],
)
async def test_other_ways_to_give_a_year(lab, when, years):
    outcome = await lab.ask(f"gasto de Natal em saúde {when}")
    assert [figure["year"] for figure in outcome.figures] == years


@pytest.mark.parametrize(
    ("question", "status", "said"),
    [
        ("Natal educação por aluno 2024", "unsupported", "Posso dar o gasto total ou por habit"),
        ("Natal saúde por cachorro 2024", "unsupported", '"cachorro"'),
        ("Natal saúde por 100 mil habitantes 2024", "unsupported", "esse número"),
        ("Natal health in dollars, 2024", "unsupported", "I can give figures in reais"),
        ("Natal merenda 2024", "unsupported", "todo o gasto em Educação"),
        ("Natal saúde de 1950 a 2024", "unsupported", "valores demais"),
        ("top 500 cidades em saúde em 2024", "unsupported", "valores demais"),
        ("Natal saúde 2024 " + "por favor " * 100, "unsupported", "longa demais"),
        ("Bom Jesus saúde 2023", "needs_clarification", "Bom Jesus/RS ou Bom Jesus/SC"),
        ("Florianopols saúde 2023", "needs_clarification", "Você quis dizer Florianópolis/SC?"),
        ("Natal saúde 2020/2024", "needs_clarification", "Não entendi"),
        ("quanto Natal não gastou em saúde em 2024", "needs_clarification", '"não"'),
        ("Natal research spending 2024", "needs_clarification", 'place "research"'),
        ("quanto Natal pediu em saúde em 2024", "needs_clarification", '"pediu"'),
        ("quanto Natal precisa gastar em saúde em 2024", "unsupported", "precisa gastar"),
        ("gasto de Natal com ajuda em 2024", "needs_clarification", "Em qual função"),
        ("Natal health administration spending in 2024", "needs_clarification", "administration"),
        (
            "estudo administração e quero o gasto com saúde de Natal em 2024",
            "needs_clarification",
            'o papel de "saúde"',
        ),
        ("% do gasto em saúde de Natal que foi pago em 2024", "needs_clarification", '"pago"'),
        ("How much could Natal spend on health in 2024?", "needs_clarification", '"could"'),
        ("How much did Natal get for health in 2024?", "needs_clarification", '"get"'),
        ("quanto Natal vai ter para saúde em 2024", "unsupported", '"vai ter"'),
        ("gasto de Natal com consultoria em saúde 2023", "needs_clarification", '"consultoria"'),
        ("quanto Natal deveria ter gasto em saúde em 2024", "unsupported", '"deveria"'),
        ("quanto o Brasil gastou em saúde em Natal em 2024", "unsupported", '"Brasil"'),
        ("quanto o vereador de Natal gastou em 2024", "needs_clarification", '"vereador"'),
        ("quanto a escola de Natal gastou em 2023", "unsupported", "só os de cada prefeitura"),
        ("nível de educação em Natal em 2024", "needs_clarification", '"nível"'),
        ("which capital has the most schools in 2024", "unsupported", "no counts"),
        ("cost of living in Natal 2024", "unsupported", "cost of living"),
        ("gasto de Natal além da saúde em 2024", "unsupported", "Não desconto"),
        ("gasto de Natal com saúde no início de 2022", "unsupported", "anuais"),
        ("gasto de Natal com cultura inclusiva em 2023", "needs_clarification", "inclusiva"),
        ("Poá saúde 2022", "no_data", "Anos disponíveis: 2020, 2021, 2023 e 2024"),
        ("Natal saúde 2020 em valores de 2019", "no_data", "IPCA"),
    ],
)
async def test_a_question_with_no_figure_is_told_why(lab, question, status, said):
    outcome = await lab.ask(question)
    assert (outcome.status, outcome.figures, outcome.problems) == (status, [], [])
    assert said in outcome.text


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["Natal saúde 2024", "e no ano anterior?"], [("Natal/RN", "10", 2023)]),
        (["Natal saúde 2024", "obrigado!", "e Recife?"], [("Recife/PE", "10", 2024)]),
        (["Natal saúde 2024", "e o total?"], [("Natal/RN", "total", 2024)]),
        (["Natal saúde 2022", "quanto Recife gastou?"], [("Recife/PE", "total", 2022)]),
        (["Natal saúde 2024", "e em 2020 também"], [("Natal/RN", "10", y) for y in (2020, 2024)]),
        (["Bom Jesus saúde 2023", "o segundo"], [("Bom Jesus/PI", "10", 2023)]),
        (["Bom Jesus saúde 2023", "SC"], [("Bom Jesus/SC", "10", 2023)]),
        (["Belém saúde 2023", "PB"], [("Belém/PB", "10", 2023)]),
        (["Natal e Xpto saúde 2023", "Poá"], [("Natal/RN", "10", 2023), ("Poá/SP", "10", 2023)]),
        (["gasto em saúde", "Recife", "2021"], [("Recife/PE", "10", 2021)]),
        (["Natal merenda 2024", "sim"], [("Natal/RN", "12", 2024)]),
        (["Natal educação por aluno 2024", "por habitante"], [("Natal/RN", "12", 2024)]),
        (["Natal educação por aluno 2024", "e em 2023?"], []),
    ],
)
async def test_a_follow_up_keeps_the_rest_of_the_question(lab, questions, expected):
    assert cells((await lab.chat(*questions))[-1]) == expected


async def test_a_whole_question_inherits_no_measure(lab):
    _, second = await lab.chat(LAB_QUESTION, "Quanto a cidade de Natal gastou em cultura em 2021?")
    assert [figure["per_capita"] for figure in second.figures] == [None]


async def test_a_tenants_filters_fill_only_what_is_open(lab_server, tmp_path):
    cases = [
        ("Bom Jesus saúde 2023", {"uf": "sc"}, ("Bom Jesus/SC", "10", 2023)),
        ("Belém saúde 2023", {"uf": "PB"}, ("Belém/PB", "10", 2023)),
        ("Belém/PA saúde 2023", {"uf": "PB"}, ("Belém/PA", "10", 2023)),
        ("Curitiba saúde 2023", {"uf": "SE", "sector": "north"}, ("Curitiba/PR", "10", 2023)),
        ("gasto de Natal", {"year": 2021, "function": 12}, ("Natal/RN", "12", 2021)),
        ("Natal saúde 2023", {"year": 2021, "function": "cultura"}, ("Natal/RN", "10", 2023)),
    ]
    config = shutil.copytree(REPO / "config", tmp_path / "config")
    tenants = {f"t{at}": {"default_filters": case[1]} for at, case in enumerate(cases)}
    (config / "tenants.yaml").write_text(json.dumps({"tenants": tenants}), encoding="utf-8")
    async with planning(lab_server, config_dir=config) as lab:
        for tenant, (question, _, expected) in zip(tenants, cases, strict=True):
            assert cells(await lab.ask(question, tenant)) == [expected]


async def test_without_its_tool_there_is_no_figure(lab_server, skills):
    disallow(skills / "brazilian-gov-research", POPULATION)
    async with planning(lab_server, skills_dir=skills) as lab:
        outcome = await lab.ask(LAB_QUESTION)
    assert (outcome.status, outcome.figures) == ("error", [])
    assert "get_population" in outcome.text and "config/mcp.yaml" in outcome.text


async def test_a_range_of_years_needs_no_analysis_skill_and_a_ranking_does(lab_server, skills):
    shutil.rmtree(skills / "brazilian-gov-analysis")
    async with planning(lab_server, skills_dir=skills) as lab:
        assert len((await lab.ask("Natal saúde de 2020 a 2024")).figures) == 5
        outcome = await lab.ask("top 3 capitais em saúde em 2024")
    assert (outcome.status, outcome.steps) == ("error", [])
    assert "skills/brazilian-gov-analysis/SKILL.md" in outcome.text


@pytest.mark.parametrize(
    ("content", "status", "said"),
    [
        (
            '{"status": 503, "code": "source_unavailable", "detail": "No SICONFI."}',
            "error",
            "No SI",
        ),
        ("<html>Bad Gateway</html>", "error", "Bad Gateway"),
        ('{"gasto": 5}', "success", "sem o campo"),
    ],
)
async def test_an_outage_or_a_strange_reply_is_an_error_and_never_no_data(content, status, said):
    planner = Planner(tool_names={"get_budget": BUDGET})
    messages = [SystemMessage(""), HumanMessage("Natal saúde 2024")]
    messages.append(await planner.ainvoke(messages))
    [call] = messages[-1].tool_calls
    messages.append(ToolMessage(content, tool_call_id=call["id"], name=BUDGET, status=status))
    reply = await planner.ainvoke(messages)
    assert reply.response_metadata["govlab"] == {"status": "error"}
    assert conclude([*messages, reply]).status == "error"
    assert said in reply.text and "de novo" not in reply.text  # the cause brings its own remedy


async def test_a_learners_404_has_no_code_and_is_still_no_data():
    planner = Planner(tool_names={"get_budget": BUDGET})
    messages = [HumanMessage("Natal saúde 2024")]
    messages.append(await planner.ainvoke(messages))
    [call] = messages[-1].tool_calls
    refusal = '{"status": 404, "detail": "Sem dados."}'
    messages.append(ToolMessage(refusal, tool_call_id=call["id"], name=BUDGET, status="error"))
    assert conclude([*messages, await planner.ainvoke(messages)]).status == "no_data"


def test_a_context_of_a_newer_version_is_not_read():
    earlier = AIMessage("…", response_metadata={"planner": {"version": 2, "terms": 7}})
    messages = [HumanMessage("Natal saúde 2024"), earlier, HumanMessage("saúde 2023")]
    assert Planner().invoke(messages).text == "De qual município?"


_BY_MEANING = {meaning: phrase for phrase, meaning in vocabulary().phrases["pt"].items()}
_PIECES = st.one_of(
    st.sampled_from(sorted({kind: phrase for (kind, _), phrase in _BY_MEANING.items()}.values())),
    st.sampled_from(
        ["Natal", "Bom Jesus", "São Paulo", "2021", "2024", "5", "1.500", ",", "/", "-"]
    ),
    st.text(max_size=4),
)


@given(st.lists(_PIECES, max_size=5), st.lists(_PIECES, max_size=4), st.booleans())
async def test_any_words_get_a_status_and_only_grounded_figures(lab, extra, follow_up, is_whole):
    question = " ".join(["gasto de Recife em saúde em 2023"] * is_whole + extra)
    for outcome in await lab.chat(f"{question}?", f"{' '.join(follow_up)}?"):
        assert outcome.status != "error" and outcome.text and outcome.problems == []
